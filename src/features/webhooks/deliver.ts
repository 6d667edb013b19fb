// Posts the feed to each endpoint, in order and at least once. Each is a job of its own.
import { Authenticator } from "../../core/access/authenticator.js";
import type { Caller } from "../../core/access/caller.js";
import { eventPayloads } from "../../core/events.js";
import type { Acting } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import { backoffMs } from "../../kernel/backoff.js";
import { SetupError } from "../../kernel/errors.js";
import { cursorOf, findProgress, GONE, nextEvent, type Progress, readerOf } from "./cursor.js";
import { type Failure, type Send, senderFor } from "./send.js";
import type { Endpoint, WebhookHub } from "./settings.js";

const PAGE_SIZE = 100;
/** No request starts later than this after its key was checked. */
const PAGE_MS = 2_000;
const LONGEST_BACKOFF_MS = 300_000;
const DELIVERED = "delivered_at = coalesce($4, delivered_at), failures = 0, failure = null, retry_at = null";
/** It changes nothing once a replay has moved the cursor. */
const FAIL = `update identity.webhook_cursor set failures = failures + 1, failure = $3, retry_at = $4 where name = $1 and position = $2`;

class Delivery implements Job {
  readonly name: string;
  readonly everyMs = 500;
  /** So that a new endpoint has its cursor before anything changes. */
  readonly beforeServing = true;
  private readonly keys: Authenticator;
  private readonly send: Send;
  private isStarted = false;
  private lacksKey = false;

  constructor(
    private readonly acting: Acting<WebhookHub>,
    private readonly endpoint: Endpoint,
  ) {
    this.name = `webhook ${endpoint.name}`;
    this.keys = new Authenticator(acting.hub);
    this.send = senderFor(endpoint, acting.hub.settings.env);
  }

  async aloneWhen(): Promise<boolean> {
    const { acting, endpoint } = this;
    if (!this.isStarted) {
      await cursorOf(endpoint.name).start(acting);
      this.isStarted = true;
      return false;
    }
    const due = await this.due();
    return due !== null && (await nextEvent(acting.hub, due.caller, endpoint.name)) !== undefined;
  }

  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted && (await this.sendPage(stop)));
  }

  private async due(): Promise<(Progress & { readonly caller: Caller }) | null> {
    const { database, clock, log } = this.acting.hub;
    const { endpoint } = this;
    const progress = await findProgress(database.sql, endpoint.name);
    if (!progress || progress.failure === GONE || Number(progress.retryAt) > clock.now()) return null;
    const caller = await readerOf(this.keys, endpoint);
    if (!caller && !this.lacksKey)
      log.warn({ webhook: endpoint.name }, "a webhook waits for a key that may read the feed");
    this.lacksKey = !caller;
    return caller && { ...progress, caller };
  }

  /** True if more may be waiting. The cursor is stored after each request, so a crash repeats one event at most. */
  private async sendPage(signal: AbortSignal): Promise<boolean> {
    const { hub } = this.acting;
    const { name, types } = this.endpoint;
    const deadline = performance.now() + PAGE_MS;
    const [cursor, due] = [cursorOf(name), await this.due()];
    const page = due && (await cursor.read({ hub, caller: due.caller }, due.failures > 0 ? 1 : PAGE_SIZE));
    if (!due || !page) return false;
    let position: string | undefined = page.position;
    const wanted = page.events.map(({ type }) => types?.includes(type) ?? true);
    for (const [index, event] of page.events.entries()) {
      // A run of unwanted events is passed in one step.
      if (!wanted[index] && wanted[index + 1] === false) continue;
      const failure = wanted[index] ? await this.send(event, signal) : null;
      if (failure) return this.pause(position, due, failure).then(() => false);
      if (due.failures > 0) hub.log.info({ webhook: name }, "a webhook delivers again");
      const deliveredAt = wanted[index] ? new Date(hub.clock.now()) : null;
      position = await cursor.advance(hub.database.sql, position, event.id, DELIVERED, [deliveredAt]);
      if (position === undefined || performance.now() > deadline) break;
    }
    return page.events.length > 0;
  }

  private async pause(position: string, { failures, failure }: Progress, { code, pauseMs }: Failure): Promise<void> {
    const { database, clock, log } = this.acting.hub;
    const waitMs = Math.max(backoffMs(failures + 1, LONGEST_BACKOFF_MS), pauseMs ?? 0);
    const retryAt = code === GONE ? null : new Date(clock.now() + waitMs);
    await database.sql.query(FAIL, [this.endpoint.name, position, code, retryAt]);
    if (code !== failure) log.warn({ webhook: this.endpoint.name, failure: code, retryAt }, "a webhook failed");
  }
}

/** Refuses a missing secret, and a type that no event has. */
export function deliveryJobs(acting: Acting<WebhookHub>): Job[] {
  const known = Object.keys(eventPayloads(acting.hub.features)).sort();
  return (acting.hub.settings.webhooks ?? []).map((endpoint) => {
    const unknown = endpoint.types?.find((type) => !known.includes(type));
    if (unknown === undefined) return new Delivery(acting, endpoint);
    throw new SetupError(`The webhook ${endpoint.name} asks for "${unknown}", but the types are ${known.join(", ")}.`);
  });
}
