// An id or an address that passes from a leaver to someone else does not bring the leaver's access with it.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";
import { patchOf, scimSource, work } from "../support/scim.js";

const hub = useHub();
afterAll(async () => expect((await audit(hub.owner)).faults).toEqual([]));

function file(...rows) {
  writeFileSync(join(hub.home, "staff.csv"), ["id,name,email,login,left", ...rows].join("\n"));
  return join(hub.home, "staff.csv");
}
const load = (source, rows, flags = {}) =>
  importFile(hub.acting("import"), file(...rows), { source, realm: "village-c", bond: "internal", ...flags });
const holder = async (source, id) => await hub.byLink(source, id, "id status displayName");

/** Row 7 is a director with a payroll account, who leaves. */
async function leaver(source) {
  await load(source, [`7,佐藤 一郎,ichiro@${source}.example,ichiro,`]);
  const { id } = await holder(source, "7");
  await hub.mutate("bindService", { personId: id, service: "payroll", serviceUid: source });
  await load(source, [`7,佐藤 一郎,ichiro@${source}.example,ichiro,yes`]);
  return id;
}

describe("a leaver's id", () => {
  test("with a conflicting name stops the run, and the advice gives it to a new person", async () => {
    const director = await leaver("reuse");
    const run = (...flags) =>
      hub.cli("import", file("7,鈴木 花子,hanako@reuse.example,hanako,"), "--source", "reuse", ...flags);
    for (const flags of [[], ["--force"], ["--no-strict"]])
      expect(await run(...flags)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/[Rr]ow 2.*--new-person.*--same-person/s),
      });
    expect(await holder("reuse", "7")).toMatchObject({ id: director, status: "INACTIVE" });

    expect(await run("--new-person", "7")).toMatchObject({ code: 0 });
    const intern = await holder("reuse", "7");
    expect(intern).toMatchObject({ status: "ACTIVE", displayName: "鈴木 花子" });
    expect(await hub.person(director, "status displayName")).toEqual({ status: "INACTIVE", displayName: "佐藤 一郎" });
    expect((await hub.person(intern.id)).services).toMatchObject([{ service: "reuse", serviceUid: "hanako" }]);
    expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("1 unchanged") });
  });

  test("stays theirs with --same-person, and needs no option for a new family name", async () => {
    const id = await leaver("same");
    await load("same", ["7,高橋 一郎,takahashi@same.example,ichiro,"]);
    await expect(load("same", ["7,高橋 花子,hanako@same.example,ichiro,"])).rejects.toThrow("--same-person");
    await load("same", ["7,高橋 花子,hanako@same.example,ichiro,"], { samePerson: ["7"] });
    expect(await holder("same", "7")).toEqual({ id, status: "ACTIVE", displayName: "高橋 花子" });
  });

  test("is not taken over by renaming the row while it has left", async () => {
    await leaver("quiet");
    await expect(load("quiet", ["7,鈴木 花子,ichiro@quiet.example,ichiro,yes"])).rejects.toThrow("--new-person");
  });
});

describe("a leaver's address", () => {
  test("goes to a newcomer of another source, who is someone else", async () => {
    const id = await leaver("old");
    await load("agency", ["A1,田中 一郎,ichiro@old.example,,"]);
    const newcomer = await holder("agency", "A1");
    expect([newcomer.id === id, newcomer.status]).toEqual([false, "ACTIVE"]);
    expect((await hub.resolve("email", "ichiro@old.example", "id")).id).toBe(newcomer.id);
    expect((await hub.person(id, "status")).status).toBe("INACTIVE");
  });

  test("joins a row with the same name", async () => {
    const id = await leaver("back");
    await load("rehires", ["R1,佐藤一郎,ichiro@back.example,,"]);
    expect((await holder("rehires", "R1")).id).toBe(id);
  });

  test("stays with a holder who is blocked", async () => {
    const personId = await leaver("barred");
    await hub.mutate("changeStatus", { personId, status: "BLOCKED" });
    await load("temps", ["T1,田中 次郎,ichiro@barred.example,,"]);
    expect((await holder("temps", "T1")).id).not.toBe(personId);
    expect((await hub.byLink("email", "ichiro@barred.example", "id")).id).toBe(personId);
  });
});

test("an active holder's address joins no row with a conflicting name", async () => {
  await load("family", ["1,Hanako Sato,home@family.example,,"]);
  await load("club", ["1,Ichiro Sato,home@family.example,,"]);
  expect((await holder("club", "1")).id).not.toBe((await holder("family", "1")).id);
});

test("a first import is strict, so a list that deactivates everyone is held", async () => {
  const rows = (left) => Array.from({ length: 30 }, (_, n) => `E${n},Person ${n},,,${left}`);
  const run = (left, ...flags) =>
    hub.cli("import", file(...rows(left)), "--source", "all", "--realm", "village-c", "--bond", "internal", ...flags);
  expect((await run("")).code).toBe(0);
  expect(await run("yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("30 of the 30") });
  expect((await holder("all", "E1")).status).toBe("ACTIVE");
  expect((await run("yes", "--no-strict")).code).toBe(0);
});

describe("over SCIM, a takeover", () => {
  const replace = (value) => ({ op: "replace", value });
  const name = { displayName: "Hanako Suzuki", name: { givenName: "Hanako", familyName: "Suzuki" } };
  const steps = {
    name: () => name,
    address: () => ({ emails: work(`${randomUUID()}@example.jp`) }),
    externalId: () => ({ externalId: randomUUID() }),
    leave: () => ({ active: false }),
    back: () => ({ active: true }),
  };
  async function hire() {
    const source = `idp-${randomUUID().slice(0, 8)}`;
    const scim = await scimSource(hub, source);
    const { id } = await scim.post("/Users", {
      userName: randomUUID(),
      externalId: "1",
      emails: work(`${randomUUID()}@example.jp`),
      displayName: "Ichiro Sato",
      name: { givenName: "Ichiro", familyName: "Sato" },
    });
    const send = async (step, query = "") =>
      (
        await scim.send(
          "PATCH",
          `/Users/${id}${query}`,
          patchOf(replace(Object.assign({}, ...step.split("+").map((one) => steps[one]())))),
        )
      ).status;
    return { id, send };
  }

  test.each([
    "name+address",
    "name address",
    "address name",
    "name externalId",
    "externalId name",
    "leave name+back",
    "leave name",
    "leave back name",
    "leave+name back",
  ])("is refused at the last of: %s", async (order) => {
    const { send } = await hire();
    const statuses = [];
    for (const step of order.split(" ")) statuses.push(await send(step));
    expect(statuses).toEqual([...statuses.slice(1).map(() => 200), 409]);
  });

  test("is not forced by the client's own key", async () => {
    const { send } = await hire();
    expect(await send("name+address", "?force=true")).toBe(403);
  });
});
