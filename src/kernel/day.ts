// Days of the calendar, and the ways in which people write them.
import { z } from "zod";

/** Such as 2027-04-01. Days compare as text. */
export type Day = string;

/** Which of the first two numbers of 03/04/2027 is the month. */
export type DateOrder = "mdy" | "dmy";

export const DAY_MS = 86_400_000;

/** The year before each era's first. */
const ERAS: Readonly<Record<string, number>> = { 令和: 2018, R: 2018, 平成: 1988, H: 1988, 昭和: 1925, S: 1925 };
const ERA = new RegExp(`^(${Object.keys(ERAS).join("|")})\\.?(元|\\d\\d?)`);
const YEAR_FIRST = [/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/, /^(\d{4})年(\d\d?)月(\d\d?)日$/, /^(\d{4})(\d\d)(\d\d)$/];
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$/;
const calendarDay = z.iso.date();

export function isDay(text: string): boolean {
  return calendarDay.safeParse(text).success && !text.startsWith("0000");
}

export function addDays(day: Day, count: number): Day {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}

/** Without what typing varies: width, case, kinds of dash, and spaces between the parts. */
export function plainDate(typed: string): string {
  return typed
    .normalize("NFKC")
    .replace(/[\p{Dash}ー]/gu, "-")
    .trim()
    .toUpperCase()
    .replace(/(?<=[-/.年月日和成])\s+|(?<!\s)\s+(?=[-/.年月日和成])/g, "");
}

/** The first two numbers of a date whose year comes last. */
export function leadingNumbers(plain: string): [number, number] | null {
  const [, first, second] = YEAR_LAST.exec(plain) ?? [];
  return first ? [Number(first), Number(second)] : null;
}

/** Null where it is no known spelling. What it gives may still be no day of the calendar. */
export function spelledDay(plain: string, order?: DateOrder): string | null {
  const western = plain
    .replace(ERA, (_, era: string, year: string) => String((ERAS[era] ?? 0) + (year === "元" ? 1 : Number(year))))
    .replace(YEAR_LAST, (whole, first, second, year) =>
      order === undefined ? whole : order === "mdy" ? `${year}-${first}-${second}` : `${year}-${second}-${first}`,
    );
  const [, year, month = "", day = ""] = YEAR_FIRST.map((pattern) => pattern.exec(western)).find(Boolean) ?? [];
  return year ? `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}` : null;
}
