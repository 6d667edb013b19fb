// `npm run stress`. The method is in docs/development.md.

import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { check } from "./checks.js";
import { runClients } from "./clients.js";
import { Cluster } from "./cluster.js";
import { stressEmbedded } from "./embedded.js";
import { runFaults } from "./faults.js";
import { FeedReader } from "./feed.js";
import { readFresh } from "./fresh.js";
import { Tally, Trial } from "./trial.js";

function wholeNumber(text) {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number of up to nine digits.");
}

const options = new Command("npm run stress --")
  .option("--seconds <seconds>", "how long to go on starting faults; each kind happens at least once", wholeNumber, 60)
  .option("--seed <number>", "fixes the order of the faults and each client's draws (default: random)", wholeNumber)
  .option("--no-locks", "take the locking out of the run's own database, to see the run fail")
  .parse()
  .opts();

const trial = new Trial(options.seed ?? randomInt(1e9));
const cluster = new Cluster(trial);
const abort = (error) => trial.abort(error.message);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => trial.abort(`It got ${signal}.`));

async function run() {
  await cluster.open(options);
  const readers = ["internal", "external"].map((clearance) => new FeedReader(cluster, clearance));
  let faulting = true;
  const going = () => faulting && !trial.aborted;
  const traffic = Promise.all([
    runClients(cluster, going),
    readFresh(cluster, "renamed", going),
    ...readers.map((one) => one.follow(going)),
  ]).catch(abort);
  await runFaults(cluster, options.seconds).catch(abort);
  faulting = false;
  if (trial.aborted) return;
  await traffic;
  return check(cluster, readers);
}

console.log(`Seed: ${trial.seed}`);
const events = await run().catch(abort);
await cluster.close();
if (options.locks && !trial.aborted) await stressEmbedded(trial).catch(abort);

const outcomes = new Tally();
for (const { outcome } of trial.writes) outcomes.add(outcome);
console.log(
  `Faults: ${trial.faults}\nWrites: ${outcomes}\nErrors: ${trial.errors}\nEvents: ${events ?? "not checked"}`,
);
for (const [what, examples] of trial.problems) {
  console.error(`\nFAILED: ${what} (${examples.length})`);
  for (const line of [...new Set(examples)].slice(0, 3).join("\n").trim().split("\n")) console.error(`  ${line}`);
}
if (trial.problems.size > 0) process.exitCode = 1;
else console.log("Passed.");
