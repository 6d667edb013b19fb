import { getIntrospectionQuery } from "graphql";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { link, PERSON } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const aliases = (count, field, length = 0) => times(count, (n) => `${`a${n}`.padEnd(length, "_")}: ${field}`).join(" ");
const keyless = (query, variables = {}) => hub.gql(query, variables, null);
const entities = (fields) =>
  `query($all: [_Any!]!) { _entities(representations: $all) { ... on Person { ${fields} } } }`;
const copies = (count, id) => ({ all: Array(count).fill({ __typename: "Person", id }) });
const refusal = (message) => ({
  errors: [{ message: expect.stringMatching(message), extensions: { code: "LIMIT_EXCEEDED" } }],
});

describe("a name in a query", () => {
  test.each([
    ["an alias", (name) => `{ ${name}: __typename }`],
    ["an operation", (name) => `query ${name} { __typename }`],
    ["a variable", (name) => `query($${name}: Boolean = true) { __typename @include(if: $${name}) }`],
    ["a fragment", (name) => `{ ...${name} } fragment ${name} on Query { __typename }`],
  ])("of %s may have 256 characters", async (_, query) => {
    expect(Object.values((await keyless(query("n".repeat(256)))).data)).toEqual(["Query"]);
    expect(await keyless(query("n".repeat(257)))).toEqual(refusal(/256 characters/));
  });

  test("of 900,000 characters over introspection is refused", async () => {
    const query = `{ __schema { types { fields { ${"n".repeat(900_000)}: name } } } }`;
    expect(await keyless(query)).toEqual(refusal(/256 characters/));
  });

  test("is not quoted for thousands of conflicts", async () => {
    const all = (field) => `__schema { ${times(40, () => aliases(30, field, 256)).join(" ")} }`;
    expect(await keyless(`{ ${all("description")} ${all("__typename")} }`)).toEqual(refusal(/long names/));
  });
});

describe("without a key", () => {
  test.each([
    ["long aliases over introspection", `{ __schema { types { fields { ${aliases(1_500, "name", 256)} } } } }`],
    ["short aliases over introspection", `{ __schema { types { fields { ${aliases(1_900, "name")} } } } }`],
    ["many introspections", `{ ${aliases(700, "__schema { types { name description fields { name } } }", 256)} }`],
    ["many copies of the schema's text", `{ _service { ${aliases(4_000, "sdl")} } }`],
    ["thousands of errors", `{ ${aliases(2_400, "me { id }")} }`],
  ])("%s are refused", async (_, query) => expect(await keyless(query)).toEqual(refusal(/2 MB/)));

  test("the fullest introspection is served, with the schema's text", async () => {
    const options = { specifiedByUrl: true, directiveIsRepeatable: true, inputValueDeprecation: true, oneOf: true };
    const query = getIntrospectionQuery(options).replace("__schema", "_service { sdl } __schema");
    expect(Object.keys(await keyless(query))).toEqual(["data"]);
  });

  test.each([
    ["a syntax error", `{ __typename } ${"n".repeat(900_000)}`, {}],
    [
      "unknown input fields",
      "query($f: PersonFilter) { persons(filter: $f) { totalCount } }",
      { f: Object.fromEntries(times(60, (n) => [`k${n}`.padEnd(15_000, "_"), 1])) },
    ],
  ])("a long name in %s is not sent back whole", async (_, query, variables) => {
    const { errors } = await keyless(query, variables);
    expect(errors.length).toBeLessThanOrEqual(11);
    expect(Math.max(...errors.map(({ message }) => message.length))).toBe(1_000);
  });
});

describe("with a key", () => {
  let wordy: string;
  let linked: string;
  beforeAll(async () => {
    const links = times(3, () => link("line"));
    wordy = (await hub.register({ displayName: "名".repeat(200), reason: "r".repeat(2_000), links })).id;
    linked = (await hub.register({ links: times(1_000, () => link("line")) })).id;
  });

  describe.each([
    ["Apollo's path", 0],
    ["the compiled path", 6],
  ])("on %s", (_, repeats) => {
    test.each([
      ["long texts", `lineage(first: 1) { nodes { ${aliases(10, "reason")} } }`, () => copies(5_000, wordy)],
      ["long names", `origin { ${aliases(30, "realmKey", 256)} }`, () => copies(5_000, wordy)],
      ["lists longer than the cost assumes", `links { ${aliases(250, "verified")} }`, () => copies(240, linked)],
    ])("aliases of %s are refused", async (_, fields, many) => {
      const query = entities(fields) + " ".repeat(repeats);
      for (let round = 0; round < repeats; round++) await hub.ask(query, copies(1, wordy));
      expect(await hub.gql(query, many())).toEqual(refusal(/32 MB/));
      expect(await hub.ask(query, copies(1, wordy))).toHaveLength(1);
    });
  });

  test("a long identifier under many aliases is refused before it is written out", async () => {
    const { id } = await hub.register({ links: [link("line", "𠮷".repeat(512))] });
    const query = entities(`links { ${aliases(30, "externalId")} }`);
    for (let round = 0; round < 2; round++) {
      expect(await hub.gql(query, copies(1_000, id))).toEqual(refusal(/32 MB/));
      for (let repeat = 0; repeat < 6; repeat++) await hub.ask(query, copies(1, id));
    }
  });

  test("aliases cannot multiply the representations without end", async () => {
    const query = (count) =>
      `query($all: [_Any!]!) { ${aliases(count, "_entities(representations: $all) { __typename }")} }`;
    expect(Object.values((await hub.gql(query(4), copies(5_000, wordy))).data).flat()).toHaveLength(20_000);
    expect(await hub.gql(query(5), copies(5_000, wordy))).toEqual(refusal(/20000 keys or representations/));
  });

  test("nothing more is read for an answer that has been refused", async () => {
    const lineage = vi.spyOn(hub.inner.stores.internal, "lineage");
    const below = `lineage(first: 1) { nodes { id } } ${aliases(100, "id", 256)}`;
    expect(await hub.gql(entities(below), copies(5_000, wordy))).toEqual(refusal(/32 MB/));
    expect(lineage).not.toHaveBeenCalled();
    await hub.ask(entities(below), copies(1, wordy));
    expect(lineage).toHaveBeenCalled();
  });

  test("5,000 whole persons are served, and so are 5,000 errors", async () => {
    const fields = PERSON.replace(/lineage.*/, "");
    expect(await hub.ask(entities(fields), copies(5_000, wordy))).toHaveLength(5_000);
    expect((await hub.gql(entities("id"), copies(5_000, "bad"))).errors).toHaveLength(5_000);
  });
});
