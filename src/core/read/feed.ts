import { queryOne, type Sql } from "../../db/sql.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import { eventColumns, type LineageEvent } from "./lineage.js";
import { rowsOf } from "./sql.js";
import { inAnyRealm, inRealms, isAboutKnown, perSight, type Visible } from "./visibility.js";

// A cursor names a position by its event's id. The number itself would tell an external caller how much it cannot
// see, and after a restore from an older backup it would silently mean another event.
const START = "00000000-0000-0000-0000-000000000000";

const FEED_SCOPES = ["identity:list", "identity:bind"] as const;

const POSITION = perSight(
  "feed-position",
  (visible) => `select position from identity.feed where event_id = $1 and ${visible("feed")}`,
);

/** The caller's rows of the feed, as `feed`: the first `limit` of those past a position, or the last. */
function entries(visible: Visible, after: string, order: "asc" | "desc", limit: string): string {
  const first = (column: string): string => `order by ${column} ${order} limit ${limit}`;
  if (!visible.realms)
    return `(select * from identity.feed where position > ${after} and ${visible("feed")} ${first("position")}) feed`;
  return `(select distinct feed.* from unnest(${visible.realms}) own_key, lateral (
      select feed.* from identity.realm_feed heard, ${rowsOf(visible, "feed", "feed", "feed.position = heard.position")}, ${eventOf(visible)}
      where heard.realm_key = own_key and heard.position > ${after}
        and (${inRealms(visible, "e.realm_keys")} or identity.is_news_to_all(e.event_type)) and ${isAboutKnown(visible, "e")}
        and (e.event_type <> 'realm_move' or ${inRealms(visible, "e.realm_keys || array[e.payload ->> 'from', e.payload ->> 'to']")})
      ${first("heard.position")}) feed ${first("position")}) feed`;
}

function eventOf(visible: Visible): string {
  return rowsOf(
    inAnyRealm(visible),
    "lineage_event",
    "e",
    "(e.principal_id, e.seq, e.zone) = (feed.principal_id, feed.seq, feed.zone)",
  );
}

const HEAD = perSight("feed-head", (visible) => `select event_id as id from ${entries(visible, "0", "desc", "1")}`);

const PAGE = perSight(
  "feed-page",
  (visible) =>
    `select ${eventColumns(visible)} from ${entries(visible, "$1", "asc", "$2")}, ${eventOf(visible)} order by position`,
);

/** Gives some committed events their positions. True if more are waiting. */
async function publish(sql: Sql): Promise<boolean> {
  return (await queryOne<{ more: boolean }>(sql, { name: "publish", text: "select identity.publish_feed() as more" }))
    .more;
}

export const lineageFeed = operation(
  FEED_SCOPES,
  async ({ hub, caller }: Acting, request: PageRequest): Promise<Page<LineageEvent>> => {
    const { sql } = hub.database;
    const size = checkPageSize(request.first, "first");
    const after = request.after ?? START;
    if (!isUuid(after)) throw badCursor("after");
    const [from] =
      after === START ? [{ position: "0" }] : await sql.query<{ position: string }>(...POSITION(caller, [after]));
    if (from === undefined) throw badCursor("after");

    for (;;) {
      const more = await publish(sql);
      const events = await sql.query<LineageEvent>(...PAGE(caller, [from.position, size + 1]));
      if (more && events.length <= size) continue;
      const page = forwardPage(events, request, (event) => event.id);
      await hub.logRead(
        { hub, caller },
        "history",
        page.nodes.map((event) => event.personId),
      );
      return { ...page, pageInfo: { ...page.pageInfo, endCursor: page.pageInfo.endCursor ?? after } };
    }
  },
);

export const lineageFeedHead = operation(FEED_SCOPES, async ({ hub, caller }: Acting): Promise<string> => {
  const { sql } = hub.database;
  for (let more = true; more; ) more = await publish(sql);
  const [last] = await sql.query<{ id: string }>(...HEAD(caller));
  return last?.id ?? START;
});
