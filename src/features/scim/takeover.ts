// A client finds a user by userName, and so takes a leaver for the newcomer who was given the same one.
import { isSamePerson } from "../../core/rules/same-person.js";
import { Refusal } from "../../kernel/errors.js";
import { namedInRow } from "../import/index.js";
import type { Likeness, Stored } from "./store.js";
import { rowOf, type User } from "./user-row.js";

/** A takeover may come in several requests, so changes count as one until an active user has had none for this long. */
const QUIET_MS = 30 * 86_400_000;

function likenessOf(user: User): Likeness {
  const { name, email = null, left } = rowOf("", user);
  const ofParts = rowOf("", { ...user, displayName: undefined, name: { ...user.name, formatted: undefined } }).name;
  return {
    names: [name ?? [], ofParts ?? []].flat(),
    email,
    externalId: user.externalId ?? null,
    hasLeft: left === true,
  };
}

function conflict(what: string): Refusal {
  return new Refusal("STATUS_CONFLICT", `This user looks like someone else: ${what}`);
}

/**
 * Refuses a change that would turn the user into someone else, unless it is forced.
 * Gives who they were, for the next change to be compared with.
 */
export function checkTakeover(stored: Stored, user: User, nowMs: number, force: boolean): Likeness {
  const [before, after] = [likenessOf(stored.document as User), likenessOf(user)];
  if (force) return after;
  const isRecent = before.hasLeft || nowMs - Date.parse(stored.modifiedAt) < QUIET_MS;
  const was = (isRecent && stored.earlier) || before;

  const holder = { names: was.names.flatMap((name) => namedInRow({ name }).names), ofSource: true };
  const isRenamed = after.names.some(
    (name) => !was.names.includes(name) && !isSamePerson(holder, namedInRow({ name })),
  );
  const isReaddressed = (["email", "externalId"] as const).some(
    (field) => was[field] !== null && was[field] !== after[field],
  );
  // A deactivation is never refused, or the leaver would keep their access. Its changes count when they come back.
  const onlyLeaves = after.hasLeft && (!before.hasLeft || String(before.names) === String(after.names));
  if (isRenamed && (was.hasLeft || isReaddressed) && !onlyLeaves) {
    throw conflict(
      "the given name has changed, and they had left or have a new address or externalId. Delete the user, or if they are the same person, repeat this with ?force=true as an admin.",
    );
  }
  // A namesake shows only by their externalId.
  if (
    before.hasLeft &&
    !after.hasLeft &&
    before.externalId &&
    after.externalId &&
    before.externalId !== after.externalId
  ) {
    throw conflict(
      "they come back with another externalId. Delete the user, or if they are the same person, first change externalId alone.",
    );
  }
  return {
    names: was.names.length > 0 ? was.names : after.names,
    email: was.email ?? after.email,
    externalId: was.externalId ?? after.externalId,
    hasLeft: was.hasLeft || after.hasLeft,
  };
}
