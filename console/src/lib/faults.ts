// Refusals and faults in the clerk's language. The hub's own message is English, and is added only where these words give no cause.
import { Fault } from "./api";
import { CAUSES } from "./causes";
import { t, wordsFor } from "./language";

/** By code, or by code and field. */
const textOf = wordsFor({
  UNREACHABLE: [
    "The hub does not answer. Check the connection, and try again.",
    "ハブに接続できません。接続を確認して、もう一度お試しください。",
  ],
  DATABASE_UNAVAILABLE: [
    "The database is busy or down. Try again in a moment.",
    "データベースが応答していません。しばらくしてからもう一度お試しください。",
  ],
  OVERLOADED: [
    "The hub is busy. Try again in a moment.",
    "ハブが混み合っています。しばらくしてからもう一度お試しください。",
  ],
  ISSUER_UNAVAILABLE: [
    "The sign-in service does not answer. Try again in a moment.",
    "サインインサービスが応答していません。しばらくしてからもう一度お試しください。",
  ],
  UNAUTHENTICATED: ["This key is wrong, expired or revoked.", "このキーは誤っているか、期限切れまたは失効しています。"],
  FORBIDDEN: ["You are not allowed to do this.", "この操作を行う権限がありません。"],
  VERSION_CONFLICT: [
    "This has changed since you opened it. Check, and save again.",
    "開いた後に内容が変更されています。確認して、もう一度保存してください。",
  ],
  EARLIER_TRY: [
    "Your earlier try may have been saved after all. Check before you save again.",
    "先ほどの保存は完了している可能性があります。確認してから、必要ならもう一度保存してください。",
  ],
  UNFINISHED_DATE: [
    "Give the whole date, with a year of four digits.",
    "日付を最後まで入力してください（年は 4 桁）。",
  ],
  NOT_A_NUMBER: ["Give a whole number.", "整数を入力してください。"],
  NOT_AN_ADDRESS: ["Give a whole address, starting with https://.", "https:// で始まるアドレスを入力してください。"],
  NOT_A_PAIR: ["Write each as key=value.", "それぞれ「キー=値」の形で入力してください。"],
  FILE_TOO_LARGE: [
    "A list of over 700 KB needs the command “identity-hub services reconcile”.",
    "700 KB を超える一覧には、コマンド「identity-hub services reconcile」を使ってください。",
  ],
  ADDRESS_HELD: ["Nobody was added. This address belongs to:", "登録していません。このアドレスは次の人のものです:"],
  NOT_FOUND: ["It does not exist, or you may not see it.", "存在しないか、閲覧する権限がありません。"],
  MISSING: ["Fill this in, or choose one.", "入力または選択してください。"],
  IDEMPOTENCY_MISMATCH: [
    "An earlier try was saved after all. Cancel, and search for the person.",
    "先ほどの内容で登録済みです。キャンセルして、その人を検索してください。",
  ],
  EXISTS: ["This is in use already. Choose another.", "すでに使われています。別の値にしてください。"],
  NOT_ENROLLED: [
    "This person is only in the directory. Ask an administrator to run “identity-hub directory enrol”.",
    "この人はディレクトリにのみ存在します。管理者に「identity-hub directory enrol」の実行を依頼してください。",
  ],
  INVALID_INPUT: ["This value cannot be used.", "この値は使用できません。"],
  "INVALID_INPUT to": ["The last day does not fit the other dates.", "終了日が他の日付と矛盾しています。"],
  "INVALID_INPUT from": ["The first day does not fit the other dates.", "開始日が他の日付と矛盾しています。"],
  "INVALID_INPUT expiresAt": ["Choose a day that is still to come.", "これから先の日付を選んでください。"],
  "INVALID_INPUT parentCode": ["That unit cannot be the parent.", "その組織は親にできません。"],
  "INVALID_INPUT name": [
    "This name is taken, or has characters that are not allowed.",
    "この名前は使用済みか、使えない文字を含んでいます。",
  ],
  "INVALID_INPUT scopes": ["Choose one or more.", "1 つ以上選んでください。"],
  "INVALID_INPUT clearance": [
    "The scopes audit and provision need internal clearance.",
    "audit と provision には内部クリアランスが必要です。",
  ],
  "INVALID_INPUT source": [
    "Give this with the scope provision, and only then.",
    "provision を選んだ場合に限り、必ず入力してください。",
  ],
  "INVALID_INPUT realmKeys": [
    "An internal realm needs internal clearance, and admin, audit and provision cannot be limited to realms.",
    "内部の村には内部クリアランスが必要です。admin・audit・provision は村を限定できません。",
  ],
  BAD_USER_INPUT: ["This value cannot be used.", "この値は使用できません。"],
  INVALID_IDENTIFIER: ["This is not a valid identifier of that kind.", "この種類の識別子として正しくありません。"],
  LIMIT_EXCEEDED: ["This is too long, or there are too many.", "長さまたは件数の上限を超えています。"],
  LINK_TAKEN: [
    "Someone else has this identifier. If they are the same person, merge the two.",
    "この識別子は別の人が使用しています。同一人物であれば統合してください。",
  ],
  ACCOUNT_TAKEN: ["Someone else has this account.", "このアカウントは別の人が使用しています。"],
  AMBIGUOUS_MATCH: ["These identifiers belong to different people.", "これらの識別子は別々の人のものです。"],
  PERSON_NOT_ACTIVE: ["This identifier belongs to someone who is not active.", "この識別子は有効でない人のものです。"],
  PERSON_ERASED: ["This person has been erased, and cannot be changed.", "この人は消去済みのため変更できません。"],
  STILL_IN_USE: [
    "The person still has accounts, or is in the directory. See to that first, or tick this box.",
    "アカウントが残っているか、ディレクトリに掲載されています。先に対応するか、この項目にチェックを入れてください。",
  ],
  STATUS_CONFLICT: ["The person's status is in the way.", "この人の状態が原因で実行できません。"],
  "STATUS_CONFLICT status": [
    "Their statuses differ. Choose the one that holds after the merge.",
    "二人の状態が異なります。統合後の状態を選んでください。",
  ],
  ZONE_CONFLICT: [
    "An internal bond needs an internal realm, and across zones the internal record is kept.",
    "内部の絆は内部の村でのみ持てます。ゾーンをまたぐ統合では内部のレコードが残ります。",
  ],
  MARKED_DISTINCT: ["These two were marked as different people.", "この二人は別人として記録されています。"],
});

type Told = Pick<Fault, "code" | "field"> & { readonly message?: string };

/** These codes have many causes. */
const VAGUE = ["FORBIDDEN", "INVALID_INPUT", "BAD_USER_INPUT", "STATUS_CONFLICT", "LIMIT_EXCEEDED"];

function wordsOf({ code, field, message }: Told): [text: string, isCause: boolean] {
  const cause = CAUSES.find(([part]) => message?.includes(part));
  if (cause) return [t(cause[1], cause[2]), true];
  const known = [`${code} ${field?.at(-1)}`, code].find((key) => textOf(key) !== key);
  return known
    ? [textOf(known), !VAGUE.includes(known)]
    : [t("Something went wrong. Try again.", "問題が発生しました。もう一度お試しください。"), false];
}

export const faultText = (fault: Told): string => wordsOf(fault)[0];
export const isExplained = (fault: Told): boolean => wordsOf(fault)[1];

export function asFault(error: unknown): Fault {
  return error instanceof Fault ? error : new Fault("", error instanceof Error ? error.message : "");
}
