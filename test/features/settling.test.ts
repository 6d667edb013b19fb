// Properties of settling, over random lists, days, decisions, merges and unmerges.
import { describe, expect, test, vi } from "vitest";
import { findUnsettled } from "../../src/features/statements/index.js";
import { useLists } from "../support/lists.js";

const lists = useLists();
const { hub, row, idOf, goTo, undo, inDays } = lists;
const SOURCES = ["hr", "payroll", "temps", "crm"];
const GIVEN = ["Aoi", "Ren", "Kai", "Rin"];
const SEEDS = Array.from({ length: Number(process.env.SETTLING_SEEDS ?? 4) }, (_, n) => n + 1);
const FIELDS = `canonical { id displayName status realm { key } bond { code } attributes { key value } posts { unit { name } }
  links { provider externalId verified } services { service serviceUid status } scheduledChanges { at status }
  facts { field source } }`;

function randomOf(seed) {
  let state = seed * 2654435761;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (items) => items[Math.floor(next() * items.length)];
  return {
    pick,
    shuffled: (items) =>
      items
        .map((item) => [next(), item])
        .sort()
        .map(([, item]) => item),
  };
}

const day = (days) => inDays(days).slice(0, 10);

/** `tag` keeps the people of one history apart from another's. */
function randomList({ pick }, source, tag = "e-") {
  return GIVEN.map((given, n) => {
    const [left, joined, leaves] = pick([
      ["", "", ""],
      ["", "", ""],
      ["1", "", ""],
      ["", "", day(pick([-9, 3, 9]))],
      ["", day(pick([-30, 5])), ""],
    ]);
    const cells = {
      name: `${given} ${pick(["Mori", "Kato"])}`,
      unit: pick(["Dev", "Sales", ""]),
      cc: pick(["10", "20", ""]),
      left,
      joined,
      leaves,
    };
    return { id: `${tag}${n}`, email: `${tag}${given}@`, login: `${tag}${source}${n}`, ...cells };
  });
}

const load = (source, rows, flags) =>
  lists.load(source, [Object.keys(rows[0]).join(), ...rows.map((one) => Object.values(one).join())], {
    attribute: ["cc=cc"],
    force: true,
    ...flags,
  });

/** Everyone is active in all four lists, joined by their address. */
async function begin(tag = "e-") {
  for (const source of SOURCES)
    await load(
      source,
      GIVEN.map((given, n) => ({
        id: `${tag}${n}`,
        name: `${given} Mori`,
        email: `${tag}${given}@`,
        cc: "",
        left: "",
      })),
    );
}

async function people(tag = "e-") {
  const all = await Promise.all(GIVEN.map((_, n) => row("hr", `${tag}${n}`, FIELDS)));
  const sorted = (items) => items.map((item) => Object.values(item).join(" ").replaceAll(tag, "")).sort();
  return all.map(({ canonical: { posts, links, services, facts, ...rest } }) => ({
    ...rest,
    posts: posts.map(({ unit }) => unit.name).sort(),
    links: sorted(links),
    services: sorted(services.filter(({ status }) => status !== "REVOKED")),
    isDecided: facts.some(({ field, source }) => field === "status" && source === null),
  }));
}

/** The rule of leaving, from the files alone: hr and payroll are one job, and a customer's row keeps nobody at work. */
function hasNoJob(latest, n) {
  const hasEnded = (source) => {
    const { left, leaves } = latest[source]?.[n] ?? {};
    return Boolean(left || (leaves && leaves < day(0)));
  };
  const hasRejoined = ["hr", "payroll"].some((source) => !hasEnded(source) && latest[source]?.[n].joined);
  return (hasEnded("hr") || hasEnded("payroll")) && !hasRejoined && hasEnded("temps");
}

async function checkLeavers(latest) {
  const now = await people();
  for (const { id, status, isDecided } of now) {
    const haveAllEnded = now.every((other, n) => other.id !== id || hasNoJob(latest, n));
    if (haveAllEnded && !isDecided) expect(status, "someone with no job").toBe("INACTIVE");
  }
}

