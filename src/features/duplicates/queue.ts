// Keeps a queue up with the hub, in short transactions. Any number of processes may do so, each step under the queue's lock.
import type { Hub } from "../../core/hub.js";
import { changesSince, type Moment, transactionsBetween } from "../../core/read/changes.js";
import { inRealms, visibleTo } from "../../core/read/visibility.js";
import type { Sql, Statement } from "../../db/sql.js";
import { RECORDS } from "./census.js";
import { pairPeople, readPeople } from "./entries.js";
import type { Queue } from "./pairs.js";

interface State extends Queue {
  readonly seen: Moment | null;
  readonly readAfter: string | null;
  readonly pairAfter: string | null;
  readonly lacksPairs: boolean;
  readonly drift: number;
  readonly records: number;
  readonly hasTodo: boolean;
  readonly wasAskedLately: boolean;
}

const [START, END] = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"];
/** Beyond this, everyone is read again. */
const MOST_CHANGES = 200_000;
/** Scores rest on counts, which move. All are worked out again once a twentieth of the people have changed, or at once among so few. */
const ALWAYS_EXACT = 300;
/** The queue must not fall further behind than changes are remembered, even while none is about people. */
const MOST_TRANSACTIONS_BEHIND = 20_000;

const STATE = `select queue_id as id, sight, seen, read_after as "readAfter", pair_after as "pairAfter", lacks_pairs as "lacksPairs", drift,
    coalesce((select count from identity.duplicate_count c where c.queue_id = queue.queue_id and key = ${RECORDS}), 0) as records,
    exists (select from identity.duplicate_todo todo where todo.queue_id = queue.queue_id) as "hasTodo",
    asked_at > now() - interval '1 hour' as "wasAskedLately"
  from identity.duplicate_queue queue where sight = $1`;
const LOOK: Statement = { name: "duplicate-queue", text: STATE };
/** Its tables grow quickly, so the planner's statistics say little. */
const BY_INDEX =
  "set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off; set local synchronous_commit = off";
const MAKE = `insert into identity.duplicate_queue (queue_id, sight) select coalesce(max(queue_id), 0) + 1, $1 from identity.duplicate_queue
  on conflict do nothing`;

const mustWait = (state: State): boolean => state.hasTodo || state.readAfter !== null || state.lacksPairs;

/** Runs `work` under the queue's lock. A queue that is not there is made. */
function locked<Result>(
  { database }: Hub,
  sight: Queue["sight"],
  work: (sql: Sql, state: State) => Promise<Result>,
): Promise<Result> {
  return database.writes.transaction(
    async ({ sql }) => {
      await sql.query(BY_INDEX);
      const values = [JSON.stringify(sight)];
      while ((await sql.query("select from identity.duplicate_queue where sight = $1 for update", values)).length === 0)
        await sql.query(MAKE, values);
      return work(sql, (await sql.query<State>(STATE, values))[0] as State);
    },
    ["duplicates"],
  );
}

function update(sql: Sql, { id }: State, columns: string, ...values: unknown[]): Promise<unknown> {
  return sql.query(`update identity.duplicate_queue set ${columns} where queue_id = $1`, [id, ...values]);
}

async function takeInChanges(sql: Sql, state: State): Promise<void> {
  const { ids, until } = await changesSince(sql, state.seen, MOST_CHANGES);
  await update(sql, state, "seen = $2", until);
  if (ids === null) await update(sql, state, "read_after = $2", START);
  else
    await sql.query("insert into identity.duplicate_todo select $1, false, unnest($2::uuid[]) on conflict do nothing", [
      state.id,
      ids,
    ]);
  if (ids === null || ids.length > state.records)
    await update(sql, state, "pair_after = $2, lacks_pairs = true", START);
}

async function idsOf(sql: Sql, statement: string, ...values: unknown[]): Promise<string[]> {
  return (await sql.query<{ id: string }>(statement, values)).map(({ id }) => id);
}

const TAKE = `delete from identity.duplicate_todo where ctid = any (array(
  select ctid from identity.duplicate_todo where queue_id = $1 and is_read = $2 order by principal_id limit $3)) returning principal_id as id`;
