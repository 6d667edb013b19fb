// What a SCIM client does to people, and what the hub's own changes do to what the client reads.
import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { backUp } from "../../src/features/backup/backup.js";
import { importFile } from "../../src/features/import/import.js";
import { disclosePerson } from "../../src/features/privacy/disclose.js";
import { link } from "../support/client.js";
import { dumpOf } from "../support/dump.js";
import { audit } from "../support/history.js";
import { operating, useHub } from "../support/hub.js";
import { ENTERPRISE, patchOf, scimClient, scimSource, work } from "../support/scim.js";

const hub = useHub();
const scim = {};
beforeAll(async () => {
  Object.assign(scim, await scimSource(hub, "idp"));
});
afterAll(async () => expect((await audit(hub.owner)).faults).toEqual([]));

const address = () => `${randomUUID()}@example.jp`;
const hire = (email = address(), more = {}, client = scim) =>
  client.post("/Users", { userName: randomUUID(), emails: work(email), ...more });
const set = ({ id }, value, client = scim) => client.patch(`/Users/${id}`, { op: "replace", value });
const read = ({ id }) => scim.get(`/Users/${id}`);
const holder = async (email) => (await hub.resolve("email", email, "id"))?.id ?? null;
const statusOf = async ({ id }) => (await hub.person(id, "status")).status;
const unitsOf = async ({ id }) => (await hub.person(id, "posts { unit { id } }")).posts.map(({ unit }) => unit.id);
const groupOf = (users, displayName = randomUUID(), client = scim) =>
  client.post("/Groups", { displayName, members: users.map(({ id }) => ({ value: id })) });
const customer = (email) => hub.register({ realm: "village-b", bond: "contracted", links: [link("email", email)] });
const change = async (name, input) =>
  expect(await hub.mutate(name, input, "changed")).toEqual({ changed: true, userErrors: [] });

test("a customer is promoted, not duplicated, unless the address is an outsider's claim or the user has left", async () => {
  const [known, claimed, reused] = [address(), address(), address()];
  const { id } = await customer(known);
  expect((await hire(known.toUpperCase(), { displayName: "Ken Mori" })).id).toBe(id);
  expect(await hub.person(id, "displayName realm { key } bond { code } origin { realmKey }")).toEqual({
    displayName: "Ken Mori",
    realm: { key: "village-c" },
    bond: { code: "internal" },
    origin: { realmKey: "village-b" },
  });
  const visitor = await (await hub.as(["identity:register"], "external")).register({ links: [link("email", claimed)] });
  expect((await hire(claimed)).id).not.toBe(visitor.id);
  const bystander = await customer(reused);
  expect((await hire(reused, { active: false })).id).not.toBe(bystander.id);
  expect(await statusOf(bystander)).toBe("ACTIVE");
});

test("a block stays, and source show tells of it without the user's values", async () => {
  const email = address();
  const { id } = await customer(email);
  await change("updateProfile", { personId: id, displayName: "Ken Mori" });
  await change("changeStatus", { personId: id, status: "BLOCKED" });
  const user = await hire(email, { displayName: "Ken Mori" });
  for (const active of [false, true]) expect((await set(user, { active })).active).toBe(active);
  expect([user.id, await statusOf(user)]).toEqual([id, "BLOCKED"]);
  expect((await hub.cli("source", "show", "idp")).stdout).toContain(`${id}  STAYS_BLOCKED`);
  expect(JSON.stringify(hub.logs)).not.toContain(email);
  await scim.delete(`/Users/${id}`);
  await hire(email);
  expect(await holder(email)).toBe(id);
});

