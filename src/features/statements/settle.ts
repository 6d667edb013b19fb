// Settling: one pure function of a person's statements, their decisions and the day. It says what should be.
import type { Names, SettableStatus } from "../../core/model.js";
import { getBondKind, getRealm } from "../../core/registry/registry.js";
import type { Day } from "../../kernel/day.js";
import { nameKey } from "../../kernel/name-key.js";
import { type AtWork, atWork, type Inputs, type Row, rowsOn } from "./jobs.js";
import { type Decision, digestOf, postDays, type Says, type Standing } from "./model.js";
import { daysOf } from "./stay.js";

export interface Held extends Standing, Names {
  readonly status: SettableStatus;
}

export interface Attribute {
  readonly recordId: string;
  readonly realmKey: string;
  readonly key: string;
  readonly value: string;
  /** Where several realms have the key, a reader gets the lowest that they may see. */
  readonly rank: number;
}

/** A fact that a source states or someone has decided. `by` has the say, unless there is a `decision`. */
export interface Fact {
  readonly stated: string | undefined;
  readonly by: Row | undefined;
  readonly decision: Decision | undefined;
}

export interface Settled extends Held {
  readonly day: Day;
  /** In the order of their say. */
  readonly rows: readonly Row[];
  readonly work: AtWork;
  /** By `factKey`. */
  readonly facts: ReadonlyMap<string, Fact>;
  readonly attributes: readonly Attribute[];
  readonly managedBy: Row | undefined;
  /** The decisions that no longer hold, because the source's value has changed. */
  readonly lapsed: readonly Decision[];
}

export const ATTRIBUTE = "attribute:";

export function factKey({ field, realmKey }: Pick<Decision, "field" | "realmKey">): string {
  return realmKey ? `${field}\n${realmKey}` : field;
}

export const postsField = ({ statement }: Row): string => `posts:${statement.source}`;

/** A source of the realm where the person lives, then a live stay before an ended one, then the stronger bond, then the older source. */
function inOrderOfSay(rows: readonly Row[], realmKey: string): Row[] {
  const first = (test: (row: Row) => boolean, a: Row, b: Row): number => Number(test(b)) - Number(test(a));
  return rows.toSorted(
    (a, b) =>
      first(({ says }) => says.place?.realmKey === realmKey, a, b) ||
      first(({ overOn, is }) => !overOn && is !== "waiting", a, b) ||
      b.strength - a.strength ||
      a.age - b.age,
  );
}

class Facts {
  readonly all = new Map<string, Fact>();
  readonly lapsed: Decision[] = [];

  constructor(private readonly decisions: readonly Decision[]) {}

  /** Notes who states the fact, and gives the decision that holds against them, if any. */
  note(field: string, by: Row | undefined, stated: string | null | undefined, realmKey?: string): Decision | undefined {
    const made = this.decisions.filter((one) => one.field === field && (one.realmKey ?? undefined) === realmKey);
    const holding = made.filter(({ against }) => stated == null || against.includes(digestOf(stated)));
    this.lapsed.push(...made.filter((one) => !holding.includes(one)));
    const decision = holding.at(-1);
    if (stated != null || decision)
      this.all.set(factKey({ field, realmKey }), { stated: stated ?? undefined, by, decision });
    return decision;
  }
}

function namesUnder(facts: Facts, rows: readonly Row[], held: Held): Names {
  // Someone who is known already keeps their name until their first day.
  const naming = rows.filter(({ is }) => is !== "waiting" || held.status !== "active" || held.displayName === null);
  const namer = naming.find(({ says }) => says.name);
  const displayName = (!facts.note("name", namer, namer?.says.name) && namer?.says.name) || held.displayName;
  // A reading counts only with the name that it reads.
  const reads = ({ name, reading }: Says): boolean =>
    Boolean(reading) && (!name || name === displayName || nameKey(name) === nameKey(displayName));
  const reader = naming.find(({ says }) => reads(says));
  return {
    displayName,
    nameReading: (!facts.note("reading", reader, reader?.says.reading) && reader?.says.reading) || held.nameReading,
  };
}

