import type { ReactElement } from "react";
import { graphql } from "../generated";
import type { PendingQuery } from "../generated/graphql";
import { useParam } from "../lib/address";
import { change, usePages } from "../lib/api";
import { t } from "../lib/language";
import { type Need, useSession } from "../lib/session";
import { nameOf } from "../lib/words";
import { Action, reasonField } from "../ui/Action";
import { Field } from "../ui/Field";
import { Loaded, Needs } from "../ui/Loaded";
import { Page, PersonLink, Status } from "../ui/parts";
import { Table } from "../ui/Table";

export const BINDERS: readonly Need[] = ["identity:write", "identity:bind"];
export const BIND = graphql(
  `mutation Bind($input: BindServiceInput!) { result: bindService(input: $input) { ...Changed } }`,
);
const PENDING = graphql(`query Pending($realmKey: String, $status: PersonStatus, $cursor: String) {
  persons(filter: { servicesPending: true, realmKey: $realmKey, status: $status }, first: 25, after: $cursor) {
    nodes { ...Named status version servicesToGrant servicesToRevoke { ...Account } } pageInfo { ...Next }
  }
}`);

type Person = PendingQuery["persons"]["nodes"][number];

function Grant({ person, service }: { readonly person: Person; readonly service: string }): ReactElement {
  return (
    <Action
      id={`grant-${person.id}-${service}`}
      label={service}
      title={t(
        `Record an account on ${service} for ${nameOf(person)}`,
        `${nameOf(person)} の ${service} アカウントを記録`,
      )}
      needs={BINDERS}
      version={person.version}
      fields={[{ name: "serviceUid", label: t("Account name", "アカウント名"), required: true }, reasonField()]}
      submit={({ serviceUid, reason }, ifVersion) =>
        change(BIND, { personId: person.id, service, serviceUid, status: "ACTIVE", reason: reason || null, ifVersion })
      }
    />
  );
}

function Revoke({
  person,
  account,
}: {
  readonly person: Person;
  readonly account: Person["servicesToRevoke"][number];
}): ReactElement {
  const { id, service, serviceUid } = account;
  return (
    <Action
      id={`revoke-${id}`}
      label={`${service} (${serviceUid})`}
      title={t(
        `Record that ${serviceUid} is closed on ${service}`,
        `${service} の ${serviceUid} を取り消し済みとして記録`,
      )}
      needs={BINDERS}
      version={person.version}
      fields={[reasonField()]}
      submit={({ reason }, ifVersion) =>
        change(BIND, {
          personId: person.id,
          service,
          serviceUid: serviceUid ?? "",
          status: "REVOKED",
          reason: reason || null,
          ifVersion,
        })
      }
    />
  );
}

export function Accounts(): ReactElement {
  const { may, realmOptions } = useSession();
  const [realmKey, setRealm] = useParam("realm");
  const [left, setLeft] = useParam("left");
  const pending = usePages(
    PENDING,
    { realmKey: realmKey || null, status: left ? "INACTIVE" : null },
    ({ persons }) => persons,
  );
  const binds = may(...BINDERS);
  return (
    <Page
      title={t("Accounts", "アカウント")}
      lead={t(
        "Open or close each account in its service, then record it here.",
        "各サービスでアカウントを作成・停止してから、ここで記録してください。",
      )}
      actions={
        <>
          <Field name="left" kind="check" label={t("Only leavers", "退職者のみ")} value={left} set={setLeft} />
          <Field
            name="realm"
            label={t("Realm", "村")}
            options={[["", t("Any", "すべて")], ...realmOptions]}
            value={realmKey}
            set={setRealm}
          />
        </>
      }
    >
      <div className="card">
        <Loaded from={pending}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ id }) => id}
              empty={t("Everyone has the accounts that they should.", "対応が必要なアカウントはありません。")}
              columns={[
                [
                  t("Name", "名前"),
                  (person) => (
                    <>
                      <PersonLink person={person} /> {person.status !== "ACTIVE" && <Status of={person.status} />}
                    </>
                  ),
                ],
                [
                  t("To grant", "付与するもの"),
                  (person) => (
                    <div className="badges">
                      {person.servicesToGrant.map((one) =>
                        binds ? <Grant key={one} person={person} service={one} /> : <span key={one}>{one}</span>,
                      )}
                    </div>
                  ),
                ],
                [
                  t("To revoke", "取り消すもの"),
                  (person) => (
                    <div className="badges">
                      {person.servicesToRevoke.map((one) =>
                        binds ? (
                          <Revoke key={one.id} person={person} account={one} />
                        ) : (
                          <span key={one.id}>{one.service}</span>
                        ),
                      )}
                    </div>
                  ),
                ],
              ]}
            />
          )}
        </Loaded>
      </div>
      <Needs any={BINDERS} what={t("Recording an account", "アカウントの記録")} />
    </Page>
  );
}
