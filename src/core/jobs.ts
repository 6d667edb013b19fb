// The one runner of a server's background work. It has the loop, the lease, the backoff, the logging and the stop.
import { setTimeout } from "node:timers/promises";
import { withLease } from "../db/lease.js";
import { backoffMs } from "../kernel/backoff.js";
import { describeFault } from "../kernel/log.js";
import type { Hub } from "./hub.js";

export interface Job {
  /** In the log, and as the name of its lease. */
  readonly name: string;
  readonly everyMs: number;
  /** Its first round ends before the server listens. */
  readonly beforeServing?: boolean;
  /** One process at a time runs it, and only when this says that there is work, so that an idle hub writes no lease. */
  aloneWhen?(): Promise<boolean>;
  /** One round. It must end soon after `stop` fires. */
  run(stop: AbortSignal): Promise<unknown>;
}

const LONGEST_BACKOFF_MS = 10_000;

/** Does nothing while another process has the job's lease. */
export async function runRound({ database }: Hub, job: Job, stop: AbortSignal): Promise<void> {
  if (!job.aloneWhen) await job.run(stop);
  else if (await job.aloneWhen()) await withLease(database.sql, job.name, (signal) => job.run(signal), { stop });
}

/** Settles once the server may listen, and runs the jobs until the function that it gives is called. */
export async function startJobs(hub: Hub, jobs: readonly Job[]): Promise<() => Promise<unknown>> {
  const stopping = new AbortController();
  const loops: Promise<void>[] = [];
  // Those go first, so that no other job holds a lock that they need.
  for (const job of jobs.toSorted((a, b) => Number(!a.beforeServing) - Number(!b.beforeServing))) {
    const signal = AbortSignal.any([stopping.signal]);
    let failures = 0;
    async function attempt(): Promise<void> {
      try {
        await runRound(hub, job, signal);
        failures = 0;
      } catch (error) {
        if (failures++ === 0 && !signal.aborted)
          hub.log.warn({ job: job.name, fault: describeFault(error) }, "a job failed, and will be tried again");
      }
    }
    async function loop(): Promise<void> {
      const pauseMs = (): number => Math.max(job.everyMs, failures && backoffMs(failures, LONGEST_BACKOFF_MS));
      while (await setTimeout(pauseMs(), true, { signal, ref: false }).catch(() => false)) await attempt();
    }
    const first = attempt();
    loops.push(first.then(loop));
    if (job.beforeServing) await first;
  }
  return () => {
    stopping.abort();
    return Promise.all(loops);
  };
}
