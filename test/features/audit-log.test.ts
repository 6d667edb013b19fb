import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, expect, it, vi } from "vitest";
import { createKey, revokeKey, rotateKey } from "../../src/core/access/keys.js";
import { backUp } from "../../src/features/backup/backup.js";
import { importFile } from "../../src/features/import/import.js";
import { disclosePerson } from "../../src/features/privacy/disclose.js";
import { client, link } from "../support/client.js";
import { audit } from "../support/history.js";
import { slow } from "../support/home.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml });
afterAll(() => issuer.close());

async function entries(args = "first: 500") {
  return (
    await hub.ask(`{ identityAuditLog(${args}) { nodes { id type actor actingUser payload } } }`)
  ).nodes.reverse();
}

async function actingFor(user, key, query) {
  const headers = {
    "content-type": "application/json",
    authorization: `Bearer ${key}`,
    "acting-user": Buffer.from(user).toString("latin1"),
  };
  return (await fetch(`${hub.url}/graphql`, { method: "POST", headers, body: JSON.stringify({ query }) })).json();
}

it("records who changed keys, registries, sources and invitations, in psql too, with ids and codes only", async () => {
  const acting = hub.acting("key");
  const secret = await createKey(acting, { name: "shop", scopes: ["identity:read"], clearance: "external" });
  await hub.gql("{ realms { key } }", {}, secret);
  await rotateKey(acting, { name: "shop" });
  await revokeKey(acting, { name: "shop" });
  await hub.mutate("saveRealm", { key: "village-a", name: "Sato's village", maxBondCode: "linked" }, "changed");
  await hub.mutate("saveRealm", { key: "village-a", maxBondCode: "linked" }, "changed");
  await hub.mutate("issueInvitation", { realmKey: "village-a" }, "code");
  await hub.owner.sql.query("update identity.bond_kind set strength = 11 where code = 'linked'");
  writeFileSync(join(hub.home, "staff.csv"), "id,name\n1,Sato");
  for (const _ of [1, 2]) {
    await importFile(hub.acting("import"), join(hub.home, "staff.csv"), {
      source: "hr",
      realm: "village-c",
      bond: "internal",
    });
  }
  const backup = [];
  await backUp(hub.acting("backup"), async (text) => void backup.push(text));

  const all = await entries();
  const [{ role }] = await hub.owner.sql.query("select session_user as role");
  expect(all.map(({ type, actor }) => `${type} ${actor}`)).toEqual([
    ...["key_create", "key_rotate", "key_revoke"].map((type) => `${type} cli:key`),
    "realm_change env:admin",
    "invitation_create env:admin",
    `bond_change ${role}`,
    ...["source_create", "run_create", "run_create"].map((type) => `${type} cli:import`),
    "backup cli:backup",
  ]);
  expect([all[0].payload, all[3].payload]).toMatchObject([
    { name: "shop", scopes: ["identity:read"] },
    { key: "village-a", maxBondCode: "linked" },
  ]);
  expect(JSON.stringify(all)).not.toMatch(/Sato|"digest|ihk_/);
  expect(backup.join()).toContain(all.at(-1).id);
  expect(await entries(`first: 2, after: "${all[3].id}"`)).toEqual(all.slice(1, 3));
  expect(await entries('actor: "env:admin"')).toEqual(all.slice(3, 5));
});

it("logs whose identifiers and history a token or a logging key read, and answers nothing that it cannot log", async () => {
  const [line, named] = [link("line"), await hub.register({ displayName: "Only named" })];
  const { id } = await hub.register({ links: [line] });
  const logging = await hub.as(["identity:read"], "internal", { name: "desk", logsReads: true });
  const token = client(hub.url, await issuer.token({ sub: "clerk", scope: "identity:read" }));
  await (await hub.as(["identity:read"])).person(id);
  await token.person(named.id, "displayName");
  expect([await entries(`personId: "${id}"`), await entries(`personId: "${named.id}"`)]).toEqual([[], []]);

  const down = vi.spyOn(hub.inner.database.sql, "query");
  down.mockImplementation(function (statement, ...rest) {
    return String(statement).includes("audit_acts")
      ? Promise.reject(new Error())
      : Object.getPrototypeOf(this).query.call(this, statement, ...rest);
  });
  const reads = [
    () => logging.byLink("line", line.externalId, "id"),
    () => token.person(id, "lineage { nodes { type } }"),
  ];
  for (const read of reads) await expect(read()).rejects.toThrow();
  down.mockRestore();
  for (const read of reads) await read();

  await hub.merge(id, named.id);
  expect(await entries(`personId: "${named.id}"`)).toMatchObject([
    { type: "read_identifiers", actor: "desk", payload: { personIds: [id] } },
    { type: "read_history", actor: "clerk", payload: { personIds: [id] } },
  ]);
});

it("lets concurrent reads share a commit, and has each before its answer", async () => {
  const people = await Promise.all(Array.from({ length: 20 }, () => hub.register({ links: [link("line")] })));
  const logging = await hub.as(["identity:read"], "internal", { name: "rush", logsReads: true });
  const logged = async () => (await entries('actor: "rush"')).map(({ payload }) => payload.personIds);
  await Promise.all(
    people.map(async ({ id }) => {
      await logging.person(id, "links { id }");
      expect((await logged()).flat()).toContain(id);
    }),
  );
  expect((await logged()).length).toBeLessThan(people.length);
});

it("keeps an acting user beside events and reads, discloses them, and erases them", async () => {
  const clerk = await hub.register({ links: [link("oidc", "事務-7")] });
  const { id } = await hub.register();
  const key = await hub.key(["identity:write"], "internal", { name: "erp", logsReads: true });
  const change = `mutation { changeBond(input: { personId: "${id}", bondCode: "verified" }) { person { links { id } } } }`;
  expect((await actingFor("undefined", key, change)).errors[0].extensions.code).toBe("INVALID_INPUT");
  await actingFor("事務-7", key, change);
  const last = async () => (await hub.person(id, "lineage(last: 1) { nodes { actor actingUser } }")).lineage.nodes;
  expect(await last()).toEqual([{ actor: "erp", actingUser: "事務-7" }]);
  expect(await entries('actor: "事務-7"')).toMatchObject([
    { type: "read_identifiers", actor: "erp", actingUser: "事務-7" },
  ]);

  const disclose = (personId) => disclosePerson(hub.acting("disclose"), { id: personId, canonicalId: personId });
  expect(await disclose(clerk.id)).toMatchObject({
    actions: [{ type: "bond_change" }],
    auditedActions: [{ type: "read_identifiers" }],
  });
  const ofOther = await disclose(id);
  expect(ofOther.auditEntries).toMatchObject([{ type: "read_identifiers", actor: "erp" }, { type: "disclosure" }]);
  expect(JSON.stringify(ofOther)).not.toContain("事務");

  await hub.mutate("erasePerson", { personId: clerk.id }, "changed");
  expect(JSON.stringify([await last(), await entries()])).not.toContain("事務");
  expect((await audit(hub.owner)).faults).toEqual([]);
});

it("is closed to an external admin", async () => {
  const { errors } = await hub.gql(
    "{ identityAuditLog { nodes { id } } }",
    {},
    await hub.key(["identity:admin"], "external"),
  );
  expect(errors[0].message).toContain("internal clearance");
});

slow("prints a period, an actor or a person as CSV that Excel does not run", async () => {
  const { id } = await hub.register();
  await actingFor(
    "=1+1",
    await hub.key(["identity:read"], "internal", { name: "csv", logsReads: true }),
    `{ person(id: "${id}") { emails } }`,
  );
  const rows = async (...flags) => parse((await hub.cli("audit", ...flags)).stdout, { bom: true, columns: true });
  const today = new Date().toLocaleDateString("ja", { timeZone: "Asia/Tokyo" });
  const read = { at: expect.stringContaining("+09:00"), type: "read_identifiers", actor: "csv", acting_user: "'=1+1" };
  expect(await rows("--person", id, "--from", today, "--to", today)).toMatchObject([read]);
  expect(await rows("--actor", "csv")).toMatchObject([read]);
  expect(await rows("--to", "2020-01-01")).toEqual([]);
  expect(await hub.cli("audit", "--from", "03/04/2027")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ambiguous"),
  });
});

it("cannot be changed, and verify finds an entry that a superuser rewrote or cut off", async () => {
  const { sql } = hub.owner;
  await expect(sql.query("delete from identity.audit_entry")).rejects.toThrow("append-only");
  const { checkpoint } = await audit(hub.owner);
  const behindTheGuard = (change) =>
    sql.query(
      `alter table identity.audit_entry disable trigger append_only; ${change}; alter table identity.audit_entry enable trigger append_only`,
    );
  const problems = async () => (await audit(hub.owner, checkpoint)).faults.map(({ problem }) => problem);

  await behindTheGuard("delete from identity.audit_entry where seq = (select max(seq) from identity.audit_entry)");
  expect(await problems()).toEqual(["the audit log was cut or rewritten since the checkpoint"]);
  await behindTheGuard("update identity.audit_entry set actor = 'someone' where seq = 2");
  expect(await problems()).toContain("entry 2 of the audit log does not match its hash");
});
