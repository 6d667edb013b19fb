// Step 2: how the file was understood, for the clerk to confirm or correct.
import type { ReactElement } from "react";
import { t } from "../../lib/language";
import type { Option } from "../../lib/session";
import { Field } from "../../ui/Field";
import { Card } from "../../ui/parts";
import { type Choosing, Columns, SettledField } from "./Columns";
import { withWord, wordsOf } from "./choices";
import { quoted } from "./Findings";
import { rowCount } from "./fields";

/** The findings whose remedy is among the further options. */
const NEEDS_OPTIONS = /^(ENCODING_|BROKEN_|MISREAD_NAME|NO_HEADER|AMBIGUOUS_DATE|SLASH_IN_UNIT)/;

function Words({ outcome: { file }, choices, choose }: Choosing): ReactElement {
  const meanings: Option[] = [
    ["false", t("Has not left", "在籍")],
    ["true", t("Has left", "退職")],
  ];
  return (
    <div className="choices">
      {wordsOf(choices, file).map(({ column, word, hasLeft, rows }, at) => (
        <Field
          key={`${column} ${word}`}
          name="word"
          label={t(`${quoted(word)} in ${column}`, `${column}が${quoted(word)}`)}
          options={hasLeft === null ? [["null", t("Not known", "不明")], ...meanings] : meanings}
          hint={rowCount(rows)}
          error={hasLeft === null && word !== "" && t("Say what this means.", "意味を選んでください。")}
          value={String(hasLeft)}
          set={(meaning) => choose(withWord(choices, file, at, meaning === "true"))}
        />
      ))}
    </div>
  );
}

function MoreOptions({ outcome: { file, report }, choices, choose }: Choosing): ReactElement {
  const { complete = "", effective = "", encoding = "", dateOrder = "", unitPaths = "", headWhen } = choices;
  const isNeeded = [report.errors, report.warnings].some((all) => all.some(({ code }) => NEEDS_OPTIONS.test(code)));
  const asBefore: Option = ["", t("As before, or detect", "前回通り／自動")];
  return (
    <details
      className="more-options"
      open={isNeeded || Boolean(complete || effective || encoding || dateOrder || unitPaths || headWhen)}
    >
      <summary>{t("More options", "詳細設定")}</summary>
      <Field
        name="complete"
        kind="check"
        label={t("This file lists everyone", "このファイルは全員分の名簿です")}
        hint={t("Whoever is missing from it has left.", "ファイルに載っていない人は退職として扱います。")}
        value={complete}
        set={(on) => choose({ ...choices, complete: on ? "true" : undefined })}
      />
      <div className="choices">
        <Field
          name="effective"
          kind="date"
          label={t("The list holds from", "適用開始日")}
          hint={t("Blank is today.", "空欄なら今日からです。")}
          value={effective}
          set={(day) => choose({ ...choices, effective: day })}
        />
        {file.sheets.length === 0 && (
          <Field
            name="encoding"
            label={t("Encoding", "文字コード")}
            options={[
              asBefore,
              ["auto", t("Detect", "自動判定")],
              ["utf-8", "UTF-8"],
              ["shift_jis", "Shift_JIS"],
              ["euc-jp", "EUC-JP"],
              ["windows-1252", t("Western (Windows-1252)", "西欧 (Windows-1252)")],
              ["euc-kr", t("Korean (EUC-KR)", "韓国語 (EUC-KR)")],
              ["gb18030", t("Simplified Chinese (GB18030)", "簡体字中国語 (GB18030)")],
              ["big5", t("Traditional Chinese (Big5)", "繁体字中国語 (Big5)")],
            ]}
            value={encoding}
            set={(label) => choose({ ...choices, encoding: label, map: {}, words: [] })}
          />
        )}
        <Field
          name="dateOrder"
          label={t("Order in dates", "日付の順序")}
          options={[
            asBefore,
            ["dmy", t("03/04 is 3 April", "03/04 は 4 月 3 日")],
            ["mdy", t("03/04 is 4 March", "03/04 は 3 月 4 日")],
            ["ymd", t("27/03/04 is 4 March 2027", "27/03/04 は 2027 年 3 月 4 日")],
          ]}
          value={dateOrder}
          set={(order) => choose({ ...choices, dateOrder: order })}
        />
        <Field
          name="unitPaths"
          label={t("A slash in a unit", "組織名の「/」")}
          options={[
            asBefore,
            ["true", t("Parts its levels", "階層の区切り")],
            ["false", t("Is part of its name", "名前の一部")],
          ]}
          value={unitPaths}
          set={(paths) => choose({ ...choices, unitPaths: paths })}
        />
        <Field
          name="head"
          label={t("The column that says who heads a unit", "組織の長を示す列")}
          options={[["", t("As before", "前回通り")], ...file.columns.map(({ header }): Option => [header, header])]}
          value={headWhen?.header ?? ""}
          set={(header) =>
            choose({ ...choices, headWhen: header ? { header, words: headWhen?.words ?? "" } : undefined })
          }
        />
        {headWhen && (
          <SettledField
            name="headWords"
            label={t("Its words for a head", "長を表す値")}
            hint={t("With commas between them.", "カンマ区切り。")}
            value={headWhen.words}
            set={(words) => choose({ ...choices, headWhen: { ...headWhen, words } })}
          />
        )}
      </div>
    </details>
  );
}

export function Reading(props: Choosing): ReactElement {
  const { outcome, choices, choose } = props;
  const { sheets, sheet, columns, words } = outcome.file;
  const isSettled = sheet !== null && !outcome.report.errors.some(({ code }) => code === "SEVERAL_SHEETS");
  const chosen = sheets.find((name) => name === choices.sheet) ?? (isSettled ? sheet : "");
  return (
    <Card
      title={t("2. Confirm how it is read", "2. 読み取り方を確認")}
      actions={
        Object.values(choices).some(Boolean) && (
          <button type="button" className="quiet" onClick={() => choose({})}>
            {t("Undo my choices", "指定を元に戻す")}
          </button>
        )
      }
    >
      {sheets.length > (chosen ? 1 : 0) && (
        <div className="choices">
          <Field
            name="sheet"
            label={t("Worksheet", "シート")}
            options={[...(chosen ? [] : [""]), ...sheets].map((name) => [
              name,
              name || t("Choose…", "選択してください"),
            ])}
            value={chosen}
            set={(name) => choose({ ...choices, sheet: name, map: {}, words: [] })}
          />
        </div>
      )}
      {columns.length > 0 && (
        <>
          <h3>{t("Columns", "列")}</h3>
          <Columns {...props} />
        </>
      )}
      {words.length > 0 && (
        <>
          <h3>{t("Status words", "在籍状況の値")}</h3>
          <Words {...props} />
        </>
      )}
      <MoreOptions {...props} />
    </Card>
  );
}
