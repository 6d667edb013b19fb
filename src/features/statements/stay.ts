// Whether and when one row has its person at work.
import { addDays, type Day } from "../../kernel/day.js";

export interface Stay {
  readonly left?: boolean;
  /** The first day at work, and the last. */
  readonly joined?: Day;
  readonly leaves?: Day;
  /** The last day at work, where only a flag says that they have left, or a first day is still to come. */
  readonly leftOn?: Day;
  /** It has left by being missing from a complete list. */
  readonly absent?: true;
  /** They were at work already, so a first day that is still to come does not send them home. */
  readonly begun?: true;
  /** It has never begun, and has no first day of its own. */
  readonly waits?: true;
  /** When the hub learnt of the leaving, in milliseconds. */
  readonly knownAt?: number;
}

/** `present` is a row that has begun or come back, and has no word on leaving. `on` is the last day at work. */
export type StayState =
  { readonly is: "silent" | "waiting" | "present" | "live" } | { readonly is: "ended"; readonly on: Day };

/** What a row says of leaving. A part is undefined where it does not say, and null where its cell is blank. */
export interface StayCells {
  readonly left?: boolean | undefined;
  readonly joined?: Day | null | undefined;
  readonly leaves?: Day | null | undefined;
  readonly absent?: boolean | undefined;
}

const FAR = "9999-01-01";

/** A last day before the first day is that of an earlier employment. */
export function lastDayOf({ joined, leaves }: StayCells): Day | null {
  return leaves && !(joined && leaves < joined) ? leaves : null;
}

export function stayOn(stay: Stay | undefined, day: Day): StayState {
  if (!stay) return { is: "silent" };
  if (stay.waits) return { is: "waiting" };
  const [lastDay, { leftOn }] = [lastDayOf(stay), stay];
  if (stay.left && leftOn) return { is: "ended", on: lastDay && lastDay < leftOn ? lastDay : leftOn };
  if (lastDay && lastDay < day) return { is: "ended", on: lastDay };
  if (stay.joined && stay.joined > day && !stay.begun) return leftOn ? { is: "ended", on: leftOn } : { is: "waiting" };
  return { is: stay.left === false ? "live" : "present" };
}

/** The days after `day` on which the stay may be in another state. */
export function daysOf(stay: Stay | undefined, day: Day): Day[] {
  if (!stay?.joined && !stay?.leaves) return [];
  return [stay.joined ?? [], stay.leaves ? addDays(stay.leaves, 1) : []].flat().filter((one) => one > day);
}

function finalDay(stay: Stay | undefined): Day | null {
  const state = stayOn(stay, FAR);
  return state.is === "ended" ? state.on : null;
}

/** The stay once a row has said this on `day`. In a `complete` list, being listed is a word on leaving too. */
export function nextStay(
  held: Stay | undefined,
  cells: StayCells,
  day: Day,
  complete: boolean,
  isKnown: boolean,
): Stay | undefined {
  const keptWord = held?.absent ? undefined : held?.left;
  const left = cells.left ?? (keptWord || (complete ? false : keptWord));
  const joined = cells.joined === undefined ? held?.joined : cells.joined;
  const leaves = cells.leaves === undefined ? held?.leaves : cells.leaves;
  const state = stayOn(held, day);
  const isToCome = Boolean(joined && joined > day);
  if (!held && left === undefined && !leaves && !joined) return undefined;

  const begun = isToCome && isKnown && state.is !== "ended" && state.is !== "waiting";
  const leftOn = state.is === "ended" && (left || isToCome) ? state.on : left && addDays(day, -1);
  const stay: Stay = {
    ...(left !== undefined && { left }),
    ...(joined && { joined }),
    ...(leaves && { leaves }),
    ...(leftOn && { leftOn }),
    ...(cells.absent && { absent: true }),
    ...((begun || (held?.begun && held.joined === joined)) && { begun: true }),
    ...(left && state.is === "waiting" && { waits: true }),
  };
  const lastDay = finalDay(stay);
  if (lastDay === null) return stay;
  return { ...stay, knownAt: (lastDay === finalDay(held) && held?.knownAt) || Date.now() };
}
