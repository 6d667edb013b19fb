// What needs attention. Each figure is one short page of its list, so none counts the whole hub.
import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import { graphql } from "../generated";
import { useData } from "../lib/api";
import { listOf, t } from "../lib/language";
import { useSession } from "../lib/session";
import { showTime } from "../lib/time";
import { zoneName } from "../lib/words";
import { Loaded, Needs } from "../ui/Loaded";
import { Card, Facts, Notice, Page } from "../ui/parts";
import { REVIEW_SCORE } from "./duplicates/reasons";
import { AddPerson } from "./People";
import { Webhooks } from "./Webhooks";

const COUNTED = 50;

const HEAD_COUNT = graphql(
  `query HeadCount { all: persons(first: 1) { totalCount } active: persons(first: 1, filter: { status: ACTIVE }) { totalCount } }`,
);
const PAIRS = graphql(
  `query PairCount($first: Int!, $minScore: Float) { duplicateCandidates(first: $first, minScore: $minScore) { nodes { score } } }`,
);
const PENDING = graphql(
  `query PendingCount($first: Int!) { persons(first: $first, filter: { servicesPending: true }) { nodes { id } } }`,
);
const AGAINST = graphql(`query AgainstCount($first: Int!) {
  leavers: persons(first: $first, filter: { servicesPending: true, status: INACTIVE }) { nodes { id } }
  overruled: persons(first: $first, filter: { overrulesSource: true }) { nodes { id } }
}`);
const AUDITED = graphql(`query AuditedCount { accessReviews { closedAt } accountReconciliations { unowned } }`);
const FAILED = graphql(
  `query FailedCount($first: Int!) { scheduledPersonChanges(first: $first) { nodes { failure { code } } } }`,
);
const DIRECTORY = graphql(
  `query Directory { directoryStatus { providers { name healthy } cachedPeople skippedFiles syncedAt fresh } }`,
);

interface TileProps {
  readonly to: string;
  readonly label: string;
  readonly from: Parameters<typeof Loaded<unknown>>[0]["from"];
  readonly count: number | undefined;
}

function Tile({ to, label, from, count = 0 }: TileProps): ReactElement {
  return (
    <div className={count > 0 ? "card tile waiting" : "card tile"}>
      <Loaded from={from}>{() => <strong>{count > COUNTED ? `${COUNTED}+` : count}</strong>}</Loaded>
      <Link href={to}>{label}</Link>
    </div>
  );
}

function Attention(): ReactElement {
  const first = COUNTED + 1;
  const [pairs, pending, failed] = [
    useData(PAIRS, { first, minScore: REVIEW_SCORE }),
    useData(PENDING, { first }),
    useData(FAILED, { first }),
  ];
  const { may, caller } = useSession();
  const audits = may("identity:audit") && caller.clearance === "INTERNAL";
  const [against, audited] = [useData(AGAINST, { first }), useData(AUDITED, {}, { enabled: audits })];
  const failures = failed.data?.scheduledPersonChanges?.nodes.filter(({ failure }) => failure);
  return (
    <div className="tiles">
      <Tile
        to="/duplicates"
        label={t("Pairs that may be one person", "同一人物かもしれない候補")}
        from={pairs}
        count={pairs.data?.duplicateCandidates.nodes.length}
      />
      <Tile
        to="/accounts"
        label={t("People with accounts to grant or revoke", "アカウントの付与・取り消しが必要な人")}
        from={pending}
        count={pending.data?.persons.nodes.length}
      />
      <Tile
        to="/schedule"
        label={t("Scheduled changes that failed", "失敗した予約")}
        from={failed}
        count={failures?.length}
      />
      <Tile
        to="/accounts?left=on"
        label={t("Leavers who still have an account", "アカウントが残っている退職者")}
        from={against}
        count={against.data?.leavers.nodes.length}
      />
      <Tile
        to="/people?overruled=on"
        label={t("People with a decision against a list", "名簿と異なる手動設定がある人")}
        from={against}
        count={against.data?.overruled.nodes.length}
      />
      {audits && (
        <>
          <Tile
            to="/access"
            label={t("Accounts that belong to nobody", "持ち主のいないアカウント")}
            from={audited}
            count={audited.data?.accountReconciliations?.reduce((sum, { unowned }) => sum + unowned, 0)}
          />
          <Tile
            to="/access"
            label={t("Open reviews", "実施中の棚卸し")}
            from={audited}
            count={audited.data?.accessReviews?.filter(({ closedAt }) => !closedAt).length}
          />
        </>
      )}
    </div>
  );
}

