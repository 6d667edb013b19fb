// The databases, credentials and server processes of a run, and their removal.
import { execFileSync, spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, startPostgres } from "../test/support/postgres.js";
import { CHECKOUT, query, seeded, urlOf, warmed } from "./seed.js";

const BENCH = join(CHECKOUT, "bench");
const START_MS = 120_000;
const TICK_MS = 10;
const IDLE_MS_A_SECOND = 200;
const READ = ["identity:read"];

function installPeers(): void {
  if (existsSync(join(BENCH, "node_modules/.package-lock.json"))) return;
  console.error("Installing the peers...");
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--loglevel=error"], { cwd: BENCH, stdio: [0, 2, 2] });
}

/** Whether the server refuses a well-formed request under a wrong key, or null while it is down. */
async function tryWrongKey(port: number): Promise<{ refused: boolean } | null> {
  const response = await fetch(`http://127.0.0.1:${port}/graphql`, {
    method: "POST",
    headers: { authorization: "Bearer wrong", "content-type": "application/json" },
    body: JSON.stringify({ query: '{ resolveByChannel(channel: "email", externalId: "a@example.jp") { id } }' }),
  }).catch(() => null);
  return response && { refused: response.status === 401 || (await response.text()).includes("UNAUTHENTICATED") };
}

export interface Options extends Record<"persons" | "files" | "rounds" | "seconds" | "warmup" | "soak", number> {
  /** The built checkouts to measure. */
  readonly hub: string;
  readonly release?: string;
  readonly contestants: readonly string[];
  readonly reuse?: boolean;
  readonly profile?: string;
}

export interface Server {
  readonly port: number;
  readonly key: string;
  log(): string;
  megabytes(field: "VmRSS" | "VmHWM"): number;
  cpuMs(): number;
}

const IS_BEHIND = `select where exists (select from identity.feed_queue) or exists (select from identity.duplicate_todo)
  or exists (select from identity.duplicate_queue where read_after is not null or pair_after is not null)`;

/** Waits for work in the background, such as the queue of duplicates, which would slow whoever is measured first. */
export async function untilIdle(server: Server, url?: string): Promise<void> {
  // The release has no such tables.
  const isBehind = async (): Promise<boolean> =>
    url !== undefined && (await query(url, IS_BEHIND).catch(() => [])).length > 0;
  for (let before = -Infinity; server.cpuMs() - before > IDLE_MS_A_SECOND || (await isBehind()); await sleep(1_000))
    before = server.cpuMs();
}

export class Stage {
  serverUrl = "";
  #cleanups: (() => Promise<unknown>)[] = [];
  #name = `hub_bench_run_${randomBytes(4).toString("hex")}`;
  #password = randomBytes(16).toString("hex");

  constructor(readonly options: Options) {}

  async open(): Promise<void> {
    this.serverUrl = process.env.BENCH_DATABASE_URL ?? "";
    if (this.serverUrl) return;
    const buffers = `${Math.floor((totalmem() * 2) / 3 / 2 ** 20)}MB`;
    const server = await startPostgres({
      settings: { shared_buffers: buffers, max_wal_size: "8GB", autovacuum_naptime: "10s" },
    });
    this.#cleanups.push(() => server.remove());
    this.serverUrl = server.url;
  }

