import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { namesOf } from "../../src/features/duplicates/names.js";
import { catchUp } from "../../src/features/duplicates/queue.js";
import { keyOf } from "../../src/features/duplicates/subject.js";
import { importFile } from "../../src/features/import/import.js";
import { link } from "../support/client.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const QUERY = `query($personId: ID, $realmKey: String, $minScore: Float) {
  duplicateCandidates(personId: $personId, realmKey: $realmKey, minScore: $minScore, first: 500) { nodes { score reasons persons { id } } } }`;
const listed = async (variables) => (await hub.ask(QUERY, variables)).nodes;
const pairOf = async (a, b) =>
  (await listed({ personId: a.id })).find(({ persons }) => persons.some(({ id }) => id === b.id));
const described = (displayName, details) =>
  hub.register({
    displayName,
    links: Object.entries(details).map(([provider, value]) => link(provider, value, false)),
  });

function importing(text, flags = {}) {
  const file = join(hub.home, "staff.csv");
  writeFileSync(file, text);
  return importFile(hub.acting("import"), file, { source: "hr", ...flags });
}
const linksOf = async (id) =>
  (await hub.person((await hub.byLink("hr", id)).id, "links { provider externalId verified }")).links
    .filter(({ verified }) => !verified)
    .map(({ provider, externalId }) => `${provider} ${externalId}`)
    .sort();

it("imports evidence, with one value for a date however it is typed, and follows the file", async () => {
  const evidence = ["birthdate=生年月日", "postcode=Zip"];
  const rows = [
    "1,A,1990/1/2,100-0001",
    "2,B,平成2年1月2日,",
    "3,C,１９９００１０２,",
    "4,D,32875,",
    "5,E,1990-13-02,",
  ];
  const file = () => ["id,name,生年月日,Zip", ...rows].join("\n");
  const { warnings } = await importing(file(), { realm: "village-c", bond: "internal", evidence });
  expect(warnings).toMatchObject([{ row: 6, column: "生年月日" }]);
  expect(await linksOf("1")).toEqual(["birthdate 1990-01-02", "postcode 100-0001"]);
  for (const id of "234") expect(await linksOf(id)).toEqual(["birthdate 1990-01-02"]);
  expect(await linksOf("5")).toEqual(["birthdate 1990-13-02"]);
  expect(await importing(file())).toMatchObject({ updated: 0, unchanged: 5 });

  rows.splice(0, 2, "1,A,1990/2/1,", "2,B,*,");
  expect(await importing(file())).toMatchObject({ updated: 1 });
  expect([await linksOf("1"), await linksOf("2")]).toEqual([["birthdate 1990-02-01"], ["birthdate 1990-01-02"]]);
});

it.each([
  [["birthdate"], /PROVIDER=HEADER/],
  [["birthdate=Password"], /password/],
  [["birthdate=Nowhere"], /No column/],
  [["birthdate=Born"], /--date-order/],
])("refuses --evidence %s", async (evidence, message) => {
  const flags = { source: "other", realm: "village-c", bond: "internal", evidence };
  await expect(importing("id,name,Born\n1,A,03/04/1990", flags)).rejects.toMatchObject({
    errors: [{ message: expect.stringMatching(message) }],
  });
});

it("ranks agreeing details above a slip, a gap and a contradiction, and filters by score and realm", async () => {
  const own = await described("Greta Holm", { birthdate: "1984-03-07", postcode: "530-0001" });
  const others = [
    await described("Holm Greta", { birthdate: "1984/3/7", postcode: "５３００００１" }),
    await described("Greta Holm", { birthdate: "1984-07-03" }),
    await described("Greta Holm", {}),
    await described("Greta Holm", { birthdate: "1951-12-24" }),
  ];
  const pairs = await listed({ personId: own.id });
  expect(pairs.map(({ persons }) => persons.find(({ id }) => id !== own.id).id)).toEqual(others.map(({ id }) => id));
  expect(pairs.map(({ reasons }) => reasons[1])).toEqual([
    "SHARED_UNVERIFIED_IDENTIFIER",
    "SIMILAR_UNVERIFIED_IDENTIFIER",
    undefined,
    "DIFFERENT_UNVERIFIED_IDENTIFIER",
  ]);
  expect(await listed({ personId: own.id, minScore: pairs[1].score })).toEqual(pairs.slice(0, 2));
  await hub.mutate("moveRealm", { personId: others[2].id, realmKey: "village-b" });
  expect(await listed({ personId: own.id, realmKey: "village-b" })).toMatchObject([{ persons: pairs[2].persons }]);
});

it("puts someone who is hired again above namesakes who are both at work", async () => {
  const rows =
    "id,name,kana,left\n1,柏木 篤,かしわぎ あつし,1\n2,柏木 篤,かしわぎ あつし,\n3,真鍋 環,まなべ たまき,\n4,真鍋 環,まなべ たまき,";
  await importing(rows, { source: "plant", realm: "village-c", bond: "internal" });
  const [a, b, c, d] = await Promise.all([..."1234"].map((id) => hub.byLink("plant", id)));
  expect((await pairOf(a, b)).score).toBeGreaterThan(0.5);
  expect((await pairOf(c, d)).score).toBeLessThan(0.5);
});

const rowsOf = (table, columns, { id }) =>
  hub.owner.sql.query(`select ${columns} from identity.duplicate_${table} where queue_id = $1 order by ${columns}`, [
    id,
  ]);

it("has the pairs and counts of a new queue after any history", async () => {
  // With so many, a change is followed by itself, and not by scoring everyone again.
  await importing(
    [
      "id,name",
      ...Array.from({ length: 400 }, (_, n) => `${n + 1},${String.fromCharCode(0x4e00 + n, 0x5e00 + n, 0x6e00 + n)}`),
    ].join("\n"),
    { source: "crowd", realm: "village-a", bond: "linked" },
  );
  const numbers = fc.sample(fc.noBias(fc.nat(9_999)), { seed: 1, numRuns: 2_000 });
  const pick = (all) => all[numbers.pop() % all.length];
  const name = () => pick(["青山 空", "青山 空", "青山 空", "空 青山", "Nora Whitfield", "Nora Whitfeild", null]);
  const detail = () => link(pick(["birthdate", "postcode"]), pick(["19700101", "19700102", "20011224"]), false);
  const sights = [{ clearance: "internal" }, { clearance: "external", realmKeys: ["village-a"] }];
  /** A sight with another `copy` has a queue of its own. */
  async function contentsOf(sight, copy) {
    const queue = await catchUp(hub.inner, { ...sight, seesDirectory: true, copy }, {});
    const pairs = await rowsOf("pair", "ids, later_id, reasons", queue);
    const contents = {
      pairs,
      counts: await rowsOf("count", "key, count", queue),
      keys: await rowsOf("key", "key, principal_id", queue),
    };
    if (copy !== "kept")
      await hub.owner.sql.query("update identity.duplicate_queue set sight = null where queue_id = $1", [queue.id]);
    return contents;
  }
  const ids = [];
  for (let round = 0; round < 6; round++) {
    for (let n = 0; n < 7; n++) ids.push((await hub.register({ displayName: name(), links: [detail()] })).id);
    for (let n = 0; n < 10; n++) {
      const [personId, pair] = [pick(ids), { firstId: pick(ids), secondId: pick(ids) }];
      await hub.mutate(
        ...pick([
          ["updateProfile", { personId, displayName: name() }],
          ["addLink", { personId, link: detail() }],
          ["moveRealm", { personId, realmKey: pick(["village-a", "village-b", "village-c"]) }],
          ["mergePersons", pair],
          ["unmergePerson", { personId }],
          ["markDistinct", pair],
          ["erasePerson", { personId, force: true }],
        ]),
        "changed",
      );
    }
    for (const sight of sights) expect(await contentsOf(sight, "kept")).toEqual(await contentsOf(sight, round));
  }
  for (const sight of sights) expect((await contentsOf(sight, "kept")).pairs.length).toBeGreaterThan(5);
  // The job removes the queues that nobody can ask for.
  await expect
    .poll(() => hub.owner.sql.query("select from identity.duplicate_queue where sight is null"), { timeout: 60_000 })
    .toEqual([]);
});

it("keeps no digest of an erased person, even under someone whom they have just left", async () => {
  const [kept, gone] = [
    await hub.register({ displayName: "Ilse Brandvold" }),
    await hub.register({ displayName: "Xaver Quirin" }),
  ];
  await hub.merge(kept.id, gone.id, { keepId: kept.id });
  await listed({});
  const digests = () =>
    hub.owner.sql.query(
      "select key from identity.duplicate_key where key = $1 union all select key from identity.duplicate_count where key = $1",
      [keyOf("name", namesOf("Xaver Quirin", null, false)[0].written.plain)],
    );
  expect(await digests()).not.toEqual([]);
  await hub.mutate("unmergePerson", { personId: gone.id });
  await hub.mutate("erasePerson", { personId: gone.id });
  expect(await digests()).toEqual([]);
});
