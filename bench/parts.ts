// The measures. Each part gives `rows` of figures and `goals`, which are figures beside their targets.

import { availableParallelism } from "node:os";
import { features } from "./features.js";
import { imports } from "./import.js";
import { limits } from "./limits.js";
import { median } from "./load.js";
import { tenfold } from "./multiplied.js";
import { organisation } from "./organisation.js";
import { picker } from "./picker.js";
import { BARE_CHAIN, BLOCK, DEPTH, FULL_CHAIN, MANY_LINKS, PLAIN } from "./population.js";
import { type Goal, type Part, type Row, race, ratio, run, type Workload } from "./race.js";
import { release } from "./release.js";
import { figure } from "./report.js";
import { scim } from "./scim.js";
import { search } from "./search.js";
import type { Stage } from "./stage.js";
import {
  anyone,
  atOffset,
  entities,
  inUse,
  merges,
  orders,
  registrations,
  someoneOf,
  wikiPeople,
} from "./workloads.js";
import { whileWriting } from "./writer.js";

const node22 = Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : process.env.BENCH_NODE22;

interface Peer {
  readonly label: string;
  readonly command: string[];
  readonly target?: number;
  /** Null where it needs a Node that is not there. */
  readonly node?: string | null;
}

export const PEERS: Record<string, Peer> = {
  apollo: { label: "Stock Apollo Server", command: ["apollo.js"], target: 20 },
  postgraphile: { label: "PostGraphile 5", command: ["postgraphile.js"], target: 3, node: node22 || null },
  mercurius: { label: "Mercurius, JIT", command: ["mercurius.js"], target: 2 },
  bare: { label: "Bare node:http", command: ["bare.js"] },
  floor: { label: "Bare node:http, batched", command: ["bare.js", "batched"] },
};

const tenthOf = (persons: number): number => Math.ceil(persons / 10 / BLOCK) * BLOCK;

async function againstPeers(
  stage: Stage,
  what: string,
  names: string[],
  workload: Workload,
  targets: Record<string, number | undefined> = {},
): Promise<Part> {
  const { persons, contestants } = stage.options;
  const url = await stage.database(persons);
  const peers = names
    .filter((name) => contestants.includes(name))
    .map((name) => ({ ...PEERS[name], ...(name in targets && { target: targets[name] }) }));
  const runnable = peers.filter((peer) => peer.node !== null);
  const withHub = contestants.includes("hub");
  const entrants = withHub ? [{ label: "Identity Hub", server: await stage.hub(url), ...workload }] : [];
  for (const { label, command, node } of runnable) {
    entrants.push({ label, server: await stage.peer(url, command, node), ...workload });
  }
  const rows = await whileWriting(url, inUse(persons), () => race(entrants, stage.options));
  const goals = (withHub ? runnable : []).map((peer, index) =>
    ratio(`${what} against ${peer.label}`, rows[0], rows[index + 1], peer.target),
  );
  const skipped = peers
    .filter((peer) => peer.node === null)
    .map(({ label }) => ({ label: `${what} against ${label}`, result: "skipped: set BENCH_NODE22 to a Node 22" }));
  return { title: what, rows, goals: [...goals, ...skipped] };
}

