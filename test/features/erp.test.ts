// What an ERP needs of the hub beside references: pickers, sorting, news of units, and its customers' list.
import { expect, test } from "vitest";
import { link } from "../support/client.js";
import { useLists } from "../support/lists.js";

const { hub, own, idOf, address, goTo, load, change } = useLists();
const names = (people) => people.map(({ displayName }) => displayName);

test("a picker keeps to its realms, and finds by an attribute only for those who may read it", async () => {
  await load("hr", ["id,name", "1,Zenia Staff"]);
  await load("crm", ["id,name,firm", "C1,Zenia Buyer,Ｋｏｍｏｒｅｂｉ Trading", "C2,Olaf Buyer,Other"], {
    attribute: ["company=firm"],
  });
  const find = async (api, text, more = "") =>
    names(await api.ask(`{ findPeople(text: "${text}" ${more}) { displayName } }`));
  expect(await find(hub, "zenia", `realmKeys: ["${own("shop")}"]`)).toEqual(["Zenia Buyer"]);
  for (const text of ["komorebi", "trading"]) expect(await find(hub, text)).toEqual(["Zenia Buyer"]);
  expect(await find(await hub.as(["identity:names"]), "komorebi")).toEqual([]);
  expect(await find(await hub.as(["identity:list"], "external", { realmKeys: ["village-a"] }), "komorebi")).toEqual([]);
});

test("persons sorts a list of ids by name, merged ones too, and filters by a unit", async () => {
  await load("hr", ["id,name,unit", "1,Carl,Sales/East", "2,Anna,Dev", "3,Bea,Sales/West", "4,Anna,"], {
    unitPaths: true,
  });
  const ids = await Promise.all([1, 2, 3, 4].map((id) => idOf("hr", id)));
  const { merged } = await hub.merge(ids[1], ids[3]);
  const list = async (filter) =>
    names(
      (
        await hub.ask(
          "query($filter: PersonFilter) { persons(filter: $filter, orderBy: NAME) { nodes { displayName } } }",
          { filter },
        )
      ).nodes,
    );
  expect(await list({ ids: [ids[0], merged.id] })).toEqual(["Anna", "Carl"]);
  const [sales] = await hub.ask(`{ orgUnits(realmKey: "${own("firm")}", text: "Sales", topOnly: true) { id } }`);
  expect(await list({ unitId: sales.id })).toEqual(["Bea", "Carl"]);
});

test("a unit's new name or place reaches the feed on its day, for everyone below it", async () => {
  await load("hr", ["id,name,unit", "1,Carl,Sales/East", "2,Anna,Dev/Web"], { unitPaths: true });
  const [realmKey, carl] = [own("firm"), await idOf("hr", 1)];
  const [dev, sales] = await hub.ask(`{ orgUnits(realmKey: "${realmKey}", topOnly: true) { id code } }`);
  const after = await hub.ask("{ lineageFeedHead }");
  const news = async () =>
    (await hub.ask(`{ lineageFeed(after: "${after}") { nodes { type personId payload } } }`)).nodes.filter(
      ({ type }) => type === "unit_change",
    );
  const save = (input) => hub.mutate("saveOrgUnit", { realmKey, code: sales.code, ...input }, "changed");
  await save({ name: "Field Sales" });
  await save({ parentCode: dev.code, from: "2027-04-01" });
  const told = (renamed, moved) => ({
    type: "unit_change",
    personId: carl,
    payload: { unitId: sales.id, realmKey, renamed, moved },
  });
  expect(await news()).toEqual([told(true, false)]);
  expect(await hub.ask(`{ orgChangesToCome(unitId: "${sales.id}") { day kind name } }`)).toEqual([
    { day: "2027-04-01", kind: "moved", name: "Dev" },
  ]);
  await goTo("2027-04-01");
  await expect.poll(news, { timeout: 10_000 }).toEqual([told(true, false), told(false, true)]);
});

test("a list joins by an address that its own realm verified, and by no other realm's", async () => {
  const signIn = async (realm, name) =>
    (await hub.as(["identity:register"], "external", { realmKeys: [realm] })).register({
      realm,
      links: [link("email", address(name))],
    });
  const [ours, theirs, applicant] = [
    await signIn(own("shop"), "a"),
    await signIn("village-a", "b"),
    await signIn(own("shop"), "c"),
  ];
  const moved = await signIn("village-a", "d");
  await change("moveRealm", { personId: moved.id, realmKey: own("shop") });
  await load("crm", ["id,name,email", "C1,Ann,a@", "C2,Bob,b@", "C4,Dan,d@"]);
  await load("hr", ["id,name,email", "1,Cy,c@"]);
  expect([
    (await idOf("crm", "C1")) === ours.id,
    (await idOf("crm", "C2")) === theirs.id,
    (await idOf("hr", 1)) === applicant.id,
    (await idOf("crm", "C4")) === moved.id,
  ]).toEqual([true, false, false, false]);
});

test("asking what would be refused changes nothing", async () => {
  await load("hr", ["id,name,login", "1,Aoi,aoi"]);
  const id = await idOf("hr", 1);
  const state = () =>
    hub.person(id, "version status lineage { nodes { type } } scheduledChanges { id } access { service }");
  const before = await state();
  const refusals = (api) => api.ask(`{ personRefusals(personId: "${id}") { mutation subject } }`);
  expect(await refusals(hub)).toEqual([]);
  expect(await refusals(await hub.as(["identity:write"]))).toContainEqual({ mutation: "endLink", subject: own("hr") });
  expect(await state()).toEqual(before);
});
