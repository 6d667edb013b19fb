// Scheduled changes, as lines for a terminal.
import { Reader } from "../../core/read/reader.js";
import { inWords, listChanges, type ScheduledChange } from "../../features/schedule/index.js";
import { limits } from "../../kernel/limits.js";
import { everyPage } from "../../kernel/paging.js";
import { nameOf } from "./history-view.js";
import { EXISTING, print, tell, withHub } from "./run.js";
import { aligned } from "./table.js";

/** When it is due, in the hub's time zone, and what it does. */
export function changeCells({ hub }: Reader, change: ScheduledChange): [when: string, what: string] {
  const { at, source, failure } = change;
  const what = [inWords(change), source && `imported from ${source}`].filter(Boolean).join(", ");
  return [
    hub.clock.localTime(at).replace(/T(.*)\.\d+/, " $1 "),
    failure ? `${what}. Failed with ${failure.code}: ${failure.message}` : what,
  ];
}

export function printSchedule(): Promise<void> {
  return withHub(
    "schedule-list",
    async ({ hub, caller }) => {
      const reader = new Reader(hub, caller);
      const rows: string[][] = [];
      for await (const changes of everyPage((after) => listChanges(reader, { first: limits.pageSize, after }))) {
        const page = changes.map(async (change) => {
          const person = await reader.canonicalById(change.recordId);
          const [when, what] = changeCells(reader, change);
          return [when, change.id, person?.id ?? "", person ? nameOf({ ...person, nameReading: null }) : "", what];
        });
        rows.push(...(await Promise.all(page)));
      }
      if (rows.length === 0) return tell("Nothing is scheduled.");
      aligned([["WHEN", "ID", "PERSON", "NAME", "CHANGE"], ...rows]).forEach(print);
    },
    EXISTING,
  );
}
