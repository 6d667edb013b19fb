// What RFC 7643 and RFC 7644 ask of a server.
import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { holds, keyOf, parseFilter } from "../../src/api/scim/filter.js";
import { applyPatch, parsePatch } from "../../src/api/scim/patch.js";
import { RESOURCE_TYPES } from "../../src/api/scim/schema.js";
import { useHub } from "../support/hub.js";
import { ENTERPRISE, GROUP, patchOf, scimClient, scimSource, USER, work } from "../support/scim.js";

const [USERS] = RESOURCE_TYPES;
const CUSTOM = "urn:ietf:params:scim:schemas:extension:Acme:2.0:User";
const ann = {
  userName: 'CORP\\Änn "A"',
  externalId: "Ext",
  active: true,
  name: { givenName: "Ann", familyName: "Lee" },
  emails: [...work("Ann@work.example"), { type: "home", value: "ann@home.example" }],
  [ENTERPRISE]: { department: "Sales", manager: { value: "boss" } },
};

describe("a filter", () => {
  const resource = { ...ann, meta: { created: "2026-04-01T00:00:00.000Z" }, [CUSTOM]: { Level: 3 } };
  test.each([
    [String.raw`USERNAME EQ "corp\\\u00e4nn \"a\""`, true],
    ['externalId eq "ext"', false],
    ['externalId ne "ext"', true],
    [`${USER}:name.GIVENNAME sw "an"`, true],
    [`${ENTERPRISE}:department co "AL" and active eq true`, true],
    [`${CUSTOM}:level gt 2`, true],
    ['emails[type eq "work"].value eq "ann@work.example"', true],
    ['emails[type eq "work"].value eq "ann@home.example"', false],
    ['emails[type eq "work" or type eq "other"].value ew "home.example"', false],
    ['emails[type eq "home" and value ew "home.example"]', true],
    ['emails co "@home"', true],
    ['title eq "a]b[c].d eq e" or name pr', true],
    ["title pr or not (active eq true)", false],
    ["name pr or title pr and nickName pr", true],
    ["(name pr or title pr) and nickName pr", false],
    ["title eq null", true],
    ["constructor pr", false],
    ['meta.created ge "2026-04-01T09:00:00+09:00" and meta.created lt "2026-04-02T00:00:00Z"', true],
  ])("%s is %s", (filter, expected) => expect(holds(parseFilter(USERS, filter), resource)).toBe(expected));

  test.each([
    "",
    "userName",
    "userName eq",
    "userName eq ann",
    'userName is "a"',
    'userName eq "a',
    'userName eq "\\x"',
    "active gt true",
    "a pr constructor b pr",
    "a pr not b pr",
    "a.b.c pr",
    `${"(".repeat(1001)}a pr${")".repeat(1001)}`,
  ])("that is malformed is refused: %#", (filter) =>
    expect(() => parseFilter(USERS, filter)).toThrow(expect.objectContaining({ scimType: "invalidFilter" })),
  );

  test("uses an index only for a value that every match has", () => {
    const key = (filter) => keyOf(USERS, parseFilter(USERS, filter));
    expect(key('active eq true and UserName eq "a"')).toEqual({ of: "name", value: "a" });
    expect(key('emails[type eq "work"].value eq "a"')).toEqual({ of: "address", value: "a" });
    for (const filter of ['userName eq "a" or title pr', 'not (userName eq "a")', 'userName ne "a"'])
      expect(key(filter)).toBeUndefined();
  });
});

