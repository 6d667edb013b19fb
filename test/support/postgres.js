// Throw-away PostgreSQL servers on loopback, for the tests, the stress run and the benchmark.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const DEBIAN = "/usr/lib/postgresql";
const debianFolders = (existsSync(DEBIAN) ? readdirSync(DEBIAN) : []).map((version) => join(DEBIAN, version, "bin"));

/** The path of a program, or undefined. Debian keeps the server's programs off PATH. */
export function findProgram(name) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...debianFolders.toReversed(), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

/** Spawn options: neither PostgreSQL nor PgBouncer runs as root. */
export function unprivileged() {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(execFileSync("id", [flag, "postgres"])));
  return { uid, gid };
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hub-pg-"));
  const { uid, gid } = unprivileged();
  if (uid !== undefined) chownSync(folder, uid, gid);
  return folder;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A new server, or a streaming replica of `replicaOf`. `url` is the superuser's. */
export async function startPostgres({ settings = {}, replicaOf } = {}) {
  if (!findProgram("pg_ctl")) throw new Error("This needs PostgreSQL's server programs (initdb, pg_ctl) on PATH.");
  const [folder, port] = [scratchFolder(), await freePort()];
  const run = (name, ...args) =>
    promisify(execFile)(findProgram(name), ["-D", "data", ...args], { cwd: folder, ...unprivileged() });
  if (replicaOf) await run("pg_basebackup", "-d", replicaOf.url, "-R", "-c", "fast", "--no-sync");
  else await run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync");
  const all = { ...settings, port, listen_addresses: "127.0.0.1", unix_socket_directories: "" };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  appendFileSync(join(folder, "data", "postgresql.conf"), lines.join(""));

  const start = () => run("pg_ctl", "-l", "log", "-w", "start");
  /** `immediate` is a crash: the next start recovers from the log. */
  const stop = (mode = "fast") => run("pg_ctl", "-m", mode, "-w", "stop");
  await start();
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop,
    async remove() {
      if (existsSync(join(folder, "data", "postmaster.pid"))) await stop("immediate");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
