// What each service's own list of users showed.
import { type ReactElement, useState } from "react";
import { Link } from "wouter";
import { graphql } from "../../generated";
import { useParam } from "../../lib/address";
import { change, Fault, useData } from "../../lib/api";
import { t, wordsFor } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showTime } from "../../lib/time";
import { Action, reasonField } from "../../ui/Action";
import { Loaded } from "../../ui/Loaded";
import { Card, Empty, PersonLink } from "../../ui/parts";
import { PersonPicker } from "../../ui/pickers";
import { type Column, Table } from "../../ui/Table";

/** In base64 it has to fit in a request. */
const MAX_BYTES = 700_000;
const MOST_SHOWN = 500;
const SITUATIONS = ["leaver", "unowned", "unrecorded", "gone"] as const;

const LATEST = graphql(
  `query Reconciliations { accountReconciliations { service at matched leaver unowned unrecorded gone } }`,
);
const FOUND = graphql(`query Found($situation: String!, $first: Int!) {
  accountReconciliations { service accounts(situation: $situation, first: $first) { serviceUid login person { ...Named } } }
}`);
const RECONCILE = graphql(
  `mutation Reconcile($input: ReconcileServiceAccountsInput!) { result: reconcileServiceAccounts(input: $input) { userErrors { ...Refusal } } }`,
);
const CLAIM = graphql(
  `mutation Claim($input: ClaimSharedAccountInput!) { result: claimSharedAccount(input: $input) { ...Changed } }`,
);

const situationName = wordsFor({
  leaver: ["Should be closed", "要停止"],
  unowned: ["Nobody's", "持ち主不明"],
  unrecorded: ["Not recorded", "未記録"],
  gone: ["Gone from the service", "サービス側になし"],
});

async function base64Of(file: File): Promise<string> {
  return btoa(Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
}

function Reconcile(): ReactElement {
  const { services } = useSession();
  const [file, setFile] = useState<File>();
  const onlyIf = t("Only if the hub does not find it.", "自動で判別できない場合のみ入力してください。");
  return (
    <Action
      id="reconcile"
      label={t("Reconcile a user list", "利用者一覧と照合")}
      verb={t("Reconcile", "照合する")}
      needs={["operator"]}
      fields={[
        {
          name: "service",
          kind: "text",
          label: t("Service", "サービス"),
          required: true,
          options: services.map((one) => [one, one]),
        },
        {
          name: "file",
          label: t("The service's list of users", "サービスの利用者一覧"),
          hint: t("Drop it here, or choose it.", "ここにドロップするか、ファイルを選択してください。"),
          control: ({ value: _, set: __, ...own }) => (
            <input {...own} type="file" onChange={({ target }) => setFile(target.files?.[0])} />
          ),
        },
        {
          name: "id",
          standsFor: "map",
          label: t("Heading of the account names", "アカウント名の列の見出し"),
          hint: onlyIf,
        },
        { name: "email", label: t("Heading of the addresses", "メールアドレスの列の見出し"), hint: onlyIf },
        {
          name: "adopt",
          kind: "check",
          label: t("Record the accounts whose owner is clear", "持ち主が明らかなアカウントを記録する"),
        },
      ]}
      submit={async ({ service, id, email, adopt }) => {
        const isChosen = document.querySelector<HTMLInputElement>("dialog [type=file]")?.value;
        if (!file || !isChosen || file.size > MAX_BYTES)
          throw new Fault(isChosen ? "FILE_TOO_LARGE" : "MISSING", "", ["file"]);
        const map = Object.entries({ id, email }).flatMap(([field, header]) =>
          header.trim() ? `${field}=${header}` : [],
        );
        return {
          ...(await change(RECONCILE, { service, map, file: await base64Of(file), adopt: adopt !== "" })),
          changed: true,
        };
      }}
    />
  );
}

function Found({ service, situation }: Readonly<Record<"service" | "situation", string>>): ReactElement {
  const found = useData(FOUND, { situation, first: MOST_SHOWN });
  const rows = found.data?.accountReconciliations?.find((one) => one.service === service)?.accounts ?? [];
  const claim = (serviceUid: string): ReactElement => (
    <Action
      id={`claim-${serviceUid}`}
      look="quiet"
      label={t("Name an owner", "責任者を設定")}
      title={t(`Name an owner of ${serviceUid}`, `${serviceUid} の責任者を設定`)}
      needs={["operator"]}
      fields={[
        {
          name: "personId",
          label: t("Owner", "責任者"),
          required: true,
          hint: t(
            "They answer for it. It does not sign them in.",
            "管理責任を負う人です。この人としてサインインされることはありません。",
          ),
          control: (control) => <PersonPicker control={control} />,
        },
        reasonField(),
      ]}
      submit={({ personId, reason }) => change(CLAIM, { personId, service, serviceUid, reason: reason || null })}
    />
  );
  return (
    <Loaded from={found}>
      {() => (
        <>
          <h3>
            {service}: {situationName(situation)}
          </h3>
          <Table
            rows={rows}
            keyOf={({ serviceUid }) => serviceUid}
            empty={t("None.", "ありません。")}
            columns={[
              [t("Account name", "アカウント名"), ({ serviceUid, login }) => <bdi>{login ?? serviceUid}</bdi>],
              situation === "unowned"
                ? ["", ({ serviceUid }) => claim(serviceUid)]
                : [t("Person", "人"), ({ person }) => <PersonLink person={person} />],
            ]}
          />
          {rows.length === MOST_SHOWN && (
            <Empty>
              {t(
                "The command “identity-hub services reconcile” lists them all.",
                "すべて表示するには、コマンド「identity-hub services reconcile」を使ってください。",
              )}
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Reconciliations(): ReactElement {
  const [[service], [situation]] = [useParam("service"), useParam("found")];
  const latest = useData(LATEST, {});
  const rows = latest.data?.accountReconciliations ?? [];
  const counts = SITUATIONS.map(
    (found): Column<(typeof rows)[number]> => [
      situationName(found),
      (row) =>
        row[found] > 0 ? (
          <Link href={`/access?${new URLSearchParams({ service: row.service, found })}`}>{row[found]}</Link>
        ) : (
          0
        ),
    ],
  );
  return (
    <Card title={t("Real accounts", "実際のアカウント")} actions={<Reconcile />}>
      <Loaded from={latest}>
        {() => (
          <Table
            rows={rows}
            keyOf={(row) => row.service}
            empty={t("No service has been reconciled.", "照合したサービスはまだありません。")}
            columns={[
              [t("Service", "サービス"), (row) => row.service],
              [t("When", "日時"), ({ at }) => showTime(at)],
              [t("Matched", "一致"), ({ matched }) => matched],
              ...counts,
            ]}
          />
        )}
      </Loaded>
      {service && situation && <Found service={service} situation={situation} />}
    </Card>
  );
}
