// A read's cost follows what it asks for, not the size of the hub. Rows are counted, so speed plays no part.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { importFile } from "../../src/features/import/import.js";
import { link, PERSON } from "../support/client.js";
import { onServer } from "../support/home.js";
import { useHub } from "../support/hub.js";

const PEOPLE = onServer ? 5000 : 2000;
const ASKED = 20;
const FIELDS = `${PERSON} servicesToGrant servicesToRevoke { id } asOf(at: "2999-01-01T00:00:00Z") { links { id } }`;
const hub = useHub({ toml: "[database]\npool_size = 2" });

/** The rows that a plan's scans of tables looked at. */
function rowsRead({ Plans = [], ...node }) {
  const own = node["Relation Name"]
    ? (node["Actual Rows"] + (node["Rows Removed by Filter"] ?? 0)) * node["Actual Loops"]
    : 0;
  return Plans.reduce((sum, child) => sum + rowsRead(child), own);
}

async function readEverything(ids) {
  const representations = ids.map((id) => ({ __typename: "Person", id }));
  const query = `query($representations: [_Any!]!) { _entities(representations: $representations) { ... on Person { ${FIELDS} } } }`;
  expect(await hub.ask(query, { representations })).toHaveLength(ids.length);
  await Promise.all([hub.resolve("hr", "1"), hub.byLink("hr", "2", "id"), hub.byService("hr", "user3")]);
  await hub.mutate("changeBond", { personId: ids[0], bondCode: "linked" });
}

test("lookups that were first run on an empty hub read no table whole, straight after an import", async () => {
  await readEverything([(await hub.register({ links: [link("line")] })).id]);
  const file = join(hub.home, "staff.csv");
  const rows = Array.from({ length: PEOPLE }, (_, n) => `${n + 1},Person ${n},user${n}@example.jp,user${n}`);
  writeFileSync(file, ["id,name,email,login", ...rows].join("\n"));
  await importFile(hub.acting("import"), file, {
    source: "hr",
    realm: "village-c",
    bond: "internal",
  });

  const { sql } = hub.inner.database;
  const { nodes } = await hub.ask(`{ persons(first: ${ASKED}) { nodes { id } } }`);
  const spy = vi.spyOn(sql, "query");
  await readEverything(nodes.map(({ id }) => id));
  // Jobs are reading all the new people in the background. A lookup takes only lists.
  const lookups = spy.mock.calls.filter(
    ([{ name }, values = []]) => name && values.every(Array.isArray) && !/^(duplicate-|access-behind)/.test(name),
  );
  spy.mockRestore();
  expect(new Set(lookups.map(([{ name }]) => name)).size).toBeGreaterThan(10);

  for (const [index, [{ name, text }, values = []]] of lookups.entries()) {
    // On a server there is one connection for lookups, and this explains the very plan that it has kept.
    const given = values.map((value) => `'{${value.map((item) => JSON.stringify(item))}}'`).join();
    const kept = [
      { name: `explain-${index}`, text: `explain (analyze, format json) execute "${name}" ${given && `(${given})`}` },
    ];
    const [explained] = await sql.query(...(onServer ? kept : [`explain (analyze, format json) ${text}`, values]));
    expect(rowsRead(explained["QUERY PLAN"][0].Plan), name).toBeLessThan(ASKED * 40);
  }
  const [{ known }] = await sql.query(
    "select reltuples::int as known from pg_class where oid = 'identity.principal'::regclass",
  );
  expect(known).toBeGreaterThan(PEOPLE / 2);
});
