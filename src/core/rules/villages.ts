// What a confined caller may change. Each check passes any other caller.
import { AccessDenied } from "../../kernel/errors.js";
import type { Sight } from "../access/caller.js";
import { isLiveVerified } from "../model.js";
import { getBondKind, type Place, type Registry } from "../registry/registry.js";
import type { Confinement, Mark, PersonState } from "../write/state.js";

export const MARKED_ELSEWHERE = "another realm has marked these two as different people";

export function forbidden(why: string): AccessDenied {
  return new AccessDenied("FORBIDDEN", `This credential is confined to realms, and ${why}.`);
}

export function isOwnRealm({ realmKeys }: Sight, realmKey: string): boolean {
  return realmKeys?.includes(realmKey) ?? true;
}

export function checkOwnRealm(caller: Sight, realmKey: string): void {
  if (!isOwnRealm(caller, realmKey)) throw forbidden("that realm is not one of them");
}

export function checkResident(caller: Sight, { canonical }: PersonState): void {
  if (!isOwnRealm(caller, canonical.realmKey)) throw forbidden("the person lives in none of them");
}

export function checkMaxBond(caller: Sight, { realm, bond }: Place, registry: Registry): void {
  if (caller.realmKeys && bond.strength > getBondKind(registry, realm.maxBondCode).strength) {
    throw forbidden(`in ${realm.key} it gives no bond above ${realm.maxBondCode}`);
  }
}

/** A status holds in every realm, so it must not shut anyone out of another, or let them in. */
export function checkMaySetStatus(caller: Sight, person: PersonState): void {
  checkResident(caller, person);
  // A link that belongs to no realm is the directory's.
  const isShared = ({ realmKeys }: Confinement): boolean =>
    realmKeys !== undefined && (realmKeys.length === 0 || !realmKeys.every((key) => isOwnRealm(caller, key)));
  const live = [
    ...person.links.filter((link) => isLiveVerified(link) && !link.local),
    ...person.bindings.filter((binding) => binding.status !== "revoked"),
  ];
  if (live.some(isShared))
    throw forbidden("the person has a link or an account elsewhere. It may suspend its own accounts");
}

function realmsKnowing({ records }: PersonState): string[] {
  return records.flatMap((record) => record.knownTo);
}

/** Whether the realm vouches for a link that lets the person in, or knows them and has given them an account. */
export function hasAccessIn(realmKey: string, person: PersonState): boolean {
  const accounts = realmsKnowing(person).includes(realmKey)
    ? person.bindings.filter((one) => one.status !== "revoked")
    : [];
  return [...person.links.filter(isLiveVerified), ...accounts].some((row) => row.realmKeys?.includes(realmKey));
}

export function marksBetween(one: PersonState, other: PersonState): Mark[] {
  return one.marks.filter((mark) => other.records.some(({ id }) => mark.includes(id)));
}

export function isOwnMark(caller: Sight, [, , realmKey]: Mark): boolean {
  return isOwnRealm(caller, realmKey);
}

/** A realm that knows both would find two of its people made one. */
export function checkMayMerge(caller: Sight, first: PersonState, second: PersonState): void {
  for (const person of [first, second]) checkResident(caller, person);
  const theirs = realmsKnowing(second);
  if (realmsKnowing(first).some((key) => !isOwnRealm(caller, key) && theirs.includes(key))) {
    throw forbidden("another realm knows both of these people");
  }
  if (!marksBetween(first, second).every((mark) => isOwnMark(caller, mark))) throw forbidden(MARKED_ELSEWHERE);
}

/** The realm that a confined caller's change to this person belongs to. */
export function realmToActFor({ realmKeys }: Sight, person: PersonState): string | undefined {
  const { realmKey } = person.canonical;
  return realmKeys?.includes(realmKey) ? realmKey : realmKeys?.find((key) => realmsKnowing(person).includes(key));
}
