import type { ReactElement } from "react";
import { Link } from "wouter";
import { graphql } from "../../generated";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showPeriod, today } from "../../lib/time";
import { postName } from "../../lib/words";
import { Badge, Card } from "../../ui/parts";
import { UnitPicker } from "../../ui/pickers";
import { Table } from "../../ui/Table";
import { PersonAction } from "./PersonAction";
import type { Shown } from "./person";

export const ASSIGN = graphql(
  `mutation Assign($input: AssignOrgPostInput!) { result: assignOrgPost(input: $input) { ...Changed } }`,
);
const END = graphql(`mutation EndPost($input: EndOrgPostInput!) { result: endOrgPost(input: $input) { ...Changed } }`);

/** Posts are dated, so those of a day to come can be changed too. */
export function Posts({ person, day }: Shown): ReactElement {
  const { may } = useSession();
  const isPast = day !== null && day < today();
  const assign = (
    <PersonAction
      person={person}
      id="post"
      label={t("Assign a post", "所属を追加")}
      fields={[
        {
          name: "unitId",
          label: t("Unit", "組織"),
          required: true,
          control: (control, { from }) => <UnitPicker control={control} by="id" on={from} />,
        },
        { name: "title", label: t("Title", "役職") },
        {
          name: "primary",
          kind: "check",
          initial: "on",
          label: t("Primary post", "主務"),
          hint: t("It ends the present primary post.", "現在の主務は前日で終了します。"),
        },
        { name: "head", kind: "check", label: t("Head of the unit", "組織の長") },
        { name: "from", kind: "date", label: t("First day", "開始日"), initial: day ?? today(), required: true },
        { name: "to", kind: "date", label: t("Last day", "終了日") },
      ]}
      submit={({ unitId, title, primary, head, from, to }, common) =>
        change(ASSIGN, {
          ...common,
          personId: person.id,
          unitId,
          from,
          to: to || null,
          title: title || null,
          primary: primary !== "",
          head: head !== "",
        })
      }
    />
  );
  return (
    <Card title={t("Posts", "所属")} actions={!isPast && assign}>
      <Table
        rows={[...person.posts, ...((!day && person.postsToCome) || [])]}
        keyOf={({ id }) => id}
        empty={t("None.", "ありません。")}
        columns={[
          [
            t("Unit", "組織"),
            ({ unit, primary, head, from }) => (
              <>
                {may("identity:read") ? (
                  <Link href={`/organisation?unit=${unit.id}&on=${day ?? ""}`}>{unit.name}</Link>
                ) : (
                  unit.name
                )}{" "}
                {head && <Badge tone="good">{t("Head", "長")}</Badge>}{" "}
                {!primary && <Badge>{t("Concurrent", "兼務")}</Badge>}{" "}
                {from && from > today() && <Badge tone="warn">{t("To come", "予定")}</Badge>}
              </>
            ),
          ],
          [t("Title", "役職"), ({ title }) => title],
          [t("Period", "期間"), ({ from, to }) => showPeriod(from, to)],
          !isPast && [
            "",
            (post) => (
              <PersonAction
                person={person}
                id={`end-${post.id}`}
                look="quiet"
                label={t("End", "終了")}
                title={t(`End the post: ${postName(post)}`, `${postName(post)} を終了`)}
                fields={[
                  {
                    name: "to",
                    kind: "date",
                    label: t("Last day", "終了日"),
                    initial: today(),
                    required: true,
                    hint: t("A day before its start cancels it.", "開始日より前の日付にすると取り消しになります。"),
                  },
                ]}
                submit={({ to }, common) => change(END, { ...common, postId: post.id, to })}
              />
            ),
          ],
        ]}
      />
    </Card>
  );
}
