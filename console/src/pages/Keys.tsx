import type { ReactElement } from "react";
import { graphql } from "../generated";
import type { KeysQuery, Zone } from "../generated/graphql";
import { change, useData } from "../lib/api";
import { listOf, t } from "../lib/language";
import { type Option, useSession } from "../lib/session";
import { endOf, showDay, showTime } from "../lib/time";
import { zoneName, zoneOptions } from "../lib/words";
import { Action } from "../ui/Action";
import { chosenIn, orNull, typedList } from "../ui/Field";
import { Loaded } from "../ui/Loaded";
import { Badge, Page } from "../ui/parts";
import { Secret } from "../ui/Secret";
import { Table } from "../ui/Table";

const KEYS = graphql(
  `query Keys { identityKeys { name scopes clearance realmKeys services source createdAt expiresAt revokedAt formerSecretUntil lastUsedOn } }`,
);
graphql(`fragment KeyResult on IdentityKeyPayload { secret userErrors { ...Refusal } }`);
const CREATE = graphql(
  `mutation CreateKey($input: CreateIdentityKeyInput!) { result: createIdentityKey(input: $input) { ...KeyResult } }`,
);
const ROTATE = graphql(
  `mutation RotateKey($input: RotateIdentityKeyInput!) { result: rotateIdentityKey(input: $input) { ...KeyResult } }`,
);
const REVOKE = graphql(
  `mutation RevokeKey($input: RevokeIdentityKeyInput!) { result: revokeIdentityKey(input: $input) { ...KeyResult } }`,
);

type Key = NonNullable<KeysQuery["identityKeys"]>[number];

function scopeOptions(): Option[] {
  const allows = {
    names: t("search names, and see posts", "名前の検索と所属の閲覧"),
    read: t("look people up", "ID や識別子での照会"),
    list: t("search and list", "検索と一覧"),
    register: t("register people", "人の登録"),
    write: t("change people", "人の情報の変更"),
    merge: t("merge, and undo merges", "統合とその解除"),
    bind: t("record accounts", "アカウントの記録"),
    provision: t("import staff lists", "名簿の取り込み"),
    audit: t("read the audit log", "監査ログの閲覧"),
    admin: t("everything", "すべての操作"),
  };
  return Object.entries(allows).map(([scope, what]) => [`identity:${scope}`, `${scope}: ${what}`]);
}

const expiryField = () => ({ name: "expiresAt", kind: "date", label: t("Last day", "有効期限") }) as const;
const shown = ({ secret }: { readonly secret?: string | null }) => ({ show: secret && <Secret text={secret} /> });

function MakeKey(): ReactElement {
  const { realmOptions, services } = useSession();
  return (
    <Action
      id="create"
      look="primary"
      label={t("Make a key", "キーを発行")}
      verb={t("Make it", "発行")}
      needs={["operator"]}
      fields={[
        {
          name: "name",
          label: t("Name", "名前"),
          required: true,
          hint: t(
            "It stands in the history for good, so use no person's name.",
            "履歴に残り続けるため、個人名は使わないでください。",
          ),
        },
        { name: "scopes", kind: "checks", label: t("It may", "許可する操作"), options: scopeOptions() },
        {
          name: "clearance",
          label: t("Clearance", "クリアランス"),
          options: zoneOptions(),
          hint: t("Only an internal key sees staff.", "職員を閲覧できるのは内部のキーだけです。"),
        },
        { name: "realmKeys", kind: "checks", label: t("Only in these realms", "村を限定する"), options: realmOptions },
        {
          name: "services",
          kind: "text",
          label: t("With bind: only these services", "bind のサービスを限定する"),
          placeholder: services.slice(0, 2).join(", "),
        },
        {
          name: "source",
          label: t("With provision: the staff list's name", "provision で取り込める名簿の名前"),
          placeholder: "hr",
        },
        expiryField(),
        { name: "logsReads", kind: "check", label: t("Log whom it reads", "閲覧を監査ログに記録する") },
      ]}
      submit={({ name, scopes, clearance, realmKeys, services, source, expiresAt, logsReads }) =>
        change(CREATE, {
          name,
          scopes: chosenIn(scopes),
          clearance: clearance as Zone,
          realmKeys: orNull(chosenIn(realmKeys)),
          services: orNull(typedList(services)),
          source: source || null,
          expiresAt: expiresAt ? endOf(expiresAt) : null,
          logsReads: logsReads !== "",
        }).then(shown)
      }
    />
  );
}

