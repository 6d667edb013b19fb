import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { codes, link } from "../support/client.js";
import { startHub, useHub } from "../support/hub.js";

const hub = useHub({ samples: true });
const HEADER = "id,name,email,login,left";
const counts = ({ created, updated, unchanged }) => [created, updated, unchanged];
const messages = (report) => report.warnings.map((warning) => warning.message).join("\n");
const setStatus = async (personId, status) =>
  expect(codes(await hub.mutate("changeStatus", { personId, status }))).toEqual([]);

function file(text) {
  const path = join(hub.home, "staff.csv");
  writeFileSync(path, text);
  return path;
}

async function load(source, rows, { header = HEADER, ...input } = {}) {
  const list = file([header, ...rows].join("\n"));
  return importFile(hub.acting("import"), list, { source, realm: "village-c", bond: "internal", ...input });
}

describe("the command", () => {
  const cli = (path, ...more) => hub.cli("import", path, "--realm", "village-c", "--bond", "internal", ...more);
  const json = async (path, ...more) => JSON.parse((await cli(path, "--source", "HR", "--json", ...more)).stdout);

  test("a dry run, a first run, a second, and one with a changed surname", async () => {
    const before = await hub.eventCount();
    const { changes, ...rehearsal } = await json("examples/staff.csv", "--dry-run");
    expect(await hub.eventCount()).toBe(before);
    expect(await json("examples/staff.csv")).toEqual(rehearsal);
    expect(changes.filter(({ field }) => field === "id")).toHaveLength(12);
    expect(rehearsal).toMatchObject({ created: 12, updated: 0, unchanged: 0, errors: [] });
    const person = await hub.byLink("hr", "0002");
    expect(person).toMatchObject({
      displayName: "髙木　蓮",
      nameReading: "たかぎ　れん",
      origin: { realmKey: "village-c", issuer: "hr", ref: null },
      bond: { code: "internal" },
      services: [{ service: "hr", serviceUid: "ren.takagi" }],
    });
    expect((await hub.byLink("email", "ren.takagi@example.jp")).id).toBe(person.id);
    expect((await hub.byLink("hr", "0012")).active).toBe(false);

    const events = await hub.eventCount();
    expect(counts(await json("examples/staff-cp932.csv"))).toEqual([0, 0, 12]);
    expect(await hub.eventCount()).toBe(events);
    const renamed = readFileSync("examples/staff.csv", "utf8").replace("髙木　蓮", "北原　蓮");
    expect(counts(await json(file(renamed)))).toEqual([0, 1, 11]);
    expect(await hub.eventCount()).toBe(events + 1);
    expect(await hub.byLink("hr", "0002")).toMatchObject({ id: person.id, displayName: "北原　蓮" });
  }, 60_000);

  test("one bad row keeps every row out, and its text cannot drive the terminal", async () => {
    const { code, stderr } = await cli(file("id,name\n1,A\n2\u001b[2J,B\n"), "--source", "bad");
    expect(code).toBe(1);
    expect(stderr).toContain('row 3, column id: "2\\u001b[2J"');
    expect(await hub.byLink("bad", "1")).toBeNull();
  });
});

