// Whose word counts, where lists, SCIM clients and clerks write of the same people.
import { describe, expect, test } from "vitest";
import { link } from "../support/client.js";
import { slow } from "../support/home.js";
import { useLists } from "../support/lists.js";
import { scimSource, work } from "../support/scim.js";

const { hub, own, row, idOf, address, goTo, load, standing, posts, managerOf, unit, change } = useLists();
const HEAD = "id,name,email,left";
const scimOf = (name) => scimSource(hub, own(name), { realm: own("firm") });
const setActive = (scim, { id }, value) => scim.patch(`/Users/${id}`, { op: "replace", path: "active", value });
const coming = async (source, id) =>
  (await row(source, id, "scheduledChanges { id status description }")).scheduledChanges;
const fact = async (source, id, name) =>
  (await row(source, id, "facts { field value source statements { source value } }")).facts.find(
    ({ field }) => field === name,
  );

describe("several lists", () => {
  test("a customer list neither keeps a leaver active nor renames an employee", async () => {
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,"]);
    await load("crm", [HEAD, "C1,Aoi Mori,aoi@,"]);
    await load("crm", [HEAD, "C1,Aoi Kato,aoi@,"]);
    expect(await standing("crm", "C1")).toBe("Aoi Mori ACTIVE firm internal");
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,1"]);
    await load("crm", [HEAD, "C1,Aoi Sato,aoi@,"]);
    expect(await standing("crm", "C1")).toBe("Aoi Mori INACTIVE firm internal");
  });

  test("a customer who was hired leaves when a complete staff list lacks them", async () => {
    await load("crm", [HEAD, "C1,Aoi Mori,aoi@,"]);
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,", "2,Ren Abe,,"]);
    expect(await load("hr", [HEAD, "1,Aoi Mori,aoi@,", "2,Ren Abe,,"])).toMatchObject({ unchanged: 2 });
    expect(await load("hr", [HEAD, "2,Ren Abe,,"], { complete: true, passBrake: true })).toMatchObject({ missing: 1 });
    expect(await standing("hr", 1)).toBe("Aoi Mori INACTIVE firm internal");
  });

  test("a retiree comes back as a contractor", async () => {
    await load("hr", [HEAD, "1,Goro Abe,goro@,"]);
    await load("hr", [HEAD, "1,Goro Abe,goro@,1"]);
    await load("temps", [HEAD, "T1,Goro Abe,goro@,"]);
    expect(await standing("hr", 1)).toBe("Goro Abe ACTIVE firm contracted");
  });

  test("one list's word ends a job that two describe, unless the other has a later first day", async () => {
    await load("hr", [HEAD, "1,Aoi,aoi@,"]);
    await load("payroll", [HEAD, "P1,Aoi,aoi@,"]);
    await load("hr", [HEAD, "1,Aoi,aoi@,1"]);
    expect(await standing("hr", 1)).toContain("INACTIVE");
    await goTo("2027-03-20");
    await load("payroll", [`${HEAD},joined`, "P1,Aoi,aoi@,,2027-03-15"]);
    expect(await standing("hr", 1)).toContain(" ACTIVE");
  });

  test("a SCIM client's word goes with its link", async () => {
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,"]);
    const scim = await scimSource(hub, own("idp"), { realm: own("firm"), independent: true });
    const user = await scim.post("/Users", {
      userName: "aoi",
      externalId: "x1",
      active: true,
      emails: work(address("aoi")),
    });
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,1"]);
    expect(await standing("hr", 1)).toContain(" ACTIVE");
    const { links } = await hub.person(user.id);
    const { provider, externalId } = links.find((one) => one.provider === own("idp"));
    await change("endLink", { personId: user.id, provider, externalId });
    expect(await standing("hr", 1)).toContain("INACTIVE");
  });

  slow("a SCIM deactivation that races an unmerge is not lost", async () => {
    const scim = await scimOf("idp");
    for (let n = 0; n < 15; n++) {
      const older = await hub.register({ realm: own("firm"), bond: "internal" });
      const user = await scim.post("/Users", { userName: `u${n}`, active: true });
      await hub.merge(older.id, user.id);
      await Promise.all([setActive(scim, user, false), change("unmergePerson", { personId: user.id })]);
      const statuses = [(await hub.person(user.id)).status, (await hub.person(older.id)).status];
      expect(statuses).toEqual(["INACTIVE", "ACTIVE"]);
    }
  });

  test("a code that another source owns under another name is an error", async () => {
    await load("hr", ["id,name,unit,unit code", "1,Aoi,Sales,10"]);
    await expect(load("temps", ["id,name,unit,unit code", "T1,Ren,Cleaning,10"])).rejects.toThrow(
      `of the source ${own("hr")}`,
    );
    await load("temps", ["id,name,unit,unit code", "T1,Ren,Sales,10"]);
    expect(await posts("temps", "T1")).toEqual(["Sales"]);
  });
});

