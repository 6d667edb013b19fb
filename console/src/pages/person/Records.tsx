// The merge tree: each record hangs under the one that it was merged into.

import type { ReactElement } from "react";
import { Link, useLocation } from "wouter";
import { graphql } from "../../generated";
import { pairPath } from "../../lib/address";
import { useData } from "../../lib/api";
import { listOf, t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showTime } from "../../lib/time";
import { nameOf } from "../../lib/words";
import { Action } from "../../ui/Action";
import { Badge, Card, Notice } from "../../ui/parts";
import { PersonPicker } from "../../ui/pickers";
import { unmerge } from "../duplicates/decisions";
import { REVIEW_SCORE } from "../duplicates/reasons";
import { PersonAction } from "./PersonAction";
import type { Person } from "./person";

const LIKELY = graphql(
  `query Likely($id: ID!, $minScore: Float) { duplicateCandidates(personId: $id, first: 3, minScore: $minScore) { nodes { persons { ...Named } } } }`,
);

type Entry = NonNullable<Person["records"]>[number];

function Branch({ person, record }: { readonly person: Person; readonly record: Entry }): ReactElement {
  const { realmName } = useSession();
  const below = person.records?.filter(({ enrolled, mergedInto }) => enrolled && mergedInto?.id === record.id) ?? [];
  const { id, origin, createdAt, mergedAt } = record;
  return (
    <li>
      <div className={mergedAt ? "record" : "record kept"}>
        <div>
          <strong>{origin ? realmName(origin.realmKey) : t("Another realm", "他の村")}</strong>{" "}
          {!mergedAt && below.length > 0 && <Badge tone="good">{t("Kept", "統合先")}</Badge>}
          <small>
            {listOf([id.slice(0, 8), origin?.issuer ?? "", createdAt ? showTime(createdAt) : ""].filter(Boolean))}
          </small>
          {mergedAt && <small>{t(`Merged ${showTime(mergedAt)}`, `${showTime(mergedAt)} に統合`)}</small>}
        </div>
        {mergedAt && (
          <PersonAction
            person={person}
            does={["unmergePerson", id]}
            id={`unmerge-${id}`}
            needs={["identity:merge"]}
            look="quiet"
            label={t("Undo the merge", "統合を解除")}
            verb={t("Undo the merge", "統合を解除")}
            fields={[]}
            submit={(_, common) => unmerge({ ...common, personId: id })}
          >
            <p>
              {t(
                "This record becomes a person of its own again, with its identifiers and accounts.",
                "このレコードは、自身の識別子とアカウントを持つ別の人に戻ります。",
              )}
            </p>
          </PersonAction>
        )}
      </div>
      {below.length > 0 && (
        <ul>
          {below.map((one) => (
            <Branch key={one.id} person={person} record={one} />
          ))}
        </ul>
      )}
    </li>
  );
}

export function Records({ person }: { readonly person: Person }): ReactElement {
  const { may } = useSession();
  const [, go] = useLocation();
  const likely = useData(
    LIKELY,
    { id: person.id, minScore: REVIEW_SCORE },
    { enabled: may("identity:list") && !person.erasedAt },
  );
  const others = likely.data?.duplicateCandidates.nodes.flatMap(({ persons }) =>
    persons.filter(({ id }) => id !== person.id),
  );
  const root = person.records?.find(({ id }) => id === person.id);
  const compare = may("identity:merge") && !person.erasedAt && (
    <Action
      id="compare"
      needs={["identity:list", "identity:names"]}
      label={t("Merge with…", "他の人と統合…")}
      verb={t("Compare", "比較する")}
      fields={[
        {
          name: "other",
          label: t("The other person", "相手"),
          required: true,
          control: (control) => <PersonPicker control={control} except={person.id} />,
        },
      ]}
      submit={async ({ other }) => void go(pairPath(person.id, other))}
    />
  );
  return (
    <Card title={t("Records", "レコードと統合")} actions={compare}>
      <ul className="merge-tree">{root && <Branch person={person} record={root} />}</ul>
      {others?.map((other) => (
        <Notice key={other.id} tone="warn">
          <span>
            {t("May be the same person: ", "同一人物の可能性: ")}
            <Link href={pairPath(person.id, other.id)}>{nameOf(other)}</Link>
          </span>
        </Notice>
      ))}
    </Card>
  );
}
