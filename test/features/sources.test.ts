import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { syncDirectory } from "../../src/features/directory/sync.js";
import { importFile } from "../../src/features/import/import.js";
import { addSource, showSource } from "../../src/features/import/saved-sources.js";
import { exportUsers } from "../../src/features/keycloak/export.js";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { dumpOf } from "../support/dump.js";
import { makeHome, slow } from "../support/home.js";
import { useHub } from "../support/hub.js";

// The server must not deactivate a directory's leavers before the test does.
const hub = useHub({ toml: "[directory]\ndeactivate_leavers = false" });
const STAFF = { realm: "village-c", bond: "internal" };
const people = (count, line = (n) => `E${n},Person ${n}`) => Array.from({ length: count }, (_, n) => line(n + 1));
const said = ({ warnings }) => warnings.map(({ message }) => message).join("\n");
const statusOf = async (source, id) => (await hub.byLink(source, id, "status")).status;
const add = (source, flags = {}) => addSource(hub.acting("source"), { source, ...STAFF, ...flags });

function file(...lines) {
  writeFileSync(join(hub.home, "staff.csv"), lines.join("\n"));
  return join(hub.home, "staff.csv");
}
const load = (source, lines, flags = {}) => importFile(hub.acting("import"), file(...lines), { source, ...flags });

describe("a saved source", () => {
  test("needs only its name after the first import, and lists its runs", async () => {
    await expect(load("hr", ["id,name", "E1,Aoi"])).rejects.toThrow("--realm and --bond");
    const flags = ["--realm", "village-c", "--bond", "internal", "--map", "id=Code", "--left-when", "State=Gone"];
    expect(
      await hub.cli("import", file("Code,name,State", "E1,Aoi,Active", "E2,Ren,Active"), "--source", "hr", ...flags),
    ).toMatchObject({ code: 0 });

    const next = file("Code,name,State", "E1,Aoi Mori,gone");
    const { id } = await hub.byLink("hr", "E1");
    expect((await hub.cli("import", next, "--source", "hr", "--dry-run")).stdout).toContain(
      `row 2, ${id}: name Aoi → Aoi Mori; status active → inactive`,
    );
    expect(await importFile(hub.acting("import"), next, { source: "hr" })).toEqual({
      created: 0,
      updated: 1,
      unchanged: 0,
      missing: 1,
      warnings: [],
      errors: [],
      unread: [],
    });
    expect((await hub.cli("source", "show", "HR")).stdout).toMatch(
      /--map "id=Code"\n {2}--left-when "State=gone"\n {2}--strict\nRuns: 2.*\n.*cli:import {2}sha256:\w{64} {2}2 created.*\n.*1 updated, 0 unchanged, 1 missing\n$/,
    );
  });

  test("is not saved by a dry run, and lends its columns to a run that gives both realm and bond", async () => {
    const { changes } = await load("layout", ["Code,name", "E1,Aoi"], { ...STAFF, map: ["id=Code"], dryRun: true });
    expect(changes).toContainEqual({ row: 2, personId: null, field: "name", from: null, to: "Aoi" });
    await expect(showSource(hub.acting("source"), "layout")).rejects.toThrow("No source");
    await load("layout", ["Code,name", "E1,Aoi"], { ...STAFF, map: ["id=Code"] });
    expect(await load("layout", ["Code,name", "E1,Aoi"], STAFF)).toMatchObject({ unchanged: 1, warnings: [] });
  });

  test("that was added by hand is strict", async () => {
    await add("strict");
    await expect(add("strict")).rejects.toThrow("exists");
    await load("strict", ["id,name", ...people(20)]);
    await expect(load("strict", ["id,name,status", "E1,Person 1,Alumni"])).rejects.toThrow("--left-when");
    await expect(load("strict", ["Staff No,name", "1,Person 1"])).rejects.toThrow('ids were in "id"');
    const renamed = (count) => ["id,name", ...people(count, (n) => `E${n},Other ${count} ${n}`)];
    await expect(load("strict", renamed(11))).rejects.toThrow(/11 of the 20.*--force/);
    expect(await load("strict", renamed(6))).toMatchObject({ updated: 6 });
    expect(await load("strict", renamed(12), { force: true })).toMatchObject({ updated: 12 });
    await expect(load("strict", renamed(13))).rejects.toThrow("--force");
    expect(said(await load("strict", renamed(13), { strict: false }))).toContain("13 of the 20");
  });

  test("moves its known people only with --move", async () => {
    await load("moving", ["id,name", "E1,Aoi"], STAFF);
    const customer = { realm: "village-b", bond: "contracted" };
    expect(said(await load("moving", ["id,name", "E1,Aoi"], customer))).toMatch(/another realm: 1. --move/);
    expect(await load("moving", ["id,name", "E1,Aoi"], { move: true })).toMatchObject({ updated: 1, warnings: [] });
    expect(await hub.byLink("moving", "E1")).toMatchObject({
      realm: { key: "village-b" },
      bond: { code: "contracted" },
    });
  });

  test("warns, once, if its name is a provider that people sign in with", async () => {
    expect(said(await load("google", ["id,name", "E1,Aoi"], STAFF))).toContain("signs in");
    expect(said(await load("google", ["id,name", "E1,Aoi"]))).toBe("");
  });
});

