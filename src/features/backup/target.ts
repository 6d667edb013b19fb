import type { Tables } from "../../core/personal-data.js";
import { listTables, RELATIONS, SCHEMAS } from "../../db/catalog.js";
import { appliedMigrations, applyMigrations, lockMigrations } from "../../db/migrate.js";
import { queryOne, type Sql } from "../../db/sql.js";
import { SetupError } from "../../kernel/errors.js";

const KEYS = "identity.api_key";
/** Making a key writes there too. */
const AUDIT_LOG = "identity.audit_entry";

export function notOwner(): SetupError {
  return new SetupError(
    "This database role may not restore. Set DATABASE_URL to the database's owner, as for `identity-hub migrate` " +
      "(with CREATEROLE if the server has no hub roles yet).",
  );
}

function notEmpty(cause: string): SetupError {
  return new SetupError(`The target is not empty: ${cause}. Restore into a new database or a new home.`);
}

async function rebuild(sql: Sql, migrations: readonly string[]): Promise<void> {
  await sql.query(`drop schema if exists ${SCHEMAS.join()} cascade`);
  await applyMigrations(sql, migrations);
}

/** A new install's tables are small, so the first rows of each are enough to tell it from any other. */
async function contentsOf(sql: Sql): Promise<Map<string, string | null>> {
  const contents = new Map<string, string | null>();
  for (const { name } of await listTables(sql)) {
    const query = `select string_agg(line, '' order by line) as lines from (select t::text as line from ${name} t limit 1000) rows`;
    if (name !== KEYS && name !== AUDIT_LOG)
      contents.set(name, (await queryOne<{ lines: string | null }>(sql, query)).lines);
  }
  return contents;
}

/** Empty is what the same migrations give on a new database, apart from keys. They are run, and undone, to see. */
async function refuseUnlessEmpty(sql: Sql, applied: readonly string[], tables: Tables): Promise<void> {
  // Before any lock, so that a restore aimed at a hub in use by mistake does not hold it up.
  if ((await sql.query("select from identity.identity_hub limit 1")).length > 0) throw notEmpty("it holds people");
  await sql.query(`lock table ${(await listTables(sql)).map((table) => table.name).join()}`);
  const present = await contentsOf(sql);
  await sql.query("savepoint comparing");
  await rebuild(sql, applied);
  const fresh = await contentsOf(sql);
  await sql.query("rollback to savepoint comparing");
  for (const [name, { writtenUnasked }] of Object.entries(tables))
    if (writtenUnasked) present.delete(`identity.${name}`);
  const changed = [...present].filter(([name, lines]) => lines !== (fresh.get(name) ?? null)).map(([name]) => name);
  if (changed.length > 0) throw notEmpty(`it differs from a new install in ${changed.join(", ")}`);
}

/**
 * Brings an empty target to the backup's level: the first `level` of the `known` migrations.
 * Returns the names of the live keys that it had, which the backup's will replace.
 */
export async function prepareTarget(
  sql: Sql,
  known: readonly string[],
  level: number,
  tables: Tables,
): Promise<string[]> {
  const foreign = `select from ${RELATIONS} where not pg_has_role(relowner, 'usage')`;
  if ((await sql.query(foreign, [SCHEMAS])).length > 0) throw notOwner();
  await lockMigrations(sql);
  const applied = await appliedMigrations(sql);
  if (applied.some((name, index) => name !== known[index])) {
    throw new SetupError("The target was migrated by a newer release of Identity Hub. Restore with that release.");
  }

  let keys: { name: string }[] = [];
  if (applied.length > 0) {
    await refuseUnlessEmpty(sql, applied, tables);
    keys = await sql.query(`select name from ${KEYS} where revoked_at is null order by name`);
  }
  if (applied.length > level) await rebuild(sql, known.slice(0, level));
  else await applyMigrations(sql, known.slice(applied.length, level));
  return keys.map((key) => key.name);
}

/**
 * Runs `load` with no trigger, so that it writes no event; no foreign key, so that rows may come in any order; and no index,
 * which is quicker to build afterwards. Putting the keys back checks every row. An owner may do this, where
 * session_replication_role needs a superuser.
 */
export async function withoutRules<Result>(sql: Sql, load: () => Promise<Result>): Promise<Result> {
  const rules = await sql.query<{ lift: string; restore: string }>(
    `select format('alter table %s drop constraint %I', name, conname) as lift,
            format('alter table %s add constraint %I %s', name, conname, pg_get_constraintdef(c.oid)) as restore, contype <> 'f' as is_needed
     from ${RELATIONS} join pg_constraint c on conrelid = relation.oid where contype in ('f', 'p', 'u', 'x') and conparentid = 0
     union all
     select 'drop index ' || name, replace(pg_get_indexdef(oid), ' ON ONLY ', ' ON '), true
     from ${RELATIONS} where relkind in ('i', 'I') and not relispartition and not exists (select from pg_constraint where conindid = relation.oid and contype <> 'f')
     union all
     select format('alter table only %s disable trigger %I', name, tgname),
            format('alter table only %s enable %s trigger %I', name,
              case tgenabled when 'A' then 'always' when 'R' then 'replica' end, tgname), false
     from ${RELATIONS} join pg_trigger on tgrelid = relation.oid where not tgisinternal and tgenabled <> 'D'
     order by is_needed`,
    [SCHEMAS],
  );
  await sql.query(rules.map((rule) => rule.lift).join(";"));
  const result = await load();
  await sql.query(
    ["set local maintenance_work_mem = '128MB'", ...rules.map((rule) => rule.restore).reverse()].join(";"),
  );
  return result;
}
