import { operation } from "../../core/access/gate.js";
import { actAs } from "../../core/access/writer.js";
import type { Acting } from "../../core/hub.js";
import { setToday } from "./post-book.js";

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
