// Who has the say on each fact about a person, and their attributes.
import type { ReactElement, ReactNode } from "react";
import { graphql } from "../../generated";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { Badge, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { fieldName, valueName } from "../import/fields";
import { PersonAction } from "./PersonAction";
import type { Person } from "./person";

const RELEASE = graphql(
  `mutation Release($input: ReleasePersonFactInput!) { result: releasePersonFact(input: $input) { ...Changed } }`,
);
const SET = graphql(
  `mutation SetAttribute($input: SetPersonAttributeInput!) { result: setPersonAttribute(input: $input) { ...Changed } }`,
);

interface Props {
  readonly person: Person;
}

export function Say({ person }: Props): ReactNode {
  const { realmName } = useSession();
  const facts = person.facts?.filter(({ statements }) => statements.length > 0) ?? [];
  if (facts.length === 0) return null;
  const others = ({ field, source, statements }: (typeof facts)[number]): ReactNode =>
    statements
      .filter((one) => one.source !== source)
      .map((one) => (
        <small key={one.source} className="below">
          {one.source}: <bdi>{valueName(field, one.value ?? null, realmName)}</bdi>
        </small>
      ));
  return (
    <Card title={t("Who has the say", "情報の出どころ")}>
      <Table
        rows={facts}
        keyOf={({ field }) => field}
        empty=""
        columns={[
          [t("Fact", "項目"), ({ field }) => fieldName(field)],
          [
            t("Value", "値"),
            (fact) => (
              <>
                <bdi>{valueName(fact.field, fact.value ?? null, realmName)}</bdi>
                {others(fact)}
              </>
            ),
          ],
          [t("From", "出どころ"), ({ source }) => source ?? <Badge tone="warn">{t("By hand", "手動")}</Badge>],
          [
            "",
            (fact) =>
              fact.source === null && (
                <PersonAction
                  person={person}
                  does={
                    fact.field.includes(":") ? undefined : [fact.field === "status" ? "changeStatus" : "updateProfile"]
                  }
                  id={`release-${fact.field}`}
                  look="quiet"
                  label={t("Give it back to the list", "名簿の値に戻す")}
                  fields={[]}
                  submit={(_, common) => change(RELEASE, { ...common, personId: person.id, field: fact.field })}
                >
                  <p>
                    {fieldName(fact.field)} {others(fact)}
                  </p>
                </PersonAction>
              ),
          ],
        ]}
      />
    </Card>
  );
}

function SetAttribute({ person, held }: Props & { readonly held?: { key: string; value: string } }): ReactElement {
  return (
    <PersonAction
      person={person}
      id={`attribute-${held?.key ?? ""}`}
      look={held && "quiet"}
      label={held ? t("Edit", "編集") : t("Add an attribute", "属性を追加")}
      title={held && t(`Edit ${held.key}`, `${held.key} を編集`)}
      fields={[
        !held && { name: "key", label: t("Key", "キー"), required: true, placeholder: "cost_centre" },
        {
          name: "value",
          label: t("Value", "値"),
          required: !held,
          initial: held?.value,
          hint: held && t("Empty removes it.", "空欄にすると削除します。"),
        },
      ]}
      submit={({ key, value }, common) =>
        change(SET, { ...common, personId: person.id, key: held?.key ?? key, value: value.trim() || null })
      }
    />
  );
}

export function Attributes({ person }: Props): ReactElement {
  return (
    <Card title={t("Attributes", "属性")} actions={<SetAttribute person={person} />}>
      <Table
        rows={person.attributes ?? []}
        keyOf={({ key }) => key}
        empty={t("None.", "ありません。")}
        columns={[
          [t("Key", "キー"), ({ key }) => key],
          [t("Value", "値"), ({ value }) => <bdi>{value}</bdi>],
          ["", (held) => <SetAttribute person={person} held={held} />],
        ]}
      />
    </Card>
  );
}
