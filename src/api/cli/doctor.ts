import { type Command, InvalidArgumentError } from "commander";
import { partsOf } from "../../app.js";
import { operator } from "../../core/access/operator.js";
import { causeOf, type Finding, fault, ok, skipped } from "../../features/doctor/index.js";
import { print } from "./run.js";

const MAX_SECONDS = 3600;

function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds, up to ${MAX_SECONDS}.`);
}

async function doctor({ timeout }: { timeout: number }): Promise<void> {
  const [{ diagnose }, { loadSettings }, { createLog }] = await Promise.all([
    import("../../features/doctor/index.js"),
    import("../../settings.js"),
    import("../../kernel/log.js"),
  ]);
  const counts = { ok: 0, skipped: 0, warning: 0, fault: 0 };
  function report(subject: string, { level, what, fix }: Finding): void {
    counts[level]++;
    print(`${level.padEnd(9)}${subject.padEnd(12)}${what}`);
    if (fix) print(`${"fix: ".padStart(21)}${fix}`);
  }

  // The findings are the output, and would otherwise be logged as well.
  const env = { ...process.env, LOG_LEVEL: process.env.LOG_LEVEL || "error" };
  const settings = await Promise.resolve(env)
    .then(loadSettings)
    .catch((error: unknown) => {
      report("settings", fault(causeOf(error), "Correct the variable, or identity-hub.toml and its permissions."));
      report("the rest", skipped("Every other check needs the settings."));
    });
  if (settings) {
    report("settings", ok(`Valid. The home is ${settings.home}.`));
    const parts = partsOf(settings, createLog(settings.logLevel));
    await diagnose({ parts, caller: operator("doctor") }, timeout, report);
  }
  print(`Faults: ${counts.fault}. Warnings: ${counts.warning}.`);
  if (counts.fault > 0) process.exitCode = 1;
  // A part that never answered may still hold a socket open.
  process.stdout.write("", () => setTimeout(() => process.exit(), 1000).unref());
}

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check the settings, the database and the outside systems, and say how to mend each fault")
    .option("--timeout <seconds>", "how long each check may take", seconds, 60)
    .action(doctor);
}
