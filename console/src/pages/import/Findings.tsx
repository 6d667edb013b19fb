import { Fragment, type ReactElement, type ReactNode } from "react";
import { Fault } from "../../lib/api";
import { listOf, t } from "../../lib/language";
import { showDay } from "../../lib/time";
import { statusName } from "../../lib/words";
import { FaultText } from "../../ui/Loaded";
import { Badge } from "../../ui/parts";
import { Table } from "../../ui/Table";
import type { Holder } from "./choices";
import { fieldName, rowCount, showCount } from "./fields";
import { usePaged, usePersonLinks } from "./paging";
import { PROBLEMS } from "./problems";
import type { Finding } from "./upload";

const PER_PAGE = 10;

export function quoted(text: string): string {
  return text === "" ? t("A blank", "空欄") : t(`“${text}”`, `「${text}」`);
}

function valueText(name: string, value: Finding["values"][string] = ""): string {
  if (typeof value === "number") return showCount(value);
  if (typeof value !== "string") return listOf(value.map(quoted));
  if (name === "day") return showDay(value);
  return quoted(name === "field" ? fieldName(value) : name === "status" ? statusName(value) : value);
}

export function findingText(
  { code, values, message }: Pick<Finding, "code" | "values" | "message">,
  linkTo: (personId: string) => ReactNode = String,
): ReactNode {
  const words = PROBLEMS[code];
  if (!words) return <FaultText error={new Fault(code, message)} />;
  const parts = t(...words).split(/\{(\w+)\}/);
  return parts.map((part, at) => {
    const value = part === "personId" ? linkTo(String(values.personId)) : <bdi>{valueText(part, values[part])}</bdi>;
    return <Fragment key={at}>{at % 2 === 0 ? part : value}</Fragment>;
  });
}

/** A finding that is settled by confirming the present columns of a field: that field, and the button's words. */
function wayOn({ code, values }: Finding): readonly [field: string, label: string] | null {
  const without = t("Go on without it", "この列なしで続ける");
  if (code === "ID_COLUMN_CHANGED") return ["id", t("They are the same numbers", "同じ番号です")];
  if (code === "NAME_NOT_READ") return ["name", t("Go on without names", "名前なしで続ける")];
  if (code === "NO_STATUS_COLUMN") return ["left", without];
  if (code === "NO_COLUMN" || code === "FIELD_NOT_READ")
    return values.field === "id" ? null : [String(values.field), without];
  return null;
}

interface Props {
  readonly findings: readonly Finding[];
  readonly confirmColumns?: (field: string) => void;
  readonly nameHolder?: ((rowId: string, holder: Holder) => void) | undefined;
}

export function Findings({ findings, confirmColumns, nameHolder }: Props): ReactElement {
  const [shown, pager] = usePaged(findings, PER_PAGE);
  const linkTo = usePersonLinks(shown.flatMap(({ values }) => (values.personId ? String(values.personId) : [])));
  function describe(finding: Finding): ReactNode {
    const [way, rows] = [wayOn(finding), Number(finding.values.rows)];
    return (
      <>
        {findingText(finding, linkTo)} {rows > 1 && <Badge>{rowCount(rows)}</Badge>}{" "}
        {way && confirmColumns && (
          <button type="button" onClick={() => confirmColumns(way[0])}>
            {way[1]}
          </button>
        )}
        {finding.code === "ID_REUSED" && nameHolder && (
          <>
            <button type="button" onClick={() => nameHolder(String(finding.values.id), "newPerson")}>
              {t("Someone else", "別の人です")}
            </button>{" "}
            <button type="button" onClick={() => nameHolder(String(finding.values.id), "samePerson")}>
              {t("The same person", "同じ人です")}
            </button>
          </>
        )}
      </>
    );
  }
  return (
    <div className="by-row">
      <Table
        rows={shown}
        keyOf={(finding) => String(shown.indexOf(finding))}
        empty=""
        columns={[
          [t("Row", "行"), ({ row }) => row],
          [t("Column", "列"), ({ column }) => column && <bdi>{column}</bdi>],
          [t("Finding", "内容"), describe],
        ]}
      />
      {pager}
    </div>
  );
}
