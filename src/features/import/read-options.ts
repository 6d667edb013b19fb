// How a source's files are read: what the flags say, over what was saved.
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import { normalNamespace } from "../../kernel/identifier.js";
import { wordKey } from "../../kernel/status-words.js";
import type { DateOrder } from "../../kernel/typed-day.js";
import { normalAttributeKey } from "../statements/index.js";
import { headerKey } from "./header-key.js";
import { FIELDS, type Field, isPassword, OF_OTHER_POSTS } from "./headers.js";
import type { ValueWords } from "./left-flags.js";
import { problem } from "./problems.js";
import { rejected } from "./report.js";
import { getEncoding } from "./sheet.js";

/** The headers that `--map` gives. None, for a field, leaves it out. */
export type Mapping = Partial<Record<Field, string[]>>;

export interface ReadOptions {
  readonly map?: Mapping;
  /** By provider, the header of a column that is stored as unverified links. */
  readonly evidence?: Readonly<Record<string, string>>;
  /** By key, the header of a column that is kept as an attribute. With none, the attribute is taken back. */
  readonly attributes?: Readonly<Record<string, string>>;
  /** A row with one of these words heads its unit. */
  readonly headWhen?: { readonly header: string; readonly words: readonly string[] };
  /** The headers of columns that are not needed. */
  readonly ignore?: readonly string[];
  readonly words?: ValueWords;
  readonly encoding?: string;
  readonly sheet?: string;
  /** Makes errors of the brake, an unknown status word and a changed id column. */
  readonly strict?: boolean;
  /** The file lists a service's accounts: only their ids, addresses and flags are read, and a login id serves as an id. */
  readonly ofAccounts?: boolean;
  /** The header that held the ids last time. */
  readonly idColumn?: string;
  readonly dateOrder?: DateOrder;
  /** Whether a slash in a unit's cell parts its levels. Without it, the column has to show that. */
  readonly unitPaths?: boolean;
}

/** As they are typed. */
export interface ReadFlags extends Pick<ReadOptions, "encoding" | "sheet" | "strict" | "dateOrder" | "unitPaths"> {
  readonly map?: readonly string[];
  readonly evidence?: readonly string[];
  readonly attribute?: readonly string[];
  readonly headWhen?: string;
  readonly ignore?: readonly string[];
  readonly leftWhen?: readonly string[];
  readonly activeWhen?: readonly string[];
}

const SPANS_COLUMNS: readonly Field[] = ["name", "reading", "left", "unit", ...OF_OTHER_POSTS];

function split(pair: string): [name: string, value: string] {
  const [, name = "", value = ""] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
  return [name.trim(), value];
}

function checkNotPassword(header: string): void {
  if (isPassword(header)) throw rejected(problem("PASSWORD_COLUMN"), null, header);
}

function parseMapping(pairs: readonly string[]): Mapping {
  const mapping: Mapping = {};
  for (const pair of pairs) {
    const [name, header] = split(pair);
    const field = FIELDS.find(
      (one) => headerKey(one) === headerKey(name) || (one === "login" && headerKey(name) === "loginid"),
    );
    if (!field) throw rejected(problem("BAD_MAP", { text: pair, fields: FIELDS.join(", ") }));
    checkNotPassword(header);
    mapping[field] = [...(mapping[field] ?? []), ...(header.trim() === "" ? [] : [header])];
    if (mapping[field].length > 1 && !SPANS_COLUMNS.includes(field)) throw rejected(problem("MAPPED_TWICE", { field }));
  }
  return mapping;
}

