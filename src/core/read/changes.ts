// Who has changed since an earlier look. Snapshots say so exactly, whoever wrote and in whatever order they committed.
import { queryOne, type Sql, type Statement } from "../../db/sql.js";

/** A moment in the life of a database. */
export interface Moment {
  /** Differs after a restore. */
  readonly era: string;
  /** When the server started. A crash or a failover can lose transactions, and use their ids again. */
  readonly started: string;
  /** The first transaction that had not begun, and the earlier ones that had not ended. */
  readonly next: string;
  readonly open: readonly string[];
}

export interface Changes {
  readonly until: Moment;
  /** What changed, with the canonical record of each record. Null where that cannot be told, or is too much to list. */
  readonly ids: readonly string[] | null;
}

const CHANGES: Statement = {
  name: "changes-since",
  text: `select era, started, next::text, open::text[], case when era = $1 and next >= $2 and not pg_is_in_recovery()
      and identity.recent_transactions() > all (
        select next::text::bigint - ended::text::bigint from unnest($3::xid8[] || $2::xid8) ended where ended <> all (open))
    then to_json(array(
      select array[id, (select canonical_id from identity.principal where principal_id = id)] from (
        select record_ids from identity.recent_change where transaction_id >= $2 and transaction_id < next
        union all select record_ids from identity.recent_change where transaction_id = any ($3)
      ) changed, unnest(record_ids) id limit $4)) end as ids
    from (select pg_relation_filenode('identity.recent_change')::text as era, pg_postmaster_start_time()::text as started,
        pg_snapshot_xmax(snapshot) as next, array(select pg_snapshot_xip(snapshot)) as open from pg_current_snapshot() snapshot offset 0) now`,
};

export async function changesSince(sql: Sql, since: Moment | null, most: number): Promise<Changes> {
  const { ids, ...until } = await queryOne<Moment & { ids: (string | null)[][] | null }>(sql, CHANGES, [
    since?.era,
    since?.next,
    since?.open,
    most,
  ]);
  return { until, ids: ids && ids.length < most ? [...new Set(ids.flat().filter((id) => id !== null))] : null };
}
