import { operation } from "../../core/access/gate.js";
import { actAs } from "../../core/access/writer.js";
import type { Acting } from "../../core/hub.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { lockOrganisation } from "./chart.js";
import { setToday } from "./post-book.js";
import { unitsBelow } from "./units.js";

/** Marks posts as started or ended, for which triggers write the events. A day's ends go before its starts. */
const ANNOUNCE = `update identity.org_post set started = true, ended = coalesce(least(last_day, leaves_on) < $1, false) where post_id = any (array(
    select post_id from (
      select * from identity.org_post where due_on <= $1 order by due_on, started desc offset 0 for no key update skip locked
    ) due where identity.try_lock_person(principal_id) limit 1000))
  returning 1`;

/** Writes the events of the posts that have begun or ended by today. */
export const announceDuePosts = operation("operator", async (acting: Acting, signal?: AbortSignal): Promise<void> => {
  const { database, clock } = acting.hub;
  const today = clock.today();
  let due = await database.sql.query("select from identity.org_post where due_on <= $1 order by due_on limit 1", [
    today,
  ]);
  while (due.length > 0 && !signal?.aborted) {
    due = await database.transaction(async ({ sql }) => {
      await actAs(sql, acting);
      await setToday(sql, today);
      return sql.query(ANNOUNCE, [today]);
    });
  }
});

const UNTOLD = `select unit_id, name, parent_id, name <> told_name as renamed, parent_id is distinct from told_parent_id as moved
  from identity.org_unit join identity.org_unit_version using (unit_id)
  where days @> $1::date and (name, parent_id) is distinct from (told_name, told_parent_id)`;

const NOTE = `with untold as materialized (${UNTOLD}),
  told as (update identity.org_unit unit set (told_name, told_parent_id) = (name, parent_id) from untold where unit.unit_id = untold.unit_id)
  insert into identity.org_news select distinct post.principal_id, untold.unit_id, renamed, moved
  from untold, lateral (${unitsBelow("select untold.unit_id", "$1::date")}) below,
    ${rowsOf(EVERYTHING, "org_post", "post", "post.unit_id = below.id and post.started and not post.ended")}
  where renamed is not null`;

/** A trigger writes the events. */
const TELL = `delete from identity.org_news where ctid = any (array(
  select ctid from (select ctid, * from identity.org_news offset 0 for update skip locked) news where identity.try_lock_person(principal_id) limit 1000)) returning 1`;

/** Once a unit's new name or parent holds, gives an event to everyone with a post in it or below it. */
export async function announceUnits(acting: Acting, signal?: AbortSignal): Promise<void> {
  const { database, clock } = acting.hub;
  const today = [clock.today()];
  if ((await database.sql.query(`${UNTOLD} limit 1`, today)).length > 0) {
    await database.transaction(({ sql }) => lockOrganisation(sql).then(() => sql.query(NOTE, today)));
  }
  let news = await database.sql.query("select from identity.org_news limit 1");
  while (news.length > 0 && !signal?.aborted) {
    news = await database.transaction(({ sql }) => actAs(sql, acting).then(() => sql.query(TELL)));
  }
}