test("two users swap addresses and userNames, one request at a time", async () => {
  const [first, second] = [address(), address()];
  const [a, b] = [await hire(first), await hire(second)];
  await set(a, { emails: work(second) });
  expect([await holder(first), await holder(second)]).toEqual([null, b.id]);
  await set(b, { emails: work(first) });
  expect([await holder(first), await holder(second)]).toEqual([b.id, a.id]);

  expect(await scim.refusal("PUT", `/Users/${a.id}`, { userName: b.userName })).toBe("409 uniqueness");
  for (const [user, userName] of [
    [a, "parked"],
    [b, a.userName],
    [a, b.userName],
  ])
    await set(user, { userName });
  expect((await hub.byService("idp", a.userName, "id")).id).toBe(b.id);
  expect((await hub.byService("idp", b.userName, "id")).id).toBe(a.id);
});

test("a userName that is someone else's account is refused, and nothing is kept", async () => {
  await change("bindService", { personId: (await hub.register()).id, service: "idp", serviceUid: "taken" });
  const email = address();
  expect(await scim.refusal("POST", "/Users", { userName: "taken", emails: work(email) })).toBe("409 uniqueness");
  expect([await holder(email), (await scim.find("/Users", 'userName eq "taken"')).totalResults]).toEqual([null, 0]);
});

test("a userName and address that are used again after DELETE go to a new person, with nothing of the old one's", async () => {
  const email = address();
  const old = await hire(email);
  const group = await groupOf([old]);
  await change("bindService", { personId: old.id, service: "nextcloud", serviceUid: "old" });
  await scim.delete(`/Users/${old.id}`);
  expect(await hub.resolve("email", email, "id active")).toEqual({ id: old.id, active: false });
  for (const [method, body] of [
    ["PUT", old],
    ["PATCH", patchOf({ op: "replace", value: { active: true } })],
  ])
    expect(await scim.refusal(method, `/Users/${old.id}`, body)).toBe("404");

  const fresh = await hire(email, { userName: old.userName });
  expect(fresh.id).not.toBe(old.id);
  expect(await hub.resolve("email", email, "id active posts { id } services { service serviceUid }")).toEqual({
    id: fresh.id,
    active: true,
    posts: [],
    services: [{ service: "idp", serviceUid: old.userName }],
  });
  expect(await statusOf(old)).toBe("INACTIVE");
  expect((await scim.put(`/Groups/${group.id}`, group)).members).toEqual([]);
});

test("a user who waits for an address gets it when its holder is deleted", async () => {
  const email = address();
  const [old, fresh] = [await hire(email), await hire(email)];
  expect(await holder(email)).toBe(old.id);
  await scim.delete(`/Users/${old.id}`);
  expect(await holder(email)).toBe(fresh.id);
});

test("a leaver comes back as the same person, but does not turn into a namesake", async () => {
  const name = { givenName: "John", familyName: "Smith" };
  const user = await hire(address(), { externalId: "1", name });
  await set(user, { active: false });
  const put = (more) => ["PUT", `/Users/${user.id}`, { ...user, externalId: "2", ...more }];
  for (const other of [{}, { active: false, name: { ...name, givenName: "Jane" } }])
    expect(await scim.refusal(...put(other))).toBe("409 mutability");
  expect(await statusOf(user)).toBe("INACTIVE");
  await set(user, { externalId: "2" });
  expect((await scim.send(...put({ name: { ...name, familyName: "Jones" } }))).status).toBe(200);
  expect(await hub.person(user.id, "status displayName")).toEqual({ status: "ACTIVE", displayName: "John Jones" });
});

test.each([
  ["the canonical", [0], ["INACTIVE", "ACTIVE", "MERGED"]],
  ["the records that leave", [1, 2], ["ACTIVE", "INACTIVE", "MERGED"]],
  ["only one of the records that leave", [1], ["ACTIVE", "ACTIVE", "MERGED"]],
])("a user who left while merged is not kept active by the other side after an unmerge: %s", async (_, gone, after) => {
  const users = [await hire(), await hire(), await hire()];
  await hub.merge(users[1].id, users[2].id);
  await hub.merge(users[0].id, users[1].id);
  for (const at of gone) await set(users[at], { active: false });
  expect(await statusOf(users[0])).toBe("ACTIVE");
  await change("unmergePerson", { personId: users[1].id });
  expect(await Promise.all(users.map(statusOf))).toEqual(after);
});