test("--complete deactivates the missing, is braked, and is taken back by the earlier file", async () => {
  const all = ["id,name", ...people(30)];
  await load("whole", all, STAFF);
  expect(await load("whole", all.slice(0, 29))).toMatchObject({ missing: 2 });
  expect(await statusOf("whole", "E30")).toBe("ACTIVE");
  await expect(load("whole", all.slice(0, 5), { complete: true })).rejects.toThrow("26 of the 30");
  await expect(load("whole", ["id,name"], { complete: true })).rejects.toThrow("no rows");
  const rehearsal = await load("whole", all.slice(0, 30), { complete: true, dryRun: true });
  expect(rehearsal.changes).toMatchObject([{ row: null, field: "status", from: "active", to: "inactive" }]);

  await load("whole", all.slice(0, 5), { complete: true, force: true });
  expect([await statusOf("whole", "E4"), await statusOf("whole", "E5")]).toEqual(["ACTIVE", "INACTIVE"]);
  expect(await load("whole", all, { complete: true })).toMatchObject({ updated: 26, missing: 0 });
  expect(await statusOf("whole", "E5")).toBe("ACTIVE");
});

test("a source with no leaver column has no word on leaving, and sources that disagree are both named", async () => {
  const row = (left) => ["id,email,left", `E1,jobs@example.jp,${left}`];
  await load("payroll", row(0), { ...STAFF, map: ["name="] });
  await load("badges", row(0), { ...STAFF, independent: true });
  await load("chat", ["id,email", "E1,jobs@example.jp"], STAFF);
  for (const _ of [1, 2])
    expect(said(await load("payroll", row(1)))).toMatch(/is active: payroll says .* left, but badges has/);
  await load("badges", row(1));
  expect(await statusOf("chat", "E1")).toBe("INACTIVE");
  await load("payroll", ["id,email,left", "E1,jobs@example.jp,#REF!"]);
  await load("payroll", ["id,email", "E1,jobs@example.jp"]);
  expect(await statusOf("chat", "E1")).toBe("INACTIVE");
  await load("payroll", row(0));
  expect(await statusOf("chat", "E1")).toBe("ACTIVE");
});

test("being listed again takes back an absence, but not another source's word that they have left", async () => {
  await load("gone-hr", ["id,email,left", "E1,gone@example.jp,0"], { ...STAFF, map: ["name="] });
  const list = ["id,email,削除", "E1,gone@example.jp,*", "E2,,*", "E3,,*"];
  await load("gone-chat", list, { ...STAFF, map: ["name="] });
  await load("gone-hr", ["id,email,left", "E1,gone@example.jp,1"]);
  await load("gone-chat", [list[0], list[3]], { complete: true });
  await load("gone-chat", list, { complete: true });
  expect([await statusOf("gone-chat", "E1"), await statusOf("gone-chat", "E2")]).toEqual(["INACTIVE", "ACTIVE"]);
});

test("a saved encoding does not garble a file that has become UTF-8", async () => {
  await load("latin", ["id,name", "E1,Kim"], { ...STAFF, encoding: "windows-1252" });
  await expect(load("latin", ["id,name", "E1,Kim Müller"])).rejects.toThrow(/looks like UTF-8.*--encoding/);
  await load("latin", ["\ufeffid,name", "E1,Kim Müller"]);
  expect(await hub.byLink("latin", "E1", "displayName")).toEqual({ displayName: "Kim Müller" });
});

