// What a source says of a person, and what someone has decided by hand.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Zone } from "../../core/model.js";
import { addDays, type Day } from "../../kernel/day.js";
import type { Stay } from "./stay.js";

/** Noted beside each status that settling sets. */
export const IMPORT = "import";

export interface Standing {
  readonly realmKey: string;
  readonly bondCode: string;
}

export interface StatedPost {
  readonly unitId: string;
  readonly title: string | null;
  /** Left out where the source does not say who heads a unit. */
  readonly head?: boolean;
  /** Its own first and last day, where the source gives them. */
  readonly from?: Day;
  readonly to?: Day;
}

type Texts = "name" | "reading" | "familyName" | "givenName" | "formerName" | "email" | "phone" | "login";

/** By fact. In a later list, null takes a fact back. */
export interface Says extends Partial<Record<Texts, string | null>> {
  /** The source's realm and bond when the row joined it. With `returns`, a leaver goes back to where they came from. */
  place?: Standing & { readonly returns?: true };
  stay?: Stay;
  /** The primary one first. */
  posts?: readonly StatedPost[] | null;
  /** As the source writes it, and the record that it names once that is known. */
  manager?: string | null;
  managerId?: string | null;
  /** The source gives this address to several people, so it identifies none of them. */
  [shared: `shared:${string}`]: true | null | undefined;
  [text: `${"attribute" | "evidence"}:${string}`]: string | null | undefined;
}

/** A value that the person was given once. `id` is the link or the account, if the source may take it back. */
export interface Given {
  readonly value: string;
  readonly id: string | null;
  /** Someone else holds it, so the source's next run tries again. */
  readonly pending?: true;
}

export interface Statement {
  /** The link (source, id). The statement counts while that link is live. */
  readonly linkId: string;
  readonly recordId: string;
  readonly zone: Zone;
  readonly source: string;
  says: Says;
  /** What changes on later days, soonest first. */
  later: readonly { readonly from: Day; readonly says: Says }[];
  gave: Record<string, Given>;
  /** The next day on which it says something else. */
  dueOn?: Day | null;
}

export interface Decision {
  readonly id: string;
  readonly recordId: string;
  readonly field: string;
  readonly value: string | null;
  /** The digest of the source's value that it overrules. For a status, the leavings and arrivals that it overrules. */
  readonly against: readonly string[];
  /** An attribute's realm. */
  readonly realmKey?: string | null;
  /** Set where a merge made it. The unmerge of that record drops it. */
  readonly mergedId?: string | null;
  /** In place of its command's. */
  reason?: string;
}

/** Sources with the same `job` describe one job. The older source has the lower `age`. */
export type SourceFacts = ReadonlyMap<string, { readonly job: string; readonly age: number }>;

/** The days on which one of these posts begins or is over, soonest first. */
export function postDays({ posts }: Says): Day[] {
  return (posts ?? []).flatMap(({ from, to }) => [from ?? [], to ? addDays(to, 1) : []].flat()).sort();
}

export function digestOf(value: string): string {
  return hash("sha256", value, "base64").slice(0, 20);
}

export function withChanges(says: Says, changes: Says): Says {
  const next: Record<string, unknown> = { ...says };
  for (const [fact, value] of Object.entries(changes)) {
    if (value === null) delete next[fact];
    else if (value !== undefined) next[fact] = value;
  }
  return next as Says;
}

export function saysOn({ says, later }: Pick<Statement, "says" | "later">, day: Day): Says {
  return later.reduce((sum, list) => (list.from <= day ? withChanges(sum, list.says) : sum), says);
}

/** The facts of `offered` that are not what `held` says. */
export function differences(held: Says, offered: Says): Says | null {
  let found: Record<string, unknown> | null = null;
  for (const fact in offered) {
    const [value, before = null] = [offered[fact as keyof Says], held[fact as keyof Says]];
    if (value === undefined || value === before || (typeof value === "object" && isDeepStrictEqual(value, before)))
      continue;
    found ??= {};
    found[fact] = value;
  }
  return found as Says | null;
}

/** Makes these changes hold from `day`, in the lists that wait for a later day too. */
export function restated(statement: Statement, changes: Says, day: Day, today: Day): Statement {
  const says = saysOn(statement, today);
  // To begin saying in words that someone is at work, as they were all along, takes no coming leaving back.
  const meaning = (stay: Stay | undefined): Stay => ({ ...stay, left: stay?.left ?? false });
  const replaces = (fact: string): boolean =>
    fact in changes && !(fact === "stay" && isDeepStrictEqual(meaning(changes.stay), meaning(says.stay)));
  const waiting = statement.later.flatMap((list) => {
    if (list.from <= today) return [];
    const kept = Object.entries(list.says).filter(([fact]) => list.from < day || !replaces(fact));
    return kept.length > 0 ? { from: list.from, says: Object.fromEntries(kept) as Says } : [];
  });
  if (day <= today) return { ...statement, says: withChanges(says, changes), later: waiting };
  const later = [...waiting, { from: day, says: changes }].sort((a, b) => (a.from < b.from ? -1 : 1));
  return { ...statement, says, later };
}
