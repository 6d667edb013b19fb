// The one write engine: load the people concerned, decide in memory, apply the result set-wise.
// Nobody is locked until there is something to write. The write then fails if anyone has changed since they were
// loaded, and the command runs again, this time locking before it loads.

import { sqlState } from "../../db/faults.js";
import type { Sql } from "../../db/sql.js";
import { BRIEF_WAIT_MS, type Transaction } from "../../db/writes.js";
import { batched, type Lookup } from "../../kernel/batching.js";
import { HubError } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { describeFault } from "../../kernel/log.js";
import { optionalText } from "../../kernel/text.js";
import { type Caller, oncePerSight, type Sight } from "../access/caller.js";
import { actAs } from "../access/writer.js";
import type { Written } from "../feature.js";
import type { Acting, Hub } from "../hub.js";
import type { Join } from "../join.js";
import type { DirectoryView } from "../ports/directory.js";
import { applyInTransaction, type Decided, statementFor } from "./apply.js";
import { Draft } from "./draft.js";
import { joinOver, load } from "./load.js";
import type { Concerns } from "./state.js";
import { checkVersions, expectsVersion, type IfVersion } from "./versions.js";

/** Adds more people to those that are loaded. */
export type LoadMore = (concerns: Concerns) => Promise<unknown>;

/** One all-or-nothing change, to one person or to a whole staff list. Any of its steps may run more than once. */
export interface Command<Result, Facts = undefined> {
  readonly concerns: Concerns;
  readonly reason?: string | null;
  /** The versions that the caller expects of the first and the second of `concerns.ids`. */
  readonly expected?: IfVersion;
  /** The feature to note beside each status that this sets, for a rule that must know it later. */
  readonly via?: string;
  /** Set where it was decided earlier than it is written: when, and for which day. */
  readonly scheduled?: { readonly decidedAt: string; readonly day: string };
  /** Stops after deciding. */
  readonly dryRun?: boolean;
  /** Decides joins in place of the directory as it is now. */
  readonly directory?: DirectoryView;
  /** Reads what else the decision needs, once the people are loaded. */
  facts?(sql: Sql, draft: Draft, join: Join, loadMore: LoadMore): Promise<Facts>;
  /** Changes the draft, or throws a refusal. It does no I/O. */
  decide(draft: Draft, facts: Facts): Result;
  /** Writes a feature's own rows, in the same transaction. */
  save?(sql: Sql, result: Result, transaction: Transaction): Promise<void>;
  onProgress?(done: number, total: number): void;
}

/** A command, or a function that reads a feature's own rows in the transaction to make one. */
type Plan<Result, Facts> = Command<Result, Facts> | ((sql: Sql) => Promise<Command<Result, Facts>>);

interface Request {
  readonly caller: Caller;
  readonly command: Command<unknown>;
}

/** `runAlone` holds the persons to lock first. */
type Answer = { readonly result: unknown } | { readonly error: unknown } | { readonly runAlone: string[] };

const GATHER_MS = 50;
const CHANGES_BETWEEN_STATISTICS = 1_000;

function decided(draft: Draft, { reason, via }: Pick<Command<unknown>, "reason" | "via">): Decided {
  return { draft, via, reason: optionalText(reason, limits.reasonLength, ["reason"]) };
}

const needsOf = ({ persons, claims }: Draft): string[] => [...persons.keys(), ...claims.keys()];

async function lock(sql: Sql, recordIds: readonly string[]): Promise<void> {
  await sql.query({ name: "lock", text: "select identity.lock_persons($1)" }, [recordIds]);
}

class Engine {
  private readonly shared: (sight: Sight) => Lookup<Request, Answer>;
  private changesSinceStatistics = 0;

  constructor(private readonly hub: Hub) {
    this.shared = oncePerSight((sight) => batched((requests) => this.runTogether(sight, requests), GATHER_MS));
  }

