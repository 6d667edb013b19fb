// The one name key, for search and duplicates: which spellings count as the same name.
// What it gives is stored in identity.person_name, so a change here needs a migration that sets `spellings` to null.
import { createRequire } from "node:module";
import { toRomaji } from "wanakana";
import { foldName } from "./name-key.js";

/** Pairs of a kanji's present form and its old one, from the kyujitai package. */
const OLD_FORMS: readonly (readonly [string, string])[] = createRequire(import.meta.url)(
  "kyujitai/data/kyujitai.json",
).kyuji;

/** What that table lacks, and names often have. In each word, the first character stands for the others. */
const VARIANTS = `高髙 崎﨑嵜碕 辺邉 斉齋斎 浜濵 島嶋嶌 吉𠮷 土𡈽圡 柳栁 桑桒 富冨 峰峯 館舘 淵渕渊 薮藪籔 桧檜 凛凜 曽曾 松枩 橋槗 野埜
  岡崗 船舩 脇𦚰 芦蘆 篭籠 蛎蠣 鴬鶯 いゐ えゑ おを かゕ けゖ じぢ ずづ oø lł dđð iı σς كکڪ يیىےئ هۀہەةھ اٱ כך מם נן פף צץ`;

const PLAIN = new Map<string, string>([
  ...OLD_FORMS.map(([present, old]) => [old.normalize("NFKC"), present] as const),
  ...VARIANTS.split(/\s+/).flatMap(([plain = "", ...others]) => others.map((other) => [other, plain] as const)),
  ...Object.entries({ ß: "ss", æ: "ae", œ: "oe", þ: "th", "'": "", "’": "", "׳": "", ـ: "" }),
]);

/** Unicode parts these from their accents and vowel signs. A kana keeps its voicing. */
const COMPOSED = /[\u00c0-\u08ff\u1e00-\u1fff]/gu;
/** Marks that writers may leave out. Those of Indic scripts and Thai are letters. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|(?=\p{Mn})[\u0590-\u08ff]/gu;
const BETWEEN_WORDS = /[\s\p{Dash}\p{Ps}\p{Pe},،、.・=/]+/u;

/** みすゞ is みすず. */
function repeatedKana(_: string, kana: string, mark: string): string {
  return kana + (kana.normalize("NFD").charAt(0) + ("ゞヾ".includes(mark) ? "\u3099" : "")).normalize("NFC");
}

/** The words of a text, with width, case, katakana, variant letters, accents and vowel signs folded away. */
export function plainWords(text: string): string[] {
  return text
    .normalize("NFKC")
    .split(BETWEEN_WORDS)
    .map((word) =>
      foldName(word)
        .replace(COMPOSED, (letter) => letter.normalize("NFD"))
        .replace(OPTIONAL_MARKS, "")
        .replace(/([ぁ-ゖ])([ゝゞヽヾ])/g, repeatedKana)
        .replace(/[^a-z]/gu, (letter) => PLAIN.get(letter) ?? letter),
    )
    .filter((word) => word !== "");
}

const SYLLABLES = "(?:(?:[kgsztdhfbpmrwjy]|[kgsztnhbpmrj]y|sh|ch|ts)?[aiueo]|[nm]|(?<=o)h|([kstpc])(?=\\1|ch))+";
/** Whatever is left once its syllables are taken away. A word that leaves nothing is romaji. */
const ROMAJI = new RegExp(`^${SYLLABLES}`);
const HALF_TYPED = /^(?:[b-df-hj-np-tv-z]y?|sh|ch|ts)?$/;
const HEPBURN: Readonly<Record<string, string>> = {
  ...{ si: "shi", zi: "ji", ti: "chi", tu: "tsu", hu: "fu" },
  ...{ sy: "sh", ty: "ch", zy: "j", jy: "j", cch: "tch" },
};

