// What identity:provision allows without identity:admin: to feed a saved source, in the place that an admin gave it.
import type { Caller } from "../../core/access/caller.js";
import { denial } from "../../core/access/gate.js";
import { AccessDenied } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import type { SourceFlags } from "./saved-sources.js";
import type { RunFlags } from "./survey.js";

/** These decide where people go, loosen a guard for good, write other providers' links, or undo an erasure. */
const ADMIN_FLAGS = ["realm", "bond", "move", "returnLeavers", "independent", "strict", "evidence", "force"] as const;

export function isOperator(caller: Caller): boolean {
  return denial(caller, "operator") === null;
}

/** It needs no file, so a route can call it before it reads one. */
export function checkRights(caller: Caller, flags: SourceFlags & RunFlags): void {
  if (caller.source !== undefined && caller.source !== getNamespace(flags.source, ["source"])) {
    throw new AccessDenied("FORBIDDEN", `This key feeds only the source ${caller.source}.`);
  }
  const flag = isOperator(caller) ? undefined : ADMIN_FLAGS.find((name) => flags[name] !== undefined);
  if (flag) throw new AccessDenied("FORBIDDEN", `The option ${flag} needs the scope identity:admin.`);
}
