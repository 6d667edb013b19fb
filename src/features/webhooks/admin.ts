// What an operator does to one endpoint.
import { randomUUID } from "node:crypto";
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { lineageFeedHead } from "../../core/read/feed.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { isUuid } from "../../kernel/person-id.js";
import { cursorOf } from "./cursor.js";
import { type Failure, senderFor } from "./send.js";
import type { Endpoint, WebhookHub } from "./settings.js";

/** With neither, the cursor stays where it is. */
export interface ReplayFrom {
  /** An event's id. */
  readonly after?: string | undefined;
  readonly since?: Instant | undefined;
}

const BEFORE_INSTANT = `select coalesce(min(position) - 1, (select max(position) from identity.feed), 0) as position
  from identity.feed join identity.lineage_event using (principal_id, seq, zone) where at >= $1`;

function getEndpoint({ settings }: WebhookHub, name: string): Endpoint {
  const endpoint = settings.webhooks?.find((one) => one.name === name);
  if (endpoint) return endpoint;
  throw new Refusal("NOT_FOUND", "No [[webhooks]] in identity-hub.toml has that name.");
}

async function positionOf(sql: Sql, { after, since }: ReplayFrom): Promise<string | null> {
  if (after === undefined && since === undefined) return null;
  const statement = after === undefined ? BEFORE_INSTANT : "select position from identity.feed where event_id = $1";
  const isWellFormed = after === undefined || isUuid(after);
  const [row] = isWellFormed ? await sql.query<{ position: string }>(statement, [after ?? since]) : [];
  if (row) return row.position;
  throw new Refusal("NOT_FOUND", "No event has that id.");
}

/** Sends a message about nobody, and leaves the cursor alone. Null if it was taken. */
export const testWebhook = operation(
  "operator",
  ({ hub }: Acting<WebhookHub>, name: string): Promise<Failure | null> => {
    const send = senderFor(getEndpoint(hub, name), hub.settings.env);
    return send({ id: randomUUID(), type: "webhook_test", at: new Date().toISOString(), personId: null, payload: {} });
  },
);

/** Moves the cursor, and ends any pause. A server does the sending. */
export const replayWebhook = operation(
  "operator",
  async (acting: Acting<WebhookHub>, name: string, from: ReplayFrom): Promise<void> => {
    const { database } = acting.hub;
    getEndpoint(acting.hub, name);
    // This gives every committed event its position.
    await lineageFeedHead(acting);
    const position = await positionOf(database.sql, from);
    await cursorOf(name).start(acting);
    await database.transaction(async ({ sql }) => {
      await sql.query(
        `update identity.webhook_cursor set position = coalesce($2, position), failures = 0, failure = null, retry_at = null where name = $1`,
        [name, position],
      );
      await recordAct(acting, "webhook_replay", { name, ...from }, sql);
    });
  },
);
