// What someone changes by hand is kept beside the statements, as a decision, and the person is settled again.
import type { Caller } from "../../core/access/caller.js";
import type { AfterWrite, Written } from "../../core/feature.js";
import type { Acting } from "../../core/hub.js";
import type { Draft } from "../../core/write/draft.js";
import { type Command, writeIn } from "../../core/write/engine.js";
import type { PersonState, RecordState } from "../../core/write/state.js";
import { addDays, type Day } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";
import { changedRows } from "./coming.js";
import { arrivalKey, leavingKey, moveKey } from "./jobs.js";
import type { Options } from "./load.js";
import { digestOf, IMPORT, postDays } from "./model.js";
import { factKey, postsField, settle } from "./settle.js";
import { heldBy, Settler } from "./settler.js";

/** By fact, the column that holds it. */
export const OWN_FACTS = { name: "displayName", reading: "nameReading", realm: "realmKey", bond: "bondCode" } as const;

/** Settling is the hub's own act, whatever its caller may see. It is recorded under the caller's name. */
export function asHub({ hub, caller }: Acting): Acting {
  const unconfined: Caller = { ...caller, clearance: "internal", realmKeys: undefined, realmZones: undefined };
  return { hub, caller: unconfined };
}

/** A command that settles these records' people. `first` may change their inputs, and gives the realms that they have just left. */
export function settling(
  acting: Acting,
  recordIds: readonly string[],
  first: (settler: Settler, persons: PersonState[]) => ReadonlyMap<PersonState, string> | undefined,
  options?: Options,
): Command<Settler, Settler> {
  return {
    concerns: { ids: recordIds },
    via: IMPORT,
    facts: (sql, draft, _, loadMore) => Settler.load(acting, sql, draft, loadMore, options),
    decide(draft, settler) {
      const persons = [...new Set(recordIds.flatMap((id) => draft.find(id)?.person ?? []))];
      settler.settle(persons, first(settler, persons));
      return settler;
    },
    save: (sql, settler) => settler.save(sql),
  };
}

/** The person's present value holds against the sources' present one, if they differ or `always`. */
export function decideFact(settler: Settler, person: PersonState, field: keyof typeof OWN_FACTS, always = false): void {
  settler.dropDecisions(person, (one) => one.field === field);
  const [stated, value] = [settler.preview(person).facts.get(field)?.stated, heldBy(person)[OWN_FACTS[field]]];
  if (stated !== undefined && (always || stated !== value))
    settler.decide(person, { field, value, against: [digestOf(stated)] });
}

/** An activation overrules the leavings that had come by its day, and were known when it was decided. */
export function decideStatus(
  settler: Settler,
  person: PersonState,
  { mergedId, day = settler.today, at = Infinity }: { mergedId?: string; day?: Day; at?: number } = {},
): void {
  const { status } = person.canonical;
  if (status === "blocked" || settler.inputsOf(person).statements.length === 0) return;
  if (!mergedId) settler.dropDecisions(person, ({ field, value }) => field === "status" && value !== null);
  const { work, rows } = settler.preview(person);
  const known = rows.filter(
    ({ is, lastDay = "", says }) => is === "ended" && lastDay < day && (says.stay?.knownAt ?? 0) <= at,
  );
  const against =
    status === "active" && work.status === "inactive"
      ? known.map((row) => leavingKey(row.statement, row.lastDay ?? ""))
      : [];
  if (status === "inactive" || against.length > 0 || mergedId)
    settler.decide(person, { field: "status", value: status, against, mergedId });
  if (settler.preview(person).status !== status)
    throw new Refusal("STATUS_CONFLICT", "A source has said since then that the person has left.");
}

/** The source's posts stay as they are now, until it states others. */
function decidePosts(settler: Settler, person: PersonState, source: string): void {
  const { rows, facts } = settler.preview(person);
  const row = rows.find(({ statement }) => statement.source === source);
  const fact = row && facts.get(factKey({ field: postsField(row) }));
  if (row && fact?.stated && !fact.decision)
    settler.decide(person, { field: postsField(row), value: null, against: [digestOf(fact.stated)] });
}

