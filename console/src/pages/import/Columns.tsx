// What each column of a file is read as.
import { type ReactElement, useEffect, useState } from "react";
import { useSettled } from "../../lib/address";
import { t } from "../../lib/language";
import type { Option } from "../../lib/session";
import { Field } from "../../ui/Field";
import { type Choices, type Column, fieldOf, keyOf, withAttribute, withColumnMoved, withIgnored } from "./choices";
import { FIELDS, fieldName } from "./fields";
import type { Outcome } from "./upload";

export interface Choosing {
  readonly outcome: Outcome;
  readonly choices: Choices;
  choose(choices: Choices): void;
}

/** Each choice reads the file again, so this one waits for a pause in the typing. */
export function SettledField({ value, set, ...rest }: Parameters<typeof Field>[0]): ReactElement {
  const [typed, setTyped] = useState(value);
  const settled = useSettled(typed);
  useEffect(() => void (settled !== value && set(settled)), [settled]);
  return <Field {...rest} value={typed} set={setTyped} />;
}

const UNDECIDED = "?";

export function Columns({ outcome: { file, report }, choices, choose }: Choosing): ReactElement {
  const fields: Option[] = [
    ["", t("Not stored", "保存しない")],
    ...[...FIELDS, "attribute"].map((one): Option => [one, fieldName(one)]),
  ];
  const doubted = [...report.errors, ...report.warnings].flatMap(({ code, values }) =>
    code === "COLUMNS_NOT_READ" ? values.headers : [],
  );
  function read(column: Column, at: number, from: string, to: string): void {
    const [source = "", target = ""] = [from, to].map((use) => (FIELDS.includes(use) ? use : ""));
    const key =
      column.header
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "_")
        .replace(/^_|_$/g, "") || `column_${at + 1}`;
    const moved = withAttribute(
      withColumnMoved(choices, file, column.header, source, target),
      column,
      to === "attribute" ? key : undefined,
    );
    choose(to === "" ? withIgnored(moved, [column.header]) : moved);
  }
  return (
    <div className="choices">
      {file.columns.map((column, at) => {
        const { header, example } = column;
        const isDoubted = doubted.includes(header) && !choices.ignore?.includes(header);
        const use = fieldOf(column, choices) || (isDoubted ? UNDECIDED : "");
        const own: Option[] = fields.some(([one]) => one === use)
          ? []
          : [[use, use === UNDECIDED ? t("Choose…", "選択してください") : fieldName(use)]];
        return (
          <div key={at} className={use === "" || use === "password" ? "unread" : undefined}>
            <Field
              name="column"
              label={header}
              options={
                use === "password" || use === "evidence"
                  ? own
                  : [...own, ...fields.slice(use === UNDECIDED ? 0 : own.length)]
              }
              hint={example ?? undefined}
              error={use === UNDECIDED && t("It may say who is at work.", "在籍に関わる列かもしれません。")}
              value={use}
              set={(to) => read(column, at, use, to)}
            />
            {use === "attribute" && (
              <SettledField
                name="key"
                label={t(`Key for ${header}`, `${header} のキー`)}
                value={keyOf(column, choices) ?? ""}
                set={(key) => key.trim() && choose(withAttribute(choices, column, key.trim()))}
              />
            )}
          </div>
        );
      })}
    </div>
  );
}
