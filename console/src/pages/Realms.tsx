// The registries: realms, kinds of bond and municipalities.
import type { ReactElement } from "react";
import { graphql } from "../generated";
import type { RegistryQuery, Zone } from "../generated/graphql";
import { change, Fault } from "../lib/api";
import { listOf, t } from "../lib/language";
import { type Option, useSession } from "../lib/session";
import { bondName, zoneName, zoneOptions } from "../lib/words";
import { Action, type ActionProps } from "../ui/Action";
import { typedList } from "../ui/Field";
import { Needs } from "../ui/Loaded";
import { Card, Page } from "../ui/parts";
import { Table } from "../ui/Table";

const SAVE_REALM = graphql(
  `mutation SaveRealm($input: SaveRealmInput!) { result: saveRealm(input: $input) { changed userErrors { ...Refusal } } }`,
);
const SAVE_BOND = graphql(
  `mutation SaveBond($input: SaveBondKindInput!) { result: saveBondKind(input: $input) { changed userErrors { ...Refusal } } }`,
);
const SAVE_TOWN = graphql(
  `mutation SaveMunicipality($input: SaveMunicipalityInput!) { result: saveMunicipality(input: $input) { changed userErrors { ...Refusal } } }`,
);

type Editing<List extends Exclude<keyof RegistryQuery, "__typename">> = { readonly row?: RegistryQuery[List][number] };

/** One form adds a row, or edits the row with this key. */
function button(
  kind: string,
  key: string | undefined,
  adds: string,
): Pick<ActionProps<string>, "id" | "label" | "title" | "look" | "needs"> {
  const edits = { label: t("Edit", "編集"), title: t(`Edit ${key}`, `${key} を編集`), look: "quiet" } as const;
  return { id: `${kind}-${key ?? ""}`, needs: ["identity:admin"], ...(key ? edits : { label: adds }) };
}

function keyField<Name extends string>(name: Name) {
  const hint = t(
    "Lower-case letters, digits and dashes. It never changes.",
    "半角の小文字・数字・ハイフン。後から変更できません。",
  );
  return { name, label: t("Key", "キー"), required: true, hint };
}

/** Saving under a key that exists would change that row, so a new one is saved only if there is none. */
function save<Result>(
  field: string,
  version: string | null | undefined,
  send: (ifVersion: string) => Promise<Result>,
): Promise<Result> {
  return send(version ?? "").catch((fault: Fault) =>
    Promise.reject(!version && fault.code === "VERSION_CONFLICT" ? new Fault("EXISTS", "", [field]) : fault),
  );
}

function EditRealm({ row }: Editing<"realms">): ReactElement {
  const { registry, bondOptions } = useSession();
  return (
    <Action
      {...button("realm", row?.key, t("Add a realm", "村を追加"))}
      fields={[
        !row && keyField("key"),
        { name: "name", label: t("Name", "名称"), required: true, initial: row?.name },
        !row && {
          name: "zone",
          label: t("Zone", "ゾーン"),
          options: zoneOptions(),
          hint: t(
            "Outside services never see an internal realm's people.",
            "内部ゾーンの人は外部サービスから見えません。",
          ),
        },
        !row && {
          name: "municipalityId",
          label: t("Municipality", "自治体"),
          options: registry.municipalities.map(({ id, name }): Option => [id, name]),
        },
        {
          name: "services",
          label: t("Services", "サービス"),
          initial: row?.services.join(", "),
          hint: t(
            "With commas between them. Its people should have an account on each.",
            "カンマ区切り。この村の人にアカウントを付与するサービスです。",
          ),
        },
        {
          name: "maxBondCode",
          label: t("Strongest bond that its own keys may give", "この村のキーが付与できる最も強い絆"),
          options: bondOptions,
          initial: row?.maxBond.code,
        },
      ]}
      version={row?.version}
      conflict={() =>
        row && (
          <p>
            {t("Now: ", "現在: ")}
            {listOf([row.name, ...row.services, bondName(row.maxBond.code)])}
          </p>
        )
      }
      submit={({ key, zone, services, ...rest }, version) =>
        save("key", version, (ifVersion) =>
          change(SAVE_REALM, {
            ...rest,
            ifVersion,
            key: row?.key ?? key.trim(),
            zone: zone as Zone,
            services: typedList(services),
          }),
        )
      }
    />
  );
}