describe("a clerk's decision", () => {
  test("holds until the list's own value changes, or it is given back", async () => {
    await load("hr", [HEAD, "1,Aoi Mori,aoi@,"]);
    const personId = await idOf("hr", 1);
    await change("updateProfile", { personId, displayName: "Aoi M." });
    await load("hr", [HEAD, "1,Aoi Mori,aoi2@,"]);
    const statements = [{ source: own("hr"), value: "Aoi Mori" }];
    expect(await fact("hr", 1, "name")).toEqual({ field: "name", value: "Aoi M.", source: null, statements });
    expect((await hub.cli("show", personId)).stdout).toMatch(/name +Aoi M\. +by hand/);
    await change("releasePersonFact", { personId, field: "name" });
    expect(await fact("hr", 1, "name")).toMatchObject({ value: "Aoi Mori", source: own("hr") });
    await change("updateProfile", { personId, displayName: "Aoi M." });
    await load("hr", [HEAD, "1,Aoi Kato,aoi2@,"]);
    expect(await standing("hr", 1)).toContain("Aoi Kato");
  });

  test("to deactivate is lifted by no list, and one to activate holds only against the leaving that was known", async () => {
    await load("hr", [HEAD, "1,Aoi,,", "2,Ren,,1"]);
    await change("changeStatus", { personId: await idOf("hr", 1), status: "INACTIVE" });
    await change("changeStatus", { personId: await idOf("hr", 2), status: "ACTIVE" });
    await load("hr", [HEAD, "1,Aoi,,1", "2,Ren,ren@,1"]);
    expect(await standing("hr", 2)).toContain(" ACTIVE");
    await load("hr", [HEAD, "1,Aoi,,", "2,Ren,,"]);
    await goTo("2027-03-20");
    await load("hr", [HEAD, "1,Aoi,,", "2,Ren,,1"]);
    expect([await standing("hr", 1), await standing("hr", 2)]).toEqual([
      "Aoi INACTIVE firm internal",
      "Ren INACTIVE firm internal",
    ]);
  });

  test("to bring someone back from leave gives way to a later leaving", async () => {
    await load("hr", [HEAD, "1,Aoi,,"]);
    const personId = await idOf("hr", 1);
    await change("changeStatus", { personId, status: "INACTIVE" });
    await hub.mutate(
      "schedulePersonChange",
      { personId, at: "2027-04-01T00:00:00+09:00", status: "ACTIVE" },
      "changed",
    );
    await load("hr", [HEAD, "1,Aoi,,1"]);
    await goTo("2027-04-01");
    expect(await row("hr", 1, "status scheduledChanges { failure { code } }")).toEqual({
      status: "INACTIVE",
      scheduledChanges: [{ failure: { code: "STATUS_CONFLICT" } }],
    });
  });

  test("to make someone head marks their post, until the list moves them", async () => {
    const file = (aoi) => ["id,name,unit", `1,Aoi,${aoi}`, "2,Ren,Dev"];
    await load("hr", file("Dev"));
    await change("assignOrgPost", { personId: await idOf("hr", 1), unitId: (await unit("Dev")).id, head: true });
    await goTo("2027-03-11");
    expect(await load("hr", file("Dev"))).toMatchObject({ updated: 0 });
    expect([await posts("hr", 1), await managerOf("hr", 2)]).toEqual([["Dev (head)"], "Aoi"]);
    await load("hr", file("Sales"));
    expect([await posts("hr", 1), await managerOf("hr", 2)]).toEqual([["Sales"], null]);
  });

  test.each([
    ["id,name,unit", "1,Aoi,HQ/Dev"],
    ["id,name,unit,unit code", "1,Aoi,HQ/Dev,HQ/Dev"],
  ])("to rename a unit outlasts the file %s", async (...file) => {
    await load("hr", file);
    await change("saveOrgUnit", { realmKey: own("firm"), code: "HQ/Dev", name: "Engineering" });
    expect((await load("hr", file, { dryRun: true })).changes).toEqual([]);
    await load("hr", [...file, file[1].replace("1,Aoi", "2,Ren")]);
    expect([await posts("hr", 1), await posts("hr", 2)]).toEqual([["Engineering"], ["Engineering"]]);
  });
});

