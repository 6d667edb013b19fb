import pg from "pg";
import { translateFault } from "./faults.js";

/** SQL with $1-style parameters. It is prepared once per connection, so it must only look rows up by key. */
export interface Statement {
  readonly name: string;
  readonly text: string;
}

/** Somewhere to run a statement: a pool, or the connection of an open transaction. */
export interface Sql {
  /** `gone` cancels a read on a pool. */
  query<Row>(statement: Statement | string, values?: readonly unknown[], gone?: AbortSignal): Promise<Row[]>;
}

export function sqlOver(client: pg.Pool | pg.ClientBase, prepare: boolean): Sql {
  return {
    async query<Row>(statement: Statement | string, values: readonly unknown[] = []): Promise<Row[]> {
      const { name, text } = typeof statement === "string" ? { name: undefined, text: statement } : statement;
      try {
        // MikroORM's connections leave timestamps as text unless the default parsers are asked for.
        const query = { name: prepare ? name : undefined, text, values: values as unknown[], types: pg.types };
        return (await client.query(query)).rows;
      } catch (error) {
        throw translateFault(error);
      }
    },
  };
}

/** The row of a statement that always yields exactly one. */
export async function queryOne<Row>(
  sql: Sql,
  statement: Statement | string,
  values?: readonly unknown[],
): Promise<Row> {
  const [row] = await sql.query<Row>(statement, values);
  if (row === undefined) throw new Error("The statement yielded no row.");
  return row;
}

/** Deals rows out to the keys of a batch, by the key's position in the row's column `n`, counted from 1. */
export function rowsByKey<Row extends { n: number }>(keyCount: number, rows: readonly Row[]): Row[][] {
  const dealt = Array.from({ length: keyCount }, (): Row[] => []);
  for (const row of rows) dealt[row.n - 1]?.push(row);
  return dealt;
}

/** SQL that spells a timestamp as the API does, which spares parsing it only to print it again. */
export function instant(column: string): string {
  return `to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}

/** For work that sends several statements at once, where a transaction's connection takes one at a time. */
export function oneAtATime(sql: Sql): Sql {
  let last: Promise<unknown> = Promise.resolve();
  return {
    query<Row>(...statement: Parameters<Sql["query"]>): Promise<Row[]> {
      const rows = last.then(() => sql.query<Row>(...statement));
      last = rows;
      return rows;
    },
  };
}

const keptNames = new Map<string, string>();

/**
 * For a transaction about a few rows, where planning would cost more than running: each statement with values is planned once
 * for its connection. Their texts must be fixed ones, which reach their rows by keys.
 */
export async function keepingPlans(sql: Sql): Promise<Sql> {
  await sql.query(
    "set local plan_cache_mode = force_generic_plan; set local enable_seqscan = off; set local jit = off",
  );
  return {
    query(statement, values) {
      if (typeof statement !== "string" || !values) return sql.query(statement, values);
      if (!keptNames.has(statement)) keptNames.set(statement, `kept-${keptNames.size}`);
      return sql.query({ name: keptNames.get(statement) ?? "", text: statement }, values);
    },
  };
}
