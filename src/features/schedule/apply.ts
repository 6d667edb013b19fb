import { type Standing, setStanding } from "../../core/commands/standing.js";
import type { Hub } from "../../core/hub.js";
import type { Draft } from "../../core/write/draft.js";
import { writeEach } from "../../core/write/engine.js";
import { Refusal } from "../../kernel/errors.js";
import { authorOf, type Claim, type DueChange, drain } from "./due.js";
import { deleteChanges, markFailed } from "./store.js";

function decide(draft: Draft, { recordId, status, realmKey, bondCode }: DueChange): void {
  const { canonical } = draft.get(recordId, "personId").person;
  if (canonical.status === "blocked" && status !== null && status !== "blocked") {
    throw new Refusal("STATUS_CONFLICT", "The person is blocked, and a scheduled change cannot lift a block.");
  }
  const given = Object.entries({ status, realmKey, bondCode }).filter(([, value]) => value !== null);
  setStanding(draft, recordId, Object.fromEntries(given) as Standing);
}

/** Applies the due changes that mutations scheduled, each under its author's saved rights. */
export async function applyDueChanges(hub: Hub, signal?: AbortSignal): Promise<number> {
  const isDue = "select from identity.scheduled_change where failure is null and at <= $1 and source is null limit 1";
  if ((await hub.database.sql.query(isDue, [new Date(hub.clock.now())])).length === 0) return 0;
  const applyBatch = (claim: Claim): Promise<void> =>
    hub.database.transaction(async (transaction) => {
      const { sql } = transaction;
      const changes = await claim(sql);
      const requests = changes.map((change) => ({
        caller: authorOf(change),
        command: {
          concerns: { ids: [change.recordId] },
          reason: change.reason,
          scheduled: change,
          decide: (draft: Draft) => decide(draft, change),
        },
      }));
      const refusals = await writeEach(hub, transaction, requests);
      await deleteChanges(
        sql,
        changes.filter((_, place) => !refusals[place]),
      );
      for (const [place, change] of changes.entries())
        if (refusals[place]) await markFailed(sql, change, refusals[place]);
    });
  return drain(hub, applyBatch, signal);
}
