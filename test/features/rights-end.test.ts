// Rights end with their holder: a token's scopes, and what a key or a person has left to take effect later.
import { randomUUID } from "node:crypto";
import { afterAll, describe, expect, it } from "vitest";
import { createKey, revokeKey } from "../../src/core/access/keys.js";
import { addSource } from "../../src/features/import/saved-sources.js";
import { client, codes, link } from "../support/client.js";
import { applyDue, overdue } from "../support/due.js";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const DAY = 86_400_000;
const HIRE = { realmKey: "village-c", bondCode: "internal" };
let now = Date.parse("2090-01-01T00:00:00Z");
const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml, now: () => now });
afterAll(async () => {
  issuer.close();
  expect((await audit(hub.owner)).faults).toEqual([]);
});

const inDays = (days) => new Date(now + days * DAY).toISOString();
const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const forbidden = (call) => expect(call).rejects.toMatchObject({ actual: [{ extensions: { code: "FORBIDDEN" } }] });
const setStatus = ({ id }, status, api = hub) => api.mutate("changeStatus", { personId: id, status }, "changed");
const scopesOf = async (api) => (await api.ask("{ identityCaller { scopes } }")).scopes;

function passDays(days) {
  now += days * DAY;
  return eventually(() => applyDue(hub.inner).then(() => overdue(hub.inner))).toEqual([]);
}

/** An employee, with their token and its client. */
async function clerk({ scope = "identity:admin", clearance = "internal" } = {}) {
  const sub = randomUUID();
  const { id } = await hub.register({ realm: "village-c", links: [link("oidc", sub)] });
  const token = await issuer.token({ sub, scope, identity_clearance: clearance });
  return { id, sub, token, ...client(hub.url, token) };
}

async function newKey(spec = {}) {
  const name = spec.name ?? randomUUID();
  const secret = await createKey(hub.acting("key"), {
    name,
    scopes: ["identity:write"],
    clearance: "internal",
    ...spec,
  });
  return { name, secret, revoke: () => revokeKey(hub.acting("key"), { name }), ...client(hub.url, secret) };
}

/** Schedules a change to a new visitor, unless it names a person. */
async function schedule(api, change) {
  const personId = change.personId ?? (await hub.register()).id;
  const answer = await api.mutate("schedulePersonChange", { personId, at: inDays(1), ...change }, "changed");
  expect(answer).toEqual({ changed: true, userErrors: [] });
  return { id: personId };
}

async function outcome({ id }) {
  const person = await hub.person(id, "status realm { key } scheduledChanges { failure { code } }");
  return [person.status, person.realm.key, ...person.scheduledChanges.map(({ failure }) => failure?.code)].join(" ");
}

describe("a token", () => {
  it("loses its scopes on every way in while its person is blocked, and still reads me", async () => {
    const admin = await clerk();
    const headers = { authorization: `Bearer ${admin.token}`, "content-type": "application/json" };
    expect(await scopesOf(admin)).toEqual(["identity:admin"]);
    await setStatus(admin, "BLOCKED");
    await forbidden(setStatus(admin, "ACTIVE", admin));
    await eventually(() => scopesOf(admin)).toEqual([]);

    await forbidden(admin.mutate("createIdentityKey", { name: "lasting", scopes: ["identity:admin"] }, "secret"));
    for (const [method, path] of [
      ["GET", "/hub/resolve?provider=line&external_id=U1"],
      ["POST", "/mcp"],
      ["POST", "/hub/import?source=hr"],
      ["GET", "/scim/v2/Users"],
    ]) {
      const response = await fetch(hub.url + path, { method, headers, body: method === "POST" ? "{}" : undefined });
      expect([path, response.status]).toEqual([path, 403]);
    }
    expect(await admin.ask("{ me { status } }")).toEqual({ status: "BLOCKED" });
    await setStatus(admin, "ACTIVE");
    await eventually(() => scopesOf(admin)).toEqual(["identity:admin"]);
  });

  it("has none if its person is inactive and out of its sight, merged, or without the link or account by now", async () => {
    const [unseen, merged, unlinked] = [await clerk({ clearance: "external" }), await clerk(), await clerk()];
    const kept = await hub.register({ realm: "village-c" });
    await hub.merge(kept.id, merged.id, { keepId: kept.id });
    await hub.mutate("endLink", { personId: unlinked.id, provider: "oidc", externalId: unlinked.sub });
    const tokens = [unseen, merged, unlinked];
    for (const status of ["SUSPENDED", "REVOKED"]) {
      const { id } = await hub.register({ realm: "village-c" });
      await hub.mutate("bindService", { personId: id, service: "keycloak", serviceUid: id, status });
      tokens.push({ id, ...client(hub.url, await issuer.token({ sub: id, scope: "identity:admin" })) });
    }
    for (const one of tokens) await setStatus(one, "INACTIVE");
    expect(await Promise.all(tokens.map(scopesOf))).toEqual(tokens.map(() => []));
  });

  it("follows its subject to whoever holds it now", async () => {
    const mistaken = await clerk();
    await hub.mutate("endLink", { personId: mistaken.id, provider: "oidc", externalId: mistaken.sub });
    await setStatus(mistaken, "INACTIVE");
    await hub.register({ links: [link("oidc", mistaken.sub)] });
    expect(await scopesOf(mistaken)).toEqual(["identity:admin"]);
  });
});

