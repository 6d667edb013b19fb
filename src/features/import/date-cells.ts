// Dates in a staff list. A whole column is read at once, because one cell such as 25/04/2027 settles how the others are meant.
import { addDays, type DateOrder, type Day, isDay, leadingNumbers, plainDate, spelledDay } from "../../kernel/day.js";
import { BadCell } from "./cells.js";
import { problem } from "./problems.js";

/** A time of day, which exports add to a date, and the weekday that people do. */
const SUFFIX = /((?<![T ])[T ]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)?| ?\([日月火水木金土]\))$/;
/** What systems write for no date. */
const NO_DATE =
  /^(0+([-/.]0+)*|9999[-/.]?(12[-/.]?31|99[-/.]?99)|12[-/.]31[-/.]9999|31[-/.]12[-/.]9999|0001-01-01|1899[-/]12[-/]3[01]|1900[-/]0?1[-/]0?0|未定|なし)$/;
/** A spreadsheet's count of days, from 1927 to 2173. */
const SERIAL = /^\d{5}(\.0+)?$/;
const [EARLIEST, LATEST] = ["1926-01-01", "2200-01-01"];

function bare(text: string): string {
  return plainDate(text)
    .replace(/T00:00:00(\.0+)?Z$/, "")
    .replace(SUFFIX, "");
}

/** The order that a column's own cells show, unless they show none or both. */
export function orderShownBy(cells: readonly string[]): DateOrder | undefined {
  const pairs = cells.map((cell) => leadingNumbers(bare(cell)));
  const [dayFirst, monthFirst] = [0, 1].map((place) => pairs.some((pair) => (pair?.[place] ?? 0) > 12));
  return dayFirst === monthFirst ? undefined : dayFirst ? "dmy" : "mdy";
}

/** A cell that no flag would make a day. */
export class NotADate extends BadCell {}

export function readDate(text: string, order: DateOrder | undefined, earliest: Day = EARLIEST): Day | null {
  const plain = bare(text);
  if (plain === "" || NO_DATE.test(plain)) return null;
  const [first, second] = leadingNumbers(plain) ?? [];
  if (first !== second && order === undefined) {
    throw new BadCell(problem("AMBIGUOUS_DATE", { text }));
  }
  const day = SERIAL.test(plain) ? addDays("1899-12-30", Number(plain)) : spelledDay(plain, order ?? "mdy");
  if (day === null) throw new NotADate(problem("BAD_DATE", { text }));
  if (!isDay(day) || day < earliest || day >= LATEST) throw new NotADate(problem("UNLIKELY_DATE", { text }));
  return day;
}
