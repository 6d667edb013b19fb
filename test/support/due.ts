import { runRound } from "../../src/core/jobs.js";

const SERVING = { scimTargets: [], refreshSeconds: 0, deactivatesLeavers: false, isFirstWorker: false };

/** Runs a round of the jobs that follow the clock, as a server does every second. */
export async function applyDue(hub) {
  const jobs = (await Promise.all(hub.features.map((feature) => feature.jobs?.(hub, SERVING) ?? []))).flat();
  // One job's changes may wait behind another's.
  for (const _ of [1, 2])
    for (const job of jobs.filter(({ beforeServing, aloneWhen }) => beforeServing && !aloneWhen))
      await runRound(hub, job, new AbortController().signal);
}

/** What is due and still waits, because someone holds its person. */
export function overdue({ database, clock }) {
  return database.sql.query("select change_id from identity.scheduled_change where failure is null and at <= $1", [
    new Date(clock.now()),
  ]);
}
