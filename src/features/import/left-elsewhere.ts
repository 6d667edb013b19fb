// Leavers that something other than a file tells of, under the same votes and the same brake.
import type { Acting } from "../../core/hub.js";
import type { Draft } from "../../core/write/draft.js";
import { type Command, write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import { SetupError } from "../../kernel/errors.js";
import { brake } from "./guards.js";
import { absentRow, bearsOnLeaving, loadVotes, settleStatuses, type Votes } from "./leavers.js";
import { loadStates, lockImports, type RowState, saveStates } from "./row-state.js";
import { IMPORT, Run } from "./run.js";
import { findKnown } from "./withdraw.js";

export interface Settled {
  readonly deactivated: number;
  readonly reactivated: number;
  readonly warnings: readonly string[];
}

async function planLeavers(
  sql: Sql,
  source: string,
  hasLeft: ReadonlyMap<string, boolean>,
  force: boolean,
): Promise<Command<[Settled, RowState[]], Votes>> {
  await lockImports(sql);
  const states = await loadStates(sql, source);
  const rows = [...hasLeft].map(([id, left]) => (left ? absentRow(id) : { row: 0, id }));
  const list = { headers: {}, warnings: [], rows };
  const due = rows.filter((row) => {
    const state = states.get(row.id);
    return state ? bearsOnLeaving(row, state, list) : row.left;
  });
  const links = due.map(({ id }) => ({ channel: source, externalId: id }));
  const personsIn = (draft: Draft): PersonState[] => links.flatMap((link) => draft.linkHolder(link)?.person ?? []);
  return {
    concerns: { links },
    via: IMPORT,
    facts: (_, draft) => loadVotes(sql, personsIn(draft)),
    decide(draft, votes) {
      const run = new Run(draft, list, source, states);
      for (const row of due) findKnown(run, row);
      settleStatuses(run, votes);
      const updates = run.updates();
      const [braked] = brake(run, updates, rows.filter(({ id }) => !states.get(id)?.hasLeft).length);
      if (braked && !force) throw new SetupError(`Nobody was deactivated. ${braked.message}`);
      const count = (status: string): number => updates.filter(({ to }) => to === status).length;
      const warnings = run.warnings.map(({ message }) => message);
      return [{ deactivated: count("inactive"), reactivated: count("active"), warnings }, run.statesToSave()];
    },
    save: (_, [, toSave]) => saveStates(sql, toSave),
  };
}

/** `hasLeft` covers the ids of the provider `source` that are linked. Those who have not left have no vote. */
export async function settleLeavers(
  acting: Acting,
  source: string,
  hasLeft: ReadonlyMap<string, boolean>,
  force: boolean,
): Promise<Settled> {
  return (await write(acting, (sql) => planLeavers(sql, source, hasLeft, force)))[0];
}
