import { type ReactElement, useEffect } from "react";
import { Link } from "wouter";
import { graphql } from "../../generated";
import type { EventFragment } from "../../generated/graphql";
import { pairPath } from "../../lib/address";
import { useData, usePages } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { endOf, showTime } from "../../lib/time";
import { Loaded } from "../../ui/Loaded";
import { Card, Empty } from "../../ui/parts";
import type { Person, Shown } from "./person";
import { type Known, Sentence } from "./sentences";

const EVENTS = graphql(`query Events($id: ID!, $cursor: String) {
  person(id: $id) { lineage(last: 25, before: $cursor) { nodes { ...Event } pageInfo { more: hasPreviousPage cursor: startCursor } } }
}`);
const KNOWN = graphql(`query Known($id: ID!, $personIds: [ID!]!, $unitIds: [ID!]!) {
  person(id: $id) { links(includeEnded: true) { id name: externalId } services(includeRevoked: true) { id name: serviceUid } }
  personsByIds(ids: $personIds) { id name: displayName }
  orgUnitsByIds(ids: $unitIds) { id name }
}`);

export function useKnown(person: Person, events: readonly EventFragment[]): Known {
  const idsIn = (...names: string[]): string[] => [
    ...new Set(events.flatMap(({ payload }) => names.flatMap((name) => (payload[name] as string | undefined) ?? []))),
  ];
  const { data } = useData(
    KNOWN,
    { id: person.id, personIds: idsIn("firstId", "secondId"), unitIds: idsIn("unitId") },
    { keep: true },
  );
  const own = (person.records ?? []).map(({ id }) => id);
  const others = data?.personsByIds?.filter((one) => !own.includes(one?.id ?? ""));
  const named = [data?.person?.links, data?.person?.services, others, data?.orgUnitsByIds].flatMap(
    (list) => list ?? [],
  );
  return new Map([
    ...named.flatMap((one) => (one ? [[one.id, one.name] as const] : [])),
    ...own.map((id) => [`own ${id}`, id] as const),
  ]);
}

export function Timeline({ person, day }: Shown): ReactElement {
  const { may } = useSession();
  const pages = usePages(
    EVENTS,
    { id: person.id },
    ({ person }) => person && { ...person.lineage, nodes: person.lineage.nodes.toReversed() },
  );
  const events = pages.data?.filter(({ at }) => day === null || at <= endOf(day)) ?? [];
  const known = useKnown(person, events);
  useEffect(() => {
    // The day that is shown may lie some pages back.
    if (events.length === 0 && !pages.isFetching && !pages.error) pages.more?.();
  });
  return (
    <Card
      title={t("History", "履歴")}
      actions={
        may("identity:audit") && <Link href={`/audit?person=${person.id}`}>{t("Who has read this?", "閲覧記録")}</Link>
      }
    >
      <Loaded from={pages}>
        {() => (
          <>
            {events.length === 0 && <Empty>{t("Nothing had happened yet.", "まだ履歴はありません。")}</Empty>}
            <ol className="timeline">
              {events.map((event) => (
                <li key={event.id}>
                  <Sentence event={event} known={known} />{" "}
                  {event.type === "mark_distinct" && may("identity:merge") && (
                    <Link href={pairPath(String(event.payload.firstId), String(event.payload.secondId))}>
                      {t("Review", "見直す")}
                    </Link>
                  )}
                  {event.reason && <q>{event.reason}</q>}
                  <small>
                    <time dateTime={event.at}>{showTime(event.at)}</time>{" "}
                    <bdi>{[event.actingUser, event.actor].filter(Boolean).join(" / ")}</bdi>
                  </small>
                </li>
              ))}
            </ol>
          </>
        )}
      </Loaded>
    </Card>
  );
}
