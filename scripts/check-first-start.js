// Runs `npm ci && npm start` in a clone of the last commit, with each Node and the npm beside it.
// It fails on a warning, and on more packages than a new user should wait for.
//   node scripts/check-first-start.js [NODE...]
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { checkPages, cloneAndStart } from "./first-answer.js";

const MAX_PACKAGES = 420;
/** Those of npm, Node, Vite and the hub's log. */
const WARNING = /warn|deprecat|\(!\)|"level":"error"/i;
/** About this machine's own .npmrc. */
const UNRELATED = /^npm warn Unknown (user|global) config/;

for (const node of process.argv.length > 2 ? process.argv.slice(2) : [process.execPath]) {
  const cwd = mkdtempSync(join(tmpdir(), "hub-first-start-"));
  try {
    const PATH = dirname(resolve(node)) + delimiter + process.env.PATH;
    const variables = { PATH, npm_config_loglevel: "notice" };
    const { packages, output } = await cloneAndStart({ commit: "HEAD", cwd, variables, use: checkPages });
    const warnings = output.split("\n").filter((line) => WARNING.test(line) && !UNRELATED.test(line));
    assert.equal(warnings.length, 0, `Warnings with ${node}:\n${warnings.join("\n")}`);
    assert.ok(
      packages <= MAX_PACKAGES,
      `${packages} packages, of ${MAX_PACKAGES} at most. What neither the hub nor its build needs belongs in tools/.`,
    );
    console.log(`With ${node}: ${packages} packages, no warning, an answer, the playground and the console.`);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
