// Days of the calendar.
import { z } from "zod";

/** Such as 2027-04-01. Days compare as text. */
export type Day = string;

export const DAY_MS = 86_400_000;

const calendarDay = z.iso.date();

export function isDay(text: string): boolean {
  return calendarDay.safeParse(text).success && !text.startsWith("0000");
}

export function addDays(day: Day, count: number): Day {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}
