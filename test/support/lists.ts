import { afterAll, afterEach, beforeEach, expect } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { undoRun } from "../../src/features/import/undo.js";
import { findUnsettled } from "../../src/features/statements/index.js";
import { applyDue } from "./due.js";
import { audit } from "./history.js";
import { useHub } from "./hub.js";

/**
 * A hub for the surrounding file, in which each test has a firm and a shop of its own, on 10 March 2027. Its sources are
 * hr, payroll (the same job), temps (the firm, contracted) and crm (the shop). `@` in a file ends an address of that test.
 */
export function useLists(options = {}) {
  let [now, count] = [0, 0];
  const hub = useHub({ ...options, now: () => now });
  const own = (name) => `${name}${count}`;
  const places = {
    hr: ["firm", "internal"],
    payroll: ["firm", "internal"],
    temps: ["firm", "contracted"],
    crm: ["shop", "verified"],
  };
  beforeEach(async () => {
    now = Date.parse("2027-03-10T12:00:00+09:00");
    count++;
    await hub.mutate("saveRealm", { key: own("firm"), name: "Firm", zone: "INTERNAL" }, "changed");
    await hub.mutate("saveRealm", { key: own("shop"), name: "Shop", zone: "EXTERNAL" }, "changed");
  });
  afterEach(async () => {
    // The clock goes back for each test, so the people of earlier ones do not count.
    const ofEarlierTests = (
      await hub.owner.sql.query("select principal_id as id from identity.statement where source !~ $1", [
        `\\D${count}$`,
      ])
    ).map(({ id }) => id);
    const unsettled = await findUnsettled(hub.acting("verify"));
    expect(unsettled.filter((id) => !ofEarlierTests.includes(id))).toEqual([]);
  });
  afterAll(async () => expect((await audit(hub.owner)).faults).toEqual([]));
  const row = (source, id, fields = "id") => hub.byLink(own(source), String(id), fields);
  const idOf = async (source, id) => (await row(source, id)).id;
  return {
    hub,
    own,
    row,
    idOf,
    address: (name) => `${name}@t${count}.example.jp`,
    inDays: (days) => new Date(now + days * 86_400_000).toISOString(),
    async goTo(day) {
      now = Date.parse(`${day}T00:00:01+09:00`);
      await applyDue(hub.inner);
    },
    load(source, lines, flags = {}) {
      const [realm, bond] = places[source];
      const file = Buffer.from(lines.join("\n").replace(/@(?![\w])/g, `@t${count}.example.jp`));
      return importFile(hub.acting("import"), file, { source: own(source), realm: own(realm), bond, ...flags });
    },
    undo: (source, flags = {}) => undoRun(hub.acting("source"), { source: own(source), ...flags }),
    /** Such as "Aoi ACTIVE firm internal". */
    async standing(source, id) {
      const { displayName, status, realm, bond } = (
        await row(source, id, "canonical { displayName status realm { key } bond { code } }")
      ).canonical;
      return `${displayName} ${status} ${realm.key.replace(/\d+$/, "")} ${bond.code}`;
    },
    async posts(source, id, on) {
      const { posts } = await row(source, id, `posts${on ? `(on: "${on}")` : ""} { head unit { name } }`);
      return posts.map(({ unit, head }) => unit.name + (head ? " (head)" : ""));
    },
    managerOf: async (source, id, on) =>
      (await row(source, id, `manager${on ? `(on: "${on}")` : ""} { displayName }`)).manager?.displayName ?? null,
    unit: (code, fields = "id") => hub.ask(`{ orgUnit(realmKey: "${own("firm")}", code: "${code}") { ${fields} } }`),
    async change(name, input) {
      expect((await hub.mutate(name, input, "changed")).userErrors).toEqual([]);
    },
  };
}
