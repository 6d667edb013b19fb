// Joiners, movers and leavers: the accounts that are not yet as they should be. One person's are always worked out afresh.
import type { Person, ServiceBinding } from "../../core/model.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import { PERSON_KEYS, rowsOf } from "../../core/read/sql.js";
import { perSight, visibleTo } from "../../core/read/visibility.js";
import { rowsByKey, type Sql } from "../../db/sql.js";
import { isPending, toGrant, toRevoke } from "./due.js";
import { BEHIND } from "./state.js";

const PENDING = perSight(
  "pending-services",
  (
    visible,
  ) => `select key.n::int, array(${toGrant(visible)} order by place) as "grant", array(${toRevoke(visible)}) as revoke
    from ${PERSON_KEYS}, ${rowsOf(visible, "identity_hub", "canonical", "canonical.principal_id = key.id")}`,
);

const loadPending = perRequest(async ({ store, caller }, ids: readonly string[]) =>
  rowsByKey(
    ids.length,
    await store.sql.query<Record<"grant" | "revoke", string[]> & { n: number }>(...PENDING(caller, [ids])),
  ),
);

/** In the realm's order. */
export async function servicesToGrant(reader: Reader, person: Person): Promise<string[]> {
  return person.listing ? [] : ((await loadPending(reader, person.canonicalId))[0]?.grant ?? []);
}

export async function accountsToRevoke(reader: Reader, person: Person): Promise<ServiceBinding[]> {
  if (person.listing) return [];
  const [[pending], bindings] = await Promise.all([loadPending(reader, person.canonicalId), reader.bindings(person)]);
  return bindings.filter(({ id }) => pending?.revoke.includes(id));
}

/** What is stored counts for all but those of whom it is behind. A caller who does not see every account has its own answer. */
export async function pendingTest({ caller }: Reader, sql: Sql, isWanted: boolean): Promise<string> {
  const afresh = isPending(visibleTo(caller));
  if (caller.realmKeys || caller.clearance !== "internal") return isWanted ? afresh : `not ${afresh}`;
  // Where many match, a page fills soon by testing people in their order.
  if (
    !isWanted ||
    (await sql.query("select from identity.access_state where pending offset 5000 limit 1")).length > 0
  ) {
    return `case when canonical.principal_id in (select unnest(array(${BEHIND}))) then ${afresh}
      else exists (select from identity.access_state s where s.principal_id = canonical.principal_id and pending) end = ${isWanted}`;
  }
  return `canonical.principal_id = any (array(
    with behind as materialized (${BEHIND})
    select principal_id from identity.access_state where pending and principal_id not in (select id from behind)
    union all select id from behind, ${rowsOf(visibleTo(caller), "identity_hub", "canonical", "canonical.principal_id = behind.id")} where ${afresh}))`;
}
