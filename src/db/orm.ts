import { createRequire } from "node:module";
import type { EntitySchema, MikroORM } from "@mikro-orm/postgresql";
import type pg from "pg";
import type { PoolOptions } from "./pools.js";

/** `import` would first scan every file of this CommonJS package for its exports, which takes a quarter of a second. */
const require = createRequire(import.meta.url);
export const mikroOrm: typeof import("@mikro-orm/postgresql") = require("@mikro-orm/postgresql");

const ignore = (): void => {};

export function startOrm(
  connection: pg.ClientConfig,
  entities: EntitySchema[],
  { size, prepare, watchdog }: PoolOptions,
): Promise<MikroORM> {
  const waitMs = watchdog ? Math.max(watchdog.silenceMs, (connection.connectionTimeoutMillis ?? 0) + 1_000) : 600_000;
  return mikroOrm.MikroORM.init({
    entities,
    // `connection` names the real one.
    dbName: "template1",
    connect: false,
    ensureDatabase: false,
    preferTs: false,
    pool: {
      min: 0,
      max: size,
      createTimeoutMillis: waitMs,
      afterCreate: (client: pg.Client, done: (error: null, client: pg.Client) => void): void => {
        watchdog?.watch(client);
        done(null, client);
      },
    },
    logger: ignore,
    // knex's own log would print SQL, and to stdout.
    driverOptions: {
      connection: () => ({ ...connection, options: prepare ? "-c jit=off" : undefined }),
      log: { warn: ignore, error: ignore, deprecate: ignore },
      acquireConnectionTimeout: waitMs,
    },
  });
}
