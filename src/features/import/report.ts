import { Refusal } from "../../kernel/errors.js";
import type { Problem } from "./problems.js";

/** A warning or an error. Rows are counted as a spreadsheet counts them. */
export interface Finding extends Problem {
  readonly row: number | null;
  /** The header, as the file spells it. */
  readonly column: string | null;
}

/** Rows of the file, apart from `missing`: the known ids that it lacks, and that had not left. */
export type Counts = Readonly<Record<"created" | "updated" | "unchanged" | "missing", number>>;

export interface Change {
  /** Null for a unit, and for an id that a complete list lacks. */
  readonly row: number | null;
  /** Null for a unit or a new person. */
  readonly personId: string | null;
  readonly field: string;
  readonly from: string | null;
  readonly to: string | null;
}

export interface ImportReport extends Counts {
  /** In a dry run only. */
  readonly changes?: readonly Change[];
  /** The headers of the columns that were not read. */
  readonly unread?: readonly string[];
  readonly warnings: readonly Finding[];
  readonly errors: readonly Finding[];
}

/** Stops an import, of which nothing is then kept. */
export class Rejected extends Error {
  constructor(readonly errors: readonly Finding[]) {
    super(errors[0]?.message);
  }
}

export function finding(problem: Problem, row: number | null = null, column: string | null = null): Finding {
  return { row, column, ...problem };
}

export function rejected(...what: Parameters<typeof finding>): Rejected {
  return new Rejected([finding(...what)]);
}

/** The report of an import that was refused. Any other error is thrown again. */
export function refusedReport(error: unknown): ImportReport {
  if (!(error instanceof Rejected || error instanceof Refusal)) throw error;
  const errors =
    error instanceof Rejected ? error.errors : [finding({ message: error.message, code: error.code, values: {} })];
  return { created: 0, updated: 0, unchanged: 0, missing: 0, warnings: [], errors };
}
