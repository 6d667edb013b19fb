// Takes the changes that are due, in a way that any number of servers can at once.
import { type Author, tokenNamespaces } from "../../core/access/author.js";
import type { Caller } from "../../core/access/caller.js";
import type { Hub } from "../../core/hub.js";
import { ownedBy } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { instant, type Sql } from "../../db/sql.js";
import { Refusal, Unavailable } from "../../kernel/errors.js";
import { describeFault } from "../../kernel/log.js";
import { CHANGE_COLUMNS, markFailed, ONLY_STOPS, positionOf, type ScheduledChange } from "./store.js";

export interface DueChange extends ScheduledChange {
  readonly day: string;
  readonly decidedAt: string;
  readonly reason: string | null;
  readonly author: Author;
  /** Why its author's rights have ended, if they have. */
  readonly lapse: string | null;
  readonly onlyStops: boolean;
}

/**
 * Locks some due changes, and their people, until the transaction ends. Its caller has to delete them or mark them as failed.
 * It leaves out, and marks as failed, those that their authors may no longer make.
 */
export type Claim = (sql: Sql) => Promise<DueChange[]>;

const BATCH = 500;
const CANONICAL_ID = "(select canonical_id from identity.principal where principal_id = change.principal_id)";

const AUTHORS_ID = `(select person_id from identity.token_actor token,
  identity.token_holder(subject, change.author ->> 'clearance', $3, $4) where token.actor = change.author ->> 'actor' limit 1)`;

function hasEarlierChange(canonicalId: string): string {
  return `exists (select from ${ownedBy(EVERYTHING, canonicalId, "scheduled_change", "earlier")}
    where earlier.failure is null and (${positionOf("earlier")}) < (${positionOf("change")}))`;
}

/**
 * Only a person's first change that is still to come, so that theirs are applied in order. A change also waits for the
 * earlier changes to its author, which may end their rights.
 */
const CLAIM = `select ${CHANGE_COLUMNS}, due_on::text as day, ${instant("created_at")} as "decidedAt", reason, author, ${ONLY_STOPS} as "onlyStops",
    identity.lapse_of(author, greatest(at, now()), $3, $4) as lapse
  from (
    select * from identity.scheduled_change change
    where failure is null and at <= $1 and source is null
    order by ${positionOf("change")} offset 0 for update skip locked
  ) change
  where case when ${hasEarlierChange(CANONICAL_ID)} then false
    when author ->> 'actor' like 'token:%' and ${hasEarlierChange(AUTHORS_ID)} then false
    else identity.try_lock_person(change.principal_id) end limit $2`;

export function authorOf({ author }: Pick<DueChange, "author">): Caller {
  return { ...author, credentialId: "schedule" };
}

/** Gives the others. */
async function failLapsed(sql: Sql, changes: readonly DueChange[]): Promise<DueChange[]> {
  const allowed: DueChange[] = [];
  for (const change of changes) {
    if (change.lapse === null || change.onlyStops) allowed.push(change);
    else await markFailed(sql, change, { code: "FORBIDDEN", message: change.lapse });
  }
  return allowed;
}

/** Runs `apply` until it can claim no more, and counts the changes. A batch that fails is halved, until the change at fault fails alone. */
export async function drain(
  hub: Hub,
  apply: (claim: Claim) => Promise<unknown>,
  signal?: AbortSignal,
): Promise<number> {
  let done = 0;
  for (let size = BATCH; !signal?.aborted; ) {
    let claimed: DueChange[] = [];
    try {
      await apply(async (sql) => {
        // A table that has just been filled has no statistics, and a sort of all that is due would come before each batch.
        await sql.query("set local enable_sort = off");
        const values = [new Date(hub.clock.now()), size];
        claimed = await sql.query<DueChange>(CLAIM, [...values, ...tokenNamespaces(hub)]);
        await sql.query("set local enable_sort = on");
        return failLapsed(sql, claimed);
      });
      if (claimed.length === 0) break;
      done += claimed.length;
      size = Math.min(BATCH, 2 * size);
    } catch (error) {
      const [first, second] = claimed;
      if (error instanceof Unavailable || !first) throw error;
      size = Math.ceil(claimed.length / 2);
      if (second) continue;
      hub.log.error({ fault: describeFault(error), changeId: first.id }, "a scheduled change failed");
      const failure =
        error instanceof Refusal
          ? error
          : { code: "INVALID_INPUT", message: "It could not be applied. The hub's log has more." };
      await markFailed(hub.database.sql, first, failure);
    }
  }
  return done;
}
