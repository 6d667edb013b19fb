import type { Sql } from "../../db/sql.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import type { Status } from "../model.js";
import { membersOf, rowsOf } from "../read/sql.js";
import { EVERYTHING, inRealms, perSight } from "../read/visibility.js";
import type { Registry } from "../registry/registry.js";
import { checkMaySetStatus, forbidden } from "../rules/villages.js";
import type { Draft } from "../write/draft.js";
import { write } from "../write/engine.js";
import type { RecordState, Target } from "../write/state.js";
import type { Outcome, PersonInput, Warning } from "./outcome.js";
import { type PastEvent, warnOfChangesWhileOne } from "./while-one.js";

export interface UnmergeOutcome extends Outcome {
  /** The canonical id of the person that the record has left. Null if it was not merged. */
  readonly formerId: string | null;
  readonly warnings: readonly Warning[];
}

/** The events of the person's records, and the merges into them and unmerges from them of anyone else. */
const EVENTS = perSight(
  "events-of-records",
  (
    visible,
  ) => `select e.principal_id as "recordId", event_type as type, payload, (extract(epoch from at) * 1000)::float8 as at,
      ${visible("e", "member")} and ${inRealms(visible, "e.realm_keys")} as visible
    from ${membersOf(EVERYTHING, "$1")},
      ${rowsOf(EVERYTHING, "lineage_event", "e", "(e.principal_id = member.principal_id or e.related_id = member.principal_id)")}
    where e.principal_id = member.principal_id or (select canonical_id from identity.principal where principal_id = e.principal_id) <> $1
    order by event_no`,
);

type StatusChange = PastEvent & { readonly type: "status_change" };

/** A record's changes of status, each with the merge that made it, and whether that is undone once `leavingId` has left. */
function statusChanges(events: readonly PastEvent[], id: string, leavingId: string | null) {
  return events.flatMap((change, place) => {
    if (change.type !== "status_change" || change.recordId !== id) return [];
    const cause = events.find(({ type, at }) => at === change.at && (type === "merge" || type === "unmerge"));
    const hasLeft = (recordId: string): boolean =>
      recordId === leavingId ||
      events.slice(place).some((later) => later.type === "unmerge" && later.recordId === recordId);
    return { ...(change as StatusChange), cause, isUndone: cause?.type === "merge" && hasLeft(cause.recordId) };
  });
}

/** The status from before the latest changes, as far back as they were not the record's own. */
function statusBefore<Change extends StatusChange>(
  changes: readonly Change[],
  status: Status,
  isNotOwn: (change: Change) => boolean,
): Status {
  return changes[changes.findLastIndex((change) => !isNotOwn(change)) + 1]?.payload.from ?? status;
}

type Facts = readonly [events: readonly PastEvent[], addedByFeatures: readonly Warning[]];

async function loadFacts(
  { hub, caller }: Acting,
  sql: Sql,
  { person, record }: Target,
  { realms }: Registry,
): Promise<Facts> {
  const events = await sql.query<PastEvent>(...EVENTS(caller, [person.canonical.id]));
  const merge = events.findLast((event) => event.type === "merge" && event.recordId === record.id);
  const values = [
    person.records.flatMap(({ id, visible }) => (visible ? id : [])),
    new Date(merge?.at ?? 0),
    realms.map(({ key }) => key),
  ];
  const added: Warning[] = [];
  for (const statement of hub.features.flatMap(({ addedSince }) => addedSince ?? []))
    for (const { code, what, recordId } of await sql.query<Record<"code" | "what" | "recordId", string>>(
      statement,
      values,
    ))
      added.push({ code, message: `${what} was added while the two were one. It goes with ${recordId}.` });
  return [events, added];
}

/** The record leaves with what was merged into it. No link or binding moves, as a merge moved none. */
function decideUnmerge(
  draft: Draft,
  target: Target,
  events: readonly PastEvent[],
  added: readonly Warning[],
): UnmergeOutcome {
  const { person, record } = target;
  const { canonical, records } = person;
  const earlier = record.statusBeforeMerge;
  if (earlier === null) return { personId: canonical.id, changed: false, formerId: null, warnings: [] };

  const mergeOf = (id: string): PastEvent | undefined =>
    events.findLast((event) => event.type === "merge" && event.recordId === id);
  if (draft.caller.realmKeys && !mergeOf(record.id)?.visible) throw forbidden("the merge was made in none of them");
  const warnings = [...warnOfChangesWhileOne(target, events), ...added];
  const pathUp = (id: string | null | undefined): string[] =>
    id ? [id, ...pathUp(records.find((one) => one.id === id)?.mergedIntoId)] : [];
  const since = Math.max(
    ...pathUp(record.id)
      .slice(0, -1)
      .map((id) => mergeOf(id)?.at ?? 0),
  );

  // Each side gets its own status back, unless someone decided the status while they were one.
  const changes = statusChanges(events, canonical.id, record.id);
  const decided = canonical.statusVia === null ? changes.findLast(({ at, cause }) => at > since && !cause) : undefined;
  const isBlockedByOthers = records.some(
    (one) => one.statusBeforeMerge === "blocked" && !pathUp(one.id).includes(record.id),
  );
  const kept = statusBefore(
    changes,
    canonical.status,
    ({ at, cause, isUndone }) => isUndone || (at > since && !cause && !decided),
  );
  const own = statusBefore(statusChanges(events, record.id, null), earlier, ({ isUndone }) => isUndone);
  function restore(one: RecordState, from: Status, status: Status): void {
    if (status !== canonical.status) checkMaySetStatus(draft.caller, person);
    draft.update(person, { status, mergedIntoId: null }, one);
    if (decided) draft.changes.byHand.push({ recordId: one.id, fact: "status" });
    if (status === from) return;
    warnings.push({ code: "STATUS_CHANGED", message: `${one.id} was ${from}, and is ${status} after the unmerge.` });
  }
  restore(record, earlier, decided?.payload.to ?? own);
  restore(canonical, canonical.status, canonical.status === "blocked" && isBlockedByOthers ? "blocked" : kept);
  if (record.zone !== canonical.zone) {
    warnings.push({ code: "ZONE_CHANGED", message: `${record.id} returns to the ${record.zone} zone.` });
  }
  return { personId: record.id, formerId: canonical.id, changed: true, warnings };
}

export const unmergePerson = operation(
  "identity:merge",
  (acting: Acting, { personId, reason, ifVersion }: PersonInput) =>
    write(acting, {
      concerns: { ids: [personId] },
      reason,
      expected: { ifVersion },
      facts: (sql, draft) => loadFacts(acting, sql, draft.get(personId, "personId"), draft.registry),
      decide: (draft, [events, added]: Facts) => decideUnmerge(draft, draft.get(personId, "personId"), events, added),
    }),
);
