// Turns one row's cells into checked values.
import { normalHandle, type PhoneRegion } from "../../kernel/identifier.js";
import { putsFamilyNameFirst } from "../../kernel/name-parts.js";
import { ON_LEAVE, STAYS, wordKey } from "../../kernel/status-words.js";
import { CellReader } from "./cell-reader.js";
import { looksMisread, readEmail, readId, readIdentifier, readName, readNumberedId, UNCHANGED } from "./cells.js";
import type { Layout } from "./columns.js";
import { NotADate } from "./date-cells.js";
import { headerKey } from "./header-key.js";
import { type FlagKind, flagKind, isPlainFlag, isYesOrNo, readFlag, type ValueWords } from "./left-flags.js";
import { PostReader } from "./post-reader.js";
import { problem } from "./problems.js";
import type { ReadOptions } from "./read-options.js";
import type { StaffRow } from "./staff-row.js";

export interface StatusWord {
  readonly column: string;
  readonly word: string;
  /** Null where the hub does not know the word. */
  readonly hasLeft: boolean | null;
  rows: number;
}

/** The hub's settings that bear on a cell. */
export interface Locale {
  readonly phoneRegion: PhoneRegion;
  readonly timeZone: string;
}

interface FlagColumn {
  readonly at: number;
  readonly kind: FlagKind;
  readonly words: ValueWords[string] | undefined;
  /** It was mapped, and its header does not say what a yes means. */
  readonly isAssumed: boolean;
}

const MAX_WORDS = 50;
const DATE_FIELDS = ["joined", "leaves", "rehired"] as const;
/** The providers of evidence whose values are dates. */
const DATED_PROVIDER = /birth(?!.?(place|name|year|city|country))|(^|[^a-z])(dob|born|date)|date$|生年月日|誕生日/;
const EARLIEST_BIRTH = "1900-01-01";

function flagColumns({ columns, headers, knownExport }: Layout, options: ReadOptions): FlagColumn[] {
  const given = [knownExport?.words ?? {}, options.words ?? {}].flatMap((words) => Object.entries(words));
  return columns.left.map((at) => {
    const header = headers[at] ?? "";
    const own = given.filter(([name]) => headerKey(name) === headerKey(header)).map(([, words]) => words);
    const words = own.length > 0 ? Object.assign({}, ...own) : undefined;
    const kind = flagKind(header);
    const isAssumed = !words && options.map?.left !== undefined && kind !== "left" && kind !== "active";
    return { at, kind: isAssumed ? "left" : (kind ?? "status"), words, isAssumed };
  });
}

export class RowReader extends CellReader {
  readonly posts: PostReader;
  private readonly wordsByKey = new Map<string, StatusWord>();
  private readonly flags: readonly FlagColumn[];
  private readonly dates: Record<(typeof DATE_FIELDS)[number], [StaffRow, string][]> = {
    joined: [],
    leaves: [],
    rehired: [],
  };
  private readonly evidence = new Map<string, [StaffRow, string][]>();

  constructor(
    layout: Layout,
    readonly options: ReadOptions,
    private readonly locale: Locale,
    /** It gets the words of the status columns, as they are read. */
    private readonly words: StatusWord[],
  ) {
    super(layout, { order: options.dateOrder, timeZone: locale.timeZone });
    this.posts = new PostReader(this, options);
    for (const provider of layout.evidence.keys()) this.evidence.set(provider, []);
    this.flags = flagColumns(layout, options);
  }

