import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { readOptions } from "../../src/features/import/read-options.js";
import { readStaffList } from "../../src/features/import/staff-list.js";
import { limits } from "../../src/kernel/limits.js";

const folder = mkdtempSync(join(tmpdir(), "import-"));
afterAll(() => rmSync(folder, { recursive: true }));
const path = join(folder, "staff");
const sample = readFileSync("examples/staff.csv", "utf8");
const values = ({ rows }) =>
  rows.map(({ row, posts, ...rest }) => ({ ...rest, units: posts?.map(({ path }) => path) }));
const clean = values(await readStaffList("examples/staff.csv"));

async function read(content, options = {}) {
  writeFileSync(path, content);
  return readStaffList(path, readOptions(options));
}
const errorsOf = (content, options = {}) =>
  read(content, options).then(
    () => [],
    (error) => error.errors,
  );

test("takes the usual columns and no others", () => {
  expect(clean).toHaveLength(12);
  expect(clean[1]).toEqual({
    id: "0002",
    name: "髙木　蓮",
    reading: "たかぎ　れん",
    email: "ren.takagi@example.jp",
    login: "ren.takagi",
    left: false,
    attributes: { on_leave: null },
    units: [expect.any(Array)],
  });
  expect(clean[0].units).toEqual([["企画部"]]);
  expect(clean.filter((row) => row.left).map((row) => row.id)).toEqual(["0012"]);
});

describe("encodings", () => {
  const name = "髙﨑① José 𠮷😀";
  const text = `id,name\n1,${name}\n`;
  test.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
    ["UTF-16LE with no mark", Buffer.from(text, "utf16le")],
  ])("%s", async (_, bytes) => expect((await read(bytes)).rows[0].name).toBe(name));

  test("CP932, with its vendor characters", async () => {
    expect(values(await readStaffList("examples/staff-cp932.csv"))).toEqual(clean);
    const bytes = Buffer.concat([Buffer.from("id,name\n1,"), Buffer.from("fbfcfab18740", "hex")]);
    expect((await read(bytes)).rows[0].name).toBe("髙﨑①");
  });

  test("--encoding decides, and must be a known one", async () => {
    const bytes = Buffer.from("id,name\n1,Renée\n", "latin1");
    expect((await read(bytes, { encoding: "Latin-1" })).rows[0].name).toBe("Renée");
    expect((await errorsOf(bytes, { encoding: "utf-9" }))[0].message).toContain("--encoding takes");
  });
});

test.each([
  ["tabs", sample.replaceAll(",", "\t")],
  ["semicolons after a sep line", `sep=;\n${sample.replaceAll(",", ";")}`],
  ["a title", `社員名簿 "最新",,\n\nID\n${sample}`],
  ["blank rows and mixed line ends", sample.replaceAll("\n", "\r\n,,,\n\r")],
  ["stray spaces", sample.replaceAll(",", " ,　")],
  ["quotes and spaces", sample.replace(/[^,\n]+/g, ' "$&" ')],
  ["quotes and tabs", sample.replace(/[^,\n]+/g, '"$&"').replaceAll(",", "\t")],
  ["ids as formulas", sample.replace(/^\d+/gm, '="$&"')],
  ["other headers", sample.replace(/.*/, "Employee_No.,Suspended,FULL NAME,ﾌﾘｶﾞﾅ,Login ID,Password,E-mail,Department")],
  ["two exports in one, and a total", `${sample}${sample}合計,12\n`],
])("%s read like a clean file", async (_, text) => expect(values(await read(text))).toEqual(clean));

test("a name in two columns, two flags, and --map", async () => {
  const text = "No,姓,名,メール,削除フラグ,使用停止フラグ\n7,森川,葵,a@example.jp,,1\n";
  expect((await read(text, { map: ["id=no", "email="] })).rows).toEqual([
    {
      row: 2,
      id: "7",
      name: "森川 葵",
      familyName: "森川",
      givenName: "葵",
      left: true,
      attributes: { on_leave: null },
    },
  ]);
});