  async run<Result, Facts>(acting: Acting, plan: Plan<Result, Facts>): Promise<Result> {
    const { caller } = acting;
    const isPlain =
      typeof plan !== "function" && !plan.facts && !plan.save && !plan.directory && !expectsVersion(plan.expected);
    const answer = isPlain
      ? await this.shared(caller)({ caller, command: plan as Command<unknown> })
      : { runAlone: [] };
    if ("error" in answer) throw answer.error;
    const result = "result" in answer ? (answer.result as Result) : await this.runAlone(acting, plan, answer.runAlone);
    if (this.changesSinceStatistics >= CHANGES_BETWEEN_STATISTICS) {
      this.changesSinceStatistics = 0;
      await refreshStatistics(this.hub);
    }
    return result;
  }

  /** Concurrent commands share one load and one commit. One that gets in another's way, or whose commit fails, runs alone. */
  private async runTogether(sight: Sight, requests: readonly Request[]): Promise<Answer[]> {
    const { hub } = this;
    const loaded = await load(
      hub,
      hub.database.sql,
      sight,
      requests.map(({ command }) => command.concerns),
    );
    const taken = new Set<string>();
    const writes = new Map<number, Decided>();
    const answers = requests.map(({ caller, command }, index): Answer => {
      const draft = new Draft(hub, loaded, caller);
      try {
        const write = decided(draft, command);
        const result = command.decide(draft, undefined);
        if (command.dryRun || draft.changes.count === 0) return { result };
        const needs = needsOf(draft);
        const hasHooks =
          hooksFor(hub, draft).length > 0 || hub.features.some(({ after }) => after?.applies(draft, command));
        if (needs.some((key) => taken.has(key)) || hub.database.writes.isBusy(needs) || hasHooks)
          return { runAlone: [...draft.persons.keys()] };
        for (const key of needs) taken.add(key);
        writes.set(index, write);
        return { result };
      } catch (error) {
        return { error };
      }
    });
    if (writes.size === 0) return answers;

    try {
      // It gives up on a lock quickly, so that one busy person does not hold up the others.
      await hub.database.writes.commitOne(...statementFor(hub, [...writes.values()], `${BRIEF_WAIT_MS}ms`));
      for (const { draft } of writes.values()) this.changesSinceStatistics += draft.changes.count;
    } catch (error) {
      // Only the database's own refusal proves that nothing was committed.
      const rolledBack = /^[0-9A-Z]{5}$/.test(sqlState(error));
      for (const [index, { draft }] of writes)
        answers[index] = rolledBack ? { runAlone: [...draft.persons.keys()] } : { error };
    }
    return answers;
  }

  private runAlone<Result, Facts>(acting: Acting, plan: Plan<Result, Facts>, contested: string[]): Promise<Result> {
    const { hub } = acting;
    let lockFirst = contested;
    const work = async (transaction: Transaction): Promise<Result> => {
      const command = typeof plan === "function" ? await plan(transaction.sql) : plan;
      if (lockFirst.length > 0) await lock(transaction.sql, lockFirst);
      return writeIn(acting, transaction, command, (draft) => {
        lockFirst = [...draft.persons.keys()];
        this.changesSinceStatistics += draft.changes.count;
      });
    };
    const named = typeof plan === "function" ? [] : (plan.concerns.ids ?? []);
    return hub.database.writes.transaction(work, [...contested, ...named], acting.whenGone?.());
  }
}

function hooksFor({ features }: Hub, { changes }: Draft): ((sql: Sql) => Promise<void>)[] {
  return changes.ofRecords().flatMap(([change, recordId]) => {
    const hooks = features.flatMap((feature) => feature.before?.[change] ?? []);
    return hooks.map((hook) => (sql: Sql) => hook(sql, recordId));
  });
}

async function follow(acting: Acting, transaction: Transaction, all: readonly Written[]): Promise<void> {
  for (const { after } of acting.hub.features) {
    const writes = all.filter(({ draft, command }) => after?.applies(draft, command));
    if (writes.length > 0) await after?.run({ acting, transaction, writes });
  }
}

