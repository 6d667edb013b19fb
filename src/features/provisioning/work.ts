// Works off a target's tasks, for a command or a server.
import type { Acting } from "../../core/hub.js";
import { type ScimTarget, TargetUnusable } from "../../core/ports/scim.js";
import { withLease } from "../../db/lease.js";
import { SetupError } from "../../kernel/errors.js";
import type { AdoptionKey, Outcome } from "../accounts/index.js";
import { applyBrake, type Brake, noteForced } from "./brake.js";
import { loadNeeds } from "./needs.js";
import { openPass, reconcile } from "./reconcile.js";
import { FAILED, Tasks } from "./tasks.js";

export interface Work {
  /** Looks at everyone and tries each once, in place of following the feed and retrying what is due. */
  readonly everyone: boolean;
  readonly adopt?: AdoptionKey | undefined;
  /** Passes the brake. */
  readonly force?: boolean | undefined;
  readonly stop?: AbortSignal;
  onPerson(outcome: Outcome, recordId: string): void;
  onBrake(brake: Brake | null): void;
}

/** The target or its settings, as opposed to the hub itself. Such a message names nobody. */
export function isOutage(error: unknown): error is TargetUnusable | SetupError {
  return error instanceof TargetUnusable || error instanceof SetupError;
}

/** Throws while the target has asked to be left alone, whichever process it asked. */
export async function checkNotPaused({ hub }: Acting, service: string): Promise<void> {
  const [pause] = await hub.database.sql.query<{ ms: number }>(
    "select (extract(epoch from retry_after - now()) * 1000)::float8 as ms from identity.provision_target where service = $1 and retry_after > now()",
    [service],
  );
  if (pause)
    throw new TargetUnusable(`${service} is busy, and asks for ${Math.ceil(pause.ms / 1000)} s more.`, pause.ms);
}

export const leaseOf = ({ service }: ScimTarget): string => `provision:${service}`;

/** The caller holds the target's lease. */
export async function workOff(acting: Acting, target: ScimTarget, work: Work, signal: AbortSignal): Promise<void> {
  const { sql } = acting.hub.database;
  const { service } = target;
  const tasks = new Tasks(acting, service, signal);
  const pass = openPass(acting, target, tasks, { signal, adopt: work.adopt, dryRun: false });
  await checkNotPaused(acting, service);
  await tasks.start(work.everyone);
  try {
    await pass.search.prepare();
    if (work.everyone) await pass.users.checkUsable().then(() => tasks.noteOutage(null));
    for (let isJudged = false; ; ) {
      if ((await tasks.catchUp()) || !isJudged) work.onBrake(await applyBrake(sql, service, work.force ?? false));
      isJudged = true;
      const task = await tasks.next(!work.everyone);
      if (!task) return;
      const needs = await loadNeeds(sql, service, task.recordId);
      if (needs.revoke.length > 0 && task.leaving === null) {
        // They have left a moment ago, and the brake has not counted them.
        await tasks.add([task.recordId]);
        isJudged = false;
        continue;
      }
      const outcome = await reconcile(pass, task, needs).catch(async (error: unknown) => {
        // A fault that nobody foresaw may be this person's alone, who must then not stay first in line.
        if (!isOutage(error)) await tasks.settle(task, FAILED);
        throw error;
      });
      work.onPerson(outcome, task.recordId);
      await tasks.settle(task, outcome.failures.length > 0 ? FAILED : (outcome.conflicts[0]?.code ?? null));
      await tasks.noteOutage(null);
      // Someone who is back counts as a leaver no longer.
      isJudged = outcome.enabled.length === 0;
    }
  } catch (error) {
    if (isOutage(error)) await tasks.noteOutage(error.message, "pauseMs" in error ? error.pauseMs : null);
    throw error;
  } finally {
    if (work.force) await noteForced(sql, service);
  }
}

/** False if another process is at it, or may be by now because the lease ran out. */
export async function workAlone(acting: Acting, target: ScimTarget, work: Work): Promise<boolean> {
  let isCutOff = false;
  async function run(signal: AbortSignal): Promise<void> {
    try {
      await workOff(acting, target, work, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      isCutOff = true;
    }
  }
  const ran = await withLease(acting.hub.database.sql, leaseOf(target), run, { stop: work.stop });
  return ran && !isCutOff;
}
