// Whether a wiki file's person is still here. `active` is the field for that, but people write it in other ways too.
import { LEFT, NO, STATUS_NAMES, STAYS, wordKey, YES } from "../../kernel/status-words.js";
import { foldKey, malformed, type WikiPage } from "./front-matter.js";

/** For each key, whether a yes means that the person is here. Null for a key that takes only words. */
const KEYS: Readonly<Record<string, boolean | null>> = {
  ...Object.fromEntries(["active", "is_active", "enabled", "在籍"].map((key) => [key, true])),
  ...Object.fromEntries(["left", "inactive", "retired", "resigned", "disabled", "退職"].map((key) => [key, false])),
  ...Object.fromEntries(STATUS_NAMES.map((name) => [foldKey(name), null])),
};

export const AT_WORK_KEYS: readonly string[] = Object.keys(KEYS);

/** Undefined for a word that is not known. */
function saysHere(word: string, yesMeansHere: boolean | null): boolean | undefined {
  if (LEFT.test(word)) return false;
  if (STAYS.test(word)) return true;
  return yesMeansHere !== null && (YES.test(word) || NO.test(word)) ? YES.test(word) === yesMeansHere : undefined;
}

/** One key that says "left" is enough. An unknown word is a fault where `active` answers, and otherwise refuses the file. */
export function isAtWork({ fields }: WikiPage, faults: string[]): boolean {
  const said = new Map<string, boolean | undefined>();
  for (const [key, yesMeansHere] of Object.entries(KEYS)) {
    const word = wordKey(String(fields.get(key) ?? ""));
    if (!/^(~|null)?$/.test(word)) said.set(key, saysHere(word, yesMeansHere));
  }
  if ([...said.values()].includes(false)) return false;
  for (const [key, isHere] of said) {
    if (isHere) continue;
    const fault = `${key} is not understood; write ${KEYS[key] === null ? "active or left, or rename the key" : "true or false"}`;
    if (!said.get("active")) throw malformed(fault);
    faults.push(fault);
  }
  return true;
}
