// Whether a person is at work on a day, and where: the rules of leaving, over all of their rows.
import type { Zone } from "../../core/model.js";
import { getBondKind, getPlace, getRealm, type Registry } from "../../core/registry/registry.js";
import { promoted } from "../../core/rules/promotion.js";
import { addDays, type Day } from "../../kernel/day.js";
import {
  type Decision,
  postDays,
  type Says,
  type SourceFacts,
  type Standing,
  type Statement,
  saysOn,
} from "./model.js";
import { stayOn } from "./stay.js";

/** All that settling one person rests on, apart from the day and how they stand. */
export interface Inputs {
  readonly statements: readonly Statement[];
  /** Oldest first. */
  readonly decisions: readonly Decision[];
  /** Where they last were in the external zone. */
  readonly home?: Standing | undefined;
  readonly sources: SourceFacts;
  readonly registry: Registry;
  readonly directoryZone: Zone;
}

/** A statement on one day. */
export interface Row {
  readonly statement: Statement;
  readonly says: Says;
  readonly job: string;
  readonly age: number;
  readonly zone: Zone;
  readonly strength: number;
  /** `kept` has ended, but a decision overrules that. */
  readonly is: "silent" | "waiting" | "present" | "live" | "ended" | "kept";
  readonly lastDay?: Day;
  /** The last day at work, if the row or its job has ended. */
  overOn?: Day | undefined;
}

export interface AtWork {
  /** Undefined where no source has a word on it. */
  readonly status: "active" | "inactive" | undefined;
  readonly standing: Standing;
  /** The row whose realm and bond count. */
  readonly placedBy?: Row | undefined;
  /** They have left, and gone back to an external realm. */
  readonly isReturned: boolean;
  /** The rows that keep them at work. */
  readonly live: readonly Row[];
}

export const leavingKey = ({ linkId }: Statement, lastDay: Day): string => `${linkId} left ${lastDay}`;
export const arrivalKey = ({ linkId }: Statement, { stay }: Says): string => `${linkId} joins ${stay?.joined}`;

export const moveKey = ({ linkId }: Statement, day: Day): string => `${linkId} moves ${day}`;

/** With only the posts of that day, or of the day before a move that was called off. */
function withPostsOn(says: Says, day: Day, isCalledOff: (day: Day) => boolean): Says {
  const days = postDays(says);
  if (days.length === 0) return says;
  const stop = days.find((one) => one <= day && isCalledOff(one));
  const on = stop ? addDays(stop, -1) : day;
  return { ...says, posts: says.posts?.filter(({ from = on, to = on }) => from <= on && on <= to) };
}

function rowOn({ decisions, sources, registry, directoryZone }: Inputs, statement: Statement, day: Day): Row {
  const isOverruled = (key: string): boolean => decisions.some(({ against }) => against.includes(key));
  const says = withPostsOn(saysOn(statement, day), day, (from) => isOverruled(moveKey(statement, from)));
  const state = stayOn(says.stay, day);
  const { job = statement.source, age = Infinity } = sources.get(statement.source) ?? {};
  const zone = says.place ? getRealm(registry, says.place.realmKey).zone : directoryZone;
  const strength = says.place ? getBondKind(registry, says.place.bondCode).strength : -Infinity;
  const row = { statement, says, job, age, zone, strength };
  if (state.is === "ended")
    return { ...row, is: isOverruled(leavingKey(statement, state.on)) ? "kept" : "ended", lastDay: state.on };
  return { ...row, is: decisions.length > 0 && isOverruled(arrivalKey(statement, says)) ? "waiting" : state.is };
}

function joinedAfter({ is, says }: Row, day: Day): boolean {
  return (is === "live" || is === "present") && (says.stay?.joined ?? "") > day;
}

/** A source says "left" when all of its rows do. That ends the job, unless a row of it has joined since. */
function endOfJob(rows: readonly Row[]): Day | undefined {
  const isAtWork = (source: string): boolean =>
    rows.some(({ statement, is }) => statement.source === source && (is === "live" || is === "kept"));
  const lastDays = rows.flatMap(({ is, lastDay, statement }) =>
    is === "ended" && lastDay && !isAtWork(statement.source) ? lastDay : [],
  );
  const lastDay = lastDays.sort().at(-1);
  return lastDay === undefined || rows.some((row) => joinedAfter(row, lastDay)) ? undefined : lastDay;
}

/** The rows, those of the internal zone first, then those of the stronger bond, then those of the older source. */
export function rowsOn(inputs: Inputs, day: Day): Row[] {
  const rows = inputs.statements.map((statement) => rowOn(inputs, statement, day));
  if (rows.some(({ is }) => is === "ended"))
    for (const row of rows)
      row.overOn = row.is === "ended" ? row.lastDay : endOfJob(rows.filter(({ job }) => job === row.job));
  return rows.sort(
    (a, b) => Number(b.zone === "internal") - Number(a.zone === "internal") || b.strength - a.strength || a.age - b.age,
  );
}

/** A live stay promotes. After the end of the stay that gave them their bond, they go down to it. */
function standingUnder(best: Row, rows: readonly Row[], held: Standing, registry: Registry): Standing {
  const { realmKey, bondCode } = best.says.place as Standing;
  const gaveBond = ({ says }: Row): boolean => says.place?.bondCode === held.bondCode;
  if (rows.some((row) => row.is === "kept" && gaveBond(row) && row.strength >= best.strength)) return held;
  const goesDown = best.is !== "silent" && rows.some((row) => row.overOn && gaveBond(row) && row.zone === best.zone);
  const { zone } = getRealm(registry, held.realmKey);
  if (goesDown && zone === best.zone) return { realmKey, bondCode };
  return promoted({ ...held, zone }, getPlace(registry, { realmKey, bondCode }), registry);
}

export function atWork({ registry, home }: Inputs, rows: readonly Row[], held: Standing): AtWork {
  const open = rows.filter(({ overOn, is }) => !overOn && is !== "waiting");
  const ended = rows.filter((row) => row.is === "ended" && endOfJob(rows.filter(({ job }) => job === row.job)));
  // A row with no word on leaving counts against a leaving only with a later first day.
  const live = open.filter((row) =>
    row.is === "present" ? ended.every(({ lastDay = "" }) => joinedAfter(row, lastDay)) : row.is !== "silent",
  );
  const hasLeft =
    ended.length > 0 && !live.some(({ zone }) => zone === "internal" || ended.every((row) => row.zone === "external"));
  const placed = open.filter(({ says, is }) => says.place && is !== "kept");
  if (!hasLeft) {
    const placedBy = placed.find((row) => ended.length === 0 || live.includes(row));
    const standing = placedBy ? standingUnder(placedBy, rows, held, registry) : held;
    return { status: live.length > 0 ? "active" : undefined, standing, placedBy, isReturned: false, live };
  }

  const left = ended.filter(({ says }) => says.place?.returns).map(({ says }) => says.place?.realmKey);
  const placedBy = placed.find(({ zone, says }) => zone === "external" && !left.includes(says.place?.realmKey));
  const isOut = getRealm(registry, held.realmKey).zone === "external" && !left.includes(held.realmKey);
  const standing = isOut ? held : (placedBy?.says.place ?? home);
  const hasLeftThereToo = !placedBy && ended.some(({ says }) => says.place?.realmKey === standing?.realmKey);
  if (left.length === 0 || !standing || hasLeftThereToo)
    return { status: "inactive", standing: held, isReturned: false, live: [] };
  return {
    status: "active",
    standing: { realmKey: standing.realmKey, bondCode: standing.bondCode },
    isReturned: true,
    live,
  };
}
