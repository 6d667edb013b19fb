// Two people, what a merge of them would do, and the buttons that settle it.
import type { ReactElement, ReactNode } from "react";
import { graphql } from "../../generated";
import type { PreviewQuery, SettableStatus } from "../../generated/graphql";
import { change, useData } from "../../lib/api";
import { faultText } from "../../lib/faults";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { nameOf, statusOptions } from "../../lib/words";
import { Action, reasonField } from "../../ui/Action";
import { Loaded, Needs } from "../../ui/Loaded";
import { Badge, Card, Empty, Notice } from "../../ui/parts";
import { type Decision, MARK, MERGE, UNMARK, Warnings } from "./decisions";
import { reasonText } from "./reasons";
import { type Pair, SideBySide } from "./SideBySide";

const PAIR = graphql(
  `query Pair($a: ID!, $b: ID!) { a: canonical(id: $a) { ...Compared } b: canonical(id: $b) { ...Compared } }`,
);
const PREVIEW = graphql(`query Preview($input: MergePersonsInput!) {
  mergePreview(input: $input) { canonical { id } warnings { code } userErrors { ...Refusal } }
}`);

type Preview = PreviewQuery["mergePreview"];

interface Props {
  readonly ids: readonly [string, string];
  readonly reasons: readonly string[];
  onDecided(decision: Decision): void;
}

function Outcome({ pair, preview }: { readonly pair: Pair; readonly preview: Preview }): ReactNode {
  const [refusal] = preview.userErrors;
  if (refusal) return <Notice tone="warn">{faultText(refusal)}</Notice>;
  const [kept, merged] = preview.canonical?.id === pair[0].id ? "AB" : "BA";
  return (
    <>
      <Notice>
        {t(
          `A merge keeps ${kept}, who gains the identifiers and accounts of ${merged}. Nothing is deleted, and it can be undone.`,
          `統合すると ${kept} が残り、${merged} の識別子とアカウントを引き継ぎます。何も削除されず、後で解除できます。`,
        )}
      </Notice>
      <Warnings of={preview.warnings} />
    </>
  );
}

function Buttons({
  pair,
  preview,
  onDecided,
}: Pick<Props, "onDecided"> & { readonly pair: Pair; readonly preview: Preview }): ReactElement {
  const [a, b] = pair;
  const obstacle = preview.userErrors[0]?.code;
  const [decision, names] = [{ ids: [a.id, b.id] } as const, `${nameOf(a)} / ${nameOf(b)}`];
  const shared = { needs: ["identity:merge"], version: `${a.version} ${b.version}` } as const;
  function input(reason: string, versions?: string | null) {
    const [ifVersion, ifSecondVersion] = versions?.split(" ") ?? [];
    return { firstId: a.id, secondId: b.id, reason: reason || null, ifVersion, ifSecondVersion };
  }
  if (obstacle === "MARKED_DISTINCT") {
    const label = t("Take back the mark", "別人の記録を取り消す");
    return (
      <Action
        {...shared}
        id="unmark"
        label={label}
        verb={label}
        fields={[reasonField()]}
        submit={({ reason }, versions) => change(UNMARK, input(reason, versions))}
      />
    );
  }
  return (
    <>
      <Action
        {...shared}
        id="merge"
        look="primary"
        shortcut="m"
        label={t("Merge", "統合する")}
        verb={t("Merge", "統合する")}
        fields={[
          obstacle === "STATUS_CONFLICT" && {
            name: "status",
            label: t("Status after the merge", "統合後の状態"),
            required: true,
            options: [["", ""], ...statusOptions()],
          },
          reasonField(),
          {
            name: "keepId",
            label: t("Keep", "残すレコード"),
            options: [
              ["", t("As the hub chooses", "自動で選ぶ")],
              [a.id, `A · ${nameOf(a)}`],
              [b.id, `B · ${nameOf(b)}`],
            ],
          },
        ]}
        submit={async ({ reason, keepId, status }, versions) => {
          const result = await change(MERGE, {
            ...input(reason, versions),
            keepId: keepId || null,
            status: (status as SettableStatus) || null,
          });
          onDecided({
            ...decision,
            merge: { personId: result.merged?.id ?? "", ifVersion: result.canonical?.version },
          });
          return result;
        }}
      >
        <p>{names}</p>
        <Warnings of={preview.warnings} />
      </Action>
      <Action
        {...shared}
        id="distinct"
        shortcut="d"
        label={t("Different people", "別人です")}
        fields={[reasonField()]}
        submit={async ({ reason }, versions) => {
          const result = await change(MARK, input(reason, versions));
          onDecided(decision);
          return result;
        }}
      >
        <p>{t(`${names} will not be suggested again.`, `${names} は今後、候補に表示されません。`)}</p>
      </Action>
    </>
  );
}

export function Comparison({ ids: [firstId, secondId], reasons, onDecided }: Props): ReactElement {
  const { may } = useSession();
  const asked = useData(PAIR, { a: firstId, b: secondId });
  const previewed = useData(PREVIEW, { input: { firstId, secondId } }, { enabled: may("identity:merge") });
  const { a, b } = asked.data ?? {};
  const [pair, preview] = [a && b && a.id !== b.id && ([a, b] as const), previewed.data?.mergePreview];
  const buttons = pair && preview && a?.enrolled && b?.enrolled && (
    <Buttons pair={pair} preview={preview} onDecided={onDecided} />
  );
  return (
    <Card title={t("Are they the same person?", "同一人物ですか？")} actions={buttons}>
      <Loaded from={asked}>
        {() =>
          pair ? (
            <>
              <p className="badges">
                {reasons.map((code) => (
                  <Badge key={code} tone={code.startsWith("DIFFERENT_") ? "bad" : "good"}>
                    {code.startsWith("DIFFERENT_") ? "− " : "+ "}
                    {reasonText(code)}
                  </Badge>
                ))}
              </p>
              <SideBySide pair={pair} />
              <Needs any={["identity:merge"]} what={t("Settling a pair", "統合と別人の記録")}>
                <Loaded from={previewed}>{({ mergePreview }) => <Outcome pair={pair} preview={mergePreview} />}</Loaded>
              </Needs>
            </>
          ) : (
            <Empty>
              {a && b
                ? t("They are one person already.", "すでに統合されています。")
                : faultText({ code: "NOT_FOUND" })}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
