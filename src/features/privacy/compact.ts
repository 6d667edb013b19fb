import { rm } from "node:fs/promises";
import { join } from "node:path";
import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import { queryOne } from "../../db/sql.js";
import { SetupError } from "../../kernel/errors.js";

/** A crash leaves behind a table's half-written copy, and temporary files. PostgreSQL never removes them here. */
const STRAY_FILES = `select folder || name as path
  from regexp_replace(pg_relation_filepath('pg_class'), '\\d+$', '') folder, pg_ls_dir(folder) name
  where substring(name from '^\\d+')::oid not in (select pg_relation_filenode(oid) from pg_class where pg_relation_filenode(oid) is not null)
  union all select 'base/pgsql_tmp/' || name from pg_ls_dir('base/pgsql_tmp', true, false) name`;

/** Writes the embedded database's files anew, so that none holds what has been erased. */
export const compact = operation("operator", async ({ hub: { database } }: Acting<Storage>): Promise<void> => {
  const { folder } = database;
  if (folder === null) {
    throw new SetupError(
      "compact is for the embedded database. docs/privacy.md has the steps for a PostgreSQL server.",
    );
  }
  const { sql } = database;
  await database.checkReady();
  // Statistics quote values, and `analyze` leaves those of a table that is empty now.
  await sql.query("delete from pg_statistic");
  await sql.query("vacuum full");
  await sql.query("analyze");
  // In a transaction, so that nobody makes a file meanwhile.
  await database.transaction(async (transaction) => {
    // PostgreSQL would otherwise still sync the old files, and crash on finding them gone.
    await transaction.sql.query("checkpoint");
    for (const { path } of await transaction.sql.query<{ path: string }>(STRAY_FILES))
      await rm(join(folder, path), { recursive: true });
  });
  // A folder may hold old log files that were kept for reuse, under the names of later ones. Each goes once the log has passed it.
  const { last } = await queryOne<{ last: string }>(sql, "select max(name) as last from pg_ls_waldir()");
  while ((await sql.query("select from pg_ls_waldir() where name <= $1", [last])).length > 0) {
    await sql.query("select pg_switch_wal()");
    await sql.query("checkpoint");
  }
});
