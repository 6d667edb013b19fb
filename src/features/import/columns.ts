// Finds the header, and the column of each field.
import { headerKey, keySet, keysOf } from "./header-key.js";
import {
  EXTRA_FIELDS,
  FAMILY_NAMES,
  FIELDS,
  type Field,
  NAME_PAIRS,
  OF_ACCOUNTS,
  OF_OTHER_POSTS,
  SUB_UNIT,
  USER_ID,
  USUAL,
} from "./headers.js";
import { KNOWN_EXPORTS, type KnownExport } from "./known-exports.js";
import { problem } from "./problems.js";
import type { ReadOptions } from "./read-options.js";
import { rejected } from "./report.js";
import type { Sheet } from "./sheet.js";

export interface Layout {
  readonly sheet: Sheet;
  readonly row: number;
  readonly headers: readonly string[];
  readonly columns: Readonly<Record<Field, readonly number[]>>;
  /** The columns of the family name and the given name, where the file has them apart. */
  readonly nameParts: readonly number[];
  /** The column of each provider that `--evidence` names. */
  readonly evidence: ReadonlyMap<string, number>;
  /** Likewise for each key of `--attribute`, and for `--head-when`. */
  readonly attributes: ReadonlyMap<string, number>;
  readonly headColumn: number | undefined;
  readonly knownExport: KnownExport | undefined;
  /** The headers that look like a field's, but are not read: several could be it. */
  readonly passedOver: ReadonlyMap<Field, readonly string[]>;
}

/** A row that may be the header, with the columns of each field that has only one candidate. */
export type Guess = Pick<Layout, "sheet" | "row" | "headers"> &
  Partial<Omit<Layout, "columns">> & {
    readonly columns: Partial<Layout["columns"]>;
  };

/** Whether each of its columns is read by itself. */
const isList = (field: Field): boolean => field === "left" || OF_OTHER_POSTS.includes(field);

/** The sets of columns with these keys. Each set makes one value. */
function columnsFor(keys: readonly string[], parts: readonly string[]): number[][] {
  const rest = parts.slice(1).map((part) => keys.indexOf(part));
  return rest.includes(-1) ? [] : keys.flatMap((key, index) => (key === parts[0] ? [[index, ...rest]] : []));
}

function usualColumns(keys: readonly string[], usual: readonly string[][]): number[][] {
  const present = new Set(keys);
  const found = usual.filter(([first = ""]) => present.has(first)).flatMap((parts) => columnsFor(keys, parts));
  const whole = found.filter((columns) => columns.length === 1);
  const split = found.filter((columns) => columns.length > 1);
  const [inWhole, inSplit] = [new Set(whole.flat()), new Set(split.flat())];
  const apart = split.filter((columns) => !columns.some((column) => inWhole.has(column)));
  if (apart.length > 0) return whole.length > 0 ? whole : apart;
  // Beside "Surname" alone, "Name" is only half of one.
  const unsplit = whole.filter((columns) => !columns.some((column) => inSplit.has(column)));
  return unsplit.length > 0 ? unsplit : split;
}

/** The first of a known export's choices that the file has. An id column that is wholly blank is passed over, unless it is last time's. */
function preferredColumns(
  keys: readonly string[],
  choices: string,
  field: Field,
  below: Sheet["top"],
  lastId: string,
): number[][] {
  const found = keysOf(choices).flatMap((parts) => columnsFor(keys, parts));
  if (field !== "id") return found.slice(0, 1);
  const isFilled = ([at = 0]: number[]): boolean => below.some((cells) => cells[at]?.trim());
  const chosen = found.find(([at = 0]) => keys[at] === lastId) ?? found.find(isFilled) ?? found[0];
  return chosen ? [chosen] : [];
}

/** The first that a list of accounts has of each, and all of its flags. */
function accountColumns(keys: readonly string[], field: Field): number[][] {
  const found = (OF_ACCOUNTS.get(field) ?? []).flatMap((parts) => columnsFor(keys, parts));
  return field === "left" ? found : found.slice(0, 1);
}

