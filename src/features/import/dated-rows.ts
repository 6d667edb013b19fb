// What a row's dates mean on a given day, and what has to wait for a later one.

import type { Sql } from "../../db/sql.js";
import type { Clock } from "../../kernel/clock.js";
import { addDays, type Day } from "../../kernel/day.js";
import {
  CHANGE_COLUMNS,
  type DeferredRow,
  type NewChange,
  ROW_COLUMNS,
  type ScheduledChange,
} from "../schedule/index.js";
import type { RowState } from "./row-state.js";
import type { StaffList, StaffRow } from "./staff-list.js";

export type Waiting = ScheduledChange & DeferredRow;

/** A leaving day before the first day is that of an earlier employment. */
export function lastDayAtWork({ joined, leaves }: StaffRow): Day | null | undefined {
  return joined && leaves && leaves < joined ? null : leaves;
}

/** Someone who is at work already is not sent home by a first day that is still to come. */
export function onDay(
  row: StaffRow,
  state: Readonly<RowState> | undefined,
  day: Day,
  { headers }: Pick<StaffList, "headers">,
): StaffRow {
  if (row.keepsVote) return { ...row, left: state?.hasLeft ?? undefined, waits: state?.absent, joined: undefined };
  if (row.left || (row.joined === undefined && row.leaves === undefined)) return row;
  const leaves = lastDayAtWork(row);
  if (leaves && leaves < day) return { ...row, left: true };
  if (row.joined && row.joined > day && (state === undefined || state.hasLeft))
    return { ...row, left: true, waits: true };
  return leaves !== undefined && headers.left === undefined ? { ...row, left: false } : row;
}

export function loadWaiting(sql: Sql, source: string, linkIds?: readonly string[]): Promise<Waiting[]> {
  return sql.query(
    `select ${CHANGE_COLUMNS}, ${ROW_COLUMNS} from identity.scheduled_change change
     where source = $1 and ($2::uuid[] is null or principal_id = any (array(select principal_id from identity.import_row where link_id = any ($2))))`,
    [source, linkIds],
  );
}

/** Brings the changes that a source has scheduled in line with its file. */
export class Deferrals {
  readonly added: (Omit<NewChange, "zone" | "belongsTo"> & { readonly of: StaffRow })[] = [];
  readonly dropped = new Map<Waiting, StaffRow | null>();
  /** The rows that get a last day, or an earlier one than they had. */
  readonly leavingSooner: StaffRow[] = [];
  private readonly waiting = new Map<string, Waiting>();

  constructor(
    private readonly source: string,
    private readonly clock: Clock,
    private readonly stored: readonly Waiting[],
  ) {
    for (const one of stored) if (one.waitsFor !== "effective") this.waiting.set(one.linkId + one.waitsFor, one);
  }

  /** `row` is as of today. A date that has changed moves its change, and one that is blank or past cancels it. */
  followDates(row: StaffRow, state: Readonly<RowState>, hasLeaverColumn: boolean): void {
    const { id, joined, waits } = row;
    if (joined !== undefined || (row.left && !waits)) {
      const arriving = { ...row, waits: undefined, leaves: undefined, left: hasLeaverColumn ? false : undefined };
      this.set(row, state, "joined", waits && joined ? joined : null, arriving);
    }
    const leaves = lastDayAtWork(row);
    if (leaves !== undefined) {
      this.set(row, state, "leaves", leaves && (waits || !row.left) ? addDays(leaves, 1) : null, {
        row: 1,
        id,
        left: true,
      });
    }
  }

  /** Someone whom a complete list no longer has will not be joining. */
  dropJoiners(isListed: (linkId: string) => boolean): void {
    for (const one of this.stored) if (one.waitsFor === "joined" && !isListed(one.linkId)) this.dropped.set(one, null);
  }

  /** A list for a day takes the place of an earlier list for the same day. */
  replaceList(day: Day, rows: readonly (readonly [StaffRow, Readonly<RowState>, status: NewChange["status"]])[]): void {
    const at = this.clock.startOf(day);
    for (const one of this.stored) if (one.waitsFor === "effective" && one.at === at) this.dropped.set(one, null);
    for (const [row, state, status] of rows) {
      this.add(row, state, { waitsFor: "effective", at, row: textOf({ ...row, keepsVote: !status }), status });
    }
  }

  private set(
    row: StaffRow,
    state: Readonly<RowState>,
    waitsFor: "joined" | "leaves",
    day: Day | null,
    later: StaffRow,
  ): void {
    const stored = this.waiting.get(state.linkId + waitsFor);
    const wanted = day && { waitsFor, at: this.clock.startOf(day), row: textOf(later) };
    if (stored && wanted && stored.at === wanted.at && stored.row === wanted.row && !stored.failure) return;
    if (stored) this.dropped.set(stored, row);
    if (!wanted) return;
    this.add(row, state, { ...wanted, status: waitsFor === "joined" ? "active" : "inactive" });
    if (waitsFor === "leaves" && (!stored || wanted.at < stored.at)) this.leavingSooner.push(row);
  }

  private add(row: StaffRow, { recordId, linkId }: Readonly<RowState>, change: Partial<NewChange>): void {
    this.added.push({ ...change, recordId, linkId, source: this.source, of: row });
  }
}

/** Posts carry their own dates. A row's number changes from file to file, and only 0, for an absent one, means anything. */
function textOf(row: StaffRow): string {
  return JSON.stringify({ ...row, row: Math.min(row.row, 1), posts: undefined });
}
