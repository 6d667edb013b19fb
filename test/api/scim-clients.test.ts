// What Entra ID and Okta send, as their documentation has it, each to a source that starts empty.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";
import { ENTERPRISE, GROUP, scimSource, USER, work } from "../support/scim.js";

const hub = useHub();
const STAFF = "id status displayName realm { key } bond { code } posts { title primary unit { name } }";
const postsOf = async (id) =>
  (await hub.person(id, STAFF)).posts.map((post) => [post.unit.name, post.title, post.primary]);
const idsOf = (list) => list.map((one) => one.value ?? one.id).sort();

test.each([
  ["without", false],
  ["with", true],
])("Entra ID's sequence, %s aadOptscim062020", async (name, flag) => {
  const source = `entra-${name}`;
  const scim = await scimSource(hub, source);
  const at = (local) => `${local}@${name}.example`;
  const op = (word) => (flag ? word.toLowerCase() : word);
  const replacing = (values) =>
    flag
      ? [{ op: "replace", value: values }]
      : Object.entries(values).map(([path, value]) => ({ op: "Replace", path, value }));
  const setActive = (active) => replacing({ active: flag ? active : active ? "True" : "False" });

  const empty = {
    schemas: ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
    totalResults: 0,
    startIndex: 1,
    itemsPerPage: 0,
    Resources: [],
  };
  expect(await scim.find("/Users", `userName eq "${randomUUID()}"`, flag ? "&aadOptscim062020" : "")).toEqual(empty);
  expect(await scim.find("/Groups", `displayName eq "${randomUUID()}"`, "&excludedAttributes=members")).toEqual(empty);

  const sent = {
    externalId: "Hanako",
    userName: at("Hanako.Sato"),
    active: true,
    emails: work(at("Hanako.Sato")),
    name: { formatted: "Hanako Sato", familyName: "Sato", givenName: "Hanako" },
    title: "Clerk",
    roles: [],
    [ENTERPRISE]: { department: "Sales" },
  };
  const user = await scim.post("/Users", { schemas: [USER, ENTERPRISE], meta: { resourceType: "User" }, ...sent });
  expect(user).toEqual({ schemas: [USER, ENTERPRISE], id: user.id, meta: user.meta, ...sent });
  const path = `/Users/${user.id}`;
  expect(await scim.get(path)).toEqual(user);
  for (const filter of [
    `userName eq "${at("hanako.sato")}"`,
    'externalId eq "Hanako"',
    `emails[type eq "work"].value eq "${at("Hanako.Sato")}"`,
    `id eq "${user.id}" and externalId eq "Hanako"`,
  ])
    expect((await scim.find("/Users", filter)).Resources).toEqual([user]);
  expect(await hub.byService(source, sent.userName, STAFF)).toMatchObject({
    id: user.id,
    status: "ACTIVE",
    displayName: "Hanako Sato",
    realm: { key: "village-c" },
    bond: { code: "internal" },
  });
  expect((await hub.byLink(source, user.id, "id")).id).toBe(user.id);
  expect(await postsOf(user.id)).toEqual([["Sales", "Clerk", true]]);

  // The manager has no email at first, and is named in a later request.
  const boss = await scim.post("/Users", { schemas: [USER, ENTERPRISE], userName: at("boss"), active: true });
  const filled = await scim.patch(
    `/Users/${boss.id}`,
    { op: op("Replace"), path: 'emails[type eq "work"].value', value: at("boss") },
    { op: op("Add"), path: 'addresses[type eq "work"].locality', value: "Naha" },
    { op: op("Add"), path: 'addresses[type eq "work"].postalCode', value: "900-0001" },
    { op: op("Add"), path: 'roles[primary eq "True"].value', value: "Admin" },
  );
  expect(filled.emails).toEqual([{ type: "work", value: at("boss") }]);
  expect(filled.addresses).toEqual([{ type: "work", locality: "Naha", postalCode: "900-0001" }]);
  expect(filled.roles).toEqual([{ primary: true, value: "Admin" }]);
  const managed = await scim.patch(path, { op: op("Add"), path: `${ENTERPRISE}:manager`, value: boss.id });
  expect(managed[ENTERPRISE]).toEqual({ department: "Sales", manager: { value: boss.id } });
  expect(
    (await scim.find("/Users", `id eq "${user.id}" and manager eq "${boss.id}"`, "&attributes=id")).Resources,
  ).toEqual([{ schemas: [USER, ENTERPRISE], id: user.id }]);
  const listed = await scim.patch(path, {
    op: op("Add"),
    path: "manager",
    value: [{ $ref: boss.meta.location, value: boss.id }],
  });
  expect(listed[ENTERPRISE].manager).toEqual({ $ref: boss.meta.location, value: boss.id });
  expect((await scim.patch(path, { op: op("Remove"), path: `${ENTERPRISE}:manager` }))[ENTERPRISE]).toEqual({
    department: "Sales",
  });

  const married = await scim.patch(
    path,
    { op: op("Replace"), path: 'emails[type eq "work"].value', value: at("Hanako.Ito") },
    ...replacing({
      userName: at("Hanako.Ito"),
      externalId: "HanakoI",
      "name.familyName": "Ito",
      "name.formatted": "Hanako Ito",
      [`${ENTERPRISE}:employeeNumber`]: "0042",
      [`${ENTERPRISE}:department`]: "Finance",
    }),
  );
  expect(married).toMatchObject({
    id: user.id,
    externalId: "HanakoI",
    emails: work(at("Hanako.Ito")),
    name: { formatted: "Hanako Ito", familyName: "Ito", givenName: "Hanako" },
    [ENTERPRISE]: { department: "Finance", employeeNumber: "0042" },
  });
  expect(await hub.resolve("email", at("hanako.ito"), "id displayName")).toEqual({
    id: user.id,
    displayName: "Hanako Ito",
  });
  expect(await hub.resolve("email", at("hanako.sato"), "id")).toBeNull();
  expect((await scim.find("/Users", `userName eq "${sent.userName}"`)).totalResults).toBe(0);
  expect((await hub.byService(source, at("Hanako.Ito"), "id")).id).toBe(user.id);
  expect(await postsOf(user.id)).toEqual([["Finance", "Clerk", true]]);

  const microsoft = "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group";
  const created = {
    schemas: [GROUP, microsoft],
    externalId: randomUUID(),
    displayName: "Editors",
    meta: { resourceType: "Group" },
  };
  const group = await scim.post("/Groups", created);
  const groupPath = `/Groups/${group.id}`;
  expect(group).toMatchObject({
    schemas: [GROUP],
    externalId: created.externalId,
    displayName: "Editors",
    members: [],
  });
  expect(await scim.refusal("POST", "/Groups", { ...created, displayName: "EDITORS" })).toBe("409 uniqueness");
  await scim.patch(groupPath, {
    op: op("Add"),
    path: "members",
    value: [user, boss].map(({ id }) => ({ $ref: null, value: id })),
  });
  await scim.patch(groupPath, ...replacing({ displayName: "Writers" }));
  const [found] = (await scim.find("/Groups", 'displayName eq "Writers"', "&excludedAttributes=members")).Resources;
  expect(Object.keys(found).sort()).toEqual(["displayName", "externalId", "id", "meta", "schemas"]);
  expect(await scim.get(`${groupPath}?excludedAttributes=members`)).toEqual(found);
  expect(await postsOf(boss.id)).toEqual([["Writers", null, false]]);
  const isMember = async ({ id }) =>
    (await scim.find("/Groups", `id eq "${group.id}" and members[value eq "${id}"]`, "&excludedAttributes=members"))
      .totalResults;
  await scim.patch(
    groupPath,
    flag
      ? { op: "remove", path: `members[value eq "${boss.id}"]` }
      : { op: "Remove", path: "members", value: [{ $ref: null, value: boss.id }] },
  );
  expect([await isMember(user), await isMember(boss)]).toEqual([1, 0]);
  expect(await postsOf(boss.id)).toEqual([]);

  expect((await scim.patch(path, ...setActive(false))).active).toBe(false);
  expect((await scim.find("/Users", 'externalId eq "HanakoI"')).Resources).toMatchObject([
    { id: user.id, active: false },
  ]);
  expect(await hub.person(user.id, STAFF)).toMatchObject({ status: "INACTIVE", posts: [] });
  expect(await isMember(user)).toBe(1);
  await scim.patch(path, ...setActive(true));
  expect((await hub.person(user.id, STAFF)).status).toBe("ACTIVE");
  expect(await postsOf(user.id)).toEqual([
    ["Finance", "Clerk", true],
    ["Writers", null, false],
  ]);

  await scim.delete(path);
  expect(await hub.person(user.id, STAFF)).toMatchObject({ status: "INACTIVE", posts: [] });
  expect((await scim.get(groupPath)).members).toEqual([]);
  expect(idsOf((await scim.get("/Users")).Resources)).toEqual([boss.id]);
  await scim.delete(groupPath);
  for (const gone of [path, groupPath])
    for (const method of ["GET", "DELETE"]) expect(await scim.refusal(method, gone)).toBe("404");
  expect((await hub.person(boss.id, "status")).status).toBe("ACTIVE");
});

