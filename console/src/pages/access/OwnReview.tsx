// A reviewer's own items. It needs no scope.
import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { ItemsQuery } from "../../generated/graphql";
import { change, useData, usePages } from "../../lib/api";
import { t } from "../../lib/language";
import { nameOf } from "../../lib/words";
import { Action, reasonField } from "../../ui/Action";
import { announce } from "../../ui/Announcement";
import { FaultText, Loaded } from "../../ui/Loaded";
import { Badge, Page } from "../../ui/parts";
import { Table } from "../../ui/Table";

const ANY = graphql(`query AnyItem { accessReviewItems(first: 1) { nodes { id } } }`);
const ITEMS = graphql(`query Items($cursor: String) {
  accessReviewItems(after: $cursor) { nodes { id review personName unit service account why reason keep } pageInfo { ...Next } }
}`);
const DECIDE = graphql(
  `mutation Decide($input: DecideAccessReviewItemInput!) { result: decideAccessReviewItem(input: $input) { changed userErrors { ...Refusal } } }`,
);

type Item = NonNullable<ItemsQuery["accessReviewItems"]>["nodes"][number];

export function useHasItems(): boolean {
  return Boolean(useData(ANY, {}).data?.accessReviewItems?.nodes.length);
}

/** The hub's words for why an account is held begin with one of these. */
function whyText(why: string): string {
  const japanese = {
    "Everyone in the realm": "村の全員が対象",
    "Bound by hand": "手動で記録",
    "Not due": "対象外",
    Granted: "個別に付与",
    Denied: "禁止",
    Rule: "ルール",
  };
  const [english, own] = Object.entries(japanese).find(([start]) => why.startsWith(start)) ?? ["", ""];
  return t(why, own + why.slice(english.length));
}

function Decide({ item: { id, keep, service, personName } }: { readonly item: Item }): ReactElement {
  const what = `${nameOf({ displayName: personName })} · ${service}`;
  const keepIt = (): void =>
    void change(DECIDE, { id, keep: true }).catch((error: unknown) =>
      announce(
        what,
        <p>
          <FaultText error={error} />
        </p>,
      ),
    );
  return (
    <>
      {keep !== true && (
        <button type="button" title={what} onClick={keepIt}>
          {t("Keep", "継続")}
        </button>
      )}
      {keep !== false && (
        <Action
          id={`revoke-${id}`}
          label={t("Revoke", "取り消す")}
          title={t(`Revoke: ${what}`, `取り消す: ${what}`)}
          verb={t("Revoke", "取り消す")}
          needs={[]}
          fields={[reasonField()]}
          submit={({ reason }) => change(DECIDE, { id, keep: false, reason: reason || null })}
        />
      )}
    </>
  );
}

export function OwnReview(): ReactElement {
  const items = usePages(ITEMS, {}, (result) => result.accessReviewItems);
  return (
    <Page
      title={t("Your review", "あなたの棚卸し")}
      lead={t(
        "Does each person still need the account? You can change your answer until the review is closed.",
        "各アカウントが今も必要か判断してください。棚卸しが終了するまでは変更できます。",
      )}
    >
      <div className="card">
        <Loaded from={items}>
          {(rows) => (
            <Table
              rows={rows}
              keyOf={({ id }) => id}
              empty={t("Nothing waits for you.", "判断待ちの項目はありません。")}
              columns={[
                [
                  t("Person", "人"),
                  ({ personName, unit }) => (
                    <>
                      <bdi>{nameOf({ displayName: personName })}</bdi>
                      <small className="below">{unit}</small>
                    </>
                  ),
                ],
                [
                  t("Account", "アカウント"),
                  ({ service, account }) => (
                    <>
                      {service}
                      <small className="below">
                        <bdi>{account}</bdi>
                      </small>
                    </>
                  ),
                ],
                [
                  t("Why", "理由"),
                  ({ why, review }) => (
                    <>
                      <bdi>{whyText(why ?? "")}</bdi>
                      <small className="below">{review}</small>
                    </>
                  ),
                ],
                [
                  t("Decision", "判断"),
                  ({ keep, reason }) =>
                    keep != null && (
                      <>
                        <Badge tone={keep ? "good" : "bad"}>
                          {keep ? t("Kept", "継続") : t("Revoked", "取り消し")}
                        </Badge>{" "}
                        <bdi>{reason}</bdi>
                      </>
                    ),
                ],
                ["", (item) => <Decide item={item} />],
              ]}
            />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
