// Installs tools/, the package of the heavy tools, unless it is up to date.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const changedAt = (...path) => statSync(join(ROOT, ...path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (!existsSync(join(ROOT, "node_modules/graphql"))) {
  console.error("Run `npm ci` first.");
  process.exit(1);
}
for (const folder of ["tools", "tools/cosmo"]) {
  if (changedAt(folder, "node_modules/.package-lock.json") >= changedAt(folder, "package-lock.json")) continue;
  console.error(`Installing ${folder}/ for tests, checks and the demo, once...`);
  // Their one peer is graphql. They find the root's, because a schema built by one copy is refused by another.
  // Some packages of the gateways and the code generator ask for Node 22, and run on 20.
  execSync("npm ci --omit=peer --ignore-scripts --no-audit --no-fund --loglevel=error", {
    cwd: join(ROOT, folder),
    stdio: [0, 2, 2],
  });
}
