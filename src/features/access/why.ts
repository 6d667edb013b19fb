// Why a person has, or should have, each service.
import { operation } from "../../core/access/gate.js";
import type { Instant, Person, ServiceBinding } from "../../core/model.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import { ownedBy, PERSON_KEYS, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING, isRealmInSight, isResident, perSight, type Visible } from "../../core/read/visibility.js";
import { instant, rowsByKey } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { DUE, EXCEPTIONS, isDue, isLogin, isUnwanted, liveAccounts, REALM_SERVICES, rulesMet } from "./due.js";
import { type DescribedRule, RULE_IN_WORDS, rulesInSight } from "./rules.js";

export interface AccessException {
  readonly granted: boolean;
  readonly reason: string | null;
  readonly actor: string;
  readonly at: Instant;
  readonly until: Day | null;
}

export interface ServiceAccess {
  readonly service: string;
  readonly due: boolean;
  readonly rule: DescribedRule | null;
  readonly exception: AccessException | null;
  readonly accounts: readonly ServiceBinding[];
}

/** A token's subject, in place of the opaque id that is stored for it. */
export const actorOf = (actor: string): string =>
  `coalesce((select subject from identity.token_actor t where t.actor = ${actor}), ${actor})`;

/** The event `bound` by which the account `b` last became live. */
const boundBy = (visible: Visible): string => `lateral (
  select e.actor, e.at, (select reason from identity.lineage_reason r where (r.principal_id, r.seq, r.zone) = (e.principal_id, e.seq, e.zone)) as reason
  from ${rowsOf(visible, "lineage_event", "e", "e.principal_id = b.principal_id")}
  where e.event_type = 'service_bind' and e.payload ->> 'bindingId' = b.binding_id::text and coalesce(e.payload ->> 'from', 'revoked') = 'revoked'
  order by e.seq desc limit 1) bound`;

/** The exception that counts for a service: a denial before a grant. */
const standing = (service: string): string =>
  `${EXCEPTIONS} and x.service = ${service} and x.ended_at is null order by x.granted, x.at desc limit 1`;

const ACCESS = perSight("access", (visible) => {
  const byHand = `from (select b.* ${liveAccounts(visible)} and b.service = named.service and not ${isUnwanted(visible)}) b, ${boundBy(visible)}
    where not own.is_due order by bound.at desc limit 1`;
  const exception = (granted: string, of: string, until: string): string =>
    `json_build_object('granted', ${granted}, 'reason', ${of}.reason, 'actor', ${actorOf(`${of}.actor`)}, 'at', ${instant(`${of}.at`)}, 'until', ${until})`;
  const shown = `case when ${isRealmInSight(visible, "x.realm_key")} then ${exception("x.granted", "x", "x.until")} end`;
  return `select key.n::int, named.service, own.is_due or hand.exception is not null as due,
      (select rule_id from ${rulesMet("named.service")} rule where own.is_due order by created_at limit 1) as "ruleId",
      coalesce(case when ${isResident(visible)} then (select ${shown} ${standing("named.service")}) end, hand.exception) as exception
    from ${PERSON_KEYS}, ${rowsOf(visible, "identity_hub", "canonical", "canonical.principal_id = key.id")}, lateral (
        select wanted as service ${DUE} and ${isResident(visible)}
        union select x.service ${EXCEPTIONS} and x.ended_at is null and ${isResident(visible)} and ${isRealmInSight(visible, "x.realm_key")}
        union select b.service ${liveAccounts(visible)} and not ${isLogin("b.service")}) named,
      lateral (select ${isResident(visible)} and ${isDue("named.service")} as is_due offset 0) own,
      lateral (select (select ${exception("true", "bound", "null")} ${byHand}) as exception offset 0) hand
    order by key.n, array_position(${REALM_SERVICES}, named.service), named.service`;
});

type Row = Pick<ServiceAccess, "service" | "due" | "exception"> & {
  readonly n: number;
  readonly ruleId: string | null;
};

const loadAccess = perRequest(async ({ store, caller }, ids: readonly string[]) =>
  rowsByKey(ids.length, await store.sql.query<Row>(...ACCESS(caller, [ids]))),
);

/** Each service that is due, denied or held. */
export const accessOf = operation("identity:read", async (reader: Reader, person: Person): Promise<ServiceAccess[]> => {
  if (person.listing) return [];
  const [rows, bindings, rules] = await Promise.all([
    loadAccess(reader, person.canonicalId),
    reader.bindings(person),
    rulesInSight(reader, "all"),
  ]);
  return rows.map(({ ruleId, ...row }) => ({
    ...row,
    rule: rules.find(({ id }) => id === ruleId) ?? null,
    accounts: bindings.filter(({ service, status }) => service === row.service && status !== "revoked"),
  }));
});

/** SQL for the name of the primary unit of the row `canonical` on a day. */
export const unitOn = (
  day: string,
): string => `(select (select name from identity.org_unit_version where unit_id = post.unit_id and days @> ${day})
  from ${ownedBy(EVERYTHING, "canonical.principal_id", "org_post", "post")} where post.is_primary and post.days @> ${day}
  order by post.principal_id <> canonical.principal_id limit 1)`;

/** For an auditor: the row `cause`, with `why` the account `b` of the row `canonical` is held, and who it was `granted_by`. */
export const CAUSE = `lateral (
  select case when b.status = 'revoked' then bound.reason when ${isLogin("b.service")} then 'A login id of its source'
      when ${isUnwanted(EVERYTHING)} then concat_ws(': ', case when not x.granted then 'Denied' else 'Not due' end, case when not x.granted then x.reason end)
      when x.granted then concat_ws(': ', 'Granted', x.reason)
      when ${isDue("b.service")} then coalesce((select 'Rule: ' || ${RULE_IN_WORDS} from ${rulesMet("b.service")} rule order by created_at limit 1), 'Everyone in the realm')
      else concat_ws(': ', 'Bound by hand', bound.reason) end as why,
    ${actorOf("coalesce(case when x.granted and b.status <> 'revoked' then x.actor end, bound.actor)")} as granted_by
  from (select) one left join lateral (select x.* ${standing("b.service")}) x on true left join ${boundBy(EVERYTHING)} on true offset 0) cause`;

const VERSIONED = perSight(
  "access-versioned",
  (
    visible,
  ) => `select key.n::int, x.exception_id::text as item from ${PERSON_KEYS}, ${ownedBy(EVERYTHING, "key.id", "access_exception", "x")}
    where ended_at is null and ${isRealmInSight(visible, "x.realm_key")}
    union all select key.n::int, s.at::text from ${PERSON_KEYS}, ${ownedBy(EVERYTHING, "key.id", "shared_account", "s")},
      (select 'internal' as zone) own where ${visible("own")} and ${!visible.realms} order by 1, 2`,
);

/** The person's exceptions and shared accounts, which can change without an event. */
export const versionedAccess = perRequest(async ({ store, caller }, ids: readonly string[]) =>
  rowsByKey(ids.length, await store.sql.query<{ n: number; item: string }>(...VERSIONED(caller, [ids]))).map((rows) =>
    rows.map(({ item }) => item),
  ),
);
