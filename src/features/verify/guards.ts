import type { Feature } from "../../core/feature.js";
import { RELATIONS, SCHEMAS } from "../../db/catalog.js";
import type { Sql } from "../../db/sql.js";
import type { Fault } from "./invariants.js";

const RECORDED = ["record_insert", "record_update", "never_deleted"];

/** The triggers that each table and its partitions must have. The catalog cannot tell of one that was dropped. */
const GUARDS: Readonly<Record<string, readonly string[]>> = {
  identity_hub: [...RECORDED, "check_update"],
  identity_external_link: [...RECORDED, "check_update"],
  service_binding: [...RECORDED, "check_write", "check_sync"],
  lineage_event: ["append_only", "kept_by_triggers"],
  lineage_reason: ["append_only", "kept_by_triggers"],
  token_actor: ["append_only"],
  feed: ["append_only"],
  distinct_pair: ["append_only", "record_insert", "record_delete"],
  principal: ["kept_by_triggers"],
  claim: ["kept_by_triggers"],
  belonging: ["record_insert", "check_update", "never_deleted"],
  audit_entry: ["append_only"],
  realm: ["fixed_at_creation", "record_services", "audit"],
  bond_kind: ["fixed_at_creation", "audit"],
  api_key: ["audit"],
  municipality: ["audit"],
};

export function guardFaults(sql: Sql, features: readonly Feature[]): Promise<Fault[]> {
  return sql.query(
    `select null as id, format('the trigger %s on %s is missing', guard, name) as problem
     from ${RELATIONS} join pg_class root on root.oid = coalesce(pg_partition_root(relation.oid), relation.oid)
     cross join jsonb_array_elements_text($2::jsonb -> root.relname::text) guard
     where relation.relkind in ('r', 'p') and not exists (select from pg_trigger where tgrelid = relation.oid and tgname = guard)
     union
     select null, format('%s on %s is disabled', case when tgisinternal then 'a foreign key' else 'the trigger ' || tgname end, name)
     from ${RELATIONS} join pg_trigger on tgrelid = relation.oid where tgenabled not in ('O', 'A')
     union
     select null, format('the trigger %s on %s does not run as its owner', tgname, name)
     from ${RELATIONS} join pg_trigger on tgrelid = relation.oid join pg_proc on pg_proc.oid = tgfoid
     where tgname in ('record_insert', 'record_update', 'record_delete', 'check_write', 'check_sync') and not prosecdef
     order by problem`,
    [SCHEMAS, JSON.stringify(Object.assign({}, GUARDS, ...features.map((feature) => feature.guards)))],
  );
}
