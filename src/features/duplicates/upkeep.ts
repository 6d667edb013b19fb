// The job that keeps every queue up, and what an erasure takes out of them.
import { setTimeout } from "node:timers/promises";
import type { Hub } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import type { Sql, Statement } from "../../db/sql.js";
import { removePeople } from "./entries.js";
import type { Queue } from "./pairs.js";
import { catchUp, lookAt } from "./queue.js";

const EVERYONE: Queue["sight"] = { clearance: "internal", seesDirectory: true };
/** In a smaller hub, the first request builds the queue in a moment. */
const BUILT_AHEAD_FROM = 2_000;

/** The queue of those who see everyone is always kept, and any other for a day after its last request. */
const QUEUES: Statement = {
  name: "duplicate-queues",
  text: `select queue_id as id, sight, sight is null or sight <> $1 and asked_at < now() - interval '1 day' as "isSpent" from identity.duplicate_queue
    union all select null, $1, false where not exists (select from identity.duplicate_queue where sight = $1)
      and exists (select from identity.principal offset ${BUILT_AHEAD_FROM})`,
};

const listQueues = ({ database }: Hub) =>
  database.sql.query<Queue & { isSpent: boolean }>(QUEUES, [JSON.stringify(EVERYONE)]);

async function remove(
  { database }: Hub,
  queueId: number,
  rest: () => Promise<unknown>,
  stop: AbortSignal,
): Promise<void> {
  const run = (statement: string): Promise<unknown[]> =>
    database.writes.transaction(({ sql }) => sql.query(statement, [queueId]));
  await run("update identity.duplicate_queue set sight = null where queue_id = $1");
  // An erasure finds a person's keys through their row, so that goes last.
  for (const table of ["todo", "pair", "key", "count", "person", "queue"].map((name) => `identity.duplicate_${name}`)) {
    while (
      (
        await run(
          `delete from ${table} where ctid = any (array(select ctid from ${table} where queue_id = $1 limit 5000)) returning 1`,
        )
      ).length > 0
    ) {
      await rest();
      if (stop.aborted) return;
    }
  }
}

export function queueJob(hub: Hub): Job {
  // It gives way to lookups, and takes half of one connection's time at most.
  const rest = (workedMs = 10): Promise<unknown> => setTimeout(Math.min(workedMs, 1_000));
  return {
    name: "duplicates",
    everyMs: 1_000,
    async aloneWhen() {
      for (const { sight, isSpent } of await listQueues(hub))
        if (isSpent || (await lookAt(hub, sight)).hasWork) return true;
      return false;
    },
    async run(stop) {
      for (const { id, sight, isSpent } of await listQueues(hub))
        await (isSpent ? remove(hub, id, rest, stop) : catchUp(hub, sight, { stop, rest }));
    },
  };
}

/** A queue that is behind may still hold the person's keys under any record that they were once one with. */
const EVER_MERGED = `with recursive tied (id) as (
    select $1::uuid union select unnest(array[e.principal_id, e.related_id]) from tied, lateral (
      select * from identity.lineage_event where (principal_id = tied.id or related_id = tied.id) and event_type = 'merge' offset 0) e)
  select id from tied`;

export async function forgetPerson(sql: Sql, recordId: string): Promise<void> {
  const queues = await sql.query<{ id: number }>(
    "select queue_id as id from identity.duplicate_queue order by 1 for update",
  );
  if (queues.length === 0) return;
  const ids = (await sql.query<{ id: string }>(EVER_MERGED, [recordId])).map(({ id }) => id);
  for (const { id } of queues) {
    await removePeople(sql, id, ids);
    await sql.query("insert into identity.duplicate_todo select $1, false, unnest($2::uuid[]) on conflict do nothing", [
      id,
      ids,
    ]);
  }
}
