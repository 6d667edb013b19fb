// Requests as real SCIM clients are reported to send them.
import { beforeAll, expect, test } from "vitest";
import { useHub } from "../support/hub.js";
import { ENTERPRISE, scimSource } from "../support/scim.js";

const hub = useHub();
const scim = {};
beforeAll(async () => void Object.assign(scim, await scimSource(hub, "idp")));
let count = 0;
const hire = (fields = {}) => scim.post("/Users", { userName: `u${++count}`, ...fields });
const shown = async () => (await hub.cli("source", "show", "idp")).stdout;

test("an only address of the type other is linked, and one that cannot be used is shown", async () => {
  const user = await hire({ emails: [{ type: "other", primary: true, value: "other@example.jp" }] });
  expect(await hub.resolve("email", "other@example.jp", "id")).toEqual({ id: user.id });
  const { id } = await hire({ emails: [{ type: "home", value: "home@example.jp" }], title: "Chief" });
  expect(await shown()).toMatch(new RegExp(`${id} +HOME_EMAIL.*\n.*${id} +TITLE_WITHOUT_UNIT`));
  await scim.patch(`/Users/${id}`, { op: "remove", path: "emails" }, { op: "remove", path: "title" });
  expect(await shown()).not.toContain(id);
});

test.each(["urn:scim:schemas:extension:enterprise:2.0", "urn:scim:schemas:extension:enterprise:1.0", ENTERPRISE])(
  "a department under %s is a post",
  async (urn) => {
    const { id } = await hire({ [urn]: { department: "Sales", costCenter: "10" } });
    expect(await hub.person(id, 'posts { unit { name } } attribute(key: "cost_centre")')).toEqual({
      posts: [{ unit: { name: "Sales" } }],
      attribute: "10",
    });
  },
);

test.each([[{}], [{ displayName: "Nina Okafor" }]])("a PATCH of the family name alone renames (%j)", async (more) => {
  const { id } = await hire({ name: { formatted: "Nina Okafor", givenName: "Nina", familyName: "Okafor" }, ...more });
  await scim.patch(`/Users/${id}`, { op: "replace", path: "name.familyName", value: "Vega" });
  expect(await hub.person(id, "displayName")).toEqual({ displayName: "Nina Vega" });
});

test("removing a manager by a filter does not hold up the deactivation beside it", async () => {
  const boss = await hire();
  const { id } = await hire({ [ENTERPRISE]: { manager: { value: boss.id } } });
  const user = await scim.patch(
    `/Users/${id}`,
    { op: "Remove", path: `manager[value eq "${boss.id}"]` },
    { op: "Replace", path: "active", value: "False" },
  );
  expect([user[ENTERPRISE], (await hub.person(id)).status]).toEqual([undefined, "INACTIVE"]);
});

test("a group gains its known member beside an unknown one, which is shown", async () => {
  const [user, group] = [await hire(), await scim.post("/Groups", { displayName: "Mixed" })];
  await scim.patch(`/Groups/${group.id}`, {
    op: "add",
    path: "members",
    value: [{ value: "nobody" }, { value: user.id }],
  });
  expect((await scim.get(`/Groups/${group.id}`)).members).toMatchObject([{ value: user.id }]);
  expect(await shown()).toContain(`${group.id}  UNKNOWN_MEMBER`);
});

test("/users and /.search are answered", async () => {
  const { id, userName } = await hire();
  expect((await scim.get(`/users/${id}`)).id).toBe(id);
  for (const path of ["/Users/.search", "/.search"]) {
    const { body } = await scim.send("POST", path, { filter: `userName eq "${userName}"`, attributes: ["userName"] });
    expect(body).toMatchObject({ totalResults: 1, Resources: [{ id, userName }] });
  }
  await scim.post("/Groups", { displayName: "Last" });
  const { totalResults } = (await scim.send("POST", "/.search", { count: 0 })).body;
  expect((await scim.send("POST", "/.search", { startIndex: totalResults })).body.Resources).toMatchObject([
    { displayName: "Last" },
  ]);
});
