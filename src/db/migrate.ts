import { readdir, readFile } from "node:fs/promises";
import { digestOf } from "../kernel/digest.js";
import { SetupError } from "../kernel/errors.js";
import type { Database } from "./database.js";
import { sqlState } from "./faults.js";
import type { Sql } from "./sql.js";

const MIGRATIONS = new URL("../../migrations/", import.meta.url);
const DEFINITIONS = new URL("../../sql/", import.meta.url);
const CORE_DEFINITIONS = new URL("core/", DEFINITIONS);
const TAKE_LOCK = "select pg_advisory_xact_lock(hashtext('identity.migration'))";
const UNDEFINED_TABLE = "42P01";
const INSUFFICIENT_PRIVILEGE = "42501";

async function namesIn(folder: URL): Promise<string[]> {
  return (await readdir(folder)).flatMap((file) => (file.endsWith(".sql") ? [file.slice(0, -4)] : [])).sort();
}

function readSql(folder: URL, name: string): Promise<string> {
  return readFile(new URL(`${name}.sql`, folder), "utf8");
}

export function migrationNames(): Promise<string[]> {
  return namesIn(MIGRATIONS);
}

/** The script of all functions, triggers and grants, the core's first. It ends by noting its own digest, the stamp, on the schema. */
export async function readDefinitions(): Promise<{ script: string; stamp: string }> {
  const files: string[] = [];
  for (const folder of [CORE_DEFINITIONS, DEFINITIONS])
    files.push(...(await Promise.all((await namesIn(folder)).map((name) => readSql(folder, name)))));
  const stamp = `definitions ${digestOf(files.join())}`;
  return { script: [...files, `comment on schema identity is '${stamp}';`].join("\n"), stamp };
}

/** That script, unless the database has it already or is at another release's migrations. */
export async function outdatedDefinitions(sql: Sql): Promise<string | null> {
  if ((await appliedMigrations(sql)).join() !== (await migrationNames()).join()) return null;
  const { script, stamp } = await readDefinitions();
  const current = await sql.query("select where obj_description('identity'::regnamespace, 'pg_namespace') = $1", [
    stamp,
  ]);
  return current.length > 0 ? null : script;
}

export async function appliedMigrations(sql: Sql): Promise<string[]> {
  return (await sql.query<{ name: string }>("select name from identity.migration")).map((row) => row.name).sort();
}

export async function holdsHub(sql: Sql): Promise<boolean> {
  return (
    (await sql.query("select from pg_tables where (schemaname, tablename) = ('identity', 'principal')")).length > 0
  );
}

async function appliedNames(database: Database): Promise<string[]> {
  try {
    return await appliedMigrations(database.sql);
  } catch (error) {
    if (sqlState(error) === UNDEFINED_TABLE) return [];
    throw error;
  }
}

/** Takes the lock for the rest of the transaction, and makes the table of migrations. */
export async function lockMigrations(sql: Sql): Promise<void> {
  await sql.query(TAKE_LOCK);
  await sql.query("create schema if not exists identity");
  await sql.query(`create table if not exists identity.migration (
    id serial primary key, name text not null unique, executed_at timestamptz not null default now())`);
}

/** Applies these migrations, and after the last one the definitions, inside the caller's transaction. */
export async function applyMigrations(sql: Sql, names: readonly string[]): Promise<void> {
  await lockMigrations(sql);
  for (const name of names) {
    await sql.query(await readSql(MIGRATIONS, name));
    await sql.query("insert into identity.migration (name) values ($1)", [name]);
  }
  const definitions = await outdatedDefinitions(sql);
  if (definitions !== null) await sql.query(definitions);
}

/** Brings the schema up to date, all or nothing, and names what it applied. Safe to run from several processes at once. */
export async function migrate(database: Database): Promise<string[]> {
  try {
    const [names, applied] = await Promise.all([migrationNames(), appliedNames(database)]);
    const isMigrated = names.every((name) => applied.includes(name));
    if (isMigrated && (await outdatedDefinitions(database.sql)) === null) return [];
    return await database.transaction(async ({ sql }) => {
      await lockMigrations(sql);
      // Another process may have come first.
      const done = await appliedMigrations(sql);
      const pending = names.filter((name) => !done.includes(name));
      await applyMigrations(sql, pending);
      return isMigrated ? ["definitions"] : pending;
    });
  } catch (error) {
    if (![error, (error as Error).cause].some((cause) => sqlState(cause) === INSUFFICIENT_PRIVILEGE)) throw error;
    throw new SetupError(
      "This database role may not read or migrate the hub's schema. Run `identity-hub migrate` as the database's " +
        "owner (with CREATEROLE the first time), and grant identity_hub_app to the role that serves.",
    );
  }
}

/**
 * Applies the definitions again, for the roles and grants, which `pg_dump` does not carry to another server.
 * A role that does not own the hub leaves them as they are.
 */
export async function reassertGrants(database: Database): Promise<void> {
  const owned = await database.sql.query(
    "select from pg_namespace where nspname = 'identity' and pg_has_role(nspowner, 'usage')",
  );
  if (owned.length === 0 || (await appliedMigrations(database.sql)).join() !== (await migrationNames()).join()) return;
  await database.transaction(async ({ sql }) => {
    await sql.query(TAKE_LOCK);
    await sql.query((await readDefinitions()).script);
  });
}
