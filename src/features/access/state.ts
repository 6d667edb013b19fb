// Keeps what is due stored, and tells of each change that a rule or an exception makes to it.
import { actAs } from "../../core/access/writer.js";
import type { Acting } from "../../core/hub.js";
import { FeedCursor } from "../../core/read/feed-cursor.js";
import { ownedBy, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";
import { unitsBelow } from "../organisation/index.js";
import { DUE, hasRules, isPending } from "./due.js";

/** People, so that none is locked for long. */
const AT_ONCE = 2_000;
const CURSOR = new FeedCursor("access_cursor", "name", "due");

/** These records, and the canonical ones of their people. */
const withCanonicals = (ids: string): string =>
  `select distinct unnest(array[record.principal_id, record.canonical_id]) as id from (${ids}) asked (id),
    ${rowsOf(EVERYTHING, "principal", "record", "record.principal_id = asked.id")}`;

/** The records whose stored row may be out of date. */
export const BEHIND = withCanonicals(
  `${CURSOR.unreadRecords()} union all select principal_id from identity.access_todo`,
);

/** The rows that are not stored as they should be. A change of realm or status has its own event, unless a rule or an exception bears on it. */
export const differing = (ids: string, ruled: string): string => {
  const isOwn = `changed.service = any (${ruled}) or ${hasRules("changed.service")} or ${hasRules("changed.service", "stored.realm_key")}
    or exists (select from ${ownedBy(EVERYTHING, "canonical.principal_id", "access_exception", "x")} where x.service = changed.service)`;
  const lacking = (all: string, others: string): string =>
    `array(select service from (select unnest(${all}) except select unnest(${others})) changed (service)
      where canonical.status <> 'merged' and canonical.erased_at is null and (${isOwn}) order by 1)`;
  return `select person.id, canonical.current_realm_key as "realmKey", fresh.*,
      ${lacking("fresh.services", "stored.services")} as added, ${lacking("stored.services", "fresh.services")} as removed
    from (${ids}) person (id) cross join ${rowsOf(EVERYTHING, "identity_hub", "canonical", "canonical.principal_id = person.id")}
      left join ${rowsOf(EVERYTHING, "access_state", "stored", "stored.principal_id = person.id")} on true,
      lateral (select array(select wanted ${DUE} order by wanted) as services, canonical.status <> 'merged' and ${isPending(EVERYTHING)} as pending offset 0) fresh
    where (fresh.services, fresh.pending) <> (coalesce(stored.services, '{}'), coalesce(stored.pending, false)) or stored.realm_key <> canonical.current_realm_key`;
};

const DIFFERING = { name: "access-differing", text: differing(withCanonicals("select unnest($1::uuid[])"), "$2") };
const STORE = {
  name: "access-store",
  text: `insert into identity.access_state ${DIFFERING.text} on conflict (principal_id) do update
    set (realm_key, services, pending, added, removed) = (excluded.realm_key, excluded.services, excluded.pending, excluded.added, excluded.removed)`,
};

const LOCK = "select identity.lock_persons($1)";
/** Whoever is busy is noted for later. */
const TRY_LOCK = `with busy as (select id from unnest($1::uuid[]) id where not identity.try_lock_person(id)),
    noted as (insert into identity.access_todo select id, service from busy, unnest($2::text[] || '{""}') service on conflict do nothing)
  select id from busy`;

/**
 * In a transaction. `ruled` are services whose last rule may just have gone. Only those whose row changes are locked.
 * Gives the number that it passed over, which it does only where it may not wait.
 */
export async function refresh(
  sql: Sql,
  recordIds: readonly string[],
  ruled: readonly string[] = [],
  waits = true,
): Promise<number> {
  const idsOf = async (...query: Parameters<Sql["query"]>): Promise<string[]> =>
    (await sql.query<{ id: string }>(...query)).map(({ id }) => id);
  let passedOver = 0;
  for (let start = 0; start < recordIds.length; start += AT_ONCE) {
    const ids = await idsOf(DIFFERING, [recordIds.slice(start, start + AT_ONCE), ruled]);
    if (ids.length === 0) continue;
    const busy = new Set(waits ? await sql.query(LOCK, [ids]).then(() => []) : await idsOf(TRY_LOCK, [ids, ruled]));
    await sql.query(STORE, [ids.filter((id) => !busy.has(id)), ruled]);
    passedOver += busy.size;
  }
  return passedOver;
}

const TODAYS_UNITS = `array(${unitsBelow("select jsonb_array_elements_text(rule.unit_ids)::uuid", "$1::date")} order by 1)`;
const HAS_MOVED = `rule.unit_ids is not null and all_unit_ids is distinct from ${TODAYS_UNITS}`;
const HAS_RUN_OUT = "until < $1 and ended_at is null";

/** Exceptions run out and units move with no event, so this notes whom they bear on. */
export async function followDay(sql: Sql, today: string): Promise<void> {
  await sql.query(
    `with ended as (update identity.access_exception set ended_at = clock_timestamp() where ${HAS_RUN_OUT} returning principal_id),
       moved as (update identity.access_rule rule set all_unit_ids = ${TODAYS_UNITS} where ${HAS_MOVED} returning rule_id, all_unit_ids)
     insert into identity.access_todo select principal_id from ended union
     select post.principal_id from moved join identity.access_rule was using (rule_id), unnest(moved.all_unit_ids || was.all_unit_ids) unit (id),
       ${rowsOf(EVERYTHING, "org_post", "post", "post.unit_id = unit.id and not post.ended")}
     where (unit.id = any (moved.all_unit_ids)) <> (unit.id = any (was.all_unit_ids)) on conflict do nothing`,
    [today],
  );
}

export async function lockAccess(sql: Sql): Promise<void> {
  await sql.query("select pg_advisory_xact_lock(hashtext('identity.access'))");
}

const IS_BEHIND = {
  name: "access-behind",
  text: `select where ${CURSOR.isBehind()} or exists (select from identity.access_todo)
    or exists (select from identity.access_exception where ${HAS_RUN_OUT}) or exists (select from identity.access_rule rule where ${HAS_MOVED})`,
};
const TAKE = `delete from identity.access_todo where principal_id = any (array(select principal_id from identity.access_todo order by 1 limit ${AT_ONCE}))
  returning principal_id as id, service`;

/**
 * Works off all that is behind, some people at a time. Writers that go on meanwhile do not keep it for ever.
 * The job, which gives `stop`, waits for nobody.
 */
export async function catchUp(acting: Acting, stop?: AbortSignal): Promise<void> {
  const { database, clock } = acting.hub;
  if ((await database.sql.query(IS_BEHIND, [clock.today()])).length === 0) return;
  for (let more = true; more && !stop?.aborted; ) {
    await database.sql.query("select identity.publish_feed()");
    more = await database.writes.transaction(async ({ sql }) => {
      await lockAccess(sql);
      await actAs(sql, acting);
      await followDay(sql, clock.today());
      const todo = await sql.query<Record<"id" | "service", string>>(TAKE);
      const fromFeed = todo.length < AT_ONCE ? await CURSOR.takeRecords(sql, 4 * AT_ONCE) : [];
      const ids = [...new Set([...todo.map(({ id }) => id), ...fromFeed])].filter((id) => id !== null);
      const passedOver = await refresh(sql, ids, [...new Set(todo.map(({ service }) => service))], stop === undefined);
      return passedOver === 0 && (todo.length >= AT_ONCE || fromFeed.length >= 4 * AT_ONCE);
    }, []);
  }
}
