// Brings the posts that a source gave in line with its file. Posts that someone else gave stay, and so does their being primary.
import type { Sql } from "../../db/sql.js";
import { addDays, type Day } from "../../kernel/day.js";
import {
  Chart,
  isCancelled,
  lastDayOf,
  lockOrganisation,
  POST_COLUMNS,
  PostBook,
  type PostState,
  placingOn,
  type UnitState,
} from "../organisation/index.js";
import { lastDayAtWork } from "./dated-rows.js";
import { FileUnits } from "./file-units.js";
import type { Change } from "./report.js";
import type { Source } from "./saved-sources.js";
import type { StaffRow } from "./staff-list.js";

export class PostPlan {
  private readonly book = new PostBook();
  private readonly byRecord = new Map<string, PostState[]>();
  private readonly day: Day;
  /** The day on which new posts and units begin. On a source's first list they began before the hub knew. */
  private readonly since: Day | null;
  private readonly units: FileUnits;
  private readonly unitsById: Map<string, UnitState>;

  private constructor(
    private readonly source: Source,
    private readonly chart: Chart,
    stored: readonly PostState[],
    rows: readonly StaffRow[],
    private readonly today: Day,
    effective: Day | undefined,
  ) {
    for (const post of stored) this.byRecord.set(post.recordId, [...(this.byRecord.get(post.recordId) ?? []), post]);
    this.day = effective ?? today;
    this.since = effective ?? (stored.some((post) => post.source === source.name) ? today : null);
    this.units = new FileUnits(
      chart,
      this.day,
      this.since,
      rows.flatMap((row) => (row.left && !row.waits ? [] : (row.posts ?? []))),
    );
    this.unitsById = new Map([...chart.byCode.values()].map((unit) => [unit.id, unit]));
  }

  /** `recordIds` is given where the rows can be nobody else's. */
  static async load(
    sql: Sql,
    source: Source,
    rows: readonly StaffRow[],
    today: Day,
    flags: { effective?: Day; dryRun?: boolean },
    recordIds?: readonly string[],
  ): Promise<PostPlan> {
    if (!flags.dryRun) await lockOrganisation(sql);
    const posts = await sql.query<PostState>(
      `select ${POST_COLUMNS} from identity.org_post post
       where (source = $1 or realm_key = $2 and is_primary) and not isempty(days) and ($3::uuid[] is null or principal_id = any ($3))`,
      [source.name, source.realmKey, recordIds],
    );
    return new PostPlan(source, await Chart.load(sql, source.realmKey), posts, rows, today, flags.effective);
  }

  /** Plans one row's posts, and says what changes. */
  follow(row: StaffRow, recordId: string, hasLeft: boolean): Pick<Change, "field" | "from" | "to">[] {
    const { book, day } = this;
    const all = this.byRecord.get(recordId) ?? [];
    const isCurrent = (post: PostState): boolean =>
      !post.ended && lastDayOf(post) >= day && (post.holdsFrom ?? day) <= day;
    const own = all.filter((post) => post.source === this.source.name && isCurrent(post));
    const leaves = lastDayAtWork(row);
    if (leaves !== undefined) for (const post of own) book.update(post, { leavesOn: leaves });
    const wanted = hasLeft ? [] : row.posts;
    if (wanted === undefined) return [];

    const isFirst = !all.some((post) => post.started);
    const start = row.joined && (isFirst || row.waits) ? row.joined : all.length > 0 ? day : this.since;
    const otherIsPrimary = all.some(
      (post) => post.primary && post.source !== this.source.name && !isCancelled(post) && lastDayOf(post) >= day,
    );
    const missing = wanted.flatMap((given, place) => {
      const unit = this.units.unitOf(given);
      this.unitsById.set(unit.id, unit);
      const from = unit.from !== null && (start ?? "") < unit.from ? unit.from : start;
      const post = { unitId: unit.id, title: given.title, primary: place === 0 && !otherIsPrimary, from, to: unit.to };
      const at = own.findIndex((one) => isSame(one, post));
      if (at < 0) return post;
      book.makeWay(own.splice(at, 1)[0] as PostState, all, day);
      return [];
    });

    for (const post of own) if (lastDayOf(post) >= day) book.update(post, { to: addDays(day, -1) });
    const added = missing.map((post) => {
      const before = own.find(({ unitId }) => unitId === post.unitId);
      const { name: source, realmKey } = this.source;
      const holdsFrom = day > this.today ? day : null;
      const title = post.title === undefined ? (before?.title ?? null) : post.title;
      return book.add({ ...post, title, recordId, realmKey, head: false, source, leavesOn: leaves, holdsFrom }, all);
    });
    if (added.length > 0) this.byRecord.set(recordId, [...all, ...added]);
    return own.length + added.length > 0
      ? [{ field: "posts", from: this.describe(own), to: this.describe(added) }]
      : [];
  }

  /** For someone who will not be joining after all. */
  cancelUnstarted(recordId: string): void {
    for (const post of this.byRecord.get(recordId) ?? []) {
      if (post.source === this.source.name && !post.started && post.from)
        this.book.update(post, { to: addDays(post.from, -1) });
    }
  }

  async save(sql: Sql): Promise<void> {
    await this.chart.save(sql);
    await this.book.save(sql, this.today);
  }

  private describe(posts: readonly PostState[]): string | null {
    const nameOf = ({ unitId }: PostState): string => {
      const unit = this.unitsById.get(unitId);
      return unit ? placingOn(unit, this.day).name : unitId;
    };
    return posts.map((post) => [nameOf(post), post.title ?? []].flat().join(" ")).join(", ") || null;
  }
}

/** A post that has not begun is another one if its first day has changed. */
function isSame(
  held: PostState,
  wanted: Pick<PostState, "unitId" | "primary" | "from"> & { title: string | null | undefined },
): boolean {
  const hasTitle = wanted.title === undefined || wanted.title === held.title;
  return (
    held.unitId === wanted.unitId &&
    held.primary === wanted.primary &&
    hasTitle &&
    (held.started === true || held.from === wanted.from)
  );
}
