// Whether two names can be one person's. A family name changes, as in a marriage, so only the given name tells.
import { splitName } from "../../kernel/name-parts.js";
import { looseWord, nameForms, plainWords } from "../../kernel/spelling.js";
import type { Names } from "../model.js";

/** All the names by which one side knows someone. */
export interface Named {
  readonly names: readonly Names[];
  /** A source gives whole names, so there a name of one word is no nickname. */
  readonly ofSource?: boolean;
}

/** A name or a reading, with its words by their sound. */
interface Spelling {
  readonly words: readonly string[];
  /** Empty where no space shows it. */
  readonly given: readonly string[];
  /** Kana and letters come in either order, so their given name is a guess, unless they are a reading. */
  readonly isGuess: boolean;
  readonly scripts: readonly string[];
  readonly generation: string | undefined;
}

const SCRIPTS = "Han Hangul Hiragana Katakana Cyrillic Greek Arabic Hebrew Thai Devanagari Latin"
  .split(" ")
  .map((name) => [name, new RegExp(`\\p{sc=${name}}`, "u")] as const);
/** These end many given names, so two names that share no more are not the same. */
const COMMON_ENDING = /^[子郎朗美太介也一夫雄男人奈菜香恵]$/;

const soundsOf = (text: string | null): string[] => plainWords(text ?? "").map(looseWord);

/** Hiragana and a reading give the sound, as Latin letters do. A foreign name in katakana does not. */
function scriptsOf(text: string, isReading: boolean): string[] {
  const [script = "other"] = SCRIPTS.find(([, letters]) => letters.test(text)) ?? [];
  return script === "Hiragana" || (script === "Katakana" && isReading) ? ["Katakana", "Latin"] : [script];
}

function spellingOf(typed: string, isReading: boolean, isFamilyFirst: boolean): Spelling {
  const text = typed
    .normalize("NFKC")
    .replace(/[([〔【][^()[\]〔〕【】]*[)\]〕】]|・/g, " ")
    .trim();
  const [first = "", ...rest] = text.split(/\s+/);
  // A family name in capitals stands first in SATO Hanako.
  const startsWithFamily = isFamilyFirst || (/^\p{Lu}{3,}$/u.test(first) && /\p{Ll}/u.test(text));
  const words = soundsOf(text);
  return {
    words,
    given: soundsOf(startsWithFamily ? rest.join(" ") : splitName(text).givenName),
    isGuess: !startsWithFamily && !/[,\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}]/u.test(text),
    scripts: scriptsOf(text, isReading),
    generation: words.slice(2).find((word) => /^(jr|sr|ii|iii|iv)$/.test(word)),
  };
}

function spellingsOf({ names, ofSource }: Named): Spelling[] {
  return names
    .flatMap(({ displayName, nameReading }) => [
      displayName ? spellingOf(displayName, false, false) : [],
      nameReading ? spellingOf(nameReading, true, /\p{sc=Han}/u.test(displayName ?? "漢")) : [],
    ])
    .flat()
    .filter(({ words, given }) => words.length > 0 && (given.length > 0 || ofSource));
}

/** Where no space shows the given names: whether only a family name of one or two characters differs. */
function endAlike(a: string, b: string): boolean {
  return [1, 2].some((cut) => {
    const given = a.slice(cut);
    const family = b.length - given.length;
    const isName = /^[\p{sc=Han}\p{sc=Hangul}]+$/u.test(given) && !COMMON_ENDING.test(given);
    return isName && b.endsWith(given) && family > 0 && family <= 2 && a[0] !== b[0];
  });
}

function agree(a: Spelling, b: Spelling): boolean {
  if (a.generation && b.generation && a.generation !== b.generation) return false;
  const [one, other] = [a.words.join(""), b.words.join("")];
  if (one === other || a.words.toSorted().join() === b.words.toSorted().join()) return true;
  if (a.given.length + b.given.length === 0) return endAlike(one, other);
  if (a.given.length === 0) return one.endsWith(b.given.join(""));
  if (b.given.length === 0) return other.endsWith(a.given.join(""));
  if (a.isGuess !== b.isGuess && (a.isGuess ? b : a).given.every((word) => (a.isGuess ? a : b).words.includes(word)))
    return true;
  // A middle name may be left out, or cut to its initial.
  return a.given.every((word, place) => {
    const twin = b.given[place] ?? word;
    return word === twin || (/^[a-z]/.test(word) && (word === twin[0] || twin === word[0]));
  });
}

/** True where some of their names can be compared, and no given name of one is the other's. */
export function namesConflict(one: Named, other: Named): boolean {
  if (one.names.some((a) => a.displayName && other.names.some((b) => a.displayName === b.displayName))) return false;
  const theirs = spellingsOf(other);
  const pairs = spellingsOf(one).flatMap((a) => theirs.map((b) => [a, b] as const));
  const areComparable = ([a, b]: readonly [Spelling, Spelling]): boolean =>
    a.scripts.some((script) => b.scripts.includes(script));
  return pairs.some(areComparable) && !pairs.some(([a, b]) => agree(a, b));
}

/** Whether they share a whole name, in either order and however it is spaced. */
export function haveSameName(one: Named, other: Named): boolean {
  const formsOf = ({ names }: Named): string[] =>
    names
      .flatMap(({ displayName }) => nameForms(displayName ?? ""))
      .flatMap((words) => [words.join(""), words.toSorted().join(" ")]);
  const theirs = formsOf(other);
  return formsOf(one).some((form) => form !== "" && theirs.includes(form));
}
