import { randomUUID } from "node:crypto";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { unifiedGraphHandler } from "@graphql-hive/router-runtime";
import { parse } from "graphql";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { startApolloGateway } from "../../examples/supergraph/apollo-gateway.js";
import { startApolloServer } from "../../examples/supergraph/apollo-server.js";
import { compose } from "../../examples/supergraph/compose.js";
import { startHiveGateway } from "../../examples/supergraph/hive-gateway.js";
import { startOrders } from "../../examples/supergraph/orders.js";
import { federateSubgraphs } from "../../tools/cosmo/index.js";
import { client, eventTypes, link } from "../support/client.js";
import { codeUnder } from "../support/docs.js";
import { slow } from "../support/home.js";
import { useHub } from "../support/hub.js";
import { countStatements } from "../support/statements.js";

const hub = useHub({ samples: true });
const rows = [];
const errorCodes = (answer) => answer.errors?.map((error) => error.extensions.code);

/** Replaces the orders with one for each id, numbered from 0. */
function storeOrders(...customerIds) {
  rows.splice(0, rows.length, ...customerIds.map((customerId, n) => ({ id: String(n), item: "tea", customerId })));
}

const [subgraph, visitor, ruby, employee, neighbour] = [{}, {}, {}, {}, {}];

beforeAll(async () => {
  Object.assign(subgraph, await startOrders(rows));
  const register = async (person, input) => Object.assign(person, await hub.register(input));
  await register(visitor, { links: [link("line", "Uabc")] });
  await register(ruby, { realm: "village-b", bond: "contracted", links: [link("email", "ruby@example.com")] });
  expect((await hub.merge(visitor.id, ruby.id)).userErrors).toEqual([]);
  await register(employee, { realm: "village-c", bond: "internal", displayName: "Employee" });
  await register(neighbour, { displayName: "Neighbour" });
});
afterAll(() => subgraph.close?.());

