// A person's name, status, realm and bond, and where they came from.
import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SettableStatus } from "../../generated/graphql";
import { change } from "../../lib/api";
import { listOf, t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showTime } from "../../lib/time";
import { bondName, statusOptions } from "../../lib/words";
import { Card, Empty, Facts, PersonLink, Status } from "../../ui/parts";
import { PersonAction } from "./PersonAction";
import type { Person, Shown } from "./person";

const RENAME = graphql(
  `mutation Rename($input: UpdateProfileInput!) { result: updateProfile(input: $input) { ...Changed } }`,
);
const REMOVE_NAME = graphql(
  `mutation RemoveName($input: RemoveFormerNameInput!) { result: removeFormerName(input: $input) { ...Changed } }`,
);
const SET_STATUS = graphql(
  `mutation SetStatus($input: ChangeStatusInput!) { result: changeStatus(input: $input) { ...Changed } }`,
);
const MOVE = graphql(`mutation Move($input: MoveRealmInput!) { result: moveRealm(input: $input) { ...Changed } }`);
const SET_BOND = graphql(
  `mutation SetBond($input: ChangeBondInput!) { result: changeBond(input: $input) { ...Changed } }`,
);

export function Rename({ person }: { readonly person: Person }): ReactElement {
  return (
    <PersonAction
      person={person}
      does={["updateProfile"]}
      id="rename"
      label={t("Change the name", "名前を変更")}
      fields={[
        {
          name: "displayName",
          label: t("Name", "名前"),
          initial: person.displayName,
          required: true,
          hint: t("The old name still finds them.", "旧名でも検索できます。"),
        },
        { name: "nameReading", label: t("Reading", "ふりがな"), initial: person.nameReading },
        {
          name: "correction",
          kind: "check",
          label: t("The old name was a mistake: do not keep it", "誤りの訂正のため、旧名として残さない"),
        },
      ]}
      submit={({ displayName, nameReading, correction }, common) =>
        change(RENAME, {
          ...common,
          personId: person.id,
          displayName,
          nameReading: nameReading || null,
          correction: correction !== "",
        })
      }
    />
  );
}

export function RemoveFormerName({ person }: { readonly person: Person }): ReactElement {
  return (
    <PersonAction
      person={person}
      does={["updateProfile"]}
      id="former"
      label={t("Remove a former name", "旧名を削除")}
      fields={[
        {
          name: "name",
          label: t("Former name", "旧名"),
          options: person.formerNames.map((one) => [one, one]),
          hint: t("It will no longer find them.", "この名前では検索できなくなります。"),
        },
      ]}
      submit={({ name }, common) => change(REMOVE_NAME, { ...common, personId: person.id, name })}
    />
  );
}

function Changes({ person }: { readonly person: Person }): ReactElement {
  const { realmOptions, bondOptions } = useSession();
  const personId = person.id;
  return (
    <>
      <PersonAction
        person={person}
        does={["changeStatus"]}
        id="status"
        label={t("Change status", "状態を変更")}
        fields={[
          {
            name: "status",
            label: t("Status", "状態"),
            options: statusOptions(),
            initial: person.canonical.status,
            hint: t(
              "Only someone active can sign in. No import lifts a block.",
              "サインインできるのは有効な人だけです。ブロックは取り込みでは解除されません。",
            ),
          },
        ]}
        submit={({ status }, common) => change(SET_STATUS, { ...common, personId, status: status as SettableStatus })}
      />
      <PersonAction
        person={person}
        does={["moveRealm"]}
        id="move"
        label={t("Move", "村を移動")}
        title={t("Move to another realm", "村を移動")}
        fields={[{ name: "realmKey", label: t("Realm", "村"), options: realmOptions, initial: person.realm?.key }]}
        submit={(values, common) => change(MOVE, { ...common, ...values, personId })}
      />
      <PersonAction
        person={person}
        does={["changeBond"]}
        id="bond"
        label={t("Change bond", "絆を変更")}
        fields={[{ name: "bondCode", label: t("Bond", "絆"), options: bondOptions, initial: person.bond?.code }]}
        submit={(values, common) => change(SET_BOND, { ...common, ...values, personId })}
      />
    </>
  );
}

export function Standing({ person, day }: Shown): ReactElement {
  const { realmName } = useSession();
  const now = { status: person.canonical.status, realmKey: person.realm?.key, bondCode: person.bond?.code };
  const stood = day ? person.canonical.asOf : now;
  const origins = person.origins?.map(({ realmKey, issuer, at }) => (
    <div key={at + realmKey}>
      {realmName(realmKey)} <small>{listOf([issuer, showTime(at)])}</small>
    </div>
  ));
  return (
    <Card title={t("Standing", "基本情報")} actions={!day && <Changes person={person} />}>
      {stood ? (
        <Facts
          of={[
            [t("Status", "状態"), day && <Status key="status" of={stood.status} />],
            [t("Realm", "村"), stood.realmKey && realmName(stood.realmKey)],
            [t("Bond", "絆"), stood.bondCode && bondName(stood.bondCode)],
            [t("Origin", "縁"), origins?.length ? origins : null],
            [t("Manager", "上長"), person.manager && <PersonLink key="manager" person={person.manager} />],
            [
              t("Direct reports", "直属の部下"),
              person.reports?.length ? (
                <span key="reports" className="badges">
                  {person.reports.map((one) => (
                    <PersonLink key={one.id} person={one} />
                  ))}
                </span>
              ) : null,
            ],
            [t("Email", "メール"), !day && listOf(person.emails ?? [])],
            [t("Roles", "ロール"), !day && listOf(person.roles ?? [])],
            [t("Projects", "プロジェクト"), !day && listOf(person.projectIds ?? [])],
            [
              t("Known to", "登録のある村"),
              !day && (person.knownTo?.length ?? 0) > 1 && listOf(person.knownTo?.map(({ name }) => name) ?? []),
            ],
            ["ID", <code key="id">{person.id}</code>],
          ]}
        />
      ) : (
        <Empty>
          {t("On that day the hub did not know this person.", "その日には、この人はまだ登録されていません。")}
        </Empty>
      )}
    </Card>
  );
}
