import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { afterAll, beforeAll } from "vitest";
import { assembleServer } from "../../src/api/server.js";
import { FEATURES, openStorage } from "../../src/app.js";
import { createKey } from "../../src/core/access/keys.js";
import { operator } from "../../src/core/access/operator.js";
import { loadSettings } from "../../src/settings.js";
import { runCli } from "./cli.js";
import { client } from "./client.js";
import { adminKey, makeHome } from "./home.js";

/** The first argument of an operation on a database alone. */
export const operating = (database) => ({ hub: { database, features: FEATURES }, caller: operator("test") });

/** A running hub with a database of its own, and an admin's client for it. Takes `makeHome`'s options, or a `place` it made. */
export async function startHub(options = {}) {
  const place = options.place ?? (await makeHome(options));
  const logs = [];
  const log = pino({ level: "debug" }, { write: (line) => logs.push(JSON.parse(line)) });
  const server = await assembleServer({ env: place.env, log, now: options.now });
  const url = await server.listen();
  const owner = (await openStorage(loadSettings(place.ownerEnv), log)).database;
  const key = (scopes, clearance = "internal", limits = {}) =>
    createKey(operating(owner), { name: randomUUID(), scopes, clearance, ...limits });
  return {
    ...place,
    ...client(url, adminKey),
    place,
    url,
    adminKey,
    logs,
    key,
    inner: server.hub,
    /** The first argument of an operation, as the operator's command of this name gives it. */
    acting: (command) => ({ hub: server.hub, caller: operator(command) }),
    /** The database, as its owner. */
    owner,
    as: async (...spec) => client(url, await key(...spec)),
    cli: (...args) => runCli(place.env, ...args),
    eventCount: async () => (await owner.sql.query("select count(*)::int from identity.lineage_event"))[0].count,
    async close() {
      await owner.close();
      await server.close();
    },
  };
}

/** One hub for the surrounding file or `describe`. */
export function useHub(options = {}) {
  const hub = {};
  beforeAll(async () => void Object.assign(hub, await startHub(options)));
  afterAll(() => hub.close?.());
  return hub;
}
