import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { runCli } from "../support/cli.js";
import { applyDue } from "../support/due.js";
import { describeSlow, slow } from "../support/home.js";
import { useHub } from "../support/hub.js";

describeSlow("the commands of the organisation", () => {
  const hub = useHub({ toml: 'time_zone = "America/New_York"' });
  const people = {};
  const output = async (...args) => (await hub.cli(...args)).stdout.replace(/[\da-f]{8}-[\da-f-]{27}/g, "ID");

  beforeAll(async () => {
    async function change(name, input, fields = "changed") {
      const answer = await hub.mutate(name, input, fields);
      expect(answer.userErrors).toEqual([]);
      return answer;
    }
    const from = "2024-04-01";
    const unit = async (code, name, rest = {}) =>
      (await change("saveOrgUnit", { realmKey: "village-c", code, name, from, ...rest }, "unit { id }")).unit.id;
    const company = await unit("100", "本社");
    const sales = await unit("200", "Sales", { parentCode: "100" });
    const team = await unit("210", "East\u001b[2J", { parentCode: "200" });
    const legal = await unit("300", "Legal", { parentCode: "100" });
    await unit("200", "Field Sales", { from: "2025-04-01" });
    await unit("1", "Desk", { realmKey: "village-a", from: "2025-04-01" });
    for (const displayName of ["佐藤 花", "Ken", "Gone"]) {
      people[displayName] = (await hub.register({ realm: "village-c", displayName })).id;
    }
    const assign = (name, unitId, rest = {}) =>
      change("assignOrgPost", { personId: people[name], unitId, from, ...rest });
    await assign("佐藤 花", company, { head: true });
    await assign("Ken", sales, { title: "Clerk" });
    await assign("Ken", team, { title: "課長\nforged", head: true, from: "2025-01-01" });
    await assign("Ken", sales, { primary: false, from: "2025-02-01" });
    await assign("Ken", legal, { from: "2099-04-01" });
    await assign("Gone", legal, { head: true });

    const schedule = (name, input) => change("schedulePersonChange", { personId: people[name], ...input });
    await schedule("Ken", { at: "2099-07-01T04:00:00Z", status: "INACTIVE" });
    await schedule("佐藤 花", { at: "2099-01-01T05:00:00Z", realmKey: "village-b", bondCode: "contracted" });
    await change("changeStatus", { personId: people.Gone, status: "BLOCKED" });
    await schedule("Gone", { at: "2099-01-01T05:00:00Z", status: "ACTIVE" });
    await hub.owner.sql.query(
      "update identity.scheduled_change set at = '2025-01-01T05:00:00Z' where principal_id = $1",
      [people.Gone],
    );
    await applyDue(hub.inner);
  });

  slow("org tree draws the units with their heads and sizes, today or on a day", async () => {
    expect(await output("org", "tree")).toMatchInlineSnapshot(`
      "UNIT                    CODE  MEMBERS  TOTAL  HEAD
      village-a
      └─ Desk                 1     0        0      (vacant)
      village-c
      └─ 本社                 100   1        2      佐藤 花
         ├─ Field Sales       200   1        1      (vacant)
         │  └─ East\\u001b[2J  210   1        1      Ken
         └─ Legal             300   0        0      (vacant)
      "
    `);
    expect(await output("org", "tree", "--on", "令和6年4月1日")).toMatchInlineSnapshot(`
      "UNIT                    CODE  MEMBERS  TOTAL  HEAD
      village-c
      └─ 本社                 100   1        3      佐藤 花
         ├─ Sales             200   1        1      (vacant)
         │  └─ East\\u001b[2J  210   0        0      (vacant)
         └─ Legal             300   1        1      Gone
      "
    `);
  });

  slow.each([
    ["2020/1/1", 0, "No unit is open on 2020-01-01."],
    ["03/04/2027", 1, "is ambiguous"],
  ])("org tree --on %s draws nothing and says why", async (day, code, why) => {
    expect(await hub.cli("org", "tree", "--on", day)).toEqual({
      code,
      stdout: "",
      stderr: expect.stringContaining(why),
    });
  });

  slow("schedule list gives what failed and what is to come, in the hub's time zone", async () => {
    expect(await output("schedule", "list")).toMatchInlineSnapshot(`
      "WHEN                        ID                                    PERSON                                NAME     CHANGE
      2025-01-01 00:00:00 -05:00  ID  ID  Gone     status active. Failed with STATUS_CONFLICT: The person is blocked, and a scheduled change cannot lift a block.
      2099-01-01 00:00:00 -05:00  ID  ID  佐藤 花  realm village-b, bond contracted
      2099-07-01 00:00:00 -04:00  ID  ID  Ken      status inactive
      "
    `);
  });

  slow("show gives the manager, the posts, what is to come, and the posts' events", async () => {
    const shown = await output("show", people.Ken);
    expect(shown).toContain("manager  佐藤 花  ID");
    expect(/^Posts.*(?=\nRecords)/ms.exec(shown)[0]).toMatchInlineSnapshot(`
      "Posts
        from 2024-04-01 to 2024-12-31  Sales (200)          Clerk             primary, ended
        from 2025-01-01 to 2099-03-31  East\\u001b[2J (210)  課長\\u000aforged  primary, head
        from 2025-02-01                Field Sales (200)
        from 2099-04-01                Legal (300)                            primary, to come

      Scheduled changes
        2099-07-01 00:00:00 -04:00  status inactive
      "
    `);
    expect(shown.match(/post_.*\d{4}-\d\d-\d\d/g)).toMatchInlineSnapshot(`
      [
        "post_start  Sales (200), from 2024-04-01",
        "post_end    Sales (200), to 2024-12-31",
        "post_start  East\\u001b[2J (210), from 2025-01-01",
        "post_start  Sales (200), from 2025-02-01",
      ]
    `);
  });

  slow.each(["org tree", "schedule list"])("%s refuses a folder with no hub", async (command) => {
    const home = join(hub.home, "typo");
    expect(await runCli({ IDENTITY_HUB_HOME: home }, ...command.split(" "))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("holds no hub"),
    });
    expect(existsSync(home)).toBe(false);
  });
});