/** Each field's candidates, if this row is the header. */
function candidatesIn(
  keys: readonly string[],
  below: Sheet["top"],
  known: KnownExport | undefined,
  options: ReadOptions,
): Map<Field, number[][]> {
  const { map = {}, words = {}, idColumn = "" } = options;
  const mapped = new Set(
    [...Object.values(map).flat(), ...Object.values(options.evidence ?? {}), ...(options.ignore ?? [])].map(headerKey),
  );
  for (const key of keySet(known?.not ?? "")) mapped.add(key);
  // Beside a day of return, it is the day on which a leave of absence begins.
  if (keys.some((key) => /return|復職|復帰/.test(key))) mapped.add(headerKey("leave date"));
  const free = keys.map((key) => (mapped.has(key) ? "" : key));
  function find(field: Field): number[][] {
    const given = map[field]?.map(headerKey);
    if (given) return isList(field) ? given.flatMap((key) => columnsFor(keys, [key])) : columnsFor(keys, given);
    if (options.ofAccounts) return accountColumns(free, field);
    const usual = usualColumns(free, USUAL.get(field) ?? []);
    if (usual.length === 1 && (field === "email" || field === "login")) return usual;
    const preferred = known?.[field] ? preferredColumns(free, known[field], field, below, headerKey(idColumn)) : [];
    return preferred.length > 0 ? preferred : usual;
  }
  const candidates = new Map(FIELDS.map((field) => [field, find(field)]));
  const unfilled = (["id", "login"] as const).find((field) => !map[field] && !candidates.get(field)?.length);
  if (unfilled && !options.ofAccounts) candidates.set(unfilled, usualColumns(free, USER_ID));
  const level = free.findIndex((key) => SUB_UNIT.has(key));
  if (!map.unit && level >= 0) for (const columns of candidates.get("unit") ?? []) columns.push(level);
  candidates.get("left")?.push(...Object.keys(words).flatMap((header) => columnsFor(keys, [headerKey(header)])));
  return candidates;
}

/** Two columns that make the name are its parts if one is a family name. Beside a whole name, any usual pair is. */
function namePartsIn(keys: readonly string[], name: readonly number[]): readonly number[] {
  if (name.length === 1)
    return NAME_PAIRS.flatMap((pair) => columnsFor(keys, pair)).find((pair) => !pair.includes(name[0] ?? 0)) ?? [];
  const family = name.filter((at) => FAMILY_NAMES.has(keys[at] ?? ""));
  return name.length === 2 && family.length === 1 ? [...new Set([...family, ...name])] : [];
}

/**
 * The header is the first row that names the most fields, under whichever separator or worksheet that is.
 * `onGuess` gets what is plain before any doubt stops the search.
 */