export const PARTS: Record<string, (stage: Stage) => Promise<Part>> = {
  resolve(stage) {
    return againstPeers(stage, "`resolveByChannel`", Object.keys(PEERS), {
      next: someoneOf(inUse(stage.options.persons)),
    });
  },

  entities(stage) {
    const workload = { next: entities(inUse(stage.options.persons), 1000), connections: 4 };
    return againstPeers(stage, "`_entities` of 1,000", ["apollo", "mercurius", "floor"], workload, {
      apollo: 3,
      mercurius: 3,
    });
  },

  picker,

  size: tenfold,

  async workers(stage) {
    const { persons } = stage.options;
    const url = await stage.database(persons);
    const entrants = [];
    for (const workers of [availableParallelism(), 1]) {
      entrants.push({
        label: `--workers ${workers}`,
        server: await stage.hub(url, { workers }),
        next: anyone(persons),
      });
    }
    const [several, one] = await race(entrants, stage.options);
    return { title: "Workers", rows: [several, one], goals: [ratio(`\`${several.label}\` against one`, several, one)] };
  },

  async gateway(stage) {
    const { persons } = stage.options;
    const url = await stage.database(persons);
    const [hub, next] = [await stage.hub(url), orders(persons, 1000)];
    const entrants = [];
    for (const [name, label] of Object.entries({ hive: "Hive Gateway", apollo: "Apollo Gateway" })) {
      entrants.push({ label, server: await stage.gateway(url, name, hub), next, connections: 4 });
    }
    return { title: "1,000 orders with their people", rows: await race(entrants, stage.options), goals: [] };
  },

  /** Confined to all three villages, so that it gives the same answers. */
  async confined(stage) {
    const [url, records] = [await stage.database(stage.options.persons), inUse(stage.options.persons)];
    const servers = [
      await stage.hub(url, { realmKeys: ["village-a", "village-b", "village-c"] }),
      await stage.hub(url),
    ];
    const workloads = {
      "`resolveByChannel`": () => ({ next: someoneOf(records) }),
      "`_entities` of 1,000": () => ({ next: entities(records, 1000), connections: 4 }),
    };
    const [rows, goals]: [Row[], Goal[]] = [[], []];
    for (const [what, workload] of Object.entries(workloads)) {
      const entrants = servers.map((server, side) => ({
        label: `${what}, ${side ? "un" : ""}confined`,
        server,
        ...workload(),
      }));
      const [confined, unconfined] = await whileWriting(url, records, () => race(entrants, stage.options));
      rows.push(confined, unconfined);
      goals.push(ratio(`${what}, confined against unconfined`, confined, unconfined, 0.95));
    }
    return { title: "Villages", rows, goals };
  },

  async chain(stage) {
    const { persons } = stage.options;
    const server = await stage.hub(await stage.database(persons));
    const places = [
      ["No chain, 2 links", PLAIN],
      [`${DEPTH} deep, 2 links`, BARE_CHAIN + DEPTH],
      [`No chain, ${2 * (DEPTH + 1)} links`, MANY_LINKS],
      [`${DEPTH} deep, ${2 * (DEPTH + 1)} links`, FULL_CHAIN + DEPTH],
    ];
    const entrants = places.map(([label, offset]) => ({ label, server, next: atOffset(persons, offset) }));
    const rows = await race(entrants, stage.options);
    const [none, bare, many, full] = rows;
    const goals = [
      ratio(`A chain ${DEPTH} deep against none, both with 2 links`, bare, none, 0.8),
      ratio(`The same, both with ${2 * (DEPTH + 1)} links`, full, many, 0.8),
    ];
    return { title: "Chain", rows, goals };
  },

  async wiki(stage) {
    const url = await stage.database(stage.options.persons);
    const entrants = [];
    for (const files of [stage.options.files, 100]) {
      const home = stage.folder();
      const next = wikiPeople(home, files);
      entrants.push({ label: `${figure(files)} files`, next, server: await stage.hub(url, { home }) });
    }
    const [large, small] = await race(entrants, stage.options);
    const goal = ratio(`A wiki of ${large.label} against ${small.label}`, large, small, 0.8);
    return { title: "Wiki", rows: [large, small], goals: [goal] };
  },

  async writes(stage) {
    const persons = tenthOf(stage.options.persons);
    const server = await stage.hub(await stage.copyOf(persons), { scopes: ["identity:register", "identity:merge"] });
    const entrants = Object.entries({ Registrations: registrations(persons), Merges: merges(persons) }).flatMap(
      ([what, next]) => [
        { label: `${what}, 1 writer`, server, next, connections: 1 },
        { label: `${what}, 16 writers`, server, next, connections: 16 },
      ],
    );
    return { title: "Writes", rows: await race(entrants, stage.options), goals: [] };
  },

  search: (stage) => search(stage, tenthOf(stage.options.persons)),
  organisation,
  scim,
  imports,
  features,
  release,
  limits,

  async memory(stage) {
    const { persons, soak } = stage.options;
    const server = await stage.hub(await stage.database(persons));
    const samples: number[] = [];
    const sampler = setInterval(() => samples.push(server.megabytes("VmRSS")), (soak * 1000) / 300);
    const workloads = [
      { next: anyone(persons) },
      { next: someoneOf(inUse(persons)) },
      { next: entities(persons, 1000) },
      { next: entities(inUse(persons), 1000) },
    ];
    const mixed = () =>
      Promise.all(
        workloads.map(({ next }, at) => run({ label: "Memory", server, next, connections: at < 2 ? 16 : 2 }, soak)),
      );
    await whileWriting(await stage.database(persons), inUse(persons), mixed).finally(() => clearInterval(sampler));
    const fifth = Math.ceil(samples.length / 5);
    const [early, late] = [median(samples.slice(fifth, 2 * fifth)), median(samples.slice(-fifth))];
    const peak = server.megabytes("VmHWM");
    const goals = [
      {
        label: `Peak resident memory in ${soak} s of mixed work`,
        result: `${figure(peak)} MB`,
        target: "under 300 MB",
        met: peak < 300,
      },
      {
        label: "Memory in the run's second fifth, and in its last",
        result: `${figure(early)} MB, ${figure(late)} MB`,
        target: "flat: at most 5% more",
        met: late <= early * 1.05,
      },
    ];
    return { title: "Memory", rows: [], goals };
  },
};
