// Turns a list's rows into what they state, and finds those that say something new, before anyone is loaded.
import { personOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { Chart, lockOrganisation } from "../organisation/index.js";
import {
  ADDRESSES,
  differences,
  lastDayOf,
  nextStay,
  type Says,
  type Statement,
  saysOn,
  stayOn,
} from "../statements/index.js";
import { type ErasedRow, findErasedRows } from "./erased-rows.js";
import { FileUnits } from "./file-units.js";
import { problem } from "./problems.js";
import { type Change, finding, Rejected } from "./report.js";
import { findSource, type Source } from "./saved-sources.js";
import type { StaffList } from "./staff-list.js";
import type { RowPost, StaffRow } from "./staff-row.js";

/** What holds for one run only, and is never saved. */
export interface RunFlags {
  readonly dryRun?: boolean;
  readonly complete?: boolean;
  readonly force?: boolean;
  /** Makes a warning of the brake. Unlike `force`, it passes nothing else. */
  readonly passBrake?: boolean;
  readonly move?: boolean;
  /** Known ids that now stand for someone else. */
  readonly newPerson?: readonly string[];
  /** Known ids whose new name is the same person's. */
  readonly samePerson?: readonly string[];
  /** The day from which the list holds. */
  readonly effective?: Day;
  /** Gets what the run would change, before anything is written. It may throw, to stop the run. */
  readonly onPlan?: ((changes: readonly Change[]) => void) | undefined;
  readonly onProgress?: (done: number, total: number) => void;
}

/** The directory has a name, and no realm or bond. */
export type Writer = Source | (Pick<Source, "name"> & { readonly realmKey?: undefined });

export interface Known extends Pick<Statement, "recordId" | "says" | "later" | "dueOn"> {
  /** It waits for an address or a login id that someone else holds. */
  readonly isPending: boolean;
  readonly id: string;
  /** Loaded for a row that has a leaving, and otherwise only where realms are compared. */
  readonly person: { readonly realmKey: string; readonly active: boolean } | null;
}

type Lists = Pick<Statement, "says" | "later">;

const MAX_ERRORS = 100;

/** A row for an id that a complete list lacks. */
export function absentRow(id: string): StaffRow {
  return { row: 0, id, left: true, absent: true };
}

export function repeatedAddresses(rows: readonly StaffRow[]): Set<string> {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const row of rows)
    for (const field of ADDRESSES) if (row[field]) (seen.has(row[field]) ? repeated : seen).add(row[field]);
  return repeated;
}

export class Survey {
  /** The source's statements, by their ids. */
  readonly known = new Map<string, Known>();
  rows: readonly StaffRow[] = [];
  /** The rows that may change something, with those that a complete list lacks. The others' people are neither loaded nor locked. */
  readonly due: StaffRow[] = [];
  /** How many known ids the list lacks, apart from those that had left. */
  missing = 0;
  /** Known rows whose people are in another realm. They are looked for only with --move or a new realm. */
  readonly elsewhere = new Set<StaffRow>();
  /** The ids of --new-person that their earlier holder still has. */
  readonly retired = new Set<string>();
  erased: readonly ErasedRow[] = [];
  units: FileUnits | null = null;
  /** The day on which new posts and units begin. On a source's first list they began before the hub knew. */
  since: Day | null;
  /** The day as of which the rows are read: today, or that of a later list. */
  readonly day: Day;

  private constructor(
    readonly list: Pick<StaffList, "headers" | "warnings" | "rows"> & Partial<Pick<StaffList, "ignored">>,
    readonly source: Writer,
    readonly flags: RunFlags,
    readonly today: Day,
  ) {
    this.day = flags.effective !== undefined && flags.effective > today ? flags.effective : today;
    this.since = flags.effective ?? today;
  }

