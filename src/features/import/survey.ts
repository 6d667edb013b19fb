// Sorts a file's rows by what the source said last time, before anyone is loaded.

import type { Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { onDay } from "./dated-rows.js";
import { type ErasedRow, findErasedRows } from "./erased-rows.js";
import { absentRow, bearsOnLeaving } from "./leavers.js";
import type { Change } from "./report.js";
import { loadStates, type StoredState, saysSomethingNew } from "./row-state.js";
import { findSource, type Source } from "./saved-sources.js";
import type { StaffList, StaffRow } from "./staff-list.js";
import { repeatedEmails } from "./withdraw.js";

/** What holds for one run only, and is never saved. */
export interface RunFlags {
  readonly dryRun?: boolean;
  readonly complete?: boolean;
  readonly force?: boolean;
  /** Makes a warning of the brake. Unlike `force`, it passes nothing else. */
  readonly passBrake?: boolean;
  readonly move?: boolean;
  /** Known ids that now stand for someone else. */
  readonly newPerson?: readonly string[];
  /** Known ids whose new name is the same person's. */
  readonly samePerson?: readonly string[];
  /** The day from which the list holds. */
  readonly effective?: Day;
  /** Gets what the run would change, before anything is written. It may throw, to stop the run. */
  readonly onPlan?: ((changes: readonly Change[]) => void) | undefined;
  readonly onProgress?: (done: number, total: number) => void;
}

export interface Survey {
  /** With its rows as of the day. `filed` has each as the file has it, where that differs. */
  readonly list: StaffList;
  readonly filed: ReadonlyMap<StaffRow, StaffRow>;
  readonly states: ReadonlyMap<string, StoredState>;
  /** The rows that may change something. The others' people are neither loaded nor locked. */
  readonly due: readonly StaffRow[];
  /** A row for each known id that the file lacks, and that had not left. */
  readonly missing: readonly StaffRow[];
  /** By each id of --new-person: a row in which its earlier holder leaves. `states` has theirs under that row's id. */
  readonly retired: ReadonlyMap<string, StaffRow>;
  /** Known rows whose people are in another realm. They are looked for only with --move or a new realm. */
  readonly elsewhere: ReadonlySet<StaffRow>;
  readonly erased: readonly ErasedRow[];
}

/** `linkIds` limits it to those rows of the source. */
export async function survey(
  sql: Sql,
  file: StaffList,
  source: Source,
  { move, force, newPerson = [] }: RunFlags,
  day: Day,
  linkIds?: readonly string[],
): Promise<Survey> {
  const checksRealms = move || (await findSource(sql, source.name))?.realmKey !== source.realmKey;
  const states = await loadStates(sql, source.name, checksRealms, linkIds);
  const retired = new Map<string, StaffRow>();
  for (const row of file.rows.filter(({ id }) => newPerson.includes(id))) {
    const state = states.get(row.id);
    // A row that says nothing new has been given to its new person already.
    if (!state || !(saysSomethingNew(row, state) || (state.hasLeft && row.left === false && !row.joined))) continue;
    // No id in a file has a line break.
    const leaving = { ...absentRow(`${row.id}\n`), email: null, login: null, leaves: null };
    retired.set(row.id, leaving);
    states.set(leaving.id, state).delete(row.id);
  }
  const filed = new Map<StaffRow, StaffRow>();
  const rows = file.rows.map((given) => {
    // An id that was stored with a spreadsheet's apostrophe in front is still that row's.
    const row = !states.has(given.id) && states.has(`'${given.id}`) ? { ...given, id: `'${given.id}` } : given;
    const dated = onDay(row, states.get(row.id), day, file);
    if (dated !== row) filed.set(dated, row);
    return dated;
  });
  const list = { ...file, rows };

  const listed = new Set(rows.map(({ id }) => id));
  const newIds = [...listed].filter((id) => !states.has(id));
  const erased = linkIds && force ? [] : await findErasedRows(sql, source.name, newIds);
  const skipped = new Set(force ? [] : erased.map(({ id }) => id));
  const repeated = repeatedEmails(rows);
  const elsewhere = new Set<StaffRow>();

  const due = rows.filter((row) => {
    const state = states.get(row.id);
    if (state === undefined) return !skipped.has(row.id);
    if (checksRealms && !(row.left ?? state.hasLeft) && state.person?.realmKey !== source.realmKey) elsewhere.add(row);
    if (move && elsewhere.has(row)) return true;
    return saysSomethingNew(row, state) || bearsOnLeaving(row, state, list) || repeated.has(row.email ?? "");
  });
  const missing = [...states].flatMap(([id, { hasLeft }]) =>
    listed.has(id) || hasLeft || retired.has(id.trimEnd()) ? [] : absentRow(id),
  );
  return { list, filed, states, due, missing, retired, elsewhere, erased };
}
