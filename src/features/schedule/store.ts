import { randomUUID } from "node:crypto";
import { newAuthor, rightsOf } from "../../core/access/author.js";
import type { Caller } from "../../core/access/caller.js";
import type { Instant, SettableStatus, Zone } from "../../core/model.js";
import { ownedBy } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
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
  /** Set where it only shows what a source's statements will change on that day, with all of that in `words`. */
  readonly source: string | null;
  readonly words: string | null;
  readonly failure: Failure | null;
}

export interface NewChange extends Partial<Omit<ScheduledChange, "failure">> {
  /** The day of `at`, in the hub's time zone. */
  readonly day: string;
  readonly reason?: string | null;
  /** Who may see it. */
  readonly zone: Zone;
  readonly belongsTo: string;
}

const ROWS_PER_STATEMENT = 5_000;

/** The columns of a `ScheduledChange` from the row `change`. */
export const CHANGE_COLUMNS = `change_id as id, change.principal_id as "recordId", ${instant("change.at")} as at, change.status,
  change.realm_key as "realmKey", change.bond_code as "bondCode", source, words, failure`;

export function inWords({ words, status, realmKey, bondCode }: ScheduledChange): string {
  return (
    words ??
    [status && `status ${status}`, realmKey && `realm ${realmKey}`, bondCode && `bond ${bondCode}`]
      .filter(Boolean)
      .join(", ")
  );
}

/** SQL for the status that the person of the row `canonical` will have on a later day. Nothing that is scheduled lifts a block. */
export function statusOn(day: string): string {
  return `coalesce((select coming.status from ${ownedBy(EVERYTHING, "canonical.principal_id", "scheduled_change", "coming")}
    where coming.due_on <= ${day} and coming.status is not null and failure is null and canonical.status <> 'blocked'
    order by coming.at desc, coming.created_at desc limit 1), canonical.status)`;
}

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
         (author, change_id, principal_id, at, status, realm_key, bond_code, reason, zone, belongs_to, source, words, due_on)
       select ${newAuthor("$2")}, * from json_to_recordset($1) given (
         id uuid, "recordId" uuid, at timestamptz, status text, "realmKey" text, "bondCode" text, reason text, zone text, "belongsTo" text,
         source text, words text, day date)`,
      [
        JSON.stringify(
          changes.slice(start, start + ROWS_PER_STATEMENT).map((one) => ({ ...one, id: one.id ?? randomUUID() })),
        ),
        rightsOf(caller),
      ],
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