  /** `linkIds` limits it to those rows of the source. */
  static async of(
    sql: Sql,
    list: Survey["list"],
    source: Writer,
    flags: RunFlags,
    today: Day,
    linkIds?: readonly string[],
  ): Promise<Survey> {
    const survey = new Survey(list, source, flags, today);
    const { known } = survey;
    const saved = linkIds || source.realmKey === undefined ? null : await findSource(sql, source.name);
    const isMoved = saved !== null && saved.realmKey !== source.realmKey;
    // Another job may change anyone's status.
    const isNewJob =
      saved !== null &&
      source.realmKey !== undefined &&
      (isMoved || saved.bondCode !== source.bondCode || saved.independent !== source.independent);
    const stored = await sql.query<Known>(
      `select l.external_id as id, s.principal_id as "recordId", says, later, due_on::text as "dueOn", gave @? '$.*.pending' as "isPending",
         case when says -> 'stay' ? 'knownAt' or $2 then (
         select json_build_object('realmKey', current_realm_key, 'active', status = 'active') from ${personOf(EVERYTHING, "s.principal_id")}) end as person
       from ${linkIds ? `unnest($3::uuid[]) asked, ${rowsOf(EVERYTHING, "statement", "s", "s.link_id = asked")}` : "identity.statement s"},
         ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.link_id = s.link_id")}
       where s.source = $1 and l.ended_at is null`,
      [source.name, Boolean(flags.move || isMoved), ...(linkIds ? [linkIds] : [])],
    );
    for (const one of stored) known.set(one.id, one);
    // An id that was stored as a spreadsheet had written it is still that row's.
    survey.rows = list.rows.map((row) => {
      const id = known.has(row.id) ? undefined : [`'${row.id}`, `${row.id}.0`].find((one) => known.has(one));
      return id === undefined ? row : { ...row, id };
    });
    survey.checkAtWork();
    const newIds = survey.rows.flatMap(({ id }) => (known.has(id) ? [] : id));
    if (!linkIds) survey.erased = await findErasedRows(sql, source.name, newIds);
    const skipped = new Set(flags.force ? [] : survey.erased.map(({ id }) => id));
    const rows = survey.rows.filter(({ id }) => !skipped.has(id));
    if (source.realmKey !== undefined && rows.some(({ posts }) => posts?.length))
      await survey.loadUnits(sql, source, rows, !linkIds);
    survey.sort(rows, isNewJob, Boolean(flags.move || isMoved));
    return survey;
  }

  /** What the statement says on the list's day. A list for a later day takes the place of an earlier one for that day. */
  heldBy(statement: Lists): Says {
    return statement.later.length === 0 ? statement.says : saysOn(this.withoutOwnList(statement), this.day);
  }

  withoutOwnList<Own extends Lists>(statement: Own): Own {
    return this.day > this.today
      ? { ...statement, later: statement.later.filter(({ from }) => from !== this.day) }
      : statement;
  }

  hadLeft({ id }: StaffRow): boolean {
    const held = this.known.get(id);
    return stayOn(held && this.heldBy(held).stay, this.day).is === "ended";
  }

  hasLeft(row: StaffRow): boolean {
    const held = this.known.get(row.id);
    return stayOn(this.stayOf(row, held && this.heldBy(held)), this.day).is === "ended";
  }

  /** All that the row states, for a statement that says `held`. A blank name keeps the earlier one. */
  offeredBy(row: StaffRow, held: Says | undefined): Says {
    const { source, day, units } = this;
    const stay = this.stayOf(row, held);
    const [hadLeft, hasLeft] = [stayOn(held?.stay, day).is === "ended", stayOn(stay, day).is === "ended"];
    const hasParts = Boolean(row.familyName || row.givenName) || Boolean(row.name && row.name !== held?.name);
    const says: Says = {
      name: row.name ?? undefined,
      reading: row.reading ?? undefined,
      familyName: hasParts ? (row.familyName ?? null) : undefined,
      givenName: hasParts ? (row.givenName ?? null) : undefined,
      formerName: row.formerName,
      email: row.email,
      phone: row.phone,
      login: row.login,
      manager: row.manager,
      stay,
    };
    if (source.realmKey !== undefined && (!hadLeft || !hasLeft || !held?.place)) {
      const { realmKey, bondCode } = (!hadLeft && !this.flags.move && held?.place) || source;
      says.place = { realmKey, bondCode, ...(source.returnLeavers && { returns: true }) };
    }
    // A leaver's units are not made.
    if (row.posts && !(hasLeft && (stay?.left || !stay?.leftOn))) {
      const posts = this.postsOf(row).map((post) => {
        const unitId = units?.unitOf(post).id ?? "";
        const title = post.title === undefined ? held?.posts?.find((one) => one.unitId === unitId)?.title : post.title;
        const { head, from, to } = post;
        return {
          unitId,
          title: title ?? null,
          ...(head !== undefined && { head }),
          ...(from && { from }),
          ...(to && { to }),
        };
      });
      says.posts = posts.length > 0 ? posts : null;
    }
    for (const key in row.attributes) says[`attribute:${key}`] = row.attributes[key];
    for (const provider in row.evidence) says[`evidence:${provider}`] = row.evidence[provider];
    return says;
  }