describe("nobody changes their own status", () => {
  it("by asking, scheduling, calling off or erasing", async () => {
    const me = await clerk();
    await schedule(hub, { personId: me.id, status: "INACTIVE", at: inDays(9000) });
    const [{ id }] = (await hub.person(me.id, "scheduledChanges { id }")).scheduledChanges;
    await forbidden(setStatus(me, "INACTIVE", me));
    await forbidden(schedule(me, { personId: me.id, status: "ACTIVE", at: inDays(9001) }));
    await forbidden(me.mutate("cancelPersonChange", { id }));
    await forbidden(me.mutate("erasePerson", { personId: me.id, force: true }));
    expect((await me.mutate("updateProfile", { personId: me.id, displayName: "Mine" })).changed).toBe(true);
    expect((await setStatus(await hub.register(), "INACTIVE", me)).changed).toBe(true);
  });

  it("by a merge, whichever side is kept, or by an unmerge", async () => {
    const [me, leaver] = [await clerk(), await hub.register({ realm: "village-c" })];
    await setStatus(leaver, "INACTIVE");
    for (const { id } of [me, leaver]) await forbidden(me.merge(me.id, leaver.id, { keepId: id, status: "INACTIVE" }));
    expect((await me.merge(me.id, leaver.id, { keepId: leaver.id, status: "ACTIVE" })).changed).toBe(true);

    const revived = await clerk();
    await setStatus(revived, "INACTIVE");
    await hub.merge(me.id, revived.id, { keepId: me.id, status: "ACTIVE" });
    await forbidden(revived.mutate("unmergePerson", { personId: revived.id }));
  });
});

