// Reads the cells of the row at hand, and collects what is wrong with them.
import type { Day } from "../../kernel/day.js";
import { BadCell, isFailure, UNCHANGED, withoutNullMarker } from "./cells.js";
import type { Layout } from "./columns.js";
import { type DateReading, orderShownBy, readDate } from "./date-cells.js";
import { type Problem, problem } from "./problems.js";
import type { Finding } from "./report.js";

/** Something that many rows may have in common, and that is told once, with their number. */
interface Repeated extends Finding {
  count: number;
  readonly isError: boolean;
}

export class CellReader {
  readonly errors: Finding[] = [];
  readonly warnings: Finding[] = [];
  cells: readonly string[] = [];
  row = 0;
  private readonly repeated = new Map<string, Repeated>();

  constructor(
    readonly layout: Layout,
    private readonly dateReading: DateReading,
  ) {}

  finding(at: number, problem: Problem): Finding {
    return { row: this.row, column: this.layout.headers[at] ?? null, ...problem };
  }

  tellOnce(at: number, problem: Problem, isError = false): void {
    const key = `${at} ${problem.message}`;
    const repeated = this.repeated.get(key) ?? { ...this.finding(at, problem), count: 0, isError };
    this.repeated.set(key, repeated);
    repeated.count++;
  }

  checked<Value>(at: number, text: string, read: (text: string) => Value): Value | undefined {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      this.errors.push(this.finding(at, error.problem));
      return undefined;
    }
  }

  /** Undefined where the cell says nothing, so that what the hub has stays. */
  text(at: number): string | undefined {
    const text = this.cells[at] ?? "";
    if (!isFailure(text)) return text === UNCHANGED ? undefined : withoutNullMarker(text);
    this.tellOnce(at, problem("ERROR_VALUE", { text }));
    return undefined;
  }

  value<Value>(columns: readonly number[], read: (text: string) => Value): Value | undefined {
    const texts = columns.map((at) => this.text(at));
    if (columns[0] === undefined || texts.includes(undefined)) return undefined;
    return this.checked(columns[0], texts.filter(Boolean).join(" "), read);
  }

  /** How to read the dates of a column with these cells. Most come again and again, and are read once. */
  datesLike(texts: readonly string[], earliest?: Day): (text: string) => Day | null {
    const reading = { ...this.dateReading, order: this.dateReading.order ?? orderShownBy(texts), earliest };
    const read = new Map<string, Day | null>();
    return (text) => (read.has(text) ? read : read.set(text, readDate(text, reading))).get(text) ?? null;
  }

  /** Call it after the last row. */
  addRepeated(): void {
    for (const { count, isError, ...first } of this.repeated.values()) {
      const rows = `${count} row${count === 1 ? "" : "s"}`;
      (isError ? this.errors : this.warnings).push({
        ...first,
        message: `In ${rows}: ${first.message}`,
        values: { ...first.values, rows: count },
      });
    }
  }
}
