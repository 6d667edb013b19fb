// CSV that Excel shows as it was written.
import { stringify } from "csv-stringify/sync";
import { printable } from "./text.js";

export const BYTE_ORDER_MARK = "\uFEFF";

const FORMULA = /^[\s\p{C}]*[=+\-−@]/u;
const CONSTANT = /^(true|false|#.*[!?]|#n\/a)$/i;
/** Excel shows a number of 12 digits or more with an exponent. */
const HARMLESS_NUMBER = /^(0|[1-9]\d{0,10})$/;
const EXPONENT = /^[\d.,]+e[+-]?\d+$/;
const MONTH = /(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|tember|t|ober|ember)?/;
const HALF_DAY = /(?<=\d ?)[ap]m?$|午前|午後/;
const JAPANESE_DATE = /^[mtshr](?=\d+[-/.年])|明治|大正|昭和|平成|令和|[元年月日時分秒]/;
/** The letters that Excel accepts within a number, a date or a time. */
const NUMERIC_WORDS = new RegExp([EXPONENT, MONTH, HALF_DAY, JAPANESE_DATE].map((part) => part.source).join("|"), "gi");

function isReinterpreted(text: string): boolean {
  const folded = text.normalize("NFKC");
  if (FORMULA.test(folded) || CONSTANT.test(folded.trim())) return true;
  return /\d/.test(folded) && !HARMLESS_NUMBER.test(text) && !/\p{L}/u.test(folded.trim().replace(NUMERIC_WORDS, ""));
}

/**
 * Puts an apostrophe before text that Excel would run or convert. Text that begins with one gets another,
 * so that taking one off always gives the original.
 */
function textCell(text: string): string {
  return text.startsWith("'") || isReinterpreted(text) ? `'${text}` : text;
}

/** Control characters are spelt out, so a row is one line and is safe in a terminal too. */
export function csvLines(rows: readonly (readonly (string | null)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => textCell(printable(cell ?? ""))));
  return stringify(cells, { record_delimiter: "windows", quoted_match: ";" });
}
