// What two persons' names say.
import { type Census, type Count, withStrangers } from "./census.js";
import { ENOUGH_POINTS, type Finding, fixed, type Reason, strangersAmong, WEIGHTS } from "./evidence.js";
import { differsInMiddleNames, isSameText, joined, type Name, type Spelling, soundsAlike, type Word } from "./names.js";
import { areTwoSlipsApart, isOneSlipApart } from "./typos.js";

/** However rare its parts, a name is taken to have this many namesakes: relatives, if nobody else. */
const FEWEST_NAMESAKES = 0.02;
/** The same for a name whose parts cannot be told apart. */
const UNSPACED_NAMESAKES = 0.1;
/** In a shorter name, one changed letter is usually another name. */
const SHORTEST_WITH_SLIP = 8;
/** How much likelier someone is to bear a name than to be given it by a slip in a like one. */
const BEARERS_PER_SLIP = 5;
/** For a name of one word that is part of the other: the rest is missing, which is no disagreement. */
const WORD_ALONE = 0.5;

const [FORMER_NAME, DIFFERENT_NAME, DIFFERENT_READING, DIFFERENT_SUFFIX] = (
  ["FORMER_NAME", "DIFFERENT_NAME", "DIFFERENT_READING", "DIFFERENT_SUFFIX"] as const
).map((reason) => fixed(reason)) as [Finding, Finding, Finding, Finding];
/** Beside a like name, a like reading says little more. */
const READ_ALIKE = { SAME_READING: fixed("SAME_READING", 1.5), SIMILAR_READING: fixed("SIMILAR_READING", 1.4) };

/** The bearers of a word, and of its match if that is a slip away. */
type Match = readonly [Count, Count?];

function othersBearing([one, other]: Match): number {
  if (!other) return Math.max(one.count - 1, 1);
  const [fewer, more] = [Math.min(one.count, other.count), Math.max(one.count, other.count)];
  return Math.max(more + BEARERS_PER_SLIP * (fewer - 1), 1);
}

/** The words of `a` that `b` has too, in any order: first those that are the same, then those a slip away. */
function matchWords(a: Spelling, b: Spelling, census: Census): Match[] {
  const [matches, unmatched, rest]: [Match[], Word[], Word[]] = [[], [], [...b.words]];
  for (const word of a.words) {
    const place = rest.findIndex((other) => other.loose === word.loose);
    if (place < 0) unmatched.push(word);
    else matches.push([census.bearersOf(rest.splice(place, 1)[0] ?? word)]);
  }
  for (const word of unmatched.filter(({ script, plain }) => script === "alphabet" && plain.length > 1)) {
    const place = rest.findIndex((other) => isOneSlipApart(word.plain, other.plain));
    if (place >= 0) matches.push([census.bearersOf(word), census.bearersOf(rest.splice(place, 1)[0] ?? word)]);
  }
  return matches;
}

/** A whole name in common. Its namesakes are those that its first and last words would have by chance, and any crowd. */
function wholeName(reason: Reason, spelling: Spelling, matches: readonly Match[], census: Census): Finding {
  const [first, last] = [matches[0], matches.length > 1 ? matches.at(-1) : undefined];
  const [script, holders] = [census.inScriptOf(spelling.words), census.holdersOf("name", spelling.loose)];
  function factor(size: number): number {
    const byChance =
      first && last
        ? FEWEST_NAMESAKES + (othersBearing(first) * othersBearing(last)) / withStrangers(script.count)
        : UNSPACED_NAMESAKES + (first ? othersBearing(first) - 1 : 0);
    return (WEIGHTS[reason] * size) / Math.max(byChance, strangersAmong(holders.count));
  }
  return { reason, points: ENOUGH_POINTS, factor };
}

function alike(reason: Reason, a: Spelling, b: Spelling, census: Census): Finding {
  const spaced = a.words.length < b.words.length ? b : a;
  return wholeName(
    reason,
    spaced,
    spaced.words.map((word) => [census.bearersOf(word)]),
    census,
  );
}