describe("emails", () => {
  test("three rows that share a mailbox are three people, and none is its holder", async () => {
    const holder = await hub.register({ links: [link("email", "desk@example.jp")] });
    const report = await load("shared", ["1,A,desk@example.jp", "2,B,Desk@example.jp", "3,C,desk@example.jp"]);
    expect(counts(report)).toEqual([3, 0, 0]);
    expect(report.warnings.map(({ row, column }) => `${row} ${column}`)).toEqual(["2 email", "3 email", "4 email"]);
    expect(await hub.byLink("email", "desk@example.jp")).toEqual(holder);
  });

  test("join a row to someone, who is promoted once and takes its name", async () => {
    const { id } = await hub.register({ displayName: "Aoi", links: [link("email", "hired@example.jp")] });
    expect(counts(await load("hire", ["1,Other,hired@example.jp,aoi"]))).toEqual([0, 1, 0]);
    expect(await hub.byLink("hire", "1")).toMatchObject({
      id,
      displayName: "Other",
      realm: { key: "village-c" },
      bond: { code: "internal" },
    });
    await hub.mutate("changeBond", { personId: id, bondCode: "verified" });
    expect(counts(await load("hire", ["1,Other,hired@example.jp,aoi"]))).toEqual([0, 0, 1]);
    await load("shop", ["1,Aoi,hired@example.jp"], { realm: "village-a", bond: "linked" });
    expect(await hub.byLink("shop", "1")).toMatchObject({
      id,
      realm: { key: "village-c" },
      bond: { code: "verified" },
    });
  });

  test("never join two ids of one source", async () => {
    await hub.register({ links: [link("email", "one@example.jp"), link("email", "two@example.jp")] });
    expect(counts(await load("twice", ["1,A,one@example.jp", "2,B,two@example.jp"]))).toEqual([1, 1, 0]);
    expect(await load("twice", ["3,C,one@example.jp"])).toMatchObject({ created: 1, warnings: [{ column: "email" }] });
  });

  test("one that an external caller wrote is only a suggestion, until it is free", async () => {
    const outside = await hub.as(["identity:register"], "external");
    const visitor = await outside.register({ links: [link("email", "boss@example.jp")] });
    const rows = ["1,Boss,boss@example.jp"];
    expect(messages(await load("ext", rows))).toContain("external caller");
    expect(await outside.person(visitor.id)).toEqual(visitor);
    const boss = await hub.byLink("ext", "1");
    expect(boss.links).toContainEqual(expect.objectContaining({ provider: "email", verified: false }));
    expect(counts(await load("ext", rows))).toEqual([0, 0, 1]);
    await hub.mutate("endLink", { personId: visitor.id, provider: "email", externalId: "boss@example.jp" });
    expect(await load("ext", rows)).toMatchObject({ updated: 1, warnings: [] });
    expect((await hub.byLink("email", "boss@example.jp")).id).toBe(boss.id);
  });

  test("and login ids can be swapped or blanked; a missing column changes nothing", async () => {
    await load("swap", ["1,A,a@swap.jp,a", "2,B,b@swap.jp,b", "3,C,c@swap.jp,c"]);
    expect(counts(await load("swap", ["1,A", "2,B"], { header: "id,name" }))).toEqual([0, 0, 2]);
    const report = await load("swap", ["1,A,b@swap.jp,b", "2,B,a@swap.jp,a", "3,C,,"]);
    expect(report).toMatchObject({ updated: 3, warnings: [] });
    expect((await hub.byLink("email", "a@swap.jp")).displayName).toBe("B");
    expect((await hub.byService("swap", "b")).displayName).toBe("A");
    expect([await hub.byLink("email", "c@swap.jp"), await hub.byService("swap", "c")]).toEqual([null, null]);
  });

  test("a changed one does not break a join to the directory", async () => {
    const record = hub.inner.directory.wiki.index
      .records()
      .find((one) => one.active && one.handles.some((handle) => handle.channel === "email"));
    await load("wiki", [`1,A,${record.handles.find((handle) => handle.channel === "email").externalId}`]);
    await load("wiki", ["1,A,moved@example.jp"]);
    expect((await hub.byLink("wiki", "1")).directoryId).toBe(record.personId);
  });
});

test("an unchanged file does not undo what was done in the hub", async () => {
  const rows = ["1,Ren,ren@edit.jp,ren"];
  await load("edit", rows);
  const { id: personId } = await hub.byLink("edit", "1");
  await hub.mutate("updateProfile", { personId, displayName: "Renji" });
  await hub.mutate("endLink", { personId, provider: "email", externalId: "ren@edit.jp" });
  await hub.mutate("bindService", { personId, service: "edit", serviceUid: "ren", status: "REVOKED" });
  const events = await hub.eventCount();
  expect(counts(await load("edit", rows))).toEqual([0, 0, 1]);
  expect(await hub.eventCount()).toBe(events);
});

