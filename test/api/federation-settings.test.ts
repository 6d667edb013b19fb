import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { isIntrospectionType, isSpecifiedScalarType, parse, printSchema } from "graphql";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { startApolloGateway } from "../../examples/supergraph/apollo-gateway.js";
import { startApolloServer } from "../../examples/supergraph/apollo-server.js";
import { compose } from "../../examples/supergraph/compose.js";
import { startHiveGateway } from "../../examples/supergraph/hive-gateway.js";
import { request } from "../../examples/supergraph/request.js";
import { checkCost } from "../../src/api/graphql/cost.js";
import { buildSchema } from "../../src/api/graphql/schema.js";
import { GraphQLServer } from "../../src/api/graphql/server.js";
import { shapeSubgraph } from "../../src/api/graphql/subgraph.js";
import { loadSettings } from "../../src/settings.js";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { codeUnder } from "../support/docs.js";
import { useHub } from "../support/hub.js";
import { countStatements } from "../support/statements.js";

const [toml, erpSdl, erpQuery] = codeUnder("docs/federation.md", "Fit the hub into your supergraph");
const whole = buildSchema();
const shaped = (settings) => shapeSubgraph(whole, { unprefixed: [], read_only: false, ...settings });

/** A hub with these settings and one person, beside an ERP whose names collide with the hub's. */
function useSupergraph(toml, sdl) {
  const hub = useHub({ toml });
  const [ruby, erp] = [{}, {}];
  beforeAll(async () => {
    Object.assign(ruby, await hub.register({ displayName: "Ruby", links: [link("line", "Uabc")] }));
    const resolvers = { Query: { me: () => ({ zone: { warehouse: "North" }, person: { id: ruby.id } }) } };
    Object.assign(erp, await startApolloServer({ schema: buildSubgraphSchema([{ typeDefs: parse(sdl), resolvers }]) }));
  });
  afterAll(() => erp.close?.());
  async function gql(query, variables = {}, key = hub.adminKey) {
    const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
    const body = JSON.stringify({ query, variables });
    return (await fetch(`${hub.url}/subgraph`, { method: "POST", headers, body })).json();
  }
  const composed = (path) => compose({ identity: hub.url + path, erp: erp.url });
  async function throughGateway(start) {
    const gateway = await start(await composed("/subgraph"));
    onTestFinished(gateway.close);
    return (query) => request(gateway.url, { query, key: hub.adminKey });
  }
  return { hub, ruby, gql, composed, throughGateway };
}

const GATEWAYS = [
  ["@apollo/gateway", startApolloGateway],
  ["Hive Gateway", startHiveGateway],
];

