// Reads a file into checked rows. Columns that are no field's go no further than this.

import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { limits } from "../../kernel/limits.js";
import { clean } from "./cells.js";
import { findLayout, type Layout } from "./columns.js";
import { headerKey } from "./header-key.js";
import { FIELDS, type Field, isPassword } from "./headers.js";
import { type Problem, problem } from "./problems.js";
import type { ReadOptions } from "./read-options.js";
import { type Finding, finding, Rejected, rejected } from "./report.js";
import { type Locale, RowReader } from "./row-reader.js";
import { blankShape, describeLayout, type FileShape } from "./shape.js";
import { readBytes, readSheets } from "./sheet.js";
import type { RowPost, StaffRow } from "./staff-row.js";
import { UnreadColumns } from "./unread.js";

export type { StaffRow };

export interface StaffList {
  readonly rows: readonly StaffRow[];
  /** The header of each field that the file has. */
  readonly headers: Readonly<Partial<Record<Field, string>>>;
  /** The header of each provider of evidence, and of each attribute. */
  readonly evidence?: Readonly<Record<string, string>>;
  readonly ignored: readonly string[];
  /** Whether slashes in its units were read as parting levels. */
  readonly hasPaths: boolean;
  readonly warnings: readonly Finding[];
  /** The product whose export the file is, where the hub knows it. */
  readonly product?: string;
  /** SHA-256 of the file. */
  readonly digest: string;
}

const MAX_ERRORS = 100;
const TOTAL = /^((grand |sub)?totals?|sum|[合小総]?計)\s*:?$/i;
const LIKE_AN_ID = /^(?=.*\d)[!-~]+$/;

const VALUES = ["id", "name", "reading", "email", "phone", "login", "left", "formerName", "joined", "leaves"] as const;

/** Rows of one id that differ only in their posts are one person's several posts. */
function oneRowEach(rows: readonly StaffRow[], column: string | null, { errors, warnings }: RowReader): StaffRow[] {
  const byId = new Map<string, StaffRow>();
  const keyOf = ({ path, code, title, from, to }: RowPost): string => JSON.stringify([path, code, title, from, to]);
  const weightOf = ({ posts: [post] = [] }: StaffRow): string => `${post?.isOther ? 0 : 1} ${post?.to ?? "~"}`;
  const seen = new Map<string, Set<string>>();
  for (const staff of rows) {
    const { row, id } = staff;
    const first = byId.get(id);
    if (!first) {
      if (id !== "") byId.set(id, staff);
      continue;
    }
    const keys = seen.get(id) ?? new Set(first.posts?.map(keyOf));
    seen.set(id, keys);
    const more = staff.posts?.filter((post) => !keys.has(keyOf(post)) && keys.add(keyOf(post))) ?? [];
    if (VALUES.some((field) => first[field] !== staff[field]) || !isDeepStrictEqual(first.evidence, staff.evidence))
      errors.push(finding(problem("REPEATED_ID", { id, otherRow: first.row }), row, column));
    else if (more.length === 0 || !first.posts)
      warnings.push(finding(problem("REPEATED_ROW", { otherRow: first.row }), row, column));
    else if (keys.size > limits.rowsPerPerson)
      throw rejected(problem("TOO_MANY_POSTS", { limit: limits.rowsPerPerson }), row, column);
    else {
      // The manager and the attributes are those of the row with the primary post that lasts longest.
      const [main, posts] =
        weightOf(staff) > weightOf(first) ? [staff, [...more, ...first.posts]] : [first, [...first.posts, ...more]];
      byId.set(id, { ...main, row: first.row, posts: posts.sort((a, b) => Number(!b.isOther) - Number(!a.isOther)) });
    }
  }
  return [...byId.values()];
}