  /** Undoes all but the first `keep` things that were set up, the latest first. */
  async close(keep = 0): Promise<void> {
    while (this.#cleanups.length > keep) await this.#cleanups.pop()().catch(console.error);
  }

  /** Runs the work, and then removes what it set up. */
  async scoped<Result>(work: () => Promise<Result>): Promise<Result> {
    const keep = this.#cleanups.length;
    try {
      return await work();
    } finally {
      await this.close(keep);
    }
  }

  /** A database to read, which outlives the run on a server that does. */
  database(persons: number, checkout = this.options.hub): Promise<string> {
    return seeded(this.serverUrl, persons, { checkout, reuse: this.options.reuse }).then(warmed);
  }

  /** A database to write to. */
  async copyOf(persons: number, checkout = this.options.hub): Promise<string> {
    return this.newDatabase(new URL(await this.database(persons, checkout)).pathname.slice(1));
  }

  async newDatabase(template = "template0"): Promise<string> {
    const name = `${this.#name}_${this.#cleanups.length}`;
    await query(this.serverUrl, `create database ${name} encoding 'UTF8' template ${template} strategy file_copy`);
    this.#cleanups.push(() => query(this.serverUrl, `drop database ${name} with (force)`));
    return urlOf(this.serverUrl, { pathname: name });
  }

  folder(): string {
    const folder = mkdtempSync(join(tmpdir(), "hub-bench-"));
    this.#cleanups.push(async () => rmSync(folder, { recursive: true }));
    return folder;
  }

  hub(
    url: string,
    {
      home = this.folder(),
      checkout = this.options.hub,
      scopes = READ,
      realmKeys = [] as string[],
      workers = 1,
      env = {},
    } = {},
  ): Promise<Server> {
    const { profile } = this.options;
    const flags = profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`] : [];
    const command = [
      process.execPath,
      ...flags,
      join(checkout, "dist/cli/main.js"),
      "serve",
      ...(workers > 1 ? ["--workers", `${workers}`] : []),
    ];
    return this.#serve(url, command, { ...env, IDENTITY_HUB_HOME: home }, scopes, realmKeys);
  }

  peer(url: string, [file = "", ...args]: string[], node = process.execPath): Promise<Server> {
    installPeers();
    return this.#serve(url, [node, join(BENCH, "peers", file), ...args], { APOLLO_TELEMETRY_DISABLED: "true" });
  }

  /** The gateway passes on its caller's key. */
  async gateway(url: string, name: string, { port, key }: Server): Promise<Server> {
    installPeers();
    const settings = { HUB_URL: `http://127.0.0.1:${port}/graphql`, APOLLO_TELEMETRY_DISABLED: "true" };
    return { ...(await this.#serve(url, [process.execPath, join(BENCH, "peers/gateway.js"), name], settings)), key };
  }

  /** A login with the app role and a stored key, both for one server. */
  async #credentials(url: string, scopes: string[], realmKeys: string[]): Promise<Record<"key" | "appUrl", string>> {
    const [name, key] = [`${this.#name}_${this.#cleanups.length}`, `ihk_${randomBytes(32).toString("base64url")}`];
    await query(url, `create role ${name} login password '${this.#password}' in role identity_hub_app`);
    const insert = "insert into identity.api_key (name, digest, scopes, clearance) values ($1, $2, $3, 'internal')";
    this.#cleanups.push(() => query(url, `delete from identity.api_key where name = '${name}'; drop role ${name}`));
    await query(url, insert, [name, hash("sha256", key), scopes]);
    if (realmKeys.length > 0)
      await query(url, "update identity.api_key set realm_keys = $2 where name = $1", [name, realmKeys]);
    return { key, appUrl: urlOf(url, { username: name, password: this.#password }) };
  }

  async #serve(
    url: string,
    [program = "", ...args]: string[],
    settings: object,
    scopes = READ,
    realmKeys: string[] = [],
  ): Promise<Server> {
    const [{ key, appUrl }, port] = [await this.#credentials(url, scopes, realmKeys), await freePort()];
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

    const proc = (file: string): string => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
    const server: Server = {
      port,
      key,
      log: () => log,
      /** `VmRSS` is the resident memory now, and `VmHWM` its peak. */
      megabytes: (field) => (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc("status"))[1]) * 1024) / 1e6,
      cpuMs() {
        const workers = proc(`task/${child.pid}/children`).split(" ").filter(Boolean);
        const ticks = [child.pid, ...workers].flatMap((pid) =>
          readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13).map(Number),
        );
        return ticks.reduce((sum, each) => sum + each) * TICK_MS;
      },
    };
    await untilIdle(server, args.includes("serve") ? url : undefined);
    return server;
  }
}
