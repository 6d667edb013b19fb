// Keeps an erased person from coming back with the next import, while their row is still in the file.
import { createHash } from "node:crypto";
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import { ownedBy, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";

/** `ids` is SQL for a `source` and an `id` of the person $1. A source's digests share a random key, which goes with the last of them. */
export async function rememberErased(sql: Sql, ids: string, values: readonly unknown[]): Promise<void> {
  await sql.query(
    `insert into identity.erased_row select sha256(key || convert_to(given.id, 'UTF8')), given.source, key from (${ids}) given,
       lateral (select coalesce((select key from identity.erased_row where source = given.source limit 1), uuid_send(gen_random_uuid())) as key) keyed
     on conflict do nothing`,
    values,
  );
}

export function rememberErasedRows(sql: Sql, canonicalId: string): Promise<void> {
  return rememberErased(
    sql,
    `select l.provider as source, l.external_id as id
     from ${ownedBy(EVERYTHING, "$1", "statement", "r")}, ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.link_id = r.link_id")}
     where l.ended_at is null and l.provider <> $2`,
    [canonicalId, DIRECTORY_PROVIDER],
  );
}

export interface ErasedRow {
  readonly digest: Buffer;
  /** The id among those given that it stands for, if any. */
  readonly id: string | null;
}

export async function findErasedRows(sql: Sql, source: string, ids: readonly string[]): Promise<ErasedRow[]> {
  const rows = await sql.query<Record<"digest" | "key", Buffer>>(
    "select digest, key from identity.erased_row where source = $1",
    [source],
  );
  const listed = new Map<string, string>();
  for (const key of new Map(rows.map(({ key }) => [key.toString("hex"), key])).values()) {
    // An id may have been stored with a spreadsheet's apostrophe in front.
    for (const id of ids)
      for (const stored of [id, `'${id}`])
        listed.set(createHash("sha256").update(key).update(stored).digest("hex"), id);
  }
  return rows.map(({ digest }) => ({ digest, id: listed.get(digest.toString("hex")) ?? null }));
}

export async function forgetErasedRows(sql: Sql, rows: readonly ErasedRow[]): Promise<void> {
  if (rows.length > 0)
    await sql.query("delete from identity.erased_row where digest = any ($1)", [rows.map((row) => row.digest)]);
}
