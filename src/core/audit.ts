// Writes to the audit log what no trigger can see: acts on the whole database, and reads.
import type { Database } from "../db/database.js";
import type { Sql } from "../db/sql.js";
import { batched } from "../kernel/batching.js";
import { type Writing, writerOf } from "./access/writer.js";

/** A payload holds ids and codes only. `personIds` in it makes the entry one of those people's. */
interface Act {
  readonly writer: object;
  readonly type: string;
  readonly payload: object;
}

export type Read = "identifiers" | "history";

/** The log is one chain, so a second commit would only wait for the first. */
const GATHER_MS = 200;

async function append(sql: Sql, acts: readonly Act[]): Promise<void> {
  await sql.query("select identity.audit_acts($1)", [JSON.stringify(acts)]);
}

export function recordAct(
  acting: Writing,
  type: string,
  payload: object = {},
  sql: Sql = acting.hub.database.sql,
): Promise<void> {
  return append(sql, [{ writer: writerOf(acting), type, payload }]);
}

/** For an act that must also work before an upgrade, on a replica and on a full disk, where nothing can be recorded. */
export async function recordWhereAble(acting: Writing, type: string): Promise<void> {
  const able =
    "select where to_regproc('identity.audit_acts') is not null and current_setting('transaction_read_only') = 'off'";
  if ((await acting.hub.database.sql.query(able)).length > 0) await recordAct(acting, type);
}

interface Reading {
  /** The JSON of the reader and the kind of read. */
  readonly key: string;
  readonly personIds: readonly string[];
}

/** Commits a read to the log. Whoever reads must wait for it before they answer. */
export type ReadLog = (acting: Writing, read: Read, personIds: readonly string[]) => Promise<void>;

/** Concurrent reads share one commit. */
export function readLogOf(database: Database): ReadLog {
  const commit = batched(async (readings: readonly Reading[]) => {
    const byKey = new Map<string, Set<string>>();
    for (const { key, personIds } of readings) {
      const ids = byKey.get(key) ?? new Set();
      for (const id of personIds) ids.add(id);
      byKey.set(key, ids);
    }
    const acts = [...byKey].map(([key, ids]): Act => {
      const [writer, read] = JSON.parse(key);
      return { writer, type: `read_${read}`, payload: { personIds: [...ids] } };
    });
    await append(database.sql, acts);
    return readings.map(() => undefined);
  }, GATHER_MS);
  return async (acting, read, personIds) => {
    if (acting.caller.logsReads && personIds.length > 0)
      await commit({ key: JSON.stringify([writerOf(acting), read]), personIds });
  };
}