async function readRows(layout: Layout, reader: RowReader, unread: UnreadColumns): Promise<StaffRow[]> {
  const { headers, columns } = layout;
  const [idColumn = 0] = columns.id;
  const column = headers[idColumn] ?? null;
  const width = headers.findLastIndex(Boolean) + 1;
  // Empty cells may be left off a row's end, but not where a lost cell could shift a password into a field.
  const hasPassword = headers.some(isPassword);
  const fewestCells = hasPassword ? width : Math.min(width, 2);
  const valueColumns = [...columns.name, ...columns.reading, ...columns.email, ...columns.login];
  const rows: StaffRow[] = [];
  const { errors, warnings } = reader;
  let firstRow: { row: number; cells: number } | undefined;
  let numericIdRow: number | undefined;

  await layout.sheet.forEach((raw, row, numeric) => {
    if (errors.length >= MAX_ERRORS) {
      throw new Rejected([...errors, finding(problem("TOO_MANY_ERRORS"), row)]);
    }
    const cells = raw.map(clean);
    if (row <= layout.row || !cells.some(Boolean) || cells[idColumn] === column) return;
    if (TOTAL.test(cells[idColumn] || (cells[0] ?? ""))) {
      warnings.push(finding(problem("TOTAL_ROW"), row, column));
      return;
    }
    if (cells.length < fewestCells || cells.slice(headers.length).some(Boolean)) {
      errors.push(finding(problem("CELLS_UNLIKE_HEADER", { expected: headers.length, cells: cells.length }), row));
      return;
    }
    const filled = cells.filter(Boolean);
    const isLone = filled.length === 1 && valueColumns.length > 0 && !valueColumns.some((at) => cells[at]);
    if (isLone && !reader.options.ofAccounts && !LIKE_AN_ID.test(filled.join().normalize("NFKC"))) {
      warnings.push(finding(problem("NOTE_ROW"), row));
      return;
    }
    // A separator in a password shifts its second half into the next column, unnoticed if the row ends in a blank.
    firstRow ??= { row, cells: cells.length };
    if (hasPassword && cells.length !== firstRow.cells) {
      const lengths = { otherRow: firstRow.row, expected: firstRow.cells, cells: cells.length };
      errors.push(finding(problem("CELLS_UNLIKE_ROW", lengths), row));
      return;
    }
    if (numeric?.[idColumn]) numericIdRow ??= row;
    unread.see(cells);
    rows.push(reader.read(cells, row));
  });

  reader.readDates();
  reader.readEvidence();
  reader.posts.finish();
  const people = oneRowEach(rows, column, reader);
  reader.addRepeated();
  const unreadProblem = unread.problem();
  if (unreadProblem) errors.push(finding(unreadProblem, layout.row));
  if (errors.length > 0) throw new Rejected(errors.sort((a, b) => (a.row ?? 0) - (b.row ?? 0)).slice(0, MAX_ERRORS));
  if (numericIdRow !== undefined) warnings.push(finding(problem("NUMERIC_IDS"), numericIdRow, column));
  return people;
}

/** Tells of the columns that seem to matter, but are not read. */
function checkHeader({ headers, columns, row, passedOver }: Layout, options: ReadOptions, reader: RowReader): void {
  const warn = (what: Problem, column?: string): number => reader.warnings.push(finding(what, row, column));
  for (const [field, names] of passedOver) warn(problem("FIELD_NOT_READ", { field, headers: names }));
  if (columns.title.length > 0 && options.map?.title && columns.unit.length + columns.unit_code.length === 0) {
    warn(problem("TITLE_WITHOUT_UNIT"));
  }
  for (const header of Object.keys(options.words ?? {})) {
    if (headers.some((other) => headerKey(other) === headerKey(header))) continue;
    (options.strict ? reader.errors : reader.warnings).push(finding(problem("NO_STATUS_COLUMN", { header }), row));
  }
}

/** Bytes pass for many encodings, so a guess counts only where it turns a header into one that the hub knows. */
function checkEncoding({ sheet, headers, columns }: Layout, rows: readonly StaffRow[], { warnings }: RowReader): void {
  const isAscii = (text: string | null | undefined): boolean => /^[ -~]*$/.test(text ?? "");
  if (
    !sheet.guessedEncoding ||
    !Object.values(columns)
      .flat()
      .every((at) => isAscii(headers[at]))
  )
    return;
  for (const row of rows) {
    const field = (["id", "name", "reading", "email", "login"] as const).find((one) => !isAscii(row[one]));
    if (field === undefined) continue;
    if (warnings.some((warning) => warning.row === row.row && warning.code === "MISREAD_NAME")) return;
    const guess = problem("ENCODING_GUESSED", { encoding: sheet.guessedEncoding, text: String(row[field]) });
    warnings.push(finding(guess, row.row, headers[columns[field][0] ?? 0]));
    return;
  }
}

/** `file` is a path, or the bytes themselves. `shape` is filled in as far as the reading gets, even if it then fails. */
export async function readStaffList(
  file: string | Buffer,
  options: ReadOptions = {},
  encodingWasSaved = false,
  locale: Locale = { phoneRegion: "JP", timeZone: "Asia/Tokyo" },
  shape: FileShape = blankShape(),
): Promise<StaffList> {
  const bytes = typeof file === "string" ? await readBytes(file) : file;
  const all = await readSheets(bytes, options.encoding, encodingWasSaved);
  shape.sheets = all.flatMap((sheet) => sheet.name ?? []);
  const sheets = all.filter((sheet) => options.sheet === undefined || (sheet.name ?? options.sheet) === options.sheet);
  if (sheets.length === 0) throw rejected(problem("NO_SHEET", { text: options.sheet ?? "" }));
  const layout = findLayout(sheets, options, (guess) => Object.assign(shape, describeLayout(guess)));
  Object.assign(shape, describeLayout(layout));
  const { headers, columns } = layout;
  const reader = new RowReader(layout, options, locale, shape.words);
  checkHeader(layout, options, reader);
  const unread = new UnreadColumns(layout, options);
  const rows = await readRows(layout, reader, unread);
  checkEncoding(layout, rows, reader);
  const used = FIELDS.filter((field) => columns[field].length > 0);
  return {
    rows,
    headers: Object.fromEntries(used.map((field) => [field, columns[field].map((at) => headers[at]).join(" + ")])),
    evidence: { ...options.evidence, ...options.attributes },
    ignored: unread.headers,
    hasPaths: reader.posts.hasPaths,
    warnings: reader.warnings,
    product: layout.knownExport?.product,
    digest: hash("sha256", bytes),
  };
}
