import type { ReactElement } from "react";
import { useLocation } from "wouter";
import { graphql } from "../generated";
import type { PeopleQuery, PersonStatus } from "../generated/graphql";
import { personPath, useParam, useSettled } from "../lib/address";
import { ask, change, Fault, useData, usePages } from "../lib/api";
import { t } from "../lib/language";
import { type Option, useSession } from "../lib/session";
import { bondName, nameOf, postName, statusOptions } from "../lib/words";
import { Action, reasonField } from "../ui/Action";
import { Field } from "../ui/Field";
import { Loaded, Needs } from "../ui/Loaded";
import { Badge, Empty, Page, PersonLink, Status } from "../ui/parts";
import { Table } from "../ui/Table";

const BEST_MATCHES = 30;

graphql(`fragment Standing on Person { realm { name } bond { code } }`);
const PEOPLE = graphql(`query People($filter: PersonFilter, $cursor: String) {
  persons(filter: $filter, orderBy: NAME, first: 50, after: $cursor) { nodes { ...Listed ...Standing } pageInfo { ...Next } }
}`);
const FIND = graphql(`query FindPeople($text: String!, $first: Int!, $reads: Boolean!) {
  findPeople(text: $text, first: $first, includeInactive: true) { ...Listed ...Standing @include(if: $reads) }
}`);
const REGISTER = graphql(`mutation Register($input: RegisterPersonInput!) {
  result: registerPerson(input: $input) { changed created person { ...Named } userErrors { ...Refusal } }
}`);
const HOLDER = graphql(
  `query Holder($email: String!) { resolveByChannel(channel: "email", externalId: $email) { ...Named } }`,
);

type Row = Omit<PeopleQuery["persons"]["nodes"][number], "realm" | "bond"> &
  Partial<PeopleQuery["persons"]["nodes"][number]>;

function Rows({ rows }: { readonly rows: readonly Row[] }): ReactElement {
  const reads = useSession().may("identity:read");
  return (
    <Table
      rows={rows}
      keyOf={({ id }) => id}
      empty={t("Nobody matches.", "該当する人はいません。")}
      columns={[
        [
          t("Name", "名前"),
          (person) => (
            <>
              <PersonLink person={person} /> <small>{person.nameReading}</small>
            </>
          ),
        ],
        [t("Post", "所属"), ({ posts: [post] }) => post && postName(post)],
        reads && [
          t("Realm", "村"),
          ({ realm, enrolled }) => (enrolled ? realm?.name : <Badge>{t("Directory only", "ディレクトリのみ")}</Badge>),
        ],
        reads && [t("Bond", "絆"), ({ bond }) => bond && bondName(bond.code)],
        [t("Status", "状態"), ({ canonical }) => <Status of={canonical.status} />],
      ]}
    />
  );
}

export function AddPerson(): ReactElement {
  const { realmOptions, bondOptions } = useSession();
  const [, go] = useLocation();
  return (
    <Action
      id="add"
      label={t("Add a person", "人を登録")}
      look="primary"
      needs={["identity:register"]}
      // The form keeps the first that it is given, so a retry after a lost answer registers nobody twice.
      version={crypto.getRandomValues(new Uint32Array(4)).join("-")}
      fields={[
        { name: "displayName", label: t("Name", "名前"), required: true },
        { name: "nameReading", label: t("Reading", "ふりがな") },
        {
          name: "links",
          label: t("Email address", "メールアドレス"),
          hint: t("Give it only if you know that it is theirs.", "本人のものと確認できた場合のみ入力してください。"),
        },
        {
          name: "shared",
          kind: "check",
          label: t("Someone else uses this address too", "他の人と共用のアドレス"),
          hint: t(
            "Nobody then signs in as this person with it.",
            "このアドレスでは、この人としてサインインできません。",
          ),
        },
        { name: "realmKey", label: t("Realm", "村"), options: realmOptions },
        { name: "bondCode", label: t("Bond", "絆"), options: bondOptions },
        reasonField(),
      ]}
      submit={async ({ links: email, shared, realmKey, nameReading, ...rest }, idempotencyKey) => {
        const links = email.trim() ? [{ provider: "email", externalId: email, verified: !shared }] : [];
        const holder = links[0]?.verified && (await ask(HOLDER, { email })).resolveByChannel;
        if (holder) throw new Fault("ADDRESS_HELD", nameOf(holder), ["links"], [holder.id]);
        const origin = { realmKey, issuer: "console" };
        const result = await change(REGISTER, {
          ...rest,
          nameReading: nameReading || null,
          links,
          origin,
          idempotencyKey,
        });
        if (links[0]?.verified && !result.created && result.person)
          throw new Fault("ADDRESS_HELD", nameOf(result.person), ["links"], [result.person.id]);
        go(personPath(result.person?.id ?? ""));
        return result;
      }}
    />
  );
}

