import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import {
  type Change,
  type Finding,
  type ImportFlags,
  type ImportReport,
  refusedReport,
  type StaffList,
} from "../../features/import/index.js";
import { getDay } from "../../kernel/period.js";
import { print, repeatable, tell, withHub } from "./run.js";
import { withSourceOptions } from "./source.js";

interface Options extends ImportFlags {
  readonly json: boolean;
}

const LONG_LIST = 30_000;

function tellColumns({ headers, evidence, rows, ignored, product }: StaffList): void {
  const used = [...Object.entries(headers), ...Object.entries(evidence ?? {})].map(
    ([field, header]) => `${field}=${header}`,
  );
  const counts = `${rows.length} rows${product ? ` from ${product}` : ""}, ${rows.filter((row) => row.left).length} marked as left`;
  tell(`${counts}. Columns: ${used.join(", ")}. Not stored: ${ignored.join(", ") || "none"}.`);
}

async function runImport(file: string, options: Options): Promise<ImportReport> {
  const { importFile } = await import("../../features/import/index.js");
  const flags: ImportFlags = {
    ...options,
    user: process.env.USER ?? process.env.LOGNAME,
    onRead(list) {
      tellColumns(list);
      // Left to itself, V8 lets a heap of this size double before it collects garbage.
      if (list.rows.length > LONG_LIST) setFlagsFromString("--heap-growing-percent=15");
    },
    onProgress: (done, total) => tell(`Written: ${done} of ${total} changes.`),
  };
  try {
    const effective = options.effective === undefined ? undefined : getDay(options.effective);
    // Without a realm and a bond, the source must have been saved, so a new hub could only be the wrong one.
    const create = options.realm !== undefined && options.bond !== undefined;
    return await withHub("import", (acting) => importFile(acting, file, { ...flags, effective }), { create });
  } catch (error) {
    return refusedReport(error);
  }
}

function describe({ row, column, message }: Finding): string {
  const place = [row && `row ${row}`, column && `column ${column}`].filter(Boolean).join(", ");
  return place ? `${place}: ${message}` : message;
}

/** A line for each row. */
function changeLines(changes: readonly Change[]): string[] {
  const byRow = new Map<string, string[]>();
  for (const { row, personId, field, from, to } of changes) {
    const who = field === "unit" ? "units" : `${row === null ? "missing" : `row ${row}`}, ${personId ?? "new"}`;
    byRow.set(who, [...(byRow.get(who) ?? []), `${field} ${from ?? "(none)"} → ${to ?? "(none)"}`]);
  }
  return [...byRow].map(([who, fields]) => `${who}: ${fields.join("; ")}`);
}

function printReport(
  { created, updated, unchanged, missing, warnings, errors, changes }: ImportReport,
  options: Options,
): void {
  changeLines(changes ?? []).forEach(print);
  for (const warning of warnings) print(`warning: ${describe(warning)}`);
  for (const error of errors) tell(`error: ${describe(error)}`);
  if (errors.length > 0) return void tell("Nothing was imported.");
  const fate = options.complete ? "They count as leavers." : "They stay as they are, unless you give --complete.";
  if (missing > 0) print(`Known ids that the file lacks: ${missing}. ${fate}`);
  print(
    `${options.dryRun ? "Dry run: " : ""}${options.effective ? `As of ${getDay(options.effective)}: ` : ""}${created} created, ${updated} updated, ${unchanged} unchanged. Warnings: ${warnings.length}.`,
  );
}

export function addImportCommands(program: Command): void {
  const command = program
    .command("import")
    .description("bring a staff list into the hub, all or nothing, and save its source")
    .argument("<file>", "CSV, TSV or xlsx")
    .requiredOption("--source <name>", "the system that the ids belong to, such as hr")
    .option("--realm <key>", "the realm of new and newly matched people; needed the first time")
    .option("--bond <code>", "the bond that they have at least; needed the first time");
  withSourceOptions(command)
    .option("--complete", "the file lists everyone, so whoever is missing has left", false)
    .option("--move", "move known people to the realm", false)
    .option("--effective <date>", "the day from which the list holds, such as 2027-04-01")
    .option("--new-person <id>", "this known id has passed to someone else (repeatable)", repeatable)
    .option("--same-person <id>", "this known id's new name is the same person's (repeatable)", repeatable)
    .option("--force", "pass a brake, this once", false)
    .option("--dry-run", "show each change, and write nothing", false)
    .option(
      "--json",
      "print {created, updated, unchanged, missing, unread, warnings, errors}, and in a dry run changes",
      false,
    )
    .action(async (file: string, options: Options) => {
      const report = await runImport(file, options);
      if (options.json) print(JSON.stringify(report));
      else printReport(report, options);
      if (report.errors.length > 0) process.exitCode = 1;
    });
}
