import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { request } from "../../examples/supergraph/request.js";
import { startTestHub } from "../../src/api/testing/test-hub.js";
import { client } from "../support/client.js";
import { slow } from "../support/home.js";

beforeAll(() => void execFileSync(process.execPath, ["scripts/prepare-database.js"]));

let scratch = "";
beforeEach(() => {
  scratch = mkdtempSync(join(tmpdir(), "hub-"));
  vi.stubEnv("TMPDIR", scratch);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

it("starts a hub with the people, wiki, settings and keys given, and leaves nothing behind", async () => {
  vi.stubEnv("DATABASE_URL", "not a URL, which would stop a hub that read it");
  const hub = await startTestHub({
    people: {
      ruby: { links: [{ provider: "email", externalId: "ruby@example.com" }] },
      leaver: {
        displayName: "Leaver",
        realmKey: "village-c",
        bondCode: "internal",
        status: "INACTIVE",
        links: [{ provider: "line", externalId: "U1", verified: false }],
        services: [{ service: "forum", serviceUid: "7" }],
      },
    },
    wiki: "examples/people",
    settings: 'federation.prefix = "Hub"',
  });
  onTestFinished(hub.close);

  const admin = client(hub.url, hub.adminKey);
  expect(await admin.person(hub.ids.leaver)).toMatchObject({
    displayName: "Leaver",
    status: "INACTIVE",
    realm: { key: "village-c" },
    bond: { code: "internal" },
    links: [{ provider: "line", externalId: "U1", verified: false }],
    services: [{ service: "forum", serviceUid: "7" }],
  });
  expect(await admin.resolve("email", "ruby@example.com", "id roles")).toEqual({
    id: hub.ids.ruby,
    roles: ["customer-pm"],
  });
  const key = await hub.createKey({ scopes: ["identity:read"], realmKeys: ["village-a"] });
  const query =
    "query($ruby: ID!, $leaver: ID!) { a: hubPerson(id: $ruby) { active } b: hubPerson(id: $leaver) { active } }";
  expect(await request(`${hub.url}/subgraph`, { query, variables: hub.ids, key })).toEqual({
    a: { active: true },
    b: null,
  });
  await expect(hub.createKey({ scopes: ["read"] })).rejects.toThrow("scopes");

  expect(readdirSync(scratch)).not.toEqual([]);
  await hub.close();
  expect(readdirSync(scratch)).toEqual([]);
});

it("gives people roles, posts, attributes and tokens, with which a customer reads their own roles only", async () => {
  const staff = { realmKey: "village-c", bondCode: "internal" };
  const hub = await startTestHub({
    people: {
      boss: { ...staff, posts: [{ unit: "Sales", title: "Director", head: true }] },
      seller: { ...staff, posts: [{ unit: "Sales/East" }], attributes: { cost_centre: "C1" } },
      customer: { realmKey: "village-b", roles: ["customer-pm"], projectIds: ["alpha"] },
      other: { realmKey: "village-b", roles: ["buyer"] },
    },
  });
  onTestFinished(hub.close);
  const seller = client(hub.url, await hub.createToken("seller", { scopes: ["identity:read"], clearance: "internal" }));
  expect(await seller.ask('{ me { attribute(key: "cost_centre") manager { id } posts { unit { name } } } }')).toEqual({
    attribute: "C1",
    manager: { id: hub.ids.boss },
    posts: [{ unit: { name: "East" } }],
  });
  expect(await client(hub.url, await hub.createToken("customer")).ask("{ me { roles projectIds } }")).toEqual({
    roles: ["customer-pm"],
    projectIds: ["alpha"],
  });
  const reader = client(hub.url, await hub.createToken("customer", { scopes: ["identity:read"] }));
  expect(await reader.person(hub.ids.other, "roles")).toEqual({ roles: [] });
});

async function expectRefusal(options, message) {
  await expect(startTestHub(options)).rejects.toThrow(message);
  expect(readdirSync(scratch)).toEqual([]);
}

it.each([
  [{ people: { ruby: { name: "Ruby" } } }, "ruby.name"],
  [{ settings: "prefix = 1" }, "prefix is not a setting"],
])("refuses %j, and leaves nothing behind", expectRefusal);

slow("refuses two people who would be one", () => {
  const person = { links: [{ provider: "line", externalId: "U1" }] };
  return expectRefusal({ people: { first: person, second: person } }, "Cannot add second. An earlier person has");
});