describe("the left flag", () => {
  const flag = async (source, left) => {
    await load(source, [`1,A,,,${left}`]);
    return hub.byLink(source, "1");
  };

  test("acts when it changes, in both directions", async () => {
    expect((await flag("flag", "1")).status).toBe("INACTIVE");
    expect((await flag("flag", "")).status).toBe("ACTIVE");
    const { id, status } = await flag("flag", "D");
    expect(status).toBe("INACTIVE");
    await setStatus(id, "ACTIVE");
    expect((await flag("flag", "D")).status).toBe("ACTIVE");
  });

  test("stays as it was where a status is not understood", async () => {
    const statuses = [];
    for (const status of ["Active", "Terminated", "Garden leave", "Active"]) {
      await load("status", [`1,A,${status}`], { header: "id,name,status", strict: false });
      statuses.push((await hub.byLink("status", "1")).status);
    }
    expect(statuses).toEqual(["ACTIVE", "INACTIVE", "INACTIVE", "ACTIVE"]);
  });

  test.each(["BLOCKED", "INACTIVE"])("leaves someone whom an admin made %s", async (status) => {
    await setStatus((await flag(status, "")).id, status);
    expect((await flag(status, "1")).status).toBe(status);
    expect((await flag(status, "")).status).toBe(status);
  });

  test("a leaver is rehired under a new id with the old login", async () => {
    await load("rehire", ["1,Ren,,ren,"]);
    const rows = ["1,Ren,,ren,D", "2,Ren,,ren,"];
    expect(await load("rehire", rows)).toMatchObject({ created: 1, warnings: [{ row: 3, column: "login" }] });
    const [old, rehired] = [await hub.byLink("rehire", "1"), await hub.byLink("rehire", "2")];
    expect(codes(await hub.merge(old.id, rehired.id, { status: "ACTIVE" }))).toEqual([]);
    expect(await load("rehire", rows)).toMatchObject({ unchanged: 2, warnings: [] });
    await load("rehire", ["1,Ren,,ren,"]);
    expect(messages(await load("rehire", [rows[0]]))).toContain("is active");
    expect((await hub.person(old.id)).active).toBe(true);
    await load("rehire", ["2,Ren,,ren,D"]);
    expect((await hub.byLink("rehire", "2")).status).toBe("INACTIVE");
  });
});

describe("sources", () => {
  const refused = (text) => ({ errors: [{ message: expect.stringContaining(text) }] });

  test.each(["email", "Directory", "keycloak"])("%s is none", async (source) => {
    await expect(load(source, ["1,A"])).rejects.toMatchObject(refused("cannot be a source"));
  });

  test("are written by admins alone, before and after the first import", async () => {
    const writer = await hub.as(["identity:write"], "internal");
    await writer.register({ links: [link("taken", "1")] });
    await expect(load("taken", ["1,A"])).rejects.toMatchObject(refused("other than internal admins"));

    const { id } = await hub.register({ links: [link("own", "1")] });
    await load("own", ["1,A"]);
    expect(await hub.byLink("own", "1")).toMatchObject({ id, displayName: "A", realm: { key: "village-c" } });
    const { errors } = await writer.gql(`mutation { addLink(input: { personId: "${id}",
      link: { provider: "own", externalId: "2", verified: true } }) { changed } }`);
    expect(errors[0].extensions.code).toBe("FORBIDDEN");
  });

  test("ids that lost their zeros are refused, and what came before is rolled back", async () => {
    await load("zeros", ["001,A,a@zeros.jp", "002,B"]);
    const events = await hub.eventCount();
    await expect(load("zeros", ["001,A,new@zeros.jp", "2,B"])).rejects.toMatchObject(refused("zeros"));
    expect(await hub.eventCount()).toBe(events);
    expect((await load("zeros", ["2,Someone else"])).created).toBe(1);
  });
});

