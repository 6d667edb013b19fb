// Joining is the dangerous step. Two records of one person are mended by a merge, but no unmerge parts two people in one
// record. So where the evidence conflicts, the hub makes a second person.
import { familyOf } from "../../kernel/identifier.js";
import { haveSameName, type Named, namesConflict } from "./name-conflict.js";

/** The identifiers that people share, and pass on. */
export const ADDRESS_FAMILIES = ["email", "phone"];

export function isAddress(provider: string): boolean {
  return ADDRESS_FAMILIES.includes(familyOf(provider));
}

/** Whoever holds an address, or a source's id, that someone brings. */
export interface Holding extends Named {
  /** Whether they have a different id at a provider where the newcomer brings one. */
  readonly hasOtherId?: boolean;
  /** Where the address says little, as when its holder has left and it may have passed to someone else. */
  readonly needsSameName?: boolean;
}

/** Whether someone who has only this in common with its holder is that person. Every writer asks this one function. */
export function isSamePerson(holder: Holding, newcomer: Named): boolean {
  if (holder.hasOtherId) return false;
  return holder.needsSameName ? haveSameName(holder, newcomer) : !namesConflict(holder, newcomer);
}
