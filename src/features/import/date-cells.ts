// Dates in a staff list. A whole column is read at once, because one cell such as 25/04/2027 settles how the others are meant.
import { addDays, type Day } from "../../kernel/day.js";
import { DATE_ORDERS, type DateOrder, dayOfInstant, plainDate, spelledDay } from "../../kernel/typed-day.js";
import { BadCell } from "./cells.js";
import { problem } from "./problems.js";

export interface DateReading {
  readonly order?: DateOrder | undefined;
  /** In which an instant that is given in UTC has its day. */
  readonly timeZone?: string;
  readonly earliest?: Day;
}

/** A time of day, which exports add to a date, and the weekday that people do. */
const SUFFIX =
  /((?<![T ,])[T ,]+\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|GMT|JST|[+-]\d\d(:?\d\d)?)?| ?\([日月火水木金土]\))$/;
/** A day's first and last minute in UTC are how systems write the day itself. */
const IN_UTC = /^\d{4}-\d\d-\d\dT(?!00:00|23:59)[\d:.]+(Z|\+00:?00)$/;
const NO_DATE =
  /^(0+([-/.]0+)*|1|2958465|9+([-/.]9+)*|1900[-/]0?1[-/]0?0|0?1[-/]0?0[-/]1900|未定|なし|無し|無期限?|NONE|NEVER|TBD)$/;
/** Systems write their lowest or their highest date for "none". */
const LIMIT = /^(0001|1601|1753|1899|190[01]|1970(?=-01)|2[2-9]\d\d|[3-9]\d{3})-(01-01|12-3[01])$|^9999-/;
/** A spreadsheet's count of days, from 1927 to 2173, with any time of day. */
const SERIAL = /^\d{5}(\.\d+)?$/;
const [EARLIEST, LATEST] = ["1926-01-01", "2200-01-01"];

const bare = (text: string): string => plainDate(text).replace(SUFFIX, "");

/** The order that a column's own cells show, unless they leave several open. */
export function orderShownBy(cells: readonly string[]): DateOrder | undefined {
  let open: readonly DateOrder[] = DATE_ORDERS;
  for (const plain of new Set(cells.map(bare))) {
    const fitting = /^\d\d?\D\d\d?\D\d+$/.test(plain) ? DATE_ORDERS.filter((order) => spelledDay(plain, order)) : [];
    if (fitting.length > 0) open = open.filter((order) => fitting.includes(order));
  }
  return open.length === 1 ? open[0] : undefined;
}

/** A cell that no flag would make a day. */
export class NotADate extends BadCell {}

export function readDate(text: string, { order, timeZone = "UTC", earliest = EARLIEST }: DateReading = {}): Day | null {
  const plain = bare(text);
  if (plain === "" || NO_DATE.test(plain)) return null;
  const inEach = (orders: readonly DateOrder[]): Day[] => [
    ...new Set(orders.flatMap((one) => spelledDay(plain, one) ?? [])),
  ];
  const plainDay = IN_UTC.test(plainDate(text))
    ? dayOfInstant(plainDate(text), timeZone)
    : SERIAL.test(plain)
      ? addDays("1899-12-30", Math.floor(Number(plain)))
      : spelledDay(plain);
  const possible = plainDay ? [plainDay] : inEach(DATE_ORDERS);
  // Someone may have been born on the first day of 1970.
  if (possible.some((day) => LIMIT.test(day) && (earliest >= EARLIEST || !day.startsWith("1970")))) return null;
  if (possible.length === 0) throw new NotADate(problem("BAD_DATE", { text }));
  const isSymmetric = possible.length === 1 && inEach(["dmy"]).length + inEach(["mdy"]).length === 2;
  if (!plainDay && !order && !isSymmetric) throw new BadCell(problem("AMBIGUOUS_DATE", { text }));
  const [day] = plainDay || !order ? possible : inEach([order]);
  if (!day || day < earliest || day >= LATEST) throw new NotADate(problem("UNLIKELY_DATE", { text }));
  return day;
}
