// [directory] deactivate_leavers: the directory's word that someone has left counts as a source's left flag.
import type { Acting } from "../../core/hub.js";
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import { type SettledLeavers, settleLeavers } from "../import/index.js";
import { pairings } from "./pairs.js";

/** Someone with several records, as after a rehire and a merge, has left only if all of them say so. `unsure` are the ids of records that cannot say. */
export async function deactivateLeavers(
  acting: Acting,
  force = false,
  unsure: readonly string[] = [],
): Promise<SettledLeavers> {
  const personIds = new Map<string, string>();
  const stillHere = new Set<string>();
  for await (const { record, joinedId } of pairings(acting.hub)) {
    if (joinedId === null || unsure.includes(record.personId)) continue;
    personIds.set(record.personId, joinedId);
    if (record.active) stillHere.add(joinedId);
  }
  if (personIds.size === 0) return { deactivated: 0, reactivated: 0, warnings: [] };
  const hasLeft = new Map([...personIds].map(([directoryId, personId]) => [directoryId, !stillHere.has(personId)]));
  return settleLeavers(acting, DIRECTORY_PROVIDER, hasLeft, force);
}
