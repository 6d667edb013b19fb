// What a run keeps with each statement that it changes, so that it can be undone.
import type { PersonState, RecordState } from "../../core/write/state.js";
import type { PostState } from "../organisation/index.js";
import type { Decision, Held, Outcome, Statement } from "../statements/index.js";

/** Without `says`, the run made the statement. */
export interface Undo extends Partial<Pick<Statement, "says" | "later">> {
  readonly run: string;
  /** The id that --new-person took from it. */
  retired?: string;
  created?: true;
  /** Each of the person's values that the run changed, as it was and as it became. */
  values?: { [Field in keyof Held]?: readonly [before: Held[Field], after: Held[Field]] };
  /** The decisions that lapsed, and the posts given by hand that ended. */
  decisions?: readonly Decision[];
  posts?: readonly PostState[];
}

const VALUES = ["status", "realmKey", "bondCode", "displayName", "nameReading"] as const;

/** `loaded` is the canonical record as it was loaded, if it has changed. */
export function noteEffects(
  undo: Undo,
  person: PersonState,
  outcomes: ReadonlyMap<PersonState, Outcome>,
  loaded?: RecordState,
): void {
  const outcome = outcomes.get(person);
  if (person.version === null) undo.created = true;
  if (person.version === null || !outcome) return;
  const { now, lostPosts } = outcome;
  const before = { ...outcome.before, ...(loaded && { realmKey: loaded.realmKey, bondCode: loaded.bondCode }) };
  const changed = VALUES.filter((field) => before[field] !== now[field]);
  if (changed.length > 0)
    undo.values = Object.fromEntries(changed.map((field) => [field, [before[field], now[field]]]));
  if (now.lapsed.length > 0) undo.decisions = now.lapsed;
  if (lostPosts.length > 0) undo.posts = lostPosts;
}