function partOfName(match: Match, m: number): Finding {
  return { reason: "PART_OF_NAME", points: 1, factor: (size) => (m * size) / othersBearing(match) };
}

/** Words that are alike all the same: with two slips, or a stray space. */
function mangledWord(a: Spelling, b: Spelling, census: Census): Match | undefined {
  for (const word of a.words.filter(({ script }) => script === "alphabet")) {
    const other = b.words.find(
      ({ plain }, place) => areTwoSlipsApart(word.plain, plain) || word.plain === plain + b.words[place + 1]?.plain,
    );
    if (other) return [census.bearersOf(word), census.bearersOf(other)];
  }
  return undefined;
}

/** For two names that do not sound alike. */
function nearly(a: Spelling, b: Spelling, census: Census): Finding | undefined {
  const [shorter, longer] = a.words.length <= b.words.length ? [a, b] : [b, a];
  const matches = matchWords(shorter, longer, census);
  if (differsInMiddleNames(shorter, longer)) return wholeName("NAME_WITH_MIDDLE_NAME", shorter, matches, census);
  const isWhole = matches.length === longer.words.length;
  if (isWhole && matches.every(([, slipped]) => !slipped)) return alike("SIMILAR_NAME", a, b, census);
  if (
    Math.max(a.plain.length, b.plain.length) >= SHORTEST_WITH_SLIP &&
    longer.words.every(({ script }) => script === "alphabet")
  ) {
    if (isWhole) return wholeName("NAME_ONE_LETTER_APART", longer, matches, census);
    if (isOneSlipApart(joined(a.words, "plain"), joined(b.words, "plain")))
      return alike("NAME_ONE_LETTER_APART", a, b, census);
  }
  const part = matches[0] ?? mangledWord(shorter, longer, census);
  if (part) return partOfName(part, shorter.words.length === 1 ? WORD_ALONE : WEIGHTS.PART_OF_NAME);
  // A name in kanji and one in letters may well be the same.
  return a.words[0]?.script === b.words[0]?.script ? DIFFERENT_NAME : undefined;
}

function compareTwo(a: Name, b: Name, census: Census): Finding[] {
  const [one, other] = [a.written, b.written];
  if (one?.suffix && other?.suffix && one.suffix !== other.suffix) return [DIFFERENT_SUFFIX];
  const written =
    one &&
    other &&
    (soundsAlike(one, other)
      ? alike(isSameText(one, other) ? "SAME_NAME" : "SIMILAR_NAME", one, other, census)
      : nearly(one, other, census));
  const isAlike = written?.points === ENOUGH_POINTS;
  for (const [name, reading] of isAlike
    ? []
    : [
        [one, b.reading],
        [other, a.reading],
      ]) {
    if (name && reading && soundsAlike(name, reading)) return [alike("NAME_MATCHES_READING", name, reading, census)];
  }
  if (a.reading && b.reading && soundsAlike(a.reading, b.reading)) {
    const reason = isSameText(a.reading, b.reading) ? "SAME_READING" : "SIMILAR_READING";
    return isAlike ? [written, READ_ALIKE[reason]] : [alike(reason, a.reading, b.reading, census)];
  }
  if (isAlike && a.reading && b.reading) return [written, DIFFERENT_READING];
  return written ? [written] : [];
}

function closeness([first, second]: readonly Finding[]): number {
  if (!first) return 0;
  return first.points + WEIGHTS[first.reason] * (second?.factor(1) ?? 1);
}

/** Of all the names that the two have or had, the closest two count. */
export function compareNames(ofOne: readonly Name[], ofOther: readonly Name[], census: Census): Finding[] {
  let [best, closest]: [Finding[], number] = [[], -1];
  for (const a of ofOne) {
    for (const b of ofOther) {
      const findings = compareTwo(a, b, census);
      const isFormer = a.isFormer || b.isFormer;
      if (isFormer && !findings[0]?.points) continue;
      const own = closeness(findings) - (isFormer ? 0.001 : 0);
      if (own > closest) [best, closest] = [isFormer ? [...findings, FORMER_NAME] : findings, own];
    }
  }
  return best;
}