function EditBond({ row }: Editing<"bondKinds">): ReactElement {
  return (
    <Action
      {...button("bond", row?.code, t("Add a kind of bond", "絆の種類を追加"))}
      fields={[
        !row && keyField("code"),
        {
          name: "strength",
          kind: "number",
          label: t("Strength", "強さ"),
          required: true,
          initial: row?.strength.toString(),
          hint: t("A merge keeps the record with the stronger bond.", "統合では絆の強いレコードが残ります。"),
        },
        !row && { name: "internalOnly", kind: "check", label: t("Only in the internal zone", "内部ゾーンのみ") },
      ]}
      version={row?.version}
      submit={({ code, strength, internalOnly }, version) =>
        save("code", version, (ifVersion) =>
          change(SAVE_BOND, {
            ifVersion,
            code: row?.code ?? code.trim(),
            strength: Number(strength),
            internalOnly: row?.internalOnly ?? internalOnly !== "",
          }),
        )
      }
    />
  );
}

function EditMunicipality({ row }: Editing<"municipalities">): ReactElement {
  const { municipalities } = useSession().registry;
  const others = municipalities.filter(({ id }) => id !== row?.id).map(({ id, name }): Option => [id, name]);
  return (
    <Action
      {...button("municipality", row?.id, t("Add a municipality", "自治体を追加"))}
      fields={[
        !row && keyField("id"),
        { name: "name", label: t("Name", "名称"), required: true, initial: row?.name },
        {
          name: "parentId",
          label: t("Part of", "上位の自治体"),
          options: [["", "—"], ...others],
          initial: row?.parent?.id,
        },
      ]}
      version={row?.version}
      submit={({ id, name, parentId }, version) =>
        save("id", version, (ifVersion) =>
          change(SAVE_TOWN, { ifVersion, id: row?.id ?? id.trim(), name, parentId: parentId || null }),
        )
      }
    />
  );
}

export function Realms(): ReactElement {
  const { realms, bondKinds, municipalities } = useSession().registry;
  const none = t("None.", "ありません。");
  return (
    <Page
      title={t("Realms", "村")}
      lead={t(
        "A realm is a set of services, and a boundary for data.",
        "村は、サービスのまとまりであり、データの境界です。",
      )}
    >
      <Card title={t("All realms", "村の一覧")} actions={<EditRealm />}>
        <Table
          rows={realms}
          keyOf={({ key }) => key}
          empty={none}
          columns={[
            [t("Name", "名称"), ({ name }) => name],
            [t("Key", "キー"), ({ key }) => <code>{key}</code>],
            [t("Zone", "ゾーン"), ({ zone }) => zoneName(zone)],
            [t("Services", "サービス"), ({ services }) => listOf(services)],
            ["", (row) => <EditRealm row={row} />],
          ]}
        />
      </Card>
      <div className="columns">
        <Card title={t("Kinds of bond", "絆の種類")} actions={<EditBond />}>
          <Table
            rows={bondKinds}
            keyOf={({ code }) => code}
            empty={none}
            columns={[
              [t("Bond", "絆"), ({ code }) => bondName(code)],
              [t("Strength", "強さ"), ({ strength }) => strength],
              [t("Zone", "ゾーン"), ({ internalOnly }) => (internalOnly ? zoneName("INTERNAL") : t("Both", "両方"))],
              ["", (row) => <EditBond row={row} />],
            ]}
          />
        </Card>
        <Card title={t("Municipalities", "自治体")} actions={<EditMunicipality />}>
          <Table
            rows={municipalities}
            keyOf={({ id }) => id}
            empty={none}
            columns={[
              [t("Name", "名称"), ({ name }) => name],
              [t("Part of", "上位の自治体"), ({ parent }) => parent?.name],
              ["", (row) => <EditMunicipality row={row} />],
            ]}
          />
        </Card>
      </div>
      <Needs any={["identity:admin"]} what={t("Changing these", "これらの変更")} />
    </Page>
  );
}
