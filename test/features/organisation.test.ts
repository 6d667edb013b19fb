import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.js";
import { client, codes } from "../support/client.js";
import { applyDue } from "../support/due.js";
import { audit } from "../support/history.js";
import { makeHome, slow } from "../support/home.js";
import { startHub, useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";
import { countStatements } from "../support/statements.js";

const [OPENED, TODAY, EVE, APRIL] = ["2026-04-01", "2027-03-10", "2027-03-31", "2027-04-01"];
let now = 0;
const setClock = (day, time = "00:00:00") => (now = Date.parse(`${day}T${time}+09:00`));
setClock(TODAY);
beforeEach(() => void setClock(TODAY));

const issuer = await startIssuer();
const hub = useHub({ now: () => now, toml: issuer.toml });
afterAll(() => issuer.close());

const DONE = { changed: true, userErrors: [] };
const errorCodes = (answer) => answer.errors?.map((error) => error.extensions.code);
const ids = (things) => things.map(({ id }) => id);
const hire = async (rest = {}) => (await hub.register({ realm: "village-c", ...rest })).id;
const save = ({ realmKey, code }, input, caller = hub) =>
  caller.mutate("saveOrgUnit", { realmKey, code, ...input }, "changed");
const tryAssign = (personId, unit, rest = {}, caller = hub) =>
  caller.mutate("assignOrgPost", { personId, unitId: unit.id, from: OPENED, ...rest }, "changed");
const end = (postId, to, caller = hub) => caller.mutate("endOrgPost", { postId, to }, "changed");
const setStatus = (personId, status) => hub.mutate("changeStatus", { personId, status }, "changed");
const read = ({ realmKey, code }, fields, caller = hub) =>
  caller.ask(`{ orgUnit(realmKey: "${realmKey}", code: "${code}") { ${fields} } }`);
const entities = (__typename, keys, fields, caller = hub) =>
  caller.gql(`query($all: [_Any!]!) { _entities(representations: $all) { ... on ${__typename} { ${fields} } } }`, {
    all: keys.map((id) => ({ __typename, id })),
  });

async function open(name, parent = null, rest = {}) {
  const input = { realmKey: parent?.realmKey ?? "village-c", code: randomUUID(), parentCode: parent?.code, ...rest };
  const { unit, userErrors } = await hub.mutate(
    "saveOrgUnit",
    { name, from: OPENED, ...input },
    "unit { id code realmKey }",
  );
  expect(userErrors).toEqual([]);
  return unit;
}

/** Gives the post's id. */
async function assign(personId, unit, rest = {}) {
  expect(await tryAssign(personId, unit, rest)).toEqual(DONE);
  const { posts } = await hub.person(personId, `posts(on: "${rest.from ?? OPENED}") { id unit { id } }`);
  return posts.find((post) => post.unit.id === unit.id).id;
}

async function hireInto(unit, rest = {}) {
  const id = await hire({ realm: unit.realmKey });
  await assign(id, unit, rest);
  return id;
}

async function postsOn(id, day = TODAY, caller = hub) {
  const { posts } = await caller.person(id, `posts(on: "${day}") { unit { name } primary from to }`);
  return posts.map(({ unit, primary, from, to }) => `${unit.name}${primary ? "*" : ""} ${from}..${to ?? ""}`);
}

const managerOf = async (id, day = TODAY, caller = hub) =>
  (await caller.person(id, `manager(on: "${day}") { id }`)).manager?.id ?? null;

async function membersOf(unit, args = "", caller = hub) {
  const { members } = await read(unit, `members(first: 50, ${args}) { totalCount nodes { id } }`, caller);
  expect(members.totalCount).toBe(members.nodes.length);
  return ids(members.nodes);
}

async function postEvents(id, caller = hub) {
  const { lineage } = await caller.person(id, "lineage { nodes { type payload } }");
  return lineage.nodes.flatMap(({ type, payload }) => (type.startsWith("post_") ? `${type} ${payload.day}` : []));
}

describe("a unit", () => {
  test("is renamed and moved from a day, and keeps its id and its past", async () => {
    const [east, west] = [await open("East"), await open("West")];
    const unit = await open("Sales", east);
    const change = { name: "Field Sales", parentCode: west.code, from: APRIL };
    expect(await save(unit, change)).toEqual(DONE);
    expect(await save(unit, change)).toEqual({ changed: false, userErrors: [] });
    const on = (day) => read(unit, `id name(on: "${day}") parent(on: "${day}") { id }`);
    expect(await on(EVE)).toEqual({ id: unit.id, name: "Sales", parent: { id: east.id } });
    expect(await on(APRIL)).toEqual({ id: unit.id, name: "Field Sales", parent: { id: west.id } });
    expect(await read(west, `children { id } later: children(on: "${APRIL}") { id }`)).toEqual({
      children: [],
      later: [{ id: unit.id }],
    });
    expect(await read(await open("Desk", unit), `parent(on: "${APRIL}") { name later: name(on: "${APRIL}") }`)).toEqual(
      {
        parent: { name: "Sales", later: "Field Sales" },
      },
    );

    setClock(EVE, "23:59:59");
    expect(await read(unit, "name")).toEqual({ name: "Sales" });
    setClock(APRIL);
    expect(await read(unit, "name")).toEqual({ name: "Field Sales" });
  });

  test("keeps a new name through a move that is dated later, and only until a later name", async () => {
    const [parent, unit] = [await open("Parent"), await open("First")];
    await save(unit, { parentCode: parent.code, from: APRIL });
    await save(unit, { name: "Third", from: "2027-10-01" });
    await save(unit, { name: "Second" });
    const names = [OPENED, TODAY, APRIL, "2027-10-01"].map((day, n) => `n${n}: name(on: "${day}")`);
    expect(Object.values(await read(unit, `${names}`))).toEqual(["First", "Second", "Second", "Third"]);
    expect(await read(unit, 'parent { id } later: parent(on: "2028-01-01") { id }')).toEqual({
      parent: null,
      later: { id: parent.id },
    });
  });

  test("closes only once its posts and the units below it have ended, and opens again", async () => {
    const unit = await open("Plant");
    const team = await open("Team", unit);
    const post = await assign(await hire(), team);
    for (const each of [unit, team]) expect(codes(await save(each, { to: EVE }))).toEqual(["INVALID_INPUT"]);
    await end(post, EVE);
    for (const each of [team, unit]) expect(await save(each, { to: EVE })).toEqual(DONE);

    const openOn = async (day) => ids(await hub.ask(`{ orgUnits(realmKey: "village-c", on: "${day}") { id } }`));
    expect(await openOn(EVE)).toContain(unit.id);
    expect(await openOn(APRIL)).not.toContain(unit.id);
    expect(codes(await tryAssign(await hire(), unit))).toEqual(["INVALID_INPUT"]);
    expect(codes(await save(team, { to: null }))).toEqual(["INVALID_INPUT"]);
    expect(await save(unit, { to: null })).toEqual(DONE);
    expect(await openOn(APRIL)).toContain(unit.id);
    expect(await read(unit, `children(on: "${APRIL}") { id }`)).toEqual({ children: [] });
  });

  test.each([
    [{}, "INVALID_INPUT", "name"],
    [{ name: "A", code: " " }, "INVALID_INPUT", "code"],
    [{ name: "A\0" }, "INVALID_INPUT", "name"],
    [{ name: "A", parentCode: "none" }, "NOT_FOUND", "parentCode"],
    [{ name: "A", from: APRIL, to: EVE }, "INVALID_INPUT", "to"],
  ])("is refused for %j", async (input, code, field) => {
    const { userErrors } = await save({ realmKey: "village-c", code: "refused" }, input);
    expect(userErrors).toMatchObject([{ code, field: expect.arrayContaining([field]) }]);
  });

  test("never lies within itself, on any day, whoever writes", async () => {
    const [a, b] = [await open("A"), await open("B")];
    const c = await open("C", b);
    await save(b, { parentCode: a.code, from: APRIL });
    for (const parent of [a, c]) {
      expect((await save(a, { parentCode: parent.code })).userErrors).toMatchObject([
        { message: expect.stringContaining("within itself") },
      ]);
    }
    await expect(
      hub.owner.sql.query("update identity.org_unit_version set parent_id = $1 where unit_id = $2", [c.id, a.id]),
    ).rejects.toMatchObject({ constraint: "no_unit_cycle" });

    // Two units may change places over time.
    await save(b, { parentCode: null, from: "2028-04-01" });
    expect(await save(a, { parentCode: c.code, from: "2028-04-01" })).toEqual(DONE);
  });

  test("is not made a cycle by two moves at once", async () => {
    const [a, b] = [await open("A"), await open("B")];
    const answers = await Promise.all([save(a, { parentCode: b.code }), save(b, { parentCode: a.code })]);
    expect(answers.flatMap(codes)).toEqual(["INVALID_INPUT"]);
  });

  test("is an entity, answered under the id that was asked for", async () => {
    const { id } = await open("Sales", await open("Company"));
    const answer = await entities(
      "OrgUnit",
      [id.toUpperCase(), randomUUID(), "17"],
      "id name parent { name } children { id }",
    );
    expect(answer.data._entities).toEqual([
      { id: id.toUpperCase(), name: "Sales", parent: { name: "Company" }, children: [] },
      null,
      null,
    ]);
    expect(errorCodes(answer)).toEqual(["INVALID_INPUT"]);
  });
});

describe("posts", () => {
  test("are held several at once, and a new primary one ends the old on the day before", async () => {
    const [sales, audit, legal, id] = [await open("Sales"), await open("Audit"), await open("Legal"), await hire()];
    await assign(id, audit, { primary: false });
    await assign(id, sales);
    expect(await tryAssign(id, sales, { from: TODAY })).toEqual({ changed: false, userErrors: [] });
    await assign(id, legal, { from: APRIL });
    expect(await postsOn(id, "2026-03-31")).toEqual([]);
    expect(await postsOn(id, EVE)).toEqual([`Sales* ${OPENED}..${EVE}`, `Audit ${OPENED}..`]);
    expect(await postsOn(id, APRIL)).toEqual([`Legal* ${APRIL}..`, `Audit ${OPENED}..`]);

    await assign(id, await open("Interim"), { from: TODAY });
    expect((await postsOn(id))[0]).toBe(`Interim* ${TODAY}..${EVE}`);
    await expect(
      hub.owner.sql.query("update identity.org_post set is_primary = true where principal_id = $1", [id]),
    ).rejects.toMatchObject({ constraint: "one_primary_a_day" });
  });

  test("leave one primary when several are assigned at once", async () => {
    const [id, units] = [await hire(), await Promise.all(["A", "B", "C"].map((name) => open(name)))];
    expect(await Promise.all(units.map((unit) => tryAssign(id, unit)))).toEqual([DONE, DONE, DONE]);
    expect(await postsOn(id)).toHaveLength(1);
  });

  test("are cancelled by an end before their start, and the old one can then go on", async () => {
    const [sales, legal, id] = [await open("Sales"), await open("Legal"), await hire()];
    await assign(id, sales);
    expect(await end(await assign(id, legal, { from: APRIL }), EVE)).toEqual(DONE);
    expect(await postsOn(id, APRIL)).toEqual([]);
    expect(await tryAssign(id, sales, { from: TODAY, to: null })).toEqual(DONE);
    setClock(APRIL);
    await applyDue(hub.inner);
    expect(await postsOn(id, APRIL)).toEqual([`Sales* ${OPENED}..`]);
    expect(await postEvents(id)).toEqual([`post_start ${OPENED}`]);
  });

  test("start and end as events on their day, once, and stay ended", async () => {
    const [sales, legal, id] = [await open("Sales"), await open("Legal"), await hire()];
    const old = await assign(id, sales);
    const next = await assign(id, legal, { from: APRIL });
    setClock(EVE, "23:59:59");
    await applyDue(hub.inner);
    expect(await postEvents(id)).toEqual([`post_start ${OPENED}`]);
    setClock(APRIL);
    await Promise.all([applyDue(hub.inner), applyDue(hub.inner)]);
    await expect.poll(() => postEvents(id)).toEqual([`post_start ${OPENED}`, `post_end ${EVE}`, `post_start ${APRIL}`]);
    // The later primary post is in its way, and after that it is too late.
    expect(await end(old, "2027-12-31")).toEqual({ changed: false, userErrors: [] });
    await end(next, EVE);
    expect(codes(await end(old, "2027-12-31"))).toEqual(["INVALID_INPUT"]);
  });

  test("that are dated back write their events at once, in the order of their days", async () => {
    const [sales, legal, id] = [await open("Sales"), await open("Legal"), await hire()];
    await assign(id, sales);
    await end(await assign(id, legal, { from: "2026-10-01" }), "2026-09-01");
    expect(await postEvents(id)).toEqual([
      `post_start ${OPENED}`,
      "post_end 2026-09-30",
      "post_start 2026-10-01",
      "post_end 2026-09-01",
    ]);
    expect(await postsOn(id)).toEqual([]);
  });

  test("are refused for an unknown person, unit or post, and for days that are none", async () => {
    const [unit, id] = [await open("Sales"), await hire()];
    for (const bad of [randomUUID(), "17"]) {
      expect(codes(await tryAssign(id, { id: bad }))).toEqual(["NOT_FOUND"]);
      expect(codes(await end(bad, EVE))).toEqual(["NOT_FOUND"]);
    }
    expect(codes(await tryAssign(randomUUID(), unit))).toEqual(["NOT_FOUND"]);
    expect(codes(await tryAssign(id, unit, { from: APRIL, to: EVE }))).toEqual(["INVALID_INPUT"]);
    expect((await hub.gql('{ orgUnits(on: "2027-02-29") { id } }')).errors[0].message).toContain("CalendarDate");
    await assign(id, unit, { to: "9999-12-31" });
    expect(await postsOn(id)).toEqual([`Sales* ${OPENED}..9999-12-31`]);
  });
});

describe("the manager", () => {
  test("is the nearest head who is someone else, past vacant units and inactive heads", async () => {
    const company = await open("Company");
    const team = await open("Team", await open("Vacant", company));
    const [chief, lead, member] = [
      await hireInto(company, { head: true }),
      await hireInto(team, { head: true }),
      await hireInto(team),
    ];
    await assign(member, company, { primary: false });
    const outsider = await hireInto(team, { primary: false });
    expect(await Promise.all([member, lead, chief, outsider].map((id) => managerOf(id)))).toEqual([
      lead,
      chief,
      null,
      null,
    ]);

    await setStatus(lead, "INACTIVE");
    expect([await managerOf(member), await managerOf(member, OPENED)]).toEqual([chief, lead]);
    expect(await read(team, `head { id } past: head(on: "${OPENED}") { id }`)).toEqual({
      head: null,
      past: { id: lead },
    });
  });

  test("is the head who began last, and two heads both report above", async () => {
    const company = await open("Company");
    const team = await open("Team", company);
    const [chief, first, member] = [
      await hireInto(company, { head: true }),
      await hireInto(team, { head: true }),
      await hireInto(team),
    ];
    const second = await hireInto(team, { head: true, from: APRIL });
    expect(await managerOf(member)).toBe(first);
    expect(await Promise.all([member, first, second].map((id) => managerOf(id, APRIL)))).toEqual([
      second,
      chief,
      chief,
    ]);
  });

  test("is read with the primary post in as many statements for many people deep down as for one", async () => {
    const line = [await open("Top")];
    while (line.length < 8) line.push(await open("Below", line.at(-1)));
    const [chief, people] = [await hireInto(line[0], { head: true }), []];
    const lead = await hireInto(line[3], { head: true });
    for (let n = 0; n < 16; n++) people.push(await hireInto(line[n % 8]));
    async function countFor(some) {
      const [{ data }, count] = await countStatements(() =>
        entities("Person", some, "posts { primary unit { id name } } manager { id }"),
      );
      expect(data._entities).toMatchObject(
        some.map((_, n) => ({ posts: [{ unit: { id: line[n % 8].id } }], manager: { id: n % 8 < 3 ? chief : lead } })),
      );
      return count;
    }
    const few = await countFor(people.slice(0, 1));
    expect(few).toBe(3);
    expect(await countFor(Array.from({ length: 1000 }, (_, n) => people[n % 16]))).toBe(few);
  });
});

test("members are listed once each, with or without the units below, a page at a time", async () => {
  const company = await open("Company");
  const team = await open("Team", await open("Division", company));
  const [top, both, below, left] = [
    await hireInto(company),
    await hireInto(company),
    await hireInto(team),
    await hireInto(team),
  ];
  await assign(both, team, { primary: false });
  await setStatus(left, "INACTIVE");
  await save(team, { parentCode: null, from: APRIL });
  const all = [top, both, below].sort();
  expect(await membersOf(company)).toEqual([top, both].sort());
  expect(await membersOf(company, "withChildren: true")).toEqual(all);
  expect(await membersOf(company, `withChildren: true, on: "${OPENED}"`)).toEqual([...all, left].sort());
  expect(await membersOf(company, `withChildren: true, on: "${APRIL}"`)).toEqual([top, both].sort());

  const page = async (after) =>
    (
      await read(
        company,
        `members(withChildren: true, first: 2, after: ${JSON.stringify(after)}) { totalCount nodes { id } pageInfo { hasNextPage endCursor } }`,
      )
    ).members;
  const first = await page(null);
  const second = await page(first.pageInfo.endCursor);
  expect(ids([...first.nodes, ...second.nodes])).toEqual(all);
  expect([first, second]).toMatchObject([
    { pageInfo: { hasNextPage: true } },
    { totalCount: 3, pageInfo: { hasNextPage: false } },
  ]);
  expect(errorCodes(await entities("OrgUnit", [company.id], 'members(after: "x") { totalCount }'))).toEqual([
    "INVALID_INPUT",
  ]);
});

describe("a merge", () => {
  test("joins the posts with the canonical record's as primary, and an unmerge parts them", async () => {
    const [sales, legal] = [await open("Sales"), await open("Legal")];
    const [kept, merged, member] = [
      await hireInto(sales),
      await hireInto(legal, { head: true }),
      await hireInto(legal),
    ];
    await hub.merge(kept, merged, { keepId: kept });
    for (const id of [kept, merged]) expect(await postsOn(id)).toEqual([`Sales* ${OPENED}..`, `Legal ${OPENED}..`]);
    expect(await managerOf(member)).toBe(kept);
    expect(await membersOf(legal)).toEqual([kept, member].sort());

    await hub.mutate("unmergePerson", { personId: merged });
    expect([await postsOn(kept), await postsOn(merged)]).toEqual([[`Sales* ${OPENED}..`], [`Legal* ${OPENED}..`]]);
    expect(await managerOf(member)).toBe(merged);
  });

  test.each([
    ["ending the other", (_, __, post) => end(post, EVE)],
    ["assigning the one again", (id, unit) => tryAssign(id, unit, { from: APRIL })],
  ])("leaves two primary posts, which are settled by %s", async (_, settle) => {
    const [sales, legal] = [await open("Sales"), await open("Legal")];
    const [kept, merged] = [await hireInto(sales), await hire()];
    const post = await assign(merged, legal, { from: "2026-10-01" });
    await hub.merge(kept, merged, { keepId: kept });
    expect(await settle(kept, sales, post)).toEqual(DONE);
    expect(await postsOn(kept)).toEqual([`Sales* ${OPENED}..`, `Legal 2026-10-01..${EVE}`]);
  });

  test("makes nobody their own manager, and a new primary post ends both old ones", async () => {
    const [sales, legal] = [await open("Sales"), await open("Legal")];
    const [kept, merged] = [await hireInto(sales), await hireInto(sales, { head: true })];
    await hub.merge(kept, merged, { keepId: kept });
    expect([await managerOf(merged), await membersOf(sales)]).toEqual([null, [kept]]);
    await assign(merged, legal, { from: APRIL });
    setClock(APRIL);
    await applyDue(hub.inner);
    expect(await postsOn(kept, APRIL)).toEqual([`Legal* ${APRIL}..`]);
    await expect
      .poll(async () => (await postEvents(kept)).slice(2))
      .toEqual([`post_end ${EVE}`, `post_end ${EVE}`, `post_start ${APRIL}`]);
  });
});

describe.each([
  ["an external key", "village-c", ["external"]],
  ["a confined key", "village-b", ["internal", { realmKeys: ["village-a"] }]],
])("%s", (_, otherRealm, sight) => {
  const narrow = () => hub.as(["identity:write", "identity:list"], ...sight);

  test("neither sees nor changes the units and posts of a realm out of its sight", async () => {
    const [own, other] = [
      await open("Own", null, { realmKey: "village-a" }),
      await open("Other", null, { realmKey: otherRealm }),
    ];
    const [caller, id] = [await narrow(), await hire({ realm: "village-a" })];
    await hireInto(other, { head: true });
    const post = await assign(id, other);
    expect(await read(other, "id", caller)).toBeNull();
    expect((await entities("OrgUnit", [other.id, own.id], "name", caller)).data._entities).toEqual([
      null,
      { name: "Own" },
    ]);
    const listed = ids(await caller.ask("{ orgUnits { id } }"));
    expect([listed.includes(own.id), listed.includes(other.id)]).toEqual([true, false]);
    expect([
      await postsOn(id, TODAY, caller),
      await managerOf(id, TODAY, caller),
      await postEvents(id, caller),
    ]).toEqual([[], null, []]);

    expect(codes(await tryAssign(id, other, {}, caller))).toEqual(["NOT_FOUND"]);
    expect(codes(await end(post, EVE, caller))).toEqual(["NOT_FOUND"]);
    const rename = `mutation { saveOrgUnit(input: { realmKey: "${otherRealm}", code: "${other.code}", name: "Mine" }) { changed } }`;
    expect((await caller.gql(rename)).data?.saveOrgUnit.changed).not.toBe(true);

    expect(await save(own, { name: "Ours" }, caller)).toEqual(DONE);
    expect(await tryAssign(id, own, { from: TODAY }, caller)).toEqual(DONE);
    expect(await postEvents(id, caller)).toEqual([`post_start ${TODAY}`]);
    expect(await postsOn(id)).toEqual([`Ours* ${TODAY}..`, `Other ${OPENED}..`]);
  });

  test("is not shown a head or a member whom it may not see, nor a head above in their place", async () => {
    const company = await open("Company", null, { realmKey: "village-a" });
    const team = await open("Team", company);
    await hireInto(company, { head: true });
    const [caller, member, hidden] = [await narrow(), await hireInto(team), await hire({ realm: otherRealm })];
    const post = await assign(hidden, team, { head: true });
    expect([await managerOf(member), await managerOf(member, TODAY, caller)]).toEqual([hidden, null]);
    expect(await read(team, "head { id }", caller)).toEqual({ head: null });
    expect(await membersOf(team, "", caller)).toEqual([member]);
    expect(codes(await tryAssign(hidden, company, {}, caller))).toEqual(["NOT_FOUND"]);
    expect(await end(post, EVE, caller)).toEqual(await end(randomUUID(), EVE, caller));
  });
});

test("a member who moves to the internal zone loses their post, out of an external key's sight", async () => {
  const unit = await open("Desk", null, { realmKey: "village-a" });
  const [id, shop] = [await hireInto(unit, { to: EVE }), await hub.as(["identity:list"], "external")];
  expect(await membersOf(unit, "", shop)).toEqual([id]);
  await hub.mutate("moveRealm", { personId: id, realmKey: "village-c" });
  expect([await membersOf(unit, "", shop), await membersOf(unit)]).toEqual([[], []]);
  const after = await shop.ask("{ lineageFeedHead }");
  setClock(APRIL);
  await applyDue(hub.inner);
  const feed = await shop.ask(`{ lineageFeed(after: "${after}") { nodes { personId } } }`);
  expect(feed.nodes).not.toContainEqual({ personId: id });
});

test("a token with no scope reads its own posts, and nobody else through them", async () => {
  const unit = await open("Desk", null, { realmKey: "village-a" });
  const [id, sub] = [await hireInto(unit, { title: "Clerk" }), randomUUID()];
  await hireInto(unit, { head: true });
  await hub.mutate("bindService", { personId: id, service: "keycloak", serviceUid: sub });
  const me = client(hub.url, await issuer.token({ sub, scope: "openid" }));
  expect(await me.ask("{ me { posts { title person { id } unit { name } } } }")).toEqual({
    posts: [{ title: "Clerk", person: { id }, unit: { name: "Desk" } }],
  });
  for (const fields of [
    "manager { id }",
    "scheduledChanges { id }",
    "posts { unit { head { id } } }",
    "posts { unit { members { totalCount } } }",
  ]) {
    expect(errorCodes(await me.gql(`{ me { ${fields} } }`)), fields).toEqual(["FORBIDDEN"]);
  }
  const reader = await hub.as(["identity:read"]);
  expect(errorCodes(await entities("OrgUnit", [unit.id], "members { totalCount }", reader))).toEqual(["FORBIDDEN"]);
});

test("erasure removes the posts of all of a person's records", async () => {
  const unit = await open("Sales");
  const [kept, merged, member] = [
    await hireInto(unit, { head: true }),
    await hireInto(unit, { from: APRIL }),
    await hireInto(unit),
  ];
  await hub.merge(kept, merged, { keepId: kept });
  expect(await hub.mutate("erasePerson", { personId: kept, force: true }, "changed")).toEqual(DONE);
  expect(
    await hub.owner.sql.query("select from identity.org_post where principal_id = any ($1)", [[kept, merged]]),
  ).toEqual([]);
  expect([await managerOf(member, OPENED), await membersOf(unit, `on: "${OPENED}"`)]).toEqual([null, [member]]);
  expect(codes(await tryAssign(kept, unit))).toEqual(["PERSON_ERASED"]);
});

slow("a disclosure lists the person's posts", async () => {
  const [unit, id] = [await open("Sales"), await hire()];
  const post = await assign(id, unit, { title: "課長", to: EVE });
  expect(JSON.parse((await hub.cli("disclose", id)).stdout).posts).toMatchObject([
    { id: post, unitCode: unit.code, title: "課長", primary: true, from: OPENED, to: EVE },
  ]);
});

slow("a restored backup has the organisation, and writes the events that were still to come", async () => {
  const team = await open("Team", await open("Company"));
  await save(team, { name: "Squad", from: APRIL });
  const [lead, id] = [await hireInto(team, { head: true }), await hireInto(team, { to: EVE })];
  const [file, place] = [join(hub.home, "hub.backup"), await makeHome({ empty: true })];
  expect(await hub.cli("backup", file)).toMatchObject({ code: 0 });
  expect(await runCli(place.ownerEnv, "restore", file)).toMatchObject({ code: 0 });
  setClock(APRIL);
  const restored = await startHub({ place: { ...place, env: place.ownerEnv }, now: () => now });
  onTestFinished(() => restored.close());
  expect(await postsOn(id, EVE, restored)).toEqual([`Squad* ${OPENED}..${EVE}`]);
  expect(await managerOf(id, EVE, restored)).toBe(lead);
  expect(await postEvents(id, restored)).toEqual([`post_start ${OPENED}`, `post_end ${EVE}`]);
  expect((await audit(restored.owner)).faults).toEqual([]);
});

test("verify passes all of the above, and names what was changed behind the triggers", async () => {
  const [nameless, looped, id] = [await open("Nameless"), await open("Looped"), await hire()];
  const post = await assign(id, looped);
  expect((await audit(hub.owner)).faults).toEqual([]);
  await hub.owner.sql.query(`begin; set local session_replication_role = replica;
    delete from identity.org_post where post_id = '${post}';
    delete from identity.org_unit_version where unit_id = '${nameless.id}';
    update identity.org_unit_version set parent_id = unit_id where unit_id = '${looped.id}'; commit`);
  expect((await audit(hub.owner)).faults.map(({ problem }) => problem)).toEqual([
    `post ${post} does not match its events`,
    `unit ${nameless.id} has days without a name`,
    `unit ${looped.id} lies within itself`,
  ]);
});