test("an unmerge leaves a leaver active who was returned to being a customer", async () => {
  const returning = await scimSource(hub, "seasonal", { returnLeavers: true });
  const email = address();
  await customer(email);
  const [former, colleague] = [await hire(email, {}, returning), await hire()];
  await set(former, { active: false }, returning);
  await change("unmergePerson", { personId: (await hub.merge(colleague.id, former.id)).merged.id });
  expect([await statusOf(former), await statusOf(colleague)]).toEqual(["ACTIVE", "ACTIVE"]);
});

test("a merge and an unmerge change nothing that the client reads, and its changes still reach the person", async () => {
  const [a, b] = [await hire(address(), { displayName: "A" }), await hire(address(), { displayName: "B" })];
  const group = await groupOf([a, b]);
  const readAll = () => Promise.all([read(a), read(b), scim.get(`/Groups/${group.id}`)]);
  expect((await hub.merge(a.id, b.id)).merged.id).toBe(b.id);
  expect(await readAll()).toEqual([a, b, group]);
  await change("unmergePerson", { personId: b.id });
  expect(await readAll()).toEqual([a, b, group]);

  await hub.merge(a.id, b.id);
  await scim.patch(`/Groups/${group.id}`, { op: "remove", path: `members[value eq "${b.id}"]` });
  expect(await unitsOf(a)).toEqual([group.id]);
  await set(a, { active: false });
  expect(await statusOf(a)).toBe("ACTIVE");
  expect((await set(b, { active: false })).id).toBe(b.id);
  expect(await statusOf(a)).toBe("INACTIVE");
});

test("two jobs share a person, who leaves when both have ended, and each reads its own", async () => {
  const second = await scimSource(hub, "second", { independent: true });
  const email = address();
  const user = await hire(email, { title: "Ours" });
  const group = await groupOf([user]);
  expect((await hire(email, { title: "Theirs" }, second)).id).toBe(user.id);
  await second.delete(`/Users/${user.id}`);
  expect([await read(user), await statusOf(user), await unitsOf(user)]).toEqual([user, "ACTIVE", [group.id]]);
  await set(user, { active: false });
  expect(await statusOf(user)).toBe("INACTIVE");
});

test("a leaver who returns to being a customer keeps no post", async () => {
  const returning = await scimSource(hub, "returning", { returnLeavers: true });
  const email = address();
  await customer(email);
  const user = await hire(email, { [ENTERPRISE]: { department: "Shop" } }, returning);
  await groupOf([user], "Tills", returning);
  expect(await unitsOf(user)).toHaveLength(2);
  await set(user, { active: false }, returning);
  expect(await hub.person(user.id, "status realm { key } posts { id }")).toEqual({
    status: "ACTIVE",
    realm: { key: "village-b" },
    posts: [],
  });
});

test("a group is never taken for the department of its name, by SCIM or by a file", async () => {
  const group = await groupOf([], "Legal");
  const user = await hire(address(), { [ENTERPRISE]: { department: "Legal" } });
  await importFile(hub.acting("import"), Buffer.from("id,name,department\n1,Filed,Legal"), {
    source: "hr",
    realm: "village-c",
    bond: "internal",
  });
  const [department] = await unitsOf(user);
  expect(department).not.toBe(group.id);
  expect(await unitsOf(await hub.byLink("hr", "1", "id"))).toEqual([department]);
  await scim.patch(`/Groups/${group.id}`, { op: "add", path: "members", value: [{ value: user.id }] });
  await set(user, { title: "Counsel" });
  expect(await unitsOf(user)).toEqual([department, group.id]);
  await scim.delete(`/Groups/${group.id}`);
  expect(await unitsOf(user)).toEqual([department]);
  await scim.patch(`/Users/${user.id}`, { op: "remove", path: `${ENTERPRISE}:department` });
  expect(await unitsOf(user)).toEqual([]);
});

