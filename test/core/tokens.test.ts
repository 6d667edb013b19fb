import { generateKeyPair, UnsecuredJWT } from "jose";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { client, link } from "../support/client.js";
import { startHub, useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ toml: `${issuer.toml}clearance_claim = "realm_access.roles"\ninternal_value = "staff"` });
afterAll(() => issuer.close());
const as = async (claims) => client(hub.url, await issuer.token(claims));
const staff = { realm_access: { roles: ["user", "staff"] } };
const errorCode = (answer) => answer.errors?.[0].extensions.code;
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

async function hubWith(settings) {
  const other = await startHub({ toml: issuer.bareToml + settings });
  onTestFinished(() => other.close());
  return other;
}

it.each([
  ["issuer", () => issuer.token({ iss: "http://127.0.0.1/other" })],
  ["audience", () => issuer.token({ aud: "other" })],
  ["expiry", () => issuer.token({ exp: 1 })],
  ["expiry a minute ago", () => issuer.token({ exp: inSeconds(-60) })],
  ["start in two minutes", () => issuer.token({ nbf: inSeconds(120) })],
  ["being an ID token", () => issuer.token({ typ: "ID" })],
  ["missing subject", () => issuer.token({ sub: undefined })],
  ["missing expiry", () => issuer.token({ exp: undefined })],
  ["subject", () => issuer.token({ sub: "a\0" })],
  ["algorithm", () => issuer.token({}, "HS256", new Uint8Array(32))],
  ["lack of signature", () => new UnsecuredJWT(issuer.claims).encode()],
  ["signature", async () => issuer.token({}, "ES256", (await generateKeyPair("ES256")).privateKey)],
  ["shape", () => "a.b.c"],
])("refuses a token for its %s", async (_, make) => {
  expect(errorCode(await hub.gql("{ me { id } }", {}, await make()))).toBe("UNAUTHENTICATED");
});

it("takes scopes and clearance from the configured claims", async () => {
  const { id } = await hub.register({ realm: "village-c" });
  expect(await (await as({ scope: "openid identity:read", ...staff })).person(id)).toMatchObject({ id });
  expect(await (await as({ scope: "identity:read" })).person(id)).toBeNull();
  expect(errorCode(await (await as({ scope: "openid", ...staff })).gql(`{ person(id: "${id}") { id } }`))).toBe(
    "FORBIDDEN",
  );
});

it("accepts an access token from an issuer whose clock is a little ahead", async () => {
  const token = await issuer.token({ typ: "Bearer", nbf: inSeconds(20) });
  expect(await hub.gql("{ me { id } }", {}, token)).toEqual({ data: { me: null } });
});

it("gives no scope until scopes_claim names a claim, and still answers me", async () => {
  const other = await hubWith("");
  const { id } = await other.register({ links: [link("oidc", "subject")] });
  const user = client(other.url, await issuer.token({ scope: "identity:admin", scp: "identity:admin" }));
  expect(await user.ask("{ identityCaller { scopes } }")).toEqual({ scopes: [] });
  expect(await user.ask("{ me { id } }")).toEqual({ id });
});

it.each([
  ["an external", () => hub.as(["identity:write"], "external")],
  ["a confined", () => hub.as(["identity:write"], "external", { realmKeys: ["village-b"] })],
])("never makes a staff token a person through a link that %s caller wrote", async (sub, writer) => {
  const { id } = await (await writer()).register({ realm: "village-b", links: [link("oidc", sub)] });
  await hub.mutate("changeStatus", { personId: id, status: "BLOCKED" });
  const { data } = await (await as({ sub, scope: "identity:read", ...staff })).gql(
    "{ me { id } identityCaller { scopes } }",
  );
  expect(data).toEqual({ me: null, identityCaller: { scopes: ["identity:read"] } });
});

it("takes rights from Keycloak's client roles alone", async () => {
  const other = await hubWith('scopes_claim = "resource_access.identity-hub.roles"');
  const { id } = await other.register();
  const ask = async (claims) => other.gql(`{ person(id: "${id}") { id } }`, {}, await issuer.token(claims));

  expect((await ask({ resource_access: { "identity-hub": { roles: ["identity:read"] } } })).data.person).toEqual({
    id,
  });
  expect(errorCode(await ask({ scope: "identity:admin" }))).toBe("FORBIDDEN");
});

it("knows an Entra user by oid, with rights and clearance from roles", async () => {
  const other = await hubWith(`subject_claim = "oid"
    scopes_claim = "roles"
    clearance_claim = "roles"
    provider = "entra"`);
  const { id } = await other.register({ realm: "village-c", links: [link("entra", "object-id")] });
  const claims = { sub: "differs-per-app", roles: ["identity:register", "internal"] };
  const user = client(other.url, await issuer.token({ ...claims, oid: "object-id" }));

  expect(await user.ask("{ me { id } }")).toEqual({ id });
  expect((await other.person((await user.register()).id)).lineage.nodes[0].actor).toBe("object-id");
  expect(errorCode(await other.gql("{ me { id } }", {}, await issuer.token(claims)))).toBe("UNAUTHENTICATED");
});

it("answers me by account or link, with no scope", async () => {
  const [bound, linked] = [
    await hub.register({ realm: "village-c" }),
    await hub.register({ links: [link("oidc", "linked"), link("oidc", "bound")] }),
  ];
  await hub.mutate("bindService", { personId: bound.id, service: "keycloak", serviceUid: "bound" });
  const me = async (claims) => (await (await as(claims)).ask("{ me { id } }"))?.id;

  expect([await me({ sub: "bound", ...staff }), await me({ sub: "linked" }), await me({ sub: "nobody" })]).toEqual([
    bound.id,
    linked.id,
    undefined,
  ]);
  expect(await hub.ask("{ me { id } }")).toBeNull();
});

it("records the subject as actor, outside the event and out of an external caller's sight", async () => {
  const { id } = await (await as({ sub: "clerk", scope: "identity:register", ...staff })).register();
  const actor = async (api) => (await api.person(id)).lineage.nodes[0].actor;

  expect(await actor(hub)).toBe("clerk");
  expect(await actor(await hub.as(["identity:read"], "external"))).toMatch(/^token:[0-9a-f-]{36}$/);
});

it("shows a token without a scope its own events, but not who made them or why", async () => {
  await hub.register({ links: [link("oidc", "noted")], reason: "seems unreliable" });
  const ask = async (fields, scope = "") =>
    (await as({ sub: "noted", scope })).gql(`{ me { lineage { nodes { ${fields} } } } }`);

  expect((await ask("type")).data.me.lineage.nodes).toEqual([{ type: "origin" }, { type: "link_add" }]);
  for (const field of ["reason", "actor"]) {
    const answer = await ask(field);
    expect(errorCode(answer)).toBe("FORBIDDEN");
    expect(JSON.stringify(answer)).not.toMatch(/unreliable|env:admin/);
  }
  expect((await ask("reason actor", "identity:read")).data.me.lineage.nodes[0]).toEqual({
    reason: "seems unreliable",
    actor: "env:admin",
  });
});
