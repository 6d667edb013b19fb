// What has happened to a person since a form was begun.
import type { ReactElement, ReactNode } from "react";
import { t } from "../../lib/language";
import { showPeriod, showTime } from "../../lib/time";
import { exceptionText, postName } from "../../lib/words";
import { ChangeText } from "../Schedule";
import type { Person } from "./person";
import { Sentence } from "./sentences";
import { useKnown } from "./Timeline";

/** What can be added with no event, each under a key. */
function plansOf({ scheduledChanges = [], postsToCome = [], access = [] }: Person): [key: string, text: ReactNode][] {
  const scheduled = t("Scheduled: ", "予約: ");
  return [
    ...scheduledChanges.map((one): [string, ReactNode] => [
      one.id,
      <>
        {scheduled}
        {showTime(one.at)} · <ChangeText change={one} />
      </>,
    ]),
    ...postsToCome.map((post): [string, ReactNode] => [
      post.id,
      `${scheduled}${postName(post)} ${showPeriod(post.from, post.to)}`,
    ]),
    ...access.flatMap(({ service, exception }): [string, ReactNode][] =>
      exception ? [[exception.at, `${service}: ${exceptionText(exception)}`]] : [],
    ),
  ];
}

/** Names what is on the screen, with no personal data. */
export function markOf(person: Person): string {
  return [person.latest?.nodes.at(-1)?.id, ...plansOf(person).map(([key]) => key)].join(" ");
}

export function ChangesSince({ person, mark }: { readonly person: Person; readonly mark: string }): ReactElement {
  const [seen, all, plans] = [mark.split(" "), person.latest?.nodes ?? [], plansOf(person)];
  const events = all.slice(all.findIndex(({ id }) => seen.includes(id)) + 1);
  const known = useKnown(person, events);
  const isGone = (key: string): boolean => !plans.some(([own]) => own === key);
  return (
    <ul>
      {events.map((event) => (
        <li key={event.id}>
          <Sentence event={event} known={known} /> {event.reason && <q>{event.reason}</q>}{" "}
          <bdi>{event.actingUser ?? event.actor}</bdi>, {showTime(event.at)}
        </li>
      ))}
      {plans
        .filter(([key]) => !seen.includes(key))
        .map(([key, text]) => (
          <li key={key}>{text}</li>
        ))}
      {seen.slice(2).some(isGone) && (
        <li>
          {t(
            "Something that was planned or granted no longer stands.",
            "予定または個別設定が取り消されたか、終了しています。",
          )}
        </li>
      )}
    </ul>
  );
}
