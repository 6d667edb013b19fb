// Reads the scheduled changes that a caller may see.

import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Person } from "../../core/model.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import { ownedBy, PERSON_KEYS, personOf } from "../../core/read/sql.js";
import { inRealms, type OwnTable, perSight, type Visible, visibleTo } from "../../core/read/visibility.js";
import { queryOne, rowsByKey } from "../../db/sql.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { CHANGE_COLUMNS, ONLY_STOPS, positionOf, type ScheduledChange } from "./store.js";

/** Whether its author was confined to none but the caller's realms. True for any unconfined caller. */
export function isByOwnRealms({ realms }: Visible): string {
  return realms ? `coalesce(to_jsonb(${realms}) @> (change.author -> 'realmKeys'), false)` : "true";
}

/** A realm sees what others have scheduled only while the person lives in it, as it does their bond. */
export function isOwn(visible: Visible): string {
  return `${visible("change")} and ${inRealms(visible, "array[change.belongs_to]")}
    and (${isByOwnRealms(visible)} or ${inRealms(visible, "array[identity.person_realm(change.principal_id)]")})`;
}

export const CHANGES: OwnTable = {
  name: "scheduled_change",
  isOwn: (visible) => inRealms(visible, "array[item.belongs_to]"),
};

export function everyChange(visible: Visible): string {
  return `identity.scheduled_change change where ${isOwn(visible)} and exists (select from ${personOf(visible, "change.principal_id")} offset 0)`;
}

const OF_PERSONS = perSight(
  "scheduled-changes",
  (
    visible,
  ) => `select key.n::int, ${CHANGE_COLUMNS} from ${PERSON_KEYS}, ${ownedBy(visible, "key.id", CHANGES, "change")}
    where ${isOwn(visible)} order by ${positionOf("change")}`,
);

export const loadChanges = perRequest(async ({ store, caller }, ids: readonly string[]) =>
  rowsByKey(ids.length, await store.sql.query<ScheduledChange & { n: number }>(...OF_PERSONS(caller, [ids]))),
);

/** It needs a scope even of a token's own person, who may not have been told yet. */
export const changesOf = operation(
  "identity:read",
  async (reader: Reader, person: Person): Promise<ScheduledChange[]> =>
    person.listing ? [] : loadChanges(reader, person.canonicalId),
);

/** Of the changes that these keys have scheduled: how many fail without the key, and how many apply all the same. */
export const countChangesBy = operation("operator", ({ hub }: Acting<Storage>, keyIds: readonly string[]) =>
  queryOne<Record<"failing" | "applying", number>>(
    hub.database.sql,
    `select (count(*) filter (where not ${ONLY_STOPS}))::int as failing, (count(*) filter (where ${ONLY_STOPS}))::int as applying
     from identity.scheduled_change change where failure is null and author ->> 'keyId' = any ($1)`,
    [keyIds],
  ),
);

/** Soonest first. A cursor holds its position, because its change may be applied and gone by the next page. */
export const listChanges = operation(
  "identity:list",
  async (reader: Reader, request: PageRequest): Promise<Page<ScheduledChange>> => {
    const position = request.after?.split("_") ?? [null, null, null];
    const [at, createdAt, id, ...rest] = position;
    if (
      request.after != null &&
      !(
        [at, createdAt].every((time) => /^(-\d{1,17}|\d{1,18})$/.test(time ?? "")) &&
        isUuid(id ?? "") &&
        rest.length === 0
      )
    ) {
      throw badCursor("after");
    }
    const micros = (column: string): string => `(extract(epoch from change.${column}) * 1000000)::bigint`;
    const time = (value: string): string => `timestamptz 'epoch' + (${value} || ' microseconds')::interval`;
    const page = `select ${CHANGE_COLUMNS}, concat_ws('_', ${micros("at")}, ${micros("created_at")}, change_id) as cursor
    from ${everyChange(visibleTo(reader.caller))} and ($3::uuid is null or (${positionOf("change")}) > (${time("$1")}, ${time("$2")}, $3))
    order by ${positionOf("change")} limit ${checkPageSize(request.first, "first") + 1}`;
    const rows = await reader.search((sql) => sql.query<ScheduledChange & { cursor: string }>(page, position));
    return forwardPage(rows, request, (row) => row.cursor);
  },
);
