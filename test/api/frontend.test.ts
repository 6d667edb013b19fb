// The code of docs/api.md, with a real Apollo Client behind real gateways.
import { readFileSync } from "node:fs";
import { ApolloClient, gql, InMemoryCache } from "@apollo/client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { merge, rename, unmerge } from "../../examples/frontend/changes.js";
import { createClient } from "../../examples/frontend/client.js";
import { orderRows } from "../../examples/frontend/order-list.js";
import { pickerOptions } from "../../examples/frontend/picker.js";
import { startApolloGateway } from "../../examples/supergraph/apollo-gateway.js";
import { compose } from "../../examples/supergraph/compose.js";
import { startHiveGateway } from "../../examples/supergraph/hive-gateway.js";
import { startOrders } from "../../examples/supergraph/orders.js";
import { client, codes, link } from "../support/client.js";
import { codeUnder } from "../support/docs.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const rows = [];
const subgraph = {};
const storeOrders = (...people) =>
  rows.splice(0, rows.length, ...people.map(({ id }, n) => ({ id: String(n), item: "tea", customerId: id })));
const customers = async (apollo) => (await orderRows(apollo)).map((row) => row.customer);

beforeAll(async () => void Object.assign(subgraph, await startOrders(rows)));
afterAll(() => subgraph.close?.());

describe.each([
  ["@apollo/gateway", startApolloGateway],
  ["Hive Gateway", startHiveGateway],
])("through %s", (_, startGateway) => {
  const gateway = {};
  beforeAll(async () => {
    Object.assign(gateway, await startGateway(await compose({ identity: `${hub.url}/graphql`, orders: subgraph.url })));
  });
  afterAll(() => gateway.close?.());

  test("the order list needs only identity:names, and outlives a customer who is out of sight", async () => {
    const [visitor, employee] = [
      await hub.register({ displayName: "Ann" }),
      await hub.register({ realm: "village-c" }),
    ];
    storeOrders(visitor, employee);
    const apollo = createClient(gateway.url, await hub.key(["identity:names"], "external"));
    expect(await customers(apollo)).toEqual(["Ann", "Unknown"]);
  });

  test("a field beyond identity:names is empty, and leaves the customer and the list in place", async () => {
    const person = await hub.register({ displayName: "Ann", links: [link("email", `${crypto.randomUUID()}@a.jp`)] });
    storeOrders(person);
    const names = client(new URL(gateway.url).origin, await hub.key(["identity:names"]));
    const closed = { emails: [], source: "", lineage: { nodes: [] } };
    for (const [fields, more] of [
      ["", {}],
      ["bond { code }", { bond: null }],
    ]) {
      const { data, errors } = await names.gql(
        `{ orders { customer { displayName emails source lineage { nodes { reason } } ${fields} } } }`,
      );
      expect(data.orders).toEqual([{ customer: { displayName: "Ann", ...closed, ...more } }]);
      // Hive Gateway passes an error on only where it can put it at a null.
      if (startGateway === startHiveGateway) continue;
      expect(errors).toMatchObject([
        { message: expect.stringContaining("Person.emails"), extensions: { code: "FORBIDDEN" } },
      ]);
    }
  });

  test("a merge, a rename and an unmerge reach every id in the cache", async () => {
    const visitor = await hub.register({ displayName: "A. Lee" });
    const member = await hub.register({ displayName: "Ann Lee", bond: "contracted" });
    storeOrders(visitor, member);
    const apollo = createClient(gateway.url, hub.adminKey);
    expect(await customers(apollo)).toEqual(["A. Lee", "Ann Lee"]);
    // From here on only the cache has the list.
    storeOrders();

    expect(codes(await merge(apollo, visitor.id, member.id))).toEqual([]);
    expect(await customers(apollo)).toEqual(["Ann Lee", "Ann Lee"]);
    const read = apollo.cache.extract()[`Person:${visitor.id}`];
    expect(read).toMatchObject({ status: "MERGED", canonicalId: member.id });

    expect(codes(await rename(apollo, read, "Ann Ito"))).toEqual([]);
    expect(codes(await rename(apollo, read, "Too late"))).toEqual(["VERSION_CONFLICT"]);
    expect(await customers(apollo)).toEqual(["Ann Ito", "Ann Ito"]);

    expect(codes(await unmerge(apollo, visitor.id))).toEqual([]);
    expect(await customers(apollo)).toEqual(["A. Lee", "Ann Ito"]);
  });
});

test("the picker needs only identity:names, and tells namesakes apart by their unit", async () => {
  const named = { realm: "village-c", displayName: "山田 太郎", nameReading: "やまだ たろう" };
  const [clerk, other] = [await hub.register(named), await hub.register(named)];
  const { unit } = await hub.mutate("saveOrgUnit", { realmKey: "village-c", code: "1", name: "Sales" }, "unit { id }");
  await hub.mutate("assignOrgPost", { personId: clerk.id, unitId: unit.id });
  const apollo = createClient(`${hub.url}/graphql`, await hub.key(["identity:names"]));
  expect(new Set(await pickerOptions(apollo, "yamada"))).toEqual(
    new Set([
      { value: clerk.id, label: "山田 太郎 (Sales)" },
      { value: other.id, label: "山田 太郎" },
    ]),
  );
  expect(await pickerOptions(apollo, " ")).toEqual([]);
});

test("the past does not overwrite the present in the example's cache, as it does in a default one", async () => {
  const line = link("line");
  const { id } = await hub.register({ links: [line] });
  const account = { personId: id, service: "crm", serviceUid: id };
  const [{ boundAt }] = (await hub.mutate("bindService", account, "person { services { boundAt } }")).person.services;
  await hub.mutate("bindService", { ...account, status: "SUSPENDED" });
  await hub.mutate("endLink", { personId: id, provider: "line", externalId: line.externalId });
  const of = (fields) => ({ query: gql(`{ person(id: "${id}") { id ${fields} } }`) });
  const present = of("services { id status } links(includeEnded: true) { id endedAt }");

  async function afterReadingThePast(apollo) {
    await apollo.query(present);
    await apollo.query(of("services { id service }"));
    const { data } = await apollo.query(of(`asOf(at: "${boundAt}") { services { id status } links { id endedAt } }`));
    expect(data.person.asOf.services[0].status).toBe("ACTIVE");
    const { services, links } = apollo.readQuery(present).person;
    return [services[0].status, links[0].endedAt];
  }
  const apollo = createClient(`${hub.url}/graphql`, hub.adminKey);
  expect(await afterReadingThePast(apollo)).toEqual(["SUSPENDED", expect.any(String)]);
  const plain = new ApolloClient({ link: apollo.link, cache: new InMemoryCache() });
  expect(await afterReadingThePast(plain)).toEqual(["ACTIVE", null]);
});

test("each piece of code in the page is from the examples", () => {
  const squeezed = (text) => text.replace(/\s+/g, " ").trim();
  const files = ["client", "picker", "order-list", "changes"].map((name) => `examples/frontend/${name}.ts`);
  const code = squeezed(files.map((file) => readFileSync(file, "utf8")).join());
  const pieces = codeUnder("docs/api.md", "Frontends").flatMap((block) => block.split("\n\n"));
  expect(pieces.length).toBeGreaterThan(3);
  for (const piece of pieces) expect(code).toContain(squeezed(piece));
});
