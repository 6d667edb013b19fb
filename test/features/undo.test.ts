import { expect, test } from "vitest";
import { client, codes, link } from "../support/client.js";
import { useLists } from "../support/lists.js";

const { hub, own, row, idOf, address, load, undo, standing, posts, unit } = useLists();
const HEAD = "id,name,email,login,unit,left";

test("customers who were pasted into the staff list go back to the shop, under their own names", async () => {
  const shop = await hub.as(["identity:read"], "external", { realmKeys: [own("shop")] });
  const { id } = await hub.register({ realm: own("shop"), displayName: "Cho", links: [link("email", address("cho"))] });
  await load("hr", [HEAD, "1,Aoi,,aoi,Dev,"]);
  await load("hr", [HEAD, "1,Aoi,,aoi,Dev,", "2,Cho Lin,cho@,cho,Dev,", "3,Stranger,s@,s,Dev,"]);
  const stranger = await idOf("hr", 3);
  expect(await shop.person(id, "id")).toBeNull();

  const events = await hub.eventCount();
  const preview = await undo("hr", { dryRun: true });
  expect([preview.changed, await hub.eventCount()]).toEqual([false, events]);
  expect((await undo("hr")).changes).toEqual(preview.changes);
  expect(await shop.person(id, "displayName status bond { code }")).toEqual({
    displayName: "Cho",
    status: "ACTIVE",
    bond: { code: "linked" },
  });
  expect(await hub.person(id, "formerNames posts { id }")).toEqual({ formerNames: [], posts: [] });
  expect(await hub.person(stranger, "status links { provider } posts { id }")).toEqual({
    status: "INACTIVE",
    links: [],
    posts: [],
  });
  expect([await row("hr", 2), await hub.resolve(own("hr"), "cho", "id"), await standing("hr", 1)]).toEqual([
    null,
    null,
    "Aoi ACTIVE firm internal",
  ]);
});

test("brings back leavers with their posts, and units' names, one run after another", async () => {
  const file = (name, left) => ["id,name,unit,unit code,left", `1,Aoi,${name},D,${left}`, `2,Ren,${name},D,`];
  for (const lines of [file("Dev", ""), file("Product", ""), file("Product", "1")]) await load("hr", lines);
  await undo("hr");
  expect([await standing("hr", 1), await posts("hr", 1)]).toEqual(["Aoi ACTIVE firm internal", ["Product"]]);
  expect((await undo("hr")).changes).toMatchObject([{ field: "unit", from: "Product", to: "Dev" }]);
  expect((await hub.cli("source", "undo", own("hr"), "--dry-run")).stdout).toContain("status active → inactive");
  expect(await unit("D", "name")).toEqual({ name: "Dev" });
});

test("gives a reused id back to its earlier holder", async () => {
  await load("hr", [HEAD, "1,Goro Abe,goro@,goro,Dev,"]);
  const goro = await idOf("hr", 1);
  await load("hr", [HEAD, "1,Mia Ito,mia@,mia,Dev,"], { newPerson: ["1"] });
  await undo("hr");
  expect([await idOf("hr", 1), await standing("hr", 1), await posts("hr", 1)]).toEqual([
    goro,
    "Goro Abe ACTIVE firm internal",
    ["Dev"],
  ]);
  expect(await hub.resolve("email", address("goro"), "id")).toEqual({ id: goro });
});

test("reaches ten runs back, and only the latest can be named, by a key of its own source", async () => {
  for (let n = 0; n <= 11; n++) await load("hr", ["id,name,unit", `1,Aoi,Unit ${n}`]);
  const [latest, earlier] = (await hub.ask(`{ importRuns(source: "${own("hr")}") { nodes { id } } }`)).nodes;
  const undoAs = (caller, runId) => caller.mutate("undoImportRun", { runId }, "changed");
  expect(codes(await undoAs(hub, earlier.id))).toEqual(["STATUS_CONFLICT"]);
  await load("temps", ["id,name", "T1,Ren"]);
  const other = client(hub.url, await hub.key(["identity:provision"], "internal", { source: own("temps") }));
  expect(
    JSON.stringify(
      await other.gql(`mutation { undoImportRun(input: { runId: "${latest.id}" }) { changed userErrors { code } } }`),
    ),
  ).toContain("FORBIDDEN");
  expect(await undoAs(hub, latest.id)).toEqual({ changed: true, userErrors: [] });
  for (let n = 1; n < 10; n++) await undo("hr");
  expect(await posts("hr", 1)).toEqual(["Unit 1"]);
  await expect(undo("hr")).rejects.toThrow("last 10");
});
