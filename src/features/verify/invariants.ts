import type { Feature } from "../../core/feature.js";
import { declaredTables, erasurePlan } from "../../core/personal-data.js";
import { batchesOf } from "../../db/snapshot.js";
import type { Sql } from "../../db/sql.js";

/** It holds ids and codes only. */
export interface Fault {
  /** The record at fault, unless the fault is the whole hub's. */
  readonly id: string | null;
  readonly problem: string;
}

// The walk goes down from the canonical records, so it never enters a cycle, and misses whatever is in or under one.
const CANONICAL_POINTERS = `with recursive merged as materialized (
    select principal_id, merged_into_id from identity.identity_hub where merged_into_id is not null
  ), tree as (
    select merged.principal_id, root.principal_id as root_id, root.erased_at is not null as root_erased
    from merged join identity.identity_hub root on root.principal_id = merged.merged_into_id where root.merged_into_id is null
    union
    select merged.principal_id, root_id, root_erased from tree join merged on merged.merged_into_id = tree.principal_id
  )
  select * from (
    select principal_id as id, case
      when merged_into_id is not null and root_id is null then 'its merges form a cycle, or lead to no record'
      when canonical_id <> coalesce(root_id, principal_id) then 'its canonical pointer is not where its merges lead'
      when root_erased <> (erased_at is not null) then 'only part of its person is erased'
    end as problem
    from identity.identity_hub join identity.principal using (principal_id) left join tree using (principal_id)
  ) checked where problem is not null`;

const ZONES = `select principal_id as id, 'its zone does not fit its realm or its bond' as problem
  from identity.identity_hub record
  left join identity.realm on key = current_realm_key left join identity.bond_kind on code = bond_code
  where (realm.zone, realm.municipality_id) is distinct from (record.zone, current_municipality_id)
     or code is null or (internal_only and record.zone = 'external')`;

const LINK_FLAGS = `select distinct principal_id as id, 'its id row hides its links' as problem
  from identity.identity_external_link link join identity.principal using (principal_id)
  where not case link.zone when 'internal' then has_internal_links else has_external_links end`;

const claimDigest = (kind: string, namespace: string, id: string): string =>
  `sha256(convert_to('${kind}' || chr(10) || ${namespace} || chr(10) || ${id}, 'UTF8'))`;

const CLAIMS = `with held as (
    select *, count(*) over (partition by digest) as holders from (
      select ${claimDigest("link", "provider", "external_id")} as digest, principal_id, zone, clearance, 'link ' || link_id as what
      from identity.identity_external_link where verified and ended_at is null
      union all
      select ${claimDigest("account", "service", "service_uid")}, principal_id, zone, null, 'binding ' || binding_id
      from identity.service_binding where status <> 'revoked'
    ) live
  )
  select coalesce(held.principal_id, claim.principal_id) as id, case
    when what is null then 'it claims an identifier that it does not hold'
    when holders > 1 then what || ' has an identifier that is held more than once'
    else what || ' has no claim to match it'
  end as problem
  from held full join identity.claim using (digest, principal_id)
  where holders > 1 or (held.zone, held.clearance) is distinct from (claim.zone, claim.clearance)`;

const MARKS = `select first_id as id, 'its mark against ' || second_id ||
    case when sum(step) < 0 then ' has no event' else ' is in its lineage, but is gone' end as problem
  from (
    select first_id, second_id, -1 as step from identity.distinct_pair
    union all select principal_id, related_id, case event_type when 'mark_distinct' then 1 else -1 end from identity.lineage_event
    where event_type in ('mark_distinct', 'unmark_distinct')
  ) steps group by first_id, second_id having sum(step) <> 0`;

const FEED = `select principal_id as id, 'event ' || seq || case
    when sum(written) = 0 then ' is in the feed, but not in its lineage'
    when sum(fed) = 0 then ' is missing from the feed'
    else ' is in the feed more than once'
  end as problem
  from (
    select principal_id, seq, zone, event_id, 1 as written, 0 as fed from identity.lineage_event
    union all select principal_id, seq, zone, event_id, 0, 1 from identity.feed
    union all select principal_id, seq, zone, event_id, 0, 1 from identity.feed_queue
  ) mentions group by principal_id, seq, zone, event_id having sum(written) = 0 or sum(fed) <> 1`;

const FEED_POSITIONS = `select null as id, 'the positions in the feed have a gap' as problem
  from identity.feed having max(position) <> count(*)`;

const HEAD_COUNT = `select distinct null as id, 'the head count of ' || current_realm_key || ' does not match its records' as problem
  from (select zone, current_realm_key, bond_code, status, people from identity.head_count
    union all select zone, current_realm_key, bond_code, status, -1 from identity.identity_hub) steps
  group by zone, current_realm_key, bond_code, status having sum(people) <> 0`;

const KNOWN_TO = `select principal_id as id, 'the realms that know it are not those of its lineage' as problem
  from identity.principal join (
    select principal_id, array_agg(coalesce(payload ->> 'realmKey', payload ->> 'to')) as met from identity.lineage_event
    where event_type in ('origin', 'realm_move', 'realm_join') group by 1
  ) lineage using (principal_id) where not (known_to @> met and met @> known_to)`;

const BELONGINGS = `select distinct principal_id as id, 'a realm has one of its links or bindings, and its lineage does not say so' as problem
  from identity.belonging own where item_id <> principal_id
    and not exists (select from identity.lineage_event e where e.principal_id = own.principal_id
      and own.item_id::text = coalesce(payload ->> 'linkId', payload ->> 'bindingId') and own.realm_key = any (e.realm_keys)
      and event_type in ('link_add', 'link_vouch', 'service_bind'))`;

const ERASED_REASONS = `select principal_id as id, 'it is erased, but holds the reason of an earlier event' as problem
  from identity.lineage_reason reason join identity.lineage_event erasure using (principal_id)
  where erasure.event_type = 'erase' and reason.seq < erasure.seq`;

/** For each table with personal data: what an erasure should have blanked or deleted. */
function erasedRemains(features: readonly Feature[]): string[] {
  return Object.entries(erasurePlan(declaredTables(features))).map(
    ([
      table,
      columns,
    ]) => `select distinct principal_id as id, 'it is erased, but identity.${table} holds its data' as problem
      from identity.${table} where principal_id in (select principal_id from identity.identity_hub where erased_at is not null)
        ${columns === null ? "" : `and num_nonnulls(${columns.join()}) > 0`}`,
  );
}

/** The rules that span records. Each is one pass over its tables, inside the database. */
export async function* invariantFaults(sql: Sql, features: readonly Feature[]): AsyncGenerator<Fault> {
  // With outdated statistics, the planner could choose a quadratic join.
  await sql.query("set local enable_nestloop = off; set local cursor_tuple_fraction = 1; set local work_mem = '32MB'");
  for (const query of [
    CANONICAL_POINTERS,
    ZONES,
    LINK_FLAGS,
    CLAIMS,
    MARKS,
    FEED,
    FEED_POSITIONS,
    HEAD_COUNT,
    KNOWN_TO,
    BELONGINGS,
    ERASED_REASONS,
    ...erasedRemains(features),
    ...features.flatMap((feature) => feature.checks ?? []),
  ]) {
    for await (const faults of batchesOf<Fault>(sql, query)) yield* faults;
  }
}
