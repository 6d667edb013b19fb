import { pipeline } from "node:stream/promises";
import type { App, Opening, OpenStorage } from "../../app.js";
import { operator } from "../../core/access/operator.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Log } from "../../kernel/log.js";
import { type LocalTime, localTimeIn } from "../../kernel/period.js";
import type { Environment } from "../../kernel/settings.js";
import { printable } from "../../kernel/text.js";
import type { Settings } from "../../settings.js";

/** A line of what the command produces. */
export function print(line: string): void {
  process.stdout.write(`${printable(line)}\n`);
}

/** What `print` spells out is still the same text inside a JSON string. */
export function printJson(value: unknown): void {
  JSON.stringify(value, null, 2).split("\n").forEach(print);
}

/** Text that is safe in a terminal already. A reader such as `head` may stop early. */
export function printAll(texts: AsyncIterable<string>): Promise<void> {
  return pipeline(texts, process.stdout, { end: false }).catch((error) => {
    if (error.code !== "EPIPE") throw error;
  });
}

/** A line of progress or advice. */
export function tell(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function stopSignal(): Promise<string> {
  return new Promise((stopped) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopped(signal));
  });
}

interface Options extends Opening {
  /** Variables that hold unless they are set. */
  readonly defaults?: Environment;
}

type Open<Opened> = (settings: Settings, log: Log, opening: Opening) => Promise<Opened>;

async function asOperator<Opened extends OpenStorage, Result>(
  command: string,
  pick: (app: typeof import("../../app.js")) => Open<Opened>,
  work: (acting: Acting<Opened>) => Promise<Result>,
  options: Options,
): Promise<Result> {
  const [app, { loadSettings }, { createLog }] = await Promise.all([
    import("../../app.js"),
    import("../../settings.js"),
    import("../../kernel/log.js"),
  ]);
  const settings = loadSettings({ ...options.defaults, ...process.env });
  const hub = await pick(app)(settings, createLog(settings.logLevel), options);
  try {
    if (hub.isNew && options.migrate !== false) tellOfNewHub(app.whereIs(settings));
    return await work({ hub, caller: operator(command) });
  } finally {
    await hub.close();
  }
}

/** Spells instants in the setting `time_zone`. */
export async function hubTime(): Promise<LocalTime> {
  return localTimeIn((await import("../../settings.js")).loadSettings(process.env).timeZone);
}

export function tellOfNewHub(where: string): void {
  tell(`There was no hub in ${where}, so a new, empty one was created.`);
}

/** Opens the database alone, for the operator. `command` names them in events. */
export function withStorage<Result>(
  command: string,
  work: (acting: Acting<Storage>) => Promise<Result>,
  options: Options = {},
): Promise<Result> {
  return asOperator(command, (app) => app.openStorage, work, options);
}

export async function withHub<Result>(
  command: string,
  work: (acting: Acting<App>) => Promise<Result>,
  options: Options = {},
): Promise<Result> {
  const { finishMigration } = await import("../../features/upgrade/index.js");
  return asOperator(
    command,
    (app) => app.openHub,
    async (acting) => {
      (await finishMigration({ ...acting, caller: operator("migrate") })).forEach(tell);
      return work(acting);
    },
    options,
  );
}

/** For a command that reads people. */
export const EXISTING: Options = { create: false };

/** Collects an option that may be given several times. */
export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];
