// Who has changed since an earlier look. Snapshots say so exactly, whoever wrote and in whatever order they committed.
import { queryOne, type Sql, type Statement } from "../../db/sql.js";

/** A moment in the life of a database, as `identity.changes_since` spells it. */
export type Moment = string;

export interface Changes {
  readonly until: Moment;
  /** What changed, with the canonical record of each record. Null where that cannot be told, or is too much to list. */
  readonly ids: readonly string[] | null;
}

const CHANGES: Statement = { name: "changes-since", text: "select identity.changes_since($1, $2) as changes" };

export async function changesSince(sql: Sql, since: Moment | null, most: number): Promise<Changes> {
  const { changes } = await queryOne<{ changes: { until: Moment; ids: (string | null)[][] | null } | null }>(
    sql,
    CHANGES,
    [since, most],
  );
  const { until, ids } = changes ?? { until: since ?? "", ids: [] };
  return { until, ids: ids && ids.length < most ? [...new Set(ids.flat().filter((id) => id !== null))] : null };
}

/** A crash or a failover can lose transactions, and use their ids again. */
export function hasRestarted(since: Moment, until: Moment): boolean {
  return since.split(" ")[1] !== until.split(" ")[1];
}

export function transactionsBetween(since: Moment, until: Moment): number {
  return Number(until.split(":")[1]) - Number(since.split(":")[1]);
}
