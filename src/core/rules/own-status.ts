import { AccessDenied } from "../../kernel/errors.js";
import type { Caller } from "../access/caller.js";
import type { PersonState } from "../write/state.js";

/** Call it before anything that changes the person's status, now or later. */
export function checkNotOwnStatus({ personId }: Caller, { records }: PersonState): void {
  if (records.some(({ id }) => id === personId)) {
    throw new AccessDenied("FORBIDDEN", "Nobody changes their own status. Ask someone else to do this.");
  }
}
