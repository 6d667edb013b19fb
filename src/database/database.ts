import { setTimeout } from "node:timers/promises";
import { type EntityManager, type EntitySchema, type Knex, MikroORM } from "@mikro-orm/postgresql";
import pg from "pg";
import { Unavailable } from "../errors.js";
import { describeFault, type Log } from "../log.js";
import type { Settings } from "../settings/settings.js";
import { EmbeddedDatabase } from "./embedded.js";
import { isRace, translateFault } from "./faults.js";
import { type Sql, sqlOver } from "./sql.js";

/** An open transaction. Its entities and its SQL share one connection. */
export interface Transaction {
  readonly em: EntityManager;
  readonly sql: Sql;
}

const MAX_ATTEMPTS = 30;
const CONNECT_TIMEOUT_MS = 3_000;

/** Reads and writes have a pool each, so that writers waiting on a lock never hold up a sign-in. */
export class Database {
  readonly sql: Sql;

  private constructor(
    readonly orm: MikroORM,
    private readonly readPool: pg.Pool,
    private readonly embedded: EmbeddedDatabase | null,
    private readonly prepare: boolean,
  ) {
    this.sql = sqlOver(readPool, prepare);
  }

  static async open(settings: Settings, entities: EntitySchema[], log: Log): Promise<Database> {
    const { url, poolSize, preparedStatements } = settings.database;
    const embedded = url === null ? new EmbeddedDatabase(settings.home) : null;
    await embedded?.locate();
    // The embedded database's clients share one session, where their statements' names would collide.
    const prepare = preparedStatements && !embedded;
    const connection: pg.ClientConfig = embedded
      ? { user: "postgres", database: "postgres", ssl: false, stream: () => embedded.createSocket() }
      : { connectionString: url ?? undefined, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };

    const readPool = new pg.Pool({
      ...connection,
      max: poolSize,
      // PostgreSQL would otherwise plan the batched statements anew for every batch, which costs more than running them.
      options: prepare ? "-c plan_cache_mode=force_generic_plan -c random_page_cost=1.1 -c jit=off" : undefined,
    });
    readPool.on("error", (error) => log.debug({ fault: describeFault(error) }, "an idle database connection broke"));

    const ignore = (): void => {};
    const orm = await MikroORM.init({
      entities,
      // `connection` names the real one. The migrator would try to create this one if it did not exist.
      dbName: "template1",
      connect: false,
      ensureDatabase: false,
      preferTs: false,
      pool: { min: 0, max: poolSize },
      logger: ignore,
      // knex's own log would print SQL, and to stdout.
      driverOptions: { connection: () => connection, log: { warn: ignore, error: ignore, deprecate: ignore } },
    });
    return new Database(orm, readPool, embedded, prepare);
  }

  get isEmbedded(): boolean {
    return this.embedded !== null;
  }

  /**
   * Runs `work` in a transaction, again from the start where it lost a race.
   * `work` must use only the transaction it is given: on the embedded database a query beside it waits for ever.
   */
  async transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      try {
        return await this.orm.em.fork().transactional(async (em) => {
          const client: pg.ClientBase = await em.getTransactionContext<Knex.Transaction>()?.client.acquireConnection();
          return work({ em, sql: sqlOver(client, this.prepare) });
        });
      } catch (error) {
        if (!isRace(error)) throw translateFault(error);
        await setTimeout(Math.random() * 4 * attempt);
      }
    }
    throw new Unavailable("OVERLOADED", "Too many other changes to the same people got in the way. Try again.");
  }

  async close(): Promise<void> {
    await Promise.all([this.readPool.end(), this.orm.close()]);
    await this.embedded?.close();
  }
}
