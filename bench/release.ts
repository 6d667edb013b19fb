// Today's build against the release, on one PostgreSQL server.
import { execFileSync } from "node:child_process";
import { timeCommand, timeImports } from "./import.js";
import { median } from "./load.js";
import { range } from "./population.js";
import { type Entrant, type Goal, type Part, type Row, race, ratio, type Workload } from "./race.js";
import { figure } from "./report.js";
import { CHECKOUT } from "./seed.js";
import type { Stage } from "./stage.js";
import { anyone, entities, merges, registrations } from "./workloads.js";

const RELEASE = "3fa55cd";
const IMPORT_ROWS = 20_000;
const IMPORT_ROUNDS = 3;
const STARTS = 15;

function buildRelease(folder: string): string {
  const run = (program: string, ...args: string[]): unknown =>
    execFileSync(program, args, { cwd: folder, stdio: [0, 2, 2] });
  run("git", "clone", "--quiet", CHECKOUT, ".");
  run("git", "checkout", "--quiet", RELEASE);
  run("npm", "ci", "--no-audit", "--loglevel=error");
  return folder;
}

/** `samples` are pairs of seconds: today's and the release's. */
function quicker(what: string, samples: readonly number[][], target: number): Goal {
  const [today = 0, release = 0] = [0, 1].map((side) => median(samples.map((pair) => pair[side])));
  const label = `${what}: ${figure(today)} s against ${figure(release)} s`;
  return ratio(label, { rate: 1 / today }, { rate: 1 / release }, target);
}

async function commands(stage: Stage, checkouts: readonly string[]): Promise<Goal[]> {
  const imports = [];
  for (const _ of range(IMPORT_ROUNDS)) {
    const pair = [];
    for (const checkout of checkouts) pair.push(await timeImports(stage, checkout, IMPORT_ROWS));
    imports.push(pair);
  }
  const urls = [await stage.newDatabase(), await stage.newDatabase()];
  const listKeys = (): number[] =>
    checkouts.map(
      (checkout, side) => timeCommand(checkout, { DATABASE_URL: urls[side] ?? "" }, ["key", "list"]).seconds,
    );
  // The first one migrates.
  listKeys();
  return [
    quicker(
      `First import of ${figure(IMPORT_ROWS)} rows`,
      imports.map((pair) => pair.map(({ first }) => first.seconds)),
      1.5,
    ),
    quicker(
      "The same file again",
      imports.map((pair) => pair.map(({ again }) => again.seconds)),
      1,
    ),
    quicker("Start of `key list`", range(STARTS).map(listKeys), 1),
  ];
}

export async function release(stage: Stage): Promise<Part> {
  const checkouts = [stage.options.hub, stage.options.release ?? buildRelease(stage.folder())];
  const goals = await stage.scoped(() => commands(stage, checkouts));
  const { persons } = stage.options;
  const servers = [];
  for (const checkout of checkouts) {
    const scopes = ["identity:register", "identity:merge"];
    servers.push(await stage.hub(await stage.copyOf(persons, checkout), { checkout, scopes }));
  }
  const measures: [what: string, workload: () => Workload, target: number][] = [
    ["`resolveByChannel` of anyone", () => ({ next: anyone(persons) }), 0.9],
    ["`_entities` of any 1,000", () => ({ next: entities(persons, 1000), connections: 4 }), 0.9],
    ["Registrations, 16 writers", () => ({ next: registrations(persons), connections: 16 }), 0.9],
    ["Merges, 16 writers", () => ({ next: merges(persons), connections: 16 }), 0.9],
  ];
  const rows: Row[] = [];
  for (const [what, workload, target] of measures) {
    const entrants = servers.map(
      (server, side): Entrant => ({ label: `${what}${side ? `, ${RELEASE}` : ""}`, server, ...workload() }),
    );
    const [today, released] = (await race(entrants, stage.options)) as [Row, Row];
    rows.push(today, released);
    goals.push(ratio(what, today, released, target));
  }
  return {
    title: "Against the release",
    rows,
    goals: goals.map((goal) => ({ ...goal, label: `Against ${RELEASE}. ${goal.label}` })),
  };
}