async function liveThrough(seed) {
  const random = randomOf(seed);
  const { pick } = random;
  const [latest, merged] = [{}, []];
  await begin();
  const someone = async () => (await row("hr", `e-${pick([0, 1, 2, 3])}`, "canonicalId")).canonicalId;
  const clerk = async (name, input) => hub.mutate(name, { personId: await someone(), ...input }, "changed");
  async function run() {
    const source = pick(SOURCES);
    const [rows, before] = [randomList(random, source), await people()];
    const { changes } = await load(source, rows, { dryRun: true });
    expect(await people()).toEqual(before);
    let done = null;
    await load(source, rows, { onPlan: (planned) => (done = planned) });
    expect(done).toEqual(changes);
    const after = await people();
    for (const [n, { id, status, displayName }] of after.entries())
      for (const [field, from, to] of [
        ["status", before[n].status.toLowerCase(), status.toLowerCase()],
        ["name", before[n].displayName, displayName],
      ])
        expect(changes.filter((one) => one.personId === id && one.field === field)).toMatchObject(
          from === to ? [] : [{ from, to }],
        );
    if (pick([true, false, false])) {
      await undo(source);
      expect(await people()).toEqual(before);
      return;
    }
    latest[source] = rows;
    const events = await hub.eventCount();
    expect(await load(source, rows)).toMatchObject({ updated: 0 });
    expect(await hub.eventCount()).toBe(events);
  }
  const steps = [
    ...[run, run, run, run, run],
    () => goTo(day(pick([2, 7]))),
    () => clerk("changeStatus", { status: pick(["ACTIVE", "INACTIVE"]) }),
    () => clerk("releasePersonFact", { field: pick(["status", "name"]) }),
    () => clerk("updateProfile", { nameReading: pick(["もり", "かとう"]) }),
    () => clerk("setPersonAttribute", { key: "cc", value: pick(["30", null]) }),
    async () =>
      merged.push(
        ...[
          (await hub.merge(await someone(), await someone(), { status: pick(["ACTIVE", "INACTIVE"]) })).merged?.id ??
            [],
        ].flat(),
      ),
    () => merged.length > 0 && clerk("unmergePerson", { personId: merged.pop() }),
  ];
  for (let step = 0; step < 16; step++) {
    await pick(steps)();
    await checkLeavers(latest);
  }
}

describe.each(SEEDS)("seed %i", (seed) => {
  test("the same statements give the same people in any order of runs", async () => {
    const results = [];
    for (const [place, tag] of ["x-", "y-"].entries()) {
      await begin(tag);
      const random = randomOf(seed);
      const files = SOURCES.map((source) => [source, randomList(random, source, tag)]);
      for (const [source, rows] of randomOf(seed + 100 * place).shuffled(files)) await load(source, rows);
      // A leaver keeps the realm and bond that they had on their last day, and with it their name.
      results.push(
        (await people(tag)).map(({ id: _, ...one }) => (one.status === "ACTIVE" ? one : { ...one, bond: null })),
      );
    }
    expect(results[1]).toEqual(results[0]);
  });

  test("a dry run shows the run, a repeat changes nothing, an undo restores, and nobody without a job is active", () =>
    liveThrough(seed));
});

test("the properties fail once the rule that a source's leaving ends a job is taken out", async () => {
  await begin();
  const stay = await import("../../src/features/statements/stay.js");
  const spy = vi.spyOn(stay, "stayOn").mockImplementation((held) => ({ is: held ? "live" : "silent" }));
  const latest = Object.fromEntries(
    SOURCES.map((source) => [source, randomList({ pick: (items) => items[2 % items.length] }, source)]),
  );
  try {
    for (const source of SOURCES) await load(source, latest[source]);
    await expect(checkLeavers(latest)).rejects.toThrow("someone with no job");
  } finally {
    spy.mockRestore();
  }
  // The check of settling finds them too.
  expect(await findUnsettled(hub.acting("verify"))).toContain(await idOf("hr", "e-0"));
  for (const source of SOURCES) await undo(source);
});
