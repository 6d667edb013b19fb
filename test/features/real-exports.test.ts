// Lists as real systems export them, from the file to the person. All of the data is invented.
import { utils, write } from "@e965/xlsx";
import { describe, expect, test } from "vitest";
import { readDate } from "../../src/features/import/date-cells.js";
import { importFile } from "../../src/features/import/import.js";
import { link } from "../support/client.js";
import { useLists } from "../support/lists.js";

const { hub, own, row, idOf, load, goTo, posts } = useLists();
const statusOf = async (id) => (await row("hr", id, "status")).status;
const refusal = (lines, flags) =>
  load("hr", lines, flags).then(
    () => "",
    ({ errors }) => errors.map(({ message }) => message).join(" "),
  );

/** The options that a stretch of a message names, as an import takes them. */
function optionsIn(advice) {
  const flags = {};
  for (const [, name, quoted, bare] of advice.matchAll(/--([a-z-]+)(?: "([^"]*)"| (\w+=(?=[\s.,])|[dmy]{3}))?/g)) {
    const key = name.replace(/^no-/, "").replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
    const value = quoted ?? bare ?? !name.startsWith("no-");
    flags[key] = ["map", "leftWhen", "activeWhen", "ignore", "samePerson", "newPerson"].includes(key)
      ? [...(flags[key] ?? []), value]
      : value;
  }
  return flags;
}

test.each([
  ["employee_id,name,hire_date,term_date", "2019-04-15,2024-05-31", "INACTIVE"],
  ["ID,Full Name,Relieving Date", "2024-05-31", "INACTIVE"],
  ["ID,Full Name,Date of Joining", "2027-05-01", "INACTIVE"],
  ["ID,氏名,契約終了日", "2026/9/30", "INACTIVE"],
  ["Employee Number,Name,Activated", "FALSE", "INACTIVE"],
  ["Employee ID,Name,Hire Date,Rehire Date,Termination Date", "03/16/2015,10/23/2023,03/29/2019", "ACTIVE"],
  ["ID,Name,Hire Date,Termination Date", "04/15/19,1/1/1900", "ACTIVE"],
])("under %s, %s is %s", async (header, cells, status) => {
  await load("hr", [header, `E1,Ole Brandt,${cells}`]);
  expect(await statusOf("E1")).toBe(status);
});

describe("a date", () => {
  test.each([
    "15-Apr-2019",
    "15 April 2019",
    "Apr 15, 2019",
    "Monday, April 15th 2019",
    "15APR2019",
    "15-APR-19",
    "2019-04-15T00:00:00+09:00",
    "2019-04-14T15:00:00Z",
    "2019-04-15 23:10:00.000",
    "43570.375",
    "2019년 4월 15일",
  ])("written %s is read", (text) => expect(readDate(text, { timeZone: "Asia/Tokyo" })).toBe("2019-04-15"));

  test.each([
    "1/1/1900",
    "1900-01-01 00:00:00.000",
    "9999-01-01",
    "31-DEC-4712",
    "1753-01-01",
    "1970-01-01",
    "12/31/9999",
    "2999/12/31",
  ])("written %s is none", (text) => expect(readDate(text, { order: "dmy" })).toBeNull());

  test("with a short year goes by the order", () =>
    expect(["dmy", "mdy", "ymd"].map((order) => readDate("03/04/19", { order }))).toEqual([
      "2019-04-03",
      "2019-03-04",
      "2003-04-19",
    ]));

  test.each([false, true])("in a workbook is the day that Excel shows (1904: %s)", async (date1904) => {
    const sheet = utils.aoa_to_sheet([
      ["ID", "Name", "Last day"],
      ["E1", "Ole"],
    ]);
    Object.assign(sheet, { C2: { t: "n", v: 46843.75 - (date1904 ? 1462 : 0), z: "yyyy-mm-dd hh:mm" } });
    const book = { ...utils.book_new(sheet), Workbook: { WBProps: { date1904 } } };
    await importFile(hub.acting("import"), write(book, { type: "buffer", bookType: "xlsx" }), {
      source: own("hr"),
      realm: own("firm"),
      bond: "internal",
    });
    expect(await row("hr", "E1", "scheduledChanges { at }")).toEqual({
      scheduledChanges: [{ at: "2028-03-31T15:00:00.000Z" }],
    });
  });
});