describe.each([
  ["@apollo/gateway", startApolloGateway],
  ["Hive Gateway", startHiveGateway],
  ["Hive Router's planner", (supergraph) => startHiveGateway(supergraph, 0, { unifiedGraphHandler })],
])("through %s", (_, startGateway) => {
  const [gateway, staff, shop] = [{}, {}, {}];
  beforeAll(async () => {
    Object.assign(
      gateway,
      await startGateway(await compose({ identity: `${hub.url}/subgraph`, orders: subgraph.url })),
    );
    const { origin } = new URL(gateway.url);
    Object.assign(staff, client(origin, await hub.key(["identity:read"], "internal")));
    Object.assign(shop, client(origin, await hub.key(["identity:read"], "external")));
  });
  afterAll(() => gateway.close?.());

  const query = (fields) => `{ orders { id customer { ${fields} } } }`;
  const customersIn = (answer) => answer.data.orders.map((order) => order.customer);
  const customers = async (fields, caller = staff) => (await caller.ask(query(fields))).map((order) => order.customer);

  it("gives an order's customer with origin, bond, roles and history", async () => {
    storeOrders(ruby.id);
    const [customer] = await customers(
      "id displayName origin { realmKey } origins { realmKey } bond { code } roles lineage { nodes { type } }",
    );
    expect(customer).toMatchObject({
      id: ruby.id,
      displayName: "Ruby Lin",
      origin: { realmKey: "village-b" },
      origins: [{ realmKey: "village-a" }, { realmKey: "village-b" }],
      bond: { code: "contracted" },
      roles: ["customer-pm"],
    });
    expect(eventTypes(customer)).toEqual(eventTypes(await hub.person(ruby.id)));
    expect(eventTypes(customer)).toEqual(expect.arrayContaining(["origin", "merge"]));
  });

  it("keeps a merged id as it was stored, and describes the canonical person under it", async () => {
    storeOrders(visitor.id);
    expect(
      await customers("id status active origin { realmKey } bond { code } canonicalId canonical { id status }"),
    ).toEqual([
      {
        id: visitor.id,
        status: "MERGED",
        active: true,
        origin: { realmKey: "village-a" },
        bond: { code: "contracted" },
        canonicalId: ruby.id,
        canonical: { id: ruby.id, status: "ACTIVE" },
      },
    ]);
  });

  it("finds the orders stored under any id of a person, from any of those ids or a handle", async () => {
    storeOrders(visitor.id, neighbour.id, ruby.id, "dir:person_2f9");
    const rubys = { orders: [{ id: "0" }, { id: "2" }, { id: "3" }] };
    const found = (await customers("canonical { orders { id } }")).map((customer) => customer.canonical);
    expect(found).toEqual([rubys, { orders: [{ id: "1" }] }, rubys, rubys]);
    expect(await staff.person(visitor.id, "orders { id }")).toEqual(rubys);
    expect(await staff.resolve("discord", "1234567890", "id orders { id }")).toEqual({ id: ruby.id, ...rubys });
  });

  it("shows a merge made through the gateway in the very next answer", async () => {
    const [first, second] = [await hub.register(), await hub.register({ bond: "verified" })];
    storeOrders(first.id, second.id);
    const fields = "canonical { id orders { id } }";
    expect((await customers(fields))[0].canonical).toEqual({ id: first.id, orders: [{ id: "0" }] });

    const input = { firstId: first.id, secondId: second.id };
    await client(new URL(gateway.url).origin, hub.adminKey).mutate("mergePersons", input, "changed");
    expect((await customers(fields))[0].canonical).toEqual({ id: second.id, orders: [{ id: "0" }, { id: "1" }] });
  });

  it("resolves a dir: id to the directory's person, or to the hub person who is joined to it", async () => {
    storeOrders("dir:0042", "dir:person_2f9");
    expect(await customers("id canonicalId enrolled roles bond { code }")).toEqual([
      { id: "dir:0042", canonicalId: "dir:0042", enrolled: false, roles: ["operator"], bond: null },
      {
        id: "dir:person_2f9",
        canonicalId: ruby.id,
        enrolled: true,
        roles: ["customer-pm"],
        bond: { code: "contracted" },
      },
    ]);
  });

  it("keeps the order of an unknown customer, who is null once a non-null field is asked for", async () => {
    const unknown = randomUUID();
    storeOrders(unknown, neighbour.id, "dir:nobody");
    expect(await customers("id displayName")).toEqual([
      { id: unknown, displayName: null },
      { id: neighbour.id, displayName: "Neighbour" },
      { id: "dir:nobody", displayName: null },
    ]);
    expect(customersIn(await staff.gql(query("active")))).toEqual([null, { active: true }, null]);
  });

  it.each([
    ["no credential", null],
    ["an unknown key", "not-a-key"],
  ])("gives nothing of a person for %s", async (_, key) => {
    storeOrders(neighbour.id);
    const answer = await staff.gql(query("displayName active"), {}, key);
    expect(errorCodes(answer)).toContain("UNAUTHENTICATED");
    expect(customersIn(answer)).toEqual([null]);
  });

  it("holds the caller to the scopes of their own key", async () => {
    expect(errorCodes(await staff.gql("{ persons { totalCount } }"))).toEqual(["FORBIDDEN"]);
  });

  it.each(["displayName bond { code }", "active canonicalId", "canonical { orders { id } }"])(
    "answers an external key's { %s } of an internal customer exactly as of an unknown one",
    async (fields) => {
      storeOrders(employee.id, "dir:0042", neighbour.id);
      const [inside, outside] = await Promise.all([staff.gql(query(fields)), shop.gql(query(fields))]);
      storeOrders(randomUUID(), "dir:nobody", neighbour.id);
      expect(outside).toEqual(await shop.gql(query(fields)));

      expect(inside.errors).toBeUndefined();
      expect(customersIn(outside)[0]).not.toEqual(customersIn(inside)[0]);
      expect(customersIn(outside)[2]).toEqual(customersIn(inside)[2]);
    },
  );

  it("gives each order its own customer, whatever their order and however often they repeat", async () => {
    const names = new Map([
      [ruby.id, "Ruby Lin"],
      [randomUUID(), null],
      [employee.id, "Employee"],
      ["dir:person_7c1", "佐藤 花"],
      [visitor.id, "Ruby Lin"],
      [neighbour.id.toUpperCase(), "Neighbour"],
      [neighbour.id, "Neighbour"],
    ]);
    const ids = [...[...names.keys()].reverse(), ...names.keys(), ...[...names.keys()].sort()];
    storeOrders(...ids);
    expect(await customers("id displayName")).toEqual(ids.map((id) => ({ id, displayName: names.get(id) })));
  });

  it("routes an approval to today's manager, and shows the department as it was on the order's day", async () => {
    const saveUnit = async (input) =>
      (await hub.mutate("saveOrgUnit", { realmKey: "village-c", ...input }, "unit { id }")).unit.id;
    const hire = async (displayName) => (await hub.register({ realm: "village-c", displayName })).id;
    const assign = (personId, unitId, rest) => hub.mutate("assignOrgPost", { personId, unitId, ...rest }, "changed");
    const [code, from] = [randomUUID(), "2024-04-01"];
    const sales = await saveUnit({ code, name: "Sales", from });
    await saveUnit({ code, name: "Field Sales", from: "2025-04-01" });
    const support = await saveUnit({ code: randomUUID(), name: "Support", from });
    const [buyer, former, present] = [await hire("Buyer"), await hire("Former"), await hire("Present")];
    await assign(former, sales, { head: true, from });
    await assign(present, support, { head: true, from });
    await assign(buyer, sales, { from });
    await assign(buyer, support, { from: "2025-04-01" });
    storeOrders(buyer, neighbour.id);
    rows[0].departmentId = sales;

    const approvals = `query($day: CalendarDate) { orders {
      customer { manager { displayName } } department { name(on: $day) today: name }
    } }`;
    expect(await staff.ask(approvals, { day: "2025-03-14" })).toEqual([
      { customer: { manager: { displayName: "Present" } }, department: { name: "Sales", today: "Field Sales" } },
      { customer: { manager: null }, department: null },
    ]);
    expect((await shop.gql(approvals)).data.orders[0]).toEqual({ customer: { manager: null }, department: null });

    await assign(buyer, sales);
    expect((await customers("manager { id }"))[0]).toEqual({ manager: { id: former } });
    expect((await customers('posts(on: "2025-04-01") { unit { id } } manager(on: "2025-04-01") { id }'))[0]).toEqual({
      posts: [{ unit: { id: support } }],
      manager: { id: present },
    });
  });

  it("runs the code of docs/federation.md, also where the hub finds nobody", async () => {
    const [sdl, code] = codeUnder("docs/federation.md", "Refer to a person");
    const [moreSdl, approval] = codeUnder("docs/federation.md", "Approvers and departments");
    const orders = [
      { id: "1003", customerId: visitor.id },
      { id: "1004", customerId: randomUUID() },
    ];
    const resolvers = new Function("orders", `${code} return resolvers;`)(orders);
    resolvers.Query.order = (_, { id }) => orders.find((order) => order.id === id);
    const own = await startApolloServer({
      schema: buildSubgraphSchema([{ typeDefs: parse(sdl + moreSdl), resolvers }]),
    });
    onTestFinished(own.close);
    const documented = await startGateway(await compose({ identity: `${hub.url}/subgraph`, orders: own.url }));
    onTestFinished(documented.close);
    const { gql } = client(new URL(documented.url).origin, hub.adminKey);

    expect(await gql(approval, { day: "2025-03-14" })).toEqual({
      data: { order: { department: null, customer: { approver: null, posts: [] } } },
    });
    expect(await gql('{ order(id: "1004") { customer { displayName orders { id } } } }')).toEqual({
      data: { order: { customer: { displayName: null, orders: null } } },
    });
    const found = [{ id: "1003" }];
    expect(customersIn(await gql(query("canonical { orders { id } }")))).toEqual([
      { canonical: { orders: found } },
      null,
    ]);
    // Hive Gateway does not fetch `ids` for this one, which must not pass for a person without orders.
    expect([found, null]).toContainEqual(customersIn(await gql(query("orders { id }")))[0].orders);
  });

  it("fails only the order whose customer id is malformed", async () => {
    storeOrders(neighbour.id, "customer-17", ruby.id);
    const answer = await staff.gql(query("canonicalId"));
    expect(customersIn(answer)).toEqual([{ canonicalId: neighbour.id }, null, { canonicalId: ruby.id }]);
    expect(errorCodes(answer)).toContain("INVALID_INPUT");
  });
});

