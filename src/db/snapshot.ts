import { Unavailable } from "../kernel/errors.js";
import type { Database } from "./database.js";
import { isRace } from "./faults.js";
import { oneAtATime, type Sql } from "./sql.js";

const BATCH = 2000;
let cursorCount = 0;

/** For a long transaction that moves values as text, whatever the server's or the role's own settings are. */
export const BULK_SETTINGS = `set local timezone = 'UTC'; set local datestyle = 'ISO'; set local intervalstyle = 'postgres';
  set local bytea_output = 'hex'; set local extra_float_digits = 3; set local row_security = off; set local jit = off;
  set local statement_timeout = 0; set local lock_timeout = 0; set local idle_in_transaction_session_timeout = 0`;

/**
 * Reads the whole database as of one moment. Unqualified functions and operators are PostgreSQL's own.
 * `work` runs once only, so it may write out what it reads.
 */
export function inSnapshot<Result>(database: Database, work: (sql: Sql) => Promise<Result>): Promise<Result> {
  return database.transaction(async ({ sql }) => {
    await sql.query("set transaction isolation level repeatable read, read only");
    await sql.query(`set local search_path = pg_catalog, pg_temp; ${BULK_SETTINGS}`);
    return work(oneAtATime(sql)).catch((error: unknown) => {
      throw isRace(error) ? new Unavailable("OVERLOADED", "A change of the schema got in the way. Try again.") : error;
    });
  });
}

/** The rows of a query of any size, a batch at a time. It needs the `sql` of `inSnapshot`. */
export async function* batchesOf<Row>(sql: Sql, query: string): AsyncGenerator<Row[]> {
  const cursor = `batches_${++cursorCount}`;
  await sql.query(`declare ${cursor} no scroll cursor for ${query}`);
  const fetch = (): Promise<Row[]> => sql.query<Row>(`fetch ${BATCH} from ${cursor}`);
  for (let next: Promise<Row[]> | null = fetch(); next; ) {
    const rows: Row[] = await next;
    // The database reads the next batch while this one is used.
    next = rows.length === BATCH ? fetch() : null;
    next?.catch(() => {});
    if (rows.length > 0) yield rows;
  }
  await sql.query(`close ${cursor}`);
}
