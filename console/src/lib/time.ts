// Days and times are the hub's, wherever the browser is.
import { parseDate, parseDateTime, today as todayIn } from "@internationalized/date";
import { t } from "./language";
import { settings } from "./settings";

const { timeZone } = settings;
const locale = (): string => t("en-GB", "ja-JP");

export function today(): string {
  return todayIn(timeZone).toString();
}

export function showTime(instant: string): string {
  return new Date(instant).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short", timeZone });
}

export function showDay(day: string): string {
  return new Date(day).toLocaleDateString(locale(), { dateStyle: "medium", timeZone: "UTC" });
}

export function showPeriod(from?: string | null, to?: string | null): string {
  return from || to ? `${from ? showDay(from) : ""} ${t("–", "〜")} ${to ? showDay(to) : ""}`.trim() : "";
}

/** `local` is a day, or the value of a datetime-local field. */
export function instantOf(local: string): string {
  return parseDateTime(local).toDate(timeZone).toISOString();
}

export function endOf(day: string): string {
  return new Date(parseDate(day).add({ days: 1 }).toDate(timeZone).getTime() - 1).toISOString();
}

/** An address may hold anything, and a date field holds years such as 0002 while one is typed. */
export function dayOrNull(text: string): string | null {
  return /^(19|2\d)\d\d-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) ? text : null;
}
