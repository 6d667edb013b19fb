import type { Author } from "../../core/access/author.js";
import type { Hub } from "../../core/hub.js";
import { type Command, write } from "../../core/write/engine.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { authorOf, type Claim, type DueChange, deleteChanges, drain } from "../schedule/index.js";
import { commandFor, type Facts, type Planned } from "./plan.js";
import { DatedPlan } from "./plan-dates.js";
import { Rejected } from "./report.js";
import { lockImports } from "./row-state.js";
import { findSource, type Source } from "./saved-sources.js";
import type { StaffRow } from "./staff-list.js";
import { survey } from "./survey.js";

/** The brake has had its say when the file was imported. */
const FLAGS = { force: true };

/** Of a row whose author's rights have ended, only the leaving counts. */
function rowOf(change: DueChange): StaffRow {
  const given: StaffRow = JSON.parse(change.row);
  return change.lapse === null ? given : { row: given.row, id: given.id, left: true };
}

function importRowsBy(author: Author, hub: Hub, name: string, signal?: AbortSignal): Promise<number> {
  const acting = { hub, caller: authorOf({ author }) };

  async function plan(sql: Sql, claim: Claim): Promise<Command<Planned, Facts>> {
    await lockImports(sql);
    const changes = await claim(sql);
    await deleteChanges(sql, changes);
    const source = (await findSource(sql, name)) as Source;
    const linkIds = changes.map((change) => change.linkId);
    const rows = changes.map(rowOf);
    const file = { rows, headers: {}, ignored: [], warnings: [], digest: "" };
    const all = await survey(sql, file, source, FLAGS, hub.clock.today(), linkIds);
    // A row whose id has been unlinked since is nobody's.
    const surveyed = { ...all, due: all.due.filter(({ id }) => all.states.has(id)) };
    return commandFor(sql, {
      source,
      flags: FLAGS,
      surveyed,
      dated: await DatedPlan.load(acting, sql, source, surveyed, FLAGS, linkIds),
    });
  }
  const importBatch = (claim: Claim): Promise<unknown> =>
    write(acting, (sql) => plan(sql, claim)).catch((error: unknown) => {
      // Its message would quote the row.
      throw error instanceof Rejected
        ? new Refusal("INVALID_INPUT", "The row no longer fits the hub. Import the file again to see why.")
        : error;
    });
  return drain(hub, { source: name, author }, importBatch, signal);
}

/** Imports the rows of a source whose day has come, each as its author and under the same rules as a file: votes, blocks and returning leavers. */
export async function importDueRows(hub: Hub, name: string, signal?: AbortSignal): Promise<number> {
  const authors = await hub.database.sql.query<{ author: Author }>(
    "select distinct author from identity.scheduled_change where source = $1 and failure is null and at <= $2",
    [name, new Date(hub.clock.now())],
  );
  let done = 0;
  for (const { author } of authors) done += await importRowsBy(author, hub, name, signal);
  return done;
}