const HELD =
  "select principal_id as id from identity.duplicate_person where queue_id = $1 and principal_id > $2 and principal_id <= $3 order by 1 limit $4";

/** The next people of a pass: those whom the callers might see, and those whom the queue holds. */
async function nextToRead(sql: Sql, state: State, size: number): Promise<string[]> {
  const visible = visibleTo(state.sight);
  const records = await sql.query<Record<"id" | "canonicalId", string>>(
    `select principal_id as id, canonical_id as "canonicalId" from identity.principal record
     where principal_id > $1 and ${visible("record")} and ${inRealms(visible, "known_to")} order by 1 limit $2`,
    [state.readAfter, size],
  );
  const last = records[size - 1]?.id;
  await update(sql, state, "read_after = $2", last);
  return [
    ...new Set([
      ...records.map(({ canonicalId }) => canonicalId),
      ...(await idsOf(sql, HELD, state.id, state.readAfter, last ?? END, null)),
    ]),
  ];
}

/** Does the most urgent piece of work, and says whether there was any. Scoring everyone again can be left for later. */
async function step(sql: Sql, state: State, size: number, rescores: boolean): Promise<boolean> {
  const unread = state.readAfter ? await nextToRead(sql, state, size) : await idsOf(sql, TAKE, state.id, false, size);
  if (state.readAfter || unread.length > 0) {
    const changed = await readPeople(sql, state, unread, !(state.lacksPairs && state.pairAfter === START));
    if (changed > 0 && state.records <= ALWAYS_EXACT)
      await update(sql, state, "pair_after = $2, lacks_pairs = true", START);
    else await update(sql, state, "drift = drift + $2", changed);
    return true;
  }
  const marked = await idsOf(sql, TAKE, state.id, true, size);
  if (marked.length > 0) return pairPeople(sql, state, marked).then(() => true);
  const after = state.pairAfter ?? (20 * state.drift > state.records ? START : null);
  if (after === null || !(rescores || state.lacksPairs)) return false;
  const ids = await idsOf(sql, HELD, state.id, after, END, size);
  await pairPeople(sql, state, ids);
  await update(
    sql,
    state,
    "pair_after = $2, lacks_pairs = lacks_pairs and $2::uuid is not null, drift = $3",
    ids[size - 1],
    after === START ? 0 : state.drift,
  );
  return true;
}

/** The queue as it stands, and whether the hub has changed since it last looked. */
export async function lookAt(
  { database: { sql } }: Hub,
  sight: Queue["sight"],
): Promise<{ state: State | undefined; isBehind: boolean; hasWork: boolean }> {
  const [state] = await sql.query<State>(LOOK, [JSON.stringify(sight)]);
  if (!state?.seen) return { state, isBehind: true, hasWork: true };
  const { ids, until } = await changesSince(sql, state.seen, 1);
  const isBehind = ids === null || transactionsBetween(state.seen, until) > MOST_TRANSACTIONS_BEHIND;
  return {
    state,
    isBehind,
    hasWork: isBehind || mustWait(state) || state.pairAfter !== null || 20 * state.drift > state.records,
  };
}

interface Upkeep {
  readonly stop: AbortSignal | undefined;
  /** For the job, which also scores everyone again, and rests between steps. */
  readonly rest?: (workedMs: number) => Promise<unknown>;
}

/** Takes in all that was committed before this call, unless it is stopped. */
export async function catchUp(hub: Hub, sight: Queue["sight"], { stop, rest }: Upkeep): Promise<Queue> {
  const { state, isBehind, hasWork } = await lookAt(hub, sight);
  const isAsked = !rest && !state?.wasAskedLately;
  if (state && !isAsked && !(rest ? hasWork : isBehind || mustWait(state))) return state;
  const queue = await locked(hub, sight, async (sql, current) => {
    if (isAsked) await update(sql, current, "asked_at = now()");
    await takeInChanges(sql, current);
    return current;
  });
  // The embedded database serves nobody else during a step.
  const size = hub.database.isEmbedded ? 100 : 500;
  for (let began = performance.now(); !stop?.aborted; began = performance.now()) {
    if (!(await locked(hub, sight, (sql, current) => step(sql, current, size, rest !== undefined)))) break;
    await rest?.(performance.now() - began);
  }
  return queue;
}
