import type { ReactElement, ReactNode } from "react";
import { graphql } from "../generated";
import { useParam, useSettled } from "../lib/address";
import { useData, usePages } from "../lib/api";
import { listOf, t, wordsFor } from "../lib/language";
import { useSession } from "../lib/session";
import { dayOrNull, endOf, instantOf, showTime } from "../lib/time";
import { bondName } from "../lib/words";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Notice, Page, PersonLink } from "../ui/parts";
import { Table } from "../ui/Table";

const PEOPLE_NAMED = 3;

const LOG = graphql(`query AuditLog($personId: ID, $actor: String, $from: DateTime, $to: DateTime, $cursor: String) {
  identityAuditLog(personId: $personId, actorText: $actor, from: $from, to: $to, after: $cursor) {
    nodes { id type at actor actingUser payload } pageInfo { ...Next }
  }
}`);
const NAMES = graphql(`query Names($ids: [ID!]!) { personsByIds(ids: $ids) { ...Named } }`);

const actName = wordsFor({
  read_identifiers: ["Read identifiers", "識別子を閲覧"],
  read_history: ["Read history", "履歴を閲覧"],
  reads_lost: ["Some reads were not logged", "記録できなかった閲覧"],
  run_create: ["Imported a staff list", "名簿を取り込み"],
  run_undo: ["Undid an import", "取り込みを元に戻す"],
  unit_save: ["Saved a unit", "組織を保存"],
  change_cancel: ["Called off a change", "予定を取り消し"],
  backup: ["Took a backup", "バックアップを取得"],
  webhook_replay: ["Replayed a webhook", "Webhook を再送"],
  restore: ["Restored a backup", "バックアップから復元"],
  reconcile: ["Reconciled a service's accounts", "アカウントを照合"],
  account_claim: ["Gave a shared account an owner", "共有アカウントの責任者を設定"],
  review_change: ["Closed a review", "棚卸しを終了"],
  export: ["Exported people", "人の一覧を出力"],
  disclosure: ["Disclosed a person's data", "保有データを開示"],
});
const thingName = wordsFor({
  key: ["a key", "キー"],
  realm: ["a realm", "村"],
  bond: ["a kind of bond", "絆の種類"],
  municipality: ["a municipality", "自治体"],
  invitation: ["an invitation", "招待"],
  rule: ["an access rule", "アクセスルール"],
  review: ["a review", "棚卸し"],
  source: ["a staff list's settings", "名簿の設定"],
});
const verbName = wordsFor({
  create: ["Made", "作成"],
  change: ["Changed", "変更"],
  revoke: ["Revoked", "失効"],
  rotate: ["Rotated", "更新"],
  delete: ["Deleted", "削除"],
});

function describe(type: string): string {
  const [thing = "", verb = ""] = type.split("_");
  if (actName(type) !== type || thingName(thing) === thing) return actName(type);
  return t(`${verbName(verb)} ${thingName(thing)}`, `${thingName(thing)}を${verbName(verb)}`);
}

function People({ ids }: { readonly ids: readonly string[] }): ReactElement {
  const { data } = useData(NAMES, { ids: ids.slice(0, PEOPLE_NAMED) });
  const more = ids.length - PEOPLE_NAMED;
  return (
    <span className="badges">
      {data?.personsByIds?.map((person) => person && <PersonLink key={person.id} person={person} />)}
      {more > 0 && t(`and ${more} more`, `ほか ${more} 人`)}
    </span>
  );
}

function Details({ payload }: { readonly payload: Record<string, unknown> }): ReactNode {
  const { realmName } = useSession();
  if (Array.isArray(payload.personIds)) return <People ids={payload.personIds} />;
  const invitation =
    payload.invitationId &&
    listOf([
      String(payload.invitationId).slice(0, 8),
      realmName(String(payload.realmKey)),
      bondName(String(payload.bondCode)),
    ]);
  const subject =
    invitation ??
    payload.name ??
    payload.key ??
    payload.code ??
    payload.source ??
    payload.service ??
    t("Details", "詳細");
  return (
    Object.keys(payload).length > 0 && (
      <details>
        <summary>{String(subject)}</summary>
        <pre>{JSON.stringify(payload, null, 1)}</pre>
      </details>
    )
  );
}

export function Audit(): ReactElement {
  const [[actor, setActor], [from, setFrom], [to, setTo], [personId, setPerson]] = [
    useParam("actor"),
    useParam("from"),
    useParam("to"),
    useParam("person"),
  ];
  const filter = {
    personId: personId || null,
    actor: useSettled(actor).trim() || null,
    from: dayOrNull(from) && instantOf(from),
    to: dayOrNull(to) && endOf(to),
  };
  const log = usePages(LOG, filter, (result) => result.identityAuditLog, { keep: true });
  return (
    <Page
      title={t("Audit log", "監査ログ")}
      lead={t(
        "Who read or set up what. Changes to a person are in that person's history.",
        "閲覧や設定変更の記録です。人に対する変更は、各人の履歴にあります。",
      )}
    >
      <search className="filters">
        <Field
          name="actor"
          kind="search"
          label={t("By", "操作者")}
          placeholder={t("Part of a key's name or a user's id", "キーの名前や利用者 ID の一部")}
          value={actor}
          set={setActor}
        />
        <Field name="from" kind="date" label={t("From", "開始日")} value={from} set={setFrom} />
        <Field name="to" kind="date" label={t("To", "終了日")} value={to} set={setTo} />
      </search>
      {personId && (
        <Notice>
          <People ids={[personId]} />
          <button type="button" onClick={() => setPerson("")}>
            {t("Show everyone's", "全員分を表示")}
          </button>
        </Notice>
      )}
      <div className="card">
        <Loaded from={log}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ id }) => id}
              empty={t("No entry matches.", "該当する記録はありません。")}
              columns={[
                [t("When", "日時"), ({ at }) => showTime(at)],
                [
                  t("By", "操作者"),
                  ({ actor, actingUser }) => <bdi>{[actingUser, actor].filter(Boolean).join(" / ")}</bdi>,
                ],
                [t("What", "操作"), ({ type }) => describe(type)],
                [t("About", "対象"), ({ payload }) => <Details payload={payload} />],
              ]}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