export function findLayout(sheets: readonly Sheet[], options: ReadOptions, onGuess: (guess: Guess) => void): Layout {
  const { map = {} } = options;
  const marks = KNOWN_EXPORTS.map((known) => keysOf(known.marks).flat());
  const rows = sheets.flatMap((sheet) =>
    sheet.top.flatMap((cells, index) => {
      const headers = cells.map((cell) => cell.trim());
      const keys = headers.slice(0, headers.findLastIndex(Boolean) + 1).map((header) => header && headerKey(header));
      const knownExport = KNOWN_EXPORTS.find((_, place) => marks[place]?.every((mark) => keys.includes(mark)));
      const candidates = candidatesIn(keys, sheet.top.slice(index + 1), knownExport, options);
      const score = [...candidates].filter(
        ([field, found]) => found.length > 0 && !EXTRA_FIELDS.includes(field),
      ).length;
      return headers.some(Boolean) ? [{ sheet, row: index + 1, headers, keys, knownExport, candidates, score }] : [];
    }),
  );
  const [best] = rows.sort((a, b) => b.score - a.score);
  if (!best) throw rejected(problem("EMPTY_FILE"));
  // A row of data can say "active" too, and its other cells must not be quoted as headers.
  if (best.score === 0 || (best.score === 1 && best.candidates.get("left")?.length)) {
    const widest = rows.reduce((a, b) => (b.headers.filter(Boolean).length > a.headers.filter(Boolean).length ? b : a));
    onGuess({ ...widest, columns: {} });
    throw rejected(problem("NO_HEADER"));
  }
  const { sheet, row, headers, keys, knownExport, candidates } = best;
  const plain = [...candidates].map(([field, found]) => [
    field,
    found.length === 1 || isList(field) ? found.flat() : [],
  ]);
  onGuess({ ...best, columns: Object.fromEntries(plain) });
  const among = headers.filter(Boolean);
  if (
    best.score === 1 &&
    candidates.get("id")?.length &&
    Object.keys(map).length === 0 &&
    !options.evidence &&
    !options.ofAccounts &&
    !options.attributes &&
    !candidates.get("unit")?.length &&
    headers.filter(Boolean).length > 1
  ) {
    throw rejected(problem("ONLY_ID", { headers: among }), row);
  }
  const rival = rows.find((other) => other.score === best.score && other.sheet.name !== sheet.name);
  if (rival) {
    throw rejected(problem("SEVERAL_SHEETS", { sheets: [sheet.name ?? "", rival.sheet.name ?? ""] }));
  }

  const passedOver = new Map<Field, string[]>();
  const columnsOf = (field: Field): number[] => {
    const found = candidates.get(field) ?? [];
    if (EXTRA_FIELDS.includes(field) && !isList(field) && !map[field] && found.length > 1) {
      passedOver.set(
        field,
        found.flat().map((column) => headers[column] ?? ""),
      );
      return [];
    }
    if ((field === "id" && found.length === 0) || map[field]?.some((header) => !keys.includes(headerKey(header)))) {
      throw rejected(problem("NO_COLUMN", { field, headers: among }), row);
    }
    if (found.length > 1 && !isList(field)) {
      const names = found.flat().map((column) => headers[column] ?? "");
      const code = new Set(names).size > 1 ? "SEVERAL_COLUMNS" : "TWIN_COLUMNS";
      throw rejected(problem(code, { field, headers: names }), row);
    }
    return [...new Set(found.flat())];
  };
  const columns = Object.fromEntries(FIELDS.map((field) => [field, columnsOf(field)])) as Record<Field, number[]>;
  const evidence = new Map<string, number>();
  for (const [provider, header] of Object.entries(options.evidence ?? {})) {
    const at = keys.indexOf(headerKey(header));
    if (at < 0) {
      throw rejected(problem("NO_EVIDENCE_COLUMN", { header, provider, headers: among }), row);
    }
    if (keys.lastIndexOf(headerKey(header)) !== at) throw rejected(problem("TWIN_EVIDENCE_COLUMNS", { header }), row);
    evidence.set(provider, at);
  }
  function namedColumn(header: string, flag: string): number {
    const at = keys.indexOf(headerKey(header));
    if (at < 0) throw rejected(problem("NO_NAMED_COLUMN", { header, flag, headers: among }), row);
    if (keys.lastIndexOf(headerKey(header)) !== at) throw rejected(problem("TWIN_EVIDENCE_COLUMNS", { header }), row);
    return at;
  }
  const kept = Object.entries(options.attributes ?? {}).filter(([, header]) => header !== "");
  return {
    attributes: new Map(kept.map(([key, header]) => [key, namedColumn(header, `--attribute ${key}=`)])),
    headColumn: options.headWhen?.words.length ? namedColumn(options.headWhen.header, "--head-when") : undefined,
    sheet,
    row,
    headers,
    columns,
    evidence,
    nameParts: namePartsIn(keys, columns.name),
    knownExport,
    passedOver,
  };
}