/** A leaving or a first day is overruled. Whatever else a list changes on that day is taken out of it. */
function callOff(settler: Settler, person: PersonState, day: Day): void {
  const [before, after] = [addDays(day, -1), day].map((on) => settle(settler.inputsOf(person), heldBy(person), on));
  const rows = before && after ? changedRows(before, after) : [];
  const against = rows.flatMap(({ statement, says, is, lastDay = "" }) =>
    is === "ended" ? leavingKey(statement, lastDay) : says.stay?.joined === day ? arrivalKey(statement, says) : [],
  );
  against.push(
    ...rows.flatMap(({ statement }) => (postDays(statement.says).includes(day) ? moveKey(statement, day) : [])),
  );
  if (against.length > 0) settler.decide(person, { field: "status", value: null, against });
  for (const { statement } of rows)
    settler.state(person, { ...statement, later: statement.later.filter(({ from }) => from !== day) });
}

function mayHaveStatements({ registry }: Draft, person: PersonState | undefined): boolean {
  return person?.links.some(({ provider }) => registry.reservedProviders.includes(provider)) ?? false;
}

/** The records whose people have to be settled after this draft. */
export function recordsToSettle(draft: Draft): string[] {
  const { records, endedLinks, byHand } = draft.changes;
  const changed = [...records].filter(
    ([{ id, realmKey, mergedIntoId }, before]) =>
      realmKey !== before.realmKey ||
      [id, mergedIntoId].some((one) => mayHaveStatements(draft, draft.find(one)?.person)),
  );
  return [
    ...changed.flatMap(([{ id }, { mergedIntoId }]) => [id, mergedIntoId ?? id]),
    ...endedLinks.flatMap(({ provider, personId }) =>
      draft.registry.reservedProviders.includes(provider) ? personId : [],
    ),
    ...byHand.flatMap(({ recordId }) => (mayHaveStatements(draft, draft.find(recordId)?.person) ? recordId : [])),
  ];
}

/** Keeps what a write changed as decisions, and gives the realms that its people have just left. */
function noteWrite(settler: Settler, { draft, command }: Written): Map<PersonState, string> {
  const { records, byHand } = draft.changes;
  const isUnmerge = draft.changes.ofRecords().some(([change]) => change === "unmerge");
  const merged = [...records].find(([now, before]) => now.mergedIntoId !== null && before.mergedIntoId === null);
  const { scheduled } = command;

  function noteChange(person: PersonState, now: RecordState, before: RecordState): void {
    if (before.mergedIntoId !== null && now.mergedIntoId === null) {
      for (const id of [now.id, before.mergedIntoId])
        settler.dropDecisions(settler.draft.find(id)?.person ?? person, ({ mergedId }) => mergedId === now.id);
    }
    if (isUnmerge || merged) return;
    for (const [field, column] of Object.entries(OWN_FACTS))
      if (now[column] !== before[column]) decideFact(settler, person, field as keyof typeof OWN_FACTS);
    if (now.status !== before.status)
      decideStatus(settler, person, scheduled && { day: scheduled.day, at: Date.parse(scheduled.decidedAt) });
  }

  const personOf = (id: string): PersonState => settler.draft.find(id)?.person as PersonState;
  const lived = new Map<PersonState, string>();
  for (const [now, before] of records) {
    if (!settler.draft.find(now.id)) continue;
    noteChange(personOf(now.id), now, before);
    if (now.realmKey !== before.realmKey) lived.set(personOf(now.id), before.realmKey);
  }
  if (merged) {
    const [{ id: mergedId }, { status }] = merged;
    const person = personOf(mergedId);
    // Where the two differed, whoever merged them has named the status.
    const isNamed =
      status !== person.canonical.status ||
      [...records].some(([now, before]) => now.id === person.canonical.id && now.status !== before.status);
    if (isNamed) decideStatus(settler, person, { mergedId });
    else settler.keepDeactivation(person, mergedId);
  }
  for (const { recordId, fact, of = "" } of byHand) {
    if (!settler.draft.find(recordId)) continue;
    if (fact === "status") decideStatus(settler, personOf(recordId));
    else if (fact === "posts") decidePosts(settler, personOf(recordId), of);
    else if (fact === "coming change") callOff(settler, personOf(recordId), of);
  }
  return lived;
}

export async function settleAfter({ acting, transaction, writes }: AfterWrite): Promise<void> {
  const recordIds = writes.flatMap(({ draft }) => recordsToSettle(draft));
  await writeIn(asHub(acting), transaction, {
    ...settling(acting, recordIds, (settler) => new Map(writes.flatMap((one) => [...noteWrite(settler, one)]))),
    reason: writes[0]?.command.reason,
  });
}