/** Runs a command in a transaction that is open already. `onWrite` hears of the draft just before it is written. */
export async function writeIn<Result, Facts>(
  acting: Acting,
  transaction: Transaction,
  command: Command<Result, Facts>,
  onWrite?: (draft: Draft) => void,
): Promise<Result> {
  const { hub, caller } = acting;
  const { sql } = transaction;
  const view = command.directory ?? hub.directory.local;
  const loaded = await load(hub, sql, caller, [command.concerns], view);
  const draft = new Draft(hub, loaded, caller);
  const write = decided(draft, command);
  const facts = await command.facts?.(sql, draft, joinOver(sql, loaded.persons, view, hub.directory.zone), (more) =>
    load(hub, sql, caller, [more], view, loaded),
  );
  const result = command.decide(draft, facts as Facts);
  if (expectsVersion(command.expected)) {
    if (!command.dryRun) await lock(sql, [...draft.persons.keys()]);
    await checkVersions(acting, sql, draft, command.concerns, command.expected);
  }
  if (command.dryRun) return result;

  if (draft.changes.count > 0) {
    onWrite?.(draft);
    for (const hook of hooksFor(hub, draft)) await hook(sql);
    await applyInTransaction(hub, sql, write, command.onProgress);
  }
  if (command.save) await actAs(sql, acting, { reason: write.reason });
  await command.save?.(sql, result, transaction);
  await follow(acting, transaction, [{ draft, command }]);
  return result;
}

/**
 * Runs many callers' commands in a transaction that holds their people's locks, and gives each one's refusal, or null.
 * Those of one caller and reason are written together, and must have no person in common.
 */
export async function writeEach(
  hub: Hub,
  transaction: Transaction,
  requests: readonly Request[],
): Promise<(HubError | null)[]> {
  const { sql } = transaction;
  const refusals = new Map<Request, HubError>();
  const kinds = requests.map(({ caller, command }) => JSON.stringify([caller, command.reason]));
  for (const kind of new Set(kinds)) {
    const alike = requests.filter((_, place) => kinds[place] === kind);
    const { caller } = alike[0] as Request;
    const loaded = await load(
      hub,
      sql,
      caller,
      alike.map(({ command }) => command.concerns),
    );
    const writes = alike.flatMap((request) => {
      const [{ command }, draft] = [request, new Draft(hub, loaded, caller)];
      try {
        command.decide(draft, undefined);
        return { ...decided(draft, command), command };
      } catch (error) {
        if (!(error instanceof HubError)) throw error;
        refusals.set(request, error);
        return [];
      }
    });
    // A merge may have come between choosing the commands and locking their people.
    const needs = writes.flatMap(({ draft }) => needsOf(draft));
    if (new Set(needs).size < needs.length) throw new Error("Two commands concern one person.");
    const changing = writes.filter(({ draft }) => draft.changes.count > 0);
    for (const hook of changing.flatMap(({ draft }) => hooksFor(hub, draft))) await hook(sql);
    if (changing.length > 0) await sql.query(...statementFor(hub, changing, null));
    await follow({ hub, caller }, transaction, writes);
  }
  return requests.map((request) => refusals.get(request) ?? null);
}

/** The change is committed by now, so a failure here must not look like its own. */
async function refreshStatistics({ database, log }: Hub): Promise<void> {
  await database.sql.query("select identity.refresh_statistics()").catch((error: unknown) => {
    log.warn({ fault: describeFault(error) }, "the planner's statistics could not be refreshed");
  });
}

const engines = new WeakMap<Hub, Engine>();

/** Runs a command. Call it from an operation, which has checked the caller's scope. */
export function write<Result, Facts = undefined>(acting: Acting, plan: Plan<Result, Facts>): Promise<Result> {
  const { hub } = acting;
  const engine = engines.get(hub) ?? new Engine(hub);
  engines.set(hub, engine);
  const dry = (command: Command<Result, Facts>): Command<Result, Facts> => ({ ...command, dryRun: true });
  const rehearsal = (): Plan<Result, Facts> => (typeof plan === "function" ? (sql) => plan(sql).then(dry) : dry(plan));
  return hub.database.writes.admit(() => engine.run(acting, acting.rehearses ? rehearsal() : plan));
}