test("a name that loses one of its parts is a warning", async () => {
  await load("halves", ["id,First name,Last name", "E1,Hal,Berger"], STAFF);
  expect(said(await load("halves", ["id,First name,Last name", "E1,Hal,NULL"]))).toContain('leaves "Hal"');
});

test("a rotation is noticed under other spacing, and by emails alone", async () => {
  const header = "id,name,email";
  await load("spaced", [header, "1,森川 葵,s1@example.jp", "2,原田 蓮,s2@example.jp"], STAFF);
  await expect(
    load("spaced", [header, "1,原田\u3000蓮,s2@example.jp", "2,森川\u3000葵,s1@example.jp"]),
  ).rejects.toMatchObject({
    errors: [{ row: 2 }, { row: 3 }],
  });
  expect(said(await load("spaced", ["id,email", "1,s2@example.jp", "2,s1@example.jp"]))).toContain(
    'email that "2" had',
  );
});

test("a second source neither moves nor deactivates a leaver who was sent back", async () => {
  const { id } = await hub.register({
    realm: "village-b",
    bond: "contracted",
    links: [link("email", "two@example.jp")],
  });
  const flags = { ...STAFF, returnLeavers: true };
  const groupware = ["id,email,login", "E2,,", "E1,two@example.jp,two"];
  await load("two-hr", ["id,email,left", "E1,two@example.jp,0"], flags);
  await load("two-gw", groupware, flags);
  await load("two-hr", ["id,email,left", "E1,two@example.jp,1"]);
  expect(said(await load("two-gw", groupware, { move: true }))).toContain("was not moved");
  await load("two-gw", groupware.slice(0, 2), { complete: true });
  expect(await hub.person(id, "active realm { key }")).toEqual({ active: true, realm: { key: "village-b" } });
  expect(await hub.byService("two-gw", "two")).toBeNull();
});

test("ids that are rotated are an error that names the rows, even with --force", async () => {
  const list = (...order) => ["社員番号,氏名,メール", ...order.map((n, at) => `${at + 1},人${n},turn${n}@example.jp`)];
  await load("turn", list(1, 2, 3), STAFF);
  const before = await hub.eventCount();
  await expect(load("turn", list(3, 1, 2), { force: true })).rejects.toMatchObject({
    errors: [
      { row: 2, message: expect.stringMatching(/"1" has the name and email that "3" had/) },
      { row: 3 },
      { row: 4 },
    ],
  });
  expect(await hub.eventCount()).toBe(before);
  expect(said(await load("turn", ["社員番号,氏名", "1,人2", "2,人1"], { dryRun: true }))).toContain(
    'the name that "2" had',
  );
});

test("--return-leavers sends a former customer back, and takes them on again", async () => {
  const { id } = await hub.register({
    realm: "village-b",
    bond: "contracted",
    links: [link("email", "back@example.jp")],
  });
  await hub.mutate("bindService", { personId: id, service: "billing", serviceUid: "b1" });
  const list = (left) => ["id,email,login,left", `E1,back@example.jp,back,${left}`, `E2,,,${left}`];
  await load("returns", list(0), { ...STAFF, returnLeavers: true });
  await hub.mutate("bindService", { personId: id, service: "nextcloud", serviceUid: "n1" });
  const standing = () => hub.person(id, "active realm { key } bond { code } servicesToRevoke { service }");

  await load("returns", list(1));
  expect(await standing()).toEqual({
    active: true,
    realm: { key: "village-b" },
    bond: { code: "contracted" },
    servicesToRevoke: [{ service: "nextcloud" }],
  });
  expect([await hub.byService("returns", "back"), await statusOf("returns", "E2")]).toEqual([null, "INACTIVE"]);
  expect(await load("returns", list(1))).toMatchObject({ unchanged: 2, warnings: [] });

  await load("returns", list(0));
  expect(await standing()).toMatchObject({ realm: { key: "village-c" }, bond: { code: "internal" } });
  expect(await hub.byService("returns", "back", "id")).toEqual({ id });
});

