// No column is passed over in silence. A list of known headers will never be complete, so the cells decide.
import { LEFT, wordKey, YES } from "../../kernel/status-words.js";
import { BadCell, withoutNullMarker } from "./cells.js";
import type { Layout } from "./columns.js";
import { readDate } from "./date-cells.js";
import { headerKey } from "./header-key.js";
import { FIELDS, isPassword, USUAL } from "./headers.js";
import { isYesOrNo } from "./left-flags.js";
import { type Problem, problem } from "./problems.js";
import type { ReadOptions } from "./read-options.js";

/** Headers whose dates or flags plainly say nothing about being at work. */
const HARMLESS =
  /birth|^dob$|born|生年月日|誕生|last(sign|log|seen|activ|access|password)|最終(ろぐいん|更新|あくせす)|creat|modif|updat|whenchanged|作成日|更新日|登録日|gender|^sex$|性別|2sv|mfa|2fa|twofactor|newsletter|めるまが|optin|consent/;
/** Enough different values to tell what a column holds. */
const SAMPLE = 50;

function isDate(text: string): boolean {
  try {
    // A plain number is more often a code than a spreadsheet's count of days.
    return !/^\d{1,7}(\.\d+)?$/.test(text) && readDate(text, { earliest: "1900-01-01" }) !== null;
  } catch (error) {
    if (!(error instanceof BadCell)) throw error;
    return error.problem.code !== "BAD_DATE";
  }
}

const quoted = (text: string): string => `"${text.replace(/["\\$`]/g, "\\$&")}"`;

function dateAdvice(header: string): string {
  const [last, first] = [
    ["leaves", "last"],
    ["joined", "first"],
  ].map(([field, which]) => `--map ${quoted(`${field}=${header}`)} for the ${which} day at work`);
  const key = headerKey(header);
  if (/end|term|leav|exit|expir|until|offboard|終|退|離|満了/.test(key)) return `${last}`;
  return /start|begin|join|hire|onboard|開始|入|採用/.test(key) ? `${first}` : `${last}, or ${first}`;
}

/** A yes may mean either, so both ways are spelt out. */
function flagAdvice(header: string, texts: readonly string[]): string {
  const yes = texts.filter((text) => YES.test(wordKey(text)));
  const words = quoted(`${header}=${yes.length > 0 ? yes : "yes"}`);
  const rest = quoted(`${header}=${[...texts.filter((text) => !yes.includes(text)), ""]}`);
  return `--left-when ${words} --active-when ${rest} if a yes has left, or --active-when ${words} --left-when ${rest} if a yes is at work`;
}

export class UnreadColumns {
  /** By column, for those that nobody has said to leave. */
  private readonly values = new Map<number, Set<string>>();
  private readonly withLeavers = new Set<number>();
  readonly headers: readonly string[];

  constructor(
    private readonly layout: Layout,
    { ignore = [], map = {}, ofAccounts }: ReadOptions,
  ) {
    const { headers, columns, nameParts, evidence, attributes, headColumn, knownExport } = layout;
    const read = new Set(
      [nameParts, ...evidence.values(), ...attributes.values(), headColumn ?? [], ...Object.values(columns)].flat(),
    );
    const unread = [...headers.keys()].filter((at) => headers[at] && !read.has(at));
    this.headers = unread.map((at) => headers[at] ?? "");
    // `--map FIELD=` says that the field's usual columns are not needed.
    const dropped = FIELDS.flatMap((field) => (map[field]?.length === 0 ? (USUAL.get(field) ?? []).flat() : []));
    const ignored = new Set([...ignore.map(headerKey), ...dropped]);
    const own = knownExport?.own ? new RegExp(knownExport.own, "i") : null;
    for (const at of ofAccounts ? [] : unread) {
      const [header = "", key] = [headers[at], headerKey(headers[at] ?? "")];
      if (!ignored.has(key) && !HARMLESS.test(key) && !isPassword(header) && !own?.test(header))
        this.values.set(at, new Set());
    }
  }

  see(cells: readonly string[]): void {
    for (const [at, values] of this.values) {
      const text = withoutNullMarker(cells[at] ?? "");
      if (text === "" || values.has(text)) continue;
      if (values.size < SAMPLE) values.add(text);
      if (text.length <= 30 && LEFT.test(wordKey(text))) this.withLeavers.add(at);
    }
  }

  /** One problem for all the columns that may say who is at work. Call it after the last row. */
  problem(): Problem | null {
    const found = [...this.values].flatMap(([at, values]) => {
      const [header = "", texts] = [this.layout.headers[at], [...values]];
      const holdsDates = texts.length > 0 && 2 * texts.filter(isDate).length > texts.length;
      const holdsFlags = texts.length > 0 && texts.every(isYesOrNo);
      if (!holdsDates && !holdsFlags && !this.withLeavers.has(at)) return [];
      return {
        header,
        advice: holdsDates
          ? dateAdvice(header)
          : holdsFlags
            ? flagAdvice(header, texts)
            : `--map ${quoted(`left=${header}`)}`,
      };
    });
    if (found.length === 0) return null;
    const headers = found.map(({ header }) => header);
    return problem("COLUMNS_NOT_READ", {
      headers,
      read: found.map(({ advice }) => advice).join("; "),
      ignore: headers.map((header) => `--ignore ${quoted(header)}`).join(" "),
    });
  }
}
