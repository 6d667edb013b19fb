// A program written against the release keeps working.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { diff } from "@graphql-inspector/core";
import { parse } from "graphql";
import { describe, expect, test } from "vitest";
import { buildProgram } from "../../src/api/cli/program.js";
import { useHub } from "../support/hub.js";
import { surfaceOf, WEBHOOK_ENV } from "./questions.js";

const env = { ...WEBHOOK_ENV, WIKI_TOKEN: "token" };
const hub = useHub({ toml: readFileSync("test/released/settings.toml", "utf8"), env });

describe("the schema", () => {
  const [released, current] = ["test/released/schema.graphql", "schema.graphql"].map((file) =>
    readFileSync(file, "utf8"),
  );
  async function breakingChanges(sdl) {
    const changes = await diff(buildSubgraphSchema(parse(released)), buildSubgraphSchema(parse(sdl)));
    return changes.filter((change) => change.criticality.level === "BREAKING").map((change) => change.path);
  }

  test("has no breaking change", async () => expect(await breakingChanges(current)).toEqual([]));

  test.each(["/graphql", "/subgraph"])("has none as %s serves it by default", async (path) => {
    const { data } = await (await fetch(`${hub.url}${path}?query={_service{sdl}}`)).json();
    // Importing @tag drops its longer name, which no query can use.
    expect(await breakingChanges(data._service.sdl)).toEqual(["@federation__tag"]);
  });

  test("would have one if a field went", async () => {
    expect(await breakingChanges(current.replace("  senderBlock: String\n", "  other: String\n"))).toEqual([
      "Person.senderBlock",
    ]);
  });
});

describe("the commands", () => {
  const released = JSON.parse(readFileSync("test/released/format-2/commands.json", "utf8"));
  const find = (program, path) =>
    path.reduce((command, name) => command.commands.find((one) => one.name() === name), program);

  function lost(program) {
    const current = surfaceOf((path) => find(program, path).helpInformation());
    return Object.entries(released).flatMap(([name, { arguments: given, flags }]) => {
      if (String(current[name]?.arguments) !== String(given)) return [name];
      return flags.filter((flag) => !current[name].flags.includes(flag)).map((flag) => `${name} ${flag}`);
    });
  }

  test("keep their arguments and flags", () => expect(lost(buildProgram())).toEqual([]));

  test("would not if a flag went or an argument came", () => {
    const program = buildProgram();
    find(program, ["verify"]).options.pop();
    find(program, ["key", "list"]).argument("<realm>");
    expect(lost(program)).toEqual(["key list", "verify --against VALUE"]);
  });
});

test.each([
  ["GET", "/", 302],
  ["GET", "/graphql?query={__typename}", 200],
  ["POST", "/graphql", 200],
  ["GET", "/hub/resolve?provider=line&external_id=U1", 200],
  ["POST", "/hub/resolve", 405],
  ["POST", "/mcp", 200],
  ["GET", "/mcp", 405],
  ["GET", "/healthz", 200],
  ["HEAD", "/healthz", 200],
  ["GET", "/readyz", 200],
  ["GET", "/metrics", 200],
  ["GET", "/playground/main.js", 200],
  ["PUT", "/graphql", 405],
  ["GET", "/%6detrics", 404],
  ["GET", "/nowhere", 404],
])("the route %s %s answers %i", async (method, path, status) => {
  const message = path === "/mcp" ? { jsonrpc: "2.0", id: 1, method: "tools/list" } : { query: "{ __typename }" };
  const response = await fetch(hub.url + path, {
    method,
    redirect: "manual",
    headers: {
      authorization: `Bearer ${hub.adminKey}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: method === "POST" ? JSON.stringify(message) : undefined,
  });
  expect(response.status).toBe(status);
});

test("the package keeps its exports and its program", () => {
  const script = `const names = async (path) => Object.keys(await import(path));
    console.log(JSON.stringify([await names("identity-hub"), await names("identity-hub/ldap"),
      import.meta.resolve("identity-hub/schema.graphql")]))`;
  const [main, ldap, schema] = JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", script]));
  expect(main).toEqual(expect.arrayContaining(["ProviderError", "SetupError", "buildServer", "normalHandle"]));
  expect(ldap).toContain("default");
  expect(readFileSync(new URL(schema), "utf8")).toContain("type Person");
  const types =
    "DirectoryRecord IdentityProvider Problem ProviderContext ProviderFactory ChannelHandle PhoneRegion HubServer ServerOptions";
  for (const type of types.split(" ")) expect(readFileSync("dist/index.d.ts", "utf8")).toContain(`type ${type}`);
  expect(JSON.parse(readFileSync("package.json", "utf8")).bin).toEqual({ "identity-hub": "dist/cli/main.js" });
});

test.each(["internal", "external"])("the sync views of the %s zone keep their columns", async (zone) => {
  const columns = {
    person: "principal_id, canonical_id, status, display_name, name_reading, realm_key, bond_code, bond_at",
    link: "link_id, principal_id, canonical_id, provider, external_id, verified, linked_at, ended_at",
    binding: "binding_id, principal_id, canonical_id, service, service_uid, status, bound_at, revoked_at",
    event: "event_id, principal_id, canonical_id, event_type, at, actor, payload",
  };
  await hub.owner.transaction(async ({ sql }) => {
    await sql.query(`set local role identity_hub_sync_${zone}`);
    for (const [view, names] of Object.entries(columns)) {
      expect(await sql.query(`select ${names} from identity_${zone}.${view}`)).toEqual([]);
    }
  });
});