  read(cells: readonly string[], row: number): StaffRow {
    const { columns, nameParts } = this.layout;
    [this.cells, this.row] = [cells, row];
    const [idColumn = 0] = columns.id;
    const [familyName, givenName] = nameParts.map((at) => this.value([at], readName));
    const isInParts = nameParts.length > 0 && columns.name.length > 1;
    // Half of a name would rename someone.
    const hasParts = familyName !== undefined && givenName !== undefined;
    const name = isInParts
      ? hasParts
        ? this.checked(nameParts[0] ?? 0, this.fullName(familyName, givenName), readName)
        : undefined
      : this.withSuffix(this.value(columns.name, readName));
    if (name && looksMisread(name)) {
      this.warnings.push(this.finding(columns.name[0] ?? 0, problem("MISREAD_NAME", { text: name })));
    }
    // One column that says "left" is enough. To say "still here", they must all agree.
    // kintone's * under 削除 does not hold back what its status column says.
    const hasStatus = this.flags.some(({ kind }) => kind !== "left");
    const flags = this.flags
      .filter(({ at, kind }) => !(hasStatus && kind === "left" && cells[at] === UNCHANGED))
      .map((column) => this.flag(column));
    const words = this.flags.map(({ at }) => cells[at] ?? "");
    const staff: StaffRow = {
      row,
      id: this.checked(idColumn, cells[idColumn] ?? "", readId) ?? "",
      name,
      familyName: hasParts ? familyName : undefined,
      givenName: hasParts ? givenName : undefined,
      reading: this.value(columns.reading, readName),
      email: this.value(columns.email, readEmail),
      login: this.value(columns.login, readIdentifier),
      left: flags.includes(true) || (flags.includes(undefined) ? undefined : flags[0]),
      ...(columns.phone.length > 0 && { phone: this.phone(columns.phone[0] ?? 0) }),
      ...(columns.manager.length > 0 && { manager: this.value(columns.manager, readNumberedId) }),
      ...(words.length > 0 && !flags.includes(true) && { atWork: words.find((word) => STAYS.test(wordKey(word))) }),
      ...((words.length > 0 || this.options.attributes) && {
        attributes: this.attributes(words, flags.includes(undefined)),
      }),
      ...(columns.former_name.length > 0 && { formerName: this.value(columns.former_name, readName) }),
    };
    this.posts.see(staff);
    for (const field of DATE_FIELDS) {
      const text = this.value(columns[field], String);
      if (text !== undefined) this.dates[field].push([staff, text]);
    }
    for (const [provider, at] of this.layout.evidence) {
      const text = this.text(at);
      if (text !== undefined) this.evidence.get(provider)?.push([staff, text]);
    }
    return staff;
  }

  /** Gives the rows their dates. Call it after the last row. */
  readDates(): void {
    for (const field of DATE_FIELDS) {
      const read = this.datesLike(this.dates[field].map(([, text]) => text));
      for (const [staff, text] of this.dates[field].splice(0)) {
        this.row = staff.row;
        staff[field] = this.checked(this.layout.columns[field][0] ?? 0, text, read);
        // The day of a rehire is the first day of the present employment.
        if (staff.rehired && staff.rehired > (staff.joined ?? "")) staff.joined = staff.rehired;
      }
    }
  }

  /** Gives the rows their evidence. Call it after the last row. */
  readEvidence(): void {
    for (const [provider, at] of this.layout.evidence) {
      const cells = this.evidence.get(provider)?.splice(0) ?? [];
      const isDated = DATED_PROVIDER.test(provider);
      const read = this.datesLike(isDated ? cells.map(([, text]) => text) : [], EARLIEST_BIRTH);
      for (const [staff, text] of cells) {
        this.row = staff.row;
        const value = this.checked(at, text, () =>
          isDated ? this.dateAsEvidence(at, text, read) : this.link(at, provider, text),
        );
        if (value !== undefined) staff.evidence = { ...staff.evidence, [provider]: value };
      }
    }
  }

