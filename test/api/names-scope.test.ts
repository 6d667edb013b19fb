import { assertUnionType, getNamedType, isLeafType, isObjectType } from "graphql";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildSchema } from "../../src/api/graphql/schema.js";
import { FEATURES } from "../../src/app.js";
import { namesFields } from "../../src/core/access/names-scope.js";
import { client, link } from "../support/client.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ samples: true, toml: issuer.toml });
afterAll(() => issuer.close());
const schema = buildSchema();
const fieldsOf = (type) => Object.values(schema.getType(type).getFields());
const [names, ruby, unit] = [{}, {}, {}];

const WITHIN = {
  Person:
    "id ids canonicalId canonical mergedInto records enrolled status active displayName nameReading formerNames posts manager reports",
  OrgUnit: "id code realmKey name parent ancestors children head from to",
};

/** Selects a field, with something of each object that it gives. */
function select({ name, type }) {
  const named = getNamedType(type);
  const inner = named.name.endsWith("Connection") ? "{ nodes { id } }" : isLeafType(named) ? "" : "{ __typename }";
  return `${name}${{ asOf: '(at: "2999-01-01T00:00:00Z")', attribute: '(key: "desk")' }[name] ?? ""} ${inner}`;
}

beforeAll(async () => {
  Object.assign(names, await hub.as(["identity:names"]), { key: await hub.key(["identity:names"]) });
  Object.assign(ruby, await hub.register({ links: [link("email", "ruby@example.com"), link("oidc", "ruby")] }));
  await hub.mutate("bindService", { personId: ruby.id, service: "crm", serviceUid: "ruby", reason: "A clerk's note" });
  const saved = await hub.mutate("saveOrgUnit", { realmKey: "village-a", code: "1", name: "Desk" }, "unit { id }");
  Object.assign(unit, saved.unit);
  await hub.mutate("assignOrgPost", { personId: ruby.id, unitId: unit.id, head: true });
});

test("every type that the scope can reach lists its open fields, and those exist", () => {
  const entities = assertUnionType(schema.getType("_Entity")).getTypes();
  // The gate refuses a reference to these two.
  const reached = new Set(entities.map(({ name }) => name).filter((name) => !["Realm", "Municipality"].includes(name)));
  for (const { resolve, type } of fieldsOf("Query")) {
    if ([resolve?.need].flat().includes("identity:names") && isObjectType(getNamedType(type)))
      reached.add(getNamedType(type).name);
  }
  for (const type of reached) {
    expect(Object.keys(namesFields(FEATURES))).toContain(type);
    for (const name of namesFields(FEATURES)[type]) {
      const next = getNamedType(schema.getType(type).getFields()[name].type);
      if (!isLeafType(next)) reached.add(next.name);
    }
  }
  expect(reached).toContain("OrgPost");
});

test.each([
  ["Person", "person", () => `person(id: "${ruby.id}")`],
  ["Person", "a directory id", () => 'canonical(id: "dir:0042")'],
  ["Person", "personsByIds", () => "personsByIds(ids: $ids)"],
  ["Person", "findPeople", () => 'findPeople(text: "Kenji")'],
  ["Person", "_entities", () => "_entities(representations: $persons)"],
  ["OrgUnit", "_entities", () => "_entities(representations: $units)"],
])("each field of %s from %s is as an admin reads it, or else empty, also once compiled", async (type, _, root) => {
  const variables = {
    ids: [ruby.id],
    persons: [{ __typename: "Person", id: ruby.id }],
    units: [{ __typename: "OrgUnit", id: unit.id }],
  };
  const [, used] = /\$(\w+)/.exec(root()) ?? [];
  const declared = used ? `($${used}: [${used === "ids" ? "ID" : "_Any"}!]!)` : "";
  const query = `query ${declared} { found: ${root()} { ... on ${type} { ${fieldsOf(type).map(select).join(" ")} } } }`;
  const [whole] = [await hub.ask(query, variables)].flat();
  const closed = fieldsOf(type).flatMap(({ name }) => (WITHIN[type].split(" ").includes(name) ? [] : name));
  const empty = expect.toBeOneOf([null, "", [], { nodes: [] }]);
  const listed = closed.map((name) => `${type}.${name}`).sort();

  // A query is compiled after its fifth answer.
  for (let round = 0; round < 7; round++) {
    const { data, errors } = await names.gql(query, variables);
    expect([data.found].flat()).toEqual([{ ...whole, ...Object.fromEntries(closed.map((name) => [name, empty])) }]);
    expect(errors).toEqual([
      { message: expect.stringContaining(listed.join(", ")), extensions: { code: "FORBIDDEN" } },
    ]);
  }
  expect([await hub.ask(query, variables)].flat()[0]).toMatchObject({ id: whole.id, [closed[0]]: whole[closed[0]] });
});

test("fields within the scope bring no error, and lead to nothing beyond it", async () => {
  expect(await names.person(ruby.id, "displayName posts { unit { name } }")).toEqual({
    displayName: "Ruby Lin",
    posts: [{ unit: { name: "Desk" } }],
  });
  const { data } = await names.gql(
    `{ person(id: "${ruby.id}") { a: canonical { b: emails } records { emails } posts { person { emails } } } }`,
  );
  expect(data.person).toEqual({
    a: { b: [] },
    records: [{ emails: [] }, { emails: [] }],
    posts: [{ person: { emails: [] } }],
  });
});

