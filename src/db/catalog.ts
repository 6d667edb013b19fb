import type { Sql } from "./sql.js";

export const SCHEMAS = ["identity", "identity_internal", "identity_external"] as const;

/** Names are quoted for SQL, and those of tables and sequences carry their schema. */
export interface Table {
  readonly name: string;
  /** Without the generated ones. */
  readonly columns: readonly { readonly name: string; readonly type: string }[];
}

/** SQL for every relation of the hub, as `relation`: a row of pg_class with its `name`. Its parameter is `SCHEMAS`. */
export const RELATIONS = `(select c.*, format('%I.%I', nspname, relname) collate "C" as name
  from pg_class c join pg_namespace n on n.oid = relnamespace where nspname = any ($1)) relation`;

/** The tables that hold the hub's data. A parent stands for its partitions. What is in an unlogged one can be worked out again. */
export function listTables(sql: Sql, withUnlogged = false): Promise<Table[]> {
  return sql.query(
    `select name,
       (select json_agg(json_build_object('name', quote_ident(attname), 'type', format_type(atttypid, atttypmod)) order by attname)
        from pg_attribute where attrelid = relation.oid and attnum > 0 and not attisdropped and attgenerated = '') as columns
     from ${RELATIONS} where relkind in ('r', 'p') and not relispartition and (relpersistence = 'p' or $2) and name <> 'identity.migration' order by name`,
    [SCHEMAS, withUnlogged],
  );
}

export async function listSequences(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `select name from ${RELATIONS} where relkind = 'S' and name <> 'identity.migration_id_seq' order by name`,
    [SCHEMAS],
  );
  return rows.map((row) => row.name);
}
