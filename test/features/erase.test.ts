import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { client, codes, link } from "../support/client.js";
import { dumpOf } from "../support/dump.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml });
afterAll(() => issuer.close());
const erase = (personId, rest = {}) => hub.mutate("erasePerson", { personId, ...rest });
const reasons = (person) => person.lineage.nodes.flatMap((event) => event.reason ?? []);

test("leaves no name, identifier, reason or digest of any record, in either zone", async () => {
  const visitor = await hub.register({
    displayName: "鴨志田 蛍",
    nameReading: "カモシダ ホタル",
    links: [link("line", "U-kamo"), link("phone", "090-7777-1234", false), link("slack", "U-ended")],
    idempotencyKey: "retry-1",
    reason: "Walked in as Kamoshida",
  });
  const employee = await hub.register({
    ...{ realm: "village-c", bond: "internal", displayName: "Hotaru Kamoshida" },
    links: [link("email", "hotaru@example.jp")],
  });
  const stranger = await hub.register({ displayName: "Someone Else", reason: "their own reason" });
  await hub.mutate("endLink", { personId: visitor.id, provider: "slack", externalId: "U-ended" });
  await hub.mutate("changeStatus", { personId: stranger.id, status: "INACTIVE" });
  await hub.merge(stranger.id, visitor.id, { keepId: stranger.id, status: "ACTIVE", reason: "Looks like Kamoshida" });
  await hub.mutate("unmergePerson", { personId: visitor.id, reason: "Not Kamoshida" });
  await hub.mutate("markDistinct", { firstId: stranger.id, secondId: visitor.id, reason: "Still not Kamoshida" });
  await hub.merge(visitor.id, employee.id);
  await hub.mutate("bindService", { personId: employee.id, service: "keycloak", serviceUid: "kc-kamo" });
  const herself = client(hub.url, await issuer.token({ sub: "kc-kamo", scope: "identity:write" }));
  await herself.mutate("changeBond", { personId: stranger.id, bondCode: "verified" });
  const traces = /鴨志田|蛍|カモシダ|かもしだ|kamo|hotaru|7777-?1234|U-ended/i;
  expect(await dumpOf(hub.owner)).toMatch(traces);

  const { person, changed } = await erase(visitor.id, { force: true, reason: "Request 2026-17" });
  const dump = await dumpOf(hub.owner);
  expect(dump).not.toMatch(traces);
  for (const { id } of [visitor, employee]) expect(dump).not.toMatch(new RegExp(`(claim|idempotency_key) .*${id}`));
  expect(changed).toBe(true);
  expect(person).toMatchObject({ id: employee.id, active: false, displayName: null, links: [], services: [] });
  expect(new Set(reasons(person))).toEqual(new Set(["Request 2026-17"]));
  expect(
    await hub.person(visitor.id, "active erasedAt origin { issuer } links(includeEnded: true) { externalId }"),
  ).toEqual({
    ...{ active: false, erasedAt: expect.any(String), origin: { issuer: "test" } },
    links: Array(4).fill({ externalId: null }),
  });
  const other = await hub.person(stranger.id);
  expect([other.displayName, ...reasons(other)]).toEqual(["Someone Else", "their own reason"]);
  expect(other.lineage.nodes.at(-1).actor).toMatch(/^token:/);

  const again = await hub.tryRegister({ links: [link("line", "U-kamo")], idempotencyKey: "retry-1" });
  expect(again.created).toBe(true);
  expect((await erase(employee.id)).changed).toBe(false);
  expect(await hub.cli("verify")).toMatchObject({ code: 0 });
});

test.each([
  [{ displayName: "Noboru Tsukuda" }, "Mr TSUKUDA asked by phone"],
  [{ displayName: "佃田昇" }, "佃田さんの依頼"],
  [{ nameReading: "つくだ のぼる" }, "ﾂｸﾀﾞ様より"],
  [{ links: [link("phone", "+81 90 5555 0101")] }, "Called from 090-5555-0101"],
])("drops its own reason where that names the person: %j", async (input, reason) => {
  const { person } = await erase((await hub.register(input)).id, { reason });
  expect(person.active).toBe(false);
  expect(reasons(person)).toEqual([]);
});

test("forgets a token's subject that is their address in another case, unless it has passed to someone else", async () => {
  const { id } = await hub.register({ links: [link("email", "mio@example.jp"), link("email", "desk@example.jp")] });
  await hub.mutate("endLink", { personId: id, provider: "email", externalId: "desk@example.jp" });
  await hub.register({ links: [link("email", "desk@example.jp")] });
  for (const sub of ["Mio@Example.jp", "Desk@Example.jp"])
    await client(hub.url, await issuer.token({ sub, scope: "identity:write" })).register();
  expect(await dumpOf(hub.owner)).toContain("Mio@Example.jp");

  await erase(id);
  const dump = await dumpOf(hub.owner);
  expect(dump).not.toMatch(/mio@/i);
  expect(dump).toContain("Desk@Example.jp");
});

