// Who is in a benchmark database. Everything follows from a record's number, so the seeding and the checks agree.
import { hash } from "node:crypto";

/** Every block of records has the same layout: 5% are merged, and there are two links a record. */
export const BLOCK = 10_000;
export const DEPTH = 50;
/** A chain whose canonical and deepest records hold one link each, so that it answers as an unmerged person does. */
export const BARE_CHAIN = 0;
/** A chain with two links on every record. */
export const FULL_CHAIN = BARE_CHAIN + DEPTH + 1;
const PAIRS = FULL_CHAIN + DEPTH + 1;
/** Unmerged, with as many links as the full chain. */
export const MANY_LINKS = PAIRS + 2 * (BLOCK * 0.05 - 2 * DEPTH);
/** From here to the block's end: unmerged, with two links. */
export const PLAIN = MANY_LINKS + 1;

const SURNAMES = ["佐藤 さとう", "髙木 たかぎ", "森川 もりかわ", "渡辺 わたなべ", "小林 こばやし"];
const GIVEN_NAMES = ["葵 あおい", "蓮 れん", "陽菜 ひな", "湊 みなと", "結衣 ゆい", "大翔 ひろと", "凛 りん"];
const HOMES = [
  { realmKey: "village-a", zone: "external", bondCode: "linked" },
  { realmKey: "village-b", zone: "external", bondCode: "contracted" },
  { realmKey: "village-c", zone: "internal", bondCode: "internal" },
];

export const range = (length, first = 0) => Array.from({ length }, (_, index) => first + index);

/** Scattered like the random UUIDs of real records. */
export function idOf(n) {
  const hex = hash("md5", `record ${n}`);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20)}`;
}

/** The records of this record's person: the canonical first, and each of the others merged into the one before. */
export function membersOf(n) {
  const offset = n % BLOCK;
  if (offset >= MANY_LINKS) return [n];
  if (offset >= PAIRS) return range(2, n - ((offset - PAIRS) % 2));
  return range(DEPTH + 1, n - offset + (offset < FULL_CHAIN ? BARE_CHAIN : FULL_CHAIN));
}

export function recordOf(n) {
  const members = membersOf(n);
  const [surname, surnameReading] = SURNAMES[n % SURNAMES.length].split(" ");
  const [given, givenReading] = GIVEN_NAMES[n % GIVEN_NAMES.length].split(" ");
  // The merged record of a pair is a visitor's, so a third of the pairs cross zones.
  const home = members.length === 2 && n === members[1] ? HOMES[0] : HOMES[members[0] % HOMES.length];
  return {
    id: idOf(n),
    displayName: `${surname} ${given}${n}`,
    nameReading: `${surnameReading} ${givenReading}`,
    ...home,
  };
}

/** The links that this record holds itself. */
export function linksOf(n) {
  const offset = n % BLOCK;
  const hex = hash("md5", `link ${n}`);
  const email = { provider: "email", externalId: `${hex.slice(0, 6)}.${n}@example.jp` };
  const line = { provider: "line", externalId: `U${hex}` };
  if (offset < FULL_CHAIN) return offset === BARE_CHAIN ? [email] : offset === BARE_CHAIN + DEPTH ? [line] : [];
  const more = range(offset === MANY_LINKS ? 2 * DEPTH : 0).map((index) => `${index}-${hex}`);
  return [...more.map((externalId) => ({ provider: "oidc", externalId })), email, line];
}

const inLinkOrder = (a, b) =>
  (a.provider === b.provider ? a.externalId < b.externalId : a.provider < b.provider) ? -1 : 1;

/** The right answer for a record. Its id and origin are its own, and the rest is its person's. */
export function answerFor(n) {
  const members = membersOf(n);
  const canonical = recordOf(members[0]);
  const own = n === members[0] ? canonical : recordOf(n);
  return {
    id: own.id,
    displayName: canonical.displayName,
    bond: { code: canonical.bondCode },
    origin: { realmKey: own.realmKey },
    links: members.flatMap(linksOf).sort(inLinkOrder),
  };
}
