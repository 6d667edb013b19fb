import type { EntityManager, Knex, MikroORM } from "@mikro-orm/postgresql";
import pRetry from "p-retry";
import type pg from "pg";
import { Unavailable } from "../kernel/errors.js";
import { type Patience, WaitingLine } from "../kernel/waiting-line.js";
import { cancelling } from "./cancel.js";
import { isLockTimeout, isRace, StatementTimeout, translateFault } from "./faults.js";
import type { PoolOptions } from "./pools.js";
import { type Sql, type Statement, sqlOver } from "./sql.js";

/** An open transaction. Its entities and its SQL share one connection. Nothing is flushed, so use `insert`, `upsert` and `nativeUpdate`. */
export interface Transaction {
  readonly em: EntityManager;
  readonly sql: Sql;
}

export type Work<Result> = (transaction: Transaction) => Promise<Result>;

/** How long a write waits for a lock before it makes way for others. */
export const BRIEF_WAIT_MS = 100;

const RACE_RETRIES = { retries: 30, minTimeout: 2, factor: 1.3, maxTimeout: 100, randomize: true };
const HELD = "Someone else has kept these people locked for too long. Nothing was changed. Try again.";

/**
 * The write pool. On a server, the writers of one person wait in line here and not on a connection each,
 * and those who wait for a lock get half of the pool at most.
 */
export class Writes {
  underWay = 0;
  private maxUnderWay = Number.POSITIVE_INFINITY;
  /** Null in a command, which waits for as long as it takes, and on the embedded database, which has no locks to wait for. */
  private timeoutMs: number | null = null;
  private readonly byKey = new WaitingLine(HELD);
  private readonly lockWaiters: WaitingLine;

  constructor(
    private readonly orm: () => Promise<MikroORM>,
    private readonly options: PoolOptions,
  ) {
    this.lockWaiters = new WaitingLine(HELD, Math.floor(options.size / 2));
  }

  limit(maxUnderWay: number, timeoutMs: number | null): void {
    [this.maxUnderWay, this.timeoutMs] = [maxUnderWay, timeoutMs];
  }

  /** Counts `work` among the writes under way, or refuses it if a server has too many. */
  async admit<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.underWay >= this.maxUnderWay) {
      throw new Unavailable("OVERLOADED", "Too many changes are waiting. Try again.");
    }
    this.underWay++;
    try {
      return await work();
    } finally {
      this.underWay--;
    }
  }

  /** Whether a transaction about any of these is under way here. */
  isBusy(keys: readonly string[]): boolean {
    return this.byKey.isBusy(keys);
  }

  /** For a caller inside `admit`. `keys` name what it is likely to lock. */
  transaction<Result>(work: Work<Result>, keys: readonly string[] = [], gone?: AbortSignal): Promise<Result> {
    if (this.timeoutMs === null) return this.attempt(work, null);
    const patience: Patience = { deadline: performance.now() + this.timeoutMs, gone };
    const waitingLong = (): Promise<Result> =>
      this.attempt(work, patience.deadline - performance.now(), gone).catch((error: unknown) => {
        // The lock timeout starts afresh when a waiter ahead gives up, so the statement's can come first.
        throw error instanceof StatementTimeout ? new Unavailable("OVERLOADED", HELD) : error;
      });
    return this.byKey
      .run(keys, patience, () =>
        this.attempt(work, BRIEF_WAIT_MS, gone).catch((error: unknown) => {
          if (!isLockTimeout(error)) throw error;
          return this.lockWaiters.run([], patience, waitingLong);
        }),
      )
      .catch((error: unknown) => {
        throw isLockTimeout(error) ? new Unavailable("OVERLOADED", HELD) : error;
      });
  }

  /** Runs a statement as a transaction of its own, in one round trip. */
  async commitOne(statement: Statement, values: readonly unknown[]): Promise<void> {
    const pool: Knex.Client = (await this.orm()).em.getKnex().client;
    const client: pg.ClientBase = await pool.acquireConnection().catch((error: unknown) => {
      throw translateFault(error);
    });
    try {
      await sqlOver(client, this.options.prepare).query(statement, values);
    } finally {
      await pool.releaseConnection(client);
    }
  }

  /** Starts again where it lost a race. */
  private async attempt<Result>(work: Work<Result>, lockMs: number | null, gone?: AbortSignal): Promise<Result> {
    const orm = await this.orm();
    // Neither `em.transactional` nor a flush: on Node 20 their AsyncLocalStorage slows every promise of the process from then on.
    const once = (): Promise<Result> =>
      orm.em.getConnection().transactional(async (transaction: Knex.Transaction) => {
        const em = orm.em.fork();
        em.setTransactionContext(transaction);
        const client: pg.ClientBase = await transaction.client.acquireConnection();
        const sql = sqlOver(client, this.options.prepare);
        if (lockMs !== null) await sql.query(this.timeouts(lockMs));
        if (gone?.aborted) throw new Unavailable("OVERLOADED", "The client has gone.");
        return cancelling(client, gone, () => work({ em, sql }));
      });
    return pRetry(once, { ...RACE_RETRIES, shouldRetry: ({ error }) => isRace(error) }).catch((error: unknown) => {
      if (!isRace(error)) throw translateFault(error);
      throw new Unavailable("OVERLOADED", "Too many other changes to the same people got in the way. Try again.");
    });
  }

  /** Set in the transaction, so that they hold behind a pooler too. The last frees the locks of a server that is cut off. */
  private timeouts(lockMs: number): string {
    const timeoutMs = Math.ceil(this.timeoutMs ?? 0);
    return `set local lock_timeout = ${Math.ceil(Math.max(1, Math.min(lockMs, 0.9 * timeoutMs)))};
      set local statement_timeout = ${timeoutMs}; set local idle_in_transaction_session_timeout = ${6 * timeoutMs}`;
  }
}
