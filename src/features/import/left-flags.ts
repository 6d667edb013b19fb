// The columns and words that say who has left.
import { LEFT, NO, STAYS, wordKey, YES } from "../../kernel/status-words.js";
import { headerKey, keySet } from "./header-key.js";

/** By a column's header, then by word: whether it means that the person has left. `*` is any word that is not named. */
export type ValueWords = Readonly<Record<string, Readonly<Record<string, boolean>>>>;

/** What a yes means in the column. In a status only words say anything, because systems number theirs differently. */
export type FlagKind = "left" | "active" | "status" | "reason";

/** Here anything but a yes or a no is an error. Under the other headers, such as Archived, some systems write a date. */
const PLAIN_FLAGS = `left,left flag,has left,deleted,delete flag,suspended,suspended flag,disabled,inactive,retired,terminated,
  削除,削除フラグ,退職,退職者,退職済,退職済み,退職フラグ,停止,停止フラグ,使用停止,使用停止フラグ,利用停止,利用停止フラグ,無効,無効フラグ`;

export const FLAG_HEADERS: Readonly<Record<FlagKind, string>> = {
  left: `${PLAIN_FLAGS},is deleted,to be deleted,is suspended,is disabled,account disabled,archived,is archived,deactivated,blocked,
    block credential,block sign in,sign in blocked,prohibit login,is frozen`,
  active:
    "active,is active,activated,is activated,employed,is employed,currently employed,enabled,is enabled,account enabled,有効,有効フラグ,在籍,在籍フラグ,使用状態",
  status: `status,employment status,employee status,account status,user status,ステータス,状態,アカウントの状態,アカウント状態,
    在籍状況,在籍区分,在籍状態,在職区分,在職状況,在職状態`,
  reason: "退職区分",
};
const PLAIN_KEYS = keySet(PLAIN_FLAGS);
const KINDS = Object.entries(FLAG_HEADERS).map(([kind, headers]) => [kind as FlagKind, keySet(headers)] as const);

/** Null for a header that the hub does not know. */
export function flagKind(header: string): FlagKind | null {
  return KINDS.find(([, keys]) => keys.has(headerKey(header)))?.[0] ?? null;
}

export function isPlainFlag(header: string): boolean {
  return PLAIN_KEYS.has(headerKey(header));
}

export function isYesOrNo(text: string): boolean {
  return YES.test(wordKey(text)) || NO.test(wordKey(text));
}

/** Whether the person has left. Undefined for a word that is not known in this kind of column. */
export function readFlag(text: string, kind: FlagKind, given: ValueWords[string] = {}): boolean | undefined {
  const word = wordKey(text);
  if (Object.hasOwn(given, word)) return given[word];
  if (given["*"] !== undefined) return word === "" ? !given["*"] : given["*"];
  if (LEFT.test(word)) return true;
  if (STAYS.test(word)) return false;
  if (word === "") return kind === "left" || kind === "reason" ? false : undefined;
  if (kind === "status" || kind === "reason") return undefined;
  if (isYesOrNo(word)) return YES.test(word) === (kind === "left");
  return kind === "left" && /^(d|x|済み?)$/.test(word) ? true : undefined;
}
