// Turns what is asked of a group's members into who comes and who goes, so that the list is never read to be changed.
import type { GroupEdit } from "../../features/scim/index.js";
import { checkValue } from "./document.js";
import { ScimError } from "./errors.js";
import type { Condition } from "./filter.js";
import type { Step } from "./patch.js";
import { valueIn } from "./paths.js";
import { MEMBERS } from "./schema.js";

type MemberEdit = Omit<GroupEdit, "document">;

function idsIn(value: unknown): string[] {
  return ((checkValue(MEMBERS, value) ?? []) as unknown[]).map((member) => {
    const id = valueIn(member, "value");
    if (typeof id === "string") return id;
    throw new ScimError("invalidValue", "A member needs a value.");
  });
}

function idsNamedBy(where: Condition): string[] {
  if (where.op === "or") return where.of.flatMap(idsNamedBy);
  if (where.op === "eq" && where.path.join() === "value") return [String(where.value)];
  throw new ScimError("invalidFilter", 'Members are picked by value eq "id" alone.');
}

export function exactly(members: unknown): MemberEdit {
  return { members: new Map(idsIn(members).map((id) => [id, true])), dropsOthers: true };
}

export function isAboutMembers({ path }: Step): boolean {
  return path[0] === MEMBERS.name;
}

export function memberEdit(steps: readonly Step[]): MemberEdit {
  const members = new Map<string, boolean>();
  let dropsOthers = false;
  for (const { op, path, where, sub, value } of steps) {
    if (path.length > 1 || sub !== undefined || (where && op !== "remove"))
      throw new ScimError("mutability", "A member can only be added or removed.");
    // By the RFC a remove of this path empties the group. Entra ID means only those whom its value lists.
    if (op === "replace" || (op === "remove" && !where && (value === undefined || value === null))) {
      members.clear();
      dropsOthers = true;
    }
    for (const id of where ? idsNamedBy(where) : idsIn(value)) members.set(id, op !== "remove");
  }
  return { members, dropsOthers };
}
