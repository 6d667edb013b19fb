import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { finishMigration } from "../../src/features/upgrade/steps.js";
import { link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub({ samples: true });
const FIND = `query ($text: String!, $first: Int! = 10, $includeInactive: Boolean! = false) {
  findPeople(text: $text, first: $first, includeInactive: $includeInactive) { displayName } }`;
const LIST = "query ($text: String) { persons(filter: { text: $text }) { totalCount nodes { displayName } } }";
const found = async (text, more = {}, as = hub) =>
  (await as.ask(FIND, { text, ...more })).map((one) => one.displayName);
async function listed(text, as = hub) {
  const { totalCount, nodes } = await as.ask(LIST, { text });
  expect(totalCount).toBe(nodes.length);
  return nodes.map((one) => one.displayName);
}
const formerNames = async (id, as = hub) =>
  (await as.ask("query ($id: ID!) { person(id: $id) { formerNames } }", { id })).formerNames;
const rename = (personId, displayName, as = hub) => as.mutate("updateProfile", { personId, displayName });

beforeAll(async () => {
  for (const [displayName, nameReading] of [
    ["小山田 圭", "おやまだ けい"],
    ["山田川 一", "やまだがわ はじめ"],
    ["山田 太郎", "ヤマダ タロウ"],
    ["髙橋健", "たかはしけん"],
    ["大野 智", "おおの さとし"],
    ["岡田 海", "おかだ かい"],
    ["Yuko Satoh", null],
    ["佐々木(原口) 蓮", null],
  ])
    await hub.register({ displayName, nameReading });
});

it.each([
  ["髙橋健", ["高橋", "takahashi", "Takahasi", "ken takahashi", "健", "takahash"]],
  [
    "山田 太郎",
    ["taro yamada", "Yamada Taro", "YAMADA, Tarou", "山田太郎", "太郎 山田", "yam tar", "山田 taro", "太郎"],
  ],
  ["大野 智", ["Ohno", "Oono", "おお", "ōno satoshi"]],
  ["Yuko Satoh", ["さとう ゆうこ", "satou yuuko", "ユウコ"]],
  ["佐々木(原口) 蓮", ["佐佐木", "佐々木蓮", "原口蓮"]],
])("finds %s, in the picker and in the list", async (name, texts) => {
  for (const text of texts) expect([text, await found(text), await listed(text)]).toEqual([text, [name], [name]]);
});

it.each(["山田", "やまだ", "yamada"])("ranks a whole word, then a prefix, then a middle, for %s", async (text) => {
  expect(await found(text)).toEqual(["山田 太郎", "山田川 一", "小山田 圭"]);
  expect(await found(text, { first: 1 })).toEqual(["山田 太郎"]);
});

it("puts the exact name first among many that start with it, however it is typed", async () => {
  await Promise.all([..."一二三四五六七八"].map((last) => hub.register({ displayName: `近藤 誠${last}` })));
  for (const displayName of ["Liam Ash", "Wei Li", "近藤 誠"]) await hub.register({ displayName });
  await hub.register({ displayName: "大石 蘭", nameReading: "おおいし らん" });
  for (const [name, texts] of Object.entries({
    "近藤 誠": ["近藤誠", "誠近藤", "近藤 誠さん"],
    "Wei Li": ["li"],
    "大石 蘭": ["Ohishi", "おおいs", "ranoishi"],
  }))
    for (const text of texts) expect([text, await found(text, { first: 1 })]).toEqual([text, [name]]);
});

it("keeps no former name of a correction", async () => {
  const { id: personId } = await hub.register({ displayName: "Wrongly Named" });
  await hub.mutate("updateProfile", { personId, displayName: "Rightly Named", correction: true });
  expect([await formerNames(personId), await found("wrongly"), await found("rightly")]).toEqual([
    [],
    [],
    ["Rightly Named"],
  ]);
});

it("keeps a staff list's maiden name, and its person, in the staff's zone when its row's record is parted from them", async () => {
  const visitor = await hub.register({ displayName: "Vic", links: [link("email", "vic@example.jp")] });
  await hub.merge(visitor.id, (await hub.register({ realm: "village-c", bond: "internal" })).id);
  const file = join(hub.home, "parted.csv");
  writeFileSync(file, "id,name,email,former_name\n1,Vic,vic@example.jp,Hidden\n");
  await importFile(hub.acting("import"), file, { source: "other", realm: "village-c", bond: "internal" });
  await hub.mutate("unmergePerson", { personId: visitor.id }, "changed");
  const outsider = await hub.as(["identity:names"], "external");
  expect([await formerNames(visitor.id), await outsider.person(visitor.id, "id")]).toEqual([["Hidden"], null]);
});

it.each(["", " ", "%", "_", "\\", "・", "あい 海 x"])("finds nobody for %j", async (text) => {
  expect(await found(text)).toEqual([]);
});

it("leaves out whoever is not active unless asked, and gives a merged person once", async () => {
  const [kept, merged] = [
    await hub.register({ displayName: "Ida Quist" }),
    await hub.register({ displayName: "I. Quist" }),
  ];
  await hub.merge(kept.id, merged.id);
  expect(await found("quist")).toEqual(["Ida Quist"]);
  await hub.mutate("changeStatus", { personId: kept.id, status: "BLOCKED" });
  expect(await found("quist")).toEqual([]);
  expect(await found("quist", { includeInactive: true })).toEqual(["Ida Quist"]);
});

it("keeps a name on a rename, ranks it below a present one, and erases it", async () => {
  const { id } = await hub.register({ displayName: "原田 葵" });
  for (const name of ["原田葵", "森川 葵", "森川　葵"]) await rename(id, name);
  await hub.register({ displayName: "原田 隼" });
  expect(await formerNames(id)).toEqual(["原田葵", "原田 葵"]);
  expect(await found("原田")).toEqual(["原田 隼", "森川　葵"]);
  expect(await listed("原田 葵")).toEqual(["森川　葵"]);
  await hub.mutate("erasePerson", { personId: id });
  expect([await formerNames(id), await found("葵", { includeInactive: true })]).toEqual([[], []]);
});

it("finds someone by a staff list's maiden name", async () => {
  const file = join(hub.home, "staff.csv");
  writeFileSync(file, "社員番号,氏名,旧姓\n1,北村 結,南雲\n");
  for (const _ of [1, 2])
    await importFile(hub.acting("import"), file, { source: "hr", realm: "village-c", bond: "internal" });
  expect([await found("南雲"), await found("南雲結")]).toEqual([["北村 結"], ["北村 結"]]);
  expect(await formerNames((await hub.byLink("hr", "1")).id)).toEqual(["南雲"]);
});

it("finds people by the wiki's name for them, in the hub or not, if the caller sees the directory", async () => {
  const page = (id, name) => `---\nperson_id: ${id}\ndisplay_name: ${name}\nchannel_handles:\n  line: U-${id}\n---\n`;
  writeFileSync(join(hub.wiki, "a.md"), page("a", "Wiktor Alm"));
  writeFileSync(join(hub.wiki, "b.md"), page("b", "Wiktor Berg"));
  await expect.poll(() => found("wiktor")).toEqual(["Wiktor Alm", "Wiktor Berg"]);
  await hub.register({ links: [link("line", "U-a")] });
  expect([await found("wiktor"), await listed("wiktor")]).toEqual([["Wiktor Alm", "Wiktor Berg"], ["Wiktor Alm"]]);
  const outsider = await hub.as(["identity:list"], "external");
  expect([await found("wiktor", {}, outsider), await listed("wiktor", outsider)]).toEqual([[], []]);
});

it("matches an identifier only for identity:list", async () => {
  await hub.register({ displayName: "Mail Owner", links: [link("email", "secret@example.jp")] });
  expect(await found("Secret@Example.jp", {}, await hub.as(["identity:list"]))).toEqual(["Mail Owner"]);
  const picker = await hub.as(["identity:names"]);
  expect([await found("secret@example.jp", {}, picker), await found("owner", {}, picker)]).toEqual([
    [],
    ["Mail Owner"],
  ]);
});

it("shows an external caller no name that was used only in the internal zone", async () => {
  const outsider = await hub.as(["identity:list"], "external");
  const { id } = await hub.register({ displayName: "Zed Outer" });
  await hub.mutate("moveRealm", { personId: id, realmKey: "village-c" });
  expect(await found("zed", {}, outsider)).toEqual([]);
  for (const name of ["Zed Inner", "Zed Last"]) await rename(id, name);
  await hub.mutate("moveRealm", { personId: id, realmKey: "village-a" });
  expect([await found("inner", {}, outsider), await listed("inner", outsider)]).toEqual([[], []]);
  expect([await found("zed last", {}, outsider), await formerNames(id, outsider)]).toEqual([
    ["Zed Last"],
    ["Zed Outer"],
  ]);
  expect(await formerNames(id)).toEqual(["Zed Inner", "Zed Outer"]);
});

it("lets a village find only its own people, by the names that it has had for them", async () => {
  const [a, b] = await Promise.all(
    ["village-a", "village-b"].map((key) =>
      hub.as(["identity:write", "identity:list"], "external", { realmKeys: [key] }),
    ),
  );
  const links = [link("line", "U-vera")];
  const { id } = await b.register({ realm: "village-b", displayName: "Vera Bee", links });
  await rename(id, "Vera Bay", b);
  expect(await found("vera", {}, a)).toEqual([]);
  await a.register({ realm: "village-a", displayName: "Vee Ay", links });
  for (const search of [(text, as) => found(text, {}, as), listed]) {
    expect([await search("vera", a), await search("vee", a)]).toEqual([[], ["Vee Ay"]]);
    expect([await search("bee", b), await search("vee", b)]).toEqual([["Vera Bay"], []]);
  }
  expect([await formerNames(id, a), await formerNames(id, b)]).toEqual([[], ["Vera Bee"]]);
});

it("indexes the names that a migration left, before it serves", async () => {
  await hub.owner.sql.query("update identity.person_name set spellings = null");
  expect(await found("Ohno")).toEqual([]);
  await hub.owner.sql.query("insert into identity.upgrade_step values ('names')");
  await finishMigration(hub.acting("migrate"));
  expect([await found("Ohno"), await found("vera bee")]).toEqual([["大野 智"], ["Vera Bay"]]);
});