describe("advice, when followed, gives the right result", () => {
  const cases = [
    [
      "a last day",
      ["ID,Name,Start Date,End Date", "E1,Ole,2019-04-15,2027-07-20", "E2,Nina,2019-04-15,2026-01-31"],
      /To read one: (.*)\. To leave/,
    ],
    ["a first day", ["ID,Name,Onboarded", "E1,Ole,2019-04-15", "E2,Nina,2027-07-01"], /To read one: (.*)\. To leave/],
    ["a yes for a leaver", ["ID,Name,Gone", "E1,Ole,", "E2,Nina,Y"], /To read one: (.*) if a yes has left/],
    [
      "a yes for being at work",
      ["ID,Name,Still here", "E1,Ole,TRUE", "E2,Nina,FALSE"],
      /left, or (.*) if a yes is at work/,
    ],
    ["a word for leaving", ["ID,Name,Remarks", "E1,Ole,", "E2,Nina,resigned"], /To read one: (.*)\. To leave/],
    [
      "a leave of absence",
      ["ID,Name,Status,Leave date,Return date", "E1,Ole,On leave,2026-11-01,2027-04-01", "E2,Nina,Left,,"],
      /To leave them: (.*)/,
    ],
    [
      "a day that is no last day",
      ["ID,Name,Status,Leave date", "E1,Ole,On leave,2026-11-01", "E2,Nina,Left,"],
      /or give (.*) if/,
    ],
    ["an unknown word", ["ID,Name,Status", "E1,Ole,Active", "E2,Nina,Alumna"], /Give (.*) or/],
    ["the order of a date", ["ID,Name,Last day", "E1,Ole,01/04/2027", "E2,Nina,01/02/2027"], /Give (--date-order dmy)/],
    ["a slash", ["ID,Name,Unit,Left", "E1,Ole,IT/IS,", "E2,Nina,Sales,1"], /Give (.*) for a name/],
    ["no names", ["ID,Left,Who", "E1,,Ole", "E2,1,Nina"], /If that is right, give (.*)/],
  ];
  test.each(cases)("for %s", async (_, lines, advice) => {
    const flags = optionsIn(`${advice.exec(await refusal(lines))[1]} `);
    expect(await refusal(lines, flags)).toBe("");
    expect([await statusOf("E1"), await statusOf("E2"), await refusal(lines)]).toEqual(["ACTIVE", "INACTIVE", ""]);
  });
});

describe("posts", () => {
  const all = async (id) =>
    (await row("hr", id, "posts { title primary unit { name parent { name } } }")).posts.map(
      ({ title, primary, unit }) =>
        [unit.parent && `${unit.parent.name}>`, unit.name, title && `:${title}`, primary ? "*" : ""].join(""),
    );

  test.each([
    [
      ["社員番号,氏名,部署1 部署,役職1 役職,部署2 部署,役職2 役職", "E1,北村 結衣,開発部,部長,営業部,"],
      ["開発部:部長*", "営業部"],
    ],
    [["employee_id,name,department,sub-department", "E1,Nina,Treasury,Tax"], ["Treasury>Tax*"]],
    [
      ["id,name,Level 1,Level 2,Level 3", "E1,Nina,Treasury,Tax,"],
      ["Treasury>Tax*"],
      { map: ["unit=Level 1", "unit=Level 2", "unit=Level 3"] },
    ],
    [
      ["id,name,dept,from_date,to_date", "E1,Nina,Sales,2019-01-01,2024-03-31", "E1,Nina,Dev,2024-04-01,9999-01-01"],
      ["Dev*"],
    ],
    [
      ["社員番号,氏名,所属,主務兼務区分", "E1,結衣,営業部,兼務", "E1,結衣,開発部,主務"],
      ["開発部*", "営業部"],
    ],
    [
      ["id,name,unit,title", "E1,結衣,開発本部/基盤部;管理本部/購買室,部長;室長"],
      ["開発本部>基盤部:部長*", "管理本部>購買室:室長"],
    ],
    [["id,name,unit,Title", "E1,Nina,Dev,Ms."], ["Dev*"]],
    [["id,name,unit", "E1,Nina,IT/IS", "E2,Ole,Sales"], ["IT/IS*"], { unitPaths: false }],
  ])("of %j are %j", async (lines, expected, flags = {}) => {
    await load("hr", lines, flags);
    expect(await all("E1")).toEqual(expected);
    expect(await load("hr", lines)).toMatchObject({ updated: 0 });
  });

  test("with their own periods change on the day, unless that is called off", async () => {
    const lines = (id) => [`${id},Nina ${id},Sales,2019-01-01,2027-03-31`, `${id},Nina ${id},Dev,2027-04-01,`];
    await load("hr", ["id,name,dept,from_date,to_date", ...lines("E1"), ...lines("E2")]);
    expect(await row("hr", "E1", "posts { from to }")).toEqual({ posts: [{ from: "2019-01-01", to: "2027-03-31" }] });
    await hub.mutate(
      "cancelPersonChange",
      (await row("hr", "E2", "scheduledChanges { id }")).scheduledChanges[0],
      "changed",
    );
    await goTo("2027-04-01");
    expect([await posts("hr", "E1"), await posts("hr", "E2")]).toEqual([["Dev"], ["Sales"]]);
  });

  test("of a company with a slash in its name are a question", async () =>
    expect(await refusal(["id,name,organization", "E1,Nina,A/B Testing Inc."])).toContain("--no-unit-paths"));
});

