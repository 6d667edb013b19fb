// Units and posts, as lines for a terminal.
import type { Person } from "../../core/model.js";
import type { LineageEvent } from "../../core/read/lineage.js";
import { Reader } from "../../core/read/reader.js";
import { lineOn, listTree, loadPosts, type TreeUnit, type UnitOnDay } from "../../features/organisation/index.js";
import type { Day } from "../../kernel/day.js";
import { getDay } from "../../kernel/period.js";
import { nameOf } from "./history-view.js";
import { EXISTING, print, tell, withHub } from "./run.js";
import { aligned } from "./table.js";

function drawTree(units: readonly TreeUnit[]): string[] {
  // A root hangs under its realm.
  const below = new Map<string, TreeUnit[]>();
  for (const unit of units) {
    const above = unit.parentId ?? unit.realmKey;
    below.set(above, [...(below.get(above) ?? []), unit]);
  }
  const branches = (above: string, indent: string): string[][] =>
    (below.get(above) ?? []).flatMap(({ id, name, code, members, total, head }, place, siblings) => {
      const [lead, under] = place === siblings.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      const headName = head ? nameOf({ ...head, nameReading: null }) : "(vacant)";
      return [[indent + lead + name, code, `${members}`, `${total}`, headName], ...branches(id, indent + under)];
    });
  const realms = [...new Set(units.map((unit) => unit.realmKey))];
  return aligned([
    ["UNIT", "CODE", "MEMBERS", "TOTAL", "HEAD"],
    ...realms.flatMap((key) => [[key], ...branches(key, "")]),
  ]);
}

export function printTree(typed: string | undefined): Promise<void> {
  const given = typed === undefined ? undefined : getDay(typed);
  return withHub(
    "org-tree",
    async ({ hub, caller }) => {
      const reader = new Reader(hub, caller);
      const day = given ?? reader.today;
      const units = await listTree(reader, day);
      if (units.length === 0) return tell(`No unit is open on ${day}.`);
      tell(`The organisation on ${day}.`);
      drawTree(units).forEach(print);
    },
    EXISTING,
  );
}

async function unitText(reader: Reader, id: string, on: Day | null): Promise<string> {
  const { name, code } = (await lineOn(reader, { id }, { on }))[0] as UnitOnDay;
  return name === code ? name : `${name} (${code})`;
}

/** Oldest first. A unit has the name that it has on the post's day nearest to today. */
export async function drawPosts(reader: Reader, person: Person): Promise<string[]> {
  const { today } = reader;
  const posts = await loadPosts(reader, [person.canonicalId, null]);
  const rows = posts
    .toSorted((a, b) => (a.from ?? "").localeCompare(b.from ?? ""))
    .map(async ({ unitId, title, primary, head, from, to }) => {
      const [day, state] = from && from > today ? [from, "to come"] : to && to < today ? [to, "ended"] : [today, ""];
      return [
        [from && `from ${from}`, to && `to ${to}`].filter(Boolean).join(" "),
        await unitText(reader, unitId, day),
        title ?? "",
        [primary && "primary", head && "head", state].filter(Boolean).join(", "),
      ];
    });
  const cells = await Promise.all(rows);
  return aligned(cells.map((row) => row.filter((_, column) => cells.some((other) => other[column] !== ""))));
}

/** What each start and end of a post says, by the event's id. */
export async function postEventTexts(reader: Reader, events: readonly LineageEvent[]): Promise<Map<string, string>> {
  const texts = events
    .filter(({ payload }) => payload.postId)
    .map(async ({ id, type, payload }): Promise<[string, string]> => {
      const { unitId, day } = payload as { unitId: string; day: Day | null };
      const when = day === null ? "" : `, ${type === "post_start" ? "from" : "to"} ${day}`;
      return [id, (await unitText(reader, unitId, day)) + when];
    });
  return new Map(await Promise.all(texts));
}
