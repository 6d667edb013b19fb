// The people who are still to be seen to at one target. The feed says whom to look at, and a task holds them until
// they are done, so that one person's failure holds up nobody else. Only the holder of the target's lease writes here.

import type { Acting } from "../../core/hub.js";
import { lineageFeedHead } from "../../core/read/feed.js";
import { FeedCursor } from "../../core/read/feed-cursor.js";
import { membersOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";
import { backoffMs } from "../../kernel/backoff.js";
import { limits } from "../../kernel/limits.js";
import { HAS_NEEDS, LEAVING } from "./needs.js";

/** People, so that no statement comes near a server's time limit. */
const AT_ONCE = 1_000;
const LONGEST_RETRY_MS = 300_000;
/** A change in the hub is acted on at once. This is for one at the target. */
const CONFLICT_RETRY_MS = 3_600_000;

export const FAILED = "FAILED";

export interface Task {
  readonly recordId: string;
  readonly leaving: "left" | "blocked" | null;
  readonly creating: boolean;
  readonly attempts?: number;
}

/** The tasks that the people of the records `$2` should have: one if they need anything, and those that they have. */
const CALLED_FOR = `select member.principal_id as "recordId", ${LEAVING} as leaving, coalesce(task.creating, false) as creating
  from (select distinct record.canonical_id from unnest($2::uuid[]) id,
        ${rowsOf(EVERYTHING, "principal", "record", "record.principal_id = id")}) person,
    ${rowsOf(EVERYTHING, "identity_hub", "canonical", "canonical.principal_id = person.canonical_id")},
    ${membersOf(EVERYTHING, "canonical.principal_id")}
    left join ${rowsOf(EVERYTHING, "provision_task", "task", "(task.service, task.principal_id) = ($1, member.principal_id)")} on true
  where task.service is not null or (member.principal_id = canonical.principal_id and ${HAS_NEEDS})`;

const ADD = `insert into identity.provision_task (service, principal_id, leaving) select $1, "recordId", leaving from (${CALLED_FOR}) called
  on conflict (service, principal_id) do update set leaving = excluded.leaving, due_at = now(), attempts = 0 returning leaving`;

const DUE = "from identity.provision_task where service = $1 and due_at <= now()";

export class Tasks {
  private readonly sql: Sql;
  private readonly cursor: FeedCursor;

  constructor(
    private readonly acting: Acting,
    private readonly service: string,
    private readonly signal?: AbortSignal,
  ) {
    this.sql = acting.hub.database.sql;
    this.cursor = new FeedCursor("provision_target", "service", service);
  }

  /** Cheap enough to ask every second. */
  async hasWork(): Promise<boolean> {
    const paused = "select from identity.provision_target where service = $1 and retry_after > now()";
    if ((await this.query(paused)).length > 0) return false;
    return (await this.cursor.read(this.acting, 1))?.events.length !== 0 || (await this.next(true)) !== undefined;
  }

  /** Looks at everyone the first time, or if `anew`. */
  async start(anew: boolean): Promise<void> {
    await this.query("insert into identity.provision_target (service) values ($1) on conflict do nothing");
    if (anew) await this.query("update identity.provision_target set position = null where service = $1");
    else if (await this.cursor.read(this.acting, 1)) return;
    const head = await lineageFeedHead(this.acting);
    for await (const ids of this.everyone()) await this.add(ids);
    await this.cursor.start(this.acting, head);
  }

  /** What `start` would leave to do, leavers first. Writes nothing. */
  async foresee(): Promise<Task[]> {
    const tasks: Task[] = [];
    for await (const ids of this.everyone()) tasks.push(...(await this.query<Task>(CALLED_FOR, ids)));
    return tasks.sort((a, b) => Number(b.leaving !== null) - Number(a.leaving !== null));
  }

  /** Reads the feed until it tells of no more leavers, so that those of one change are counted together. True if a task changed. */
  async catchUp(): Promise<boolean> {
    let changed = false;
    for (let more = true; more; ) {
      const { position = "", events = [] } = (await this.cursor.read(this.acting, limits.pageSize)) ?? {};
      const last = events.at(-1);
      if (!last) break;
      // A merge and an unmerge change the canonical record's needs too.
      const ids = events.flatMap(({ personId, payload }) => [
        personId,
        (payload as { canonicalId?: string }).canonicalId ?? personId,
      ]);
      const added = await this.add(ids);
      await this.cursor.advance(this.sql, position, last.id);
      changed ||= added.length > 0;
      more = events.length === limits.pageSize || added.some(({ leaving }) => leaving);
    }
    return changed;
  }

  add(recordIds: readonly string[]): Promise<Pick<Task, "leaving">[]> {
    return this.query(ADD, [...new Set(recordIds)]);
  }

  /** Leavers go first. */
  async next(withRetries: boolean): Promise<Task | undefined> {
    const first = `select principal_id as "recordId", leaving, creating, attempts ${DUE} and ($2 or attempts = 0)
      order by leaving is null, due_at limit 1`;
    return (await this.query<Task>(first, withRetries))[0];
  }

  /** The note stays with the record that the user is made for, whatever is merged or unmerged meanwhile. */
  async noteCreating(recordId: string, creating: boolean): Promise<void> {
    await this.query(
      `insert into identity.provision_task (service, principal_id, creating) values ($1, $2, $3)
       on conflict (service, principal_id) do update set creating = $3`,
      recordId,
      creating,
    );
  }

  /** Ends the task, or puts it off because of a problem: `FAILED`, or the code of a conflict. */
  async settle({ recordId, attempts = 0 }: Task, problem: string | null): Promise<void> {
    const own = "where service = $1 and principal_id = $2";
    if (problem === null) return void (await this.query(`delete from identity.provision_task ${own}`, recordId));
    await this.query(
      `update identity.provision_task set problem = $3, attempts = attempts + 1, due_at = now() + $4 * interval '1 millisecond' ${own}`,
      recordId,
      problem,
      problem === FAILED ? backoffMs(attempts + 2, LONGEST_RETRY_MS) : CONFLICT_RETRY_MS,
    );
  }

  /** Without a problem, notes that the target works. */
  async noteOutage(problem: string | null, pauseMs: number | null = null): Promise<void> {
    await this.query(
      `update identity.provision_target set problem = $2, retry_after = now() + $3 * interval '1 millisecond'
       where service = $1 and (problem is not null or $2::text is not null)`,
      problem,
      pauseMs,
    );
  }

  private async *everyone(): AsyncGenerator<string[]> {
    const page = `select principal_id as id, canonical_id = principal_id as "isCanonical" from identity.principal
      where principal_id > $1 order by principal_id limit ${AT_ONCE}`;
    for (let after: string | undefined = "00000000-0000-0000-0000-000000000000"; after; ) {
      const records: { id: string; isCanonical: boolean }[] = await this.sql.query(page, [after]);
      yield records.flatMap(({ id, isCanonical }) => (isCanonical ? id : []));
      after = records[AT_ONCE - 1]?.id;
    }
  }

  private query<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    this.signal?.throwIfAborted();
    return this.sql.query<Row>(text, [this.service, ...values]);
  }
}
