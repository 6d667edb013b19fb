import type { ReactNode } from "react";
import { Link } from "wouter";
import { graphql } from "../../generated";
import type { ComingQuery } from "../../generated/graphql";
import { useData } from "../../lib/api";
import { t } from "../../lib/language";
import { showDay } from "../../lib/time";
import { Loaded } from "../../ui/Loaded";
import { Card } from "../../ui/parts";
import { Table } from "../../ui/Table";

const COMING = graphql(
  `query Coming($unitId: ID) { orgChangesToCome(unitId: $unitId, first: 200) { day kind name count unit { id name } } }`,
);

function describe({ kind, name, count }: NonNullable<ComingQuery["orgChangesToCome"]>[number]): string {
  const words: Readonly<Record<string, readonly [string, string]>> = {
    opens: ["Opens", "新設"],
    closes: ["Its last day", "廃止"],
    renamed: [`Renamed to ${name}`, `${name} に名称変更`],
    moved: name ? [`Moves under ${name}`, `${name} の下へ移動`] : ["Moves to the top", "最上位へ移動"],
    posts_begin: [`Posts that begin: ${count}`, `所属の開始 ${count} 件`],
    posts_end: [`Posts that end: ${count}`, `所属の終了 ${count} 件`],
  };
  return t(...(words[kind] ?? [kind, kind]));
}

/** What is dated for later, of one unit or of all. */
export function Coming({ unitId }: { readonly unitId?: string }): ReactNode {
  return (
    <Loaded from={useData(COMING, { unitId })}>
      {({ orgChangesToCome: changes }) =>
        changes &&
        changes.length > 0 && (
          <Card title={t("Dated for later", "今後の予定")}>
            <Table
              rows={changes}
              keyOf={({ day, kind, unit }) => day + kind + unit.id}
              empty=""
              columns={[
                [
                  t("Day", "日付"),
                  ({ day, unit }) => <Link href={`/organisation?unit=${unit.id}&on=${day}`}>{showDay(day)}</Link>,
                ],
                !unitId && [t("Unit", "組織"), ({ unit }) => unit.name],
                [t("Change", "内容"), describe],
              ]}
            />
          </Card>
        )
      }
    </Loaded>
  );
}
