// The words with which lists and wikis say whether someone has left. Each pattern takes a `wordKey`.

/** What a wiki or a database usually calls the field that holds such a word. */
export const STATUS_NAMES: readonly string[] = ["status", "employment status", "ステータス", "状態", "在籍状況"];

export const YES = /^(1|1\.0+|true|t|yes|y|on|[○〇◯●✓✔☑]|はい|有|あり)$/;
export const NO = /^(0|0\.0+|false|f|no|n|off|[×☐]|いいえ|無|なし)$/;
export const LEFT = new RegExp(
  `^(left|leaver|former|deleted|suspended|disabled|deactivated|deprovisioned|archived|inactive|resigned|retired|terminated|dismissed|deceased|` +
    "quit|departed|offboarded|(ex|former) (employee|staff|member)|(has )?left( the)? company|has left|退会(済み?)?|元(社員|職員|従業員)|" +
    "(?!.*[未非不無]).*(退職|退社|離職|退任|免職|解雇)(済み?|者)?(\\s*\\((?!.*(予定|再雇用|取消)).*\\))?|" +
    "死亡|契約(期間)?(満了|終了)|雇止め|削除(済み?)?|(使用|利用|一時)?停止中?|無効)$",
);
const LEAVE =
  "on leave|(parental|maternity|paternity|sick|medical|unpaid) leave|leave of absence|(休職|休業|育休|産休|(育児|介護|産前産後)休業)中?";
export const ON_LEAVE = new RegExp(`^(${LEAVE})$`);
export const STAYS = new RegExp(
  `^(${LEAVE}|` +
    "active|enabled|employed|current|staged|provisioned|recovery|password expired|locked out|" +
    "member|admin|(primary )?owner|((multi|single) channel )?guest|(在籍|在職|出向)中?|現職|未退職|退職予定|(使用|利用)中|有効)$",
);

export function wordKey(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("\uFE0F", "")
    .replace(/(?<=\w)[_-](?=\w)/g, " ")
    .trim();
}
