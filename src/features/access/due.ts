// The one rule of what is due to a person, and of which accounts are unwanted, as SQL about the row `canonical`.
import { ownedBy } from "../../core/read/sql.js";
import { EVERYTHING, inAnyRealm, isResident, type Visible } from "../../core/read/visibility.js";
import { hasReturned } from "../statements/index.js";

export const REALM_SERVICES = "(select services from identity.realm where key = canonical.current_realm_key)::text[]";

/** The person's exceptions `x` that count where they live, ended ones too. */
export const EXCEPTIONS = `from ${ownedBy(EVERYTHING, "canonical.principal_id", "access_exception", "x")}
  where (x.realm_key = canonical.current_realm_key or x.everywhere)`;

export const rulesMet = (service: string): string =>
  `identity.rules_met(canonical.principal_id, canonical.current_realm_key, canonical.bond_code, ${service})`;

export const hasRules = (service: string, realmKey = "canonical.current_realm_key"): string =>
  `exists (select from identity.access_rule rule where (rule.realm_key, rule.service) = (${realmKey}, ${service}) offset 0)`;

/** The accounts of a source are its login ids, which nobody grants or revokes. */
export const isLogin = (service: string): string =>
  `(${service} = any (array(select name from identity.reserved_provider)) and not identity.signs_in(${service}))`;

/** True for a grant, false for a denial, which wins, and null with neither. */
const excepted = (service: string): string =>
  `(select bool_and(x.granted) ${EXCEPTIONS} and x.service = ${service} and x.ended_at is null)`;

/** Whether a rule or a denial keeps the service from them. */
export const isWithheld = (service: string): string =>
  `not coalesce(${excepted(service)}, not ${hasRules(service)} or exists (select from ${rulesMet(service)}))`;

export const isDue = (
  service: string,
): string => `(canonical.status = 'active' and not ${isLogin(service)} and coalesce(${excepted(service)},
  ${service} = any (${REALM_SERVICES}) and (not ${hasRules(service)} or exists (select from ${rulesMet(service)}))))`;

/** The services `wanted` that are due, each with its `place` in the realm's list. */
export const DUE = `from (select wanted, min(place) as place from unnest(${REALM_SERVICES} || array(
    select x.service ${EXCEPTIONS} and x.granted and x.ended_at is null order by 1)) with ordinality usual (wanted, place) group by 1) usual
  where ${isDue("wanted")}`;

export function liveAccounts(visible: Visible): string {
  return `from ${ownedBy(visible, "canonical.principal_id", "service_binding", "b")} where b.status <> 'revoked'`;
}

export function toGrant(visible: Visible): string {
  return `select wanted ${DUE} and ${isResident(visible)} and not exists (select ${liveAccounts(visible)} and b.service = wanted)`;
}

/** When a realm took the binding's service off its list, if it has. */
const REMOVED_AT = "(realm.former_services ->> b.service)::timestamptz";

/**
 * Whether the account `b` is neither due nor granted. One that was bound while it was not due counts as granted by whoever bound it.
 * For a service that the realm does not list, history shows that: it was bound after the last move or change of a list that had it.
 */
export function isUnwanted(visible: Visible): string {
  const moves = `from ${ownedBy(inAnyRealm(visible), "canonical.principal_id", "lineage_event", "e")} where e.event_type = 'realm_move'`;
  return `case when ${isLogin("b.service")} then false when canonical.status <> 'active' then true else not coalesce(${excepted("b.service")}, case
    when b.service = any (${REALM_SERVICES}) then not ${hasRules("b.service")} or exists (select from ${rulesMet("b.service")})
      or exists (select from identity.access_by_hand hand where (hand.binding_id, hand.realm_key) = (b.binding_id, canonical.current_realm_key) offset 0)
    else not (
      exists (select from identity.realm where key = canonical.current_realm_key and ${REMOVED_AT} >= b.bound_at
        and not exists (select ${moves} and e.at > ${REMOVED_AT}))
      or exists (select ${moves} and e.at >= b.bound_at and exists (
        select from identity.realm where key = e.payload ->> 'from' and (b.service = any (services) or ${REMOVED_AT} >= b.bound_at)))
      or exists (select from ${ownedBy(EVERYTHING, "canonical.principal_id", "access_exception", "x")}
                 where x.service = b.service and x.granted and coalesce(x.ended_at, 'infinity') >= b.bound_at)
      or (b.zone = 'internal' and canonical.zone = 'external' and ${hasReturned("canonical.principal_id")})) end) end`;
}

/** An account that signs people in need only be suspended. */
export function toRevoke(visible: Visible): string {
  return `select b.binding_id ${liveAccounts(visible)} and not (identity.signs_in(b.service) and b.status = 'suspended') and ${isUnwanted(visible)}`;
}

export function isPending(visible: Visible): string {
  return `(exists (${toGrant(visible)}) or exists (${toRevoke(visible)}))`;
}
