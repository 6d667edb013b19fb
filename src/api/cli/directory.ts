import type { Command } from "commander";
import type { App } from "../../app.js";
import type { Acting } from "../../core/hub.js";
import { print, tell, withHub } from "./run.js";

async function check(acting: Acting<App>): Promise<void> {
  const { hub } = acting;
  const { checkDirectory } = await import("../../features/directory/index.js");
  const problems = await checkDirectory(acting);
  for (const { where, what, fix } of problems) {
    print(`${where}: ${what}`);
    print(`  fix: ${fix}`);
  }
  print(
    `${hub.directory.wiki.index.records().length} people in ${hub.settings.wikiFolder}. Problems: ${problems.length}.`,
  );
  if (problems.length > 0) process.exitCode = 1;
}

async function sync(acting: Acting<App>, force: boolean): Promise<void> {
  const { syncDirectory } = await import("../../features/directory/index.js");
  if (!acting.hub.directory.upstream?.listAll)
    tell("There is no upstream to mirror. Set NOTION_TOKEN and NOTION_DATABASE_ID for one.");
  const { written, retired, unchanged, joined, unlinked, leavers } = await syncDirectory(acting, {
    force,
    deactivates: acting.hub.settings.directory.deactivate_leavers,
  });
  print(
    `${written} written, ${retired} retired, ${unchanged} unchanged; ${joined} joins stored, ${unlinked} links ended.`,
  );
  for (const warning of leavers?.warnings ?? []) print(`warning: ${warning}`);
  if (leavers) print(`${leavers.deactivated} deactivated, ${leavers.reactivated} active again.`);
}

export function addDirectoryCommands(program: Command): void {
  const directory = program.command("directory").description("check, mirror and enrol the directory");
  directory
    .command("check")
    .description("list what is wrong in the wiki and the upstream, each with its fix")
    // The problems are the output, and would otherwise be logged as well.
    .action(() => withHub("check", check, { defaults: { LOG_LEVEL: "error" } }));
  directory
    .command("sync")
    .description("write the upstream's people as wiki files")
    .option("--force", "go on even if many people would be retired or deactivated, or lose a column", false)
    .action(({ force }: { force: boolean }) => withHub("sync", (acting) => sync(acting, force)));
  directory
    .command("enrol")
    .description("bring the directory's active people into the hub")
    .requiredOption("--realm <key>", "the realm that they are in")
    .requiredOption("--bond <code>", "the bond that they have at least")
    .option("--dry-run", "say what would happen, and change nothing", false)
    .action(({ realm, bond, dryRun }: { realm: string; bond: string; dryRun: boolean }) =>
      withHub("enrol", async (acting) => {
        const { enrol } = await import("../../features/directory/index.js");
        const { created, matched, unchanged, warnings } = await enrol(acting, {
          realmKey: realm,
          bondCode: bond,
          dryRun,
        });
        for (const warning of warnings) print(`warning: ${warning}`);
        print(
          `${dryRun ? "Dry run: " : ""}${created} created, ${matched} matched, ${unchanged} unchanged, ${warnings.length} skipped.`,
        );
      }),
    );
}