describe("a PATCH", () => {
  const patched = (...operations) => applyPatch(USERS, ann, parsePatch(USERS, patchOf(...operations)));
  const [office, home] = ann.emails;
  const other = { value: "o@x.example", primary: true };
  test.each([
    [{ op: "replace", path: "NAME", value: { GivenName: "Anne" } }, { name: { givenName: "Anne", familyName: "Lee" } }],
    [{ op: "replace", path: "name", value: { givenName: null } }, { name: { familyName: "Lee" } }],
    [{ op: "remove", path: "name.givenName" }, { name: { familyName: "Lee" } }],
    [{ op: "remove", path: "title" }, {}],
    [{ op: "add", path: "emails", value: [home] }, {}],
    [{ op: "add", path: "emails", value: [other] }, { emails: [{ ...office, primary: false }, home, other] }],
    [{ op: "replace", path: "emails", value: [other] }, { emails: [other] }],
    [
      { op: "replace", path: 'emails[type eq "HOME"].primary', value: "True" },
      {
        emails: [
          { ...office, primary: false },
          { ...home, primary: true },
        ],
      },
    ],
    [{ op: "replace", path: 'emails[type eq "work"]', value: other }, { emails: [other, home] }],
    [{ op: "remove", path: 'emails[value eq "ann@work.example"]' }, { emails: [home] }],
    [{ op: "remove", path: 'emails[type eq "other"]' }, {}],
    [{ op: "remove", path: "emails", value: [{ value: home.value }] }, { emails: [office] }],
    [{ op: "remove", path: "emails" }, { emails: undefined }],
    [{ op: "replace", path: `${ENTERPRISE}:manager`, value: "" }, { [ENTERPRISE]: { department: "Sales" } }],
    [
      { op: "add", value: { [ENTERPRISE]: { division: "East" } } },
      { [ENTERPRISE]: { ...ann[ENTERPRISE], division: "East" } },
    ],
    [{ op: "remove", path: ENTERPRISE }, { [ENTERPRISE]: undefined }],
    [{ op: "add", path: `${CUSTOM}:level`, value: 3 }, { [CUSTOM]: { level: 3 } }],
    [{ op: "add", path: CUSTOM, value: { tags: ["a"] } }, { [CUSTOM]: { tags: ["a"] } }],
    [{ op: "add", path: `${USER}:PassWord`, value: "secret" }, {}],
  ])("applies %j", (operation, changes) => expect(patched(operation)).toEqual({ ...ann, ...changes }));

  test.each([
    [{ op: "move", path: "title", value: "a" }, "invalidSyntax"],
    [{ op: "replace", value: { [USER]: { active: false } } }, "invalidSyntax"],
    [{ op: "add", path: "title" }, "invalidValue"],
    [{ op: "replace", path: "active", value: "no" }, "invalidValue"],
    [{ op: "add", path: "title.sub", value: "a" }, "invalidValue"],
    [{ op: "remove", path: "userName" }, "invalidValue"],
    [{ op: "add", path: "name", value: JSON.parse('{"__proto__": {"a": 1}}') }, "invalidValue"],
    [{ op: "add", path: "roles", value: Array.from({ length: 251 }, (_, n) => `${n}`) }, "invalidValue"],
    [{ op: "remove" }, "noTarget"],
    [{ op: "replace", path: 'emails[type sw "x"].value', value: "a" }, "noTarget"],
    [{ op: "replace", path: 'emails[type eq "other"]', value: other }, "noTarget"],
    [{ op: "replace", path: "id", value: "a" }, "mutability"],
    [{ op: "add", path: "__proto__.a", value: "a" }, "invalidPath"],
    [{ op: "add", path: 'title[a eq "b"]', value: "a" }, "invalidPath"],
    [{ op: "add", path: "emails[type].value", value: "a" }, "invalidFilter"],
  ])("refuses operation %#", (operation, scimType) =>
    expect(() => patched(operation)).toThrow(expect.objectContaining({ scimType })),
  );
});

