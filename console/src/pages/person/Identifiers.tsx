// A person's links and service accounts.
import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { BindingStatus } from "../../generated/graphql";
import { change } from "../../lib/api";
import { listOf, t } from "../../lib/language";
import { type Option, useSession } from "../../lib/session";
import { statusName } from "../../lib/words";
import { Badge, Card, Notice, Status } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { BIND, BINDERS } from "../Accounts";
import { PersonAction } from "./PersonAction";
import type { Shown } from "./person";

const ADD_LINK = graphql(`mutation AddLink($input: AddLinkInput!) { result: addLink(input: $input) { ...Changed } }`);
const END_LINK = graphql(`mutation EndLink($input: EndLinkInput!) { result: endLink(input: $input) { ...Changed } }`);

const suggesting = (values: readonly string[]): Option[] => values.map((one) => [one, one]);

export function PersonLinks({ person, day }: Shown): ReactElement {
  const personId = person.id;
  const add = (
    <PersonAction
      person={person}
      id="link"
      label={t("Add an identifier", "識別子を追加")}
      fields={[
        {
          name: "provider",
          label: t("Kind", "種類"),
          kind: "text",
          required: true,
          initial: "email",
          options: suggesting(["email", "phone", "line", "slack", "discord", "oidc"]),
        },
        { name: "externalId", standsFor: "link", label: t("Identifier", "識別子"), required: true },
        {
          name: "verified",
          kind: "check",
          label: t("I have checked that it is theirs", "本人のものであることを確認した"),
          hint: t(
            "Whoever holds a verified identifier is let in as this person.",
            "確認済みの識別子を持つ人は、この人としてサインインできます。",
          ),
        },
      ]}
      submit={({ verified, ...link }, common) =>
        change(ADD_LINK, { ...common, personId, link: { ...link, verified: verified !== "" } })
      }
    />
  );
  return (
    <Card title={t("Identifiers", "識別子")} actions={!day && add}>
      <Table
        rows={(day ? person.canonical.asOf?.links : person.links) ?? []}
        keyOf={({ id }) => id}
        empty={t("None.", "ありません。")}
        columns={[
          [t("Kind", "種類"), ({ provider }) => provider],
          [
            t("Identifier", "識別子"),
            ({ externalId, verified }) => (
              <>
                <bdi>{externalId ?? "—"}</bdi> {!verified && <Badge tone="warn">{t("Unverified", "未確認")}</Badge>}
              </>
            ),
          ],
          !day && [
            "",
            ({ id, provider, externalId }) => (
              <PersonAction
                person={person}
                does={["endLink", provider]}
                id={`end-${id}`}
                look="quiet"
                label={t("End", "解除")}
                title={t(`End ${externalId}`, `${externalId} を解除`)}
                verb={t("End", "解除")}
                fields={[]}
                submit={(_, common) =>
                  change(END_LINK, { ...common, personId, provider, externalId: externalId ?? "", linkId: id })
                }
              >
                <p>
                  {t(
                    "It will no longer find this person, and someone else may take it.",
                    "この識別子ではこの人が見つからなくなり、別の人が使えるようになります。",
                  )}
                </p>
              </PersonAction>
            ),
          ],
        ]}
      />
    </Card>
  );
}

export function PersonAccounts({ person, day }: Shown): ReactElement {
  const { services } = useSession();
  const { id: personId, servicesToGrant: toGrant = [] } = person;
  const add = (
    <PersonAction
      person={person}
      id="account"
      needs={BINDERS}
      label={t("Record an account", "アカウントを記録")}
      fields={[
        {
          name: "service",
          label: t("Service", "サービス"),
          kind: "text",
          required: true,
          initial: toGrant[0],
          options: suggesting(services),
        },
        { name: "serviceUid", label: t("Account name", "アカウント名"), required: true },
      ]}
      submit={(values, common) => change(BIND, { ...common, ...values, personId, status: "ACTIVE" })}
    />
  );
  return (
    <Card title={t("Accounts", "アカウント")} actions={!day && add}>
      <Table
        rows={(day ? person.canonical.asOf?.services : person.services) ?? []}
        keyOf={({ id }) => id}
        empty={t("None.", "ありません。")}
        columns={[
          [t("Service", "サービス"), ({ service }) => service],
          [t("Account name", "アカウント名"), ({ serviceUid }) => <bdi>{serviceUid ?? "—"}</bdi>],
          [
            t("Status", "状態"),
            ({ id, status }) => (
              <>
                <Status of={status} />{" "}
                {!day && person.servicesToRevoke?.some((one) => one.id === id) && (
                  <Badge tone="warn">{t("To revoke", "要取り消し")}</Badge>
                )}
              </>
            ),
          ],
          !day && [
            "",
            ({ id, service, serviceUid, status }) => (
              <PersonAction
                person={person}
                does={["bindService", service]}
                id={`account-${id}`}
                needs={BINDERS}
                look="quiet"
                label={t("Change", "変更")}
                title={t(`Change the account on ${service}`, `${service} のアカウントを変更`)}
                fields={[
                  {
                    name: "status",
                    label: t("Status", "状態"),
                    initial: status,
                    options: ["ACTIVE", "SUSPENDED", "REVOKED"].map((one) => [one, statusName(one)]),
                    hint: t(
                      "This only records it. Change the account in the service too.",
                      "記録のみです。サービス側のアカウントも変更してください。",
                    ),
                  },
                ]}
                submit={({ status }, common) =>
                  change(BIND, {
                    ...common,
                    personId,
                    service,
                    serviceUid: serviceUid ?? "",
                    status: status as BindingStatus,
                  })
                }
              />
            ),
          ],
        ]}
      />
      {!day && toGrant.length > 0 && (
        <Notice>{t(`Still to grant: ${listOf(toGrant)}`, `未付与: ${listOf(toGrant)}`)}</Notice>
      )}
    </Card>
  );
}
