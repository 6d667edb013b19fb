// The databases, credentials and server processes of a run, and their removal.
import { execFileSync, spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, startPostgres } from "../test/support/postgres.js";
import { CHECKOUT, query, seeded, urlOf } from "./seed.js";

const BENCH = join(CHECKOUT, "bench");
const START_MS = 120_000;
const TICK_MS = 10;

function installPeers() {
  if (existsSync(join(BENCH, "node_modules/.package-lock.json"))) return;
  console.error("Installing the peers...");
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--loglevel=error"], { cwd: BENCH, stdio: [0, 2, 2] });
}

/** Whether the server refuses a well-formed request under a wrong key, or null while it is down. */
async function tryWrongKey(port) {
  const response = await fetch(`http://127.0.0.1:${port}/graphql`, {
    method: "POST",
    headers: { authorization: "Bearer wrong", "content-type": "application/json" },
    body: JSON.stringify({ query: '{ resolveByChannel(channel: "email", externalId: "a@example.jp") { id } }' }),
  }).catch(() => null);
  return response && { refused: response.status === 401 || (await response.text()).includes("UNAUTHENTICATED") };
}

export class Stage {
  #cleanups = [];
  #name = `hub_bench_run_${randomBytes(4).toString("hex")}`;
  #password = randomBytes(16).toString("hex");

  constructor(options) {
    this.options = options;
  }

  async open() {
    this.serverUrl = process.env.BENCH_DATABASE_URL;
    if (this.serverUrl) return;
    const buffers = `${Math.min(2048, Math.floor(totalmem() / 2 ** 22))}MB`;
    const server = await startPostgres({ settings: { shared_buffers: buffers, max_wal_size: "8GB" } });
    this.#cleanups.push(() => server.remove());
    this.serverUrl = server.url;
  }

  /** Undoes all but the first `keep` things that were set up, the latest first. */
  async close(keep = 0) {
    while (this.#cleanups.length > keep) await this.#cleanups.pop()().catch(console.error);
  }

  /** Runs the work, and then removes what it set up. */
  async scoped(work) {
    const keep = this.#cleanups.length;
    try {
      return await work();
    } finally {
      await this.close(keep);
    }
  }

  /** A database to read, which outlives the run on a server that does. */
  database(persons) {
    return seeded(this.serverUrl, persons, { checkout: this.options.hub, reuse: this.options.reuse });
  }

  /** A database to write to. */
  async copyOf(persons) {
    const template = new URL(await this.database(persons)).pathname.slice(1);
    await query(this.serverUrl, `create database ${this.#name} template ${template} strategy file_copy`);
    this.#cleanups.push(() => query(this.serverUrl, `drop database ${this.#name} with (force)`));
    return urlOf(this.serverUrl, { pathname: this.#name });
  }

  folder() {
    const folder = mkdtempSync(join(tmpdir(), "hub-bench-"));
    this.#cleanups.push(async () => rmSync(folder, { recursive: true }));
    return folder;
  }

  hub(url, { home = this.folder(), scopes } = {}) {
    const { hub, profile } = this.options;
    const flags = profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`] : [];
    const command = [process.execPath, ...flags, join(hub, "dist/cli/main.js"), "serve"];
    return this.#serve(url, command, { IDENTITY_HUB_HOME: home }, scopes);
  }

  peer(url, [file, ...args], node = process.execPath) {
    installPeers();
    return this.#serve(url, [node, join(BENCH, "peers", file), ...args], { APOLLO_TELEMETRY_DISABLED: "true" });
  }

  /** A login with the app role and a stored key, both for one server. */
  async #credentials(url, scopes) {
    const [name, key] = [`${this.#name}_${this.#cleanups.length}`, `ihk_${randomBytes(32).toString("base64url")}`];
    await query(url, `create role ${name} login password '${this.#password}' in role identity_hub_app`);
    const insert = "insert into identity.api_key (name, digest, scopes, clearance) values ($1, $2, $3, 'internal')";
    this.#cleanups.push(() => query(url, `delete from identity.api_key where name = '${name}'; drop role ${name}`));
    await query(url, insert, [name, hash("sha256", key), scopes]);
    return { key, appUrl: urlOf(url, { username: name, password: this.#password }) };
  }

  async #serve(url, [program, ...args], settings, scopes = ["identity:read"]) {
    const [{ key, appUrl }, port] = [await this.#credentials(url, scopes), await freePort()];
    const env = { ...settings, NODE_ENV: "production", DATABASE_URL: appUrl, PORT: port };
    const child = spawn(program, args, { env, stdio: ["ignore", "ignore", "pipe"] });
    await once(child, "spawn");
    const exit = once(child, "exit");
    let log = "";
    child.stderr.on("data", (data) => {
      log = (log + data).slice(-4000);
    });
    this.#cleanups.push(() => {
      child.kill();
      const force = setTimeout(() => child.kill("SIGKILL"), 15_000);
      return exit.finally(() => clearTimeout(force));
    });

    const deadline = performance.now() + START_MS;
    let outcome = null;
    while (outcome === null) {
      const isGone = child.exitCode !== null || child.signalCode !== null;
      if (isGone || performance.now() > deadline) throw new Error(`${args.join(" ")} did not start.\n${log}`);
      await sleep(100);
      outcome = await tryWrongKey(port);
    }
    if (!outcome.refused) throw new Error(`${args.join(" ")} did not refuse a wrong key.\n${log}`);

    const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
    return {
      port,
      key,
      log: () => log,
      /** `VmRSS` is the resident memory now, and `VmHWM` its peak. */
      megabytes: (field) => (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc("status"))[1]) * 1024) / 1e6,
      cpuMs() {
        const [user, system] = proc("stat").split(") ")[1].split(" ").slice(11, 13).map(Number);
        return (user + system) * TICK_MS;
      },
    };
  }
}
