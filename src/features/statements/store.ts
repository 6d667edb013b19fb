// Reads and writes what settling rests on, and what it keeps in step.
import { newAuthor, rightsOf } from "../../core/access/author.js";
import type { TypedEvent } from "../../core/events.js";
import type { Acting } from "../../core/hub.js";
import type { TableName } from "../../core/personal-data.js";
import { replay } from "../../core/read/replay.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { getRealm, type Registry } from "../../core/registry/registry.js";
import type { PersonState } from "../../core/write/state.js";
import { instant, rowsByKey, type Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { POST_COLUMNS, type PostState } from "../organisation/index.js";
import type { ManagerFrom } from "./coming.js";
import type { Decision, SourceFacts, Standing, Statement } from "./model.js";
import type { KnownUnit } from "./posts.js";
import type { Attribute } from "./settle.js";

export interface Listed {
  readonly id: string;
  readonly recordId: string;
  readonly at: string;
  readonly status: string | null;
  readonly source: string;
  readonly words: string;
  readonly hasFailed: boolean;
}

/** One person's rows. */
export interface Stored {
  statements: Statement[];
  decisions: Decision[];
  posts: PostState[];
  attributes: Attribute[];
  managers: ManagerFrom[];
  listed: Listed[];
}

const ROWS_PER_STATEMENT = 5_000;
/** For how many of a source's runs a statement keeps what it was before. */
export const UNDOABLE_RUNS = 10;

const STATEMENT_COLUMNS = `s.link_id as "linkId", s.principal_id as "recordId", s.zone, s.source, says, later, gave, due_on::text as "dueOn"`;

const ofRecords = (table: TableName, alias: string): string =>
  `unnest($1::uuid[]) asked, ${rowsOf(EVERYTHING, table, alias, `${alias}.principal_id = asked`)}`;

const READS: Readonly<Record<keyof Stored, string>> = {
  statements: `select ${STATEMENT_COLUMNS} from ${ofRecords("statement", "s")}`,
  decisions: `select decision_id as id, principal_id as "recordId", field, value, against, realm_key as "realmKey", merged_id as "mergedId"
    from ${ofRecords("decision", "d")} order by at`,
  posts: `select ${POST_COLUMNS} from ${ofRecords("org_post", "post")} where not isempty(days)`,
  attributes: `select principal_id as "recordId", realm_key as "realmKey", key, value, rank from ${ofRecords("attribute", "a")}`,
  managers: `select principal_id as "recordId", realm_key as "realmKey", from_day::text as day, manager_id as "managerId"
    from ${ofRecords("org_manager", "m")} order by from_day`,
  listed: `select change_id as id, principal_id as "recordId", ${instant("at")} as at, status, source, words, failure is not null as "hasFailed"
    from ${ofRecords("scheduled_change", "c")} where source is not null`,
};
const READ_ALL = `select ${Object.entries(READS).map(([name, read]) => `array_to_json(array(select to_json(item) from (${read}) item)) as ${name}`)}`;

export function nothingStored(): Stored {
  return { statements: [], decisions: [], posts: [], attributes: [], managers: [], listed: [] };
}

export async function inBatches<Item>(items: readonly Item[], run: (some: Item[]) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT)
    await run(items.slice(start, start + ROWS_PER_STATEMENT));
}

/** By the id of each record of these people. The records of one person share their rows. */
export async function loadStored(sql: Sql, persons: readonly (readonly string[])[]): Promise<Map<string, Stored>> {
  const stored = new Map<string, Stored>();
  for (const ids of persons) {
    const rows = nothingStored();
    for (const id of ids) stored.set(id, rows);
  }
  await inBatches(persons, async (some) => {
    const [found] = await sql.query<Stored>({ name: "statements", text: READ_ALL }, [some.flat()]);
    for (const [kind, rows] of Object.entries(found ?? {}))
      for (const row of rows) stored.get(row.recordId)?.[kind as keyof Stored].push(row);
  });
  return stored;
}

export function jobOf(source: Standing & { readonly name: string; readonly independent: boolean }): string {
  return source.independent ? source.name : `${source.realmKey} ${source.bondCode}`;
}

export async function loadSources(sql: Sql): Promise<SourceFacts> {
  const sources = await sql.query<Parameters<typeof jobOf>[0]>(
    `select name, realm_key as "realmKey", bond_code as "bondCode", independent from identity.source order by created_at, name`,
  );
  return new Map(sources.map((source, age) => [source.name, { job: jobOf(source), age }]));
}

export async function loadUnits(sql: Sql, ids: readonly string[], today: Day): Promise<Map<string, KnownUnit>> {
  const text = `select unit_id as id, unit.realm_key as "realmKey", name, first_day::text as "from", last_day::text as "to"
    from identity.org_unit unit join identity.org_unit_version using (unit_id) where unit_id = any ($1) and days @> $2::date`;
  const units = ids.length > 0 ? await sql.query<KnownUnit & { id: string }>(text, [[...new Set(ids)], today]) : [];
  return new Map(units.map((unit) => [unit.id, unit]));
}

