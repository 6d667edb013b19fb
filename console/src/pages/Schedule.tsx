import type { ReactElement } from "react";
import { graphql } from "../generated";
import type { ChangeFragment, NamedFragment } from "../generated/graphql";
import { change, usePages } from "../lib/api";
import { faultText } from "../lib/faults";
import { listOf, t } from "../lib/language";
import { useSession } from "../lib/session";
import { showTime } from "../lib/time";
import { bondName, statusName } from "../lib/words";
import { Action, reasonField } from "../ui/Action";
import { Loaded } from "../ui/Loaded";
import { Badge, Page, PersonLink } from "../ui/parts";
import { Table } from "../ui/Table";

const CHANGES = graphql(`query Changes($cursor: String) {
  scheduledPersonChanges(after: $cursor) { nodes { ...Change person { ...Named } } pageInfo { ...Next } }
}`);
const CANCEL = graphql(
  `mutation Cancel($input: CancelPersonChangeInput!) { result: cancelPersonChange(input: $input) { ...Changed } }`,
);

type Change = ChangeFragment & { readonly person?: NamedFragment | null };

export function ChangeText({
  change: { status, realmKey, bondCode, source, description },
}: {
  readonly change: Change;
}): string {
  const { realmName } = useSession();
  const parts = [
    status && t(`Becomes ${statusName(status)}`, `「${statusName(status)}」になる`),
    realmKey && t(`Moves to ${realmName(realmKey)}`, `${realmName(realmKey)} へ移動`),
    bondCode && t(`Bond becomes ${bondName(bondCode)}`, `絆が「${bondName(bondCode)}」になる`),
    !(status || realmKey || bondCode) && description,
    source && t(`from the staff list ${source}`, `名簿 ${source} による変更`),
  ];
  return listOf(parts.flatMap((part) => part || []));
}

export function ChangeTable({ changes }: { readonly changes: readonly Change[] }): ReactElement {
  return (
    <Table
      rows={changes}
      keyOf={({ id }) => id}
      empty={t("Nothing is scheduled.", "予定はありません。")}
      columns={[
        [t("When", "日時"), ({ at }) => showTime(at)],
        changes.some(({ person }) => person) && [t("Who", "対象"), ({ person }) => <PersonLink person={person} />],
        [
          t("Change", "内容"),
          (one) => (
            <>
              <ChangeText change={one} />
              {one.failure && (
                <div>
                  <Badge tone="bad">{t("Failed", "失敗")}</Badge> {faultText({ ...one.failure, field: null })}
                </div>
              )}
            </>
          ),
        ],
        [
          "",
          (one) => (
            <Action
              id={`cancel-${one.id}`}
              look="quiet"
              label={one.failure ? t("Dismiss", "一覧から消す") : t("Call off", "取り消す")}
              verb={one.failure ? t("Dismiss", "一覧から消す") : t("Call off", "取り消す")}
              needs={["identity:write"]}
              fields={[reasonField()]}
              submit={({ reason }) => change(CANCEL, { id: one.id, reason: reason || null })}
            >
              <p>
                {showTime(one.at)} · <ChangeText change={one} />
              </p>
              {one.source && (
                <p>
                  {t(
                    "It comes back at the next import, unless the file changes too.",
                    "名簿も直さないと、次の取り込みで再び予約されます。",
                  )}
                </p>
              )}
            </Action>
          ),
        ],
      ]}
    />
  );
}

export function Schedule(): ReactElement {
  const changes = usePages(CHANGES, {}, (result) => result.scheduledPersonChanges);
  return (
    <Page
      title={t("Changes to come", "予定")}
      lead={t(
        "Joiners, leavers and moves that wait for their day. To see next month's units and posts, choose the day under Organisation.",
        "予約された入社・退職・移動です。先の組織や所属は「組織」で基準日を選ぶと確認できます。",
      )}
    >
      <div className="card">
        <Loaded from={changes}>{(rows) => <ChangeTable changes={rows} />}</Loaded>
      </div>
    </Page>
  );
}