  stayOf(row: StaffRow, held: Says | undefined): Says["stay"] {
    // A column of last days is a word on leaving too.
    const left = row.left ?? (row.leaves !== undefined && this.list.headers.left === undefined ? false : undefined);
    const cells = { left, joined: row.joined, leaves: row.leaves, absent: row.absent };
    return row.keepsStay
      ? held?.stay
      : nextStay(held?.stay, cells, this.day, this.flags.complete === true, held !== undefined);
  }

  /** Without those that are over, whose units may be gone. */
  private postsOf({ posts = [] }: StaffRow): RowPost[] {
    return posts.filter(({ to }) => (to ?? this.day) >= this.day);
  }

  private checkAtWork(): void {
    const errors = this.rows.flatMap((row) => {
      const lastDay = row.atWork === undefined ? null : lastDayOf(row);
      if (lastDay === null || lastDay >= this.day) return [];
      return finding(
        problem("AT_WORK_AFTER_LAST_DAY", { text: row.atWork ?? "", day: lastDay }),
        row.row,
        this.list.headers.leaves,
      );
    });
    if (errors.length > 0) throw new Rejected(errors.slice(0, MAX_ERRORS));
  }

  private async loadUnits(sql: Sql, source: Source, rows: readonly StaffRow[], isWholeList: boolean): Promise<void> {
    const { effective, dryRun } = this.flags;
    if (!dryRun) await lockOrganisation(sql);
    if (isWholeList && !effective && ![...this.known.values()].some(({ says }) => says.posts)) this.since = null;
    const posts = rows.flatMap((row) => (row.left ? [] : this.postsOf(row)));
    const days = { day: effective ?? this.today, opensOn: this.since, isLater: this.day > this.today };
    const unitsOf = async (only?: Parameters<typeof Chart.load>[2]): Promise<FileUnits> =>
      new FileUnits(await Chart.load(sql, source.realmKey, only), source.name, days, posts);
    // A few rows seldom need the whole chart: only to make or change a unit.
    const few = isWholeList
      ? null
      : await unitsOf({ codes: posts.flatMap(({ code }) => code ?? []), names: posts.flatMap(({ path }) => path) });
    for (const post of posts) few?.unitOf(post);
    this.units = few?.chart.changed.size === 0 ? few : await unitsOf();
  }

  private sort(rows: readonly StaffRow[], looksAtAll: boolean, comparesRealms: boolean): void {
    const { known, flags, day } = this;
    const repeated = repeatedAddresses(rows);
    for (const row of rows) {
      const statement = known.get(row.id);
      const held = statement && this.heldBy(statement);
      // This also makes the row's units, in the order of the file.
      const offered = this.offeredBy(row, held);
      if (!statement || !held) {
        if (offered.place || offered.stay) this.due.push(row);
        continue;
      }
      const saysMore = differences(held, offered) !== null;
      const hasLeft = stayOn(offered.stay, day).is === "ended";
      // A row that says nothing new has been given to its new person already.
      if (saysMore && flags.newPerson?.includes(row.id)) this.retired.add(row.id);
      if (comparesRealms && !hasLeft && statement.person?.realmKey !== this.source.realmKey) this.elsewhere.add(row);
      // Each run tries again, or tells again, what is not as the row says.
      const isOpen =
        ADDRESSES.some((field) => held[`shared:${field}`] || repeated.has(row[field] ?? "")) ||
        statement.isPending ||
        Boolean(held.manager && !held.managerId) ||
        (hasLeft && statement.person?.active === true && !held.place?.returns);
      if (saysMore || isOpen || looksAtAll || this.isOutdated(statement) || (flags.move && this.elsewhere.has(row)))
        this.due.push(row);
    }
    const listed = new Set(this.rows.map(({ id }) => id));
    for (const [id, statement] of known) {
      if (listed.has(id)) continue;
      const { stay } = this.heldBy(statement);
      const { is } = stayOn(stay, day);
      if (is !== "ended" && is !== "waiting") this.missing++;
      // Someone whom a complete list no longer has will not be joining either.
      if (flags.complete && !stay?.left && !stay?.waits && (is !== "ended" || stay?.leftOn))
        this.due.push(absentRow(id));
      else if (looksAtAll || this.isOutdated(statement)) this.due.push({ row: 0, id, keepsStay: true });
    }
  }

  /** Its day has come and no server has settled it yet, or this list replaces what it has for the list's day. */
  private isOutdated({ dueOn, later }: Known): boolean {
    return Boolean(dueOn && dueOn <= this.today) || later.some(({ from }) => from === this.day);
  }
}