describe("a head is nobody's manager", () => {
  async function headOfDev(flags) {
    await hub.register({ realm: own("shop"), displayName: "Aoi", links: [link("email", address("aoi"))] });
    await load("hr", [`${HEAD},unit,login`, "1,Aoi,aoi@,,Sales,aoi", "2,Ren,,,Dev,"], flags);
    const personId = await idOf("hr", 1);
    await change("assignOrgPost", { personId, unitId: (await unit("Dev")).id, head: true, primary: false });
    await change("bindService", { personId, service: "gitea", serviceUid: own("aoi") });
    await goTo("2027-03-12");
    expect(await managerOf("hr", 2)).toBe("Aoi");
    return personId;
  }

  test("once they have gone back out, and their staff accounts stop resolving", async () => {
    await headOfDev({ returnLeavers: true });
    await load("hr", [`${HEAD},unit,login`, "1,Aoi,aoi@,1,Sales,aoi", "2,Ren,,,Dev,"]);
    expect([await standing("hr", 1), await posts("hr", 1), await managerOf("hr", 2)]).toEqual([
      "Aoi ACTIVE shop linked",
      [],
      null,
    ]);
    expect([await hub.resolve("gitea", own("aoi"), "id"), await hub.resolve(own("hr"), "aoi", "id")]).toEqual([
      null,
      null,
    ]);
  });

  test("once they are moved to a village", async () => {
    const personId = await headOfDev();
    await change("changeBond", { personId, bondCode: "linked" });
    await change("moveRealm", { personId, realmKey: own("shop") });
    expect([await posts("hr", 1), await managerOf("hr", 2)]).toEqual([[], null]);
  });
});

