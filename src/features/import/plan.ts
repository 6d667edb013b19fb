// A whole staff list as one command of the write engine.
import type { Acting } from "../../core/hub.js";
import { getPlace, type Realm } from "../../core/registry/registry.js";
import type { Draft } from "../../core/write/draft.js";
import type { Command } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { forgetErasedRows } from "./erased-rows.js";
import { brake, checkIdColumn, checkLeadingZeros, checkNobodyIsSwapped } from "./guards.js";
import { loadVotes, settleStatuses, type Votes } from "./leavers.js";
import { DatedPlan } from "./plan-dates.js";
import { planEvidence } from "./plan-evidence.js";
import { moveRow, planEmailLink, planRow } from "./plan-row.js";
import { problem } from "./problems.js";
import { type Change, type Counts, finding, type ImportReport, Rejected } from "./report.js";
import { type Homes, loadHomes } from "./returning.js";
import { checkIdsAreNotReused, retire } from "./reused-ids.js";
import { loadGivenEmails, lockImports, type RowState, saveStates } from "./row-state.js";
import { IMPORT, Run } from "./run.js";
import { recordRun } from "./runs.js";
import { type Source, saveSource } from "./saved-sources.js";
import { checkSource } from "./source-name.js";
import type { StaffList, StaffRow } from "./staff-list.js";
import { type RunFlags, type Survey, survey } from "./survey.js";
import { findSharedEmails, withdraw } from "./withdraw.js";

export interface Planned {
  readonly report: ImportReport;
  readonly states: readonly RowState[];
  readonly realm: Realm;
}

/** One import, before anyone is loaded. */
export interface Job {
  readonly source: Source;
  readonly flags: RunFlags;
  readonly surveyed: Survey;
  readonly dated: DatedPlan;
  /** Other rows have been checked for a reused id already. */
  readonly isFile?: boolean;
}

export type Facts = readonly [Votes, Homes, givenEmails: ReadonlySet<string>];

function handlesOf(rows: readonly StaffRow[], channel: string, field: "id" | "email" | "login"): ChannelHandle[] {
  return rows.flatMap(({ [field]: externalId }) => (externalId ? { channel, externalId } : []));
}

function reportOf(
  run: Run,
  updates: readonly Change[],
  { list, missing, elsewhere, erased }: Survey,
  flags: RunFlags,
): ImportReport {
  const erasedIds = new Set(erased.map(({ id }) => id));
  const erasure = problem(flags.force ? "ERASED_RETURNS" : "ERASED_SKIPPED");
  for (const row of list.rows) if (erasedIds.has(row.id)) run.warn(row, "id", erasure);
  if (elsewhere.size > 0 && !flags.move) {
    run.warnings.push(finding(problem("STAY_BEHIND", { people: elsewhere.size })));
  }
  const byRow = (a: { row: number | null }, b: { row: number | null }): number => (a.row ?? 0) - (b.row ?? 0);
  const [created, updated] = [
    run.created.size,
    new Set(updates.flatMap(({ row, personId }) => (personId && row) ?? [])).size,
  ];
  const counts = { created, updated, unchanged: list.rows.length - created - updated, missing: missing.length };
  const changes = flags.dryRun || flags.onPlan ? [...updates, ...run.creations()].sort(byRow) : [];
  flags.onPlan?.(changes);
  return { ...counts, warnings: run.warnings.sort(byRow), errors: run.errors, ...(flags.dryRun && { changes }) };
}