const hasExpired = ({ expiresAt }: Key): boolean => expiresAt != null && new Date(expiresAt) <= new Date();

function Changes({ of: { name, formerSecretUntil: until } }: { readonly of: Key }): ReactElement {
  const isOwn = useSession().caller.name === name;
  return (
    <>
      <Action
        id={`rotate-${name}`}
        look="quiet"
        label={t("Rotate", "更新")}
        title={t(`Rotate the key ${name}`, `キー ${name} を更新`)}
        verb={t("Rotate", "更新")}
        needs={["operator"]}
        askAgain={() =>
          until &&
          t(
            `The secret from before the last rotation still works until ${showTime(until)}. Rotating again stops it at once, and whatever still uses it.`,
            `前回の更新より前のキーは ${showTime(until)} まで使えます。もう一度更新すると、そのキーはすぐに使えなくなります。`,
          )
        }
        fields={[{ ...expiryField(), hint: t("As it is, if left empty.", "空欄の場合は変更しません。") }]}
        submit={({ expiresAt }) => change(ROTATE, { name, expiresAt: expiresAt ? endOf(expiresAt) : null }).then(shown)}
      >
        <p>
          {t(
            "It gets a new secret. The old one works for a day more, so revoke a key that has leaked.",
            "新しいキーを発行します。古いキーは 24 時間使えるため、漏えいした場合は失効させてください。",
          )}
        </p>
      </Action>
      <Action
        id={`revoke-${name}`}
        look="quiet"
        label={t("Revoke", "失効")}
        title={t(`Revoke the key ${name}`, `キー ${name} を失効`)}
        verb={t("Revoke", "失効")}
        askAgain={() =>
          isOwn
            ? t(
                "You are signed in with this key, and will be signed out.",
                "このキーでサインインしています。サインアウトされます。",
              )
            : undefined
        }
        needs={["operator"]}
        fields={[]}
        submit={() => change(REVOKE, { name }).then(shown)}
      >
        <p>
          {t(
            "Whatever uses it stops working within five seconds.",
            "このキーを使うものは 5 秒以内に動かなくなります。",
          )}
        </p>
      </Action>
    </>
  );
}

export function Keys(): ReactElement {
  const { realmName } = useSession();
  const keys = useData(KEYS, {});
  const limitsOf = ({ clearance, realmKeys, services, source }: Key): string =>
    listOf([
      zoneName(clearance),
      ...(realmKeys ?? []).map(realmName),
      ...(services ?? []),
      ...(source ? [source] : []),
    ]);
  return (
    <Page
      title={t("Keys", "キー")}
      lead={t(
        "Give each program its own key, with the least that it needs.",
        "プログラムごとに、必要最小限の権限のキーを発行してください。",
      )}
      actions={<MakeKey />}
    >
      <div className="card">
        <Loaded from={keys}>
          {({ identityKeys }) => (
            <Table
              rows={identityKeys ?? []}
              keyOf={({ name, createdAt }) => name + createdAt}
              empty={t("None has been made.", "キーはまだありません。")}
              columns={[
                [
                  t("Name", "名前"),
                  (key) => (
                    <>
                      {key.name}{" "}
                      {!key.revokedAt && hasExpired(key) && <Badge tone="bad">{t("Expired", "期限切れ")}</Badge>}
                    </>
                  ),
                ],
                [
                  t("Scopes", "スコープ"),
                  ({ scopes }) => listOf(scopes.map((scope) => scope.replace("identity:", ""))),
                ],
                [t("Reach", "範囲"), limitsOf],
                [t("Last used", "最終利用日"), ({ lastUsedOn }) => lastUsedOn && showDay(lastUsedOn)],
                [t("Expires", "有効期限"), ({ expiresAt }) => expiresAt && showTime(expiresAt)],
                ["", (key) => (key.revokedAt ? <Badge>{t("Revoked", "失効済み")}</Badge> : <Changes of={key} />)],
              ]}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
