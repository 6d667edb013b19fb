// Why each service is due to a person or not, and the exceptions.
import type { ReactElement } from "react";
import { graphql } from "../../generated";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { exceptionText } from "../../lib/words";
import { reasonField } from "../../ui/Action";
import { Badge, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { RuleText } from "../access/RuleText";
import { PersonAction } from "./PersonAction";
import type { Person } from "./person";

const EXCEPT = graphql(
  `mutation Except($input: SetAccessExceptionInput!) { result: setAccessException(input: $input) { ...Changed } }`,
);

type Line = NonNullable<Person["access"]>[number];

interface Props {
  readonly person: Person;
  /** Null takes the exception back. */
  readonly granted: boolean | null;
  readonly service?: string;
}

function Except({ person, granted, service }: Props): ReactElement {
  const { services } = useSession();
  const label =
    granted === null ? t("Follow the rules", "ルールに戻す") : granted ? t("Grant", "付与") : t("Deny", "禁止");
  return (
    <PersonAction
      person={person}
      does={["setAccessException", granted === false ? "deny" : "grant"]}
      id={`except-${granted}-${service ?? ""}`}
      look={service ? "quiet" : undefined}
      label={service ? label : t("Grant a service", "サービスを付与")}
      title={service && `${label}: ${service}`}
      fields={[
        !service && {
          name: "service",
          kind: "text",
          label: t("Service", "サービス"),
          required: true,
          options: services.map((one) => [one, one]),
        },
        granted !== null && {
          name: "until",
          kind: "date",
          label: t("Last day", "最終日"),
          hint: t("For good, if left empty.", "空欄の場合は無期限です。"),
        },
        { ...reasonField(), required: true },
      ]}
      submit={(typed, { reason, ifVersion }) =>
        change(EXCEPT, {
          personId: person.id,
          service: service ?? typed.service,
          granted,
          until: typed.until || null,
          reason: reason ?? "",
          ifVersion,
        })
      }
    />
  );
}

function Why({ line: { due, rule, exception } }: { readonly line: Line }): ReactElement {
  if (exception) return <bdi>{exceptionText(exception)}</bdi>;
  if (rule)
    return (
      <>
        {t("Rule: ", "ルール: ")}
        <RuleText rule={rule} />
      </>
    );
  return (
    <>
      {due
        ? t("Everyone in the realm", "村の全員が対象")
        : t("No rule or grant gives it", "該当するルールや付与がありません")}
    </>
  );
}

export function Access({ person }: { readonly person: Person }): ReactElement {
  return (
    <Card title={t("Access", "アクセス権")} actions={<Except person={person} granted />}>
      <Table
        rows={person.access ?? []}
        keyOf={({ service }) => service}
        empty={t("No service is due.", "対象のサービスはありません。")}
        columns={[
          [
            t("Service", "サービス"),
            ({ service, due }) => (
              <>
                {service} <Badge tone={due ? "good" : "plain"}>{due ? t("Due", "対象") : t("Not due", "対象外")}</Badge>
              </>
            ),
          ],
          [t("Why", "理由"), (line) => <Why line={line} />],
          [
            "",
            ({ service, due, exception }) => (
              <>
                {exception && <Except person={person} service={service} granted={null} />}
                <Except person={person} service={service} granted={!due} />
              </>
            ),
          ],
        ]}
      />
    </Card>
  );
}
