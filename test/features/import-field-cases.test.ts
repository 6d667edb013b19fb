// Files as people and other systems really save them. All of the data is invented.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { readOptions } from "../../src/features/import/read-options.js";
import { readStaffList } from "../../src/features/import/staff-list.js";

const folder = mkdtempSync(join(tmpdir(), "import-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Takes a file's text, or the name of a fixture. */
async function read(content, flags = {}) {
  const path = content.includes("\n") ? join(folder, "staff") : `test/fixtures/field/${content}`;
  if (content.includes("\n")) writeFileSync(path, content);
  const list = await readStaffList(path, readOptions(flags));
  const { attributes: _, ...first } = list.rows[0] ?? {};
  return { ...list, first, said: list.warnings.map(({ message }) => message).join("\n") };
}

describe("cells that say nothing", () => {
  test.each(["#REF!", "#N/A", "#NAME?", "#DIV/0!", "#####", "Err:502", "System.Object[]"])(
    "%s changes nothing, with a warning",
    async (cell) => {
      const { first, said } = await read(`id,name,kana,email,login,left\nE1${`,${cell}`.repeat(5)}`);
      expect(first).toEqual({ row: 2, id: "E1" });
      expect(said).toContain("error value");
      await expect(read(`id,name\n${cell},Kim Berger`)).rejects.toThrow("not an id");
    },
  );

  test.each([
    ["id,First name,Last name\nE1,#N/A,#N/A", {}],
    ["id,First name,Last name\nE1,Kim,#N/A", {}],
    ["id,First name,Last name\nE1,NULL,Berger", { name: "Berger", familyName: "Berger", givenName: null }],
    ["id,First name,Last name\nE1,Nan,Null", { name: "Nan Null", familyName: "Null", givenName: "Nan" }],
    ["id,name,email\nE1,\\N,None", { name: null, email: null }],
    ["従業員ID,表示名,メールアドレス,削除\nE1,*,*,*", {}],
    ["従業員ID,表示名,使用状態,削除\nE1,*,*,", {}],
    ["error-in-left.xlsx", { name: "Kim Berger" }],
  ])("%j gives %j", async (content, fields) =>
    expect((await read(content)).first).toEqual({ row: 2, id: "E1", ...fields }),
  );
});

describe("leavers", () => {
  test.each([
    ["使用状態", "0", "1"],
    ["Block credential", "True", "False"],
    ["archived", "True", "False"],
    ["Status [READ ONLY]", "Archived", "Active"],
    ["status", "DEPROVISIONED", "PASSWORD_EXPIRED"],
    ["status", "Deactivated", "Multi-Channel Guest"],
    ["退職区分", "定年退職", ""],
    ["在籍区分", "懲戒免職", "退職予定"],
    ["在籍状況", "退職（自己都合）", "未退職"],
  ])("in %s, %s has left and %j has not, mapped or not", async (header, left, stays) => {
    for (const map of [[], [`left=${header}`]]) {
      const { rows, said } = await read(`id,name,${header}\nE1,A,${left}\nE2,B,${stays}`, { map });
      expect([rows.map((row) => row.left), said]).toEqual([[true, false], ""]);
    }
  });

  test("an unknown word is told once, with its count and the flag that settles it", async () => {
    const text = "id,name,Status\nE1,A,Alumni\nE2,B,Alumni\nE3,C,Intern";
    const { rows, warnings } = await read(text, { strict: false });
    expect(rows.map((row) => row.left)).toEqual([undefined, undefined, undefined]);
    expect(warnings.map(({ message }) => message)).toEqual([
      expect.stringMatching(/2 rows.*--left-when "Status=Alumni"/),
      expect.stringMatching(/1 row:.*Intern/),
    ]);
    await expect(read(text)).rejects.toThrow("--active-when");
    const settled = await read(text, { leftWhen: ["status=alumni"], activeWhen: ["STATUS=Temp,Intern"] });
    expect(settled.rows.map((row) => row.left)).toEqual([true, true, false]);
  });

  test.each(["Offboarded", "離職フラグ", "End Date"])(
    "the column %s stops the run until it is explained",
    async (header) => {
      const text = `id,name,${header}\nE1,A,2026-03-31\nE2,B,`;
      await expect(read(text)).rejects.toThrow(`--map "leaves=${header}"`);
      const { rows, said } = await read(text, { leftWhen: [`${header}=*`] });
      expect([rows.map((row) => row.left), said]).toEqual([[true, false], ""]);
    },
  );

  test("a mapped column says what its 1 was taken for", async () => {
    expect((await read("id,name,区分\nE1,A,1", { map: ["left=区分"] })).said).toContain('"1" was taken to mean');
  });
});

// biome-ignore format: a table
test.each([
  ["Google Workspace", "First Name [Required],Last Name [Required],Email Address [Required],Password [Required],Org Unit Path [Required],Status [READ ONLY],Recovery Email,Employee ID,New Status [UPLOAD ONLY]", "Kim,Berger,kim@example.com,****,/,Suspended,k@example.org,,", { id: "kim@example.com" }],
  ["Microsoft 365 or Entra", "Block credential,Display name,First name,Last name,Object Id,Password never expires,Soft deletion time stamp,User principal name", "True,Kim Berger,Kim,Berger,o1,False,,kim@example.com", { id: "o1", login: "kim@example.com" }],
  ["Microsoft 365 or Entra", "userPrincipalName,displayName,surname,mail,givenName,objectId,userType,accountEnabled,state", "k@corp.example,Kim Berger,Berger,kim@example.com,Kim,o1,Member,False,", { id: "o1", login: "k@corp.example" }],
  ["Active Directory (Export-Csv)", '#TYPE Microsoft.ActiveDirectory.Management.ADUser\n"DistinguishedName","Enabled","GivenName","Name","ObjectGUID","SamAccountName","Surname","mail"', '"CN=Kim,DC=example","False","Kim","kberger","g1","kim","Berger","kim@example.com"', { id: "g1", login: "kim" }],
  ["Okta", "id,status,profile.login,profile.firstName,profile.lastName,profile.email", "00u1,DEPROVISIONED,kim,Kim,Berger,kim@example.com", { id: "00u1", login: "kim" }],
  ["Slack", "username,email,status,billing-active,has-2fa,has-sso,userid,fullname,displayname", "kim,kim@example.com,Deactivated,0,0,0,U1,Kim Berger,kimmy", { id: "U1", login: "kim" }],
  ["kintone", "ログイン名,表示名,新ログイン名,パスワード,姓,名,メールアドレス,使用状態,従業員ID,削除", "kim,Kim Berger,*,*,Berger,Kim,kim@example.com,0,,*", { id: "kim", login: "kim" }],
  ["kintone", "Login name,Display name,New login name,Email address,Status,Employee ID,To be deleted", "kim,Kim Berger,*,kim@example.com,0,E1,", { id: "E1" }],
  ["LINE WORKS", "姓,名,ID,個人メール,メールアドレス,社員番号,状態", "Berger,Kim,kim@works,k@example.org,kim@example.com,E1,一時停止", { id: "E1", name: "Berger Kim", login: "kim@works" }],
  ["SmartHR", "社員番号,姓,名,姓（ヨミガナ）,名（ヨミガナ）,メールアドレス,在籍状況,退職年月日", "E1,Berger,Kim,バーガー,キム,kim@example.com,退職済,2026/03/31", { id: "E1", name: "Berger Kim", reading: "バーガー キム" }],
  ["freee", "従業員番号,姓,名,姓カナ,名カナ,メールアドレス,退職", "E1,Berger,Kim,バーガー,キム,kim@example.com,1", { id: "E1", name: "Berger Kim" }],
])("an export of %s is read with no flag", async (product, header, row, fields) => {
  const first = { name: "Kim Berger", email: "kim@example.com", left: true, ...fields };
  expect(await read(`${header}\n${row}`)).toMatchObject({ product, first, said: "" });
});

describe("encodings", () => {
  test.each([
    ["windows-1252.csv", "windows-1252", "KIM MÜLLER"],
    ["shift-jis-half-width.csv", "ms932", "ﾊﾗﾀﾞ ﾚﾝ"],
    ["euc-kr.csv", "EUC-KR", "김민준"],
    ["windows-1252-extras.csv", "latin1", "Šárka O’Neil"],
  ])("%s is right with --encoding %s, and a warning without", async (file, encoding, name) => {
    expect(await read(file, { encoding })).toMatchObject({ first: { name }, said: "" });
    const { first, said } = await read(file);
    expect([said.includes("--encoding"), said.includes(first.name)]).toEqual([true, true]);
  });

  test("a wrong one that cannot give the name is an error", async () => {
    await expect(read("windows-1252.csv", { encoding: "utf-8" })).rejects.toThrow("--encoding");
  });
});

test.each([
  ["id,First Name,Last Name\nE1,葵,森川", []],
  ["*社員番号,*職場氏名(氏),*職場氏名(名),メールアドレス\nE1,森川,葵,a@example.jp", []],
  ["id,Vorname,Surname\nE1,葵,森川", ["name=Vorname", "name=Surname"]],
])("%j keeps the roles of the names", async (text, map) => {
  expect((await read(text, { map })).first).toMatchObject({ name: "森川 葵", familyName: "森川", givenName: "葵" });
});

test("an id that was rounded with a decimal comma is refused", async () => {
  await expect(read("id;name\n7,65612E+16;Kim Berger")).rejects.toThrow("rounded");
});

describe("a file that the first release read", () => {
  test.each([
    ["id,First Name,Last Name\nE1,マイケル,スミス", [], "マイケル スミス"],
    ["id,姓,名\nE1,Nguyen,Van An", [], "Nguyen Van An"],
    ["id,First Name,Last Name\nE1,Kim,Berger", ["name=Last Name", "name=First Name"], "Berger Kim"],
  ])("%j keeps the order of its name", async (content, map, name) =>
    expect((await read(content, { map })).first.name).toBe(name),
  );

  test("keeps its columns, though it looks like a known export", async () => {
    const { first } = await read(
      "Employee ID,Display name,User principal name,Email,Username\nE1,Kim,k@corp.example,kim@example.com,kim",
    );
    expect(first).toMatchObject({ email: "kim@example.com", login: "kim" });
  });

  test("keeps its id column when one id is blank", () =>
    expect(
      read(
        "First Name,Last Name,Email Address,Org Unit Path,Employee ID\nA,B,a@example.com,/,E1\nC,D,c@example.com,/,",
      ),
    ).rejects.toThrow("The id is blank"));

  test("is asked about a date under Archived", () =>
    expect(read("id,name,Archived\nE1,Kim,2026-01-31")).rejects.toThrow("--left-when"));
});

test("* under 削除 does not outvote a status, and a word that is given is no null marker", async () => {
  expect((await read("従業員ID,表示名,使用状態,削除\nE1,*,1,*")).first.left).toBe(false);
  expect((await read("id,name,Team\nE1,Kim,-", { leftWhen: ["Team=-"] })).first.left).toBe(true);
});