export function People(): ReactElement {
  const { may, realmOptions, bondOptions, services } = useSession();
  const [typed, setTyped] = useParam("q");
  const [realmKey, setRealm] = useParam("realm");
  const [bondCode, setBond] = useParam("bond");
  const [status, setStatus] = useParam("status");
  const [service, setService] = useParam("service");
  const [all, setAll] = useParam("all");
  const [overruled, setOverruled] = useParam("overruled");
  const text = useSettled(typed).trim();
  const lists = may("identity:list");
  // The best matches come ranked, and include the directory's people. A filter needs the whole list.
  const ranks = !lists || (text !== "" && !(realmKey || bondCode || status || service || overruled || all));
  const given = Object.entries({
    text,
    realmKey,
    bondCode,
    status: status as PersonStatus,
    service,
    overrulesSource: overruled !== "",
  }).filter(([, value]) => value);
  const listed = usePages(PEOPLE, { filter: Object.fromEntries(given) }, ({ persons }) => persons, {
    enabled: !ranks,
    keep: true,
  });
  const found = useData(
    FIND,
    { text, first: BEST_MATCHES, reads: may("identity:read") },
    { enabled: ranks && text !== "", keep: true },
  );
  const anyOf = (options: readonly Option[]): Option[] => [["", t("Any", "すべて")], ...options];

  return (
    <Page title={t("People", "人")} actions={<AddPerson />}>
      <search className="filters">
        <Field
          name="q"
          kind="search"
          label={t("Search", "検索")}
          placeholder={
            lists
              ? t("Name, reading, romaji or identifier", "名前・ふりがな・ローマ字・識別子")
              : t("Name or reading", "名前・ふりがな")
          }
          value={typed}
          set={setTyped}
        />
        {lists && (
          <>
            <Field
              name="realm"
              label={t("Realm", "村")}
              options={anyOf(realmOptions)}
              value={realmKey}
              set={setRealm}
            />
            <Field name="bond" label={t("Bond", "絆")} options={anyOf(bondOptions)} value={bondCode} set={setBond} />
            <Field
              name="status"
              label={t("Status", "状態")}
              options={anyOf(statusOptions())}
              value={status}
              set={setStatus}
            />
            <Field
              name="service"
              label={t("Account on", "サービス")}
              options={anyOf(services.map((one) => [one, one]))}
              value={service}
              set={setService}
            />
            <Field
              name="overruled"
              kind="check"
              label={t("Decided against a list", "名簿と異なる手動設定あり")}
              value={overruled}
              set={setOverruled}
            />
          </>
        )}
      </search>
      <div className="card">
        {!ranks && <Loaded from={listed}>{(rows) => <Rows rows={rows} />}</Loaded>}
        {ranks && text === "" && <Empty>{t("Type part of a name.", "名前の一部を入力してください。")}</Empty>}
        {ranks && text !== "" && <Loaded from={found}>{({ findPeople }) => <Rows rows={findPeople ?? []} />}</Loaded>}
        {ranks && lists && found.data?.findPeople?.length === BEST_MATCHES && (
          <button type="button" className="more" onClick={() => setAll("yes")}>
            {t("List everyone who matches", "該当する人をすべて表示")}
          </button>
        )}
      </div>
      <Needs any={["identity:list"]} what={t("Listing and filtering", "一覧と絞り込み")} />
    </Page>
  );
}