test("a reference by handle or account finds nobody, and one to a realm is refused", async () => {
  const { data, errors } = await names.gql(`{ _entities(representations: [
    { __typename: "PersonHandle", channel: "email", externalId: "ruby@example.com" },
    { __typename: "PersonAccount", service: "crm", serviceUid: "ruby" },
    { __typename: "Realm", key: "village-a" }, { __typename: "Municipality", id: "default" }]) {
      ... on PersonHandle { person { id } } ... on PersonAccount { person { id } } } }`);
  expect(data._entities).toEqual([{ person: null }, { person: null }, null, null]);
  expect(errors.map((error) => error.extensions.code)).toEqual(Array(3).fill("FORBIDDEN"));
});

test("/hub/resolve and MCP's resolver show nothing", async () => {
  const headers = { authorization: `Bearer ${names.key}` };
  const resolved = await fetch(`${hub.url}/hub/resolve?provider=email&external_id=ruby@example.com`, { headers });
  expect(resolved.status).toBe(403);
  const params = { name: "identity_resolve", arguments: { channel: "email", external_id: "ruby@example.com" } };
  const called = await fetch(`${hub.url}/mcp`, {
    method: "POST",
    headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  });
  const text = await called.text();
  expect(text).toContain("FORBIDDEN");
  expect(text).not.toContain(ruby.id);
});

test("a token still reads its own person, and nobody else", async () => {
  const other = await hub.register({ links: [link("email", "other@example.com")] });
  const token = client(hub.url, await issuer.token({ sub: "ruby", scope: "identity:names" }));
  expect(await token.ask("{ me { emails } }")).toEqual({ emails: ["ruby@example.com"] });
  const { data } = await token.gql(`{ other: person(id: "${other.id}") { emails }
    me { version scheduledChanges { id } lineage(last: 2) { nodes { actor reason } } } }`);
  expect(data).toEqual({
    other: { emails: [] },
    me: { version: null, scheduledChanges: [], lineage: { nodes: Array(2).fill({ actor: "", reason: null }) } },
  });
});

test("it reads a manager and a head, and no more of them than of anyone", async () => {
  const { id } = await hub.register();
  await hub.mutate("assignOrgPost", { personId: id, unitId: unit.id });
  const { data } = await names.gql(
    `{ person(id: "${id}") { manager { id emails } posts { unit { head { id emails } } } } }`,
  );
  const boss = { id: ruby.id, emails: [] };
  expect(data.person).toEqual({ manager: boss, posts: [{ unit: { head: boss } }] });
});

test("it shows no future, and nor does a token without a scope see its own", async () => {
  const save = async (input) =>
    (await hub.mutate("saveOrgUnit", { realmKey: "village-b", ...input }, "unit { id }")).unit.id;
  const closing = await save({ code: "now", name: "Now", from: "2020-01-01", to: "2099-12-31" });
  await save({ code: "now", name: "Secret", from: "2099-04-01" });
  const planned = await save({ code: "plan", name: "Secret", parentCode: "now", from: "2099-04-01", to: "2099-12-31" });
  const { id } = await hub.register({ realm: "village-b", links: [link("oidc", "promoted")] });
  for (const post of [
    { unitId: closing, from: "2020-01-01", to: "2020-12-31" },
    { unitId: closing, from: "2021-01-01", to: "2099-03-31" },
    { unitId: planned, from: "2099-04-01", to: "2099-12-31", title: "Secret", head: true },
  ]) {
    expect((await hub.mutate("assignOrgPost", { personId: id, ...post })).userErrors).toEqual([]);
  }
  const later = '(on: "2099-05-01")';
  const fields = `past: posts(on: "2020-06-01") { to } later: posts${later} { title }
    posts { to unit { to name${later} children${later} { id } } }`;
  const known = {
    past: [{ to: "2020-12-31" }],
    later: [],
    posts: [{ to: null, unit: { to: null, name: "", children: [] } }],
  };
  const query = `{ person(id: "${id}") { ${fields} } orgUnitsByIds(ids: ["${planned}"]) { name }
    _entities(representations: [{ __typename: "OrgUnit", id: "${planned}" }]) { ... on OrgUnit { name } } }`;

  const { data, errors } = await names.gql(query);
  expect(data).toEqual({ person: known, orgUnitsByIds: [null], _entities: [null] });
  expect(errors).toMatchObject([{ message: expect.stringContaining("Person.posts on a later day") }]);
  const own = client(hub.url, await issuer.token({ sub: "promoted" }));
  // A query is compiled after its fifth answer.
  for (let round = 0; round < 7; round++) expect((await own.gql(`{ me { ${fields} } }`)).data.me).toEqual(known);
  expect((await hub.gql(query)).data).toMatchObject({
    person: { later: [{ title: "Secret" }], posts: [{ to: "2099-03-31", unit: { name: "Secret" } }] },
    orgUnitsByIds: [{ name: "Secret" }],
  });
});

test("with identity:read beside it, nothing is closed", async () => {
  const both = await hub.as(["identity:names", "identity:read"]);
  expect((await both.person(ruby.id)).emails).toContain("ruby@example.com");
});
