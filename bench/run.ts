// `npm run bench`. The method is in docs/performance.md.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { PARTS, PEERS } from "./parts.js";
import { BLOCK } from "./population.js";
import type { Part } from "./race.js";
import { chart, conditions, goalTable, rateTable } from "./report.js";
import { CHECKOUT } from "./seed.js";
import { Stage } from "./stage.js";

const PART_NAMES = Object.keys(PARTS);
const CONTESTANTS = ["hub", ...Object.keys(PEERS)];

const positive =
  (unit = 0) =>
  (text: string): number => {
    const value = Number(text.replace(/[,_]/g, ""));
    if (value > 0 && (!unit || value % unit === 0)) return value;
    throw new InvalidArgumentError(
      unit > 1 ? `Give a multiple of ${unit}.` : `Give a ${unit ? "whole " : ""}number above 0.`,
    );
  };

function names(text: string, earlier: string[] = []): string[] {
  const [given, known] = [text.split(",").map((name) => name.trim()), [...PART_NAMES, ...CONTESTANTS]];
  if (given.every((name) => known.includes(name))) return [...earlier, ...given];
  throw new InvalidArgumentError(`Choose from ${known.join(", ")}.`);
}

const options = new Command("npm run bench --")
  .option("--only <names>", `parts (${PART_NAMES.join(", ")}) and contestants (${CONTESTANTS.join(", ")})`, names)
  .option("--persons <count>", "the size of the database", positive(BLOCK), 1_000_000)
  .option("--files <count>", "the size of the large wiki", positive(1), 10_000)
  .option("--rounds <count>", "rounds for each entrant", positive(1), 5)
  .option("--seconds <seconds>", "the length of a round", positive(), 2)
  .option("--warmup <seconds>", "the length of each entrant's warm-up", positive(), 10)
  .option("--soak <seconds>", "the length of the memory run", positive(), 300)
  .option(
    "--hub <path>",
    "another built checkout, or its dist",
    (path) => resolve(path).replace(/\/dist$/, ""),
    CHECKOUT,
  )
  .option("--release <path>", "a built checkout of the release, which is otherwise cloned and built", (path) =>
    resolve(path),
  )
  .option("--reuse", "keep a built database although the migrations have changed")
  .option("--profile <folder>", "write a CPU profile of each hub process there")
  .option("--chart [file]", "draw the comparison with the peers, by default in docs/performance.svg")
  .parse()
  .opts();

const chosen = (all: string[]): string[] | null =>
  all.some((name) => options.only?.includes(name)) ? all.filter((name) => options.only.includes(name)) : null;
const contestants = chosen(CONTESTANTS);
const partNames = chosen(PART_NAMES) ?? (contestants ? ["resolve"] : PART_NAMES);

const stage = new Stage({ ...options, contestants: contestants ?? CONTESTANTS });
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stage.close().then(() => process.exit(1)));
const results: Record<string, Part> = {};
try {
  await stage.open();
  console.log(await conditions(stage.serverUrl, options));
  for (const name of partNames) {
    console.error(`Measuring: ${name}...`);
    results[name] = await stage.scoped(() => PARTS[name](stage));
  }
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  await stage.close();
}

for (const table of [goalTable, rateTable].map((make) => make(Object.values(results)))) {
  if (table) console.log(`\n${table}`);
}
if (options.chart && !process.exitCode) {
  const panels = [results.resolve, results.entities].filter((part) => part?.rows.length > 0);
  const file = options.chart === true ? join(CHECKOUT, "docs/performance.svg") : options.chart;
  if (panels.length > 0) writeFileSync(file, chart(panels));
  else console.error("No chart: it shows the parts resolve and entities.");
}
