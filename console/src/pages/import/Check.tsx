// Step 3: what the import would do, and the button that does it.
import { type FormEvent, type ReactElement, type ReactNode, useMemo, useState } from "react";
import { t } from "../../lib/language";
import { dayOrNull, showDay } from "../../lib/time";
import { Field } from "../../ui/Field";
import { Card, Notice } from "../../ui/parts";
import { Changes } from "./Changes";
import { type Choices, type Holder, headersOf, withHeaders } from "./choices";
import { Findings, findingText } from "./Findings";
import { showCount } from "./fields";
import type { Outcome, Report } from "./upload";

export function Counts({ report }: { readonly report: Report }): ReactElement {
  const counts = [
    [t("New", "新規"), report.created],
    [t("Changed", "変更"), report.updated],
    [t("Unchanged", "変更なし"), report.unchanged],
    [t("Not in the file", "掲載なし"), report.missing],
  ] as const;
  return (
    <dl className="counts">
      {counts.map(([label, count]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{showCount(count)}</dd>
        </div>
      ))}
    </dl>
  );
}

interface Props {
  readonly outcome: Outcome;
  readonly choices: Choices;
  /** The outcome is that of earlier choices. */
  readonly isStale: boolean;
  /** How the import is getting on, or why it failed. */
  readonly children: ReactNode;
  choose(choices: Choices): void;
  nameHolder(rowId: string, holder: Holder): void;
  apply(plan: string, passBrake: boolean): void;
}

export function Check({ outcome, choices, isStale, children, choose, nameHolder, apply }: Props): ReactElement {
  const { file, changes, report } = outcome;
  const { plan, missing } = report;
  const [errors = [], warnings = []] = useMemo(
    () => [report.errors, report.warnings].map((all) => all.filter(({ code }) => code !== "BRAKE")),
    [report],
  );
  const brake = [...report.errors, ...report.warnings].find(({ code }) => code === "BRAKE");
  // The tick holds for one set of changes only.
  const [passedPlan, setPassedPlan] = useState<string | null>(null);
  const day = dayOrNull(choices.effective ?? "");
  const isDayUnfinished = Boolean(choices.effective) && day === null;
  const confirmColumns = (field: string): void => choose(withHeaders(choices, field, headersOf(field, choices, file)));
  function submit(event: FormEvent): void {
    event.preventDefault();
    if (plan !== null && !isStale && !isDayUnfinished) apply(plan, brake !== undefined);
  }

  return (
    <Card
      title={t("3. Check, and import", "3. 確認して取り込む")}
      actions={
        <small role="status">
          {isStale ? t("Checking again…", "再確認中…") : t("Nothing is saved yet.", "まだ何も保存されていません。")}
        </small>
      }
    >
      <div className="dry-run" aria-busy={isStale}>
        {errors.length > 0 && (
          <>
            <Notice tone="bad">
              {t(
                "The file cannot be imported yet. Change how it is read, or correct the file and drop it again.",
                "このままでは取り込めません。読み取り方を変更するか、ファイルを修正してもう一度ドロップしてください。",
              )}
            </Notice>
            <Findings findings={errors} confirmColumns={confirmColumns} nameHolder={isStale ? undefined : nameHolder} />
          </>
        )}
        {plan !== null && <Counts report={report} />}
        {day && plan !== null && (
          <Notice>
            {t(`These changes hold from ${showDay(day)}.`, `これらの変更は ${showDay(day)} から適用されます。`)}
          </Notice>
        )}
        {missing > 0 && (
          <Notice tone={choices.complete ? "warn" : "plain"}>
            {choices.complete
              ? t("Those who are not in the file count as having left.", "ファイルにない人は退職として扱います。")
              : t(
                  "Those who are not in the file stay as they are. If they have left, tick “This file lists everyone” under “More options”.",
                  "ファイルにない人はそのまま残ります。退職として扱う場合は、「詳細設定」で「このファイルは全員分の名簿です」にチェックを入れてください。",
                )}
          </Notice>
        )}
        {warnings.length > 0 && (
          <>
            <h3>{t(`Warnings (${showCount(warnings.length)})`, `注意（${showCount(warnings.length)} 件）`)}</h3>
            <Findings findings={warnings} confirmColumns={confirmColumns} />
          </>
        )}
        {plan !== null && (
          <>
            <h3>{t("Row by row", "行ごとの変更")}</h3>
            <Changes changes={changes} />
          </>
        )}
        {children}
        {plan !== null && errors.length === 0 && (
          <form onSubmit={submit}>
            {isDayUnfinished && (
              <Notice tone="bad">
                {t(
                  "The day that the list holds from is not a whole date. Finish it, or clear it.",
                  "適用開始日が正しい日付になっていません。最後まで入力するか、空欄にしてください。",
                )}
              </Notice>
            )}
            {brake && (
              <Notice tone="warn">
                <div>
                  {findingText(brake)}
                  <Field
                    name="passBrake"
                    kind="check"
                    required
                    label={t("I have read the changes, and they are right", "変更内容を確認しました。間違いありません")}
                    value={passedPlan === plan ? "on" : ""}
                    set={(on) => setPassedPlan(on ? plan : null)}
                  />
                </div>
              </Notice>
            )}
            <button type="submit" className={brake ? "danger" : "primary"} disabled={isStale || isDayUnfinished}>
              {t("Import these changes", "この内容で取り込む")}
            </button>
          </form>
        )}
      </div>
    </Card>
  );
}
