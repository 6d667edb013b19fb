// Reads a file into checked rows. Columns that are no field's go no further than this.
import { normalEmail } from "../identifier/email.js";
import { normalOpaqueId } from "../identifier/identifier.js";
import { limits } from "../limits.js";
import { isLongerThan } from "../text.js";
import { FIELDS, type Field, findLayout, isPassword, type Layout, parseMapping } from "./columns.js";
import { type Finding, quote, Rejected, rejected } from "./report.js";
import { readSheets } from "./sheet.js";

/** A field is undefined where the file has no such column, and null where the cell is blank. */
export interface StaffRow {
  readonly row: number;
  readonly id: string;
  readonly name: string | null | undefined;
  readonly reading: string | null | undefined;
  readonly email: string | null | undefined;
  readonly login: string | null | undefined;
  readonly left: boolean | undefined;
}

export interface StaffList {
  readonly rows: readonly StaffRow[];
  /** The header of each field that the file has. */
  readonly headers: Readonly<Partial<Record<Field, string>>>;
  readonly ignored: readonly string[];
  readonly warnings: readonly Finding[];
}

export interface ReadOptions {
  readonly map?: readonly string[];
  readonly encoding?: string;
  readonly sheet?: string;
}

const MAX_ERRORS = 100;
const LEFT =
  /^(d|1|1\.0+|true|t|yes|y|x|on|[○〇◯●✓✔]|はい|有|あり|left|deleted|suspended|disabled|inactive|retired|terminated|(退職|削除)(済み?)?|(使用|利用)?停止中?|無効)$/;
const STAYS = /^(|0|0\.0+|false|f|no|n|off|null|[-ー―‐−]|いいえ|無|なし|active|enabled|(在籍|在職)中?|有効)$/;
const TOTAL = /^((grand |sub)?totals?|sum|[合小総]?計)\s*:?$/i;
const GARBLED = /[\p{Cc}\p{Cs}\uFFFD]/u;

class BadCell extends Error {}

/** Exports write ="0001" to keep a spreadsheet from dropping the zeros. */
function clean(cell: string): string {
  const text = cell.trim();
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1).trim() : text;
}

/** Null for a placeholder. */
function identifier(text: string): string | null {
  if (isLongerThan(text, limits.identifierLength)) {
    throw new BadCell(`An identifier is limited to ${limits.identifierLength} characters.`);
  }
  if (GARBLED.test(text) || /[\p{Cf}\p{Zl}\p{Zp}]/u.test(text)) {
    throw new BadCell(`${quote(text)} holds an invisible or broken character.`);
  }
  if (/^\d(\.\d+E\+?|E\+)\d+$/i.test(text)) {
    throw new BadCell(`${quote(text)} was rounded by a spreadsheet. Format the column as text, and export again.`);
  }
  return normalOpaqueId(text);
}

function readId(text: string): string {
  const id = identifier(text);
  if (id === null) throw new BadCell(text === "" ? "The id is blank." : `${quote(text)} is a placeholder, not an id.`);
  return id;
}

function readName(text: string): string | null {
  if (isLongerThan(text, limits.nameLength)) throw new BadCell(`A name is limited to ${limits.nameLength} characters.`);
  const name = text.replace(/\s*[\t\r\n]\s*/g, " ");
  if (GARBLED.test(name)) throw new BadCell("The name holds a control or broken character. Check --encoding.");
  return name || null;
}

function readEmail(text: string): string | null {
  if (identifier(text) === null) return null;
  const email = normalEmail(text);
  if (email === null) throw new BadCell(`${quote(text)} is not one email address.`);
  return email;
}

function readFlag(text: string): boolean {
  const word = text.normalize("NFKC").toLowerCase();
  if (LEFT.test(word)) return true;
  if (STAYS.test(word)) return false;
  throw new BadCell(`${quote(text)} is not a flag. Write 1 for someone who has left, and 0 or nothing otherwise.`);
}

