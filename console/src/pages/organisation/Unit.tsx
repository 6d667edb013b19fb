import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { UnitQuery } from "../../generated/graphql";
import { useParam } from "../../lib/address";
import { ask, change, Fault, usePages } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showPeriod } from "../../lib/time";
import { postName } from "../../lib/words";
import { Action, reasonField } from "../../ui/Action";
import { Field } from "../../ui/Field";
import { Loaded, Needs } from "../../ui/Loaded";
import { Card, Facts, PersonLink } from "../../ui/parts";
import { PersonPicker, UnitPicker } from "../../ui/pickers";
import { Table } from "../../ui/Table";
import { ASSIGN } from "../person/Posts";
import { Coming } from "./Coming";

export const UNIT = graphql(`query Unit($id: ID!, $on: CalendarDate) {
  orgUnitsByIds(ids: [$id]) { id code realmKey from to name(on: $on) head(on: $on) { ...Named } ancestors(on: $on) { id name(on: $on) } }
}`);
const MEMBERS = graphql(`query Members($id: ID!, $on: CalendarDate, $withChildren: Boolean!, $cursor: String) {
  orgUnitsByIds(ids: [$id]) {
    members(on: $on, withChildren: $withChildren, after: $cursor) {
      nodes { ...Named posts(on: $on) { id title unit { name(on: $on) } } } pageInfo { ...Next }
    }
  }
}`);
const POSTS = graphql(
  `query PostsOf($personId: ID!, $from: CalendarDate) { person(id: $personId) { version posts(on: $from) { title primary to unit { id } } } }`,
);
const TAKEN = graphql(
  `query UnitOfCode($realmKey: String!, $code: String!) { orgUnit(realmKey: $realmKey, code: $code) { id } }`,
);
const SAVE = graphql(
  `mutation SaveUnit($input: SaveOrgUnitInput!) { result: saveOrgUnit(input: $input) { changed userErrors { ...Refusal } } }`,
);

interface Props {
  readonly unit: NonNullable<NonNullable<UnitQuery["orgUnitsByIds"]>[number]>;
  readonly on: string;
}

const fromField = (on: string) =>
  ({ name: "from", kind: "date", label: t("From", "適用日"), initial: on, required: true }) as const;

export function AddUnit({ unit: parent, on }: Partial<Props> & Pick<Props, "on">): ReactElement {
  const { realmOptions, registry } = useSession();
  const staff = registry.realms.find(({ zone }) => zone === "INTERNAL")?.key;
  return (
    <Action
      id={parent ? "add-below" : "add"}
      look={parent ? undefined : "primary"}
      label={parent ? t("Add a unit below", "下位組織を追加") : t("Add a unit", "組織を追加")}
      needs={["identity:write"]}
      fields={[
        { name: "name", label: t("Name", "名称"), required: true },
        {
          name: "code",
          label: t("Code", "組織コード"),
          required: true,
          hint: t("It never changes.", "後から変更できません。"),
        },
        !parent && { name: "realmKey", label: t("Realm", "村"), options: realmOptions, initial: staff },
        fromField(on),
      ]}
      submit={async (values) => {
        const input = { ...values, realmKey: parent?.realmKey ?? values.realmKey, parentCode: parent?.code };
        // Saving under a code that exists would rename that unit.
        if ((await ask(TAKEN, { realmKey: input.realmKey, code: input.code })).orgUnit)
          throw new Fault("EXISTS", "", ["code"]);
        return change(SAVE, input);
      }}
    />
  );
}

/** Someone who has a post in the unit keeps its title. For anyone else it is a further post. */
function SetHead({ unit, on }: Props): ReactElement {
  return (
    <Action
      id="head"
      label={t("Set the head", "組織の長を設定")}
      needs={["identity:write"]}
      fields={[
        {
          name: "personId",
          label: t("Head", "組織の長"),
          required: true,
          hint: unit.head
            ? t(
                "The present head keeps their post. End it on their page.",
                "現在の長の所属は残ります。終了は本人のページで行ってください。",
              )
            : undefined,
          control: (control, { from }) => <PersonPicker control={control} on={from} />,
        },
        fromField(on),
        reasonField(),
      ]}
      submit={async ({ personId, from, reason }) => {
        const { posts = [], version } = (await ask(POSTS, { personId, from })).person ?? {};
        const { title, to, primary = posts.length === 0 } = posts.find((post) => post.unit.id === unit.id) ?? {};
        return change(ASSIGN, {
          personId,
          unitId: unit.id,
          head: true,
          title,
          primary,
          from,
          to,
          reason: reason || null,
          ifVersion: version,
        });
      }}
    />
  );
}