describe("over HTTP", () => {
  const hub = useHub();
  const scim = {};
  beforeAll(async () => {
    Object.assign(scim, await scimSource(hub, "idp"));
  });
  const newUser = (more = {}) => scim.post("/Users", { schemas: [USER], userName: randomUUID(), ...more });

  test("discovery describes the server, and each item can be fetched", async () => {
    expect(await scim.get("/ServiceProviderConfig")).toMatchObject({
      patch: { supported: true },
      etag: { supported: true },
      bulk: { supported: false },
      filter: { maxResults: 500 },
    });
    for (const [path, ids] of Object.entries({
      "/ResourceTypes": ["User", "Group"],
      "/Schemas": [USER, ENTERPRISE, GROUP],
    })) {
      const { Resources, totalResults } = await scim.get(path);
      expect([Resources.map(({ id }) => id), totalResults]).toEqual([ids, ids.length]);
      for (const item of Resources) {
        expect(await scim.get(`${path}/${encodeURIComponent(item.id)}`)).toEqual(item);
        expect(item.meta.location).toBe(`${hub.url}/scim/v2${path}/${item.id}`);
      }
    }
    expect((await scim.get(`/Schemas/${USER}`)).attributes[0]).toMatchObject({
      name: "userName",
      type: "string",
      required: true,
      caseExact: false,
      uniqueness: "server",
    });
  });

  test("POST gives the location and the values as sent, and ignores what is read-only", async () => {
    const sent = { ...ann, displayName: " 𠮷田　<b>花子</b> ", [CUSTOM]: { Level: 3, tags: ["x", "0042"] } };
    const readOnly = {
      id: "mine",
      meta: { version: "9" },
      groups: [{ value: "g" }],
      PASSWORD: "secret",
      nickName: null,
    };
    const { status, headers, body } = await scim.send(
      "POST",
      "/Users",
      { schemas: [USER], ...sent, ...readOnly },
      { "content-type": "application/json" },
    );
    const location = `${hub.url}/scim/v2/Users/${body.id}`;
    expect([status, headers.get("location"), headers.get("etag")]).toEqual([201, location, body.meta.version]);
    const meta = {
      resourceType: "User",
      location,
      version: 'W/"1"',
      created: expect.stringMatching(/Z$/),
      lastModified: expect.stringMatching(/Z$/),
    };
    expect(body).toEqual({
      schemas: expect.arrayContaining([USER, ENTERPRISE, CUSTOM]),
      id: (await hub.resolve("email", "ann@work.example", "id")).id,
      ...sent,
      meta,
    });
    expect(await hub.resolve("email", "ann@home.example", "id")).toBeNull();
    expect((await scim.find("/Users", `userName eq ${JSON.stringify(ann.userName.toLowerCase())}`)).Resources).toEqual([
      body,
    ]);
    for (const filter of [
      'externalId eq "ext"',
      `id eq "${body.id.toUpperCase()}"`,
      'id eq "1"',
      'userName eq "\\u0000"',
    ])
      expect((await scim.find("/Users", filter)).totalResults).toBe(0);
  });

  test("attributes and excludedAttributes shape every answer", async () => {
    const sent = { ...ann, userName: "shaped", emails: work("shaped@work.example") };
    const { id, schemas, ...rest } = await scim.post("/Users?attributes=USERNAME,password", {
      ...sent,
      password: "secret",
    });
    expect(rest).toEqual({ userName: "shaped" });
    expect(await scim.get(`/Users/${id}?attributes=name.givenName,emails.value,${ENTERPRISE}:department`)).toEqual({
      schemas,
      id,
      name: { givenName: "Ann" },
      emails: [{ value: "shaped@work.example" }],
      [ENTERPRISE]: { department: "Sales" },
    });
    expect(await scim.put(`/Users/${id}?excludedAttributes=id,meta,emails,name.givenName,${ENTERPRISE}`, sent)).toEqual(
      { schemas, id, userName: "shaped", externalId: "Ext", active: true, name: { familyName: "Lee" } },
    );
    const group = await scim.post("/Groups", { displayName: "Shaped" });
    expect(
      await scim.patch(`/Groups/${group.id}?attributes=members.value`, {
        op: "add",
        path: "members",
        value: [{ value: id }],
      }),
    ).toEqual({ schemas: [GROUP], id: group.id, members: [{ value: id }] });
    expect((await scim.find("/Groups", `members eq "${id}"`)).Resources).toMatchObject([
      { id: group.id, members: [{ value: id }] },
    ]);
  });

  test("pages count from 1, with and without a filter", async () => {
    const own = await scimSource(hub, "paged");
    for (const userName of ["p1", "p2", "q3"]) await own.post("/Users", { userName });
    const page = async (query) => {
      const { totalResults, startIndex, itemsPerPage, Resources } = await own.get(`/Users?${query}`);
      return [totalResults, startIndex, itemsPerPage, Resources.map(({ userName }) => userName).join()];
    };
    expect(await page("startIndex=-5&count=2")).toEqual([3, 1, 2, "p1,p2"]);
    for (const count of [0, -1]) expect(await page(`count=${count}`)).toEqual([3, 1, 0, ""]);
    expect(await page("startIndex=4&count=99999999999999999999")).toEqual([3, 4, 0, ""]);
    expect(await page('filter=userName sw "P"&startIndex=2')).toEqual([2, 2, 1, "p2"]);
    expect(await page('filter=userName sw "P"&count=0')).toEqual([2, 1, 0, ""]);
  });

  test("a stale If-Match is refused, and a change that changes nothing keeps the version", async () => {
    const [user, group] = [await newUser(), await scim.post("/Groups", { displayName: "Tagged" })];
    for (const [path, resource, operation] of [
      [`/Users/${user.id}`, user, { op: "add", path: "title", value: "Clerk" }],
      [`/Groups/${group.id}`, group, { op: "add", path: "members", value: [{ value: user.id }] }],
    ]) {
      const stale = { "if-match": resource.meta.version };
      expect((await scim.send("GET", path, undefined, { "if-none-match": resource.meta.version })).status).toBe(304);
      const etag = (await scim.send("PATCH", path, patchOf(operation), stale)).headers.get("etag");
      expect(etag).not.toBe(resource.meta.version);
      for (const [method, body] of [["PATCH", patchOf(operation)], ["PUT", resource], ["DELETE"]])
        expect(await scim.refusal(method, path, body, stale)).toBe("412");
      const events = await hub.eventCount();
      await scim.patch(path, operation);
      expect([(await scim.get(path)).meta.version, await hub.eventCount()]).toEqual([etag, events]);
    }
  });

  test("a PATCH is ordered and atomic", async () => {
    const [user, stranger] = [await newUser(), await newUser()];
    const path = `/Users/${user.id}`;
    const title = (value) => ({ op: "replace", path: "title", value });
    for (const bad of [{ op: "add", path: "emails", value: work("not an address") }, title(7)])
      expect(await scim.refusal("PATCH", path, patchOf({ op: "replace", path: "active", value: false }, bad))).toBe(
        "400 invalidValue",
      );
    expect(
      await scim.refusal(
        "PATCH",
        path,
        patchOf(title("A"), { op: "replace", path: "userName", value: stranger.userName.toUpperCase() }),
      ),
    ).toBe("409 uniqueness");
    expect([await scim.get(path), (await hub.person(user.id, "status")).status]).toEqual([user, "ACTIVE"]);
    expect((await scim.patch(path, title("A"), { op: "remove", path: "title" }, title("B"))).title).toBe("B");

    const group = await scim.post("/Groups", { displayName: "Atomic", members: [{ value: user.id }] });
    const groupPath = `/Groups/${group.id}`;
    const add = (value) => ({ op: "add", path: "members", value: [{ value }] });
    const empty = { op: "remove", path: "members" };
    for (const unknown of [randomUUID(), group.id, "x"])
      expect(await scim.refusal("PATCH", groupPath, patchOf(empty, add(unknown)))).toBe("400 invalidValue");
    expect(await scim.refusal("PATCH", groupPath, patchOf({ op: "remove", path: 'members[type eq "User"]' }))).toBe(
      "400 invalidFilter",
    );
    await scim.patch(groupPath, { op: "remove", path: `members[value eq "${stranger.id}"]` }, { ...empty, value: [] });
    expect(await scim.get(groupPath)).toEqual(group);
    await scim.patch(groupPath, add(user.id), empty, add(stranger.id));
    expect((await scim.get(groupPath)).members).toMatchObject([{ value: stranger.id }]);
  });

  test("leaving active out never brings a leaver back", async () => {
    const { id, userName } = await newUser({ active: false });
    expect((await scim.put(`/Users/${id}`, { userName })).active).toBe(false);
    expect((await scim.patch(`/Users/${id}`, { op: "remove", path: "active" })).active).toBe(false);
    expect((await hub.person(id, "status")).status).toBe("INACTIVE");
  });

  test("bad requests get the RFC's errors, and change nothing", async () => {
    const events = await hub.eventCount();
    const post = (body) => ["POST", "/Users", body];
    for (const [request, expected] of [
      [post("{"), "400 invalidSyntax"],
      [post(undefined), "400 invalidSyntax"],
      [post([]), "400 invalidSyntax"],
      [post({ userName: "a", USERNAME: "b" }), "400 invalidSyntax"],
      [post({ userName: "a", [`${ENTERPRISE}:department`]: "Sales" }), "400 invalidSyntax"],
      [post({ userName: " " }), "400 invalidValue"],
      [post({ userName: "\u200b" }), "400 invalidValue"],
      [post({ userName: "a".padEnd(513) }), "400 invalidValue"],
      [["POST", "/Groups", { displayName: "a".padEnd(513) }], "400 invalidValue"],
      [post({ userName: "a".repeat(513) }), "400 invalidValue"],
      [post({ userName: "a", externalId: "a".repeat(513) }), "400 invalidValue"],
      [post({ userName: "a", nickName: "\0" }), "400 invalidValue"],
      [post({ userName: "a", nickName: "\ud800" }), "400 invalidValue"],
      [post({ userName: "a", nickName: "a".repeat(70_000) }), "400 invalidValue"],
      [post(`{"userName": "a", "x": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`), "400 invalidSyntax"],
      [post({ userName: "a", nickName: "a".repeat(2 ** 20) }), "413"],
      [[...post({ userName: "a" }), { "content-type": "text/plain" }], "415"],
      [["PUT", `/Users/${randomUUID()}`, { userName: "a" }], "404"],
      [["PATCH", `/Users/${randomUUID()}`, {}], "400 invalidSyntax"],
      [["POST", "/Groups", {}], "400 invalidValue"],
      [["GET", "/Users?filter="], "400 invalidFilter"],
      [["GET", "/Users?count=many"], "400 invalidValue"],
      [["GET", "/Users/nobody"], "404"],
      [["GET", "/Schemas/none"], "404"],
      [["GET", ""], "404"],
      [["DELETE", "/Users"], "405"],
      [["POST", "/Schemas", {}], "405"],
      [["POST", "/Bulk", {}], "501"],
    ])
      expect(await scim.refusal(...request), JSON.stringify(request).slice(0, 80)).toBe(expected);
    expect(await hub.eventCount()).toBe(events);
  });

  test("it takes an internal key of a saved source, which reaches only that source", async () => {
    const [user, group] = [await newUser(), await scim.post("/Groups", { displayName: "Ours" })];
    for (const [key, status] of [
      [null, "401"],
      ["ihk_wrong", "401"],
      [hub.adminKey, "403"],
      [await hub.key(["identity:write", "identity:list"]), "403"],
      [await hub.key(["identity:write"], "internal", { realmKeys: ["village-c"] }), "403"],
      [await hub.key(["identity:provision"], "internal", { source: "unsaved" }), "403"],
    ])
      for (const request of [
        ["GET", `/Users/${user.id}`],
        ["POST", "/Users", { userName: "a" }],
      ])
        expect(await scimClient(hub.url, key).refusal(...request)).toBe(status);
    await expect(hub.key(["identity:provision"], "external", { source: "idp" })).rejects.toThrow(/internal/);
    await expect(
      hub.key(["identity:provision"], "internal", { source: "idp", realmKeys: ["village-c"] }),
    ).rejects.toThrow(/confined/);

    const other = await scimSource(hub, "other");
    for (const [path, resource] of [
      ["/Users", user],
      ["/Groups", group],
    ]) {
      expect((await other.get(path)).totalResults).toBe(0);
      expect((await other.find(path, `id eq "${resource.id}"`)).totalResults).toBe(0);
      for (const [method, body] of [
        ["GET"],
        ["PUT", resource],
        ["PATCH", patchOf({ op: "add", path: "externalId", value: "a" })],
        ["DELETE"],
      ])
        expect(await other.refusal(method, `${path}/${resource.id}`, body)).toBe("404");
    }
    expect(await other.refusal("POST", "/Groups", { displayName: "Ours", members: [{ value: user.id }] })).toBe(
      "400 invalidValue",
    );
    expect((await other.post("/Users", { userName: user.userName })).id).not.toBe(user.id);
  });
});
