/** A name with width, case, spaces and the kind of kana folded away, for searching and sorting. */
export function nameKey(name: string | null): string | null {
  const key = name
    ?.normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{C}\p{Variation_Selector}・]/gu, "")
    .replace(/[ァ-ヶ]/g, (katakana) => String.fromCharCode(katakana.charCodeAt(0) - 0x60));
  // NFKC can multiply a name's length, and an index entry has a limit.
  return key ? [...key].slice(0, 400).join("") : null;
}
