import { type ReactElement, useMemo } from "react";
import { graphql } from "../../generated";
import { change, useData, usePages } from "../../lib/api";
import { faultText } from "../../lib/faults";
import { t } from "../../lib/language";
import { showDay, showTime } from "../../lib/time";
import { Action, reasonField } from "../../ui/Action";
import { Loaded } from "../../ui/Loaded";
import { Card, Notice } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { Changes } from "./Changes";
import { showCount } from "./fields";

const RUNS = graphql(`query ImportRuns($cursor: String) {
  importRuns(first: 10, after: $cursor) { nodes { id source at actor fileName effective undoable created updated unchanged missing } pageInfo { ...Next } }
}`);

const UNDO = graphql(`mutation UndoRun($input: UndoImportRunInput!) {
  result: undoImportRun(input: $input) { changed changes { personId field from to } userErrors { ...Refusal } }
}`);

function UndoPreview({ runId }: { readonly runId: string }): ReactElement {
  const preview = useData(UNDO, { input: { runId, dryRun: true } });
  const [found, refusal] = [preview.data?.result.changes, preview.data?.result.userErrors[0]];
  const changes = useMemo(
    () =>
      found?.map(({ personId = null, from = null, to = null, field }) => ({ row: null, personId, field, from, to })) ??
      [],
    [found],
  );
  return (
    <Loaded from={preview}>
      {() => (refusal ? <Notice tone="warn">{faultText(refusal)}</Notice> : <Changes changes={changes} />)}
    </Loaded>
  );
}

function Undo({ runId }: { readonly runId: string }): ReactElement {
  return (
    <Action
      id={`undo-${runId}`}
      look="quiet"
      label={t("Undo", "元に戻す")}
      title={t("Undo this import", "この取り込みを元に戻す")}
      verb={t("Undo", "元に戻す")}
      needs={["identity:provision"]}
      fields={[reasonField()]}
      submit={({ reason }) => change(UNDO, { runId, reason: reason || null })}
    >
      <UndoPreview runId={runId} />
    </Action>
  );
}

export function Runs(): ReactElement {
  const runs = usePages(RUNS, {}, ({ importRuns }) => importRuns);
  return (
    <Card title={t("Earlier imports", "取り込みの履歴")}>
      <Loaded from={runs}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={({ id }) => id}
            empty={t("Nothing has been imported yet.", "まだ取り込みはありません。")}
            columns={[
              [t("When", "日時"), ({ at }) => showTime(at)],
              [t("Source", "取り込み元"), ({ source }) => <bdi>{source}</bdi>],
              [t("By", "実行者"), ({ actor }) => <bdi>{actor}</bdi>],
              [
                t("File", "ファイル"),
                ({ fileName, effective }) => (
                  <>
                    <bdi>{fileName}</bdi>
                    {effective && (
                      <small className="below">{t(`from ${showDay(effective)}`, `${showDay(effective)} から`)}</small>
                    )}
                  </>
                ),
              ],
              [t("New", "新規"), ({ created }) => showCount(created)],
              [t("Changed", "変更"), ({ updated }) => showCount(updated)],
              [t("Unchanged", "変更なし"), ({ unchanged }) => showCount(unchanged)],
              [t("Not in the file", "掲載なし"), ({ missing }) => showCount(missing)],
              ["", ({ id, undoable }) => undoable && <Undo runId={id} />],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