function Beginning(): ReactElement {
  const { may } = useSession();
  return (
    <Card title={t("Nobody is here yet", "まだ誰も登録されていません")}>
      <ol className="steps">
        <li>
          {t(
            "Bring in your staff from a CSV or Excel file. You see every change before it is made.",
            "CSV や Excel の名簿から職員を取り込みます。反映する前に変更内容を確認できます。",
          )}{" "}
          {may("identity:provision") && <Link href="/import">{t("Import a staff list", "名簿を取り込む")}</Link>}
        </li>
        <li>
          {t("Invite visitors and customers with a code.", "来訪者や顧客をコードで招待します。")}{" "}
          {may("identity:write") && <Link href="/invitations">{t("Make an invitation", "招待を発行")}</Link>}
        </li>
        <li>
          {t("Give each of your programs a key.", "連携するプログラムごとにキーを発行します。")}{" "}
          {may("operator") && <Link href="/keys">{t("Make a key", "キーを発行")}</Link>}
        </li>
      </ol>
    </Card>
  );
}

function Directory(): ReactNode {
  const status = useData(DIRECTORY, {}).data?.directoryStatus;
  if (!status) return null;
  const { providers, cachedPeople, skippedFiles, syncedAt, fresh } = status;
  const down = listOf(providers.filter(({ healthy }) => !healthy).map(({ name }) => name));
  const problems = [
    down && t(`Not answering: ${down}.`, `応答がありません: ${down}。`),
    skippedFiles > 0 &&
      t(`Files that could not be read: ${skippedFiles}.`, `読み込めないファイルが ${skippedFiles} 件あります。`),
    providers.length > 1 && !fresh && t("The copy is out of date.", "同期が古くなっています。"),
  ].filter(Boolean);
  return (
    <Card title={t("Directory", "ディレクトリ")}>
      {problems.length > 0 && (
        <Notice tone="warn">
          {problems.join(" ")}{" "}
          {t(
            "Ask an administrator to run “identity-hub directory check”.",
            "管理者に「identity-hub directory check」の実行を依頼してください。",
          )}
        </Notice>
      )}
      <Facts
        of={[
          [t("Health", "状態"), problems.length === 0 && t("No problem", "問題なし")],
          [t("People listed", "掲載人数"), String(cachedPeople)],
          [t("Last sync", "最終同期"), syncedAt && showTime(syncedAt)],
        ]}
      />
    </Card>
  );
}

export function Home(): ReactElement {
  const { may, caller, realmName } = useSession();
  const counts = useData(HEAD_COUNT, {}, { enabled: may("identity:list") });
  const [all, active] = [counts.data?.all, counts.data?.active].map((one) => one?.totalCount.toLocaleString());
  return (
    <Page
      title={t("Home", "ホーム")}
      lead={all && t(`People: ${all}, of whom ${active} are active.`, `登録 ${all} 人、うち有効 ${active} 人`)}
      actions={<AddPerson />}
    >
      <Needs any={["identity:list"]} what={t("Seeing what needs attention", "要対応の一覧")}>
        <Loaded from={counts}>{(data) => (data.all.totalCount === 0 ? <Beginning /> : <Attention />)}</Loaded>
      </Needs>
      <div className="columns">
        {may("identity:read") && <Directory />}
        <Card title={t("Your access", "あなたの権限")}>
          <Facts
            of={[
              [
                t("Scopes", "スコープ"),
                listOf(caller.scopes) || t("None. Ask an administrator.", "ありません。管理者に依頼してください。"),
              ],
              [t("Clearance", "クリアランス"), zoneName(caller.clearance)],
              [
                t("Realms", "村"),
                caller.realmKeys ? listOf(caller.realmKeys.map(realmName)) || t("None", "なし") : t("All", "すべて"),
              ],
            ]}
          />
        </Card>
        {may("operator") && <Webhooks />}
      </div>
    </Page>
  );
}
