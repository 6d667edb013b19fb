// The thread of `Importer`. It opens the hub as a command does, with connections of its own and no time limits.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type App, openHub } from "../../app.js";
import { importUpload, type UploadEvent } from "../../features/import/index.js";
import { HubError } from "../../kernel/errors.js";
import { createLog, describeFault } from "../../kernel/log.js";
import type { Settings } from "../../settings.js";
import type { Job, WorkerMessage } from "./importer.js";

const port = parentPort as MessagePort;
const settings: Settings = workerData;
const post = (message: WorkerMessage): void => port.postMessage(message);
let clockAhead = 0;
let hub: App | undefined;

/** Progress is told only once the list has passed every check. */
function statusAfter(event: UploadEvent): number | undefined {
  if ("report" in event) return event.report.errors.length > 0 ? 422 : 200;
  return "progress" in event ? 200 : undefined;
}

async function run(job: Job): Promise<void> {
  clockAhead = job.clockAhead;
  const now = (): number => Date.now() + clockAhead;
  hub ??= await openHub(settings, createLog(settings.logLevel), { create: false, migrate: false, now });
  await importUpload({ hub, caller: job.caller }, Buffer.from(job.bytes), job.flags, (event) =>
    post({ line: JSON.stringify(event), status: statusAfter(event) }),
  );
}

/** An error loses its class between threads. */
function fail(error: unknown): void {
  const known = error instanceof HubError ? { code: error.code, message: error.message } : null;
  post({ failure: { known, fault: describeFault(error) } });
}

async function close(): Promise<void> {
  await hub?.close();
  // It ends this thread alone, whatever a provider module has left open.
  process.exit();
}

port.on("message", (job: Job | "close") => (job === "close" ? close() : run(job).then(() => post("done"), fail)));
