// A date or an instant as people type it, and the stretch of time that it stands for.

import { z } from "zod";
import { addDays, DAY_MS, type Day, isDay } from "./day.js";
import { Refusal } from "./errors.js";
import { plainDate, spelledDay } from "./typed-day.js";

/** RFC 3339. */
type Instant = string;

/** Both ends count. The hub's times are whole milliseconds. */
export interface Period {
  readonly first: Instant;
  readonly last: Instant;
}

/** Spells an instant in RFC 3339 with the offset of one time zone. */
export type LocalTime = (at: Instant | number) => string;

/** The machine's zone unless one is named. */
export function localTimeIn(timeZone: string | undefined): LocalTime {
  const advice = "Give a name such as Asia/Tokyo, or UTC.";
  // ICU would take BST for Bangladesh and IST for India.
  if (timeZone !== undefined && /^(?!utc|gmt|jst)[a-z]{3}$/i.test(timeZone)) {
    throw new Refusal("INVALID_INPUT", `The time zone "${timeZone}" is ambiguous. ${advice}`);
  }
  let offsets: Intl.DateTimeFormat;
  try {
    offsets = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch {
    throw new Refusal("INVALID_INPUT", `There is no time zone "${timeZone}". ${advice}`);
  }
  return (at) => {
    const date = new Date(at);
    const [, sign = "+", hours = "00", minutes = "00"] = /GMT([+-])(\d\d):(\d\d)/.exec(offsets.format(date)) ?? [];
    const shift = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000;
    return new Date(date.getTime() + shift).toISOString().replace("Z", `${sign}${hours}:${minutes}`);
  };
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(localTimeIn(name));
  } catch {
    return false;
  }
}

/** Found by bisection, because a change of the clocks can skip midnight. */
export function startOfDay(day: Day, localTime: LocalTime): number {
  const utcMidnight = Date.parse(day);
  let [before, within] = [utcMidnight - DAY_MS, utcMidnight + DAY_MS];
  while (within - before > 1) {
    const middle = Math.floor((before + within) / 2);
    if (localTime(middle) < day) before = middle;
    else within = middle;
  }
  return within;
}

function boundsOf(text: string, localTime: LocalTime, refuse: (why: string) => never): [number, number] {
  if (text.includes(":")) {
    const instant = text.replace(" ", "T");
    if (z.iso.datetime({ offset: true }).safeParse(instant).success) return [Date.parse(instant), Date.parse(instant)];
    const fault = /(Z|[+-]\d\d:\d\d)$/.test(text) ? "is not a valid instant" : "is ambiguous without an offset";
    refuse(`${fault}. Write it as 2026-04-01T09:00:00+09:00.`);
  }
  const day = dayOf(text, refuse);
  return [startOfDay(day, localTime), startOfDay(addDays(day, 1), localTime) - 1];
}

function dayOf(plain: string, refuse: (why: string) => never): Day {
  const day = spelledDay(plain);
  if (day === null && /^\d{4}([-/.年]\d\d?[-/.月]\d\d?日?|\d{4})$/.test(plain)) refuse("is not a day of the calendar.");
  if (day === null) {
    const fault = /^\d+([-/.年月]\d+){1,2}[月日]?$|^\d{6,7}$/.test(plain) ? "is ambiguous" : "is not a date";
    refuse(`${fault}. Write the year in full, then the month and the day, as in 2026-04-01.`);
  }
  return isDay(day) && day < "9999-12-31" ? day : refuse("is not a day of the calendar.");
}

function refusing(typed: string): (why: string) => never {
  return (why) => {
    throw new Refusal("INVALID_INPUT", `"${typed}" ${why}`);
  };
}

export function getDay(typed: string): Day {
  return dayOf(plainDate(typed), refusing(typed));
}

/** A date is the whole of that day, or as much of it as has passed. */
export function getPeriod(typed: string, localTime: LocalTime, now: number): Period {
  const refuse = refusing(typed);
  const [first, last] = boundsOf(plainDate(typed), localTime, refuse);
  if (first > now) refuse("is in the future.");
  if (first < 0) refuse("is before 1970.");
  return { first: new Date(first).toISOString(), last: new Date(Math.min(last, now)).toISOString() };
}
