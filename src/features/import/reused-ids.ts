// A source may give a leaver's id to someone else. Only whoever runs the import can say whether it has.
import { namedAs } from "../../core/commands/matching.js";
import type { Named } from "../../core/rules/name-conflict.js";
import { isSamePerson } from "../../core/rules/same-person.js";
import { settleStatuses, type Votes } from "./leavers.js";
import { problem } from "./problems.js";
import { Rejected } from "./report.js";
import { differs } from "./row-state.js";
import type { Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";
import { withdraw } from "./withdraw.js";

const MAX_ERRORS = 100;

export function namedInRow({ name = null, reading = null }: Pick<StaffRow, "name" | "reading">): Named {
  return { names: [{ displayName: name, nameReading: reading }], ofSource: true };
}

/** A known row may take a conflicting name only while it is at work, and keeps its address. `accepted` are the ids of --same-person. */
export function checkIdsAreNotReused(run: Run, accepted: readonly string[]): void {
  const errors = [...run.known].flatMap(([row, { person }]) => {
    const was = run.earlier.get(row.id);
    if (!was || !row.name || !differs(row.name, was.nameDigest) || accepted.includes(row.id)) return [];
    const hasNoAddress = !row.email && was.emailDigest === null;
    const isReaddressed = hasNoAddress ? differs(row.login, was.loginDigest) : differs(row.email, was.emailDigest);
    if (!was.hasLeft && !isReaddressed) return [];
    const holder = {
      names: [...namedInRow(was).names, ...namedAs(run.draft, person).names],
      ofSource: was.nameDigest !== null,
    };
    if (isSamePerson(holder, namedInRow(row))) return [];
    const values = { id: row.id, text: row.name, was: was.name ?? person.names.displayName ?? "" };
    return run.finding(row, "id", problem("ID_REUSED", values));
  });
  if (errors.length > 0) throw new Rejected(errors.slice(0, MAX_ERRORS));
}

/** --new-person: the earlier holders of these ids leave, and give up the id and what came with it. */
export function retire(run: Run, retired: ReadonlyMap<string, StaffRow>, votes: Votes): void {
  if (retired.size === 0) return;
  for (const [id, row] of retired) withdraw(run, row, id);
  settleStatuses(run, votes);
  for (const id of retired.keys()) {
    const holder = run.draft.linkHolder({ channel: run.source, externalId: id });
    if (holder) run.draft.endLink(holder.person, holder.link);
  }
}
