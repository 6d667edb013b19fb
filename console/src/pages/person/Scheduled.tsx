import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { SettableStatus } from "../../generated/graphql";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { type Option, useSession } from "../../lib/session";
import { settings } from "../../lib/settings";
import { dayOrNull, instantOf } from "../../lib/time";
import { statusOptions } from "../../lib/words";
import { Card } from "../../ui/parts";
import { ChangeTable } from "../Schedule";
import { PersonAction } from "./PersonAction";
import type { Person } from "./person";

const SCHEDULE = graphql(
  `mutation Schedule($input: SchedulePersonChangeInput!) { result: schedulePersonChange(input: $input) { ...Changed } }`,
);

export function Scheduled({ person }: { readonly person: Person }): ReactElement {
  const { realmOptions, bondOptions } = useSession();
  const orStays = (options: readonly Option[]): Option[] => [["", t("No change", "変更しない")], ...options];
  const schedule = (
    <PersonAction
      person={person}
      does={["schedulePersonChange"]}
      id="schedule"
      askAgain={({ at }) =>
        dayOrNull(at.slice(0, 10)) &&
        instantOf(at) <= new Date().toISOString() &&
        t(
          "That time has passed, so the change is made at once. Is that right?",
          "過去の日時のため、すぐに反映されます。よろしいですか？",
        )
      }
      label={t("Schedule a change", "変更を予約")}
      fields={[
        { name: "at", kind: "datetime-local", label: t("When", "日時"), required: true, hint: settings.timeZone },
        { name: "status", label: t("Status", "状態"), options: orStays(statusOptions()) },
        { name: "realmKey", label: t("Realm", "村"), options: orStays(realmOptions) },
        { name: "bondCode", label: t("Bond", "絆"), options: orStays(bondOptions) },
      ]}
      submit={({ at, status, realmKey, bondCode }, common) =>
        change(SCHEDULE, {
          ...common,
          personId: person.id,
          at: instantOf(at),
          status: (status as SettableStatus) || null,
          realmKey: realmKey || null,
          bondCode: bondCode || null,
        })
      }
    />
  );
  return (
    <Card title={t("Changes to come", "予定")} actions={schedule}>
      <ChangeTable changes={person.scheduledChanges ?? []} />
    </Card>
  );
}
