import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { orderShownBy, readDate } from "../../src/features/import/date-cells.js";
import { importFile } from "../../src/features/import/import.js";
import { Rejected } from "../../src/features/import/report.js";
import { link } from "../support/client.js";
import { applyDue } from "../support/due.js";
import { audit } from "../support/history.js";
import { slow } from "../support/home.js";
import { useHub } from "../support/hub.js";

let [now, count, source, realm] = [0, 0, "", ""];
const hub = useHub({ now: () => now });

async function goTo(time) {
  now = Date.parse(`${time.includes("T") ? time : `${time}T00:00:00`}+09:00`);
  await applyDue(hub.inner);
}
beforeEach(async () => {
  now = Date.parse("2027-03-10T12:00:00+09:00");
  [source, realm] = [`hr${++count}`, `firm${count}`];
  await hub.mutate("saveRealm", { key: realm, name: "Firm", zone: "INTERNAL" }, "changed");
});
afterAll(async () => expect((await audit(hub.owner)).faults).toEqual([]));

function load(lines, flags = {}) {
  writeFileSync(join(hub.home, "staff.csv"), lines.join("\n"));
  return importFile(hub.acting("import"), join(hub.home, "staff.csv"), { source, realm, bond: "internal", ...flags });
}
const errorsOf = (importing) =>
  importing.then(
    () => [],
    (error) => (error instanceof Rejected ? error.errors : Promise.reject(error)),
  );
const row = (id, fields) => hub.byLink(source, id, fields);
const isActive = async (id) => (await row(id, "active")).active;
const toCome = async (id) => (await row(id, "scheduledChanges { at status }")).scheduledChanges;
async function postsOf(id, on = null) {
  const args = on ? `(on: "${on}")` : "";
  const { posts } = await row(id, `posts${args} { unit { name${args} } title primary from to }`);
  return posts.map(
    ({ unit, title, primary, from, to }) => `${unit.name} ${title} ${primary ? "primary" : "also"} ${from}..${to}`,
  );
}
async function tree(on = null) {
  const args = on ? `(on: "${on}")` : "";
  const units = await hub.ask(
    `{ orgUnits(realmKey: "${realm}" ${on ? `on: "${on}"` : ""}) { code name${args} parent${args} { code } } }`,
  );
  return units.map(({ code, name, parent }) => `${code}=${name}<${parent?.code ?? ""}`);
}

describe("a date", () => {
  it.each([
    ...[
      "2027-04-01",
      "2027/4/1",
      "2027.04.01",
      "2027年4月1日",
      "２０２７／４／１",
      "R9.4.1",
      "r9/4/1",
      "令和9年4月1日",
      "令和 9 年 4 月 1 日",
    ],
    ...["20270401", "46478", "2027/04/01 0:00:00", "2027-04-01T00:00:00Z", "2027/4/1(木)"],
  ])("written %s is read", (text) => expect(readDate(text)).toBe("2027-04-01"));

  it("is read in earlier eras, and is none where a system writes a placeholder", () => {
    expect(["平成元年4月1日", "S60.4.1", "4/4/2027"].map((text) => readDate(text))).toEqual([
      "1989-04-01",
      "1985-04-01",
      "2027-04-04",
    ]);
    expect(["", "9999/12/31", "0000-00-00", "未定"].map((text) => readDate(text))).toEqual([null, null, null, null]);
  });

  it.each(["2027/2/30", "27/4/1", "4/1", "next April", "2027-04"])("written %s is an error", (text) => {
    expect(() => readDate(text)).toThrow(text);
  });

  it("with the year last is settled by its column or by --date-order, and is otherwise an error with its row", async () => {
    expect([["3/4/2027", "25/4/2027"], ["4/25/2027"], ["4/25/2027", "25/4/2027"]].map(orderShownBy)).toEqual([
      "dmy",
      "mdy",
      undefined,
    ]);
    const file = ["id,name,leaves", "1,Aoi,", "2,Ren,03/04/2027"];
    expect(await errorsOf(load(file))).toMatchObject([
      { row: 3, column: "leaves", message: expect.stringContaining("--date-order") },
    ]);
    await load(file, { dateOrder: "mdy" });
    expect(await isActive("2")).toBe(false);
    await load([...file, "3,Kai,25/04/2027"], { dateOrder: "dmy" });
    expect(await toCome("2")).toEqual([{ at: "2027-04-03T15:00:00.000Z", status: "INACTIVE" }]);
  });
});

