// Reads units. Whoever may see a realm sees its units.

import { operation } from "../../core/access/gate.js";
import { BY_ID } from "../../core/access/names-scope.js";
import type { HubPerson } from "../../core/model.js";
import type { Shelf } from "../../core/read/memory.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import type { PersonPage } from "../../core/read/search.js";
import { personColumns, personOf, personsAmong, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING, perSight, realmsInSight, type Visible, visibleTo } from "../../core/read/visibility.js";
import { getRealm } from "../../core/registry/registry.js";
import { queryOne, rowsByKey } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { badCursor, checkKeyCount, checkPageSize, forwardPage, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText, requiredText } from "../../kernel/text.js";
import { statusOn } from "../schedule/index.js";
import { asKnown } from "./future.js";

export interface Unit {
  readonly id: string;
  readonly code: string;
  readonly realmKey: string;
  readonly from: Day | null;
  readonly to: Day | null;
}

export interface UnitOnDay extends Unit {
  readonly day: Day;
  readonly name: string;
  readonly parentId: string | null;
  /** Canonical ids, whatever the caller may see. The one who began last comes first. */
  readonly headIds: readonly string[];
  /** The same, with those who are not active. */
  readonly appointedIds: readonly string[];
}

export interface On {
  readonly on?: Day | null;
}

/** A unit and the units above it, nearest first. Empty where the caller may not see it. */
type Line = readonly UnitOnDay[];

const UNIT_COLUMNS = `unit.unit_id as id, unit.code, unit.realm_key as "realmKey", unit.first_day::text as "from", unit.last_day::text as "to"`;

export function getUnitCode(code: string, field: string): string {
  return requiredText(code, limits.identifierLength, [field]).trim();
}

export function inSight(visible: Visible, alias: string): string {
  return `${alias}.realm_key = any (array(select key from ${realmsInSight(visible)}))`;
}

/** SQL for the ids of the units that `ids` selects, and of those below them on a day. */
export function unitsBelow(ids: string, day: string): string {
  return `with recursive below (id) as (
      ${ids} union select unit_id from below, ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.parent_id = below.id")} where days @> ${day})
    select id from below`;
}

function isOpen(day: string): string {
  return `daterange(unit.first_day, unit.last_day, '[]') @> ${day}`;
}

/** Someone who is not active counts on past days only. On a later day, it is the status that they will have. */
export function counts(day: string, today: string): string {
  return `(case when ${day} > ${today} then ${statusOn(day)} else canonical.status end = 'active' or ${day} < ${today})`;
}

const LINES = perSight(
  "unit-lines",
  (visible) => `with recursive line (id, day) as (
      select * from unnest($1::uuid[], $2::date[])
      union select parent_id, day from line, ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.unit_id = line.id")}
      where days @> day and parent_id is not null
    )
    select day::text, ${UNIT_COLUMNS}, name, parent_id as "parentId", heads.* from line, lateral (
        select coalesce(array_agg(record.canonical_id::text order by post.first_day desc nulls last, post.post_id) filter (where ${counts("day", "$3::date")}), '{}') as "headIds",
          coalesce(array_agg(record.canonical_id::text), '{}') as "appointedIds"
        from ${rowsOf(EVERYTHING, "org_post", "post", "post.unit_id = line.id and is_head and days @> day and coalesce(head_from <= day, true)")},
          ${personOf(EVERYTHING, "post.principal_id")}) heads,
      ${rowsOf(EVERYTHING, "org_unit", "unit", "unit.unit_id = line.id")},
      ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.unit_id = line.id")}
    where version.days @> day and ${inSight(visible, "unit")}`,
);

type LineKey = readonly [id: string, day: Day, isToday: boolean];

/** On another day, whether a head counts depends on which day today is. */
const LINES_SHELF: Shelf<LineKey, UnitOnDay[]> = {
  keyOf: ([id, day, isToday]) => (isToday ? id + day : null),
  ownersOf: (line) => (line.length > 0 ? line.flatMap(({ id, appointedIds }) => [id, ...appointedIds]) : null),
};

async function readLines({ store, caller, today }: Reader, keys: readonly LineKey[]): Promise<UnitOnDay[][]> {
  const rows = await store.sql.query<UnitOnDay>(
    ...LINES(caller, [keys.map(([id]) => id), keys.map(([, day]) => day), today]),
  );
  const units = new Map(rows.map((row) => [row.id + row.day, row]));
  return keys.map(([id, day]) => {
    const line: UnitOnDay[] = [];
    for (let unit = units.get(id + day); unit && !line.includes(unit); unit = units.get(unit.parentId + day))
      line.push(unit);
    return line;
  });
}

const lineOf = perRequest(async (reader, keys: readonly (readonly [id: string, day: Day])[]): Promise<Line[]> => {
  const asked = keys.map(([id, day]): LineKey => [id, day, day === reader.today]);
  const lines = await reader.store.recall(LINES_SHELF, asked, (some) => readLines(reader, some));
  // A line ends below a unit that the caller may not know of yet.
  return lines.map((line) => asKnown(reader, line).filter(({ id }, at) => id === line[at]?.id));
});

