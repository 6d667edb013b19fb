// A person as they are compared, and the keys by which they meet others.
import { hash } from "node:crypto";
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import { familyOf } from "../../kernel/identifier.js";
import { plainDate, spelledDay } from "../../kernel/typed-day.js";
import type { Facts } from "./facts.js";
import { inAnyOrder, joined, type Name, namesOf, type Spelling } from "./names.js";

/** A live link. */
export interface Value {
  readonly provider: string;
  /** The provider and the value, on a line each. */
  readonly key: string;
  readonly verified: boolean;
  /** It is the id of an import's row or of a directory record. */
  readonly isSourceId: boolean;
}

/** A canonical person, or someone known only to the directory. */
export interface Subject extends Omit<Facts, "names" | "links"> {
  readonly names: readonly Name[];
  readonly values: readonly Value[];
}

/**
 * The digest of something that people can have in common, with its kind in the last two bits. The holders of a name or a value
 * are compared and counted, those of a hint only compared, and those of a tally only counted.
 */
export type Key = number;
export const KINDS = { name: 0, value: 1, hint: 2, tally: 3 } as const;

export function keyOf(kind: keyof typeof KINDS, text: string): Key {
  return Number.parseInt(hash("sha256", text).slice(0, 12), 16) * 4 + KINDS[kind];
}

/** Bound the comparison of two persons, who may have 1,000 records each. */
const NAMES_PER_PERSON = 50;
const DETAILS_IN_HINTS = 4;
const CONTACTS = ["email", "phone", "whatsapp"];

/** Something that a person may have several of, and that the hub has put in normal form. */
function isContact(provider: string): boolean {
  return CONTACTS.includes(familyOf(provider));
}

/** Something that describes a person, such as a birth date, where any other value identifies them. */
export function isDetail({ provider, verified }: Value): boolean {
  return !verified && !isContact(provider);
}

function readValue([provider, typed, verified, isSourceId]: NonNullable<Facts["links"]>[number]): Value {
  const text = isContact(provider)
    ? typed
    : ((!verified && spelledDay(plainDate(typed))) || typed)
        .normalize("NFKC")
        .toLowerCase()
        .replace(/[\s\p{Dash}ー〒/.]/gu, "");
  return { provider, key: [provider, text].join("\n"), verified, isSourceId };
}

export function subjectOf(facts: Facts, seesDirectory: boolean): Subject {
  const given = (facts.names ?? []).slice(0, NAMES_PER_PERSON);
  // A move leaves the present name behind as a former one too.
  const names = given
    .filter(([name, , isFormer], place) => !isFormer || given.findIndex(([other]) => other === name) === place)
    .flatMap((name) => namesOf(...name));
  const values = (facts.links ?? [])
    .filter(([provider]) => seesDirectory || provider !== DIRECTORY_PROVIDER)
    .map(readValue);
  return { ...facts, names, values };
}

export function spellingsIn({ names }: Subject): Spelling[] {
  const spellings: Spelling[] = [];
  for (const { written, reading } of names) {
    if (written) spellings.push(written);
    if (reading) spellings.push(reading);
  }
  return spellings;
}

const hint = (one: string, other: string): Key => keyOf("hint", `${one}\n${other}`);

function keysOfSpelling({ words, plain, loose }: Spelling, details: readonly Value[]): Set<Key> {
  const keys = new Set([...new Set([plain, loose])].map((text) => keyOf("name", text)));
  // Someone with middle names also goes by any two of their names.
  for (const [place, word] of words.length > 2 ? words.entries() : []) {
    for (const other of words.slice(place + 1)) keys.add(keyOf("name", inAnyOrder(word.loose + other.loose)));
  }
  const [first, last] = [words[0], words.at(-1)];
  if (!first || !last) return keys;
  if (first.script === "alphabet") {
    // One slip leaves a word and an end of the other word, or else, where it hits the space, both ends of the name.
    const letters = joined(words, "plain");
    keys.add(hint(letters.slice(0, 4), letters.slice(-4)));
    for (const [whole, { plain: other }] of first === last
      ? []
      : ([
          [first, last],
          [last, first],
        ] as const)) {
      keys.add(hint(whole.loose, `^${other.slice(0, 2)}`)).add(hint(whole.loose, `${other.slice(-2)}$`));
    }
  }
  // The start of a word, which most slips leave as it is.
  for (const { key } of details) keys.add(hint(first.loose.slice(0, 3), key)).add(hint(last.loose.slice(0, 3), key));
  return keys;
}

/** A key comes once for each name or link that gives it, so that a merge changes no count. The values' come first. */
export function keysOf(subject: Subject): Key[] {
  const keys: Key[] = subject.values.map(({ key }) => keyOf("value", key));
  const details = subject.values.filter(isDetail).slice(0, DETAILS_IN_HINTS);
  for (const [place, one] of details.entries()) {
    for (const other of details.slice(place + 1)) keys.push(hint(one.key, other.key));
  }
  for (const spelling of spellingsIn(subject)) keys.push(...keysOfSpelling(spelling, details));
  return keys;
}
