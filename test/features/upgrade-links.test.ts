import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { finishMigration } from "../../src/features/upgrade/steps.js";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const [LIST_LINKS] = /insert into identity.link_to_respell.*?;/s.exec(
  readFileSync("migrations/0005-sources.sql", "utf8"),
);
const idOf = async (provider, id) => (await hub.resolve(provider, id, "id"))?.id;

/** Someone with a link as the first release stored it. */
async function holding(provider, externalId) {
  const { id } = await hub.register();
  const insert =
    "insert into identity.identity_external_link (zone, principal_id, provider, external_id, verified) values ('external', $1, $2, $3, true)";
  await hub.owner.sql.query(insert, [id, provider, externalId]);
  return id;
}

async function migrate() {
  await hub.owner.sql.query(`${LIST_LINKS} insert into identity.upgrade_step values ('links')`);
  return finishMigration(hub.acting("migrate"));
}

test("what a release stored resolves by any spelling, and a link that collides becomes unverified and is listed", async () => {
  const spellings = [
    ["whatsapp", "09055500022", "+81 90-5550-0022"],
    ["whatsapp", "whatsapp:+14155550121", "14155550121"],
    ["whatsapp", "201500000000001:12@lid", "201500000000001:3@lid"],
    ["whatsapp:shop", "541155500031", "5491155500031"],
    ["email", "smtp:kim@example.com", "kim@example.com"],
  ];
  const ids = await Promise.all(spellings.map(([provider, stored]) => holding(provider, stored)));
  const [short, long] = [await holding("whatsapp", "553185550029"), await holding("whatsapp", "5531985550029")];
  expect(await migrate()).toEqual([expect.stringMatching(`${short} is now unverified, because ${long}`)]);

  for (const [index, [provider, stored, other]] of spellings.entries()) {
    expect([await idOf(provider, stored), await idOf(provider, other)]).toEqual([ids[index], ids[index]]);
  }
  expect([await idOf("whatsapp", "553185550029"), await idOf("whatsapp", "5531985550029")]).toEqual([long, long]);
  const { nodes } = await hub.ask(`{ duplicateCandidates(personId: "${short}") { nodes { persons { id } } } }`);
  expect(nodes[0].persons).toContainEqual({ id: long });
  const clearances = await hub.owner.sql.query("select distinct clearance from identity.identity_external_link");
  expect(clearances).toEqual([{ clearance: "external" }]);

  expect(await hub.owner.sql.query("select from identity.link_to_respell")).toEqual([]);
  expect((await audit(hub.owner)).faults).toEqual([]);
});

test("a record that has both spellings is left with one link", async () => {
  const id = await holding("whatsapp", "5531985550077");
  await hub.owner.sql.query(
    "insert into identity.identity_external_link (zone, principal_id, provider, external_id, verified) values ('external', $1, 'whatsapp', '553185550077', false)",
    [id],
  );
  await migrate();
  const live =
    "select external_id, verified from identity.identity_external_link where principal_id = $1 and ended_at is null";
  expect(await hub.owner.sql.query(live, [id])).toEqual([{ external_id: "5531985550077", verified: true }]);
});
