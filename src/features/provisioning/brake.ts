// An import's brake, for a target. A server has no runs, so the last day's deactivations count with those that wait.
import { personOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { queryOne, type Sql } from "../../db/sql.js";
import { isMassChange } from "../../kernel/brake.js";
import { VIA } from "./needs.js";
import type { Task } from "./tasks.js";

export interface Brake {
  /** Those who would lose an account or lately have, and all who had one. */
  readonly people: number;
  readonly size: number;
  /** Which leavers are held. A block gets through, unless the blocks alone are too many. */
  readonly holds: readonly NonNullable<Task["leaving"]>[];
}

/** Once the brake holds, the day is counted back from then, so that time alone does not release it. */
const SINCE = `coalesce((select greatest(coalesce(braked_at, now()) - interval '1 day', forced_at)
  from identity.provision_target where service = $1), now())`;
const LATELY = `select principal_id from identity.service_binding where service = $1 and status_via = '${VIA}' and revoked_at > ${SINCE}`;

const LEAVERS = `select count(distinct record.canonical_id)::int as people,
    (count(distinct record.canonical_id) filter (where canonical.status = 'blocked'))::int as blocked
  from (select unnest($2::uuid[]) as principal_id union ${LATELY}) leaver, ${personOf(EVERYTHING, "leaver.principal_id")}`;

const SIZE = `select count(distinct record.canonical_id)::int as size
  from (select principal_id from identity.service_binding where service = $1 and status <> 'revoked' union ${LATELY}) holder,
    ${rowsOf(EVERYTHING, "principal", "record", "record.principal_id = holder.principal_id")}`;

/** Null if the leavers with these records may all go. */
export async function judge(sql: Sql, service: string, recordIds: readonly string[]): Promise<Brake | null> {
  if (recordIds.length === 0) return null;
  const { people, blocked } = await queryOne<{ people: number; blocked: number }>(sql, LEAVERS, [service, recordIds]);
  // Too few for any size, as on most days: nobody has to be counted.
  if (!isMassChange(people, 0)) return null;
  const { size } = await queryOne<{ size: number }>(sql, SIZE, [service]);
  if (!isMassChange(people, size)) return null;
  return { people, size, holds: isMassChange(blocked, size) ? ["left", "blocked"] : ["left"] };
}

/** Holds the leavers' tasks if they are too many, and lets them go if they no longer are, or if `force` says so. */
export async function applyBrake(sql: Sql, service: string, force: boolean): Promise<Brake | null> {
  const waiting = "select principal_id as id from identity.provision_task where service = $1 and leaving is not null";
  const leavers = force ? [] : await sql.query<{ id: string }>(waiting, [service]);
  const brake = await judge(
    sql,
    service,
    leavers.map(({ id }) => id),
  );
  const [{ held } = { held: false }] = await sql.query<{ held: boolean }>(
    `with tasks as (
       update identity.provision_task set due_at = case when due_at is null then now() end
       where service = $1 and leaving is not null and (leaving = any ($2)) <> (due_at is null))
     update identity.provision_target set braked_at = case when exists (${waiting} and leaving = any ($2)) then coalesce(braked_at, now()) end
     where service = $1 returning braked_at is not null as held`,
    [service, brake?.holds ?? []],
  );
  return held ? brake : null;
}

/** What has been deactivated so far was meant, and counts no longer. */
export async function noteForced(sql: Sql, service: string): Promise<void> {
  await sql.query("update identity.provision_target set forced_at = now() where service = $1", [service]);
}
