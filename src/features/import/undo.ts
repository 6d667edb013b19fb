// Puts back the statements from before a source's latest run, and settles their people. History only gains events.
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import { type Command, write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { isUuid } from "../../kernel/person-id.js";
import { Chart, lockOrganisation } from "../organisation/index.js";
import {
  handlesIn,
  heldBy,
  IMPORT,
  lockStatements,
  Settler,
  type Statement,
  UNDOABLE_RUNS,
} from "../statements/index.js";
import type { UnitsBefore } from "./file-units.js";
import type { Change } from "./report.js";
import { checkRights } from "./rights.js";
import { Watch } from "./run.js";
import { undoableRunOf } from "./runs.js";
import { getSourceName } from "./source-name.js";
import type { Undo } from "./undo-notes.js";

/** Either names the run. */
export interface UndoInput {
  readonly source?: string;
  readonly runId?: string;
  readonly dryRun?: boolean;
  readonly reason?: string | null;
}

export interface Undone {
  readonly runId: string;
  readonly changed: boolean;
  readonly changes: readonly Change[];
}

interface Entry extends Pick<Statement, "linkId" | "recordId"> {
  readonly undo: Undo;
}

interface UndoableRun {
  readonly id: string;
  readonly source: string;
  readonly units: UnitsBefore | null;
}

const OF_RUN = "source = $1 and earlier -> -1 ->> 'run' = $2";

async function getRun(sql: Sql, { caller }: Acting, input: UndoInput): Promise<UndoableRun> {
  const [run] = await sql.query<UndoableRun>(
    `select run_id as id, source, units from identity.source_run
     where run_id = (${undoableRunOf("coalesce($1, (select source from identity.source_run where run_id = $2))")})`,
    [input.source && getSourceName(input.source), isUuid(input.runId ?? "") ? input.runId : null],
  );
  if (run) checkRights(caller, { source: run.source });
  if (run && (input.runId ?? run.id).toLowerCase() === run.id) return run;
  const message = `Only a source's latest run that has not been undone can be, and only its last ${UNDOABLE_RUNS}.`;
  throw new Refusal(run ? "STATUS_CONFLICT" : "NOT_FOUND", message, input.runId === undefined ? null : ["runId"]);
}

/** What the run did to the person themselves, as far as nobody has changed it since. */
function restorePerson(
  settler: Settler,
  person: PersonState,
  { values = {}, decisions = [], posts = [], created }: Undo,
): void {
  const { draft, today } = settler;
  const held = heldBy(person);
  const kept = Object.entries(values).flatMap(([field, [before, after]]) =>
    held[field as keyof typeof held] === after ? [[field, before]] : [],
  );
  const { status, realmKey, bondCode, displayName, nameReading } = { ...held, ...Object.fromEntries(kept) };
  const isOnlyItsOwn = created && person.records.length === 1 && settler.inputsOf(person).statements.length === 1;
  draft.grant(person, { realmKey, bondCode, status: isOnlyItsOwn && status === "active" ? "inactive" : status });
  draft.rename(person, { displayName, nameReading });
  draft.changes.corrected.add(person.canonical.id);
  for (const decision of decisions) settler.decide(person, decision);
  for (const { started: _, ended: __, ...post } of posts)
    settler.rowsOf(person).posts.push(settler.book.add({ ...post, from: today, leavesOn: null }, []));
}

function decide(settler: Settler, entries: readonly Entry[], source: string, watch: Watch): Change[] {
  const { draft } = settler;
  const found = entries.flatMap(({ linkId, recordId, undo }) => {
    const target = draft.find(recordId);
    const statement = target && settler.rowsOf(target.person).statements.find((one) => one.linkId === linkId);
    return target && statement
      ? { target, person: target.person, statement, undo, link: target.person.links.find(({ id }) => id === linkId) }
      : [];
  });
  const lived = new Map(found.map(({ person }) => [person, person.canonical.realmKey]));
  for (const { person } of found) watch.add(person, null);
  // The ids that the run gave are given up first, so that the holders whom --new-person retired can take theirs back.
  const live = found.filter(({ link }) => link?.endedAt === null);
  for (const { person, statement, undo } of live) {
    settler.state(person, { ...statement, says: undo.says ?? {}, later: undo.later ?? [] });
    restorePerson(settler, person, undo);
  }
  const outcomes = settler.settle(
    live.map(({ person }) => person),
    lived,
  );
  for (const { person, link, undo } of live) if (link && !undo.says) draft.endLink(person, link);
  const retired = found.filter(
    ({ undo }) => undo.retired && !draft.linkHolder({ channel: source, externalId: undo.retired }),
  );
  for (const { target, person, statement, undo } of retired) {
    const { id: linkId } = draft.addLink(target, { channel: source, externalId: undo.retired ?? "", verified: true });
    restorePerson(settler, person, undo);
    settler.state(person, {
      ...statement,
      linkId,
      zone: person.canonical.zone,
      says: undo.says ?? {},
      later: undo.later ?? [],
    });
  }
  return watch.changes(new Map([...outcomes, ...settler.settle(retired.map(({ person }) => person))]), false);
}

async function planUndo(
  acting: Acting,
  sql: Sql,
  input: UndoInput,
): Promise<Command<Undone & { settler: Settler }, Settler>> {
  const { clock } = acting.hub;
  await lockStatements(sql);
  await lockOrganisation(sql);
  const { id: runId, source, units } = await getRun(sql, acting, input);
  const entries = await sql.query<Entry>(
    `select link_id as "linkId", principal_id as "recordId", earlier -> -1 as undo from identity.statement where ${OF_RUN}`,
    [source, runId],
  );
  const chart = units && (await Chart.load(sql, units.realmKey));
  const unitChanges = (units?.units ?? []).map((before): Change => {
    const [from, to] = chart?.restore(before, clock.today()) ?? [];
    return { row: null, personId: null, field: "unit", from: from ?? null, to: to ?? null };
  });
  const earlier = entries.flatMap(({ undo }) => undo.says ?? []);
  const handles = earlier.map((says) => handlesIn(source, says));
  const retired = entries.flatMap(({ undo }) => (undo.retired ? { channel: source, externalId: undo.retired } : []));
  const unitIds = [
    ...earlier.flatMap(({ posts }) => posts ?? []),
    ...entries.flatMap(({ undo }) => undo.posts ?? []),
  ].map(({ unitId }) => unitId);
  return {
    concerns: {
      ids: entries.map(({ recordId }) => recordId),
      links: [...retired, ...handles.flatMap(({ links }) => links)],
      accounts: handles.flatMap(({ accounts }) => accounts),
    },
    via: IMPORT,
    reason: input.reason,
    dryRun: input.dryRun,
    facts: (_, draft, __, loadMore) => Settler.load(acting, sql, draft, loadMore, { unitIds }),
    decide(_, settler) {
      const changes = decide(
        settler,
        entries,
        source,
        new Watch(settler, source, (at) => clock.localTime(at).slice(0, 10)),
      );
      return { runId, changed: !input.dryRun, changes: [...unitChanges, ...changes], settler };
    },
    async save(_, { settler }) {
      await chart?.save(sql);
      await settler.save(sql);
      await sql.query(
        `delete from identity.statement where ${OF_RUN} and (not earlier -> -1 ? 'says' or earlier -> -1 ? 'retired')`,
        [source, runId],
      );
      await sql.query(`update identity.statement set earlier = earlier - -1 where ${OF_RUN}`, [source, runId]);
      await sql.query("update identity.source_run set can_be_undone = false where run_id = $1", [runId]);
      await recordAct(acting, "run_undo", { runId, source }, sql);
    },
  };
}

export const undoRun = operation("provisioner", async (acting: Acting, input: UndoInput): Promise<Undone> => {
  const { settler: _, ...undone } = await write(acting, (sql) => planUndo(acting, sql, input));
  return undone;
});
