// A source's rows as one command of the write engine: each finds its person, becomes their statement, and they are settled.
import type { Acting } from "../../core/hub.js";
import { getBondKind, getPlace, getRealm } from "../../core/registry/registry.js";
import { promoted } from "../../core/rules/promotion.js";
import type { Command } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import {
  ADDRESSES,
  differences,
  handlesIn,
  IMPORT,
  jobOf,
  type Outcome,
  restated,
  Settler,
  type Statement,
  withChanges,
} from "../statements/index.js";
import {
  brake,
  checkIdColumn,
  checkIdsAreNotReused,
  checkLeadingZeros,
  checkNames,
  checkNobodyIsSwapped,
} from "./guards.js";
import { findManagers, findShared, matchKnown, matchNew } from "./match.js";
import { problem } from "./problems.js";
import { type Change, finding, type ImportReport, Rejected } from "./report.js";
import { type Match, Run, Watch } from "./run.js";
import type { StaffRow } from "./staff-list.js";
import { absentRow, repeatedAddresses, type Survey } from "./survey.js";
import { noteEffects, type Undo } from "./undo-notes.js";
import { warnOfOutcomes } from "./warnings.js";

export interface Planned {
  readonly report: ImportReport;
  readonly changes: readonly Change[];
  readonly run: Run;
}

/** `runId` is given for a file, whose rows are guarded and can be undone. A `rehearsal` settles as of a later list's day. */
interface How {
  readonly runId?: string;
  readonly isRehearsal?: boolean;
}

function state(
  run: Run,
  row: StaffRow,
  { person, record, linkId }: Match,
  managerId: string | null | undefined,
  { runId }: How,
): Undo | undefined {
  const { survey, settler } = run;
  const stored = settler.rowsOf(person).statements.find((one) => one.linkId === linkId);
  const held = stored && survey.heldBy(stored);
  const offered = survey.offeredBy(row, held);
  offered.managerId = managerId;
  for (const field of ADDRESSES)
    if (row[field] !== undefined) offered[`shared:${field}`] = run.shared.has(row[field] ?? "") || null;
  if (held?.familyName && held.givenName && row.name && row.name !== held.name && !row.familyName !== !row.givenName)
    run.warn(row, "name", problem("NAME_PART_BLANK", { text: row.name }));

  // The person may be about to move to the source's zone.
  const zone =
    offered.place && getRealm(run.draft.registry, offered.place.realmKey).zone === "internal"
      ? "internal"
      : person.canonical.zone;
  let base: Statement = stored
    ? survey.withoutOwnList(stored)
    : { linkId, recordId: record.id, zone, source: run.source, says: {}, later: [], gave: {} };
  if (!stored && survey.day > settler.today && !survey.hasLeft(row)) {
    // A later list's new people are made now, and wait.
    const { place, name, reading, email } = offered;
    base = {
      ...base,
      says: withChanges(
        {},
        { place, name, reading, email, "shared:email": offered["shared:email"], stay: { waits: true } },
      ),
    };
    offered.stay ??= {};
  }
  const day = stored || base.says.stay ? survey.day : settler.today;
  const changes = differences(held ?? base.says, offered);
  if (stored && !changes && base.later.length === stored.later.length) return undefined;
  const undo =
    runId === undefined ? undefined : { run: runId, ...(stored && { says: stored.says, later: stored.later }) };
  settler.state(person, changes ? restated(base, changes, day, settler.today) : base, { undo, isRestated: true });
  return undo;
}

/** --new-person: the earlier holder of the id leaves, and gives up the id and what came with it. */
function retire(run: Run, row: StaffRow, how: How): Map<PersonState, Outcome> {
  const { draft, settler } = run;
  const match = run.matches.get(row);
  const link = match?.person.links.find(({ id }) => id === match.linkId);
  if (!match || !link) return new Map();
  const undo = state(run, { ...absentRow(row.id), email: null, phone: null, login: null }, match, undefined, how);
  const outcomes = settler.settle([match.person]);
  if (undo) noteEffects(Object.assign(undo, { retired: row.id }), match.person, outcomes);
  draft.endLink(match.person, link);
  run.matches.delete(row);
  run.known.delete(row);
  return outcomes;
}

/** --move: out of the internal zone too, where a bond that cannot be held gives way to the source's. */
function move(run: Run, row: StaffRow): void {
  const { draft, settler, survey } = run;
  const person = run.matches.get(row)?.person;
  if (!person || survey.source.realmKey === undefined) return;
  const { work } = settler.preview(person);
  if (work.status === "inactive" || work.isReturned) {
    run.warn(row, "id", problem("LEAVER_NOT_MOVED", { personId: person.canonical.id }));
    return;
  }
  const place = getPlace(draft.registry, survey.source);
  const { bondCode } = promoted(person.canonical, place, draft.registry);
  const fits = place.realm.zone === "internal" || !getBondKind(draft.registry, bondCode).internalOnly;
  settler.dropDecisions(person, ({ field }) => field === "realm");
  draft.update(person, { realmKey: place.realm.key, bondCode: fits ? bondCode : place.bond.code });
}

