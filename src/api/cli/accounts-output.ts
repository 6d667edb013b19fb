import { ACTIONS, type Conflict, type Entry, type Outcome } from "../../features/accounts/index.js";
import { print } from "./run.js";

export function line(label: string, who: Pick<Entry, "personId" | "name">, detail: string): string {
  return `${label.padEnd(8)}  ${who.personId}  ${who.name ?? "(no name)"}  ${detail}`;
}

export function conflictLine(conflict: Conflict): string {
  const users = conflict.userIds.length > 0 ? ` (user ${conflict.userIds.join(", ")})` : "";
  return line("conflict", conflict, `${conflict.code}: ${conflict.message}${users}`);
}

/** Prints a line for each entry, and gives the counts of the actions in words. */
export function printOutcome(outcome: Outcome): string {
  for (const action of ACTIONS) for (const entry of outcome[action]) print(line(action, entry, entry.username));
  outcome.conflicts.map(conflictLine).forEach(print);
  for (const failure of outcome.failures) print(line("failed", failure, `${failure.username}: ${failure.message}`));
  return ACTIONS.filter((action) => action !== "updated" || outcome.updated.length > 0)
    .map((action) => `${outcome[action].length} ${action}`)
    .join(", ");
}