/** A plain word by its sound: おおの, Ohno and Oono are `ono`, Mueller is `muller`, and 佐々木 is 佐佐木. */
export function looseWord(word: string): string {
  const latin = word
    .replace(/(.)々/gu, "$1$1")
    .replace(/(?<=\p{sc=Han})の(?=\p{sc=Han})/gu, "之")
    .replace(/(?<=\p{sc=Han})が(?=\p{sc=Han})/gu, "け")
    .replace(/[ぁ-ゖー]+/g, (kana) => toRomaji(kana.replaceAll("ー", "")).replaceAll("'", ""));
  const rest = latin.replace(ROMAJI, "");
  const short =
    latin !== word || HALF_TYPED.test(rest)
      ? latin
          .replace(/oh(?![aiueo])/g, "o")
          .replace(/[szt][iy]|tu|(?<![sc])hu|jy|cch/g, (spelling) => HEPBURN[spelling] ?? spelling)
          .replace(/m(?=[bmp])/g, "n")
          .replace(/o[ou]+/g, "o")
          .replace(/uu+/g, "u")
      : latin;
  return latin === word && rest !== "" ? short.replace(/(?<=[aou])e/g, "") : short;
}

const BRACKETED = /[([〔【](?:旧姓|旧|n[ée]e\b)?[:\s]*([^)\]〕】]*)[)\]〕】]/iu;

/** The plain words of each name that a text stands for: `森川(原田) 葵` is 森川 葵, and 原田 葵. */
export function nameForms(name: string): string[][] {
  const text = name.normalize("NFKC");
  const found = BRACKETED.exec(text);
  if (!found) return [plainWords(text)];
  const before = plainWords(text.slice(0, found.index));
  const [inner, after] = [plainWords(found[1] ?? ""), plainWords(text.slice(found.index + found[0].length))];
  const outer = [...before, ...after];
  // At the end, one word in brackets is the family name: the first word in Japanese, and else the last.
  const isLast = after.length > 0 || /^[a-z]/.test(inner[0] ?? "");
  const other = isLast ? [...before.slice(0, -1), ...inner, ...after] : [...inner, ...before.slice(1)];
  const forms = [outer, inner.length > 1 && after.length === 0 ? inner : other].filter((form) => form.length > 0);
  return forms.length > 0 ? forms : [[]];
}

const [FINALS, INITIALS] = ["ᆨᆩᆫᆮᆯᆷᆸᆺᆻᆼᆽᆾᆿᇀᇁᇂ", "ᄀᄁᄂᄃᄅᄆᄇᄉᄊᄋᄌᄎᄏᄐᄑᄒ"];

/** Hangul is searched letter by letter, as it is typed: 김서여 and 김성 are both on the way to 김서연. */
export function inLetters(word: string): string {
  return word.replace(/[가-힣]+/g, (syllables) =>
    [...syllables.normalize("NFD")].map((one) => INITIALS[FINALS.indexOf(one)] ?? one).join(""),
  );
}

/** NFKC can multiply a name's length, and an index entry has a limit. */
const LONGEST = 400;

/**
 * Every spelling by which a name is found, with `/` between them. The first three have an index each: the name, the
 * reading, and the sound. One that repeats another is empty.
 */
export function spellingsOf(displayName: string | null, nameReading: string | null): string {
  const [names = [], readings = []] = [displayName, nameReading].map((text) => nameForms(text ?? ""));
  const sounds = [...(nameReading === null ? [] : readings), ...names].map((words) => words.map(looseWord));
  const typed = [displayName, nameReading].map((text) => plainWords(text ?? ""));
  const all = [names[0], readings[0], ...sounds, ...names, ...readings, ...typed].map((words = []) =>
    [...inLetters(words.join(" "))].slice(0, LONGEST).join(""),
  );
  const distinct = all.map((spelling, place) => (all.indexOf(spelling) === place ? spelling : ""));
  return distinct.filter((spelling, place) => place < 3 || spelling !== "").join("/");
}
