// Starting a review, following it and closing it.
import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { ReviewsQuery } from "../../generated/graphql";
import { change, useData } from "../../lib/api";
import { t } from "../../lib/language";
import { type Option, useSession } from "../../lib/session";
import { showTime } from "../../lib/time";
import { nameOf } from "../../lib/words";
import { Action } from "../../ui/Action";
import { Loaded } from "../../ui/Loaded";
import { Badge, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";

const REVIEWS = graphql(
  `query Reviews { accessReviews { name startedAt closedAt kept revoked undecided waitingFor { personId name items } } }`,
);
const START = graphql(
  `mutation StartReview($input: StartAccessReviewInput!) { result: startAccessReview(input: $input) { changed userErrors { ...Refusal } } }`,
);
const CLOSE = graphql(
  `mutation CloseReview($input: CloseAccessReviewInput!) { result: closeAccessReview(input: $input) { changed userErrors { ...Refusal } } }`,
);

interface Props {
  readonly review: NonNullable<ReviewsQuery["accessReviews"]>[number];
}

function Start(): ReactElement {
  const { realmOptions, services } = useSession();
  const any: Option = ["", t("Any", "すべて")];
  return (
    <Action
      id="review"
      label={t("Start a review", "棚卸しを開始")}
      verb={t("Start", "開始")}
      needs={["operator"]}
      fields={[
        { name: "name", label: t("Name", "名前"), required: true, placeholder: "2027-q1" },
        { name: "realmKey", label: t("Realm", "村"), options: [any, ...realmOptions] },
        {
          name: "service",
          label: t("Service", "サービス"),
          options: [any, ...services.map((one): Option => [one, one])],
        },
      ]}
      submit={({ name, realmKey, service }) =>
        change(START, { name, realmKey: realmKey || null, service: service || null })
      }
    >
      <p>
        {t(
          "Each manager signs in here, and says whether their people keep each account.",
          "各上長がこのコンソールにサインインし、部下のアカウントを継続するか判断します。",
        )}
      </p>
    </Action>
  );
}

function Close({ review: { name, undecided } }: Props): ReactElement {
  return (
    <Action
      id={`close-${name}`}
      look="quiet"
      label={t("Close", "終了")}
      title={t(`Close the review ${name}`, `棚卸し ${name} を終了`)}
      verb={t("Close the review", "棚卸しを終了")}
      needs={["operator"]}
      fields={[]}
      askAgain={() =>
        undecided > 0 && t(`Accounts that stay undecided: ${undecided}.`, `${undecided} 件が未判断のままになります。`)
      }
      submit={() => change(CLOSE, { name })}
    >
      <p>
        {t(
          "A closed review cannot change. “identity-hub review report” gives its report.",
          "終了後は変更できません。報告書は「identity-hub review report」で出力します。",
        )}
      </p>
    </Action>
  );
}

function Undecided({ review: { undecided, waitingFor } }: Props): ReactElement {
  if (waitingFor.length === 0) return <>{undecided}</>;
  return (
    <details>
      <summary>{undecided}</summary>
      {waitingFor.map(({ personId, name, items }) => (
        <div key={personId}>
          <bdi>{personId ? nameOf({ displayName: name }) : t("Administrators", "管理者")}</bdi>: {items}
        </div>
      ))}
    </details>
  );
}

export function Reviews(): ReactElement {
  return (
    <Card title={t("Reviews", "棚卸し")} actions={<Start />}>
      <Loaded from={useData(REVIEWS, {})}>
        {({ accessReviews }) => (
          <Table
            rows={accessReviews ?? []}
            keyOf={({ name }) => name}
            empty={t("None.", "ありません。")}
            columns={[
              [t("Name", "名前"), ({ name }) => <bdi>{name}</bdi>],
              [t("Started", "開始日時"), ({ startedAt }) => showTime(startedAt)],
              [t("Kept", "継続"), ({ kept }) => kept],
              [t("Revoked", "取り消し"), ({ revoked }) => revoked],
              [t("Undecided", "未判断"), (review) => <Undecided review={review} />],
              [
                "",
                (review) => (review.closedAt ? <Badge>{t("Closed", "終了済み")}</Badge> : <Close review={review} />),
              ],
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