describe("units and posts", () => {
  it("come from paths, several to an id, and the same file changes nothing", async () => {
    const file = [
      "社員番号,氏名,組織,役職,旧姓",
      "1,葵,本社/開発部,部長,森",
      "2,蓮,本社 > 開発部 > 一課,,",
      "1,葵,本社／営業部,,森",
      "3,凛,,,",
    ];
    expect(await load(file)).toMatchObject({ created: 3, updated: 0, warnings: [] });
    expect(await tree()).toEqual([
      "本社=本社<",
      "本社/営業部=営業部<本社",
      "本社/開発部=開発部<本社",
      "本社/開発部/一課=一課<本社/開発部",
    ]);
    expect(await postsOf("1")).toEqual(["開発部 部長 primary null..null", "営業部 null also null..null"]);
    const events = await hub.eventCount();
    expect(await load(file)).toMatchObject({ updated: 0, unchanged: 3 });
    expect(await hub.eventCount()).toBe(events);
    expect(await errorsOf(load([...file, "2,別人,本社,,"]))).toMatchObject([{ row: 6 }]);
  });

  it("follow a move, keep the past, and keep a unit with a code through a rename", async () => {
    await load(["id,name,unit,unit code", "1,Aoi,HQ/Dev,D1", "2,Ren,HQ/Dev,D1"]);
    const next = ["id,name,unit,unit code", "1,Aoi,HQ/Product/Engineering,D1", "2,Ren,HQ/Product,P1"];
    expect((await load(next, { dryRun: true })).changes).toMatchObject([
      { field: "unit", from: null, to: "HQ/Product" },
      { field: "unit", from: "HQ/Dev", to: "HQ/Product/Engineering" },
      { row: 3, field: "posts", from: "Engineering", to: "Product" },
    ]);
    expect(await load(next)).toMatchObject({ updated: 1 });
    expect(await tree()).toEqual(["D1=Engineering<P1", "HQ=HQ<", "P1=Product<HQ"]);
    expect(await tree("2027-03-09")).toEqual(["D1=Dev<HQ", "HQ=HQ<"]);
    expect([await postsOf("2", "2027-03-09"), await postsOf("2")]).toEqual([
      ["Dev null primary null..2027-03-09"],
      ["Product null primary 2027-03-10..null"],
    ]);
    expect(await errorsOf(load([...next, "3,Kai,HQ/Other,D1"]))).toMatchObject([
      { row: 4, message: expect.stringContaining("row 2") },
    ]);
  });

  it("leave a clerk's primary post in place, and it ends when the row leaves", async () => {
    const file = (left) => ["id,name,unit,left", `1,Aoi,Dev,${left}`, "2,Ren,Sales,"];
    await load(file(""));
    const { id: unitId } = await hub.ask(`{ orgUnit(realmKey: "${realm}", code: "Sales") { id } }`);
    await hub.mutate("assignOrgPost", { personId: (await row("1", "id")).id, unitId, head: true }, "changed");
    await load(file(""));
    expect(await load(file(""))).toMatchObject({ updated: 0 });
    expect(await postsOf("1")).toEqual(["Sales null primary 2027-03-10..null"]);
    await goTo("2027-03-20");
    await load(file("1"));
    expect(await postsOf("1", "2027-03-19")).toEqual(["Sales null primary 2027-03-10..2027-03-19"]);
    expect(await row("2", "manager { id }")).toEqual({ manager: null });
  });
});

