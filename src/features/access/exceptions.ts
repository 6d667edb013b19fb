// One person's exceptions: a grant or a denial of one service, and the shared accounts that they answer for.
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import { checkSpeaksFor, getBindableService } from "../../core/commands/bindings.js";
import type { Outcome, PersonInput } from "../../core/commands/outcome.js";
import type { Acting } from "../../core/hub.js";
import { checkResident } from "../../core/rules/villages.js";
import { type Command, write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Day } from "../../kernel/day.js";
import { AccessDenied, Refusal } from "../../kernel/errors.js";
import { normalOpaqueId } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { requiredText } from "../../kernel/text.js";
import { refresh } from "./state.js";

export interface ExceptionInput extends PersonInput {
  readonly service: string;
  /** Null removes it. */
  readonly granted?: boolean | null;
  readonly until?: Day | null;
  readonly reason: string;
}

type Saving = Outcome & { readonly person: PersonState; changed: boolean };

/** A confined caller neither sees nor ends a denial that holds everywhere. */
const STANDING = `principal_id = any ($1) and service = $2 and ended_at is null and case when everywhere then $4 else realm_key = $3 end`;
const IS_SAME = `select from identity.access_exception where ${STANDING}
  having count(*) = ($5::boolean is not null)::int and coalesce(bool_and((granted, until, reason) is not distinct from ($5, $6::date, $7)), true)`;
const INSERT = `insert into identity.access_exception (principal_id, service, realm_key, everywhere, granted, until, reason, actor, review_item_id)
  values ($1, $2, $3, $4 and not $5, $5, $6, $7, identity.writer('actor'), $8)`;

/** It replaces the person's exceptions for that service. The write engine's hook then stores what is due. */
export function excepting(acting: Acting, input: ExceptionInput, reviewItemId?: string): Command<Saving> {
  const { caller } = acting;
  const { personId, service, granted = null, until = null, reason, ifVersion } = input;
  return {
    concerns: { ids: [personId] },
    reason,
    expected: { ifVersion },
    decide(draft) {
      const { person } = draft.get(personId, "personId");
      checkResident(caller, person);
      checkSpeaksFor(draft, service);
      if (granted !== false && person.records.some(({ id }) => id === caller.personId))
        throw new AccessDenied("FORBIDDEN", "Nobody grants themselves a service. Ask someone else to do this.");
      if (
        draft.registry.reservedProviders.includes(service) &&
        !acting.hub.features.some((one) => one.signInServices?.includes(service))
      )
        throw new Refusal("INVALID_INPUT", `The accounts of ${service} are a source's login ids.`, ["service"]);
      draft.changes.annotated.push(person.canonical.id);
      return { personId: person.canonical.id, person, changed: false };
    },
    async save(sql, result) {
      const { canonical, records } = result.person;
      const which = [service, canonical.realmKey, !caller.realmKeys && caller.clearance === "internal"];
      const ids = records.map(({ id }) => id);
      if ((await sql.query(IS_SAME, [ids, ...which, granted, until, reason])).length > 0) return;
      result.changed = true;
      // The change is told against what was due just before it.
      await refresh(sql, ids);
      await sql.query(`update identity.access_exception set ended_at = now() where ${STANDING}`, [ids, ...which]);
      if (granted !== null) await sql.query(INSERT, [canonical.id, ...which, granted, until, reason, reviewItemId]);
    },
  };
}

export const setAccessException = operation(
  "identity:write",
  (acting: Acting, input: ExceptionInput): Promise<Outcome> => {
    if (input.until && input.until < acting.hub.clock.today())
      throw new Refusal("INVALID_INPUT", "The last day has passed.", ["until"]);
    const reason = requiredText(input.reason, limits.reasonLength, ["reason"]);
    return write(acting, excepting(acting, { ...input, reason, service: getBindableService(acting, input.service) }));
  },
);

const CLAIM = `insert into identity.shared_account as held (service, service_uid, principal_id, reason, actor)
  values ($1, $2, $3, $4, identity.writer('actor')) on conflict (service, service_uid)
  do update set (principal_id, reason, actor, at) = (excluded.principal_id, excluded.reason, excluded.actor, excluded.at)
  where held.principal_id <> excluded.principal_id returning service`;

/** The owner answers for the account. It does not resolve to them. */
export const claimSharedAccount = operation(
  "operator",
  (acting: Acting, input: PersonInput & Readonly<Record<"service" | "serviceUid", string>>): Promise<Outcome> => {
    const [service, uid] = [getBindableService(acting, input.service), normalOpaqueId(input.serviceUid)];
    if (uid === null)
      throw new Refusal("INVALID_IDENTIFIER", "The uid is blank, too long or a placeholder.", ["serviceUid"]);
    const account = { channel: service, externalId: uid };
    return write<Outcome & { changed: boolean }>(acting, {
      concerns: { ids: [input.personId], accounts: [account] },
      reason: input.reason,
      expected: input,
      decide(draft) {
        const { canonical } = draft.get(input.personId, "personId").person;
        const holder = draft.accountHolder(account)?.person.canonical.id;
        if (holder) throw new Refusal("ACCOUNT_TAKEN", "This account is bound to someone.", ["serviceUid"], [holder]);
        if (canonical.status !== "active")
          throw new Refusal("PERSON_NOT_ACTIVE", "An owner must be active.", ["personId"]);
        draft.changes.annotated.push(canonical.id);
        return { personId: canonical.id, changed: false };
      },
      async save(sql, result) {
        result.changed = (await sql.query(CLAIM, [service, uid, result.personId, input.reason])).length > 0;
        await sql.query(
          "delete from identity.found_account where (service, situation) = ($1, 'unowned') and $2 in (service_uid, login)",
          [service, uid],
        );
        if (result.changed) await recordAct(acting, "account_claim", { service, personIds: [result.personId] }, sql);
      },
    });
  },
);
