// Times a clone, `npm ci && npm start` and the first answer, for the last commit and the release in turn.
// Each starts with an empty npm cache, as a new user does.
//   npm run script -- bench/install.ts [ROUNDS]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { cloneAndStart } from "../scripts/first-answer.js";
import { median } from "./load.js";
import { figure } from "./report.js";

const COMMITS = ["HEAD", "90b881b"];
const TARGET = 0.5;

type Sample = Record<"installed" | "answered" | "packages" | "warnings", number> & { commit: string };

async function measure(commit: string): Promise<Sample> {
  const folder = mkdtempSync(join(tmpdir(), "hub-bench-"));
  try {
    const variables = { npm_config_cache: join(folder, "cache") };
    const { output, ...sample } = await cloneAndStart({ commit, cwd: join(folder, "clone"), variables });
    console.error(`${commit}: ${figure(sample.answered)} s`);
    return { commit, ...sample, warnings: output.match(/^npm warn/gm)?.length ?? 0 };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const rounds = Number(process.argv[2] ?? 3);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error("ROUNDS is a whole number, 1 or more.");
const samples: Sample[] = [];
for (let round = 0; round < rounds; round++) {
  for (const commit of round % 2 ? COMMITS.toReversed() : COMMITS) samples.push(await measure(commit));
}

const medianOf = (commit: string, field: Exclude<keyof Sample, "commit">): number =>
  median(samples.filter((sample) => sample.commit === commit).map((sample) => sample[field]));

console.log(`Medians of ${rounds}. ${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}.

| | Packages | Lines of warnings | Installed, s | First answer, s |
|---|--:|--:|--:|--:|`);
for (const commit of COMMITS) {
  const cells = (["packages", "warnings", "installed", "answered"] as const).map((field) => medianOf(commit, field));
  console.log(`| ${commit} | ${cells.map(figure).join(" | ")} |`);
}
const [today = 0, release = 0] = COMMITS.map((commit) => medianOf(commit, "answered"));
console.log(`\n${figure(today / release)} of the release's time. The target is ${TARGET} or less.`);
