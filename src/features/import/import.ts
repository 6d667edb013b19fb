import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import { loadRegistry } from "../../core/registry/registry.js";
import { write } from "../../core/write/engine.js";
import type { Sql } from "../../db/sql.js";
import { lockStatements, type Settler } from "../statements/index.js";
import { forgetErasedRows } from "./erased-rows.js";
import { commandFor, type Planned } from "./plan.js";
import { problem } from "./problems.js";
import { type Counts, finding, type ImportReport, Rejected, rejected } from "./report.js";
import { checkRights, isOperator } from "./rights.js";
import { recordRun } from "./runs.js";
import { findSource, type Source, type SourceFlags, saveSource, sourceFrom } from "./saved-sources.js";
import type { FileShape } from "./shape.js";
import { checkSource, getSourceName, signInWarning } from "./source-name.js";
import { readStaffList, type StaffList } from "./staff-list.js";
import { type RunFlags, Survey } from "./survey.js";

export interface ImportFlags extends SourceFlags, RunFlags {
  /** Who is at the keyboard, for the source's list of runs. */
  readonly user?: string;
  /** For that list too, where the file comes as bytes. */
  readonly fileName?: string;
  /** Filled in as the file is read. */
  readonly shape?: FileShape;
  /** Called once the file has been read. */
  readonly onRead?: (list: StaffList) => void;
}

/** A run saves its source, so one that began before an admin changed the source would change it back. */
async function checkStillSaved(sql: Sql, name: string, saved: Source | null): Promise<void> {
  if (JSON.stringify(await findSource(sql, name)) !== JSON.stringify(saved)) throw rejected(problem("SOURCE_CHANGED"));
}

function checkNamedIds({ rows }: StaffList, { newPerson = [], samePerson = [] }: RunFlags): void {
  for (const id of [...newPerson, ...samePerson]) {
    if (!rows.some((row) => row.id === id)) throw rejected(problem("NO_SUCH_ROW", { id }));
    if (newPerson.includes(id) && samePerson.includes(id)) throw rejected(problem("NEW_AND_SAME", { id }));
  }
}

/** Brings the hub in line with a staff list, all or nothing. `file` is a path or bytes. A refused one throws `Rejected`. */
export const importFile = operation(
  "provisioner",
  async (acting: Acting, file: string | Buffer, flags: ImportFlags): Promise<ImportReport> => {
    const { hub, caller } = acting;
    checkRights(caller, flags);
    const name = getSourceName(flags.source);
    const isNew = !(await loadRegistry(hub.database.sql, caller)).reservedProviders.includes(name);
    const saved = await findSource(hub.database.sql, name);
    const source = sourceFrom(flags, saved);
    const isLater = flags.effective !== undefined && flags.effective > hub.clock.today();
    if (isLater && flags.move) throw rejected(problem("MOVE_LATER"));
    if (isLater && flags.newPerson) throw rejected(problem("NEW_PERSON_LATER"));
    const { oidc } = hub.settings;
    const list = await readStaffList(file, source.reading, flags.encoding === undefined, hub.settings, flags.shape);
    flags.onRead?.(list);
    checkNamedIds(list, flags);
    if (flags.complete && list.rows.length === 0 && !flags.force) throw rejected(problem("NO_ROWS"));
    const warning = isNew ? signInWarning(name, oidc?.provider) : null;
    async function run(own: RunFlags, counts?: Counts): Promise<ImportReport> {
      const runFlags = { ...flags, ...own };
      const { report } = await write<Planned, Settler>(acting, async (sql) => {
        if (!runFlags.dryRun) await lockStatements(sql);
        await checkSource(sql, name);
        if (!isOperator(caller)) await checkStillSaved(sql, name, saved);
        const [runId, survey] = [randomUUID(), await Survey.of(sql, list, source, runFlags, hub.clock.today())];
        const command = commandFor(acting, sql, survey, { runId, isRehearsal: isLater && runFlags.dryRun });
        return {
          ...command,
          async save(_, planned, transaction) {
            const { created, updated, unchanged, missing } = counts ?? planned.report;
            await command.save?.(sql, planned, transaction);
            await forgetErasedRows(
              sql,
              survey.erased.filter(({ id }) => (id === null && flags.complete && !isLater) || flags.force),
            );
            // Last, because these hold the audit log's lock.
            const unitPaths = source.reading.unitPaths ?? (list.hasPaths || undefined);
            await saveSource(transaction, {
              ...source,
              reading: { ...source.reading, unitPaths, idColumn: list.headers.id },
            });
            const record = { id: runId, user: flags.user, fileDigest: list.digest, units: survey.units?.before() };
            const fileName = typeof file === "string" ? basename(file) : flags.fileName;
            await recordRun(sql, name, {
              ...record,
              fileName,
              effective: flags.effective,
              counts: { created, updated, unchanged, missing },
            });
          },
        };
      });
      return { ...report, unread: list.ignored };
    }

    // A list for a later day is rehearsed as of that day, so that its guards and its brake act now.
    let report = await run({ dryRun: flags.dryRun || isLater });
    if (isLater && !flags.dryRun) {
      if (report.errors.length > 0) throw new Rejected(report.errors);
      await run({ dryRun: false, onPlan: undefined, passBrake: true }, report);
      report = { ...report, changes: undefined };
    }
    if (flags.dryRun)
      await hub.logRead(acting, "identifiers", report.changes?.flatMap(({ personId }) => personId ?? []) ?? []);
    return warning ? { ...report, warnings: [finding(warning), ...report.warnings] } : report;
  },
);