describe("_entities", () => {
  const entities = (representations, fields) =>
    hub.gql(`query($all: [_Any!]!) { _entities(representations: $all) { ... on Person { ${fields} } } }`, {
      all: representations,
    });
  const reference = (id) => ({ __typename: "Person", id });

  it.each([
    ["another type", { __typename: "Order", id: "1" }],
    ["no id", { __typename: "Person" }],
    ["an object for an id", reference({ id: 1 })],
    ["a NUL in its id", reference("dir:a\0b")],
  ])("fails only the representation with %s", async (_, bad) => {
    const answer = await entities([reference(ruby.id), bad, reference(visitor.id)], "id");
    expect(answer.data._entities).toEqual([{ id: ruby.id }, null, { id: visitor.id }]);
    expect(answer.errors).toMatchObject([{ path: ["_entities", 1], extensions: { code: "INVALID_INPUT" } }]);
  });

  slow(
    "sends PostgreSQL as many statements for 1,000 representations as for 10",
    async () => {
      async function mutateAll(name, type, inputs, fields) {
        const payloads = [];
        for (let start = 0; start < inputs.length; start += 25) {
          const batch = inputs.slice(start, start + 25);
          const parameters = batch.map((_, n) => `$i${n}: ${type}!`);
          const calls = batch.map((_, n) => `m${n}: ${name}(input: $i${n}) { changed ${fields} }`);
          const variables = Object.fromEntries(batch.map((input, n) => [`i${n}`, input]));
          const { data, errors } = await hub.gql(`mutation(${parameters}) { ${calls} }`, variables);
          expect(errors).toBeUndefined();
          payloads.push(...Object.values(data));
        }
        expect(payloads.filter((payload) => !payload.changed)).toEqual([]);
        return payloads;
      }
      const origin = { realmKey: "village-a", issuer: "test" };
      const inputs = Array.from({ length: 1000 }, (_, n) => ({ origin, links: [link("line", `U-bulk-${n}`)] }));
      const registered = await mutateAll("registerPerson", "RegisterPersonInput", inputs, "person { id }");
      const people = registered.map(({ person }) => person.id);
      // Every fifth person has a service account, and is merged into the one before.
      const merged = [...people.keys()].filter((n) => n % 5 === 4);
      const bindings = merged.map((n) => ({ personId: people[n], service: "forum", serviceUid: `bulk-${n}` }));
      await mutateAll("bindService", "BindServiceInput", bindings, "");
      const merges = merged.map((n) => ({ firstId: people[n], secondId: people[n - 1], keepId: people[n - 1] }));
      await mutateAll("mergePersons", "MergePersonsInput", merges, "");

      async function countFor(size) {
        const fields = "id links { externalId } services { serviceUid } origins { personId } canonical { id }";
        const [{ data, errors }, count] = await countStatements(() =>
          entities(people.slice(0, size).map(reference), fields),
        );
        expect(errors).toBeUndefined();
        const expected = people.slice(0, size).map((id, n) => {
          const group = { 3: [n, n + 1], 4: [n - 1, n] }[n % 5] ?? [n];
          return {
            id,
            links: group.map((member) => ({ externalId: `U-bulk-${member}` })),
            services: group.slice(1).map((member) => ({ serviceUid: `bulk-${member}` })),
            origins: group.map((member) => ({ personId: people[member] })),
            canonical: { id: people[group[0]] },
          };
        });
        expect(data._entities).toEqual(expected);
        return count;
      }

      const few = await countFor(10);
      expect(few).toBeGreaterThan(0);
      expect(few).toBeLessThan(10);
      expect(await countFor(1000)).toBe(few);
    },
    300_000,
  );
});

