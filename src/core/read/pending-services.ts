// Joiners, movers and leavers: the accounts that do not yet follow a person's realm and status.

import { rowsByKey, type Sql } from "../../db/sql.js";
import type { Sight } from "../access/caller.js";
import { ownedBy, PERSON_KEYS, rowsOf } from "./sql.js";
import { inAnyRealm, isResident, perSight, type Visible } from "./visibility.js";

export interface PendingServices {
  /** In the realm's order. */
  readonly grant: readonly string[];
  /** The ids of bindings, in no order. */
  readonly revoke: readonly string[];
}

const REALM_SERVICES = "(select services from identity.realm where key = canonical.current_realm_key)";

function accounts(visible: Visible): string {
  return `from ${ownedBy(visible, "canonical.principal_id", "service_binding", "b")} where b.status <> 'revoked'`;
}

export function toGrant(visible: Visible): string {
  return `select wanted from unnest(${REALM_SERVICES}) with ordinality usual (wanted, place)
    where canonical.status = 'active' and ${isResident(visible)} and not exists (select ${accounts(visible)} and b.service = wanted)`;
}

/** When a realm took the binding's service off its list, if it has. */
const REMOVED_AT = "(realm.former_services ->> b.service)::timestamptz";

/**
 * An account bound after a move, or after its service left the realm's list, was meant to stay.
 * A leaver's account that signs people in need only be suspended.
 */
export function toRevoke(visible: Visible): string {
  const moves = `from ${ownedBy(inAnyRealm(visible), "canonical.principal_id", "lineage_event", "e")} where e.event_type = 'realm_move'`;
  return `select b.binding_id ${accounts(visible)} and case
    when canonical.status <> 'active' then not (identity.signs_in(b.service) and b.status = 'suspended')
    else b.service <> all (${REALM_SERVICES}::text[]) and (
      exists (select from identity.realm where key = canonical.current_realm_key and ${REMOVED_AT} >= b.bound_at
        and not exists (select ${moves} and e.at > ${REMOVED_AT}))
      or exists (select ${moves} and e.at >= b.bound_at and exists (
        select from identity.realm where key = e.payload ->> 'from' and (b.service = any (services) or ${REMOVED_AT} >= b.bound_at)))) end`;
}

/** A condition on the row `canonical`. */
export function hasPendingServices(visible: Visible): string {
  return `(exists (${toGrant(visible)}) or exists (${toRevoke(visible)}))`;
}

const PENDING = perSight(
  "pending-services",
  (visible) => `select key.n::int, array(${toGrant(visible)} order by place) as "grant",
      array(${toRevoke(visible)}) as revoke
    from ${PERSON_KEYS}, ${rowsOf(visible, "identity_hub", "canonical", "canonical.principal_id = key.id")}`,
);

/** By canonical id. */
export async function listPendingServices(sql: Sql, sight: Sight, ids: readonly string[]): Promise<PendingServices[]> {
  const rows = await sql.query<PendingServices & { n: number }>(...PENDING(sight, [ids]));
  return rowsByKey(ids.length, rows).map(([pending]) => pending ?? { grant: [], revoke: [] });
}