function attributesUnder(facts: Facts, rows: readonly Row[], decisions: readonly Decision[]): Attribute[] {
  const named = [
    ...rows.flatMap((row) =>
      Object.keys(row.says).map((field) => ({ field, realmKey: row.says.place?.realmKey, row })),
    ),
    ...decisions.map((decision) => ({ ...decision, row: undefined })),
  ];
  const attributes: Attribute[] = [];
  for (const { field, realmKey, row } of named) {
    if (!field.startsWith(ATTRIBUTE) || !realmKey || facts.all.has(factKey({ field, realmKey }))) continue;
    const stated = row?.says[field as `attribute:${string}`];
    const decision = facts.note(field, row, stated, realmKey);
    const [key, value, recordId] = [
      field.slice(ATTRIBUTE.length),
      decision ? decision.value : stated,
      (decision ?? row?.statement)?.recordId,
    ];
    if (value && recordId)
      attributes.push({ recordId, realmKey, key, value, rank: attributes.filter((one) => one.key === key).length });
  }
  return attributes;
}

export function settle(inputs: Inputs, held: Held, day: Day): Settled {
  const { decisions, registry } = inputs;
  const facts = new Facts(decisions);
  const all = rowsOn(inputs, day);
  const work = atWork(inputs, all, held);

  const { placedBy } = work;
  const realmKey =
    facts.note("realm", placedBy, placedBy?.says.place?.realmKey) && !work.isReturned
      ? held.realmKey
      : work.standing.realmKey;
  const keepsBond = facts.note("bond", placedBy, placedBy?.says.place?.bondCode) && !work.isReturned;
  const fits =
    getRealm(registry, realmKey).zone === "internal" || !getBondKind(registry, work.standing.bondCode).internalOnly;
  const bondCode = keepsBond || !fits ? held.bondCode : work.standing.bondCode;

  const rows = inOrderOfSay(all, realmKey);
  const byHand = decisions.findLast(({ field, value }) => field === "status" && value !== null);
  const status =
    held.status === "blocked" ? "blocked" : byHand?.value === "inactive" ? "inactive" : (work.status ?? held.status);
  const overruling =
    byHand?.value === "inactive"
      ? byHand
      : rows.some(({ is }) => is === "kept")
        ? decisions.findLast(({ field }) => field === "status")
        : undefined;
  const statusBy = rows.find((row) =>
    work.status === "inactive" || work.isReturned ? row.is === "ended" : work.live.includes(row),
  );
  if (work.status || overruling) facts.all.set("status", { stated: work.status, by: statusBy, decision: overruling });

  for (const row of rows.toReversed())
    if (row.says.place)
      facts.note(
        postsField(row),
        row,
        JSON.stringify((row.says.posts ?? []).map(({ unitId, title, head }) => [unitId, title, head])),
      );
  const begun = rows.filter(({ is }) => is !== "waiting");
  const managedBy = begun.find(({ says, overOn }) => says.managerId && !overOn);
  facts.note("manager", managedBy, managedBy?.says.manager);
  const [names, attributes] = [namesUnder(facts, rows, held), attributesUnder(facts, begun, decisions)];
  // One source's several rows share a field, so a decision has lapsed only if it holds against none of them.
  const lapsed = facts.lapsed.filter((one) => facts.all.get(factKey(one))?.decision !== one);
  return { day, status, realmKey, bondCode, ...names, rows, work, facts: facts.all, attributes, managedBy, lapsed };
}

/** The days after `today` on which a statement says something else. */
export function daysToCome({ says, later }: Inputs["statements"][number], today: Day): Day[] {
  return [{ from: today, says }, ...later]
    .flatMap((list) => [list.from, ...daysOf(list.says.stay, list.from), ...postDays(list.says)])
    .filter((day) => day > today)
    .sort();
}

/** Today, and then each later day on which something may change. */
export function timeline(inputs: Inputs, held: Held, today: Day): [Settled, ...Settled[]] {
  const steps: [Settled, ...Settled[]] = [settle(inputs, held, today)];
  let { decisions } = inputs;
  for (const day of [...new Set(inputs.statements.flatMap((statement) => daysToCome(statement, today)))].sort()) {
    const last = steps.at(-1) as Settled;
    decisions = decisions.filter((one) => !last.lapsed.includes(one));
    const isOut = getRealm(inputs.registry, last.realmKey).zone === "external";
    steps.push(settle({ ...inputs, decisions, home: isOut ? last : inputs.home }, last, day));
  }
  return steps;
}
