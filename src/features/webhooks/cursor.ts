// Where an endpoint stands in the feed, and how its deliveries are going.
import type { Authenticator } from "../../core/access/authenticator.js";
import type { Caller } from "../../core/access/caller.js";
import { denial } from "../../core/access/gate.js";
import type { Hub } from "../../core/hub.js";
import { lineageFeed } from "../../core/read/feed.js";
import { FeedCursor } from "../../core/read/feed-cursor.js";
import type { LineageEvent } from "../../core/read/lineage.js";
import type { Sql } from "../../db/sql.js";
import type { Endpoint } from "./settings.js";

/** The answer with which an endpoint says that it wants no more. */
export const GONE = "HTTP_410";

export interface Progress {
  readonly deliveredAt: Date | null;
  readonly failures: number;
  readonly failure: string | null;
  readonly retryAt: Date | null;
}

export function cursorOf(name: string): FeedCursor {
  return new FeedCursor("webhook_cursor", "name", name);
}

export async function findProgress(sql: Sql, name: string): Promise<Progress | undefined> {
  const text = `select delivered_at as "deliveredAt", failures, failure, retry_at as "retryAt" from identity.webhook_cursor where name = $1`;
  return (await sql.query<Progress>({ name: "webhook", text }, [name]))[0];
}

/** Null while no key of the endpoint's name works and may read the feed. */
export async function readerOf(keys: Authenticator, endpoint: Endpoint): Promise<Caller | null> {
  const caller = await keys.keyNamed(endpoint.key);
  return caller && denial(caller, lineageFeed.need) === null ? caller : null;
}

/** Only a look, which sends nothing and so is not among the key's logged reads. */
export async function nextEvent(hub: Hub, caller: Caller, name: string): Promise<LineageEvent | undefined> {
  return (await cursorOf(name).read({ hub, caller: { ...caller, logsReads: false } }, 1))?.events[0];
}