describe("joined and leaves", () => {
  const file = (joined, leaves) => ["id,name,unit,入社日,退職日", `1,Aoi,Dev,${joined},${leaves}`];

  it("keep someone out until their first day, and in through their last", async () => {
    await load(file("2027/4/1", "2027/9/30"));
    expect([await isActive("1"), await postsOf("1"), await postsOf("1", "2027-04-01")]).toEqual([
      false,
      [],
      ["Dev null primary 2027-04-01..2027-09-30"],
    ]);
    expect(await load(file("2027/4/1", "2027/9/30"))).toMatchObject({ updated: 0, warnings: [] });
    const states = [];
    for (const time of ["2027-03-31T23:59:59", "2027-04-01", "2027-09-30T23:59:59", "2027-10-01"]) {
      await goTo(time);
      states.push(await isActive("1"));
      expect(await load(file("2027/4/1", "2027/9/30"))).toMatchObject({ updated: 0 });
    }
    expect([states, await toCome("1")]).toEqual([[false, true, true, false], []]);
  });

  it("move or cancel their change when a later file changes or clears them", async () => {
    await load(file("2027/4/1", "2027/9/30"));
    await load(file("2027/5/1", "2027/8/31"));
    expect(await toCome("1")).toEqual([
      { at: "2027-04-30T15:00:00.000Z", status: "ACTIVE" },
      { at: "2027-08-31T15:00:00.000Z", status: "INACTIVE" },
    ]);
    expect(await postsOf("1", "2027-05-01")).toEqual(["Dev null primary 2027-05-01..2027-08-31"]);
    await load(file("", ""));
    expect([await isActive("1"), await toCome("1"), await postsOf("1")]).toEqual([
      true,
      [],
      ["Dev null primary 2027-03-10..null"],
    ]);
  });

  it("make a row whose day has passed a leaver, unless it is from before they were hired again", async () => {
    await load(file("2020/4/1", ""));
    await load(file("2020/4/1", "2027/2/28"));
    expect([await isActive("1"), await postsOf("1", "2027-02-28")]).toEqual([
      false,
      ["Dev null primary 2020-04-01..2027-02-28"],
    ]);
    await load(file("2027/4/1", "2027/2/28"));
    await goTo("2027-04-01");
    expect([await isActive("1"), await postsOf("1")]).toEqual([true, ["Dev null primary 2027-04-01..null"]]);
  });

  it("promote a customer on the day and no sooner, and lift no block", async () => {
    const [customer, blocked] = [link("email", `${source}@example.jp`), `blocked-${source}@example.jp`];
    const { id } = await hub.register({ realm: "village-b", links: [customer] });
    await load([
      "id,name,email,login,joined",
      `1,Aoi,${customer.externalId},aoi,2027/4/1`,
      `2,Ren,${blocked},ren,2027/4/1`,
    ]);
    await hub.mutate("changeStatus", { personId: (await row("2", "id")).id, status: "BLOCKED" });
    const standing = () => row("1", "id active realm { key } services { serviceUid }");
    expect(await row("2", "servicesToRevoke { service }")).toEqual({ servicesToRevoke: [] });
    expect(await standing()).toEqual({ id, active: true, realm: { key: "village-b" }, services: [] });
    await goTo("2027-04-01");
    expect(await standing()).toEqual({ id, active: true, realm: { key: realm }, services: [{ serviceUid: "aoi" }] });
    expect(await row("2", "status")).toEqual({ status: "BLOCKED" });
  });

  it("end one job, and not a person who has another", async () => {
    const email = `${source}@example.jp`;
    await load(["id,email,leaves", `1,${email},2027/3/31`], { map: ["name="] });
    await load(["id,email,left", `1,${email},`], { source: `${source}-other`, independent: true });
    await goTo("2027-04-01");
    expect([await isActive("1"), await toCome("1")]).toEqual([true, []]);
  });
});