test("only its client closes a group, and nothing hangs below one, so that it can always be deleted", async () => {
  const { id } = await groupOf([]);
  const [code, realmKey] = [`group-${id}`, "village-c"];
  for (const [field, input] of Object.entries({
    to: { code, to: "2999-01-01" },
    parentCode: { code: "below", name: "Below", parentCode: code },
  })) {
    const { userErrors } = await hub.mutate("saveOrgUnit", { realmKey, ...input }, "changed");
    expect(userErrors).toMatchObject([{ code: "INVALID_INPUT", field: ["input", field] }]);
  }
  await scim.delete(`/Groups/${id}`);
});

test("a user whose id an admin has unlinked can be deleted, but not changed or given a group", async () => {
  const user = await hire();
  await change("endLink", { personId: user.id, provider: "idp", externalId: user.id });
  expect([(await groupOf([user])).members, await unitsOf(user)]).toEqual([[], []]);
  expect(await scim.refusal("PUT", `/Users/${user.id}`, { ...user, active: false })).toBe("409 mutability");
  expect(await scim.refusal("POST", "/Users", { ...user, userName: "again" })).toBe("409 mutability");
  await scim.delete(`/Users/${user.id}`);
  expect((await scim.post("/Users", user)).id).toBe(user.id);
});

test("the document is disclosed, backed up and erased, and the client cannot bring the person back", async () => {
  const sent = { userName: "Zyx.Name", externalId: "zyx-id", nickName: "zyx-nick", emails: work("zyx@example.jp") };
  const user = await scim.post("/Users", sent);
  await hire(address(), { [ENTERPRISE]: { manager: { value: user.id, displayName: "Zyx" } } });
  const group = await groupOf([user], "Chess");
  const disclosed = await disclosePerson(hub.acting("disclose"), { id: user.id, canonicalId: user.id });
  expect(disclosed.scimUsers).toMatchObject([
    { source: "idp", document: sent, groups: [{ id: group.id, displayName: "Chess" }] },
  ]);
  let backup = "";
  await backUp(operating(hub.owner), async (text) => {
    backup += text;
  });
  expect(backup).toContain("zyx-nick");
  expect(await dumpOf(hub.owner)).toMatch(/^identity_internal\.scim_user_internal .*zyx-nick/m);

  await change("erasePerson", { personId: user.id, force: true });
  expect(await dumpOf(hub.owner)).not.toMatch(/zyx/i);
  expect(await scim.refusal("GET", `/Users/${user.id}`)).toBe("404");
  const after = await scim.put(`/Groups/${group.id}`, group);
  expect([after.members, after.meta.version === group.meta.version]).toEqual([[], false]);
  expect(await scim.refusal("POST", "/Users", sent)).toBe("409 mutability");
  expect(await scim.refusal("POST", "/Users?force=true", sent)).toBe("403");
  await scim.delete(`/Users/${(await scim.post("/Users", { ...sent, externalId: "a namesake" })).id}`);
  const admin = scimClient(
    hub.url,
    await hub.key(["identity:provision", "identity:admin"], "internal", { source: "idp" }),
  );
  expect((await admin.post("/Users?force=true", sent)).id).not.toBe(user.id);
});

test("a document that cannot be saved takes the person's change back with it", async () => {
  const user = await hire();
  await hub.owner.sql.query("alter table identity.scim_user add constraint fails check (external_id <> 'fails')");
  const answer = await scim.refusal("PUT", `/Users/${user.id}`, { ...user, externalId: "fails", active: false });
  await hub.owner.sql.query("alter table identity.scim_user drop constraint fails");
  expect([answer, await statusOf(user), await read(user)]).toEqual(["500", "ACTIVE", user]);
});