describe("a scheduled change", () => {
  async function byKey(spec, end) {
    const key = await newKey(spec);
    return [key, () => end(key)];
  }
  async function byClerk(end) {
    const author = await clerk();
    return [author, () => end(author)];
  }

  it.each([
    ["key is revoked", () => byKey({}, (key) => key.revoke())],
    ["key has given its name to another", () => byKey({}, ({ name, revoke }) => revoke().then(() => newKey({ name })))],
    ["key has expired", () => byKey({ expiresAt: inDays(0.5) }, () => {})],
    ["author is blocked", () => byClerk((author) => setStatus(author, "BLOCKED"))],
    ["author is erased", () => byClerk(({ id }) => hub.mutate("erasePerson", { personId: id, force: true }))],
    [
      "author left just before",
      () => byClerk(({ id }) => schedule(hub, { personId: id, status: "INACTIVE", at: inDays(0.5) })),
    ],
  ])("whose %s only deactivates or blocks", async (_, make) => {
    const [author, endRights] = await make();
    const people = [];
    for (const change of [
      HIRE,
      { status: "ACTIVE" },
      { status: "INACTIVE", ...HIRE },
      { status: "INACTIVE" },
      { status: "BLOCKED" },
    ]) {
      people.push(await schedule(author, change));
    }
    await endRights();
    await passDays(1);
    expect(await Promise.all(people.map(outcome))).toEqual([
      ...Array(3).fill("ACTIVE village-a FORBIDDEN"),
      "INACTIVE village-a",
      "BLOCKED village-a",
    ]);
  });

  it("applies when another author with the same rights has asked for it too", async () => {
    const [key, author] = [await newKey(), await clerk()];
    const people = [await schedule(key, HIRE), await schedule(author, HIRE)];
    await schedule(await newKey(), { personId: people[0].id, ...HIRE });
    await schedule(await clerk(), { personId: people[1].id, ...HIRE });
    await Promise.all([key.revoke(), setStatus(author, "INACTIVE")]);
    await passDays(1);
    expect(await Promise.all(people.map(outcome))).toEqual(Array(2).fill("ACTIVE village-c FORBIDDEN"));
  });

  it("from a revoked key's list lets people leave, and does no more until a working key sends the list", async () => {
    await addSource(hub.acting("source"), { source: "hr", realm: "village-c", bond: "internal" });
    const feeder = () => newKey({ scopes: ["identity:provision"], source: "hr" });
    const [revoked, working] = [await feeder(), await feeder()];
    async function upload({ secret }, rows, search = "") {
      const body = ["id,name,joined,leaves,left", ...rows].join("\n");
      const headers = { authorization: `Bearer ${secret}`, "content-type": "text/csv" };
      const response = await fetch(`${hub.url}/hub/import?source=hr${search}`, { method: "POST", headers, body });
      expect(response.status, await response.text()).toBe(200);
    }
    const day = (days) => inDays(days).slice(0, 10);
    const rows = [`1,Ann Joiner,${day(3)},,`, `2,Bo Leaver,,${day(1)},`, "3,Cy Old,,,", "4,Di Old,,,"];
    await upload(revoked, rows);
    await upload(revoked, ["3,Cy New,,,", "4,Di New,,,1"], `&effective=${day(2)}`);
    await upload(working, [`5,Ed Joiner,${day(3)},,`]);
    await revoked.revoke();
    await passDays(4);

    async function state(id) {
      const person = await hub.byLink("hr", id, "displayName status scheduledChanges { failure { code } }");
      return [person.displayName, person.status, ...person.scheduledChanges.map(({ failure }) => failure.code)].join(
        " ",
      );
    }
    expect(await Promise.all(["1", "2", "3", "4", "5"].map(state))).toEqual([
      "Ann Joiner INACTIVE FORBIDDEN",
      "Bo Leaver INACTIVE",
      "Cy Old ACTIVE FORBIDDEN",
      "Di Old INACTIVE",
      "Ed Joiner ACTIVE",
    ]);
    const { lineage } = await hub.byLink("hr", "5", "lineage(last: 1) { nodes { actor } }");
    expect(lineage.nodes).toEqual([{ actor: working.name }]);
    await upload(working, rows.slice(0, 1));
    expect(await state("1")).toBe("Ann Joiner ACTIVE");
  });
});

it("an invitation ends with its key, or while its issuer is not active", async () => {
  const [key, author] = [await newKey(), await clerk()];
  const issued = await Promise.all(
    [key, author].map((api) => api.mutate("issueInvitation", { ...HIRE, maxUses: 9 }, "code")),
  );
  const redeem = async ({ code }) => codes(await hub.mutate("redeemInvitation", { code, links: [link("line")] }));
  expect(await Promise.all(issued.map(redeem))).toEqual([[], []]);
  await Promise.all([key.revoke(), setStatus(author, "INACTIVE")]);
  expect(await Promise.all(issued.map(redeem))).toEqual(Array(2).fill(["INVITATION_INVALID"]));
  expect((await hub.ask("{ invitations { nodes { usable } } }")).nodes).toEqual(Array(2).fill({ usable: false }));
});

it("`key revoke` says what it stops", async () => {
  const key = await newKey();
  for (const change of [HIRE, HIRE, { status: "BLOCKED" }]) await schedule(key, change);
  await key.mutate("issueInvitation", HIRE, "code");
  expect((await hub.cli("key", "revoke", key.name)).stderr.split("\n")).toEqual([
    `Revoked ${key.name}.`,
    "Scheduled changes that will now fail: 2.",
    "Scheduled deactivations and blocks that will still apply: 1.",
    "Invitations that can no longer be redeemed: 1.",
    "",
  ]);
});
