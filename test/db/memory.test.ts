// No answer from memory is older than its request.
import { expect, onTestFinished, test, vi } from "vitest";
import { client, link } from "../support/client.js";
import { makeHome, slow } from "../support/home.js";
import { startHub } from "../support/hub.js";
import { raceMemory } from "../support/memory-race.js";
import { startPgBouncer } from "../support/pgbouncer.js";
import { startPostgres } from "../support/postgres.js";

async function start(options) {
  const hub = await startHub(options);
  onTestFinished(hub.close);
  return hub;
}

/** Two servers on one database, of which the second remembers nothing. */
async function startTwo(DATABASE_URL, { env = {}, toml = "" } = {}) {
  const url = DATABASE_URL ?? (await makeHome()).ownerEnv.DATABASE_URL;
  async function on(options) {
    const place = await makeHome({ embedded: true, ...options });
    return start({ place: { ...place, ownerEnv: { ...place.env, DATABASE_URL: url } } });
  }
  const plain = await on({ env: { DATABASE_URL: url }, toml: "[database]\nmemory_megabytes = 0" });
  return [await on({ env: { DATABASE_URL: url, ...env }, toml }), plain];
}

async function remembered(hub, count = 1) {
  const line = link("line");
  const { id } = await hub.register({ displayName: "Before", links: [line] });
  const name = async () => (await hub.byLink("line", line.externalId, "displayName"))?.displayName;
  for (let n = 0; n < count; n++) await name();
  return { name, rename: () => hub.mutate("updateProfile", { personId: id, displayName: "After" }, "changed"), id };
}

slow.each([1, 2])("every answer is one that the database gave after its request began (seed %i)", async (seed) => {
  const [hub, plain] = await startTwo();
  expect(await raceMemory(hub, plain, { seed })).toEqual([]);
  expect([hub.inner.memory.size > 50, plain.inner.memory]).toEqual([true, null]);
});

slow("and the race shows stale answers without the check", async () => {
  const [hub, plain] = await startTwo();
  vi.spyOn(hub.inner.memory, "check").mockResolvedValue();
  expect(await raceMemory(hub, plain, { steps: 8 })).not.toEqual([]);
});

slow("the same through a crash, and beside a replica", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const replica = await startPostgres({ replicaOf: postgres });
  onTestFinished(replica.remove);
  const [hub, plain] = await startTwo(postgres.url, { env: { DATABASE_REPLICA_URL: replica.url } });
  async function crash() {
    await postgres.stop("immediate");
    await postgres.start();
    for (const server of [hub, plain])
      await expect.poll(async () => (await server.gql("{ lineageFeedHead realms { key } }")).errors).toBeUndefined();
  }
  expect(await raceMemory(hub, plain, { seed: 3, steps: 22, faults: [crash], primaryOnly: true })).toEqual([]);
});

slow("the same behind PgBouncer", async () => {
  const { DATABASE_URL } = (await makeHome()).ownerEnv;
  const [hub, plain] = await startTwo(DATABASE_URL, {
    env: { DATABASE_URL: await startPgBouncer(DATABASE_URL) },
    toml: "[database]\nprepared_statements = false",
  });
  expect(await raceMemory(hub, plain, { seed: 4, steps: 18 })).toEqual([]);
});

test.each([
  ["does not put the old person back", false, "After"],
  ["would, if it did not hear of what was dropped meanwhile", true, "Before"],
])("a slow read %s", async (_, isDeaf, expected) => {
  const hub = await start();
  const { memory, database } = hub.inner;
  const { name, rename } = await remembered(hub, 0);
  await memory.check();
  if (isDeaf) vi.spyOn(memory.readings, "add").mockReturnValue();
  const query = database.sql.query.bind(database.sql);
  const spy = vi.spyOn(database.sql, "query").mockImplementation(async (...asked) => {
    const rows = await query(...asked);
    if (!asked[0].name?.startsWith("brief-by-link")) return rows;
    spy.mockRestore();
    await rename();
    await memory.check();
    return rows;
  });
  expect([await name(), await name()]).toEqual(["Before", expected]);
});

test("a remembered person costs only the check, which fails the request if it fails", async () => {
  const hub = await start();
  const { name } = await remembered(hub, 5);
  const spy = vi.spyOn(hub.inner.database.sql, "query");
  expect(await name()).toBe("Before");
  expect(spy.mock.calls.filter(([statement]) => statement.name?.includes("by-link"))).toEqual([]);
  vi.spyOn(hub.inner.memory, "check").mockRejectedValue(new Error("down"));
  await expect(name()).rejects.toThrow();
});

test("an erased person leaves the memory of an idle server, which keeps within its bound", async () => {
  const hub = await start({ toml: "[database]\nmemory_megabytes = 0.01" });
  const { id } = await remembered(hub, 5);
  const holds = (text) => JSON.stringify([...hub.inner.memory.entries].map(({ value }) => value)).includes(text);
  expect(holds("Before")).toBe(true);
  await hub.mutate("erasePerson", { personId: id }, "changed");
  await expect.poll(() => holds("Before"), { timeout: 10_000 }).toBe(false);
  for (let n = 0; n < 30; n++) await remembered(hub, 3);
  expect([hub.inner.memory.size < 25, hub.inner.memory.byOwner.size <= hub.inner.memory.size]).toEqual([true, true]);
});

test("a village's own link gives way to a link that holds everywhere", async () => {
  const hub = await start();
  const shop = client(hub.url, await hub.key(["identity:write"], "external", { realmKeys: ["village-b"] }));
  const [line, visitor] = [link("line"), await hub.register({ realm: "village-b" })];
  await hub.mutate("moveRealm", { personId: visitor.id, realmKey: "village-a" });
  await shop.mutate("addLink", { personId: visitor.id, link: line });
  const holder = async () => (await shop.byLink("line", line.externalId, "id")).id;
  for (let n = 0; n < 5; n++) expect(await holder()).toBe(visitor.id);
  const { id } = await hub.register({ realm: "village-b", links: [line] });
  expect(await holder()).toBe(id);
});