describe("--effective", () => {
  const MARCH = ["id,name,unit,unit code", "1,Aoi,Dev,D", "2,Ren,Dev,D", "3,Kai,Dev,D"];
  const APRIL = ["id,name,unit,unit code", "1,Aoi Mori,Product,D", "2,Ren,Sales,S", "4,Rin,Sales,S"];
  const everyone = () =>
    Promise.all(
      ["1", "2", "3"].map(async (id) => [
        await row(id, "displayName active"),
        (await postsOf(id)).map((post) => post.split(" ")[0]),
      ]),
    );

  it("shows nothing until its day, outlasts the nightly file, and then holds", async () => {
    await load(MARCH);
    const before = [await everyone(), await tree()];
    expect(await load(APRIL, { effective: "2027-04-01", complete: true })).toMatchObject({
      created: 1,
      updated: 2,
      missing: 1,
    });
    expect(await load(MARCH, { complete: true })).toMatchObject({ created: 0, updated: 0, missing: 0 });
    await goTo("2027-03-31T23:59:59");
    expect([await everyone(), await tree()]).toEqual(before);
    expect([await isActive("4"), await postsOf("4")]).toEqual([false, []]);
    expect(await tree("2027-04-01")).toEqual(["D=Product<", "S=Sales<"]);
    expect(await postsOf("2", "2027-04-01")).toEqual(["Sales null primary 2027-04-01..null"]);

    await goTo("2027-04-01");
    expect(await everyone()).toEqual([
      [{ displayName: "Aoi Mori", active: true }, ["Product"]],
      [{ displayName: "Ren", active: true }, ["Sales"]],
      [{ displayName: "Kai", active: false }, []],
    ]);
    expect(await isActive("4")).toBe(true);
    expect(await load(APRIL, { complete: true })).toMatchObject({ created: 0, updated: 0, missing: 0 });
  });

  it("is replaced by a corrected list for the same day", async () => {
    await load(MARCH);
    await load(APRIL, { effective: "2027-04-01", complete: true });
    await load(MARCH, { effective: "2027-04-01", complete: true });
    await goTo("2027-04-01");
    expect(await everyone()).toEqual(
      ["Aoi", "Ren", "Kai"].map((displayName) => [{ displayName, active: true }, ["Dev"]]),
    );
    expect([await isActive("4"), await postsOf("4")]).toEqual([false, []]);
  });

  it("brings back nobody who has left since it was loaded", async () => {
    await load(["id,name,left", "1,Aoi,", "2,Ren,"]);
    await load(["id,name,left", "1,Aoi Mori,", "2,Ren Mori,"], { effective: "2027-04-01" });
    await load(["id,name,left", "1,Aoi,1"], { complete: true });
    await goTo("2027-04-01");
    expect([await row("1", "displayName active"), await isActive("2")]).toEqual([
      { displayName: "Aoi Mori", active: false },
      false,
    ]);
  });

  it("is braked when it is loaded", async () => {
    await load(["id,name", ...Array.from({ length: 12 }, (_, n) => `${n + 1},Person ${n}`)]);
    const errors = await errorsOf(load(["id,name", "1,Person 0"], { effective: "2027-04-01", complete: true }));
    expect([errors[0].message, await toCome("2")]).toEqual([expect.stringContaining("--force"), []]);
  });

  it("is braked also where it only gives many people a last day, or an earlier one", async () => {
    const leaving = (day, flags) =>
      load(["id,name,leaves", ...Array.from({ length: 12 }, (_, n) => `${n + 1},Person ${n},${day}`)], {
        strict: true,
        ...flags,
      });
    const codes = async (day) => (await errorsOf(leaving(day))).map(({ code }) => code);
    expect(await codes("2027-09-30")).toEqual([]);
    expect(await codes("2028-03-31")).toEqual([]);
    expect(await codes("2027-03-10")).toEqual(["BRAKE"]);
    expect(await codes("")).toEqual([]);
    expect([await codes("2027-03-31"), await toCome("1")]).toEqual([["BRAKE"], []]);
    await leaving("2027-03-31", { force: true });
    expect([await codes("2027-03-31"), (await toCome("1")).length]).toEqual([[], 1]);
  });

  slow("takes a day as people type it", async () => {
    await load(MARCH);
    const importing = (day) => hub.cli("import", join(hub.home, "staff.csv"), "--source", source, "--effective", day);
    expect((await importing("2099年4月1日")).stdout).toContain("As of 2099-04-01: 0 created");
    expect(await importing("03/04/2099")).toMatchObject({ code: 1, stderr: expect.stringContaining("ambiguous") });
  });
});
