// What a timeline means on later days: each coming change once, in words, and who the manager is from each day.
import type { SettableStatus } from "../../core/model.js";
import type { Day } from "../../kernel/day.js";
import type { Row } from "./jobs.js";
import { postDays, saysOn } from "./model.js";
import type { KnownUnit } from "./posts.js";
import type { Settled } from "./settle.js";

export interface Coming {
  readonly day: Day;
  readonly recordId: string;
  readonly source: string;
  readonly status: SettableStatus | null;
  readonly realmKey: string | null;
  readonly bondCode: string | null;
  readonly words: string;
  /** The realm that may see it. */
  readonly belongsTo: string;
}

export interface ManagerFrom {
  readonly recordId: string;
  readonly realmKey: string;
  readonly day: Day;
  readonly managerId: string | null;
}

export function describePosts(
  posts: readonly { unitId: string; title: string | null; head?: boolean }[],
  units: ReadonlyMap<string, KnownUnit>,
): string | null {
  const describe = ({ unitId, title, head }: (typeof posts)[number]): string =>
    [units.get(unitId)?.name ?? unitId, title, head && "(head)"].filter(Boolean).join(" ");
  return posts.map(describe).join(", ") || null;
}

function valuesOf(step: Settled, units: ReadonlyMap<string, KnownUnit>): Record<string, string | null | undefined> {
  const atWork = step.rows.filter(({ overOn, is }) => !overOn && is !== "waiting");
  const each = (fact: "email" | "phone" | "login"): string =>
    [...new Set(step.rows.flatMap(({ says }) => says[fact] ?? []))].join(", ");
  return {
    status: step.status,
    realm: step.realmKey,
    bond: step.bondCode,
    name: step.displayName,
    posts: describePosts(
      atWork.flatMap(({ says }) => says.posts ?? []),
      units,
    ),
    manager: step.managedBy?.says.manager,
    email: each("email"),
    phone: each("phone"),
    login: each("login"),
    ...Object.fromEntries(step.attributes.toReversed().map(({ key, value }) => [key, value])),
  };
}

/** The rows that say something else in the later step. */
export function changedRows(before: Settled, after: Settled): Row[] {
  return after.rows.filter((row) => {
    const was = before.rows.find(({ statement }) => statement === row.statement);
    return (
      was?.is !== row.is ||
      postDays(saysOn(row.statement, after.day)).includes(after.day) ||
      row.statement.later.some(({ from }) => from === after.day)
    );
  });
}

export function comingChanges(steps: readonly Settled[], units: ReadonlyMap<string, KnownUnit>): Coming[] {
  return steps.slice(1).flatMap((after, place) => {
    const before = steps[place] as Settled;
    const [was, is] = [valuesOf(before, units), valuesOf(after, units)];
    const changed = Object.keys({ ...was, ...is }).filter((fact) => (was[fact] || null) !== (is[fact] || null));
    const [cause] = changedRows(before, after);
    if (!cause || changed.length === 0) return [];
    // A leaver's posts and manager go without saying.
    const told = changed.filter((fact) => is[fact] || !changed.includes("status"));
    return {
      day: after.day,
      recordId: cause.statement.recordId,
      source: cause.statement.source,
      status: changed.includes("status") ? after.status : null,
      realmKey: changed.includes("realm") ? after.realmKey : null,
      bondCode: changed.includes("bond") ? after.bondCode : null,
      words: told.map((fact) => `${fact} ${is[fact] || "(none)"}`).join(", "),
      belongsTo: cause.says.place?.realmKey ?? before.realmKey,
    };
  });
}

/** The rows to store from today on, or null if `stored`, oldest first, says the same. */
export function managersFrom(
  steps: readonly [Settled, ...Settled[]],
  stored: readonly ManagerFrom[],
): ManagerFrom[] | null {
  const today = steps[0].day;
  const realms = new Map(stored.map(({ recordId, realmKey }) => [recordId, realmKey]));
  for (const { managedBy } of steps)
    if (managedBy?.says.place) realms.set(managedBy.statement.recordId, managedBy.says.place.realmKey);
  const wanted: ManagerFrom[] = [];
  for (const [recordId, realmKey] of realms) {
    let last = stored.findLast((one) => one.recordId === recordId && one.day < today)?.managerId ?? null;
    for (const { day, managedBy } of steps) {
      const managerId = (managedBy?.statement.recordId === recordId && managedBy.says.managerId) || null;
      if (managerId !== last) wanted.push({ recordId, realmKey, day, managerId });
      last = managerId;
    }
  }
  const textOf = (rows: readonly ManagerFrom[]): string =>
    String(rows.map(({ recordId, day, managerId }) => [recordId, day, managerId]).sort());
  return textOf(wanted) === textOf(stored.filter(({ day }) => day >= today)) ? null : wanted;
}
