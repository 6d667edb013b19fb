// A village speaks only for itself: what its key writes gives nobody an answer from anyone else's.
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { addSource } from "../../src/features/import/saved-sources.js";
import { link } from "../support/client.js";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";
import { clientsOf, documentOf } from "../support/model-driver.js";

const hub = useHub({ samples: true });
const as = {};
beforeAll(async () => void Object.assign(as, await clientsOf(hub)));
afterAll(async () => {
  expect((await audit(hub.owner)).faults).toEqual([]);
});

const address = () => link("email", `${randomUUID()}@example.jp`);
const found = async (api, { provider, externalId }) => (await api.resolve(provider, externalId, "id"))?.id ?? null;
async function outcome(api, operation, input) {
  const { data, errors } = await api.gql(
    documentOf(operation.replace("unmark", "mark"), "changed").replace("markDistinct(", `${operation}(`),
    { input },
  );
  return errors?.[0].extensions.code ?? data[operation].userErrors[0]?.code ?? data[operation].changed;
}

test("a visitor's LINE id that a village adds to the chief finds the chief only in that village", async () => {
  const [email, line] = [address(), link("line")];
  const chief = await hub.register({ realm: "village-c", bond: "internal", links: [email] });
  const desk = await hub.as(["identity:register"], "internal", { realmKeys: ["village-a"] });
  await desk.mutate(
    "registerPerson",
    { origin: { realmKey: "village-a", issuer: "desk" }, links: [email, line] },
    "changed",
  );

  const readers = [hub, as.c, as["a and b, internal"], as["a, internal"]];
  expect(await Promise.all(readers.map((api) => found(api, line)))).toEqual([null, null, null, chief.id]);
  expect((await hub.person(chief.id)).links).toContainEqual(expect.objectContaining({ ...line, verified: false }));
  expect((await hub.register({ links: [line] })).id).not.toBe(chief.id);
});

test.each(["b", "internal"])("a local link counts for everyone once %s adds it too", async (confirmer) => {
  const [email, line] = [address(), link("line")];
  const { id: personId } = await as.b.register({ realm: "village-b", links: [email] });
  await as.a.register({ links: [email, line] });
  expect(await found(hub, line)).toBeNull();
  expect(await outcome(as[confirmer], "addLink", { personId, link: line })).toBe(true);
  expect([await found(hub, line), await found(as.a, line)]).toEqual([personId, personId]);
  expect((await hub.person(personId)).links.filter((one) => one.provider === "line")).toMatchObject([
    { verified: true },
  ]);

  await hub.mutate("endLink", { personId, provider: "line", externalId: line.externalId });
  expect([await found(hub, line), await found(as.a, line)]).toEqual([null, null]);
});

test("it does not keep a shop from blocking its own customer", async () => {
  const email = address();
  const { id: personId } = await as.b.register({ realm: "village-b", links: [email] });
  await as.a.register({ links: [email, link("line")] });
  expect(await outcome(as.b, "changeStatus", { personId, status: "BLOCKED" })).toBe(true);
});

test("a shop binds no account on another realm's service, or on a source's", async () => {
  await addSource(hub.acting("source"), { source: "payroll", realm: "village-c", bond: "internal" });
  const { id: personId } = await as.b.register({ realm: "village-b" });
  const bind = (api, service) => outcome(api, "bindService", { personId, service, serviceUid: "cfo" });
  for (const service of ["nextcloud", "drupal", "payroll"]) {
    expect(await bind(as.b, service)).toBe("FORBIDDEN");
    expect(await hub.byService(service, "cfo")).toBeNull();
  }
  expect(await bind(as.external, "nextcloud")).toBe("FORBIDDEN");
  expect([await bind(as.b, "salesforce"), await bind(as.b, "loyalty-card")]).toEqual([true, true]);
});

test("a village removes, or merges over, only its own distinct mark", async () => {
  const [first, second] = [await hub.register({ realm: "village-c" }), await hub.register({ realm: "village-c" })];
  const pair = { firstId: first.id, secondId: second.id };
  expect(await outcome(hub, "markDistinct", pair)).toBe(true);
  for (const { id: personId } of [first, second]) await hub.mutate("moveRealm", { personId, realmKey: "village-b" });

  expect(await outcome(as.b, "unmarkDistinct", pair)).toBe("FORBIDDEN");
  expect(await outcome(as.b, "mergePersons", { ...pair, force: true })).toBe("FORBIDDEN");
  expect([await outcome(as.b, "markDistinct", pair), await outcome(as.b, "unmarkDistinct", pair)]).toEqual([
    true,
    true,
  ]);
  expect(await outcome(hub, "mergePersons", pair)).toBe("MARKED_DISTINCT");
  expect([await outcome(hub, "unmarkDistinct", pair), await outcome(hub, "mergePersons", pair)]).toEqual([true, true]);
});
