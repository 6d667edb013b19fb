import { t, wordsFor } from "../../lib/language";
import { showDay } from "../../lib/time";
import { bondName, statusName } from "../../lib/words";

const FIELD_WORDS = {
  id: ["Staff number", "社員番号"],
  name: ["Name", "名前"],
  reading: ["Reading", "ふりがな"],
  email: ["Email address", "メールアドレス"],
  login: ["Login id", "ログイン ID"],
  left: ["Left or not", "在籍区分"],
  unit: ["Unit", "組織"],
  unit_code: ["Unit code", "組織コード"],
  title: ["Job title", "役職"],
  joined: ["First day", "入社日"],
  leaves: ["Last day", "退職日"],
  manager: ["Manager", "上長"],
  phone: ["Phone", "電話番号"],
  middle_name: ["Middle name", "ミドルネーム"],
  suffix: ["Suffix of the name", "名前の接尾辞"],
  rehired: ["Day of return", "再入社日"],
  post_from: ["First day of the post", "所属開始日"],
  post_to: ["Last day of the post", "所属終了日"],
  primary: ["Primary post or not", "主務・兼務の区分"],
  other_unit: ["Unit of a further post", "兼務の組織"],
  other_title: ["Title of a further post", "兼務の役職"],
  other_from: ["First day of a further post", "兼務開始日"],
  other_to: ["Last day of a further post", "兼務終了日"],
  former_name: ["Former name", "旧姓"],
} as const;

/** What a column can be read as. */
export const FIELDS = Object.keys(FIELD_WORDS);

const fieldWords = wordsFor({
  ...FIELD_WORDS,
  name_part: ["Part of the name", "姓・名の一部"],
  evidence: ["Helps to find duplicates", "重複の判定に使用"],
  password: ["Never stored", "保存しません"],
  realm: ["Realm", "村"],
  bond: ["Bond", "絆"],
  status: ["Status", "状態"],
  posts: ["Post", "所属"],
  scheduled: ["To come", "予定"],
  attribute: ["Attribute", "属性"],
  head: ["Says who heads the unit", "組織の長の判定に使用"],
});

/** Also for the other uses of a column, and the fields of a change or a fact, some of which carry a key. */
export function fieldName(field: string): string {
  const [, kind = "", key = ""] = /^([^: ]*).?(.*)$/.exec(field) ?? [];
  return kind === "evidence" && key ? fieldWords(key) : `${fieldWords(kind)} ${key}`.trim();
}

export function valueName(field: string, value: string | null, realmName: (key: string) => string): string {
  if (value === null) return t("(none)", "（なし）");
  if (field === "realm") return realmName(value);
  if (field === "bond") return bondName(value);
  if (field === "status") return statusName(value);
  const [, what = "", day] = (field === "scheduled" && /^(.*) from (\S+)$/s.exec(value)) || [];
  const words = /^\w+$/.test(what) ? statusName(what) : what;
  if (day) return t(`${words} from ${showDay(day)}`, `${showDay(day)} から${words}`);
  return /^(email|phone|evidence )/.test(field)
    ? value.replaceAll(" (unverified)", t(" (unverified)", "（未確認）"))
    : value;
}

export function showCount(count: number): string {
  return count.toLocaleString(t("en-GB", "ja-JP"));
}

export function rowCount(count: number): string {
  return t(`${showCount(count)} ${count === 1 ? "row" : "rows"}`, `${showCount(count)} 行`);
}
