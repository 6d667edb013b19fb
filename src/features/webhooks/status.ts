import { Authenticator } from "../../core/access/authenticator.js";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { findProgress, GONE, nextEvent, readerOf } from "./cursor.js";
import type { WebhookHub } from "./settings.js";

export interface WebhookStatus {
  readonly name: string;
  readonly state: "OK" | "FAILING" | "GONE" | "NO_KEY" | "NOT_STARTED";
  /** The age of the oldest event that waits. */
  readonly lagSeconds: number;
  readonly nextEventId: string | null;
  readonly deliveredAt: Instant | null;
  readonly failures: number;
  readonly failure: string | null;
  readonly retryAt: Instant | null;
}

/** It comes from the database, so every server gives the same. */
export const listWebhooks = operation("operator", ({ hub, caller }: Acting<WebhookHub>): Promise<WebhookStatus[]> => {
  const keys = new Authenticator(hub);
  const statuses = (hub.settings.webhooks ?? []).map(async (endpoint): Promise<WebhookStatus> => {
    const cursor = await findProgress(hub.database.sql, endpoint.name);
    const reader = await readerOf(keys, endpoint);
    // Without a key, any event may be one that waits.
    const next = cursor && (await nextEvent(hub, reader ?? caller, endpoint.name));
    const { failures = 0, failure = null } = cursor ?? {};
    const progress = !cursor ? "NOT_STARTED" : failures > 0 && next ? "FAILING" : "OK";
    return {
      name: endpoint.name,
      state: failure === GONE ? "GONE" : reader ? progress : "NO_KEY",
      lagSeconds: next ? Math.max(0, Math.floor((hub.clock.now() - Date.parse(next.at)) / 1000)) : 0,
      nextEventId: next?.id ?? null,
      deliveredAt: cursor?.deliveredAt?.toISOString() ?? null,
      failures,
      failure,
      retryAt: cursor?.retryAt?.toISOString() ?? null,
    };
  });
  return Promise.all(statuses);
});
