// The value of one cell.
import { normalEmail } from "../../kernel/email.js";
import { normalOpaqueId } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { isLongerThan, withoutOuterMarks } from "../../kernel/text.js";
import { type Problem, problem } from "./problems.js";

/** What a spreadsheet or a script writes where it failed to get a value. */
const FAILURE =
  /^(#(N\/A|NV|(REF|VALUE|NULL|NUM|DIV\/0|SPILL|CALC|ERROR|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|WERT|BEZUG|ZAHL|VALEUR)!|(NAME|NOM)\?|GETTING_DATA|#{2,})|Err:\d{3}|\[object Object\]|System\.Object\[\]|(Microsoft|System)(\.[\w`]+){2,}(\[.*\])?)$/;
/** What a program writes for no value. The case counts, because Null and Nan are names. */
const NULL_MARKER = /^(NULL|null|\(null\)|<null>|<NULL>|\\N|NaN|nan|None|undefined|N\/A|n\/a|<NA>|[-ー―‐−－]+)$/;
/** kintone's word for "leave this as it is". */
export const UNCHANGED = "*";
const MAX_UNIT_DEPTH = 30;
const GARBLED = /[\p{Cc}\p{Cs}\uFFFD]/u;

export class BadCell extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Exports write ="0001" or '0001 to keep a spreadsheet from dropping the zeros, and older ones end in a Ctrl-Z. */
export function clean(cell: string): string {
  const text = cell === "\u001a" ? "" : withoutOuterMarks(cell);
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1).trim() : text.replace(/^'(?=[\d=+@-])/, "");
}

export function isFailure(text: string): boolean {
  return FAILURE.test(text);
}

export function withoutNullMarker(text: string): string {
  return NULL_MARKER.test(text) ? "" : text;
}

/** Null for a placeholder. */
export function readIdentifier(text: string): string | null {
  if (isLongerThan(text, limits.identifierLength)) {
    throw new BadCell(problem("IDENTIFIER_TOO_LONG", { limit: limits.identifierLength }));
  }
  if (GARBLED.test(text) || /[\p{Cf}\p{Zl}\p{Zp}]/u.test(text)) {
    throw new BadCell(problem("BROKEN_IDENTIFIER", { text }));
  }
  if (/^\d([.,]\d+E\+?|E\+)\d+$/i.test(text)) {
    throw new BadCell(problem("ROUNDED", { text }));
  }
  return normalOpaqueId(withoutNullMarker(text));
}

/** A program that takes ids for numbers writes 1001.0. */
export function readNumberedId(text: string): string | null {
  return readIdentifier(text.replace(/(?<=^\d+)\.0$/, ""));
}

export function readId(text: string): string {
  if (isFailure(text)) throw new BadCell(problem("ERROR_VALUE_ID", { text }));
  const id = readNumberedId(text);
  if (id === null) throw new BadCell(text === "" ? problem("BLANK_ID") : problem("PLACEHOLDER_ID", { text }));
  return id;
}

export function readName(text: string): string | null {
  if (isLongerThan(text, limits.nameLength)) throw new BadCell(problem("NAME_TOO_LONG", { limit: limits.nameLength }));
  const name = text.replace(/\s+/g, (gap) => (/[\t\r\n]/.test(gap) ? " " : gap));
  if (GARBLED.test(name)) throw new BadCell(problem("BROKEN_NAME"));
  return name || null;
}

/** Unlike an id, a unit's code may be all zeros. */
export function readCode(text: string): string | null {
  return /^0+$/.test(text) ? text : readIdentifier(text);
}

/** A unit's path, from the top. */
export function readPath(text: string, hasSlashes = true): string[] {
  const path = text.split(hasSlashes ? /[/>／＞]/ : /[>＞]/).flatMap((name) => readName(withoutOuterMarks(name)) ?? []);
  if (path.length > MAX_UNIT_DEPTH) throw new BadCell(problem("PATH_TOO_DEEP", { limit: MAX_UNIT_DEPTH }));
  return path;
}

export function readEmail(text: string): string | null {
  if (readIdentifier(text) === null) return null;
  const email = normalEmail(text);
  if (email === null) throw new BadCell(problem("BAD_EMAIL", { text }));
  return email;
}

/** A character that the file's encoding lacks became "?", or Western text was taken for Shift_JIS: Ren馥, O達rien. */
export function looksMisread(name: string): boolean {
  return /\?|[a-z]\p{Script=Han}|\p{Script=Han}[a-z]/u.test(name);
}
