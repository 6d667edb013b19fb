import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { findProgram, freePort, scratchFolder, unprivileged } from "./postgres.js";

/** In transaction mode, for one test. Gives the URL to use in place of this one. */
export async function startPgBouncer(databaseUrl) {
  const { hostname, port, pathname, username, password } = new URL(databaseUrl);
  const [folder, ownPort] = [scratchFolder(), await freePort()];
  const login = `user=${username}${password && ` password=${password}`}`;
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]\nhub = host=${hostname} port=${port || 5432} dbname=${pathname.slice(1)} ${login}
[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${ownPort}\nunix_socket_dir =\nauth_type = any
pool_mode = transaction\ndefault_pool_size = 3\n`,
  );
  const child = spawn(findProgram("pgbouncer"), ["pgbouncer.ini"], { cwd: folder, ...unprivileged() });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await once(child, "close");
    rmSync(folder, { recursive: true });
  });
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  await expect.poll(() => log).toContain("process up");
  return `postgres://${username}@127.0.0.1:${ownPort}/hub`;
}
