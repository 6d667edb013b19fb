import { createReadStream } from "node:fs";
import type { Command } from "commander";
import type { Counts } from "../../features/backup/index.js";
import { SetupError } from "../../kernel/errors.js";
import { tell, withStorage } from "./run.js";

function summary(counts: Counts): string {
  const rows = (table: string): number => counts.get(`identity.${table}`) ?? 0;
  return `Records: ${rows("identity_hub")}. Events: ${rows("lineage_event")}. Keys: ${rows("api_key")}.`;
}

function writeOut(text: string): Promise<void> {
  return new Promise((written, failed) =>
    process.stdout.write(text, (error) =>
      error ? failed(new SetupError("The output closed before the backup was whole.")) : written(),
    ),
  );
}

async function backupCommand(file = "-"): Promise<void> {
  if (file === "-" && process.stdout.isTTY) throw new SetupError("Name a file for the backup, or redirect it.");
  const { backUp, backUpToFile } = await import("../../features/backup/index.js");
  // A backup taken before an upgrade must not be what performs it.
  const counts = await withStorage(
    "backup",
    (acting) => (file === "-" ? backUp(acting, writeOut) : backUpToFile(acting, file)),
    { migrate: false, create: false },
  );
  tell(`Backed up. ${summary(counts)}`);
}

async function restoreCommand(file: string): Promise<void> {
  const { openBackup, restore } = await import("../../features/backup/index.js");
  const input = file === "-" ? process.stdin : createReadStream(file);
  try {
    const backup = await openBackup(input);
    const { counts, replacedKeys } = await withStorage("restore", (acting) => restore(acting, backup), {
      migrate: false,
    });
    tell(`Restored the backup of ${backup.header.createdAt}. ${summary(counts)}`);
    tell("Whatever happened since is undone. Repeat the blocks, erasures and key revocations before you serve it.");
    if (replacedKeys.length > 0) {
      tell(`The backup's keys replace those that the target had, which no longer work: ${replacedKeys.join(", ")}.`);
    }
  } finally {
    input.destroy();
  }
}

export function addBackupCommands(program: Command): void {
  program
    .command("backup [file]")
    .description("write the whole database, as of one moment, to a file or to stdout")
    .action(backupCommand);
  program
    .command("restore <file>")
    .description("load a backup (- for stdin) into an empty database, as its owner")
    .action(restoreCommand);
}