it("composes with Cosmo's composer", async () => {
  const subgraphs = Object.entries({ identity: `${hub.url}/subgraph`, orders: subgraph.url }).map(
    async ([name, url]) => {
      const answer = await fetch(`${url}?query={_service{sdl}}`, { headers: { "apollo-require-preflight": "true" } });
      return { name, url, definitions: parse((await answer.json()).data._service.sdl) };
    },
  );
  const { success, errors, federatedGraphSchema } = federateSubgraphs({ subgraphs: await Promise.all(subgraphs) });
  expect([success, errors]).toEqual([true, undefined]);
  expect(Object.keys(federatedGraphSchema.getType("Person").getFields())).toEqual(
    expect.arrayContaining(["orders", "bond"]),
  );
});

it("gives a federated trace to a caller with a credential, also once the query is compiled", async () => {
  const ask = async (headers) => {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: '{"query":"{ __typename }"}',
    };
    return (await (await fetch(`${hub.url}/subgraph`, init)).json()).extensions?.ftv1;
  };
  const [key, trace] = [{ authorization: `Bearer ${hub.adminKey}` }, { "apollo-federation-include-trace": "ftv1" }];
  for (let round = 0; round < 7; round++)
    expect([await ask(key), await ask(trace), await ask({ ...key, ...trace })]).toEqual([
      undefined,
      undefined,
      expect.any(String),
    ]);
});