test("an erased person's row is skipped, until a complete list lacks it or is forced", async () => {
  const list = ["id,姓,名", "erased-1,消田,去子", "erased-2,消田,去男"];
  await load("erasing", list, STAFF);
  for (const id of ["erased-1", "erased-2"])
    await hub.mutate("erasePerson", { personId: (await hub.byLink("erasing", id)).id });
  const report = await load("erasing", list);
  expect([report.created, report.warnings.map(({ row }) => row)]).toEqual([0, [2, 3]]);
  expect(await dumpOf(hub.owner)).not.toMatch(/erased-\d|消田/);

  await load("erasing", list.slice(0, 2));
  expect(await load("erasing", list)).toMatchObject({ created: 0 });
  await load("erasing", list.slice(0, 2), { complete: true });
  expect(await load("erasing", list)).toMatchObject({ created: 1 });
  expect(await load("erasing", list, { force: true })).toMatchObject({ created: 1 });
  expect(await hub.owner.sql.query("select from identity.erased_row")).toEqual([]);
});

test("so is one whose id was stored with an apostrophe", async () => {
  const { id } = await hub.register({ ...STAFF, links: [link("quoted", "'0001")] });
  await hub.owner.sql.query(
    "insert into identity.statement (link_id, zone, principal_id, source, says) select link_id, zone, principal_id, provider, '{}' from identity.identity_external_link where provider = 'quoted'",
  );
  await hub.mutate("erasePerson", { personId: id });
  expect(said(await load("quoted", ["id,name", "'0001,Aoi"], STAFF))).toContain("was erased");
});

test("Keycloak gets a name's parts as the source gave them, while that is the person's name", async () => {
  await load("parts", ["id,First Name,Last Name", "E1,Ana,de la Cruz"], STAFF);
  const { id } = await hub.byLink("parts", "E1");
  const user = async () => (await exportUsers(hub.acting("keycloak"), {})).document.users.find((one) => one.id === id);
  expect(await user()).toMatchObject({ firstName: "Ana", lastName: "de la Cruz" });
  await hub.mutate("updateProfile", { personId: id, displayName: "Reyes, Ana" });
  expect(await user()).toMatchObject({ firstName: "Ana", lastName: "Reyes" });
});

test("with deactivate_leavers, the directory's leavers leave and come back, under the brake", async () => {
  async function listed(leavers) {
    for (const n of people(12, Number))
      writeFileSync(join(hub.wiki, `p${n}.md`), `---\nperson_id: p${n}\nactive: ${n > leavers}\n---\n`);
    await hub.inner.directory.wiki.refresh();
  }
  const sync = (options) => syncDirectory(hub.acting("sync"), { deactivates: true, ...options });
  await listed(0);
  await Promise.all(people(12, (n) => hub.register({ ...STAFF, links: [link("directory", `p${n}`)] })));
  await listed(1);
  await sync({ deactivates: false });
  expect(await statusOf("directory", "p1")).toBe("ACTIVE");
  expect((await sync()).leavers).toEqual({ deactivated: 1, reactivated: 0, warnings: [] });
  await listed(12);
  await expect(sync()).rejects.toThrow(/11 of the 11.*--force/);
  expect((await sync({ force: true })).leavers).toMatchObject({ deactivated: 11 });
  await listed(0);
  expect((await sync()).leavers).toMatchObject({ reactivated: 12 });
});

describe("with no hub in the folder", () => {
  const nowhere = async () => ({
    IDENTITY_HUB_HOME: join((await makeHome({ empty: true, embedded: true })).home, "typo"),
  });

  test.each([
    "services pending",
    "keycloak export",
    "verify",
    "backup",
    "show a b",
    "source list",
    "import x.csv --source hr",
  ])("%s refuses, names the folder and creates nothing", async (command) => {
    const env = await nowhere();
    expect(await runCli(env, ...command.split(" "))).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(`${env.IDENTITY_HUB_HOME} holds no hub`),
    });
    expect(existsSync(env.IDENTITY_HUB_HOME)).toBe(false);
  });

  slow("a command that creates one says so, that once", async () => {
    const env = await nowhere();
    const added = await runCli(env, "source", "add", "hr", "--realm", "village-c", "--bond", "internal");
    expect(added.stderr).toContain("a new, empty one was created");
    expect(await runCli(env, "source", "list")).toEqual({
      code: 0,
      stdout: "hr  --realm village-c  --bond internal  --strict\n",
      stderr: "",
    });
  });
});