test("forgets an imported row, which a later import takes for a new person", async () => {
  const values = ["雲母 澪", "きらら みお", "kirara@example.jp", "kirara"];
  const file = join(hub.home, "staff.csv");
  const colleague = "id,name,reading,email,login\nS-2,Ren Mori,,mori@example.jp,mori\n";
  async function load(text, flags = {}) {
    writeFileSync(file, text);
    return importFile(hub.acting("import"), file, {
      source: "hr",
      realm: "village-c",
      bond: "internal",
      ...flags,
    });
  }
  const both = `${colleague}S-1,${values.join(",")}\n`;
  await load(both);
  const { id } = await hub.byLink("hr", "S-1");
  const traces = ["S-1", ...values];
  const tracesLeft = async () => {
    const dump = await dumpOf(hub.owner);
    return traces.filter((trace) => dump.includes(trace));
  };
  expect(await tracesLeft()).toEqual(traces);

  await erase(id, { force: true });
  expect(await load(colleague, { complete: true })).toMatchObject({ created: 0, updated: 0, unchanged: 1, errors: [] });
  expect(await tracesLeft()).toEqual([]);
  expect(await hub.owner.sql.query("select from identity.statement")).toHaveLength(1);

  const erased = await hub.person(id);
  expect(await load(both)).toMatchObject({ created: 1, updated: 0, unchanged: 1, warnings: [], errors: [] });
  const anew = await hub.byLink("hr", "S-1");
  expect(anew).toMatchObject({ ids: [anew.id], displayName: "雲母 澪", services: [{ serviceUid: "kirara" }] });
  expect(anew.id).not.toBe(id);
  expect(await hub.person(id)).toEqual(erased);
});

test("refuses while an account is not revoked or the directory lists the person", async () => {
  const { id } = await hub.register({ links: [link("line", "U-listed")] });
  const account = { personId: id, service: "gitea", serviceUid: "listed" };
  const file = join(hub.wiki, "listed.md");
  writeFileSync(file, "---\nperson_id: listed\ndisplay_name: L\nchannel_handles:\n  line: U-listed\n---\n");
  await expect.poll(async () => (await hub.person(id)).source, { timeout: 20_000 }).not.toBe("hub");
  await hub.mutate("bindService", { ...account, status: "SUSPENDED" });
  const refusal = async () => (await erase(id)).userErrors[0];

  expect(await refusal()).toMatchObject({ code: "STILL_IN_USE", message: expect.stringMatching(/gitea.*directory/) });
  await hub.mutate("bindService", { ...account, status: "REVOKED" });
  expect((await refusal()).message).toMatch(/^The directory/);
  rmSync(file);
  await expect.poll(refusal, { timeout: 20_000 }).toBeUndefined();
});

test("an erased person stays as they are, for the API and for SQL", async () => {
  const [a, b, other] = [await hub.register(), await hub.register(), await hub.register()];
  await hub.merge(a.id, b.id);
  await erase(a.id);
  const events = await hub.eventCount();
  const personId = b.id;
  const attempts = [
    hub.merge(other.id, a.id),
    hub.mutate("unmergePerson", { personId }),
    hub.mutate("addLink", { personId, link: link("line") }),
    hub.mutate("changeStatus", { personId, status: "ACTIVE" }),
    hub.mutate("updateProfile", { personId, displayName: "Back" }),
    hub.mutate("bindService", { personId, service: "crm", serviceUid: "back" }),
  ];
  for (const attempt of attempts) expect(codes(await attempt)).toEqual(["PERSON_ERASED"]);
  for (const statement of [
    `update identity.identity_hub set erased_at = null where principal_id = '${a.id}'`,
    `update identity.identity_hub set status = 'merged', merged_into_id = '${a.id}' where principal_id = '${other.id}'`,
    `insert into identity.service_binding (zone, principal_id, service, service_uid) values ('external', '${b.id}', 's', 'u')`,
  ])
    await expect(hub.owner.sql.query(statement)).rejects.toMatchObject({ constraint: "erased_is_final" });
  expect(await hub.eventCount()).toBe(events);
});

test("SQL cannot blank the identifier of someone who is not erased", async () => {
  const { id } = await hub.register({ links: [link("line", "U-kept")] });
  await hub.mutate("endLink", { personId: id, provider: "line", externalId: "U-kept" });
  const blank = "update identity.identity_external_link set external_id = null where principal_id = $1";
  await expect(hub.owner.sql.query(blank, [id])).rejects.toMatchObject({ constraint: "link_only_ends" });
});

test.each([
  [{ feed_queue: null }, "only the tables"],
  [{}, "must blank"],
])("the database refuses an erasure that is told to take %j beside the names", async (more, cause) => {
  const { id } = await hub.register({ links: [link("line")] });
  const personal = JSON.stringify({ identity_hub: ["display_name"], ...more });
  const erasing = hub.inner.database.sql.query("select identity.erase_person($1, '{}', null, $2)", [id, personal]);
  await expect(erasing).rejects.toThrow(cause);
});