test("concurrent requests lose nothing, and make one user of a name", async () => {
  const user = await hire();
  const roles = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(
    roles.map((value) => scim.patch(`/Users/${user.id}`, { op: "add", path: "roles", value: [{ value }] })),
  );
  const { roles: held, meta } = await read(user);
  expect(held.map(({ value }) => value).sort()).toEqual(roles);
  const statuses = async (send) => (await Promise.all(roles.slice(0, 3).map(send))).map(({ status }) => status).sort();
  expect(
    await statuses((title) => scim.send("PUT", `/Users/${user.id}`, { ...user, title }, { "if-match": meta.version })),
  ).toEqual([200, 412, 412]);
  expect(await statuses(() => scim.send("POST", "/Users", { userName: "once" }))).toEqual([201, 409, 409]);
});

test("a new member rewrites no other member's rows", async () => {
  const [stays, joins] = [await hire(), await hire()];
  const group = await groupOf([stays]);
  const versions = () =>
    hub.owner.sql.query(
      "select m.xmin::text as member, p.xmin::text as post from identity.scim_member m join identity.org_post p using (post_id) where user_id = $1",
      [stays.id],
    );
  const before = await versions();
  await scim.patch(`/Groups/${group.id}`, { op: "add", path: "members", value: [{ value: joins.id }] });
  await scim.put(`/Groups/${group.id}`, await scim.get(`/Groups/${group.id}`));
  expect([before.length, await versions(), await unitsOf(joins)]).toEqual([1, before, [group.id]]);
});

test("verify names a member whose post is not theirs", async () => {
  const user = await hire();
  await groupOf([user]);
  const [{ post_id }] = await hub.owner.sql.query("select post_id from identity.scim_member where user_id = $1", [
    user.id,
  ]);
  const point = (id) =>
    hub.owner.sql.query("update identity.scim_member set post_id = $2 where user_id = $1", [user.id, id]);
  await point(null);
  expect((await audit(hub.owner)).faults).toMatchObject([
    { problem: expect.stringContaining("does not match its SCIM user") },
  ]);
  await point(post_id);
});

test("a lookup reads a few rows among thousands, and any other filter finds all of its matches", async () => {
  const many = await scimSource(hub, "many");
  const { id } = await hire(address(), {}, many);
  // Documents alone, which is all that a read looks at.
  await hub.owner.sql.query(
    `insert into identity.scim_user (id, source, principal_id, document, name_key, external_id, addresses)
     select gen_random_uuid(), 'many', $1, jsonb_build_object('userName', 'u' || n, 'externalId', 'x' || n, 'emails', jsonb_build_array(jsonb_build_object('value', n || '@a.jp'))),
       'u' || n, 'x' || n, array[n || '@a.jp'] from generate_series(1, 3000) n`,
    [id],
  );
  const rowsRead = ({ Plans = [], ...node }) =>
    Plans.reduce(
      (sum, child) => sum + rowsRead(child),
      node["Relation Name"] ? node["Actual Rows"] + (node["Rows Removed by Filter"] ?? 0) : 0,
    );
  const { sql } = hub.inner.database;
  for (const filter of ['userName eq "U7"', 'externalId eq "x7"', 'emails.value eq "7@a.jp"']) {
    const spy = vi.spyOn(sql, "query");
    expect((await many.find("/Users", filter)).Resources).toMatchObject([{ userName: "u7" }]);
    const [[text, values], ...others] = spy.mock.calls.filter(([statement]) => String(statement).includes("scim_user"));
    spy.mockRestore();
    const [explained] = await sql.query(`explain (analyze, format json) ${text}`, values);
    expect([rowsRead(explained["QUERY PLAN"][0].Plan), others], filter).toEqual([1, []]);
  }
  expect(await many.find("/Users", 'externalId ew "0"', "&count=1")).toMatchObject({
    totalResults: 300,
    itemsPerPage: 1,
  });
  expect((await many.get("/Users?count=501")).itemsPerPage).toBe(500);
  await hub.owner.sql.query("delete from identity.scim_user where source = 'many' and id <> $1", [id]);
});
