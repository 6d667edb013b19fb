import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { readStaffList } from "../src/import/staff-list.js";
import { limits } from "../src/limits.js";

const folder = mkdtempSync(join(tmpdir(), "import-"));
afterAll(() => rmSync(folder, { recursive: true }));
const path = join(folder, "staff");
const sample = readFileSync("examples/staff.csv", "utf8");
const values = ({ rows }) => rows.map(({ row, ...rest }) => rest);
const clean = values(await readStaffList("examples/staff.csv"));

function read(content, options = {}) {
  writeFileSync(path, content);
  return readStaffList(path, options);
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
  });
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
  ["other headers", sample.replace(/.*/, "Employee_No.,Suspended,FULL NAME,ﾌﾘｶﾞﾅ,Login ID,Password,E-mail,Team")],
  ["two exports in one, and a total", `${sample}${sample}合計,12\n`],
])("%s read like a clean file", async (_, text) => expect(values(await read(text))).toEqual(clean));

test("a name in two columns, two flags, and --map", async () => {
  const text = "No,姓,名,メール,削除フラグ,使用停止フラグ\n7,森川,葵,a@example.jp,,1\n";
  expect((await read(text, { map: ["id=no", "email="] })).rows).toEqual([
    { row: 2, id: "7", name: "森川 葵", left: true },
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
  ['id,name,password\n1,A,a\n2,B,"secret\n3,C,b', 3, null, "quotation mark"],
  ["ID,社員番号,name\n1,2,A", 1, null, "--map id="],
  ["code,name\n1,A", 1, null, "--map id="],
  ["id,who\n1,A", 1, null, "Only the id"],
  ["1,secret", null, null, "No header"],
  ["", null, null, "empty"],
])("%j is refused with its place", async (text, row, column, cause) => {
  const errors = await errorsOf(text);
  expect(errors).toEqual([{ row, column, message: expect.stringContaining(cause) }]);
  expect(JSON.stringify(errors)).not.toContain("secret");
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
