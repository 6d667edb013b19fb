// Finds the header, and the column of each field.
import { nameKey } from "../person/name-key.js";
import { quote, rejected } from "./report.js";
import type { Sheet } from "./sheet.js";

/** The usual headers. `a+b` is a value in two columns, taken where no one column has it whole. */
const HEADERS = {
  id: "id,employee id,employee number,employee no,employee code,emp id,emp no,staff id,staff number,staff no,社員番号,社員ID,社員No,社員コード,従業員番号,従業員ID,従業員コード,職員番号,職員ID,職員コード",
  name: "name,full name,display name,employee name,staff name,氏名,名前,お名前,姓名,社員名,従業員名,職員名,社員氏名,表示名,氏名(漢字),姓+名,first name+last name,given name+family name,first name+surname",
  reading:
    "reading,name reading,kana,name kana,furigana,ふりがな,よみがな,よみ,読み,読み仮名,かな,氏名かな,かな氏名,氏名ふりがな,せい+めい,姓かな+名かな,姓ふりがな+名ふりがな",
  email: "email,email address,mail,mail address,work email,メール,メールアドレス,Eメール,Eメールアドレス,電子メール",
  login:
    "login,login id,login name,username,account name,ログイン,ログインID,ログイン名,ユーザー名,ユーザ名,アカウント名",
  left: "left,left flag,has left,deleted,delete flag,suspended,suspended flag,disabled,inactive,retired,terminated,削除,削除フラグ,退職,退職済,退職済み,退職フラグ,停止,停止フラグ,使用停止,使用停止フラグ,利用停止,利用停止フラグ,無効,無効フラグ",
} as const;

export type Field = keyof typeof HEADERS;
export const FIELDS = Object.keys(HEADERS) as Field[];
const SPANS_COLUMNS: readonly Field[] = ["name", "reading", "left"];

export type Columns = Readonly<Record<Field, readonly number[]>>;
/** The headers that `--map` gives. None, for a field, leaves it out. */
export type Mapping = Partial<Record<Field, string[]>>;

export interface Layout {
  readonly sheet: Sheet;
  readonly row: number;
  readonly headers: readonly string[];
  readonly columns: Columns;
}

function headerKey(header: string): string {
  return nameKey(header)?.replace(/[-_.:*#()[\]【】※"]/g, "") ?? "";
}

export function isPassword(header: string): boolean {
  return /password|passwd|^(pass|pwd?)$|ぱすわーど|暗証/.test(headerKey(header));
}

const USUAL = new Map(
  FIELDS.map((field) => [field, HEADERS[field].split(",").map((header) => header.split("+").map(headerKey))]),
);

export function parseMapping(pairs: readonly string[]): Mapping {
  const mapping: Mapping = {};
  for (const pair of pairs) {
    const [, name = "", header = ""] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    const field = FIELDS.find((one) => one === headerKey(name) || (one === "login" && headerKey(name) === "loginid"));
    if (!field) throw rejected(`--map takes FIELD=HEADER, not ${quote(pair)}. The fields are: ${FIELDS.join(", ")}.`);
    if (isPassword(header)) throw rejected("A password column is never imported.", null, header);
    mapping[field] = [...(mapping[field] ?? []), ...(header.trim() === "" ? [] : [header])];
    if (mapping[field].length > 1 && !SPANS_COLUMNS.includes(field)) throw rejected(`--map gives ${field} twice.`);
  }
  return mapping;
}

/** Each field's candidates, where a candidate is the columns that make one value. */
function candidatesIn(headers: readonly string[], mapping: Mapping): Map<Field, number[][]> {
  const keys = headers.map(headerKey);
  const mapped = new Set(Object.values(mapping).flat().map(headerKey));
  const find = (parts: readonly string[]): number[][] =>
    keys
      .flatMap((key, index) => (key === parts[0] ? [[index, ...parts.slice(1).map((part) => keys.indexOf(part))]] : []))
      .filter((columns) => !columns.includes(-1));
  return new Map(
    FIELDS.map((field) => {
      const given = mapping[field];
      if (given) return [field, find(given.map(headerKey))];
      const found = (USUAL.get(field) ?? []).filter((parts) => !parts.some((part) => mapped.has(part))).flatMap(find);
      const whole = found.filter((columns) => columns.length === 1);
      return [field, whole.length > 0 ? whole : found];
    }),
  );
}

/** The header is the first row that names the most fields, under whichever separator or worksheet that is. */
export function findLayout(sheets: readonly Sheet[], mapping: Mapping): Layout {
  const rows = sheets.flatMap((sheet) =>
    sheet.top.flatMap((cells, index) => {
      const headers = cells.map((cell) => cell.trim());
      const candidates = candidatesIn(headers, mapping);
      const score = [...candidates.values()].filter((found) => found.length > 0).length;
      return headers.some(Boolean) ? [{ sheet, row: index + 1, headers, candidates, score }] : [];
    }),
  );
  const [best] = rows.sort((a, b) => b.score - a.score);
  if (!best) throw rejected("The file is empty.");
  if (best.score === 0) {
    throw rejected(
      "No header was found. Name the columns with --map id=HEADER, or the encoding with --encoding: a control character in the file can hide it.",
    );
  }
  const { sheet, row, headers, candidates } = best;
  if (
    best.score === 1 &&
    candidates.get("id")?.length &&
    Object.keys(mapping).length === 0 &&
    headers.filter(Boolean).length > 1
  ) {
    const known = headers.filter(Boolean).map(quote).join(", ");
    throw rejected(`Only the id was recognised among ${known}. Name the others with --map, or check --encoding.`, row);
  }
  const rival = rows.find((other) => other.score === best.score && other.sheet.name !== sheet.name);
  if (rival) {
    const names = [sheet, rival.sheet].map((one) => quote(one.name ?? "")).join(" and ");
    throw rejected(`The worksheets ${names} both look like a staff list. Choose one with --sheet.`);
  }

  const columnsOf = (field: Field): number[] => {
    const found = candidates.get(field) ?? [];
    if (found.length === 0 && (field === "id" || mapping[field]?.length)) {
      const known = headers.filter(Boolean).map(quote).join(", ");
      throw rejected(`No ${field} column was found among ${known}. Name it with --map ${field}=HEADER.`, row);
    }
    if (found.length > 1 && field !== "left") {
      const names = found.flat().map((column) => quote(headers[column] ?? ""));
      const fix = new Set(names).size > 1 ? `Choose with --map ${field}=HEADER.` : "Rename one.";
      throw rejected(`${names.join(" and ")} could each be the ${field}. ${fix}`, row);
    }
    return found.flat();
  };
  const columns = Object.fromEntries(FIELDS.map((field) => [field, columnsOf(field)])) as Record<Field, number[]>;
  return { sheet, row, headers, columns };
}