test.each([
  ["id,name\n1,A\n\n0,B", 4, "id", "placeholder"],
  ["id,name\n,A", 2, "id", "blank"],
  ["id,name\n1.23457E+11,A", 2, "id", "rounded"],
  ["id,name\n1,A\n1,B", 3, "id", "also in row 2"],
  ["id,Mail\n1,nobody", 2, "Mail", "not one email"],
  ["id,left\n1,maybe", 2, "left", "not a flag"],
  [`id,name\n1,${"x".repeat(201)}`, 2, "name", "200"],
  ["id,name\n1,Ito, Ken", 2, null, "this row 3"],
  ["id,name,login,password\n1,ken,secret", 2, null, "this row 3"],
  ["id,password,login,team\n1,a,ann,\n2,top,secret,bo,", 3, null, "this row 5"],
  ['id,name,password\n1,A,a\n2,B,"secret\n3,C,b', 3, null, "quotation mark"],
  ["ID,社員番号,name\n1,2,A", 1, null, "--map id="],
  ["code,name\n1,A", 1, null, "--map id="],
  ["id,who\n1,A", 1, null, "Only the id"],
  ["1,secret,active", null, null, "No header"],
  ["1,secret", null, null, "No header"],
  ["", null, null, "empty"],
])("%j is refused with its place", async (text, row, column, cause) => {
  const errors = await errorsOf(text);
  expect(errors).toMatchObject([{ row, column, message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(errors)).not.toContain("secret");
});

test.each([
  ["Employee #,First Name [Required],Last Name [Required]\n7,Ann,Lee", { name: "Ann Lee" }],
  ["User ID,Surname,Name\n7,Lee,Ann", { name: "Ann Lee" }],
  ["ID,Name,Last name,First name\n7,Annie Lee,Lee,Ann", { name: "Annie Lee" }],
  ["ID,Display name,Surname,Given name\n7,Annie,Lee,Ann", { name: "Annie" }],
  ["社員番号,姓,名前,ユーザーID\n7,森川,葵,aoi", { name: "森川 葵", login: "aoi" }],
  [
    "ID,氏名(姓),氏名(名),姓（ヨミガナ）,名（ヨミガナ）\n7,森川,葵,モリ,アオイ",
    { name: "森川 葵", reading: "モリ アオイ" },
  ],
  [
    "ID,氏名,カナ,メールアドレス1,メールアドレス2\n7,森川,NULL,a@x.jp,b@x.jp",
    { name: "森川", reading: null, email: "a@x.jp" },
  ],
  ["ID,氏名,備考\r\n7,森川,a\u0001b\r\n\u001a", { name: "森川" }],
])("%j is understood", async (text, fields) => {
  const { rows, warnings } = await read(text);
  expect([rows, warnings]).toMatchObject([[{ row: 2, id: "7", ...fields }], []]);
});

test.each([
  ["退職者", ["✔️", "済", "×", ""], [true, true, false, false], []],
  ["Status", ["Terminated", "Active", "On leave", "Intern", "Intern"], [true, false, false, undefined, undefined], [5]],
  ["在籍状況", ["退職済", "在職中", "休職中", "1"], [true, false, false, undefined], [5]],
  ["Enabled", ["False", "True", ""], [true, false, undefined], [4]],
])("the column %s tells who has left", async (header, cells, left, warnedRows) => {
  const { rows, warnings } = await read(`id,${header}\n${cells.map((cell, at) => `${at + 1},${cell}`).join("\n")}`, {
    strict: false,
  });
  expect([rows.map((row) => row.left), warnings.map(({ row }) => row)]).toEqual([left, warnedRows]);
});

test("a mapped column of those who are active keeps its sense, and a mapped status takes 1 for a leaver", async () => {
  const text = "id,Active,状態\n1,yes,1";
  for (const [header, left] of Object.entries({ Active: false, 状態: true }))
    expect(
      (await read(text, { map: [`left=${header}`], ignore: ["Active", "状態"].filter((one) => one !== header) }))
        .rows[0].left,
    ).toBe(left);
});

test.each([
  ["id,name\n1,?田", 2, "UTF-8"],
  [Buffer.from("id,name\n1,Renée Dupont", "latin1"), 2, "--encoding"],
])("%s is read with a warning", async (content, row, cause) => {
  expect((await read(content)).warnings).toMatchObject([{ row, message: expect.stringContaining(cause) }]);
});

test("headings and notes between the rows are not people", async () => {
  const { rows, warnings } = await read(
    "ID,氏名,組織\n【営業部】,,\n1,森川,\nE2,,\nSales,,\n,,※4月1日現在\n計 2名,,\n",
  );
  expect(rows.map(({ id }) => id)).toEqual(["1", "E2"]);
  expect(warnings.map(({ row }) => row)).toEqual([2, 5, 6, 7]);
});

test("a password column cannot be mapped", async () => {
  expect((await errorsOf(sample, { map: ["login=パスワード"] }))[0].message).toContain("never imported");
});

test("a file past the limit is refused", async () => {
  writeFileSync(path, "");
  truncateSync(path, limits.importFileBytes + 1);
  await expect(readStaffList(path)).rejects.toMatchObject({ errors: [{ message: expect.stringContaining("500 MB") }] });
});

describe("xlsx", () => {
  const data = sample.split("\n").map((line) => line.split(",").map((cell) => cell || null));
  const workbook = (sheets) => writeWorkbook(sheets).toBuffer();

  test("finds the worksheet and the header", async () => {
    const bytes = await workbook([
      { sheet: "Notes", data: [["Read me"]] },
      { sheet: "Staff", data: [["名簿"], [], ...data] },
    ]);
    const list = await read(bytes);
    expect(values(list)).toEqual(clean);
    expect(list.rows[0].row).toBe(4);
  });

  test("passes over a tab that is a chart", async () => {
    const { rows } = await readStaffList("test/fixtures/chart-tab.xlsx");
    expect(rows).toEqual([{ row: 2, id: "001", name: "森川 葵" }]);
  });

  test("asks which of two lists is meant, and warns of ids held as numbers", async () => {
    const numeric = [data[0], [7, true, ...data[1].slice(2)]];
    const bytes = await workbook([
      { sheet: "April", data },
      { sheet: "May", data: numeric },
    ]);
    expect((await errorsOf(bytes))[0].message).toContain("--sheet");
    expect(await read(bytes, { sheet: "May" })).toMatchObject({
      rows: [{ id: "7", left: true }],
      warnings: [{ row: 2, column: "ID" }],
    });
    expect((await errorsOf(bytes.subarray(0, 200)))[0].message).toContain("not a readable xlsx");
  });
});
