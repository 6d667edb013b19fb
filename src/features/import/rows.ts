// The rows of delimited text or of a worksheet, one at a time and within the limits.
import { finished } from "node:stream/promises";
import { TextDecoder } from "@exodus/bytes/encoding.js";
import { CsvError, parse } from "csv-parse";
import { limits } from "../../kernel/limits.js";
import { problem } from "./problems.js";
import { type Rejected, rejected } from "./report.js";
import type { Worksheet } from "./workbook.js";

/** Rows are counted from 1. `numeric` says which cells a workbook holds as numbers. */
export type Visit = (cells: readonly string[], row: number, numeric?: readonly boolean[]) => void;

/** Visits the rows up to `lastRow`, apart from empty lines. */
export type Rows = (visit: Visit, lastRow?: number) => Promise<void>;

export const TOP_ROWS = 100;
const CHUNK_BYTES = 64 * 1024;

function tooLong(row: number): Rejected {
  return rejected(problem("ROW_TOO_LONG", { cells: limits.importColumns, limit: limits.importRowLength }), row);
}

function tooMany(): Rejected {
  return rejected(problem("TOO_MANY_ROWS", { limit: limits.importRows, cells: limits.importCells }));
}

function withinLimits(visit: Visit): Visit {
  let count = 0;
  return (cells, row, numeric) => {
    count += cells.length;
    if (row > limits.importRows || count > limits.importCells) throw tooMany();
    const length = cells.reduce((sum, cell) => sum + cell.length, 0);
    if (cells.length > limits.importColumns || length > limits.importRowLength) throw tooLong(row);
    visit(cells, row, numeric);
  };
}

/** The text is decoded and parsed a piece at a time, so that an endless row is refused before it fills the memory. */
export function delimitedRows(bytes: Buffer, encoding: string, delimiter: string): Rows {
  return async (visit, lastRow = Infinity) => {
    const checked = withinLimits(visit);
    const decoder = new TextDecoder(encoding);
    const rowsRead = (): number => parser.info.records + parser.info.empty_lines;
    const parser = parse({
      delimiter,
      record_delimiter: ["\r\n", "\n", "\r"],
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_empty_lines: true,
      on_record: (cells) => void (rowsRead() <= lastRow && checked(cells, rowsRead())),
    });
    let rowLength = 0;
    for (let at = 0; at < bytes.length && rowsRead() < lastRow && !parser.errored; at += CHUNK_BYTES) {
      const before = rowsRead();
      const text = decoder.decode(bytes.subarray(at, at + CHUNK_BYTES), { stream: at + CHUNK_BYTES < bytes.length });
      parser.write(text);
      rowLength = rowsRead() === before ? rowLength + text.length : 0;
      if (rowLength > limits.importRowLength) parser.destroy(tooLong(before + 1));
      if (rowsRead() > limits.importRows) parser.destroy(tooMany());
    }
    await finished(parser.end().resume()).catch((error: unknown) => {
      // The parser's own message may quote a cell, and that cell may be a password.
      throw error instanceof CsvError ? rejected(problem("BAD_QUOTES"), rowsRead() + 1) : error;
    });
  };
}

function textOf(value: string | number = ""): string {
  // A spreadsheet keeps 15 digits, so a longer number is shown as rounded.
  return typeof value === "number" && Math.abs(value) >= 1e15 ? value.toExponential() : String(value);
}

export function worksheetRows({ rows }: Worksheet): Rows {
  // A workbook leaves out the empty cells at a row's end. What lies beyond the first rows' columns has no header.
  const widths = Array.from({ length: TOP_ROWS }, (_, at) => Number(Object.keys(rows[at] ?? {}).at(-1) ?? -1) + 1);
  const width = Math.min(Math.max(...widths), limits.importColumns + 1);
  return async (visit, lastRow = Infinity) => {
    const checked = withinLimits(visit);
    for (const [index, cells] of Object.entries(rows)) {
      const row = Number(index) + 1;
      if (!(row >= 1)) throw rejected(problem("BAD_WORKBOOK"));
      if (row > lastRow) return;
      const values = Array.from({ length: width }, (_, at) => cells[at]);
      checked(
        values.map(textOf),
        row,
        values.map((value) => typeof value === "number"),
      );
    }
  };
}
