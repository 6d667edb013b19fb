import { afterAll, beforeAll, describe, expect, it } from "vitest";

/** Handles stand as people typed them. */
export const PEOPLE = [
  {
    key: "ruby",
    name: "Ruby Lin",
    roles: ["customer-pm"],
    projects: ["alpha", "beta"],
    handles: { discord: "175928847299117063", line: "Uabc", email: "ruby@example.com" },
    active: true,
  },
  {
    key: "hana",
    name: "佐藤 花",
    roles: ["engineer", "reviewer"],
    projects: ["alpha"],
    handles: { line: "UABC", email: "Hana.Sato@Example.jp" },
    active: true,
  },
  { key: "left", name: "Left", roles: [], projects: ["beta"], handles: { line: "Uleft" }, active: false },
  { key: "twin1", name: "Twin 1", roles: [], projects: [], handles: { line: "Utwin", discord: "1" }, active: true },
  { key: "twin2", name: "Twin 2", roles: [], projects: [], handles: { line: "Utwin" }, active: true },
];

/** What every provider must do. `open(PEOPLE)` gives `{ provider, close }`, with those people in its source. */
export function providerContract(title, open) {
  describe(`the provider contract: ${title}`, () => {
    let opened = null;
    beforeAll(async () => {
      opened = await open(PEOPLE);
    });
    afterAll(() => opened?.close?.());
    const resolve = (...pairs) =>
      opened.provider.resolveByChannel(pairs.map(([channel, externalId]) => ({ channel, externalId })));
    const names = (records) => records.map((record) => record?.displayName ?? null);

    it("describes a person, with handles in normal form", async () => {
      const [hana] = await resolve(["email", "hana.sato@example.jp"]);
      expect(hana).toMatchObject({ displayName: "佐藤 花", projectIds: ["alpha"], active: true });
      expect(hana).toMatchObject({ source: expect.any(String), fetchedAt: expect.any(Date) });
      expect(hana.roles.toSorted()).toEqual(["engineer", "reviewer"]);
      expect(hana.handles.map(({ channel, externalId }) => `${channel} ${externalId}`).sort()).toEqual([
        "email hana.sato@example.jp",
        "line UABC",
      ]);
    });

    it("answers a batch in order, with null for strangers", async () => {
      const answers = await resolve(
        ["line", "UABC"],
        ["line", "uabc"],
        ["fax", "1"],
        ["line", "Uabc"],
        ["line", "UABC"],
      );
      expect(names(answers)).toEqual(["佐藤 花", null, null, "Ruby Lin", "佐藤 花"]);
      expect(await resolve()).toEqual([]);
    });

    it("matches whole handles, digit for digit, on their own channel", async () => {
      const near = ["175928847299117060", "17592884729911706", "*", "1)(cn=*", "Uabc"].map((id) => ["discord", id]);
      const answers = await resolve(["discord", "175928847299117063"], ...near, ["email", "sato@example.jp"]);
      expect(names(answers)).toEqual(["Ruby Lin", ...Array(6).fill(null)]);
    });

    it("resolves a handle that two records claim to neither", async () => {
      expect(names(await resolve(["line", "Utwin"], ["discord", "1"]))).toEqual([null, "Twin 1"]);
    });

    it("says that someone has left", async () => {
      expect(await resolve(["line", "Uleft"])).toMatchObject([{ active: false }]);
    });

    it("finds by id", async () => {
      const [ruby] = await resolve(["line", "Uabc"]);
      const ids = ["../nobody", ruby.personId, "11111111-2222-4333-8444-555555555555"];
      expect(names(await opened.provider.findById(ids))).toEqual([null, "Ruby Lin", null]);
    });

    it("lists each project's members", async () => {
      const members = await opened.provider.projectMembers(["beta", "unknown", "alpha", "Alpha"]);
      expect(members.map((records) => names(records).sort())).toEqual([
        ["Left", "Ruby Lin"],
        [],
        ["Ruby Lin", "佐藤 花"],
        [],
      ]);
    });
  });
}