test("two imports at once, of more than one chunk, make each person once", async () => {
  const rows = Array.from({ length: 1_100 }, (_, index) => `${index + 1},P,,login${index % 1_099}`);
  const reports = await Promise.all([load("many", rows), load("many", rows)]);
  expect(reports.map((report) => report.created).sort()).toEqual([0, 1_100]);
  expect(reports[0].warnings).toMatchObject([{ row: 1_101, column: "login" }]);
}, 60_000);

describe("a new row that has left", () => {
  test.each(["ACTIVE", "BLOCKED"])(
    "does not touch someone %s who has its email, and the pair is suggested",
    async (status) => {
      const email = `left-${status.toLowerCase()}@example.jp`;
      const { id } = await hub.register({ realm: "village-b", links: [link("email", email)] });
      await setStatus(id, status);
      const before = await hub.person(id);

      expect(counts(await load("gone", [`${status},Aoi,${email},,1`]))).toEqual([1, 0, 0]);

      expect(await hub.person(id)).toEqual(before);
      const leaver = await hub.byLink("gone", status);
      expect(leaver).toMatchObject({
        status: "INACTIVE",
        links: [{ provider: "email", verified: false }, { provider: "gone" }],
      });
      const { nodes } = await hub.ask(`{ duplicateCandidates(personId: "${id}") { nodes { persons { id } } } }`);
      expect(nodes.flatMap(({ persons }) => persons)).toContainEqual({ id: leaver.id });
    },
  );
});

test("a row that joins someone blocked takes them out of an external caller's sight, and they stay blocked", async () => {
  const { id } = await hub.register({ displayName: "Aoi", links: [link("email", "barred@example.jp")] });
  await setStatus(id, "BLOCKED");
  expect(messages(await load("barred", ["1,Aoi,barred@example.jp,,"]))).toContain("is blocked and stays so");
  expect(await hub.byLink("barred", "1")).toMatchObject({ id, status: "BLOCKED" });
  expect(await (await hub.as(["identity:read"], "external")).person(id)).toBeNull();
});

test("stores a directory join on the record whose handle matched, so that it leaves in an unmerge", async () => {
  await load("joined", ["1,Aoi,,,"]);
  const [a, b] = [await hub.byLink("joined", "1"), await hub.register({ links: [link("line", "Ujoin")] })];
  await hub.merge(a.id, b.id);
  writeFileSync(
    join(hub.wiki, "join.md"),
    "---\nperson_id: join\nroles: [buyer]\nchannel_handles:\n  line: Ujoin\n---\n",
  );
  await hub.inner.directory.wiki.refresh();

  await load("joined", ["1,Aoi Mori,,,"]);
  await hub.mutate("unmergePerson", { personId: b.id });

  expect([await hub.person(a.id, "roles"), await hub.person(b.id, "roles")]).toEqual([
    { roles: [] },
    { roles: ["buyer"] },
  ]);
});

test("a rolled-back import leaves no table that the planner takes for empty", async () => {
  const fresh = await startHub();
  onTestFinished(() => fresh.close());
  const rows = Array.from({ length: 2000 }, (_, at) => `${at + 1},Person ${at}`);
  await fresh.owner.sql.query(`create function identity.fail() returns trigger language plpgsql as 'begin raise ''stopped''; end';
    create trigger fail before insert on identity.source_run execute function identity.fail()`);
  const flags = { source: "hr", realm: "village-c", bond: "internal" };
  await expect(
    importFile(fresh.acting("import"), Buffer.from(["id,name", ...rows].join("\n")), flags),
  ).rejects.toThrow();
  // As each command does when it starts.
  await fresh.inner.database.sql.query("select identity.refresh_statistics()");
  const thin = "select relname from pg_class where relkind = 'r' and relpages > 10 and reltuples = 0";
  expect(await fresh.owner.sql.query(thin)).toEqual([]);
});
