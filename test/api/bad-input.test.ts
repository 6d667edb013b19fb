import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { getIntrospectionQuery } from "graphql";
import { beforeAll, describe, expect, test } from "vitest";
import { codes, link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
/** Stands for a name or an identifier: no error and no log line may repeat it. */
const PRIVATE = "private4711";
const SOME_ID = "5d0c1f0e-8a52-4b7c-9d3e-2f6a8b9c0d1e";
const LEAK = /4711|\bselect\b.*\bfrom\b|insert into|identity\.\w|node_modules|\.[jt]s:\d/i;
let personId: string;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const links = (count) => times(count, () => link("line"));
const entities = (count) => ({ all: times(count, () => ({ __typename: "Person", id: personId })) });
const ENTITIES = "query($all: [_Any!]!) { _entities(representations: $all) { ... on Person { id } } }";
const nested = (depth) => `{ person(id: "${personId}") { ${"canonical { ".repeat(depth - 2)} id ${"}".repeat(depth)}`;

async function request(path, { headers = {}, ...init } = {}) {
  const standard = { "content-type": "application/json", authorization: `Bearer ${hub.adminKey}` };
  const response = await fetch(hub.url + path, { ...init, headers: { ...standard, ...headers }, duplex: "half" });
  return { status: response.status, ...(await response.json()) };
}
const post = (body, headers = {}) => request("/graphql", { method: "POST", body, headers });

/** Sends something among good lookups, and checks that it changed nothing, harmed none of them and leaked nothing. */
async function harmless(send) {
  const [events, logged] = [await hub.eventCount(), hub.logs.length];
  const bystanders = () => Promise.all([hub.resolve("line", "bystander", "id"), hub.person(personId, "id")]);
  const [before, answer, after] = await Promise.all([bystanders(), send(), bystanders()]);
  expect([...before, ...after]).toEqual(Array(4).fill({ id: personId }));
  expect(await hub.eventCount()).toBe(events);
  const logs = hub.logs.slice(logged).map(({ time, pid, hostname, ms, requestId, ...line }) => line);
  expect(logs.filter((line) => line.level >= 50)).toEqual([]);
  expect(JSON.stringify([(answer.errors ?? answer.userErrors)?.map((error) => error.message), logs])).not.toMatch(LEAK);
  return answer;
}

async function expectError(send, code, message) {
  const answer = await harmless(send);
  const [error] = answer.errors ?? answer.userErrors;
  expect({ code: error?.extensions?.code ?? error?.code, message: error?.message }).toEqual({
    code,
    message: expect.stringMatching(message),
  });
  return answer;
}

beforeAll(async () => {
  personId = (await hub.register({ links: [link("line", "bystander")] })).id;
});

describe("a malformed request", () => {
  test.each([
    ["cut-off JSON", `{"query": "${PRIVATE}`, /not valid JSON/],
    ["no body", "", /not valid JSON/],
    ["bytes that are not UTF-8", Buffer.from('{"query":"\xff"}', "latin1"), /UTF-8/],
    ["null", "null", /body/],
    ["a batch", '[{"query":"{ __typename }"}]', /batching/],
    ["no query", '{"variables":{}}', /query/],
    ["variables that are not an object", `{"query":"{ __typename }","variables":["${PRIVATE}"]}`, /variables/],
  ])("with %s is a 400", async (_, body, message) => {
    expect((await expectError(() => post(body), "BAD_REQUEST", message)).status).toBe(400);
  });

  test.each([
    ["another content type", () => post("{}", { "content-type": "text/plain" }), 415, "BAD_REQUEST", /Content-Type/],
    [
      "broken variables in the URL",
      () => request(`/graphql?query={__typename}&variables={${PRIVATE}`),
      400,
      "BAD_REQUEST",
      /variables/,
    ],
    ["an unknown route", () => request(`/${PRIVATE}`), 404, "NOT_FOUND", /route/],
    ["a missing parameter", () => request(`/hub/resolve?external_id=${PRIVATE}`), 400, "INVALID_INPUT", /provider/],
    [
      "a repeated parameter",
      () => request("/hub/resolve?provider=a&external_id=1&external_id=2"),
      400,
      "INVALID_INPUT",
      /external_id/,
    ],
  ])("with %s is refused", async (_, send, status, code, message) => {
    expect((await expectError(send, code, message)).status).toBe(status);
  });

  const BY_LINK = 'query($id: String!) { personByLink(provider: "line", externalId: $id) { id } }';
  const REGISTER = "mutation($input: RegisterPersonInput!) { registerPerson(input: $input) { changed } }";
  const origin = { realmKey: "village-a", issuer: "test" };
  test.each([
    ["a syntax error", `{ person(id "${PRIVATE}") { id } }`, {}, "GRAPHQL_PARSE_FAILED", /Expected ":"/],
    [
      "a number written for a string",
      '{ personByLink(provider: "line", externalId: 4711) { id } }',
      {},
      "GRAPHQL_VALIDATION_FAILED",
      /String/,
    ],
    [
      "a string written for an object",
      `{ persons(filter: "${PRIVATE}") { totalCount } }`,
      {},
      "GRAPHQL_VALIDATION_FAILED",
      /PersonFilter/,
    ],
    [
      "a string written for an enum",
      `{ persons(orderBy: "${PRIVATE}") { totalCount } }`,
      {},
      "GRAPHQL_VALIDATION_FAILED",
      /PersonOrder/,
    ],
    ["a number given for a string", BY_LINK, { id: 4711 }, "BAD_USER_INPUT", /\$id.*String/],
    ["a value that looks like a message", BY_LINK, { id: [`a; A ${PRIVATE}`] }, "BAD_USER_INPUT", /\$id.*String/],
    [
      "a missing input field",
      REGISTER,
      { input: { displayName: PRIVATE } },
      "BAD_USER_INPUT",
      /"origin".*not provided/,
    ],
    ["an unknown input field", REGISTER, { input: { origin, displayNam: PRIVATE } }, "BAD_USER_INPUT", /displayNam/],
    [
      "a date that is none",
      REGISTER,
      { input: { origin: { ...origin, at: "2026-02-30T00:00:00Z" } } },
      "BAD_USER_INPUT",
      /input.origin.at/,
    ],
    [
      "an unknown enum value",
      "query($by: PersonOrder!) { persons(orderBy: $by) { totalCount } }",
      { by: PRIVATE },
      "BAD_USER_INPUT",
      /PersonOrder/,
    ],
    [
      "null for an argument with a default",
      "query($n: Int) { persons(first: $n) { totalCount } }",
      { n: null },
      "BAD_USER_INPUT",
      /first/,
    ],
    ["a subscription", "subscription { persons }", {}, "BAD_USER_INPUT", /subscription/],
    ["a circular fragment", "{ ...A } fragment A on Query { ...A }", {}, "GRAPHQL_VALIDATION_FAILED", /itself/],
  ])("with %s names the cause and not the value", (_, query, variables, code, message) =>
    expectError(() => hub.gql(query, variables), code, message),
  );
});

describe.each([
  ["a NUL", `${PRIVATE}\0`],
  ["half a surrogate pair", `${PRIVATE}\ud800`],
])("%s", (_, bad) => {
  test("is a stranger on a read", async () => {
    const query = `query($s: String!, $id: ID!) {
      a: resolveByChannel(channel: "line", externalId: $s) { id } b: resolveByChannel(channel: $s, externalId: "U1") { id }
      c: personByService(service: "crm", serviceUid: $s) { id } d: personByService(service: $s, serviceUid: "1") { id }
      projectMembers(projectId: $id) { id } persons(filter: { service: $s }) { totalCount } }`;
    const data = { a: null, b: null, c: null, d: null, projectMembers: [], persons: { totalCount: 0 } };
    expect(await harmless(() => hub.gql(query, { s: bad, id: bad }))).toEqual({ data });
    const search = new URLSearchParams({ provider: "line", external_id: bad });
    expect(await harmless(() => request(`/hub/resolve?${search}`))).toMatchObject({ status: 200, canonical: null });
  });

  test.each([
    [
      "an identifier",
      () => hub.tryRegister({ links: [link("line"), link("line", bad)] }),
      "INVALID_IDENTIFIER",
      /identifier/,
    ],
    ["a provider", () => hub.tryRegister({ links: [link(bad)] }), "INVALID_INPUT", /provider/],
    ["a name", () => hub.tryRegister({ displayName: bad }), "INVALID_INPUT", /displayName/],
    ["an issuer", () => hub.tryRegister({ origin: { realmKey: "village-a", issuer: bad } }), "INVALID_INPUT", /issuer/],
    ["an idempotency key", () => hub.tryRegister({ idempotencyKey: bad }), "INVALID_INPUT", /idempotencyKey/],
    ["a realm", () => hub.tryRegister({ realm: bad }), "NOT_FOUND", /realm/],
    [
      "a reason",
      () => hub.mutate("changeStatus", { personId, status: "BLOCKED", reason: bad }),
      "INVALID_INPUT",
      /reason/,
    ],
    [
      "a uid",
      () => hub.mutate("bindService", { personId, service: "crm", serviceUid: bad }),
      "INVALID_IDENTIFIER",
      /uid/,
    ],
    [
      "a registry's name",
      () => hub.mutate("saveRealm", { key: "village-a", name: bad }, "changed"),
      "INVALID_INPUT",
      /name/,
    ],
    [
      "a search",
      () => hub.gql("query($text: String) { persons(filter: { text: $text }) { totalCount } }", { text: bad }),
      "INVALID_INPUT",
      /text/,
    ],
  ])("is refused in %s", (_, send, code, message) => expectError(send, code, message));
});

describe("a name that names nothing", () => {
  test.each([PRIVATE, "", "dir:", `dir:${PRIVATE}\0`, `${SOME_ID}\n`, `' or ${PRIVATE} --`])(
    "%j is not an id",
    async (id) => {
      await expectError(() => hub.gql("query($id: ID!) { person(id: $id) { id } }", { id }), "INVALID_INPUT", /UUID/);
      await expectError(() => hub.mutate("changeStatus", { personId: id, status: "BLOCKED" }), "INVALID_INPUT", /UUID/);
    },
  );

  test("a bad representation fails alone", async () => {
    const bad = [
      { __typename: "Person", id: PRIVATE },
      { __typename: "Person" },
      { __typename: PRIVATE, id: personId },
      PRIVATE,
    ];
    const { data } = await expectError(
      () => hub.gql(ENTITIES, { all: [...bad, ...entities(1).all] }),
      "INVALID_INPUT",
      /id/,
    );
    expect(data._entities).toEqual([null, null, null, null, { id: personId }]);
  });

  test("an unknown realm or bond is refused with the list of those that exist", async () => {
    await expectError(() => hub.tryRegister({ realm: PRIVATE }), "NOT_FOUND", /village-a, village-b/);
    await expectError(
      () => hub.mutate("moveRealm", { personId, realmKey: PRIVATE }),
      "NOT_FOUND",
      /village-a, village-b/,
    );
    await expectError(() => hub.mutate("changeBond", { personId, bondCode: PRIVATE }), "NOT_FOUND", /linked, verified/);
  });

  test.each([
    PRIVATE,
    `CREATED\n${SOME_ID}\n2026-02-30T00:00:00+00:00`,
    `CREATED\n${SOME_ID}\n2026-01-01T00:00:00+23:00`,
  ])("%j is not a cursor", async (text) => {
    const after = Buffer.from(text).toString("base64url");
    await expectError(() => hub.gql(`{ persons(after: "${after}") { totalCount } }`), "INVALID_INPUT", /cursor/);
    await expectError(
      () => hub.gql(`{ person(id: "${personId}") { lineage(after: "${after}") { nodes { id } } } }`),
      "INVALID_INPUT",
      /cursor/,
    );
  });
});

describe("a compressed body", () => {
  const padded = (bytes) => '{"query":"{ __typename }"}'.padEnd(bytes);

  test.each([
    ["gzip", gzipSync],
    ["br", brotliCompressSync],
    ["Deflate", deflateSync],
  ])("in %s is served up to 1 MB once decoded, and refused if broken", async (encoding, compress) => {
    const send = (body) => post(body, { "content-encoding": encoding });
    expect(await send(compress(padded(2 ** 20)))).toEqual({ status: 200, data: { __typename: "Query" } });
    expect((await expectError(() => send(compress(padded(2 ** 20 + 1))), "LIMIT_EXCEEDED", /1 MB/)).status).toBe(413);
    const cutOff = compress(padded(100)).subarray(0, -6);
    expect((await expectError(() => send(cutOff), "BAD_REQUEST", /Content-Encoding/)).status).toBe(400);
  });

  test.each(["zstd", "gzip, br", "constructor"])("in %s is a 415", async (encoding) => {
    const send = () => post(padded(0), { "content-encoding": encoding });
    expect((await expectError(send, "BAD_REQUEST", /gzip, br or deflate/)).status).toBe(415);
  });
});

describe("limits", () => {
  const MB = 1024 * 1024;
  const padded = (bytes) => '{"query":"{ __typename }"}'.padEnd(bytes);
  const page = (size) => `{ persons(first: ${size}) { nodes { id } } }`;
  const doubling = times(40, (n) => `fragment F${n} on Query { ...F${n + 1} ...F${n + 1} }`).join(" ");
  const BY_HANDLE = 'query($id: String!) { resolveByChannel(channel: "line", externalId: $id) { id } }';

  test.each([
    ["a body of 1 MB and a byte", () => post(padded(MB + 1)), /1 MB/],
    ["a streamed body of no stated length", () => post(new Blob([padded(3 * MB)]).stream()), /1 MB/],
    ["depth 16", () => hub.gql(nested(16)), /depth is limited to 15/],
    ["depth 50,000", () => hub.gql(nested(50_000)), /depth is limited to 15/],
    [
      "a deeply nested value",
      () => hub.gql(`{ person(id: ${"[".repeat(2_000)}${"]".repeat(2_000)}) { id } }`),
      /depth is limited to 15/,
    ],
    [
      "lists that multiply",
      () => hub.gql("{ persons(first: 500) { nodes { lineage(first: 500) { nodes { person { links { id } } } } } } }"),
      /cost/,
    ],
    ["aliases that multiply", () => hub.gql(`{ ${times(100, (n) => `a${n}: persons { totalCount }`)} }`), /cost/],
    ["fragments that double", () => hub.gql(`{ ...F0 } ${doubling} fragment F40 on Query { __typename }`), /limited/],
    [
      "a field repeated in a shadowed fragment",
      () => hub.gql(`{ ...F } fragment F on Query { ${"realms ".repeat(2_000)} } fragment F on Query { __typename }`),
      /repeats/,
    ],
    [
      "a field repeated with long arguments",
      () => hub.gql(`{ ${`person(id: [${"1 ".repeat(1_000)}]) { id } `.repeat(100)} }`),
      /repeats/,
    ],
    [
      "thousands of fragments side by side",
      () =>
        hub.gql(
          `{ ${times(2_000, (n) => `...F${n}`)} } ${times(2_000, (n) => `fragment F${n} on Query { a${n}: __typename }`)}`,
        ),
      /repeats/,
    ],
    ["an argument repeated", () => hub.gql(`{ person(${"id: 1\n".repeat(20_000)}) { id } }`), /arguments/],
    ["a page of 501", () => hub.gql(page(501)), /first is limited to 500/],
    ["an identifier of 513 characters on a read", () => hub.gql(BY_HANDLE, { id: PRIVATE.padEnd(513, "x") }), /512/],
    [
      "an identifier of 513 characters on a write",
      () => hub.tryRegister({ links: [link("line", PRIVATE.padEnd(513, "x"))] }),
      /512/,
    ],
    [
      "a name of 201 characters",
      () => hub.tryRegister({ displayName: PRIVATE.padEnd(201, "x") }),
      /displayName is limited to 200/,
    ],
    ["1,001 links at once", () => hub.tryRegister({ links: links(1_001) }), /1000 links/],
  ])("%s is refused by name", (_, send, message) => expectError(send, "LIMIT_EXCEEDED", message));

  test("input at each limit is served", async () => {
    expect(await post(padded(MB))).toEqual({ status: 200, data: { __typename: "Query" } });
    for (const query of [nested(15), page(500), getIntrospectionQuery()]) expect(await hub.ask(query)).not.toBeNull();
    expect(await hub.ask(ENTITIES, entities(15_000))).toHaveLength(15_000);
    const inline = `{ __typename: "Person", id: "${personId}" }\n`.repeat(5_000);
    expect(await hub.ask(`{ _entities(representations: [${inline}]) { __typename } }`)).toHaveLength(5_000);
    const [displayName, longest] = ["𠮷".repeat(200), link("line", "𠮷".repeat(512))];
    expect(await hub.register({ displayName, links: [longest] })).toMatchObject({ displayName, links: [longest] });
  });

  test("a query that passed is checked again with other variables", async () => {
    const query =
      "query($n: Int!) { persons(first: $n) { nodes { lineage(first: $n) { nodes { person { links { id } } } } } } }";
    await hub.ask(query, { n: 1 });
    await expectError(() => hub.gql(query, { n: 500 }), "LIMIT_EXCEEDED", /cost/);
  });

  test("a person with 1,000 links gets no more, by a link, a registration or a merge", async () => {
    const held = links(1_000);
    const { id } = await hub.register({ links: held });
    await expectError(
      () => hub.mutate("addLink", { personId: id, link: link("line") }),
      "LIMIT_EXCEEDED",
      /1000 links/,
    );
    await expectError(() => hub.tryRegister({ links: [held[0], link("line")] }), "LIMIT_EXCEEDED", /1000 links/);
    await expectError(() => hub.merge(id, personId), "LIMIT_EXCEEDED", /1000 links/);
  });

  test("a person with 1,000 records gets no more", async () => {
    const { id } = await hub.register();
    const { sql } = hub.owner;
    await sql.query(`insert into identity.identity_hub (principal_id, zone, origin_municipality_id, origin_realm_key, origin_issuer,
      current_municipality_id, current_realm_key, bond_code)
      select gen_random_uuid(), 'external', 'default', 'village-a', 'crowd', 'default', 'village-a', 'linked' from generate_series(1, 998)`);
    await sql.query(
      "update identity.identity_hub set status = 'merged', merged_into_id = $1 where origin_issuer = 'crowd'",
      [id],
    );
    expect(codes(await hub.merge(id, (await hub.register()).id))).toEqual([]);
    await expectError(() => hub.merge(id, personId), "LIMIT_EXCEEDED", /1000 records/);
  });
});

test("a fault inside the database is answered and logged without its SQL or values", async () => {
  const table = "alter table identity.identity_hub";
  await hub.owner.sql.query(`${table} add constraint sabotage check (display_name <> '${PRIVATE}')`);
  const input = `{ origin: { realmKey: "village-a", issuer: "test" }, displayName: "${PRIVATE}" }`;
  const { errors } = await hub.gql(`mutation { registerPerson(input: ${input}) { changed } }`);
  await hub.owner.sql.query(`${table} drop constraint sabotage`);
  expect(errors).toMatchObject([{ extensions: { code: "INTERNAL_SERVER_ERROR" } }]);
  const logs = hub.logs.filter((line) => line.level >= 50).map(({ time, pid, hostname, requestId, ...line }) => line);
  expect(logs.at(-1)).toMatchObject({ fault: { code: "23514" } });
  expect(JSON.stringify([errors, logs])).not.toMatch(LEAK);
});