  /** An East Asian name has the family name first. Any other goes by the order of --map, or by its header's language. */
  private fullName(familyName: string | null, givenName: string | null): string {
    const { headers, columns, nameParts } = this.layout;
    const [familyColumn = 0] = nameParts;
    const given = [givenName, this.value(columns.middle_name, readName)].filter(Boolean).join(" ");
    const parts = [familyName, given].flatMap((part) => part || []);
    const isAskedFor = this.options.map?.name
      ? columns.name[0] === familyColumn
      : putsFamilyNameFirst(headers[familyColumn] ?? "");
    return (
      this.withSuffix((isAskedFor || parts.some(putsFamilyNameFirst) ? parts : parts.toReversed()).join(" ")) ?? ""
    );
  }

  /** Jr. and Sr. are two people. */
  private withSuffix(name: string | null | undefined): string | null | undefined {
    const suffix = this.value(this.layout.columns.suffix, readName);
    return name && suffix && !name.toLowerCase().includes(` ${suffix.toLowerCase().replace(/\.$/, "")}`)
      ? `${name} ${suffix}`
      : name;
  }

  /** A word for leave sets `on_leave`, and any other that is known takes it back. */
  private attributes(statusWords: readonly string[], isUnsure: boolean): Record<string, string | null> {
    const attributes: Record<string, string | null> = {};
    if (statusWords.some((word) => word !== "" && ON_LEAVE.test(wordKey(word)))) attributes.on_leave = "true";
    else if (statusWords.length > 0 && !isUnsure) attributes.on_leave = null;
    for (const key in this.options.attributes) {
      const at = this.layout.attributes.get(key);
      const value = at === undefined ? null : this.value([at], readName);
      if (value !== undefined) attributes[key] = value;
    }
    return attributes;
  }

  private phone(at: number): string | null | undefined {
    const text = this.text(at);
    if (text === undefined || this.checked(at, text, readIdentifier) === null) return text === undefined ? text : null;
    const number = normalHandle("phone", text, this.locale.phoneRegion)?.externalId;
    if (number === undefined) this.warnings.push(this.finding(at, problem("BAD_PHONE", { text })));
    return number;
  }

  /** A mistyped date is still evidence, and no reason to refuse a file. */
  private dateAsEvidence(at: number, text: string, read: (text: string) => string | null): string | null {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof NotADate)) throw error;
      const typed = readIdentifier(text);
      if (typed !== null) this.tellOnce(at, problem("EVIDENCE_AS_TYPED"));
      return typed;
    }
  }

  private link(at: number, provider: string, text: string): string | null | undefined {
    if (readIdentifier(text) === null) return null;
    const value = normalHandle(provider, text, this.locale.phoneRegion)?.externalId;
    if (value === undefined) this.tellOnce(at, problem("EVIDENCE_MALFORMED", { provider }));
    return value;
  }

  private flag({ at, kind, words, isAssumed }: FlagColumn): boolean | undefined {
    const cell = this.cells[at] ?? "";
    const text = words && cell !== UNCHANGED && Object.hasOwn(words, wordKey(cell)) ? cell : this.text(at);
    if (text === undefined) return undefined;
    const hasLeft = readFlag(text, kind, words);
    const header = this.layout.headers[at] ?? "";
    this.countWord(header, text, hasLeft);
    if (hasLeft === undefined) {
      const isFlag = !isAssumed && isPlainFlag(header);
      this.tellOnce(at, problem(isFlag ? "BAD_FLAG" : "UNKNOWN_WORD", { header, text }), isFlag || this.options.strict);
    } else if (isAssumed && isYesOrNo(text) && hasLeft) {
      this.tellOnce(at, problem("ASSUMED_WORD", { header, text }));
    }
    return hasLeft;
  }

  private countWord(column: string, word: string, hasLeft: boolean | undefined): void {
    const key = `${column}\n${wordKey(word)}`;
    const counted = this.wordsByKey.get(key);
    if (counted) counted.rows++;
    if (counted || this.words.length >= MAX_WORDS) return;
    const first = { column, word, hasLeft: hasLeft ?? null, rows: 1 };
    this.wordsByKey.set(key, first);
    this.words.push(first);
  }
}
