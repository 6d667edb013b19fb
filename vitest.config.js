import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const toolsPackage = JSON.parse(readFileSync("tools/package.json", "utf8"));

/** Files whose size does not show how long they take. One that started last would leave the other workers idle. */
const SLOW = /\/(embedded|model|demo|races|outage|slow-things|playground|work|commands|backup|upgrade)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

/** Finds the packages of tools/ by their names. */
const tools = {
  name: "tools",
  resolveId(id, _, options) {
    const isTool = Object.keys(toolsPackage.dependencies).some((name) => `${id}/`.startsWith(`${name}/`));
    return isTool ? this.resolve(id, resolve("tools/package.json"), options) : null;
  },
};

export default defineConfig({
  plugins: [tools],
  test: {
    include: ["test/**/*.test.ts"],
    reporters: ["default", "./test/support/skipped.ts"],
    globalSetup: "test/support/global-setup.ts",
    env: { APOLLO_TELEMETRY_DISABLED: "true" },
    // graphql ships as both CommonJS and ESM, and a schema built by one copy is refused by the other.
    alias: [{ find: /^graphql$/, replacement: "graphql/index.js" }],
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    // Each file has a hub of its own, and loading the code again for each would take a third of the run.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
