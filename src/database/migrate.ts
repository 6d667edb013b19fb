import { readdir, readFile } from "node:fs/promises";
import { Migration, Migrator } from "@mikro-orm/migrations";
import type { Knex, MigrationObject } from "@mikro-orm/postgresql";
import type pg from "pg";
import { SetupError } from "../errors.js";
import type { Database, Transaction } from "./database.js";
import { sqlState } from "./faults.js";

const FOLDER = new URL("../../migrations/", import.meta.url);
const TAKE_LOCK = "select pg_advisory_xact_lock(hashtext('identity.migration'))";
const UNDEFINED_TABLE = "42P01";
const INSUFFICIENT_PRIVILEGE = "42501";

export async function migrationNames(): Promise<string[]> {
  return (await readdir(FOLDER)).flatMap((file) => (file.endsWith(".sql") ? [file.slice(0, -4)] : [])).sort();
}

function sqlMigration(name: string): MigrationObject {
  class SqlMigration extends Migration {
    override async up(): Promise<void> {
      // Straight to the connection, because knex would take each question mark for a parameter.
      const client: pg.ClientBase = await (this.ctx as Knex.Transaction).client.acquireConnection();
      await client.query(await readFile(new URL(`${name}.sql`, FOLDER), "utf8"));
    }
  }
  return { name, class: SqlMigration };
}

async function appliedNames(database: Database): Promise<string[]> {
  try {
    return (await database.sql.query<{ name: string }>("select name from identity.migration")).map((row) => row.name);
  } catch (error) {
    if (sqlState(error) === UNDEFINED_TABLE) return [];
    throw error;
  }
}

/** MikroORM would make its table outside any lock, where two servers that start together collide. */
async function createMigrationTable({ sql }: Transaction): Promise<void> {
  await sql.query(TAKE_LOCK);
  await sql.query("create schema if not exists identity");
  await sql.query(`create table if not exists identity.migration (
    id serial primary key, name text not null unique, executed_at timestamptz not null default now())`);
}

async function applyPending(database: Database, names: string[]): Promise<string[]> {
  await database.transaction(createMigrationTable);
  const { config, em } = database.orm;
  config.set("migrations", {
    ...config.get("migrations"),
    migrationsList: names.map(sqlMigration),
    tableName: "identity.migration",
    disableForeignKeys: false,
    snapshot: false,
    silent: true,
  });
  const migrator = new Migrator(em.fork());
  // The migrator first looks around on a second connection, which the embedded database would never serve
  // beside an open transaction. It needs no lock either, as it runs one transaction at a time.
  const applied = database.isEmbedded
    ? await migrator.up()
    : await em.getConnection().transactional(async (transaction) => {
        await transaction.raw(TAKE_LOCK);
        return migrator.up({ transaction });
      });
  return applied.map((migration) => migration.name);
}

/** Brings the schema up to date, all or nothing, and names what it applied. Safe to run from several processes at once. */
export async function migrate(database: Database): Promise<string[]> {
  try {
    const [names, applied] = await Promise.all([migrationNames(), appliedNames(database)]);
    return names.every((name) => applied.includes(name)) ? [] : await applyPending(database, names);
  } catch (error) {
    if (![error, (error as Error).cause].some((cause) => sqlState(cause) === INSUFFICIENT_PRIVILEGE)) throw error;
    throw new SetupError(
      "This database role may not read or migrate the hub's schema. Run `identity-hub migrate` as the database's " +
        "owner (with CREATEROLE the first time), and grant identity_hub_app to the role that serves.",
    );
  }
}