test("Okta's sequence, with PATCH and as an app from its wizard", async () => {
  const scim = await scimSource(hub, "okta-staff");
  for (const path of ["/Users?startIndex=1&count=2", "/Groups?startIndex=1&count=100"])
    expect(await scim.get(path)).toMatchObject({ totalResults: 0, startIndex: 1, Resources: [] });

  const users = [];
  for (const givenName of ["Ann", "Bob", "Cy"]) {
    const userName = `${givenName}@okta.example`;
    expect((await scim.find("/Users", `userName eq "${userName}"`, "&startIndex=1&count=100")).totalResults).toBe(0);
    const sent = {
      schemas: [USER],
      userName,
      name: { givenName, familyName: "Lee" },
      emails: work(userName),
      locale: "en-US",
      externalId: `00u${givenName}`,
      active: true,
    };
    const user = await scim.post("/Users", { ...sent, groups: [], password: "1mz050nq" });
    expect(user).toEqual({ ...sent, id: user.id, meta: user.meta });
    users.push(user);
  }
  const [ann, bob, cy] = users;
  expect(await scim.refusal("POST", "/Users", { schemas: [USER], userName: "ANN@okta.example" })).toBe(
    "409 uniqueness",
  );

  const read = await scim.get(`/Users/${ann.id}`);
  const edited = {
    ...read,
    name: { givenName: "Ann", middleName: "M", familyName: "Moss" },
    emails: work("anne@okta.example"),
    locale: undefined,
  };
  const put = await scim.put(`/Users/${ann.id}`, { ...edited, groups: [{ value: "ignored" }], password: "1mz050nq" });
  expect(put).toEqual({ ...edited, meta: put.meta });
  expect(await hub.resolve("email", "anne@okta.example", "id displayName")).toEqual({
    id: ann.id,
    displayName: "Ann Moss",
  });
  expect(await hub.resolve("email", "ann@okta.example", "id")).toBeNull();
  await scim.patch(`/Users/${ann.id}`, { op: "replace", value: { password: "1mz050nq" } });
  expect(JSON.stringify(await hub.owner.sql.query("select * from identity.scim_user"))).not.toContain("1mz050nq");
  const pages = [await scim.get("/Users?startIndex=1&count=2"), await scim.get("/Users?startIndex=3&count=2")];
  expect(pages.flatMap((page) => page.Resources.map(({ id }) => id))).toEqual([ann.id, bob.id, cy.id]);
  expect(pages[1]).toMatchObject({ totalResults: 3, startIndex: 3, itemsPerPage: 1 });

  const group = await scim.post("/Groups", { schemas: [GROUP], displayName: "Pilots", members: [] });
  const path = `/Groups/${group.id}`;
  const member = ({ id, userName }) => ({ value: id, display: userName });
  const members = async () => idsOf((await scim.get(path)).members);
  await scim.patch(path, { op: "replace", value: { id: group.id, displayName: "Crew" } });
  await scim.patch(path, { op: "add", path: "members", value: [ann, bob].map(member) });
  await scim.patch(
    path,
    { op: "remove", path: `members[value eq "${ann.id}"]` },
    { op: "add", path: "members", value: [member(cy)] },
  );
  expect(await members()).toEqual(idsOf([bob, cy]));
  await scim.patch(path, { op: "replace", path: "members", value: [ann, cy].map(member) });
  expect(await members()).toEqual(idsOf([ann, cy]));
  expect([await postsOf(ann.id), await postsOf(bob.id)]).toEqual([[["Crew", null, false]], []]);
  const whole = await scim.put(path, { ...(await scim.get(path)), displayName: "Cabin", members: [member(bob)] });
  expect(whole).toMatchObject({
    id: group.id,
    displayName: "Cabin",
    members: [{ value: bob.id, $ref: bob.meta.location }],
  });
  expect([await postsOf(ann.id), await postsOf(bob.id)]).toEqual([[], [["Cabin", null, false]]]);
  await scim.delete(path);
  expect(await postsOf(bob.id)).toEqual([]);
  expect(await hub.ask('{ orgUnits(text: "Cabin") { id } }')).toEqual([]);

  await scim.patch(`/Users/${ann.id}`, { op: "replace", value: { active: false } });
  await scim.put(`/Users/${bob.id}`, { ...bob, active: false });
  const statuses = await Promise.all(users.map(async ({ id }) => (await hub.person(id, "status")).status));
  expect(statuses).toEqual(["INACTIVE", "INACTIVE", "ACTIVE"]);
  expect((await audit(hub.owner)).faults).toEqual([]);
});
