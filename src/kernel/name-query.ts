// What someone has typed to find a name, and how well a name's spellings answer it.
import { inLetters, looseWord, plainWords } from "./spelling.js";

/** The words as they were typed, or by their sound. */
export interface Wording {
  readonly words: readonly string[];
  /** The texts that a name's haystack must all hold. */
  readonly needles: readonly string[];
  /** Whether the index of letter groups can narrow it down. */
  readonly isIndexed: boolean;
  /** Whether only whole words count. By its sound alone, おお would find everyone with an `o`. */
  readonly isWhole: boolean;
}

/** Each spelling without its spaces, and each word, between spaces. identity.name_haystack is the same in SQL. */
function haystackOf(spellings: string): string {
  return ` ${spellings.replaceAll(" ", "")}/${spellings} `.replaceAll("/", " ");
}

/** With the first word last, which puts the given name first. */
function turned(words: readonly string[]): string[] {
  return [...words.slice(1), ...words.slice(0, 1)];
}

function inEitherOrder(words: readonly string[]): (readonly string[])[] {
  return [words, turned(words), [...words.slice(-1), ...words.slice(0, -1)]];
}

function wordingOf(words: readonly string[], isWhole: boolean): Wording {
  const isIndexed = words.some((word) => [...word].length > (/^[ -~]*$/.test(word) ? 2 : 1));
  return { words, needles: words.map((word) => (isWhole ? ` ${word} ` : word)), isIndexed, isWhole };
}

/** From 0, the whole name, to 4, a middle. */
function closeness({ words }: Wording, spellings: readonly (readonly string[])[]): number {
  const typed = inEitherOrder(words).map((order) => order.join(""));
  const startsWithTyped = (own: readonly string[]): boolean => typed.some((text) => own.join("").startsWith(text));
  const tests = [
    (own: readonly string[]) => inEitherOrder(own).some((order) => typed.includes(order.join(""))),
    (own: readonly string[]) =>
      inEitherOrder(own).some((order) => order.some((_, count) => typed.includes(order.slice(0, count).join("")))),
    startsWithTyped,
    (own: readonly string[]) =>
      startsWithTyped(turned(own)) || words.every((word) => own.some((one) => one.startsWith(word))),
    () => true,
  ];
  return tests.findIndex((test) => spellings.some(test));
}

/** A name that is typed without its space, parted wherever the space may have been. */
function partings([word = "", ...more]: readonly string[]): string[] {
  const letters = [...word];
  if (more.length > 0 || letters.length > 20) return [];
  const isLatin = /^[ -~]*$/.test(word);
  const mayPartAt = (at: number): boolean =>
    at > 0 && (!isLatin || (at > 1 && at < letters.length - 2 && /[aiueon]/.test(word.charAt(at - 1))));
  return letters.flatMap((_, at) => (mayPartAt(at) ? letters.toSpliced(at, 0, " ").join("") : []));
}

/** A title after a name, or the letters that an input method has not yet turned into kana. */
const NOT_OF_THE_NAME = /(?<=\p{sc=Han})(?:さん|様)$|(?<=[ぁ-ゖ])[b-df-hj-np-tv-z]{1,2}$/u;

export class NameQuery {
  /** None where the text has no word. */
  readonly wordings: readonly Wording[];

  constructor(text: string) {
    const plain = plainWords(text).map(inLetters);
    const bare = plain.map((word) => word.replace(NOT_OF_THE_NAME, ""));
    const sound = bare.map(looseWord).filter(Boolean);
    // Ohishi is おおいし, and Ohashi おおはし.
    const sounds = [sound, sound.map((word) => word.replace(/oh(?=[aiueo])/, "o").replace(/o[ou]+/, "o"))];
    const isKana = /[ぁ-ゖ]/.test(bare.join(""));
    const bySound = (isKana ? [sound] : sounds).map((words) => wordingOf(words, isKana));
    const all = [wordingOf(plain, false), wordingOf(bare, false), ...bySound.filter((one) => one.isIndexed || !isKana)];
    this.wordings = all.filter(
      ({ words }, place) => words.length > 0 && all.findIndex((one) => one.words.join() === words.join()) === place,
    );
  }

  /** What a spelling, or one with its given name first, may start with. */
  get prefixes(): string[] {
    const orders = this.wordings.flatMap(({ words, isWhole }) => (isWhole ? [] : inEitherOrder(words)));
    const whole = this.wordings.flatMap(({ words, isWhole }) => (isWhole ? `${words.join(" ")} ` : []));
    return [
      ...new Set([...orders.flatMap((words) => [words.join(" "), words.join(""), ...partings(words)]), ...whole]),
    ];
  }

  matches(spellings: string): boolean {
    const haystack = haystackOf(spellings);
    return this.wordings.some(({ needles }) => needles.every((needle) => haystack.includes(needle)));
  }

  /** Lower is better, and a spelling as it was typed comes before one that only sounds like it. */
  rank(spellings: string): number {
    const own = spellings.split("/").map((spelling) => spelling.split(" "));
    return Math.min(...this.wordings.map((wording, place) => 2 * closeness(wording, own) + Math.min(place, 1)));
  }
}
