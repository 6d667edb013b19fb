// Schedules and cancels changes.

import { rightsOf } from "../../core/access/author.js";
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Outcome, PersonInput } from "../../core/commands/outcome.js";
import type { Acting } from "../../core/hub.js";
import type { Instant, SettableStatus } from "../../core/model.js";
import { ownedBy } from "../../core/read/sql.js";
import { perSight, visibleTo } from "../../core/read/visibility.js";
import { checkBondFits, getBondKind, getRealm } from "../../core/registry/registry.js";
import { checkNotOwnStatus } from "../../core/rules/own-status.js";
import { checkMaxBond, checkMaySetStatus, checkOwnRealm, checkResident } from "../../core/rules/villages.js";
import type { Draft } from "../../core/write/draft.js";
import { write } from "../../core/write/engine.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText } from "../../kernel/text.js";
import { CHANGES, everyChange, isByOwnRealms, isOwn } from "./read.js";
import {
  CHANGE_COLUMNS,
  deleteChanges,
  insertChanges,
  type NewChange,
  positionOf,
  type ScheduledChange,
} from "./store.js";

export interface SchedulePersonChangeInput extends PersonInput {
  readonly at: Instant;
  readonly status?: SettableStatus | null;
  readonly realmKey?: string | null;
  readonly bondCode?: string | null;
}

interface Waiting extends ScheduledChange {
  readonly isCallers: boolean;
}

const WAITING = perSight(
  "waiting-changes",
  (visible) => `select ${CHANGE_COLUMNS}, author - 'actor' = $2::jsonb
      and $3::text is not distinct from (select subject from identity.token_actor where actor = author ->> 'actor' limit 1) as "isCallers"
    from ${ownedBy(visible, "$1::uuid", CHANGES, "change")} where ${isOwn(visible)} order by ${positionOf("change")}`,
);

/** What can be refused today is. The rest is judged on the day, against the person as they then stand. */
function decide(
  draft: Draft,
  input: SchedulePersonChangeInput,
  waiting: readonly Waiting[],
  day: string,
): Outcome & { change?: NewChange } {
  const { caller, registry } = draft;
  const { at, status = null, realmKey = null, bondCode = null } = input;
  const { person, record } = draft.get(input.personId, "personId");
  checkResident(caller, person);
  if (realmKey !== null) checkOwnRealm(caller, realmKey);
  if (status !== null) {
    checkNotOwnStatus(caller, person);
    checkMaySetStatus(caller, person);
  }
  const earlier = waiting.filter((one) => !one.failure && one.at <= at);
  const livesIn = earlier.findLast((one) => one.realmKey !== null)?.realmKey ?? person.canonical.realmKey;
  const realm = getRealm(registry, realmKey ?? livesIn, ["realmKey"]);
  const bond = bondCode === null ? null : getBondKind(registry, bondCode, ["bondCode"]);
  // With no realm given, the person may have crossed zones by the day, though only out of an external author's reach.
  if (bond && (realmKey !== null || caller.clearance === "external")) checkBondFits(bond, realm.zone, ["bondCode"]);
  if (bond) checkMaxBond(caller, { realm, bond }, registry);

  const personId = person.canonical.id;
  // One further back may be undone by those after it, and one by another author may fail where this would not.
  const last = earlier.at(-1);
  const isRepeat =
    last?.isCallers &&
    !last.source &&
    `${[last.at, last.status, last.realmKey, last.bondCode]}` === `${[at, status, realmKey, bondCode]}`;
  if (isRepeat) return { personId, changed: false };
  if (waiting.length >= limits.rowsPerPerson) {
    throw new Refusal("LIMIT_EXCEEDED", `A person is limited to ${limits.rowsPerPerson} scheduled changes.`);
  }
  draft.changes.annotated.push(record.id);
  const zone = bond?.internalOnly || [person.canonical.zone, realm.zone].includes("internal") ? "internal" : "external";
  const reason = optionalText(input.reason, limits.reasonLength, ["reason"]);
  return {
    personId,
    changed: true,
    change: { recordId: record.id, at, day, status, realmKey, bondCode, reason, zone, belongsTo: realm.key },
  };
}

export const schedulePersonChange = operation("identity:write", (acting: Acting, input: SchedulePersonChangeInput) => {
  const { caller } = acting;
  if ((input.status ?? input.realmKey ?? input.bondCode) == null) {
    throw new Refusal("INVALID_INPUT", "Give at least one of status, realmKey and bondCode.", ["status"]);
  }
  return write<ReturnType<typeof decide>, Waiting[]>(acting, {
    concerns: { ids: [input.personId] },
    expected: input,
    async facts(sql, draft) {
      const { id } = draft.get(input.personId, "personId").person.canonical;
      // Scheduling writes no event, so the person's version would not show that someone else has just done it.
      await sql.query("select identity.lock_persons($1)", [[id]]);
      return sql.query(...WAITING(caller, [id, rightsOf(caller), caller.subject]));
    },
    decide: (draft, waiting) => decide(draft, input, waiting, acting.hub.clock.localTime(input.at).slice(0, 10)),
    save: (sql, { change }) => insertChanges(sql, caller, change ? [change] : []),
  });
});

/** It also clears one that has failed. One that has been applied is gone. */
export const cancelPersonChange = operation(
  "identity:write",
  (acting: Acting, { id, reason, ifVersion }: Omit<PersonInput, "personId"> & { readonly id: string }) =>
    write<Outcome>(acting, async (sql) => {
      const visible = visibleTo(acting.caller);
      const [change] = await sql.query<ScheduledChange & { isByOwnRealms: boolean; day: string }>(
        `select ${CHANGE_COLUMNS}, due_on::text as day, ${isByOwnRealms(visible)} as "isByOwnRealms" from ${everyChange(visible)} and change_id = $1 for update`,
        [isUuid(id) ? id : null],
      );
      if (!change) throw new Refusal("NOT_FOUND", "No such change is scheduled. It may have been applied.", ["id"]);
      return {
        concerns: { ids: [change.recordId] },
        reason,
        expected: { ifVersion },
        decide(draft) {
          const { person } = draft.get(change.recordId, "id");
          if (change.status && !change.failure) {
            checkNotOwnStatus(acting.caller, person);
            if (!change.isByOwnRealms) checkMaySetStatus(acting.caller, person);
          }
          if (change.source && !change.failure)
            draft.changes.byHand.push({ recordId: change.recordId, fact: "coming change", of: change.day });
          return { personId: person.canonical.id, changed: true };
        },
        async save() {
          await deleteChanges(sql, [change]);
          await recordAct(acting, "change_cancel", { changeId: change.id, personIds: [change.recordId] }, sql);
        },
      };
    }),
);
