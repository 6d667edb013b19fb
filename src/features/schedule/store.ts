import { newAuthor, rightsOf } from "../../core/access/author.js";
import type { Caller } from "../../core/access/caller.js";
import type { Instant, SettableStatus, Zone } from "../../core/model.js";
import { instant, type Sql } from "../../db/sql.js";
import type { RefusalCode } from "../../kernel/errors.js";

export interface Failure {
  readonly code: RefusalCode | "FORBIDDEN";
  readonly message: string;
}

export interface ScheduledChange {
  readonly id: string;
  readonly recordId: string;
  readonly at: Instant;
  readonly status: SettableStatus | null;
  readonly realmKey: string | null;
  readonly bondCode: string | null;
  /** The import's source, if an import scheduled it. */
  readonly source: string | null;
  readonly failure: Failure | null;
}

/** Where an import scheduled it: its row's link, why it waits, and the row as JSON. */
export interface DeferredRow {
  readonly linkId: string;
  readonly waitsFor: "joined" | "leaves" | "effective";
  readonly row: string;
}

export interface NewChange extends Partial<Omit<ScheduledChange, "id" | "failure">>, Partial<DeferredRow> {
  readonly reason?: string | null;
  /** Who may see it. */
  readonly zone: Zone;
  readonly belongsTo: string;
}

const ROWS_PER_STATEMENT = 5_000;

/** The columns of a `ScheduledChange`, and of a `DeferredRow`, from the row `change`. */
export const CHANGE_COLUMNS = `change_id as id, change.principal_id as "recordId", ${instant("change.at")} as at, change.status,
  change.realm_key as "realmKey", change.bond_code as "bondCode", source, failure`;
export const ROW_COLUMNS = `link_id as "linkId", waits_for as "waitsFor", staff_row as row`;

/** The order in which changes are listed and applied. */
export function positionOf(alias: string): string {
  return `${alias}.at, ${alias}.created_at, ${alias}.change_id`;
}

/** Whether the row `change` only takes access away, which needs no author any more. */
export const ONLY_STOPS = `coalesce(change.status <> 'active' and change.realm_key is null and change.bond_code is null, false)`;

/** In the transaction of a write, whose actor is saved: for a token that is an opaque id. */
export async function insertChanges(sql: Sql, caller: Caller, changes: readonly NewChange[]): Promise<void> {
  for (let start = 0; start < changes.length; start += ROWS_PER_STATEMENT) {
    await sql.query(
      `insert into identity.scheduled_change
         (author, principal_id, at, status, realm_key, bond_code, reason, zone, belongs_to, source, link_id, waits_for, staff_row)
       select ${newAuthor("$2")}, * from json_to_recordset($1) given (
         "recordId" uuid, at timestamptz, status text, "realmKey" text, "bondCode" text, reason text, zone text, "belongsTo" text,
         source text, "linkId" uuid, "waitsFor" text, row text)`,
      [JSON.stringify(changes.slice(start, start + ROWS_PER_STATEMENT)), rightsOf(caller)],
    );
  }
}

export async function deleteChanges(sql: Sql, changes: readonly { readonly id: string }[]): Promise<void> {
  if (changes.length === 0) return;
  await sql.query("delete from identity.scheduled_change where change_id = any ($1)", [changes.map(({ id }) => id)]);
}

export async function markFailed(
  sql: Sql,
  { id }: { readonly id: string },
  { code, message }: Record<keyof Failure, string>,
): Promise<void> {
  await sql.query("update identity.scheduled_change set failure = $2 where change_id = $1", [
    id,
    JSON.stringify({ code, message }),
  ]);
}