function readRow({ headers, columns }: Layout, cells: readonly string[], row: number, errors: Finding[]): StaffRow {
  function read<Value>(at: readonly number[], reader: (text: string) => Value): Value | undefined {
    if (at[0] === undefined) return undefined;
    try {
      return reader(at.flatMap((column) => cells[column] || []).join(" "));
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      errors.push({ row, column: headers[at[0]] ?? null, message: error.message });
      return undefined;
    }
  }
  const flags = columns.left.map((column) => read([column], readFlag));
  return {
    row,
    id: read(columns.id, readId) ?? "",
    name: read(columns.name, readName),
    reading: read(columns.reading, readName),
    email: read(columns.email, readEmail),
    login: read(columns.login, identifier),
    left: flags.length > 0 ? flags.includes(true) : undefined,
  };
}

function readRows(layout: Layout, warnings: Finding[]): StaffRow[] {
  const { headers, columns } = layout;
  const [idColumn = 0] = columns.id;
  const column = headers[idColumn] ?? null;
  const width = headers.findLastIndex(Boolean) + 1;
  // Empty cells may be left off a row's end, but not where a lost cell could shift a password into a field.
  const fewestCells = headers.some(isPassword) ? width : Math.min(width, 2);
  const byId = new Map<string, StaffRow>();
  const errors: Finding[] = [];
  let numericIdRow: number | undefined;

  layout.sheet.forEach((raw, row, numeric) => {
    if (errors.length >= MAX_ERRORS) {
      throw new Rejected([...errors, { row, column: null, message: "Too many errors. The rest was not read." }]);
    }
    const cells = raw.map(clean);
    if (row <= layout.row || !cells.some(Boolean) || cells[idColumn] === column) return;
    if (TOTAL.test(cells[idColumn] || (cells[0] ?? ""))) {
      warnings.push({ row, column, message: "A total is not a person, and was skipped." });
      return;
    }
    if (cells.length < fewestCells || cells.slice(headers.length).some(Boolean)) {
      const message = `The header has ${headers.length} cells, and this row ${cells.length}. Check its separators and quotes.`;
      errors.push({ row, column: null, message });
      return;
    }
    if (numeric?.[idColumn]) numericIdRow ??= row;
    const staff = readRow(layout, cells, row, errors);
    const first = byId.get(staff.id);
    if (!first) {
      if (staff.id !== "") byId.set(staff.id, staff);
    } else if (FIELDS.every((field) => first[field] === staff[field])) {
      warnings.push({ row, column, message: `The row repeats row ${first.row}, and was skipped.` });
    } else {
      errors.push({ row, column, message: `The id ${quote(staff.id)} is also in row ${first.row}.` });
    }
  });

  if (errors.length > 0) throw new Rejected(errors);
  if (numericIdRow !== undefined) {
    const message = "Ids are stored as numbers, so any zeros that a cell's format puts in front are not part of them.";
    warnings.push({ row: numericIdRow, column, message });
  }
  return [...byId.values()];
}

export async function readStaffList(path: string, options: ReadOptions = {}): Promise<StaffList> {
  const mapping = parseMapping(options.map ?? []);
  const all = await readSheets(path, options.encoding);
  const sheets = all.filter((sheet) => options.sheet === undefined || sheet.name === options.sheet);
  if (sheets.length === 0) throw rejected(`The file has no worksheet ${quote(options.sheet ?? "")}.`);
  const layout = findLayout(sheets, mapping);
  const warnings: Finding[] = [];
  const used = FIELDS.filter((field) => layout.columns[field].length > 0);
  return {
    rows: readRows(layout, warnings),
    headers: Object.fromEntries(
      used.map((field) => [field, layout.columns[field].map((column) => layout.headers[column]).join(" + ")]),
    ),
    ignored: layout.headers.filter((header, at) => header && !used.some((field) => layout.columns[field].includes(at))),
    warnings,
  };
}
