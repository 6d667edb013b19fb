import { type Command, Option } from "commander";
import { FIELDS, type Source, type SourceFlags } from "../../features/import/index.js";
import { DATE_ORDERS } from "../../kernel/typed-day.js";
import { EXISTING, print, repeatable, tell, withHub, withStorage } from "./run.js";

const sources = (): Promise<typeof import("../../features/import/index.js")> =>
  import("../../features/import/index.js");

/** The flags that a source is saved with, beside its realm and bond. */
export function withSourceOptions(command: Command): Command {
  return command
    .option("--map <field=header>", `the column of ${FIELDS.join(", ")} (repeatable)`, repeatable)
    .option(
      "--evidence <provider=header>",
      "a column, such as birthdate, that helps to find duplicates (repeatable)",
      repeatable,
    )
    .option(
      "--left-when <header=words>",
      "the words of a column that mean someone has left; * is any (repeatable)",
      repeatable,
    )
    .option("--active-when <header=words>", "those that mean they have not (repeatable)", repeatable)
    .option("--attribute <key=header>", "keep a column as text, such as cost_centre (repeatable)", repeatable)
    .option("--head-when <header=words>", "a row with one of these words heads its unit")
    .option("--ignore <header>", "a column that is not needed (repeatable)", repeatable)
    .option("--independent", "the source is a job of its own, as for a sister company")
    .option("--no-independent", "it describes one job with the other sources of its realm and bond")
    .option("--encoding <name>", "a WHATWG label such as shift_jis, windows-1252 or euc-kr")
    .addOption(new Option("--date-order <order>", "how to read 03/04/27").choices(DATE_ORDERS))
    .option("--unit-paths", "a slash in a unit's cell parts its levels")
    .option("--no-unit-paths", "it is part of the unit's name")
    .option("--sheet <name>", "the worksheet, if several hold a list")
    .option("--strict", "stop at an unknown status word, another id column, or many leavers or new names (the default)")
    .option("--no-strict", "only warn of those")
    .option("--return-leavers", "send a leaver back to the external realm that they came from")
    .option("--no-return-leavers", "make every leaver inactive");
}

/** The source as the flags that would give it. */
function flagsOf({ realmKey, bondCode, returnLeavers, independent, reading }: Source): string[] {
  const words = Object.entries(reading.words ?? {}).flatMap(([header, meanings]) =>
    [true, false].flatMap((hasLeft) => {
      const some = Object.keys(meanings).filter((word) => meanings[word] === hasLeft);
      return some.length > 0 ? `--${hasLeft ? "left" : "active"}-when ${JSON.stringify(`${header}=${some}`)}` : [];
    }),
  );
  const columns = Object.entries(reading.map ?? {}).flatMap(([field, headers]) =>
    (headers.length > 0 ? headers : [""]).map((header) => `--map ${JSON.stringify(`${field}=${header}`)}`),
  );
  const more = [
    ...Object.entries(reading.evidence ?? {}).map((pair) => `--evidence ${JSON.stringify(pair.join("="))}`),
    ...Object.entries(reading.attributes ?? {}).map(
      (pair) => pair[1] && `--attribute ${JSON.stringify(pair.join("="))}`,
    ),
    reading.headWhen && `--head-when ${JSON.stringify(`${reading.headWhen.header}=${reading.headWhen.words}`)}`,
    ...(reading.ignore ?? []).map((header) => `--ignore ${JSON.stringify(header)}`),
    independent && "--independent",
    reading.encoding && `--encoding ${reading.encoding}`,
    reading.sheet && `--sheet ${JSON.stringify(reading.sheet)}`,
    reading.dateOrder && `--date-order ${reading.dateOrder}`,
    reading.unitPaths !== undefined && (reading.unitPaths ? "--unit-paths" : "--no-unit-paths"),
    reading.strict ? "--strict" : "--no-strict",
    returnLeavers && "--return-leavers",
  ];
  return [`--realm ${realmKey}`, `--bond ${bondCode}`, ...columns, ...words, ...more.flatMap((flag) => flag || [])];
}

export function addSourceCommands(program: Command): void {
  const source = program.command("source").description("manage the saved sources of imports");
  withSourceOptions(
    source
      .command("add <name>")
      .description("save a source before its first import")
      .requiredOption("--realm <key>", "the realm of new and newly matched people")
      .requiredOption("--bond <code>", "the bond that they have at least"),
  ).action((name: string, flags: Omit<SourceFlags, "source">) =>
    withStorage("source", async (acting) => {
      const added = await (await sources()).addSource(acting, { ...flags, source: name });
      const warning = (await import("../../features/import/index.js")).signInWarning(added.name);
      if (warning) tell(`warning: ${warning.message}`);
      tell(`Saved ${added.name}. Import with: identity-hub import FILE --source ${added.name}`);
    }),
  );
  source
    .command("undo <name>")
    .description("put back what the source said before its latest run")
    .option("--dry-run", "show each change, and write nothing", false)
    .action(async (name: string, { dryRun }: { dryRun: boolean }) => {
      const { undoRun } = await sources();
      const { runId, changes } = await withHub(
        "source",
        (acting) => undoRun(acting, { source: name, dryRun }),
        EXISTING,
      );
      for (const { personId, field, from, to } of changes)
        print(`${personId ?? "units"}: ${field} ${from ?? "(none)"} → ${to ?? "(none)"}`);
      print(`${dryRun ? "Dry run: would undo" : "Undid"} the run ${runId}. Changes: ${changes.length}.`);
    });
  source
    .command("list")
    .description("list the saved sources")
    .action(() =>
      withStorage(
        "source",
        async (acting) => {
          for (const one of await (await sources()).listSources(acting)) print([one.name, ...flagsOf(one)].join("  "));
        },
        EXISTING,
      ),
    );
  source
    .command("show <name>")
    .description("show what is saved of a source, and its runs")
    .action((name: string) =>
      withStorage(
        "source",
        async (acting) => {
          const { source, runs } = await (await sources()).showSource(acting, name);
          const { idColumn } = source.reading;
          for (const line of [source.name, ...flagsOf(source).map((flag) => `  ${flag}`)]) print(line);
          print(
            `Runs: ${runs.length}.${idColumn && runs.length > 0 ? ` The last one's ids were in ${idColumn}.` : ""}`,
          );
          for (const { at, actor, fileDigest, created, updated, unchanged, missing } of runs) {
            print(
              `  ${at}  ${actor}  sha256:${fileDigest}  ${created} created, ${updated} updated, ${unchanged} unchanged, ${missing} missing`,
            );
          }
          const notes = await (await import("../../features/scim/index.js")).listNotes(acting, source.name);
          if (notes.length > 0) print(`Not used as it was sent over SCIM: ${notes.length}.`);
          for (const { kind, id, code, meaning } of notes) print(`  ${kind} ${id}  ${code}  ${meaning}`);
        },
        EXISTING,
      ),
    );
}