describe("identifiers and names", () => {
  test("Salesforce's contact has its id, and no login", async () => {
    await load("crm", ["Contact ID,Account Name,Name,Email", "003A,Acme,Nina Okafor,sip:nina@"]);
    expect(await row("crm", "003A", "services { service } emails")).toEqual({
      services: [],
      emails: [expect.stringMatching(/^nina@/)],
    });
  });

  test("an id that went through a spreadsheet is the same person, or an error", async () => {
    await load("hr", ["id,name", "1001,Nina"]);
    const id = await idOf("hr", 1001);
    expect([(await load("hr", ["id,name", "1001.0,Nina"])).unchanged, await idOf("hr", 1001)]).toEqual([1, id]);
    expect(await refusal(["id,name", '"1,001",Nina'])).toContain('was imported as "1001"');
  });

  test("a middle name and a suffix are part of the name", async () => {
    await load("hr", ["id,First name,Middle name,Last name,Suffix", "E1,Tom,A.,Vega,Jr.", "E2,Tom,,Vega,"]);
    expect([await row("hr", "E1", "displayName"), await row("hr", "E2", "displayName")]).toEqual([
      { displayName: "Tom A. Vega Jr." },
      { displayName: "Tom Vega" },
    ]);
  });

  test.each([
    ["whatsapp", "0014155550151", "14155550151"],
    ["phone", "'+14155550156", "+14155550156"],
    ["phone", "00442079460958", "+442079460958"],
  ])("%s %s is %s", async (provider, typed, normal) =>
    expect((await hub.register({ links: [link(provider, typed)] })).links).toMatchObject([{ externalId: normal }]),
  );

  test.each([
    ["علی کریمی", "كريمي"],
    ["أحمد إبراهيم", "احمد"],
    ["مُحَمَّد سالم", "محمد"],
    ["김서연", "김서여"],
    ["박지은", "박징"],
    ["Κώστας Λάμπρου", "ΚΩΣ"],
    ["דָּוִד כֹּהֵן", "דוד כהן"],
    ["金子 みすゞ", "みすず"],
  ])("%s is found by %s", async (displayName, text) => {
    const { id } = await hub.register({ displayName });
    expect(await hub.ask("query($text: String!) { findPeople(text: $text) { id } }", { text })).toEqual([{ id }]);
    expect(
      await hub.ask("query($text: String!) { persons(filter: { text: $text }) { nodes { id } } }", { text }),
    ).toEqual({ nodes: [{ id }] });
  });

  test.each([
    ["金子 ちゞ", "金子 ちぢ"],
    ["مُصْطَفَى كمال", "مصطفی کمال"],
  ])("%s and %s are suggested as a pair", async (...names) => {
    const ids = [];
    for (const displayName of names) ids.push((await hub.register({ displayName })).id);
    expect(
      JSON.stringify(await hub.ask(`{ duplicateCandidates(personId: "${ids[0]}") { nodes { persons { id } } } }`)),
    ).toContain(ids[1]);
  });
});
