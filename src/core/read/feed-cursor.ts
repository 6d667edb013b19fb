// The one way to follow the feed with a stored cursor: a row of the follower's own table, with a column `position`.
import pg from "pg";
import type { Sql } from "../../db/sql.js";
import type { Acting } from "../hub.js";
import type { TableName } from "../personal-data.js";
import { lineageFeed, lineageFeedHead } from "./feed.js";
import type { LineageEvent } from "./lineage.js";
import { visibleTo } from "./visibility.js";

const POSITION_OF_EVENT = "coalesce((select position from identity.feed where event_id = $2), 0)";

/** The records `id` of the event of the row `item`. A merge and an unmerge are about both sides. */
const PARTIES = `lateral (select related_id from identity.lineage_event e where (e.principal_id, e.seq, e.zone) = (item.principal_id, item.seq, item.zone) offset 0) e,
  unnest(array_remove(array[item.principal_id, e.related_id], null)) id`;

export class FeedCursor {
  constructor(
    private readonly table: TableName,
    private readonly keyColumn: string,
    private readonly key: string,
  ) {}

  /** Puts a cursor that has no position at the feed's head, or after the event `eventId`. */
  async start(acting: Acting, eventId?: string): Promise<void> {
    await acting.hub.database.sql.query(
      `insert into identity.${this.table} as own (${this.keyColumn}, position) values ($1, ${POSITION_OF_EVENT})
       on conflict (${this.keyColumn}) do update set position = excluded.position where own.position is null`,
      [this.key, eventId ?? (await lineageFeedHead(acting))],
    );
  }

  /** The next events that the caller may see, and the position that they follow. Null if it has not started. */
  async read(acting: Acting, first: number): Promise<{ position: string; events: readonly LineageEvent[] } | null> {
    // The feed takes as its cursor only an event within the caller's clearance, and another caller may have moved this one.
    const [at] = await acting.hub.database.sql.query<{ position: string; after: string | null }>(
      {
        name: `cursor ${this.table} ${acting.caller.clearance}`,
        text: `select position, (select event_id from identity.feed where position <= own.position and ${visibleTo(acting.caller)("feed")}
                         order by position desc limit 1) as after
       from identity.${this.table} own where ${this.keyColumn} = $1 and position is not null`,
      },
      [this.key],
    );
    return at ? { position: at.position, events: (await lineageFeed(acting, { first, after: at.after })).nodes } : null;
  }

  /** SQL for whether there is any event after it. One that has not started is before the first. */
  isBehind(): string {
    return `(exists (select from identity.feed_queue) or (select max(position) from identity.feed) > ${this.position()})`;
  }

  /** SQL for the records that the events after it are about. */
  unreadRecords(): string {
    const unread = `select principal_id, seq, zone from identity.feed where position > ${this.position()}
      union all select principal_id, seq, zone from identity.feed_queue`;
    return `select id from (${unread}) item, ${PARTIES}`;
  }

  /**
   * For a follower that needs only to know who has changed: moves it past some events, and gives their records.
   * A record that has a later event is null, as it will come again.
   */
  async takeRecords(sql: Sql, first: number): Promise<(string | null)[]> {
    const rows = await sql.query<{ id: string | null }>(
      `with item as (select * from identity.feed where position > ${this.position()} order by position limit ${first}),
         moved as (insert into identity.${this.table} (${this.keyColumn}, position) select $1, max(position) from item having count(*) > 0
           on conflict (${this.keyColumn}) do update set position = excluded.position)
       select case when id <> item.principal_id or item.seq = (select chain_length from identity.principal where principal_id = id) then id end as id
       from item, ${PARTIES}`,
      [this.key],
    );
    return rows.map(({ id }) => id);
  }

  private position(): string {
    return `coalesce((select position from identity.${this.table} where ${this.keyColumn} = ${pg.escapeLiteral(this.key)}), 0)`;
  }

  /** Moves it past an event and gives the new position, unless someone has moved it from `position` meanwhile. `also` sets more columns. */
  async advance(
    sql: Sql,
    position: string,
    eventId: string,
    also = "",
    values: unknown[] = [],
  ): Promise<string | undefined> {
    const [moved] = await sql.query<{ position: string }>(
      {
        name: `advance ${this.table} ${values.length}`,
        text: `update identity.${this.table} set position = ${POSITION_OF_EVENT}${also && `, ${also}`}
       where ${this.keyColumn} = $1 and position = $3 returning position`,
      },
      [this.key, eventId, position, ...values],
    );
    return moved?.position;
  }
}