function Changes({ unit, on }: Props): ReactElement {
  const { realmKey, code } = unit;
  return (
    <>
      <AddUnit unit={unit} on={on} />
      <Action
        id="rename"
        label={t("Rename", "名称を変更")}
        needs={["identity:write"]}
        fields={[{ name: "name", label: t("Name", "名称"), required: true, initial: unit.name }, fromField(on)]}
        submit={(values) => change(SAVE, { ...values, realmKey, code })}
      />
      <Action
        id="move"
        label={t("Move", "移動")}
        needs={["identity:write"]}
        fields={[
          {
            name: "parentCode",
            label: t("Under", "移動先の上位組織"),
            required: true,
            control: (control, { from }) => <UnitPicker control={control} by="code" realmKey={realmKey} on={from} />,
          },
          fromField(on),
        ]}
        submit={(values) => change(SAVE, { ...values, realmKey, code })}
      />
      {unit.ancestors.length > 0 && (
        <Action
          id="top"
          label={t("Move to the top", "最上位へ移動")}
          needs={["identity:write"]}
          fields={[fromField(on)]}
          submit={({ from }) => change(SAVE, { realmKey, code, from, parentCode: null })}
        />
      )}
      <SetHead unit={unit} on={on} />
      <Action
        id="close"
        label={t("Close", "廃止")}
        needs={["identity:write"]}
        fields={[
          {
            name: "to",
            kind: "date",
            label: t("Last day", "廃止日"),
            initial: unit.to,
            hint: t(
              "End its posts and move the units below it first. Leave it empty to keep it open.",
              "先に所属を終了し、下位組織を移動してください。空欄にすると存続します。",
            ),
          },
        ]}
        submit={({ to }) => change(SAVE, { realmKey, code, to: to || null })}
      />
    </>
  );
}

function Members({ unit: { id }, on }: Props): ReactElement {
  const [below, setBelow] = useParam("below");
  const members = usePages(
    MEMBERS,
    { id, on, withChildren: below !== "" },
    ({ orgUnitsByIds }) => orgUnitsByIds?.[0]?.members,
  );
  return (
    <Card
      title={t("Members", "メンバー")}
      actions={
        <Field
          name="below"
          kind="check"
          label={t("With the units below", "下位組織を含む")}
          value={below}
          set={setBelow}
        />
      }
    >
      <Loaded from={members}>
        {(rows) => (
          <Table
            rows={rows}
            keyOf={(person) => person.id}
            empty={t(
              "Nobody. A post is assigned on a person's page.",
              "メンバーはいません。所属は各人のページで追加します。",
            )}
            columns={[
              [t("Name", "名前"), (person) => <PersonLink person={person} />],
              [t("Posts", "所属"), ({ posts }) => posts.map((post) => <div key={post.id}>{postName(post)}</div>)],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function Unit({ unit, on }: Props): ReactElement {
  return (
    <>
      <Card title={unit.name} actions={<Changes unit={unit} on={on} />}>
        <Facts
          of={[
            [
              t("Part of", "上位組織"),
              unit.ancestors
                .map(({ name }) => name)
                .toReversed()
                .join(" › "),
            ],
            [t("Head", "組織の長"), unit.head && <PersonLink key="head" person={unit.head} />],
            [t("Code", "組織コード"), unit.code],
            [t("Period", "期間"), showPeriod(unit.from, unit.to)],
          ]}
        />
      </Card>
      <Coming unitId={unit.id} />
      <Needs any={["identity:list"]} what={t("Listing members", "メンバーの一覧")}>
        <Members unit={unit} on={on} />
      </Needs>
    </>
  );
}