describe("days to come", () => {
  const DATED = "id,name,email,unit,role,joined,leaves";
  const headWhen = "role=Head";

  test("a later nightly file withdraws a resignation and cancels a joiner in April's list too", async () => {
    await load("hr", [DATED, "1,Aoi,,Dev,,,2027-03-31", "2,Ren,,Dev,,,", "3,Kai,,Dev,,2027-04-01,"], {
      complete: true,
    });
    await load("hr", [DATED, "1,Aoi,,Dev,,,2027-03-31", "2,Ren,,Sales,,,", "3,Kai,,Sales,,2027-04-01,"], {
      complete: true,
      effective: "2027-04-01",
    });
    await load("hr", [DATED, "1,Aoi,,Dev,,,", "2,Ren,,Dev,,,"], { complete: true });
    await goTo("2027-04-01");
    const states = [1, 2, 3].map(async (id) => [(await row("hr", id, "status")).status, ...(await posts("hr", id))]);
    expect(await Promise.all(states)).toEqual([["ACTIVE", "Dev"], ["ACTIVE", "Sales"], ["INACTIVE"]]);
  });

  test("April's chart, read in March, has the joiner and not the leaver", async () => {
    await load("hr", [DATED, "1,Aoi,,Dev,Head,,2027-03-31", "2,Ren,,Dev,,,", "3,Kai,,Dev,Head,2027-04-01,"], {
      headWhen,
    });
    const chart = async (on) => {
      const { head, members } = await unit(
        "Dev",
        `head(on: "${on}") { displayName } members(on: "${on}") { nodes { displayName } }`,
      );
      return [
        head.displayName,
        await managerOf("hr", 2, on),
        members.nodes.map(({ displayName }) => displayName).sort(),
      ];
    };
    expect(await chart("2027-03-31")).toEqual(["Aoi", "Aoi", ["Aoi", "Ren"]]);
    expect(await chart("2027-04-01")).toEqual(["Kai", "Kai", ["Kai", "Ren"]]);
  });

  test("each change is listed once, moves too, and calling a leaving off keeps the post and the reason", async () => {
    const march = [DATED, "1,Aoi,aoi@,Dev,,,2027-03-31", "2,Ren,,Dev,,,", "3,Kai,,Dev,,,"];
    await load("hr", march);
    await load("payroll", ["id,name,email,leaves", "P1,Aoi,aoi@,2027-03-31"]);
    await load("hr", march.with(2, "2,Ren,,Sales,,,"), { effective: "2027-04-01" });
    const [leaving, ...more] = await coming("hr", 1);
    expect([leaving.status, more, await coming("hr", 3)]).toEqual(["INACTIVE", [], []]);
    expect(await coming("hr", 2)).toMatchObject([{ status: null, description: expect.stringContaining("Sales") }]);

    await hub.mutate("cancelPersonChange", { id: leaving.id, reason: "She stays after all" }, "changed");
    await load("hr", march);
    expect(await coming("hr", 1)).toEqual([]);
    await goTo("2027-04-02");
    await load("hr", march.with(2, "2,Ren,,Sales,,,"));
    expect([await standing("hr", 1), await posts("hr", 1), await posts("hr", 2)]).toEqual([
      "Aoi ACTIVE firm internal",
      ["Dev"],
      ["Sales"],
    ]);
    expect((await hub.cli("disclose", await idOf("hr", 1))).stdout).toContain("She stays after all");
  });
});

describe("an unmerge", () => {
  test("gives each side its own status back", async () => {
    const [active, blocked] = [await hub.register(), await hub.register()];
    await change("changeStatus", { personId: blocked.id, status: "BLOCKED" });
    const { merged } = await hub.merge(active.id, blocked.id);
    await change("unmergePerson", { personId: merged.id });
    expect([(await hub.person(active.id)).status, (await hub.person(blocked.id)).status]).toEqual([
      "ACTIVE",
      "BLOCKED",
    ]);
  });

  test("warns of posts and scheduled changes from the time together", async () => {
    await load("hr", ["id,name,unit", "1,Aoi,Dev", "2,Aoi,Sales"]);
    const { canonical, merged } = await hub.merge(await idOf("hr", 1), await idOf("hr", 2));
    await change("saveOrgUnit", { realmKey: own("firm"), code: "B", name: "Board" });
    await change("assignOrgPost", { personId: canonical.id, unitId: (await unit("B")).id, primary: false });
    await hub.mutate(
      "schedulePersonChange",
      { personId: canonical.id, at: "2030-01-01T00:00:00Z", status: "INACTIVE" },
      "changed",
    );
    const { warnings } = await hub.mutate("unmergePerson", { personId: merged.id }, "warnings { code }");
    expect(warnings.map(({ code }) => code).sort()).toEqual(["CHANGE_SCHEDULED", "POST_ADDED"]);
  });
});
