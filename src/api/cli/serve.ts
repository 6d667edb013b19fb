import cluster from "node:cluster";
import { setFlagsFromString } from "node:v8";
import { type Command, InvalidArgumentError } from "commander";
import { type App, whereIs } from "../../app.js";
import { createFirstKey } from "../../core/access/keys.js";
import { operator } from "../../core/access/operator.js";
import { reassertGrants } from "../../db/migrate.js";
import { SetupError } from "../../kernel/errors.js";
import { createLog } from "../../kernel/log.js";
import { loadSettings } from "../../settings.js";
import { print, stopSignal, tell, tellOfNewHub, withHub, withStorage } from "./run.js";

const MOST_WORKERS = 64;

async function serve({ workers }: { readonly workers: number }): Promise<void> {
  const stopped = stopSignal();
  if (workers === 1) return serveUntil(stopped);
  if (cluster.isWorker) return serveUntil(stopped).finally(() => cluster.worker?.disconnect());
  const { database, logLevel } = loadSettings(process.env);
  if (database.url === null) throw new SetupError("Several workers need a PostgreSQL server. Set DATABASE_URL.");
  const { runWorkers } = await import("../workers.js");
  if (!(await runWorkers(workers, stopped, createLog(logLevel)))) throw new SetupError("A worker could not start.");
}

function parseWorkers(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MOST_WORKERS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MOST_WORKERS}.`);
}

/** The key is made only once the port is open, because a start that fails must not use up the one showing. */
async function welcome(hub: App, url: string): Promise<void> {
  const key = hub.settings.adminKey === null ? await createFirstKey({ hub, caller: operator("serve") }) : null;
  if (key !== null) print(`Admin key, shown only this once: ${key}`);
  const signedIn = key === null ? "" : `#key=${key}`;
  print(`Identity Hub is at ${url}/graphql${signedIn}`);
  print(`Its console is at ${url}/console/${signedIn}`);
}

async function serveUntil(stopped: Promise<string>): Promise<void> {
  const { assembleServer } = await import("../server.js");
  const server = await assembleServer({});
  const { settings, database, log } = server.hub;
  try {
    if (server.hub.isNew) tellOfNewHub(whereIs(settings));
    const url = await server.listen();
    // Left to itself, V8 lets the heap grow to four times what is in use before it collects garbage.
    setFlagsFromString("--heap-growing-percent=15");
    log.info({ url, database: database.isEmbedded ? "embedded" : "server" }, "listening");
    if ((cluster.worker?.id ?? 1) === 1) await welcome(server.hub, url);
    log.info({ signal: await stopped }, "stopping");
  } finally {
    await server.close();
  }
}

async function migrate(): Promise<void> {
  const steps = await withStorage("migrate", async ({ hub: { database } }) => {
    await reassertGrants(database);
    return (await import("../../features/upgrade/index.js")).pendingSteps(database.sql);
  });
  // Opening the whole hub does them. It needs the directory, which a plain migration does not.
  if (steps.length > 0) await withHub("migrate", async () => {});
  tell("The database is up to date.");
}

export function addServeCommands(program: Command): void {
  program
    .command("serve")
    .description("serve the subgraph, the playground and the HTTP routes")
    .option("--workers <count>", "processes that share the port, on a PostgreSQL server", parseWorkers, 1)
    .action(serve);
  program.command("migrate").description("bring the database's schema and roles up to date").action(migrate);
}
