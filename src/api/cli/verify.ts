import type { Command } from "commander";
import type { Acting } from "../../core/hub.js";
import type { Verdict } from "../../features/verify/index.js";
import { EXISTING, tell, withHub } from "./run.js";

/** About a thousand records. */
const MAX_ON_TERMINAL = 90_000;

async function verifyCommand({ against }: { against?: string }): Promise<void> {
  const { verify } = await import("../../features/verify/index.js");
  let forTerminal = "";
  async function write(text: string): Promise<void> {
    if (!process.stdout.isTTY) await new Promise((written) => process.stdout.write(text, written));
    else if (forTerminal.length <= MAX_ON_TERMINAL) forTerminal += text;
  }
  async function check(acting: Acting): Promise<Verdict> {
    const { findUnsettled } = await import("../../features/statements/index.js");
    const unsettled = await findUnsettled(acting);
    for (const id of unsettled) tell(`Record ${id}: it is not settled, and its next change will mend that.`);
    const verdict = await verify(acting, {
      against,
      write,
      onFault: ({ id, problem }) => tell(`${id === null ? "Database" : `Record ${id}`}: ${problem}.`),
      onProgress: (count) => tell(`Checked ${count} records so far.`),
    });
    return { ...verdict, faults: verdict.faults + unsettled.length };
  }
  const { records, events, faults, seal, earlierSeal } = await withHub("verify", check, EXISTING);

  if (forTerminal.length > MAX_ON_TERMINAL) tell("The checkpoint is too long to show. To keep one: verify > FILE");
  else if (process.stdout.isTTY) process.stdout.write(forTerminal);
  else tell(`The new checkpoint ends in ${seal}`);
  if (earlierSeal !== null) tell(`Compared with the checkpoint that ends in ${earlierSeal}`);
  tell(`Records: ${records}. Events: ${events}. ${faults === 0 ? "No faults." : `Faults: ${faults}.`}`);
  if (faults > 0) process.exitCode = 1;
}

export function addVerifyCommand(program: Command): void {
  program
    .command("verify")
    .description("check the history and the invariants, and print a checkpoint to keep elsewhere")
    .option("--against <checkpoint>", "also prove that history still holds an earlier checkpoint: its text, or a file")
    .action(verifyCommand);
}