/** For each person: where the canonical record last was in the external zone, or else where a record that was merged into it is. */
export async function loadHomes(
  sql: Sql,
  persons: readonly PersonState[],
  registry: Registry,
): Promise<(Standing | undefined)[]> {
  if (persons.length === 0) return [];
  const rows = await sql.query<TypedEvent & { n: number }>(
    `select n::int, event_type as type, payload from unnest($1::uuid[]) with ordinality key (id, n),
       ${rowsOf(EVERYTHING, "lineage_event", "e", "e.principal_id = key.id")} order by seq`,
    [persons.map((person) => person.canonical.id)],
  );
  return rowsByKey(persons.length, rows).map((events, place) => {
    const { canonical, records } = persons[place] as PersonState;
    const move = events.findLastIndex(
      (event) => event.type === "realm_move" && getRealm(registry, event.payload.from).zone === "external",
    );
    const merged = records.findLast((record) => record.zone === "external" && record.statusBeforeMerge === "active");
    const home = move < 0 ? merged : replay(events.slice(0, move));
    return home && home.realmKey !== canonical.realmKey
      ? { realmKey: home.realmKey, bondCode: home.bondCode }
      : undefined;
  });
}

/** `undo` is what it was before a run. One that is restated outside of a run forgets its past, so that no undo overwrites that. */
export type ToSave = Statement & { readonly undo?: object | undefined; readonly isRestated?: boolean };

/** Only a statement with something to come needs its author, whose rights may end before then. */
const SAVE = `insert into identity.statement as s (link_id, principal_id, zone, source, says, later, gave, due_on, author, earlier)
  select "linkId", "recordId", zone, source, says, later, gave, "dueOn", case when "isRestated" and "dueOn" is not null then ${newAuthor("$2")} end,
    case when undo is not null then jsonb_build_array(undo) when "isRestated" then '[null]' else '[]' end
  from json_to_recordset($1) given ("linkId" uuid, "recordId" uuid, zone text, source text, says jsonb, later jsonb, gave jsonb, "dueOn" date,
    "isRestated" boolean, undo jsonb)
  on conflict (link_id, zone) do update set (says, later, gave, due_on) = (excluded.says, excluded.later, excluded.gave, excluded.due_on),
    author = coalesce(excluded.author, s.author), earlier = case when excluded.earlier = '[null]' then '[]'
      when jsonb_array_length(s.earlier || excluded.earlier) > ${UNDOABLE_RUNS} then (s.earlier - 0) || excluded.earlier else s.earlier || excluded.earlier end`;

export function saveStatements({ caller }: Acting, sql: Sql, statements: readonly ToSave[]): Promise<void> {
  return inBatches(statements, (some) => sql.query(SAVE, [JSON.stringify(some), rightsOf(caller)]));
}

export async function saveDecisions(sql: Sql, added: readonly Decision[], dropped: readonly Decision[]): Promise<void> {
  await inBatches(dropped, (some) =>
    sql.query("delete from identity.decision where decision_id = any ($1)", [some.map(({ id }) => id)]),
  );
  const insert = `insert into identity.decision (decision_id, principal_id, field, value, against, realm_key, merged_id, actor, reason)
    select id, "recordId", field, value, against, "realmKey", "mergedId", (select identity.writer('actor')), coalesce(reason, (select identity.writer('reason')))
    from json_to_recordset($1) given (id uuid, "recordId" uuid, field text, value text, against jsonb, "realmKey" text, "mergedId" uuid, reason text)`;
  await inBatches(added, (some) => sql.query(insert, [JSON.stringify(some)]));
}

/** A null value deletes the attribute. */
export function saveAttributes(
  sql: Sql,
  attributes: readonly (Omit<Attribute, "value"> & { value: string | null })[],
): Promise<void> {
  const given = `json_to_recordset($1) given ("recordId" uuid, "realmKey" text, key text, value text, rank smallint)`;
  return inBatches(attributes, async (some) => {
    const [gone, kept] = [some.filter(({ value }) => value === null), some.filter(({ value }) => value !== null)];
    if (gone.length > 0)
      await sql.query(
        `delete from identity.attribute where principal_id = any ($2) and (principal_id, realm_key, key) in (select "recordId", "realmKey", key from ${given})`,
        [JSON.stringify(gone), gone.map(({ recordId }) => recordId)],
      );
    await sql.query(
      `insert into identity.attribute (principal_id, realm_key, key, value, rank, zone)
       select given.*, (select zone from identity.realm where key = "realmKey") from ${given}
       on conflict (principal_id, realm_key, key, zone) do update set value = excluded.value, rank = excluded.rank`,
      [JSON.stringify(kept)],
    );
  });
}

/** Replaces these records' rows from today on. */
export async function saveManagers(
  sql: Sql,
  recordIds: readonly string[],
  rows: readonly ManagerFrom[],
  today: Day,
): Promise<void> {
  await inBatches(recordIds, (ids) =>
    sql.query("delete from identity.org_manager where principal_id = any ($1) and from_day >= $2", [ids, today]),
  );
  const insert = `insert into identity.org_manager select * from json_to_recordset($1) given ("recordId" uuid, "realmKey" text, day date, "managerId" uuid)`;
  await inBatches(rows, (some) => sql.query(insert, [JSON.stringify(some)]));
}

/** One source's writer runs at a time, so that the statements stay as it has read them. */
export async function lockStatements(sql: Sql): Promise<void> {
  await sql.query("select pg_advisory_xact_lock(hashtext('identity.import'))");
}
