// Adds up vitest's two reports. Everything can run on a server, so a test skipped there fails the check.
import { readFileSync } from "node:fs";

const [embedded, server] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, "utf8")));
const tests = server.testResults.flatMap((file) => file.assertionResults);
const skipped = tests.filter((test) => test.status !== "passed" && test.status !== "failed");
for (const test of skipped) console.log(`Skipped on the server: ${test.fullName}`);

const failed = embedded.numFailedTests + server.numFailedTests + skipped.length;
console.log(`${embedded.numPassedTests + server.numPassedTests} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