/** A provider that is given with no header is no longer read. */
function withEvidence(saved: ReadOptions["evidence"], pairs: readonly string[]): ReadOptions["evidence"] {
  const given = new Map<string, string>();
  for (const pair of pairs) {
    const [name, header] = split(pair);
    const provider = normalNamespace(name);
    if (provider === null) throw rejected(problem("BAD_EVIDENCE", { text: pair }));
    if (provider === DIRECTORY_PROVIDER) throw rejected(problem("NOT_EVIDENCE", { provider }));
    if (given.has(provider)) throw rejected(problem("EVIDENCE_TWICE", { provider }));
    checkNotPassword(header);
    given.set(provider, header.trim());
  }
  const read = [...new Map([...Object.entries(saved ?? {}), ...given])].filter(([, header]) => header !== "");
  return read.length > 0 ? Object.fromEntries(read) : undefined;
}

function withAttributes(saved: ReadOptions["attributes"], pairs: readonly string[]): ReadOptions["attributes"] {
  const all = new Map(Object.entries(saved ?? {}));
  for (const pair of pairs) {
    const [name, header] = split(pair);
    const key = normalAttributeKey(name);
    if (key === null) throw rejected(problem("BAD_ATTRIBUTE", { text: pair }));
    checkNotPassword(header);
    all.set(key, header.trim());
  }
  return all.size > 0 ? Object.fromEntries(all) : undefined;
}

/** With no words, no row heads a unit any more. */
function parseHeadWhen(pair: string): ReadOptions["headWhen"] {
  const [header, list] = split(pair);
  if (header === "") throw rejected(problem("BAD_WORDS", { flag: "--head-when", text: pair }));
  return {
    header,
    words: list
      .split(/[,、，]/)
      .map(wordKey)
      .filter(Boolean),
  };
}

/** Words add up from run to run, and one that is given again takes its new meaning. */
function withWords(saved: ValueWords, { leftWhen = [], activeWhen = [] }: ReadFlags): ValueWords {
  const columns = new Map(
    Object.entries(saved).map(([header, words]) => [headerKey(header), [header, words] as const]),
  );
  const given = new Map<string, boolean>();
  for (const [flag, pairs, hasLeft] of [
    ["--left-when", leftWhen, true],
    ["--active-when", activeWhen, false],
  ] as const) {
    for (const pair of pairs) {
      const [header, list] = split(pair);
      const key = headerKey(header);
      if (key === "") throw rejected(problem("BAD_WORDS", { flag, text: pair }));
      checkNotPassword(header);
      for (const word of list.split(/[,、，]/).map(wordKey)) {
        if (given.get(`${key}\n${word}`) === !hasLeft) throw rejected(problem("WORD_MEANS_BOTH", { text: word }));
        given.set(`${key}\n${word}`, hasLeft);
        columns.set(key, [header, { ...columns.get(key)?.[1], [word]: hasLeft }]);
      }
    }
  }
  return Object.fromEntries(columns.values());
}

/** Flags that are given win. `--map left=…` also drops the saved words of any other column. */
export function readOptions(flags: ReadFlags, saved: ReadOptions = {}): ReadOptions {
  const map = parseMapping(flags.map ?? []);
  const kept = Object.entries(saved.words ?? {}).filter(
    ([header]) => map.left?.map(headerKey).includes(headerKey(header)) ?? true,
  );
  getEncoding(flags.encoding);
  return {
    map: { ...saved.map, ...map },
    evidence: withEvidence(saved.evidence, flags.evidence ?? []),
    attributes: withAttributes(saved.attributes, flags.attribute ?? []),
    headWhen: flags.headWhen === undefined ? saved.headWhen : parseHeadWhen(flags.headWhen),
    ignore: flags.ignore
      ? [...new Set([...(saved.ignore ?? []), ...flags.ignore.map((header) => header.trim())])]
      : saved.ignore,
    words: withWords(Object.fromEntries(kept), flags),
    encoding: flags.encoding ?? saved.encoding,
    sheet: flags.sheet ?? saved.sheet,
    strict: flags.strict ?? saved.strict ?? true,
    dateOrder: flags.dateOrder ?? saved.dateOrder,
    unitPaths: flags.unitPaths ?? saved.unitPaths,
    idColumn: map.id?.[0] ?? saved.idColumn,
  };
}
