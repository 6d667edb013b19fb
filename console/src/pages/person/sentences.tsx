// Each event of a person's history, as a sentence.
import type { ReactNode } from "react";
import { graphql } from "../../generated";
import type { EventFragment } from "../../generated/graphql";
import { listOf, t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { bondName, statusName } from "../../lib/words";

graphql(`fragment Event on LineageEvent { id personId type at actor actingUser reason payload }`);

/** What an event names only by its id: identifiers, accounts, units and people. */
export type Known = ReadonlyMap<string, string | null | undefined>;

export function Sentence({ event, known }: { readonly event: EventFragment; readonly known?: Known }): ReactNode {
  const { realmName } = useSession();
  const value = (name: string): string => String(event.payload[name] ?? "");
  const realm = (name: string): string => (value(name) ? realmName(value(name)) : t("another realm", "他の村"));
  const named = (name: string): string => known?.get(value(name)) ?? value(name).slice(0, 8);
  const link = [value("provider"), known?.get(value("linkId"))].filter(Boolean).join(" ");
  const account = [value("service"), known?.get(value("bindingId"))].filter(Boolean).join(" ");
  const other = named(known?.has(`own ${value("firstId")}`) ? "secondId" : "firstId");
  const unit = known?.get(value("unitId")) ?? t("a unit", "組織");
  const services = (name: string): string =>
    listOf((event.payload[name] as string[] | undefined) ?? []) || t("none", "なし");
  const [from, to] = [value("from"), value("to")];

  const sentences: Readonly<Record<string, readonly [string, string]>> = {
    origin: [`Registered in ${realm("realmKey")}.`, `${realm("realmKey")} に登録されました。`],
    realm_move: [
      `Moved from ${realm("from")} to ${realm("to")}.`,
      `${realm("from")} から ${realm("to")} へ移動しました。`,
    ],
    realm_join: [`Became known to ${realm("realmKey")}.`, `${realm("realmKey")} にも登録されました。`],
    bond_change: [
      `The bond changed from ${bondName(from)} to ${bondName(to)}.`,
      `絆が「${bondName(from)}」から「${bondName(to)}」に変わりました。`,
    ],
    status_change: [
      `The status changed from ${statusName(from)} to ${statusName(to)}.`,
      `状態が「${statusName(from)}」から「${statusName(to)}」に変わりました。`,
    ],
    profile_change: ["The name or its reading changed.", "名前またはふりがなが変更されました。"],
    link_add: event.payload.verified
      ? [`Added the identifier ${link}.`, `識別子 ${link} が追加されました。`]
      : [`Added the unverified identifier ${link}.`, `未確認の識別子 ${link} が追加されました。`],
    link_end: [`Ended the identifier ${link}.`, `識別子 ${link} が解除されました。`],
    link_vouch: [
      `${realm("realmKey")} confirmed the identifier ${link}.`,
      `${realm("realmKey")} が識別子 ${link} を確認しました。`,
    ],
    link_unvouch: [
      `${realm("realmKey")} gave up the identifier ${link}.`,
      `${realm("realmKey")} が識別子 ${link} の利用をやめました。`,
    ],
    service_bind: from
      ? [
          `The account ${account} became ${statusName(to)}.`,
          `アカウント ${account} が「${statusName(to)}」になりました。`,
        ]
      : [`Recorded the account ${account}.`, `アカウント ${account} が記録されました。`],
    attribute_change: [`Changed the attributes ${services("keys")}.`, `属性 ${services("keys")} が変更されました。`],
    services_change: [
      `The services that are due changed. Added: ${services("added")}. Removed: ${services("removed")}.`,
      `対象のサービスが変わりました。追加: ${services("added")}。削除: ${services("removed")}。`,
    ],
    merge: [
      `The record ${named("mergedId")} was merged into ${named("canonicalId")}.`,
      `レコード ${named("mergedId")} が ${named("canonicalId")} に統合されました。`,
    ],
    unmerge: [
      `The merge of the record ${named("mergedId")} was undone.`,
      `レコード ${named("mergedId")} の統合が解除されました。`,
    ],
    mark_distinct: [`Marked as a different person from ${other}.`, `${other} とは別人と記録されました。`],
    unmark_distinct: [
      `No longer marked as different from ${other}.`,
      `${other} とは別人という記録が取り消されました。`,
    ],
    departed: ["Left the external zone.", "外部ゾーンを離れました。"],
    arrived: ["Returned to the external zone.", "外部ゾーンに戻りました。"],
    post_start: [`Began a post in ${unit}.`, `${unit} への所属が始まりました。`],
    post_end: [`Ended a post in ${unit}.`, `${unit} への所属が終わりました。`],
    unit_change: event.payload.moved
      ? [`The unit ${unit} was moved.`, `${unit} が移動しました。`]
      : [`A unit was renamed to ${unit}.`, `組織の名称が ${unit} になりました。`],
    directory_change: event.payload.roles
      ? event.payload.projects
        ? ["The directory changed the roles and projects.", "ディレクトリでロールとプロジェクトが変更されました。"]
        : ["The directory changed the roles.", "ディレクトリでロールが変更されました。"]
      : ["The directory changed the projects.", "ディレクトリでプロジェクトが変更されました。"],
    erase: ["Names and identifiers were erased.", "名前と識別子が消去されました。"],
  };
  const sentence = sentences[event.type];
  return sentence ? t(...sentence) : event.type;
}
