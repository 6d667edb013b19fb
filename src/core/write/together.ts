import type { Sql } from "../../db/sql.js";
import { HubError } from "../../kernel/errors.js";
import type { Caller } from "../access/caller.js";
import type { Hub } from "../hub.js";
import { type Decided, statementFor } from "./apply.js";
import { Draft } from "./draft.js";
import type { Command } from "./engine.js";
import { load } from "./load.js";

export interface Errand {
  readonly caller: Caller;
  /** It may not merge, unmerge or erase, because no feature's hook is run. */
  readonly command: Pick<Command<unknown>, "concerns" | "reason" | "decide">;
}

/**
 * Writes many callers' commands in an open transaction, which holds the locks of their people. No two may concern one
 * person. Gives each command's refusal, or null.
 */
export async function writeTogether(hub: Hub, sql: Sql, errands: readonly Errand[]): Promise<(HubError | null)[]> {
  const sightOf = ({ caller }: Errand): string => `${caller.clearance} ${caller.realmKeys}`;
  const refusals = new Map<Errand, HubError>();
  const writes: Decided[] = [];
  for (const [sight, { caller }] of new Map(errands.map((errand) => [sightOf(errand), errand]))) {
    const alike = errands.filter((errand) => sightOf(errand) === sight);
    const loaded = await load(
      hub,
      sql,
      caller,
      alike.map(({ command }) => command.concerns),
    );
    for (const errand of alike) {
      const draft = new Draft(hub, loaded, errand.caller);
      try {
        errand.command.decide(draft, undefined);
        if (draft.changes.count > 0) writes.push({ draft, reason: errand.command.reason ?? null, via: undefined });
      } catch (error) {
        if (!(error instanceof HubError)) throw error;
        refusals.set(errand, error);
      }
    }
  }
  // A merge may have come between choosing the errands and locking their people.
  const recordIds = writes.flatMap(({ draft }) => [...draft.persons.keys()]);
  if (new Set(recordIds).size < recordIds.length) throw new Error("Two commands concern one person.");
  if (writes.length > 0) await sql.query(...statementFor(hub, writes, null));
  return errands.map((errand) => refusals.get(errand) ?? null);
}
