// The hub's codes in a clerk's words.
import { listOf, t, wordsFor } from "./language";
import { showDay } from "./time";

const statusWords = wordsFor({
  ACTIVE: ["Active", "有効"],
  INACTIVE: ["Inactive", "無効"],
  BLOCKED: ["Blocked", "ブロック中"],
  MERGED: ["Merged", "統合済み"],
  SUSPENDED: ["Suspended", "停止中"],
  REVOKED: ["Revoked", "取り消し済み"],
});

/** Events spell a status in lower case. */
export const statusName = (status: string): string => statusWords(status.toUpperCase());

export const statusOptions = (): [string, string][] =>
  ["ACTIVE", "INACTIVE", "BLOCKED"].map((one) => [one, statusName(one)]);

export const bondName = wordsFor({
  linked: ["Linked", "連携"],
  verified: ["Verified", "本人確認済み"],
  contracted: ["Contracted", "契約"],
  internal: ["Internal", "内部"],
});

export const zoneName = wordsFor({ INTERNAL: ["Internal", "内部"], EXTERNAL: ["External", "外部"] });

export const zoneOptions = (): [string, string][] => ["EXTERNAL", "INTERNAL"].map((one) => [one, zoneName(one)]);

export function nameOf(person: { readonly displayName?: string | null; readonly erasedAt?: string | null }): string {
  return person.displayName ?? (person.erasedAt ? t("(erased)", "（消去済み）") : t("(no name)", "（名前なし）"));
}

export function postName({
  title,
  unit,
}: {
  readonly title?: string | null;
  readonly unit: { readonly name: string };
}): string {
  return title ? t(`${title}, ${unit.name}`, `${unit.name} ${title}`) : unit.name;
}

export const warningText = wordsFor({
  DUPLICATE_SERVICE: [
    "Both have an account on one service. Both accounts are kept.",
    "同じサービスのアカウントを双方が持っています。どちらも残ります。",
  ],
  STATUS_CHANGED: ["The status of one of them changes.", "どちらかの状態が変わります。"],
  ZONE_CHANGED: [
    "One of them changes zones, which changes what outside services see.",
    "どちらかのゾーンが変わるため、外部サービスからの見え方が変わります。",
  ],
  PERSON_CHANGED: [
    "The name, realm, bond or status changed while they were one. Check both people.",
    "統合中に名前・村・絆・状態のいずれかが変更されています。双方を確認してください。",
  ],
  LINK_ADDED: [
    "An identifier was added while they were one. Check that the right person has it.",
    "統合中に追加された識別子があります。正しい人に付いているか確認してください。",
  ],
  BINDING_ADDED: [
    "An account was added while they were one. Check that the right person has it.",
    "統合中に追加されたアカウントがあります。正しい人に付いているか確認してください。",
  ],
});

interface AccessException {
  readonly granted: boolean;
  readonly actor: string;
  readonly until?: string | null;
  readonly reason?: string | null;
}

export function exceptionText({ granted, actor, until, reason }: AccessException): string {
  const who = granted ? t(`Granted by ${actor}`, `${actor} が付与`) : t(`Denied by ${actor}`, `${actor} が禁止`);
  return listOf(
    [
      who,
      until && t(`until ${showDay(until)}`, `${showDay(until)} まで`),
      reason && t(`“${reason}”`, `「${reason}」`),
    ].flatMap((part) => part || []),
  );
}
