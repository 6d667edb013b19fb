import { QRCodeSVG } from "qrcode.react";
import type { ReactElement } from "react";
import { graphql } from "../generated";
import type { InvitationsQuery } from "../generated/graphql";
import { change, Fault, usePages } from "../lib/api";
import { t } from "../lib/language";
import { useSession } from "../lib/session";
import { endOf, showTime } from "../lib/time";
import { bondName } from "../lib/words";
import { Action } from "../ui/Action";
import { Loaded } from "../ui/Loaded";
import { Badge, Page } from "../ui/parts";
import { Secret } from "../ui/Secret";
import { Table } from "../ui/Table";

const INVITATIONS = graphql(`query Invitations($cursor: String) {
  invitations(after: $cursor) { nodes { id realmKey bondCode createdAt expiresAt uses maxUses revokedAt usable } pageInfo { ...Next } }
}`);
const ISSUE = graphql(
  `mutation Invite($input: IssueInvitationInput!) { result: issueInvitation(input: $input) { code userErrors { ...Refusal } } }`,
);
const REVOKE = graphql(
  `mutation Uninvite($input: RevokeInvitationInput!) { result: revokeInvitation(input: $input) { changed userErrors { ...Refusal } } }`,
);

function stateOf({ usable, revokedAt, uses, maxUses }: InvitationsQuery["invitations"]["nodes"][number]): string {
  if (usable) return t("Usable", "利用可");
  if (revokedAt) return t("Revoked", "取り消し済み");
  return uses >= maxUses ? t("Used up", "使用済み") : t("Expired", "期限切れ");
}

function linker(address: string): (code: string) => string {
  if (address === "") return (code) => code;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) throw new Fault("NOT_AN_ADDRESS", "", ["address"]);
  return (code) => {
    const url = new URL(address);
    if (address.endsWith("=") || (address.endsWith("/") && url.pathname !== "/")) return address + code;
    url.searchParams.set("code", code);
    return url.href;
  };
}

function Invite(): ReactElement {
  const { realmOptions, bondOptions } = useSession();
  return (
    <Action
      id="invite"
      look="primary"
      label={t("Make an invitation", "招待を発行")}
      verb={t("Make it", "発行")}
      needs={["identity:write"]}
      fields={[
        { name: "realmKey", label: t("Realm", "村"), options: realmOptions },
        { name: "bondCode", label: t("Bond", "絆"), options: bondOptions },
        {
          name: "maxUses",
          kind: "number",
          label: t("How many people may use it", "利用できる人数"),
          initial: "1",
          required: true,
        },
        {
          name: "expiresAt",
          kind: "date",
          label: t("Last day", "有効期限"),
          hint: t("In 14 days, if left empty.", "空欄の場合は 14 日後です。"),
        },
        {
          name: "address",
          label: t("Address of your sign-up page", "登録ページのアドレス"),
          placeholder: "https://example.jp/join",
          hint: t(
            "The link is this with ?code= and the code, unless it ends in = or /. Without it, you get the code alone.",
            "アドレスに ?code= とコードを付けます（末尾が = か / の場合はコードのみ付けます）。空欄の場合はコードのみです。",
          ),
        },
      ]}
      submit={async ({ maxUses, expiresAt, address, ...place }) => {
        const linkTo = linker(address.trim());
        const { code } = await change(ISSUE, {
          ...place,
          maxUses: Number(maxUses),
          expiresAt: expiresAt ? endOf(expiresAt) : undefined,
        });
        const text = linkTo(code ?? "");
        return {
          show: (
            <>
              <QRCodeSVG
                className="qr"
                value={text}
                size={200}
                marginSize={4}
                title={t("The invitation's QR code", "招待の QR コード")}
              />
              <Secret text={text} />
            </>
          ),
        };
      }}
    />
  );
}

export function Invitations(): ReactElement {
  const { realmName } = useSession();
  const invitations = usePages(INVITATIONS, {}, (result) => result.invitations);
  return (
    <Page
      title={t("Invitations", "招待")}
      lead={t(
        "Whoever redeems a code joins its realm, with its bond.",
        "コードを使った人は、指定した絆でその村に登録されます。",
      )}
      actions={<Invite />}
    >
      <div className="card">
        <Loaded from={invitations}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ id }) => id}
              empty={t("None has been made.", "招待はまだありません。")}
              columns={[
                ["ID", ({ id }) => <code>{id.slice(0, 8)}</code>],
                [t("Made", "発行日時"), ({ createdAt }) => showTime(createdAt)],
                [t("Realm", "村"), ({ realmKey }) => realmName(realmKey)],
                [t("Bond", "絆"), ({ bondCode }) => bondName(bondCode)],
                [t("Used", "利用数"), ({ uses, maxUses }) => `${uses} / ${maxUses}`],
                [t("Expires", "有効期限"), ({ expiresAt }) => showTime(expiresAt)],
                [t("Status", "状態"), (one) => <Badge tone={one.usable ? "good" : "plain"}>{stateOf(one)}</Badge>],
                [
                  "",
                  ({ id, usable }) =>
                    usable && (
                      <Action
                        id={`revoke-${id}`}
                        look="quiet"
                        label={t("Revoke", "取り消す")}
                        verb={t("Revoke", "取り消す")}
                        needs={["identity:write"]}
                        fields={[]}
                        submit={() => change(REVOKE, { id })}
                      >
                        <p>
                          {t(
                            "Its code stops working. Those who have used it stay.",
                            "コードは使えなくなります。すでに登録した人には影響しません。",
                          )}
                        </p>
                      </Action>
                    ),
                ],
              ]}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