function decideImport(
  draft: Draft,
  [votes, homes, given]: Facts,
  { surveyed, source, flags, dated, isFile }: Job,
): Planned {
  const { list, states, due, missing, retired, elsewhere } = surveyed;
  const place = getPlace(draft.registry, source);
  draft.realmKey = place.realm.key;
  const run = new Run(draft, list, source.name, states);
  retire(run, retired, votes);
  for (const row of flags.complete ? [...due, ...missing] : due) withdraw(run, row);
  checkLeadingZeros(run, due);
  checkNobodyIsSwapped(run, due);
  if (isFile) checkIdsAreNotReused(run, flags.samePerson ?? []);
  findSharedEmails(run, due);
  // Leavers go last, so that a login id in two rows goes to the one who is still here.
  const inOrder = [...due.filter(({ left }) => !left), ...due.filter(({ left }) => left)];
  const matches = inOrder.map((row) => [row, planRow(run, row, place)] as const);
  for (const row of due) planEvidence(run, row);
  settleStatuses(run, votes, homes);
  for (const [row, match] of matches) planEmailLink(run, row, match, given);
  if (flags.move) for (const row of elsewhere) moveRow(run, row, place, votes);

  const updates = [...run.updates(), ...dated.decide(run)];
  if (!flags.force) {
    const { strict, idColumn } = source.reading;
    const size = [...states.values()].filter((state) => !state.hasLeft).length;
    (strict ? run.errors : run.warnings).push(...checkIdColumn(run, idColumn));
    const stops = (strict || flags.complete) && !flags.passBrake;
    (stops ? run.errors : run.warnings).push(...brake(run, updates, size, dated.comingLeavers(run)));
  }
  // A dry run shows what the brake would stop.
  if (run.errors.length > 0 && !flags.dryRun) throw new Rejected(run.errors);
  return { report: reportOf(run, updates, surveyed, flags), states: run.statesToSave(), realm: place.realm };
}

/** Makes the rows that are due take effect now. */
export function commandFor(sql: Sql, job: Job): Command<Planned, Facts> {
  const { source, flags, dated } = job;
  const { name } = source;
  const { due, missing } = job.surveyed;
  const concerned = flags.complete ? [...due, ...missing] : due;
  const emails = handlesOf(due, "email", "email");
  const links = [...handlesOf(concerned, name, "id"), ...emails];
  return {
    concerns: { links, accounts: handlesOf(due, name, "login") },
    via: IMPORT,
    dryRun: flags.dryRun,
    onProgress: flags.onProgress,
    async facts(_, draft) {
      const personsOf = (rows: readonly StaffRow[]): PersonState[] =>
        handlesOf(rows, name, "id").flatMap((id) => draft.linkHolder(id)?.person ?? []);
      const leavers = concerned.filter(({ left }) => left && source.returnLeavers);
      const holders = emails.flatMap((email) => draft.linkHolder(email)?.person ?? []);
      return [
        await loadVotes(sql, personsOf(concerned)),
        await loadHomes(sql, personsOf(leavers), draft.registry),
        await loadGivenEmails(sql, holders),
      ];
    },
    decide: (draft, facts) => decideImport(draft, facts, job),
    async save(_, { states, realm }) {
      await saveStates(sql, states);
      await dated.save(sql, realm);
    },
  };
}

/** Of a list for a later day, only its new people are made now, and they wait. Their posts need someone to belong to. */
function newcomersOnly(job: Job): Job {
  const { surveyed, flags } = job;
  const fresh = surveyed.due.filter(({ id }) => !surveyed.states.has(id));
  const due = fresh.map((row) => (row.left ? row : { ...row, left: true, waits: true }));
  return { ...job, surveyed: { ...surveyed, due }, flags: { ...flags, complete: false } };
}

/** `counts` replaces those of the run, where a rehearsal has worked out what the list will do on its day. */
export async function planImport(
  acting: Acting,
  sql: Sql,
  file: StaffList,
  source: Source,
  flags: RunFlags,
  record: { readonly user: string | undefined; readonly counts?: Counts },
): Promise<Command<Planned, Facts>> {
  const today = acting.hub.clock.today();
  const day = flags.effective !== undefined && flags.effective > today ? flags.effective : today;
  if (!flags.dryRun) await lockImports(sql);
  await checkSource(sql, source.name);
  const surveyed = await survey(sql, file, source, flags, day);
  const job = {
    source,
    flags,
    surveyed,
    isFile: true,
    dated: await DatedPlan.load(acting, sql, source, surveyed, flags),
  };
  const command = commandFor(sql, day > today && !flags.dryRun ? newcomersOnly(job) : job);
  return {
    ...command,
    async save(_, planned, transaction) {
      const { created, updated, unchanged, missing } = record.counts ?? planned.report;
      await command.save?.(sql, planned, transaction);
      await forgetErasedRows(
        sql,
        surveyed.erased.filter(({ id }) => (id === null && flags.complete && day === today) || flags.force),
      );
      // Last, because these hold the audit log's lock.
      await saveSource(transaction, { ...source, reading: { ...source.reading, idColumn: file.headers.id } });
      await recordRun(sql, source.name, {
        user: record.user,
        fileDigest: file.digest,
        counts: { created, updated, unchanged, missing },
      });
    },
  };
}
