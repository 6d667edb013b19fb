import { randomUUID } from "node:crypto";
import { getNamedType } from "graphql";
import { beforeAll, expect, test } from "vitest";
import { buildSchema } from "../../src/api/graphql/schema.js";
import { Reader } from "../../src/core/read/reader.js";
import { versionOf } from "../../src/core/read/version.js";
import { codes, link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub({ samples: true });
const mutations = buildSchema().getMutationType().getFields();
const inputOf = (name) => getNamedType(mutations[name].args[0].type);
const version = async (id, caller = hub) => (await caller.person(id, "version")).version;
const change = (name, input, caller = hub) =>
  caller.ask(`mutation($input: ${inputOf(name)}!) { ${name}(input: $input) { changed userErrors { code field } } }`, {
    input,
  });
const DONE = { changed: true, userErrors: [] };
const LATER = "2099-04-01";
const unit = {};
const another = async () => (await hub.register()).id;

beforeAll(async () => {
  const saved = await hub.mutate("saveOrgUnit", { realmKey: "village-a", code: "1", name: "Desk" }, "unit { id }");
  Object.assign(unit, saved.unit);
});

/** For each mutation, an input that changes this person. */
const INPUTS = {
  updateProfile: (personId) => ({ personId, displayName: "New" }),
  async removeFormerName(personId) {
    for (const displayName of ["Old", "New"]) await change("updateProfile", { personId, displayName });
    return { personId, name: "Old" };
  },
  addLink: (personId) => ({ personId, link: link("line") }),
  endLink: (personId, { provider, externalId }) => ({ personId, provider, externalId }),
  changeBond: (personId) => ({ personId, bondCode: "verified" }),
  moveRealm: (personId) => ({ personId, realmKey: "village-c" }),
  changeStatus: (personId) => ({ personId, status: "BLOCKED" }),
  bindService: (personId) => ({ personId, service: "crm", serviceUid: personId }),
  setPersonAttribute: (personId) => ({ personId, key: "desk", value: "4" }),
  async releasePersonFact(personId) {
    await change("setPersonAttribute", INPUTS.setPersonAttribute(personId));
    return { personId, field: "attribute:desk" };
  },
  setAccessException: (personId) => ({ personId, service: "crm", granted: true, reason: "Asked" }),
  claimSharedAccount: (personId) => ({ personId, service: "crm", serviceUid: `robot-${personId}` }),
  erasePerson: (personId) => ({ personId }),
  mergePersons: async (firstId) => ({ firstId, secondId: await another() }),
  markDistinct: async (firstId) => ({ firstId, secondId: await another() }),
  async unmarkDistinct(firstId) {
    const pair = { firstId, secondId: await another() };
    await hub.mutate("markDistinct", pair);
    return pair;
  },
  async unmergePerson(personId) {
    const keepId = await another();
    await hub.merge(personId, keepId, { keepId });
    return { personId };
  },
  assignOrgPost: (personId) => ({ personId, unitId: unit.id, from: LATER }),
  async endOrgPost(personId) {
    const { person } = await hub.mutate("assignOrgPost", { personId, unitId: unit.id }, "person { posts { id } }");
    return { postId: person.posts[0].id, to: LATER };
  },
  schedulePersonChange: (personId) => ({ personId, at: `${LATER}T00:00:00Z`, status: "INACTIVE" }),
  async cancelPersonChange(personId) {
    await change("schedulePersonChange", INPUTS.schedulePersonChange(personId));
    return { id: (await hub.person(personId, "scheduledChanges { id }")).scheduledChanges[0].id };
  },
};

test("every input that names a person takes ifVersion, and is tried here", () => {
  const inputs = Object.keys(mutations).map((name) => [name, inputOf(name).getFields()]);
  expect(inputs.filter(([, fields]) => (fields.personId || fields.firstId) && !fields.ifVersion)).toEqual([]);
  const guarded = inputs
    .filter(([name, fields]) => fields.ifVersion && !name.startsWith("save"))
    .map(([name]) => inputOf(name).name);
  expect(new Set(guarded)).toEqual(new Set(Object.keys(INPUTS).map((name) => inputOf(name).name)));
});

test.each(Object.keys(INPUTS))("%s is refused at an old version, and makes a new one", async (name) => {
  const held = link("line");
  const { id } = await hub.register({ links: [held] });
  const input = await INPUTS[name](id, held);
  const old = await version(id);
  await change("updateProfile", { personId: id, nameReading: "meanwhile" });
  const current = await version(id);

  expect(await change(name, { ...input, ifVersion: old })).toEqual({
    changed: false,
    userErrors: [{ code: "VERSION_CONFLICT", field: ["input", "ifVersion"] }],
  });
  expect(await version(id)).toBe(current);
  expect(await change(name, { ...input, ifVersion: current })).toEqual(DONE);
  expect(await version(id)).not.toBe(current);
});

test("a merge and its preview check the second person too", async () => {
  const [firstId, secondId] = [await another(), await another()];
  const input = { firstId, secondId, ifVersion: await version(firstId), ifSecondVersion: await version(firstId) };
  const userErrors = [{ code: "VERSION_CONFLICT", field: ["input", "ifSecondVersion"] }];
  const preview = "query($input: MergePersonsInput!) { mergePreview(input: $input) { userErrors { code field } } }";
  expect(await hub.ask(preview, { input })).toEqual({ userErrors });
  expect(await change("mergePersons", input)).toEqual({ changed: false, userErrors });
  expect(await change("mergePersons", { ...input, ifSecondVersion: await version(secondId) })).toEqual(DONE);
  expect(await version(firstId)).toBe(await version(secondId));
});

test("a change that was taken back is still a change, and what would change nothing is checked too", async () => {
  const personId = await another();
  const ifVersion = await version(personId);
  for (const status of ["BLOCKED", "ACTIVE"]) await change("changeStatus", { personId, status });
  for (const given of [ifVersion, ""]) {
    const answer = await change("changeStatus", { personId, status: "ACTIVE", ifVersion: given });
    expect(codes(answer)).toEqual(["VERSION_CONFLICT"]);
  }
  expect(await change("changeStatus", { personId, status: "BLOCKED", ifVersion: null })).toEqual(DONE);
});

test("of writers who read one version, one wins", async () => {
  for (let round = 0; round < 4; round++) {
    const personId = await another();
    const ifVersion = await version(personId);
    const names = ["updateProfile", "addLink", "assignOrgPost", "schedulePersonChange", "bindService", "changeBond"];
    const answers = await Promise.all(names.map((name) => change(name, { ...INPUTS[name](personId), ifVersion })));
    expect(answers.flatMap(codes)).toEqual(Array(names.length - 1).fill("VERSION_CONFLICT"));
  }
});

test("a version does not vouch for a change that came after its request had read the person", async () => {
  const personId = await another();
  const reader = new Reader(hub.inner, hub.acting("test").caller);
  const shown = await reader.byId(personId);
  await change("updateProfile", { personId, displayName: "Unseen" });
  const ifVersion = await versionOf(reader, shown);
  expect(codes(await change("updateProfile", { personId, displayName: "Mine", ifVersion }))).toEqual([
    "VERSION_CONFLICT",
  ]);
});

test("a confined caller's version moves only with what it can see", async () => {
  const [own, other] = await Promise.all(
    ["village-a", "village-b"].map((key) => hub.as(["identity:write"], "external", { realmKeys: [key] })),
  );
  const links = [link("line")];
  const { id: personId } = await other.register({ realm: "village-b", links, displayName: "Old" });
  await own.register({ links });
  const ifVersion = await version(personId, own);

  for (const name of ["updateProfile", "addLink", "bindService", "changeBond"]) {
    expect(await change(name, INPUTS[name](personId), other)).toEqual(DONE);
    expect(await version(personId, own), name).toBe(ifVersion);
  }
  const later = { personId, at: `${LATER}T00:00:00Z`, bondCode: "linked" };
  expect(await change("schedulePersonChange", later, other)).toEqual(DONE);
  expect(await change("addLink", { personId, link: link("line"), ifVersion }, own)).toEqual(DONE);

  const active = await version(personId, own);
  await change("changeStatus", { personId, status: "BLOCKED" });
  expect(await version(personId, own)).not.toBe(active);
});

test("an external caller's version does not tell of the internal zone", async () => {
  const shop = await hub.as(["identity:write"], "external");
  const personId = await another();
  const saved = await hub.mutate("saveOrgUnit", { realmKey: "village-c", code: "1", name: "Staff" }, "unit { id }");
  const [outer, inner] = [await version(personId, shop), await version(personId)];
  await change("assignOrgPost", { personId, unitId: saved.unit.id });
  await change("schedulePersonChange", { personId, at: `${LATER}T00:00:00Z`, realmKey: "village-c" });
  await change("markDistinct", { firstId: personId, secondId: (await hub.register({ realm: "village-c" })).id });
  expect(await version(personId)).not.toBe(inner);
  expect(await change("updateProfile", { personId, displayName: "New", ifVersion: outer }, shop)).toEqual(DONE);

  await change("moveRealm", { personId, realmKey: "village-c" });
  for (const id of [personId, randomUUID()])
    expect(codes(await change("updateProfile", { personId: id, ifVersion: outer }, shop))).toEqual(["NOT_FOUND"]);
});

test("someone known only to the directory has none, and a dir: id stands for whoever is enrolled", async () => {
  expect(await version("dir:0042")).toBeNull();
  await hub.register({ links: [link("email", "ruby@example.com")] });
  const personId = "dir:person_2f9";
  expect(await change("updateProfile", { personId, displayName: "R", ifVersion: await version(personId) })).toEqual(
    DONE,
  );
});

test.each([
  ["saveRealm", "realms", { key: "annex", name: "Annex", zone: "EXTERNAL" }, "key", { name: "Wing" }],
  ["saveBondKind", "bondKinds", { code: "guest", strength: 1, internalOnly: false }, "code", { strength: 2 }],
  ["saveMunicipality", "municipalities", { id: "annex", name: "Annex" }, "id", { name: "Wing" }],
])("%s is refused at an old version, or for what should not exist yet", async (name, list, input, key, news) => {
  expect(await change(name, { ...input, ifVersion: "" })).toEqual(DONE);
  const { version: old } = (await hub.ask(`{ ${list} { ${key} version } }`)).find((one) => one[key] === input[key]);
  expect(await change(name, { ...input, ...news, ifVersion: old })).toEqual(DONE);
  for (const ifVersion of [old, ""])
    expect((await change(name, { ...input, ifVersion })).userErrors).toMatchObject([{ code: "VERSION_CONFLICT" }]);
});
