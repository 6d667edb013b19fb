import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { buildSchema } from "../../src/api/graphql/schema.js";
import { SCOPES } from "../../src/core/access/caller.js";
import { link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const NOBODY = `"${randomUUID()}"`;

/** Every root field: the scope that it needs, and arguments that pass validation. */
// biome-ignore format: one line per field
const FIELDS = {
  _entities: ["byId", `representations: [{ __typename: "Person", id: ${NOBODY} }]`],
  resolveByChannel: ["read", 'channel: "line", externalId: "U1"'],
  personByLink: ["read", 'provider: "line", externalId: "U1"'],
  personByService: ["read", 'service: "crm", serviceUid: "1"'],
  person: ["byId", `id: ${NOBODY}`],
  canonical: ["byId", `id: ${NOBODY}`],
  personsByIds: ["byId", `ids: [${NOBODY}]`],
  resolveByChannels: ["read", 'handles: [{ channel: "line", externalId: "U1" }]'],
  findPeople: ["find", 'text: "ruby"'],
  projectMembers: ["read", 'projectId: "p"'],
  realms: ["read"],
  bondKinds: ["read"],
  municipalities: ["read"],
  directoryStatus: ["read"],
  orgUnits: ["read"],
  orgUnit: ["read", 'realmKey: "village-a", code: "1"'],
  orgChangesToCome: ["read"],
  personRefusals: ["read", `personId: ${NOBODY}`],
  removeFormerName: ["write", `input: { personId: ${NOBODY}, name: "Old" }`],
  orgUnitsByIds: ["byId", `ids: [${NOBODY}]`],
  importSources: ["provision"],
  importRuns: ["provision"],
  identityKeys: ["operator"],
  identityWebhooks: ["operator"],
  createIdentityKey: ["operator", 'input: { name: "", scopes: [] }'],
  rotateIdentityKey: ["operator", 'input: { name: "none" }'],
  revokeIdentityKey: ["operator", 'input: { name: "none" }'],
  scheduledPersonChanges: ["list"],
  persons: ["list"],
  duplicateCandidates: ["list"],
  lineageFeed: ["feed"],
  lineageFeedHead: ["feed"],
  me: ["signedIn"],
  identityCaller: ["signedIn"],
  identityAuditLog: ["audit"],
  invitations: ["write"],
  issueInvitation: ["write", 'input: { realmKey: "village-a" }'],
  revokeInvitation: ["write", `input: { id: ${NOBODY} }`],
  redeemInvitation: ["register", 'input: { code: "X" }'],
  registerPerson: ["register", 'input: { origin: { realmKey: "village-a", issuer: "test" } }'],
  updateProfile: ["write", `input: { personId: ${NOBODY} }`],
  addLink: ["write", `input: { personId: ${NOBODY}, link: { provider: "line", externalId: "U1", verified: true } }`],
  endLink: ["write", `input: { personId: ${NOBODY}, provider: "line", externalId: "U1" }`],
  changeBond: ["write", `input: { personId: ${NOBODY}, bondCode: "linked" }`],
  moveRealm: ["write", `input: { personId: ${NOBODY}, realmKey: "village-a" }`],
  changeStatus: ["write", `input: { personId: ${NOBODY}, status: BLOCKED }`],
  saveOrgUnit: ["write", 'input: { realmKey: "village-a", code: "1" }'],
  assignOrgPost: ["write", `input: { personId: ${NOBODY}, unitId: ${NOBODY} }`],
  endOrgPost: ["write", `input: { postId: ${NOBODY}, to: "2027-03-31" }`],
  schedulePersonChange: ["write", `input: { personId: ${NOBODY}, at: "2099-04-01T00:00:00Z", status: BLOCKED }`],
  setPersonAttribute: ["write", `input: { personId: ${NOBODY}, key: "desk" }`],
  releasePersonFact: ["write", `input: { personId: ${NOBODY}, field: "name" }`],
  undoImportRun: ["provision", `input: { runId: ${NOBODY} }`],
  accessRules: ["read"],
  accessReviewItems: ["signedIn"],
  accessReviews: ["audit"],
  accountReconciliations: ["audit"],
  saveAccessRule: ["admin", 'input: { realmKey: "village-a", service: "none" }'],
  deleteAccessRule: ["admin", `input: { id: ${NOBODY} }`],
  setAccessException: ["write", `input: { personId: ${NOBODY}, service: "crm", reason: "r" }`],
  claimSharedAccount: ["operator", `input: { personId: ${NOBODY}, service: "crm", serviceUid: "1" }`],
  reconcileServiceAccounts: ["operator", 'input: { service: "crm", file: "" }'],
  startAccessReview: ["operator", 'input: { name: "" }'],
  closeAccessReview: ["operator", 'input: { name: "none" }'],
  decideAccessReviewItem: ["signedIn", `input: { id: ${NOBODY}, keep: true }`],
  cancelPersonChange: ["write", `input: { id: ${NOBODY} }`],
  bindService: ["bind", `input: { personId: ${NOBODY}, service: "crm", serviceUid: "1" }`],
  mergePersons: ["merge", `input: { firstId: ${NOBODY}, secondId: ${NOBODY} }`],
  mergePreview: ["merge", `input: { firstId: ${NOBODY}, secondId: ${NOBODY} }`],
  unmergePerson: ["merge", `input: { personId: ${NOBODY} }`],
  unmarkDistinct: ["merge", `input: { firstId: ${NOBODY}, secondId: ${NOBODY} }`],
  markDistinct: ["merge", `input: { firstId: ${NOBODY}, secondId: ${NOBODY} }`],
  erasePerson: ["admin", `input: { personId: ${NOBODY} }`],
  saveMunicipality: ["admin", 'input: { id: "default" }'],
  saveRealm: ["admin", 'input: { key: "village-a" }'],
  saveBondKind: ["admin", 'input: { code: "linked" }'],
};

const ALL = ["read", "list", "register", "write", "merge", "bind", "audit", "provision", "admin"];
const HELD_BY = {
  signedIn: [...ALL, "names"],
  byId: [...ALL, "names"],
  find: ["names", "list", "audit", "admin"],
  read: ALL,
  list: ["list", "audit", "admin"],
  feed: ["list", "bind", "audit", "admin"],
  register: ["register", "write", "admin"],
  write: ["write", "admin"],
  bind: ["write", "bind", "admin"],
  merge: ["merge", "admin"],
  audit: ["audit", "admin"],
  provision: ["provision", "admin"],
  admin: ["admin"],
  operator: ["admin"],
};
const NEEDS = {
  signedIn: "signed-in",
  audit: "auditor",
  provision: "provisioner",
  operator: "operator",
  byId: ["identity:read", "identity:names"],
  find: ["identity:names", "identity:list"],
  feed: ["identity:list", "identity:bind"],
  bind: ["identity:write", "identity:bind"],
};

const schema = buildSchema();
const mutations = schema.getMutationType().getFields();
const keys = {};
const errorCodes = (answer) => (answer.errors ?? []).map((error) => error.extensions.code);
const get = (path, headers = {}) => fetch(hub.url + path, { headers });

beforeAll(async () => {
  for (const scope of SCOPES)
    keys[scope.replace("identity:", "")] = await hub.key(
      [scope],
      "internal",
      scope === "identity:provision" ? { source: "hr" } : {},
    );
});

describe("root fields", () => {
  test("each one but _service is an operation, declared with what this file's table says", () => {
    const { _service, ...fields } = { ...schema.getQueryType().getFields(), ...mutations };
    const needs = Object.entries(fields).map(([name, field]) => [name, field.resolve?.need]);
    const expected = Object.entries(FIELDS).map(([name, [scope]]) => [name, NEEDS[scope] ?? `identity:${scope}`]);
    expect(Object.fromEntries(needs)).toStrictEqual(Object.fromEntries(expected));
  });

  test.each(Object.keys(FIELDS))("%s answers the keys with its scope, and no other", async (name) => {
    const [needed, args] = FIELDS[name];
    const query = `${name in mutations ? "mutation" : "query"} { ${name}${args ? `(${args})` : ""} ${name.endsWith("Head") ? "" : "{ __typename }"} }`;
    const refusals = [
      [null, "UNAUTHENTICATED"],
      ["ihk_unknown", "UNAUTHENTICATED"],
      ...Object.keys(keys).flatMap((scope) => (HELD_BY[needed].includes(scope) ? [] : [[keys[scope], "FORBIDDEN"]])),
    ];
    const before = await hub.eventCount();
    for (const [key, code] of refusals) {
      const answer = await hub.gql(query, {}, key);
      expect(errorCodes(answer)).toEqual([code]);
      expect(answer.data?.[name] ?? null).toBeNull();
    }
    expect(await hub.eventCount()).toBe(before);
    for (const scope of HELD_BY[needed]) expect(errorCodes(await hub.gql(query, {}, keys[scope])), scope).toEqual([]);
  });

  test("only an admin writes a directory link or a keycloak account", async () => {
    const { id } = await hub.register();
    const directory = 'provider: " Directory", externalId: "person_1"';
    for (const field of [
      `addLink(input: { personId: "${id}", link: { ${directory}, verified: true } })`,
      `registerPerson(input: { origin: { realmKey: "village-a", issuer: "test" }, links: [{ ${directory}, verified: true }] })`,
      `endLink(input: { personId: "${id}", ${directory} })`,
      `bindService(input: { personId: "${id}", service: "Keycloak", serviceUid: "1" })`,
    ]) {
      const query = `mutation { ${field} { userErrors { code } } }`;
      expect(errorCodes(await hub.gql(query, {}, keys.write))).toEqual(["FORBIDDEN"]);
      expect(await hub.ask(query)).toEqual({ userErrors: [] });
    }
  });
});

describe("routes", () => {
  test("_service, introspection, the playground and the health routes are open", async () => {
    const { data, errors } = await hub.gql("{ _service { sdl } __schema { queryType { name } } }", {}, null);
    expect(errors).toBeUndefined();
    expect(data._service.sdl).toContain("type Person");
    for (const path of ["/healthz", "/readyz"]) expect((await get(path)).status).toBe(200);
    const page = await get("/graphql", { accept: "text/html" });
    expect(page.headers.get("content-type")).toContain("text/html");
    expect(await page.text()).not.toContain(hub.adminKey);
  });

  test("/hub/resolve answers 401 unless a key comes as a bearer credential", async () => {
    const held = link("line");
    const { id } = await hub.register({ links: [held] });
    const path = `/hub/resolve?provider=line&external_id=${held.externalId}`;
    for (const authorization of ["", "Bearer", "Bearer ihk_unknown", keys.read, `Basic ${keys.read}`]) {
      const response = await get(path, { authorization });
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
      expect(await response.json()).toEqual({
        errors: [{ message: expect.any(String), extensions: { code: "UNAUTHENTICATED" } }],
      });
    }
    expect((await (await get(path, { authorization: `bearer ${keys.read}` })).json()).canonical.principal_id).toBe(id);
  });

  test("a mutation cannot be sent by GET", async () => {
    const query = `mutation { registerPerson(${FIELDS.registerPerson[1]}) { changed } }`;
    const before = await hub.eventCount();
    expect(
      (await get(`/graphql?${new URLSearchParams({ query })}`, { authorization: `Bearer ${keys.admin}` })).status,
    ).toBe(405);
    expect(await hub.eventCount()).toBe(before);
  });
});

describe("the key command, while the server runs,", () => {
  test("creates a key that works at once, lists it without its secret, and revokes it", async () => {
    const created = await hub.cli(
      "key",
      "create",
      "shop",
      "--scope",
      "identity:list,register",
      "--clearance",
      "external",
    );
    expect(created).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ihk_\S+\n$/) });
    const key = created.stdout.trim();
    const ask = () => hub.gql("{ realms { zone } persons(first: 0) { nodes { id } } }", {}, key);
    expect((await ask()).data.realms).toEqual([{ zone: "EXTERNAL" }, { zone: "EXTERNAL" }]);

    const listed = await hub.cli("key", "list");
    expect(listed.stdout).toMatch(/^shop +external +created \S+ +identity:list,identity:register$/m);
    const stored = await hub.owner.sql.query("select * from identity.api_key");
    expect(JSON.stringify([listed, created.stderr, stored, hub.logs])).not.toContain(key);

    expect((await hub.cli("key", "revoke", "shop")).code).toBe(0);
    await expect.poll(async () => errorCodes(await ask()), { interval: 200 }).toContain("UNAUTHENTICATED");
  });

  test.each([
    [["create", "typo", "--scope", "reed"], /scopes are identity:read/],
    [["create", "cli:forged", "--scope", "read"], /key's name/],
    [["revoke", "nobody"], /No key has that name/],
  ])("refuses %j and says why", async (args, message) => {
    expect(await hub.cli("key", ...args)).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
  });
});