describe("with a prefix", () => {
  const colliding = "enum Origin { DOMESTIC } type Bond { yield: Float } type Person { badge: Int } scalar JSON";
  const sdl = `${erpSdl.replaceAll("Person", "HubPerson")} ${colliding}`;
  const { hub, ruby, gql, composed, throughGateway } = useSupergraph('federation.prefix = "Hub"', sdl);
  const ENTITIES = "query($all: [_Any!]!) { _entities(representations: $all) { __typename ... on HubPerson { id } } }";

  it("composes with an ERP that the hub's own names collide with, and carries the admin tag", async () => {
    const refusal = await composed("/graphql").catch((error) => error.message);
    for (const name of ["Origin", "Query.me"]) expect(refusal).toContain(`"${name}"`);
    expect(await composed("/subgraph")).toMatch(/hubErasePerson\(.*@tag\(name: "admin"\)/);
  });

  it.each(GATEWAYS)("reads and writes through %s", async (name, start) => {
    const ask = await throughGateway(start);
    expect(
      await ask("{ me { zone { warehouse } person { __typename displayName realm { zone } } } hubMe { id } }"),
    ).toEqual({
      me: {
        zone: { warehouse: "North" },
        person: { __typename: "HubPerson", displayName: "Ruby", realm: { zone: "EXTERNAL" } },
      },
      hubMe: null,
    });
    const origin = '{ realmKey: "village-a", issuer: "erp", at: "2024-04-01T09:00:00+09:00" }';
    const { hubRegisterPerson: made } = await ask(
      `mutation { hubRegisterPerson(input: { origin: ${origin}, displayName: "${name}" }) { person { id origin { at } } } }`,
    );
    expect(made.person.origin.at).toBe("2024-04-01T00:00:00.000Z");
    await ask(`mutation { hubChangeStatus(input: { personId: "${made.person.id}", status: BLOCKED }) { changed } }`);
    expect(await hub.person(made.person.id)).toMatchObject({ displayName: name, status: "BLOCKED" });
  });

  it("answers each representation in its place, and fails only those of a type that it does not serve", async () => {
    const { unit } = await hub.mutate(
      "saveOrgUnit",
      { realmKey: "village-c", code: "1", name: "Sales" },
      "unit { id }",
    );
    const all = [
      { __typename: "Person", id: ruby.id },
      { __typename: "HubOrgUnit", id: unit.id },
      "text",
      { __typename: "HubPerson", id: "malformed" },
      { __typename: "HubPerson", id: ruby.id },
    ];
    const { data, errors } = await gql(ENTITIES, { all });
    expect(data._entities).toEqual([null, { __typename: "HubOrgUnit" }, null, null, all[4]]);
    expect(errors.map(({ path, extensions }) => `${path[1]} ${extensions.code}`).sort()).toEqual(
      [0, 2, 3].map((at) => `${at} INVALID_INPUT`),
    );
    expect(errors.find(({ path }) => path[1] === 0).message).toContain("HubPerson");
  });

  it("keeps the gate and the limits", async () => {
    const codeOf = async (...asked) => (await gql(...asked)).errors[0].extensions.code;
    const reference = { __typename: "HubPerson", id: ruby.id };
    expect(await codeOf(ENTITIES, { all: [reference] }, null)).toBe("UNAUTHENTICATED");
    expect(await codeOf("{ hubPersons { totalCount } }", {}, await hub.key(["identity:read"]))).toBe("FORBIDDEN");
    expect(await codeOf(ENTITIES, { all: Array(20_001).fill({}) })).toBe("LIMIT_EXCEEDED");
    const searches = [1, 2, 3, 4].map((n) => `a${n}: hubDuplicateCandidates { __typename }`);
    expect(await codeOf(`{ ${searches} }`)).toBe("LIMIT_EXCEEDED");
  });

  it("fetches links in the lookup's own statement", async () => {
    const count = async (fields) =>
      (await countStatements(() => gql(`{ hubPersonByLink(provider: "line", externalId: "Uabc") { ${fields} } }`)))[1];
    await count("id");
    const plain = await count("id");
    expect(await count("... on HubPerson { links { provider } }")).toBe(plain);
    expect(await count("services { service }")).toBeGreaterThan(plain);
  });

  it("gives the same answer once a query is compiled", async () => {
    const askCompiled = vi.spyOn(GraphQLServer.prototype, "askCompiled");
    onTestFinished(() => askCompiled.mockRestore());
    const query = `query Again($all: [_Any!]!) {
      _entities(representations: $all) { __typename ... on HubPerson { status createdAt } }
      hubRealms { __typename zone }
    }`;
    const all = ["HubPerson", "Person"].map((__typename) => ({ __typename, id: ruby.id }));
    const first = await gql(query, { all });
    expect(first.data._entities).toMatchObject([{ __typename: "HubPerson", status: "ACTIVE" }, null]);
    for (let again = 0; again < 6; again++) expect(await gql(query, { all })).toEqual(first);
    expect(await askCompiled.mock.results.at(-1).value).toEqual(first);
  });
});

describe("with the settings of docs/federation.md", () => {
  const { hub, gql, throughGateway } = useSupergraph(toml, erpSdl);

  it.each(GATEWAYS)("answers that page's query through %s", async (_, start) => {
    expect(await (await throughGateway(start))(erpQuery)).toEqual({
      me: { zone: { warehouse: "North" }, person: { displayName: "Ruby", realm: { zone: "EXTERNAL" } } },
      hubRealms: ["village-a", "village-b", "village-c"].map((key) => ({ key })),
    });
  });

  it("changes nothing at /subgraph, while /graphql keeps its names, its mutations and the playground", async () => {
    const register = 'RegisterPerson(input: { origin: { realmKey: "village-a", issuer: "erp" } }) { created }';
    const before = await hub.eventCount();
    expect((await gql(`mutation { hub${register} }`)).errors[0].extensions.code).toBe("BAD_USER_INPUT");
    expect(await hub.eventCount()).toBe(before);
    expect(await hub.tryRegister()).toMatchObject({ created: true });
    const page = await fetch(`${hub.url}/graphql`, { headers: { accept: "text/html" } });
    expect(await page.text()).toContain("playground/main.js");
  });

  it("prints what it serves, and opens no database for that", async () => {
    const home = mkdtempSync(join(hub.home, "elsewhere-"));
    writeFileSync(join(home, "identity-hub.toml"), toml);
    const { sdl } = (await gql("{ _service { sdl } }", {}, null)).data._service;
    expect(await runCli({ IDENTITY_HUB_HOME: home }, "schema")).toEqual({ code: 0, stdout: `${sdl}\n`, stderr: "" });
    expect(readdirSync(home)).toEqual(["identity-hub.toml"]);
  });
});

describe("the shaped schema", () => {
  const prefixed = shaped({ prefix: "Hub" });
  const rootFieldsOf = (schema) =>
    [schema.getQueryType(), schema.getMutationType()].flatMap((type) => Object.values(type.getFields()));

  it("differs from the whole only by a prefix on every type and root field", () => {
    const unprefixed = Object.values(prefixed.getTypeMap())
      .filter((type) => !isIntrospectionType(type) && !isSpecifiedScalarType(type))
      .concat(rootFieldsOf(prefixed))
      .map(({ name }) => name)
      .filter((name) => !/^([Hh]ub[A-Z]|link__|federation__)/.test(name));
    expect(unprefixed.sort()).toEqual(["Mutation", "Query", "_Any", "_Entity", "_Service", "_entities", "_service"]);
    const bare = (schema) => printSchema(schema).toLowerCase().replaceAll("hub", "").split(/\s+/).sort();
    expect(bare(prefixed)).toEqual(bare(whole));
  });

  it("gives every query the cost that it has under its own name", () => {
    // The estimate shows only in a refusal, so each query also has a part that is past the limit.
    function costsIn(schema, tooDear) {
      return Object.keys(schema.getQueryType().getFields()).map((name) => {
        try {
          return checkCost(schema, parse(`{ asked: ${name} { __typename } ${tooDear} }`), {});
        } catch (error) {
          return Number(/and this is (\d+)/.exec(error.message)[1]);
        }
      });
    }
    const searches = (name) => Array.from({ length: 100 }, (_, n) => `a${n}: ${name} { totalCount }`);
    const expected = costsIn(whole, searches("persons"));
    expect(new Set(expected).size).toBeGreaterThan(4);
    expect(costsIn(prefixed, searches("hubPersons"))).toEqual(expected);
  });

  it("keeps every query and entity when it is read-only, and no type that only mutations use", () => {
    const readOnly = shaped({ read_only: true });
    expect(readOnly.getMutationType()).toBeUndefined();
    expect(Object.keys(readOnly.getQueryType().getFields())).toEqual(Object.keys(whole.getQueryType().getFields()));
    expect(String(readOnly.getType("_Entity").getTypes())).toBe(String(whole.getType("_Entity").getTypes()));
    for (const name of ["RegisterPersonInput", "PersonPayload"]) expect(readOnly.getType(name)).toBeUndefined();
  });

  it("tags the operations that need identity:admin, identity:audit or identity:provision, and no other", () => {
    const names = (fields) => fields.map(({ name }) => name);
    const fields = rootFieldsOf(whole);
    const tagged = fields.filter(({ astNode }) => astNode?.directives?.some(({ name }) => name.value === "tag"));
    const needs = ["identity:admin", "identity:audit", "operator", "auditor", "provisioner"];
    expect(names(tagged)).toEqual(names(fields.filter(({ resolve }) => needs.includes(resolve?.need))));
    expect(names(tagged)).toEqual(expect.arrayContaining(["erasePerson", "saveRealm", "identityAuditLog"]));
  });

  it.each([
    ['prefix = "hub-"', "federation.prefix: must be a capital"],
    ['prefix = "Hub"\nunprefixed = ["Persons"]', "Persons is not a type, query or mutation"],
    ['prefix = "Register"\nunprefixed = ["registerPerson"]', "the prefix makes a second registerPerson"],
  ])("refuses %j", (table, message) => {
    const home = mkdtempSync(join(tmpdir(), "hub-settings-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    writeFileSync(join(home, "identity-hub.toml"), `[federation]\n${table}`);
    expect(() => shapeSubgraph(whole, loadSettings({ IDENTITY_HUB_HOME: home }).federation)).toThrow(message);
  });
});