function reportOf(run: Run, changes: readonly Change[]): ImportReport {
  const { rows, missing, elsewhere, erased, flags } = run.survey;
  const erasedIds = new Set(erased.map(({ id }) => id));
  for (const row of rows)
    if (erasedIds.has(row.id)) run.warn(row, "id", problem(flags.force ? "ERASED_RETURNS" : "ERASED_SKIPPED"));
  if (elsewhere.size > 0 && !flags.move) run.warnings.push(finding(problem("STAY_BEHIND", { people: elsewhere.size })));
  const isNew = new Set([...run.matches].flatMap(([{ row }, { person }]) => (person.version === null ? row : [])));
  const [created, updated] = [
    isNew.size,
    new Set(changes.flatMap(({ row, personId }) => (personId && row && !isNew.has(row) ? row : []))).size,
  ];
  const byRow = (a: { row: number | null }, b: { row: number | null }): number => (a.row ?? 0) - (b.row ?? 0);
  const listed = changes.toSorted(byRow);
  flags.onPlan?.(listed);
  const counts = { created, updated, unchanged: rows.length - created - updated, missing };
  return {
    ...counts,
    warnings: run.warnings.sort(byRow),
    errors: run.errors,
    ...(flags.dryRun && { changes: listed }),
  };
}

function decide(run: Run, how: How): Planned {
  const { survey, settler, draft } = run;
  const { due, flags, source } = survey;
  if (source.realmKey !== undefined) draft.realmKey = getPlace(draft.registry, source).realm.key;
  for (const row of due) matchKnown(run, row);
  const retired = due.flatMap((row) => (survey.retired.has(row.id) ? [...retire(run, row, how)] : []));
  if (how.runId) for (const check of [checkLeadingZeros, checkNobodyIsSwapped, checkIdsAreNotReused]) check(run);
  findShared(run, repeatedAddresses(survey.rows));
  const undos = new Map<StaffRow, Undo | undefined>();
  for (const row of due) if (!run.known.has(row) && row.row > 0) matchNew(run, row, survey.day > settler.today);
  const managers = findManagers(run);
  for (const [row, match] of run.matches) undos.set(row, state(run, row, match, managers.get(row), how));
  const lived = new Map(
    [...run.known]
      .flatMap((row) => run.matches.get(row)?.person ?? [])
      .map((person) => [person, person.canonical.realmKey]),
  );
  if (flags.move) for (const row of survey.elsewhere) move(run, row);
  const outcomes = settler.settle(
    [...run.matches.values()].map(({ person }) => person),
    lived,
  );
  // Of a merged person's several rows, one keeps what happened to them.
  const kept = new Map(
    [...run.matches].flatMap(([row, { person }]) => (undos.get(row) ? [[person, undos.get(row)]] : [])),
  );
  for (const [person, undo] of kept)
    noteEffects(undo as Undo, person, outcomes, draft.changes.records.get(person.canonical));
  warnOfOutcomes(run, outcomes);

  const listsAll = Boolean(flags.dryRun || flags.onPlan);
  const changes = [
    ...(listsAll ? (survey.units?.changes() ?? []) : []),
    ...run.watch.changes(new Map([...retired, ...outcomes]), listsAll),
  ];
  if (!flags.force) {
    const { strict = true, idColumn, map } = source.realmKey === undefined ? {} : source.reading;
    (strict ? run.errors : run.warnings).push(
      ...checkIdColumn(run, idColumn),
      ...checkNames(run, map?.name !== undefined),
    );
    ((strict || flags.complete) && !flags.passBrake ? run.errors : run.warnings).push(...brake(run, outcomes));
  }
  // A dry run shows what the brake would stop.
  if (run.errors.length > 0 && !flags.dryRun) throw new Rejected(run.errors);
  return { report: reportOf(run, changes), changes, run };
}

export function commandFor(acting: Acting, sql: Sql, survey: Survey, how: How = {}): Command<Planned, Settler> {
  const { source, flags, due, units, day, today } = survey;
  const handles = due.map((row) => handlesIn(source.name, row));
  const ids = due
    .flatMap(({ id, manager }) => (manager ? [id, manager] : id))
    .map((externalId) => ({ channel: source.name, externalId }));
  const managers = due.flatMap(({ manager }) =>
    manager?.includes("@") ? { channel: "email", externalId: manager.toLowerCase() } : [],
  );
  const isLater = day > today && !how.isRehearsal;
  const options = {
    today: how.isRehearsal ? day : today,
    day: isLater ? today : (flags.effective ?? today),
    since: isLater ? today : survey.since,
    units: units?.known(),
    source: source.realmKey === undefined ? undefined : { ...source, job: jobOf(source) },
  };
  const dayOf = (at: string): string => acting.hub.clock.localTime(at).slice(0, 10);
  return {
    concerns: {
      links: [...ids, ...managers, ...handles.flatMap(({ links }) => links)],
      accounts: handles.flatMap(({ accounts }) => accounts),
    },
    via: IMPORT,
    dryRun: flags.dryRun,
    onProgress: flags.onProgress,
    facts: (_, draft, __, loadMore) => Settler.load(acting, sql, draft, loadMore, options),
    decide: (_, settler) => decide(new Run(survey, settler, new Watch(settler, source.name, dayOf)), how),
    async save(_, { run }) {
      await units?.chart.save(sql);
      await run.settler.save(sql);
    },
  };
}