const CHILDREN = perSight(
  "unit-children",
  (visible) => `select key.n::int, ${UNIT_COLUMNS} from unnest($1::uuid[], $2::date[]) with ordinality key (id, day, n),
      ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.parent_id = key.id")},
      ${rowsOf(EVERYTHING, "org_unit", "unit", "unit.unit_id = version.unit_id")}
    where version.days @> key.day and ${isOpen("key.day")} and ${inSight(visible, "unit")} order by unit.code collate "C"`,
);

export const childrenOf = perRequest(async (reader, keys: readonly (readonly [id: string, day: Day])[]) => {
  const values = [keys.map(([id]) => id), keys.map(([, day]) => day)];
  const rows = await reader.store.sql.query<Unit & { n: number }>(...CHILDREN(reader.caller, values));
  return rowsByKey(keys.length, asKnown(reader, rows));
});

/** The answer's `id` is the one asked for, letter for letter, as a gateway needs. */
export async function findUnitById(reader: Reader, id: unknown): Promise<Unit | null> {
  if (typeof id !== "string" || !isUuid(id)) throw new Refusal("INVALID_INPUT", "A unit's id is a UUID.", ["id"]);
  const [unit] = await lineOf(reader, [id.toLowerCase(), reader.today]);
  return unit ? { ...unit, id } : null;
}

export function lineOn(reader: Reader, { id }: Pick<Unit, "id">, { on }: On): Promise<Line> {
  return lineOf(reader, [id.toLowerCase(), on ?? reader.today]);
}

export function unitNameOn(reader: Reader, unit: Unit & Partial<UnitOnDay>, on: On): string | Promise<string> {
  if (unit.name !== undefined && unit.day === (on.on ?? reader.today)) return unit.name;
  return lineOn(reader, unit, on).then(([first]) => (first as UnitOnDay).name);
}

export const headOf = operation(BY_ID, async (reader: Reader, unit: Unit, on: On): Promise<HubPerson | null> => {
  const [headId] = (await lineOn(reader, unit, on))[0]?.headIds ?? [];
  return headId ? reader.canonicalById(headId) : null;
});

export interface UnitSearch extends On {
  readonly realmKey?: string | null;
  readonly text?: string | null;
  readonly topOnly?: boolean;
  readonly first?: number | null;
}

export const listUnits = operation("identity:read", async (reader: Reader, search: UnitSearch) => {
  const { realmKey, on, topOnly = false, first } = search;
  const key = realmKey == null ? null : getRealm(await reader.registry(), realmKey, ["realmKey"]).key;
  const text = optionalText(search.text, limits.nameLength, ["text"])?.trim() ?? "";
  const folded = (value: string): string => `lower(normalize(${value}, nfkc))`;
  return reader.store.sql.query<Unit>(
    `select ${UNIT_COLUMNS} from identity.org_unit unit, ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.unit_id = unit.unit_id")}
     where ${inSight(visibleTo(reader.caller), "unit")} and ($1::text is null or unit.realm_key = $1) and ${isOpen("$2::date")}
       and version.days @> $2::date and (not $3 or parent_id is null) and strpos(${folded("name || chr(10) || code")}, ${folded("$4")}) > 0
     order by unit.realm_key, code collate "C" limit $5`,
    [key, on ?? reader.today, topOnly, text, first == null ? null : checkPageSize(first, "first")],
  );
});

export const unitsByIds = operation(BY_ID, (reader: Reader, { ids }: { readonly ids: readonly string[] }) =>
  Promise.all(checkKeyCount(ids, "ids").map((id) => (isUuid(id) ? findUnitById(reader, id) : null))),
);

/** Whether or not it is open today. */
export const findUnit = operation("identity:read", async (reader: Reader, asked: Pick<Unit, "realmKey" | "code">) => {
  const realm = (await reader.registry()).realms.find(({ key }) => key === asked.realmKey);
  const [unit] = await reader.store.sql.query<Unit>(
    `select ${UNIT_COLUMNS} from identity.org_unit unit where realm_key = $1 and code = $2`,
    [realm?.key, getUnitCode(asked.code, "code")],
  );
  return unit ?? null;
});

/** Each person once, in the order of their ids. */
export const listMembers = operation(
  "identity:list",
  async (
    reader: Reader,
    unit: Unit,
    request: On & PageRequest & { readonly withChildren: boolean },
  ): Promise<PersonPage> => {
    const size = checkPageSize(request.first, "first");
    if (request.after != null && !isUuid(request.after)) throw badCursor("after");
    const visible = visibleTo(reader.caller);
    const holders = `select principal_id from identity.org_post
      where unit_id = any (array(${unitsBelow("select $1::uuid", "case when $2 then $3::date end")})) and days @> $3::date`;
    const members = personsAmong(visible, holders, counts("$3::date", "$4::date"));
    const values = [unit.id, request.withChildren, request.on ?? reader.today, reader.today];
    const page = `select ${personColumns("canonical", visible)} from (
      ${members} and ($5::uuid is null or id > $5) order by id limit ${size + 1}) member_of, ${personOf(visible, "member_of.id")} order by member_of.id`;
    const rows = await reader.search((sql) => sql.query<HubPerson>(page, [...values, request.after]));
    const count = `select count(*)::int from (${members}) member`;
    return {
      ...forwardPage(rows, request, (person) => person.id),
      count: async () => (await reader.search((sql) => queryOne<{ count: number }>(sql, count, values))).count,
    };
  },
);
