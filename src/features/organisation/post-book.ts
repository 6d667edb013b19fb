// Posts as a writer holds them: changed in memory, and saved together.
import { randomUUID } from "node:crypto";
import type { Sql } from "../../db/sql.js";
import { addDays, type Day } from "../../kernel/day.js";
import { explainRule } from "./chart.js";

export interface PostState {
  readonly id: string;
  readonly recordId: string;
  readonly unitId: string;
  readonly realmKey: string;
  readonly title: string | null;
  readonly primary: boolean;
  head: boolean;
  /** The day from which it heads its unit, where it was marked later than it began. */
  headFrom?: Day | null;
  readonly from: Day | null;
  to: Day | null;
  /** The source that gave it. A post ends on the earlier of `to` and `leavesOn`, its holder's last day. */
  readonly source?: string | null;
  leavesOn?: Day | null;
  readonly started?: boolean;
  readonly ended?: boolean;
}

/** Before, and after, every day. */
const [ALWAYS, NEVER] = ["", "~"];
const ROWS_PER_STATEMENT = 5_000;

/** The columns of a `PostState`, from the row `post`. */
export const POST_COLUMNS = `post.post_id as id, post.principal_id as "recordId", post.unit_id as "unitId", post.realm_key as "realmKey", post.title,
  post.is_primary as "primary", post.is_head as head, post.first_day::text as "from", post.last_day::text as "to", post.source,
  post.leaves_on::text as "leavesOn", post.head_from::text as "headFrom", post.started, post.ended`;

const GIVEN = `json_to_recordset($1) given (id uuid, "recordId" uuid, "unitId" uuid, "realmKey" text, title text, "primary" boolean,
  head boolean, "from" date, "to" date, source text, "leavesOn" date, "headFrom" date)`;
const UPDATE = `update identity.org_post set (last_day, leaves_on, is_head, head_from) = (
    select * from jsonb_to_record($1::jsonb -> post_id::text) given ("to" date, "leavesOn" date, head boolean, "headFrom" date))
  where post_id = any (array(select jsonb_object_keys($1)::uuid))`;
const INSERT = `insert into identity.org_post
  (post_id, principal_id, unit_id, realm_key, title, is_primary, is_head, first_day, last_day, source, leaves_on, head_from)
  select * from ${GIVEN}`;

export function lastDayOf({ to, leavesOn }: PostState): string {
  return [to ?? NEVER, leavesOn ?? NEVER].sort()[0] as string;
}

export function isCancelled(post: PostState): boolean {
  return lastDayOf(post) < (post.from ?? ALWAYS);
}

export function overlaps(a: PostState, b: PostState): boolean {
  return !isCancelled(a) && !isCancelled(b) && (a.from ?? ALWAYS) <= lastDayOf(b) && (b.from ?? ALWAYS) <= lastDayOf(a);
}

/** Tells the triggers which starts and ends have come, for the rest of the transaction. */
export async function setToday(sql: Sql, today: Day): Promise<void> {
  await sql.query("select set_config('identity.today', $1, true)", [today]);
}

export class PostBook {
  readonly added = new Set<PostState>();
  readonly updated = new Set<PostState>();
  private readonly storedEnds = new WeakMap<PostState, string>();

  /** A post that gets its stored end back is no longer updated. */
  update(post: PostState, days: Partial<Pick<PostState, "to" | "leavesOn" | "head" | "headFrom">>): void {
    const ends = (): string => [post.to, post.leavesOn, post.head].join();
    const stored = this.storedEnds.get(post) ?? ends();
    this.storedEnds.set(post, stored);
    Object.assign(post, days);
    if (this.added.has(post) || ends() === stored) this.updated.delete(post);
    else this.updated.add(post);
  }

  /** `others` are the same person's posts. */
  add(given: Omit<PostState, "id">, others: readonly PostState[]): PostState {
    const post = { ...given, id: randomUUID() };
    this.added.add(post);
    this.makeWay(post, others);
    return post;
  }

  /** A primary post ends the earlier one on the day before, and itself ends before one that is dated later. Days before `from` stay. */
  makeWay(post: PostState, others: readonly PostState[], from: Day | null = post.from): void {
    for (const other of post.primary ? others : []) {
      if (other === post || !other.primary || !overlaps({ ...post, from }, other)) continue;
      if (other.from !== null && other.from > (from ?? ALWAYS)) this.update(post, { to: addDays(other.from, -1) });
      else this.update(other, { to: addDays(from ?? "0001-01-02", -1) });
    }
  }

  async save(sql: Sql, today: Day): Promise<void> {
    if (this.added.size + this.updated.size === 0) return;
    await setToday(sql, today);
    // One post may give up the days that another, in a later statement, takes.
    await sql.query("set constraints identity.one_primary_a_day deferred");
    const byId = (posts: readonly PostState[]): object =>
      Object.fromEntries(posts.map(({ id, to, leavesOn, head, headFrom }) => [id, { to, leavesOn, head, headFrom }]));
    for (const [statement, posts, shape] of [
      [UPDATE, [...this.updated], byId],
      [INSERT, [...this.added], (some: readonly PostState[]): object => some],
    ] as const) {
      for (let start = 0; start < posts.length; start += ROWS_PER_STATEMENT) {
        await sql
          .query(statement, [JSON.stringify(shape(posts.slice(start, start + ROWS_PER_STATEMENT)))])
          .catch(explainRule);
      }
    }
  }
}
