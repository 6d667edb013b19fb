// What speaks for and against two persons being one.
import { type Census, inSteps, withStrangers } from "./census.js";
import { compareNames } from "./compare-names.js";
import { ENOUGH_POINTS, type Finding, fixed, type Reason, strangersAmong, WEIGHTS } from "./evidence.js";
import { isDetail, type Subject, type Value } from "./subject.js";
import { isMistypedValue } from "./typos.js";

/** However few the hub has seen, a detail such as a birth date is taken to have this many other holders. */
const FEWEST_SHARING_A_DETAIL = 0.1;
/** About how many values are a slip away, for each character. */
const SLIPS_PER_CHARACTER = 4;
/** People have several addresses and accounts, so duplicates agree on one less often than on a detail. */
const SHARED_IDENTIFIER = 0.5;

const DIFFERENT_DETAIL = fixed("DIFFERENT_UNVERIFIED_IDENTIFIER");
/** A postcode changes when someone moves. A date does not, and it is what tells relatives apart. */
const DIFFERENT_DATE = fixed("DIFFERENT_UNVERIFIED_IDENTIFIER", 0.03);
const DATE = /^\d{8}$/;
const COLLEAGUES = fixed("DIFFERENT_IDS_IN_ONE_SOURCE");
/** A new id beside one that has left is what being hired again looks like. */
const REHIRED = fixed("DIFFERENT_IDS_IN_ONE_SOURCE", 1);

function sameValue({ provider, key }: Value, areDetails: boolean, census: Census): Finding {
  const [all, singles, doubles] = [
    census.spreadOf(provider, "holders"),
    census.spreadOf(provider, "singles"),
    census.spreadOf(provider, "doubles"),
  ];
  const holders = census.holdersOf("value", key);
  const [m, fewest] = areDetails
    ? [WEIGHTS.SHARED_UNVERIFIED_IDENTIFIER, FEWEST_SHARING_A_DETAIL]
    : [SHARED_IDENTIFIER, 0];
  function factor(): number {
    // Good and Turing's estimate of how often a value that has been seen once comes again.
    const again =
      (2 * (inSteps(doubles.count) + 1)) / (areDetails ? inSteps(singles.count) + 100 : withStrangers(singles.count));
    return (m * withStrangers(all.count)) / (Math.max(Math.min(again, 1), fewest) + strangersAmong(holders.count));
  }
  return { reason: "SHARED_UNVERIFIED_IDENTIFIER", points: areDetails ? 1 : ENOUGH_POINTS, factor };
}

function similarValue(provider: string, length: number, census: Census): Finding {
  const [all, matches] = [census.spreadOf(provider, "holders"), census.spreadOf(provider, "matches")];
  function factor(): number {
    const holders = withStrangers(all.count);
    const sameByChance = Math.max((2 * inSteps(matches.count)) / holders, FEWEST_SHARING_A_DETAIL) / holders;
    return WEIGHTS.SIMILAR_UNVERIFIED_IDENTIFIER / Math.min(sameByChance * SLIPS_PER_CHARACTER * length, 1);
  }
  return { reason: "SIMILAR_UNVERIFIED_IDENTIFIER", points: 1, factor };
}

function byProvider(values: readonly Value[]): Map<string, Value[]> {
  const grouped = new Map<string, Value[]>();
  for (const value of values) grouped.get(value.provider)?.push(value) ?? grouped.set(value.provider, [value]);
  return grouped;
}

/** Bounds the search for a slip, as a person may have 1,000 links. */
const DETAILS_PER_PROVIDER = 10;

function compareValues(
  provider: string,
  ofOne: readonly Value[],
  ofOther: readonly Value[],
  census: Census,
): Finding[] {
  const others = new Map(ofOther.map((value) => [value.key, value]));
  const shared: Finding[] = [];
  for (const value of ofOne) {
    const other = others.get(value.key);
    if (!other || (value.verified && other.verified)) continue;
    others.delete(value.key);
    shared.push(sameValue(value, isDetail(value) && isDetail(other), census));
  }
  if (shared.length > 0) return shared;
  const [own = [], theirs = []] = [ofOne, ofOther].map((values) =>
    values
      .filter(isDetail)
      .slice(0, DETAILS_PER_PROVIDER)
      .map(({ key }) => key.slice(provider.length + 1)),
  );
  const mistyped = own.find((text) => theirs.some((other) => isMistypedValue(text, other)));
  if (mistyped) return [similarValue(provider, mistyped.length, census)];
  if (own.length === 0 || theirs.length === 0) return [];
  return [own.every((text) => DATE.test(text)) ? DIFFERENT_DATE : DIFFERENT_DETAIL];
}

/**
 * Null for two who are not worth listing, or were marked as different. What one of them lacks says nothing.
 * `ties` are findings from the directory. The result depends on the two alone, and its factors on the census.
 */
export function compare(a: Subject, b: Subject, census: Census, ties: readonly Finding[] = []): Finding[] | null {
  if (a.marks?.some((mark) => b.marks?.includes(mark))) return null;
  const findings = compareNames(a.names, b.names, census).concat(ties);
  const others = byProvider(b.values);
  let shareASource = false;
  for (const [provider, own] of byProvider(a.values)) {
    const theirs = others.get(provider);
    if (!theirs) continue;
    findings.push(...compareValues(provider, own, theirs, census));
    shareASource ||= [own, theirs].every((values) => values.some((value) => value.isSourceId));
  }
  if (shareASource) findings.push(a.isActive && b.isActive ? COLLEAGUES : REHIRED);
  const points = findings.reduce((sum, finding) => sum + finding.points, 0);
  // One detail is enough where no other contradicts it: it may be an account's id, which the hub cannot tell.
  const has = (reason: Reason): boolean => findings.some((finding) => finding.reason === reason);
  const isUncontested = has("SHARED_UNVERIFIED_IDENTIFIER") && !has("DIFFERENT_UNVERIFIED_IDENTIFIER");
  return points >= ENOUGH_POINTS || isUncontested ? findings : null;
}
