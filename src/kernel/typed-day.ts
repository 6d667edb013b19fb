// The ways in which people and their systems write a day.
import { createRequire } from "node:module";
import type { Day } from "./day.js";

/** The order of the numbers in 03/04/27. */
export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** Loaded at the first date, so that a short command does not wait for it. */
const luxon = (): typeof import("luxon") => createRequire(import.meta.url)("luxon");

/** The year before each era's first. */
const ERAS: Readonly<Record<string, number>> = { 令和: 2018, R: 2018, 平成: 1988, H: 1988, 昭和: 1925, S: 1925 };
const ERA = new RegExp(`^(${Object.keys(ERAS).join("|")})\\.?(元|\\d\\d?)`);
const PLAIN_FORMATS = [
  "yyyy-M-d",
  "yyyyMMdd",
  "d-MMM-yy",
  "d-MMMM-yy",
  "MMM-d-yy",
  "MMMM-d-yy",
  "yyyy-MMM-d",
  "ddMMMyy",
];
/** `yy` takes a year of two digits, from 1961 to 2060, or of four. */
const FORMATS: Readonly<Record<DateOrder, string>> = { dmy: "d-M-yy", mdy: "M-d-yy", ymd: "yy-M-d" };

/** Without what typing varies: width, case, kinds of dash, and spaces between the parts. */
export function plainDate(typed: string): string {
  return typed
    .normalize("NFKC")
    .replace(/[\p{Dash}ー]/gu, "-")
    .trim()
    .toUpperCase()
    .replace(/(?<=[-/.年月日和成])\s+|(?<!\s)\s+(?=[-/.年月日和成])/g, "");
}

/** Null where it is no day of the calendar, or needs an order to be one. */
export function spelledDay(plain: string, order?: DateOrder): Day | null {
  const dashed = plain
    .replace(ERA, (_, era: string, year: string) => String((ERAS[era] ?? 0) + (year === "元" ? 1 : Number(year))))
    .replace(/^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*[,. ]+|(?<=\d)(ST|ND|RD|TH)\b|(?<=SEP)T\b|[日일]$/g, "")
    .replace(/[ ,/.年月년월-]+/g, "-");
  for (const format of dashed.length > 20 ? [] : [...PLAIN_FORMATS, ...(order ? [FORMATS[order]] : [])]) {
    const day = luxon().DateTime.fromFormat(dashed, format, { locale: "en", zone: "utc" }).toISODate();
    if (day) return day;
  }
  return null;
}

/** The day on which an ISO 8601 instant falls in that time zone, or null. */
export function dayOfInstant(text: string, timeZone: string): Day | null {
  return luxon().DateTime.fromISO(text, { zone: timeZone }).toISODate();
}
