// One row of a source, as checked values.
import type { Day } from "../../kernel/day.js";

/** `path` is empty where the file gives only the unit's code. */
export interface RowPost {
  readonly row: number;
  readonly path: readonly string[];
  readonly code: string | null;
  readonly title: string | null | undefined;
  readonly head?: boolean | undefined;
  /** Its own first and last day, where the file gives them. */
  readonly from?: Day;
  readonly to?: Day;
  /** The file says that it is not the primary one. */
  readonly isOther?: true;
}

/** A field is undefined where the file does not say, and null where the cell is blank. */
export interface StaffRow {
  readonly row: number;
  readonly id: string;
  readonly name?: string | null;
  readonly familyName?: string | null;
  readonly givenName?: string | null;
  readonly reading?: string | null;
  readonly email?: string | null;
  readonly phone?: string | null;
  /** Their id in the source, or their address. */
  readonly manager?: string | null;
  readonly attributes?: Readonly<Record<string, string | null>>;
  /** The word with which it says that they are at work, if it has one. */
  readonly atWork?: string | undefined;
  readonly login?: string | null;
  readonly left?: boolean;
  readonly formerName?: string | null;
  /** By provider, without those of which the row says nothing. It is set once the whole column has been read. */
  evidence?: Readonly<Record<string, string | null>>;
  /** The primary one first. They are set once the whole column has been read. */
  posts?: RowPost[];
  /** The first day at work, and the last. They are set once the whole column has been read. */
  joined?: Day | null;
  leaves?: Day | null;
  rehired?: Day | null;
  /** It stands for an id that a complete list lacks. */
  readonly absent?: boolean;
  /** It says nothing of leaving, not even by being listed. */
  readonly keepsStay?: boolean;
  /** Set on a new row whose id the hub chooses: that of its record. Until then `id` only tells it from other rows. */
  readonly takesRecordId?: boolean;
}
