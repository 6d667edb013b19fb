// Runs uploads one at a time, in a thread of their own. Reading and deciding a long list takes seconds without a
// pause, which on the server's thread would hold up every sign-in.
import { on, once } from "node:events";
import { Worker } from "node:worker_threads";
import type { App } from "../../app.js";
import type { Caller } from "../../core/access/caller.js";
import type { UploadFlags } from "../../features/import/index.js";
import { HubError, Unavailable } from "../../kernel/errors.js";
import { WaitingLine } from "../../kernel/waiting-line.js";
import { HttpError } from "./respond.js";

export interface Job {
  readonly caller: Caller;
  readonly flags: UploadFlags;
  readonly bytes: ArrayBuffer;
  /** Milliseconds from the system's clock to the hub's. */
  readonly clockAhead: number;
}

interface Failure {
  readonly known: Pick<HubError, "code" | "message"> | null;
  readonly fault: Record<string, unknown>;
}

export interface Line {
  readonly line: string;
  /** The answer's status, if this line settles it. */
  readonly status?: number;
}

export type WorkerMessage = Line | { readonly failure: Failure } | "done";

// The same file whether this one runs from src/ or from dist/.
const SCRIPT = new URL("../../../dist/api/http/import-worker.js", import.meta.url);
const PATIENCE_MS = 10 * 60_000;
/** A clerk makes several dry runs in a row. After that, the thread's memory is given back. */
const IDLE_MS = 60_000;
const OUT_OF_MEMORY = new HttpError(
  413,
  "LIMIT_EXCEEDED",
  "This list needs more memory than the server has. Import it in parts, or raise Node's --max-old-space-size.",
);

export class Importer {
  private readonly line = new WaitingLine("Other imports have taken too long. Try again.", 1);
  private worker: Worker | null = null;
  private idleTimer: NodeJS.Timeout | undefined;
  private isBusy = false;
  private isClosed = false;

  constructor(private readonly hub: App) {}

  /** An upload whose client has gone leaves the line. One that has begun runs to its end. */
  run(jobNow: () => Promise<Omit<Job, "clockAhead">>, gone: AbortSignal, onLine: (line: Line) => void): Promise<void> {
    return this.line.run([], { deadline: performance.now() + PATIENCE_MS, gone }, async () => {
      const job = { ...(await jobNow()), clockAhead: this.hub.clock.now() - Date.now() };
      if (this.isClosed) throw new Unavailable("OVERLOADED", "The server is stopping. Try again.");
      clearTimeout(this.idleTimer);
      this.isBusy = true;
      try {
        await this.ask(this.worker ?? this.start(), job, onLine).finally(() => {
          this.isBusy = false;
        });
        this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
      } catch (error) {
        await this.stop();
        throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY : error;
      }
    });
  }

  /** An import that is still under way is rolled back. */
  close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.idleTimer);
    return this.stop();
  }

  private start(): Worker {
    const { settings } = this.hub;
    const worker = new Worker(SCRIPT, { workerData: { ...settings, env: { ...settings.env } }, execArgv: [] });
    // A job hears of an error for itself, and an exit always follows one.
    this.worker = worker
      .on("error", () => {})
      .on("exit", () => {
        if (this.worker === worker) this.worker = null;
      });
    return worker;
  }

  private async ask(worker: Worker, job: Job, onLine: (line: Line) => void): Promise<void> {
    const ended = new AbortController();
    const onExit = (): void => ended.abort();
    worker.on("exit", onExit).postMessage(job, [job.bytes]);
    try {
      for await (const [message] of on(worker, "message", { signal: ended.signal }) as AsyncIterable<[WorkerMessage]>) {
        if (message === "done") return;
        if ("failure" in message) throw errorOf(message.failure);
        onLine(message);
      }
    } finally {
      worker.off("exit", onExit);
    }
  }

  private async stop(): Promise<void> {
    const { worker } = this;
    this.worker = null;
    if (worker === null) return;
    if (this.isBusy) return void (await worker.terminate());
    worker.postMessage("close");
    await once(worker, "exit").catch(() => {});
  }
}

function errorOf({ known, fault: { type, code, constraint } }: Failure): Error {
  return known ? new HubError(known.code, known.message) : Object.assign(new Error(), { name: type, code, constraint });
}
