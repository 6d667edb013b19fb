// What an operator can ask: plan, run and status.
import { setTimeout } from "node:timers/promises";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import type { ScimTarget } from "../../core/ports/scim.js";
import { instant, queryOne } from "../../db/sql.js";
import { ACTIONS, type AdoptionKey, emptyOutcome, type Outcome } from "../accounts/index.js";
import { type Brake, judge } from "./brake.js";
import { loadNeeds } from "./needs.js";
import { openPass, reconcile } from "./reconcile.js";
import { Tasks } from "./tasks.js";
import { checkNotPaused, isOutage, workAlone } from "./work.js";

const ASK_AGAIN_MS = 250;
const PROGRESS_STEP = 500;

type Progress = (line: string) => void;

export interface RunOptions {
  readonly adopt?: AdoptionKey;
  readonly force?: boolean;
}

export interface RunResult extends Outcome {
  readonly service: string;
  readonly dryRun: boolean;
  readonly brake: Brake | null;
  /** Why the run ended early. */
  readonly problem: string | null;
}

class Tally {
  brake: Brake | null = null;
  private readonly done = emptyOutcome();
  /** By record. Of someone who is tried twice, only the last problems count. */
  private readonly latest = new Map<string, Outcome>();

  constructor(private readonly progress: Progress) {}

  add(outcome: Outcome, recordId: string): void {
    for (const action of ACTIONS) this.done[action].push(...outcome[action]);
    if (this.latest.set(recordId, outcome).size % PROGRESS_STEP === 0)
      this.progress(`${this.latest.size} people done.`);
  }

  async after(service: string, dryRun: boolean, work: () => Promise<void>): Promise<RunResult> {
    let problem: string | null = null;
    try {
      await work();
    } catch (error) {
      if (!isOutage(error)) throw error;
      problem = error.message;
    }
    const latest = [...this.latest.values()];
    const [conflicts, failures] = [latest.flatMap((one) => one.conflicts), latest.flatMap((one) => one.failures)];
    return { service, dryRun, ...this.done, conflicts, failures, brake: this.brake, problem };
  }
}

/** Reads both sides and writes to neither. It lists the leavers whom the brake would hold, too. */
export const planProvisioning = operation(
  "operator",
  (acting: Acting, target: ScimTarget, { adopt }: RunOptions, progress: Progress): Promise<RunResult> => {
    const { sql } = acting.hub.database;
    const { service } = target;
    const tally = new Tally(progress);
    return tally.after(service, true, async () => {
      await checkNotPaused(acting, service);
      const tasks = new Tasks(acting, service);
      const pass = openPass(acting, target, tasks, { signal: new AbortController().signal, adopt, dryRun: true });
      await pass.search.prepare();
      await pass.users.checkUsable();
      const foreseen = await tasks.foresee();
      tally.brake = await judge(
        sql,
        service,
        foreseen.flatMap(({ leaving, recordId }) => (leaving ? recordId : [])),
      );
      for (const task of foreseen) {
        tally.add(await reconcile(pass, task, await loadNeeds(sql, service, task.recordId)), task.recordId);
      }
    });
  },
);

export const runProvisioning = operation(
  "operator",
  (acting: Acting, target: ScimTarget, { adopt, force }: RunOptions, progress: Progress): Promise<RunResult> => {
    const tally = new Tally(progress);
    const onBrake = (brake: Brake | null): void => {
      tally.brake = brake;
    };
    const work = { everyone: true, adopt, force, onBrake, onPerson: tally.add.bind(tally) };
    return tally.after(target.service, false, async () => {
      for (let tries = 0; !(await workAlone(acting, target, work)); tries++) {
        if (tries === 4) progress(`Waiting for a server or a command that is at work on ${target.service}.`);
        await setTimeout(ASK_AGAIN_MS);
      }
    });
  },
);

export interface Status {
  readonly service: string;
  /** False until a server or a run has looked at everyone. */
  readonly started: boolean;
  /** The keys of the realms that list the service. */
  readonly realms: readonly string[];
  readonly accounts: number;
  /** Events that have not been looked at. */
  readonly behind: number;
  /** People who are still to be seen to, and leavers whom the brake holds. */
  readonly waiting: number;
  readonly held: number;
  readonly brakedAt: string | null;
  readonly problem: string | null;
  readonly retryAfter: string | null;
  readonly stuck: readonly { personId: string; code: string; leaving: boolean; retryAt: string }[];
}

export function needsAttention({ problem, held, stuck }: Status): boolean {
  return problem !== null || held > 0 || stuck.some(({ leaving, code }) => leaving || code === "FAILED");
}

const TASKS = "from identity.provision_task task where task.service = $1";
const STATUS = `select service, position is not null as started, problem, ${instant("braked_at")} as "brakedAt",
    case when retry_after > now() then ${instant("retry_after")} end as "retryAfter",
    array(select key from identity.realm where service = any (services) order by key) as realms,
    (select count(*)::int from identity.service_binding b where b.service = $1 and status <> 'revoked') as accounts,
    coalesce((select coalesce(max(position), 0) from identity.feed) - position + (select count(*) from identity.feed_queue), 0)::int as behind,
    (select count(*)::int ${TASKS} and due_at is not null and task.problem is null) as waiting,
    (select count(*)::int ${TASKS} and due_at is null) as held,
    array_to_json(array(
      select json_build_object('personId', principal_id, 'code', task.problem, 'leaving', leaving is not null, 'retryAt', ${instant("due_at")})
      ${TASKS} and due_at is not null and task.problem is not null order by leaving is null, principal_id)) as stuck
  from (select $1::text as service) asked left join identity.provision_target using (service)`;

/** Asks the target nothing. */
export const provisioningStatus = operation("operator", ({ hub }: Acting, service: string) =>
  queryOne<Status>(hub.database.sql, STATUS, [service]),
);
