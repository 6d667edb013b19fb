// Managers, heads, attributes and phone numbers from a list, and the columns that nobody has named.
import { describe, expect, test } from "vitest";
import { dumpOf } from "../support/dump.js";
import { useLists } from "../support/lists.js";
import { ENTERPRISE, scimSource } from "../support/scim.js";

const { hub, own, row, idOf, load, standing, posts, managerOf, change } = useLists();
const attributesOf = async (source, id, caller = hub) =>
  Object.fromEntries(
    (await caller.person(await idOf(source, id), "attributes { key value }")).attributes.map(Object.values),
  );

describe("a manager", () => {
  const flags = { map: ["manager=boss"], headWhen: "title=部長,Director" };
  const file = [
    "id,name,email,unit,title,boss",
    "1,Aoi,aoi@,Dev,部長,",
    "2,Ren,,Dev,,3",
    "3,Kai,,Dev,,AOI@",
    "4,Rin,,Dev,,99",
  ];

  test("is named by id or address, and comes before the unit's head", async () => {
    const { warnings } = await load("hr", file, flags);
    expect(warnings).toMatchObject([{ row: 5, code: "UNKNOWN_MANAGER" }]);
    expect(await Promise.all([1, 2, 3, 4].map((id) => managerOf("hr", id)))).toEqual([null, "Kai", "Aoi", "Aoi"]);
    expect(await posts("hr", 1)).toEqual(["Dev (head)"]);
    const { reports } = await row("hr", 1, "reports { displayName }");
    expect(reports.map(({ displayName }) => displayName).sort()).toEqual(["Kai", "Rin"]);
  });

  test("who has left gives way to the head, and one who comes later is found then", async () => {
    await load("hr", file, flags);
    await load("hr", [...file.toSpliced(3, 1), "99,Sho,,Dev,,"], { complete: true });
    expect([await managerOf("hr", 2), await managerOf("hr", 4)]).toEqual(["Aoi", "Sho"]);
  });

  test("in a circle is an error", () =>
    expect(load("hr", file.with(1, "1,Aoi,aoi@,Dev,,2"), flags)).rejects.toThrow("circle"));

  test("comes over SCIM too", async () => {
    const scim = await scimSource(hub, own("idp"), { realm: own("firm") });
    const boss = await scim.post("/Users", { userName: "boss", displayName: "Aoi" });
    const user = await scim.post("/Users", { userName: "ren", [ENTERPRISE]: { manager: { value: boss.id } } });
    expect(await hub.person(user.id, "manager { id }")).toEqual({ manager: { id: boss.id } });
  });
});

describe("an attribute", () => {
  test("belongs to its source's realm, follows a merge, and is erased", async () => {
    await load("crm", ["id,name,email,Firm", "C1,Aoi,aoi@,Acme"], { attribute: ["company=Firm"] });
    const shop = await hub.as(["identity:read"], "external", { realmKeys: [own("shop")] });
    expect(await attributesOf("crm", "C1", shop)).toEqual({ company: "Acme" });
    await load("hr", ["id,name,CC", "1,Aoi,CC-4711"], { attribute: ["cost_centre=CC"] });
    const { merged } = await hub.merge(await idOf("hr", 1), await idOf("crm", "C1"));
    expect(await attributesOf("hr", 1)).toEqual({ company: "Acme", cost_centre: "CC-4711" });
    const confined = await hub.as(["identity:read"], "internal", { realmKeys: [own("shop")] });
    expect(await attributesOf("crm", "C1", confined)).toEqual({ company: "Acme" });
    await change("unmergePerson", { personId: merged.id });
    expect(await attributesOf("hr", 1)).toEqual({ cost_centre: "CC-4711" });
    await change("erasePerson", { personId: await idOf("hr", 1), force: true });
    expect(await dumpOf(hub.owner)).not.toContain("CC-4711");
  });

  test("that a clerk has set holds until the list's changes", async () => {
    const file = (centre) => ["id,name,CC", `1,Aoi,${centre}`];
    await load("hr", file("10"), { attribute: ["cost_centre=CC"] });
    await change("setPersonAttribute", { personId: await idOf("hr", 1), key: "cost_centre", value: "15" });
    await load("hr", file("10"));
    expect(await row("hr", 1, 'attribute(key: "cost_centre")')).toEqual({ attribute: "15" });
    await load("hr", file("20"));
    expect(await attributesOf("hr", 1)).toEqual({ cost_centre: "20" });
  });

  test("says who is on leave, which is being at work", async () => {
    await load("hr", ["id,name,status", "1,Aoi,休職"]);
    expect([await standing("hr", 1), await attributesOf("hr", 1)]).toEqual([
      "Aoi ACTIVE firm internal",
      { on_leave: "true" },
    ]);
    await load("hr", ["id,name,status", "1,Aoi,在籍"]);
    expect(await attributesOf("hr", 1)).toEqual({});
  });
});

test("a phone number is a link, unless rows share it", async () => {
  await load("crm", ["id,name,Tel", "1,Aoi,090-1234-5678", "2,Ren,03-1234-5678", "3,Kai,03-1234-5678"], {
    map: ["phone=Tel"],
  });
  expect(await hub.resolve("phone", "+819012345678", "displayName")).toEqual({ displayName: "Aoi" });
  expect(await hub.resolve("phone", "+81312345678", "id")).toBeNull();
});

test("unread columns of dates, flags or words for leaving stop the run in one error, and the others are named", async () => {
  const file = [
    "id,name,Review,Remote,Note,Birthday,Floor",
    "1,Aoi,2026-01-05,yes,退職,1990-01-01,4F",
    "2,Ren,,no,,,5F",
  ];
  await expect(load("hr", file)).rejects.toThrow('--ignore "Review" --ignore "Remote" --ignore "Note"');
  await load("hr", file, { ignore: ["Review", "Remote", "Note"] });
  expect((await load("hr", file)).unread).toEqual(["Review", "Remote", "Note", "Birthday", "Floor"]);
});

test("a word for being at work beside a past last day is an error, unless a later first day explains it", async () => {
  const file = (rehired) => [
    "id,name,status,joined,leaves,rehire date",
    `1,Aoi,Active,2015-04-01,2019-03-31,${rehired}`,
  ];
  await expect(load("hr", file(""))).rejects.toThrow(/"Active".*2019-03-31/);
  await load("hr", file("2023-10-23"));
  expect(await standing("hr", 1)).toContain(" ACTIVE");
});
