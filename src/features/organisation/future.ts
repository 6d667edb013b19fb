import { seesFuture } from "../../core/access/names-scope.js";
import type { Reader } from "../../core/read/reader.js";
import type { Day } from "../../kernel/day.js";

type Period = Readonly<Record<"from" | "to", Day | null>>;

/** Units or posts as the caller may know them. Without the future, none has yet to begin, and only a past last day shows. */
export function asKnown<Item extends Period>({ caller, today }: Reader, items: Item[]): Item[] {
  if (seesFuture(caller)) return items;
  return items
    .filter(({ from }) => from === null || from <= today)
    .map((item) => (item.to !== null && item.to >= today ? { ...item, to: null } : item));
}
