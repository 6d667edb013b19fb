// What is declared once must match the database.

import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FEATURES } from "../../src/app.js";
import { createKey } from "../../src/core/access/keys.js";
import { EVENT_PAYLOADS } from "../../src/core/events.js";
import { declaredTables } from "../../src/core/personal-data.js";
import { PER_SIGHT } from "../../src/core/read/visibility.js";
import { listTables } from "../../src/db/catalog.js";
import { migrate, readDefinitions } from "../../src/db/migrate.js";
import { announceChanges } from "../../src/features/directory/changes.js";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { audit, liveThrough } from "../support/history.js";
import { onServer } from "../support/home.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const definitions = [(await readDefinitions()).script];

test("every column is declared, as personal data or not", async () => {
  const stored = (await listTables(hub.owner.sql, true)).flatMap(({ name, columns }) =>
    columns.map((column) => `${name}.${column.name.replaceAll('"', "")}`),
  );
  const declared = Object.entries(declaredTables(FEATURES)).flatMap(([table, { personal, other }]) =>
    [...(personal?.columns ?? []), ...other.split(/\s+/)].map((column) => `identity.${table}.${column}`),
  );
  expect(declared.sort()).toEqual(stored.sort());
});

test("the table of events has each type that the database writes, with its payload", async () => {
  await liveThrough(hub);
  const line = link("line");
  await hub.mutate("moveRealm", { personId: (await hub.register({ links: [line] })).id, realmKey: "village-b" });
  const shop = await hub.as(["identity:write"], "external", { realmKeys: ["village-b"] });
  const { id } = await shop.register({ realm: "village-b", links: [line] });
  await shop.mutate("endLink", { personId: id, provider: "line", externalId: line.externalId });
  const visitor = link("line");
  await hub.register({ links: [visitor] });
  await shop.register({ realm: "village-b", links: [visitor] });
  await hub.mutate("saveRealm", { key: "village-a", services: ["forum"] }, "changed");
  const { unit } = await hub.mutate(
    "saveOrgUnit",
    { realmKey: "village-a", code: "1", name: "Desk", from: "2024-04-01" },
    "unit { id }",
  );
  await hub.mutate("assignOrgPost", { personId: id, unitId: unit.id, from: "2024-04-01", to: "2025-03-31" }, "changed");
  await hub.mutate("assignOrgPost", { personId: id, unitId: unit.id }, "changed");
  await hub.mutate("saveOrgUnit", { realmKey: "village-a", code: "1", name: "Counter" }, "changed");
  await hub.mutate("setPersonAttribute", { personId: id, key: "desk", value: "4" }, "changed");
  await hub.register({ realm: "village-c", links: [link("directory", "ann")] });
  for (const role of ["clerk", "lead"]) {
    writeFileSync(`${hub.wiki}/ann.md`, `---\nperson_id: ann\nroles: [${role}]\n---\n`);
    await announceChanges(hub.acting("sync"));
  }
  const payloads = Object.assign({}, EVENT_PAYLOADS, ...FEATURES.map((feature) => feature.events));
  const events = await hub.owner.sql.query("select event_type as type, payload from identity.lineage_event");
  expect([...new Set(events.map((event) => event.type))].sort()).toEqual(Object.keys(payloads).sort());
  for (const { type, payload } of events) expect(payloads[type].parse(payload)).toEqual(payload);
});

test("every function and trigger has its current definition in sql/", async () => {
  const names =
    await hub.owner.sql.query(`select proname as name from pg_proc where pronamespace = 'identity'::regnamespace
    and proname not in ('split_by_zone', 'letter_groups', 'name_start') and oid not in (select objid from pg_depend where deptype = 'e')
    union select tgname from pg_trigger where not tgisinternal`);
  const isDefined = (name) =>
    new RegExp(
      `(create or replace (function|procedure|aggregate) identity\\.|create or replace trigger |add_trigger\\([\\w']+, ')${name}\\b`,
    ).test(definitions.join());
  expect(names.filter(({ name }) => !isDefined(name))).toEqual([]);
  // It is called there, and defined by a migration.
  expect([definitions.join().includes("identity.new_event"), isDefined("new_event")]).toEqual([true, false]);
});

test("a function that is applied again keeps its owner's rights, and verify names one that lost them", async () => {
  const definers = "select proname from pg_proc where prosecdef and pronamespace = 'identity'::regnamespace order by 1";
  const before = await hub.owner.sql.query(definers);
  const [records] = /create or replace function identity.records_inserted.*?\$\$;/s.exec(definitions.join());
  await hub.owner.sql.query(records);
  expect(await hub.owner.sql.query(definers)).toEqual(before);

  await hub.owner.sql.query(records.replace("security definer", ""));
  expect((await audit(hub.owner)).faults[0].problem).toMatch(/record_insert on .* does not run as its owner/);
  expect(await migrate(hub.owner)).toEqual([]);
  await hub.owner.sql.query("comment on schema identity is 'definitions of another release'");
  expect(await migrate(hub.owner)).toEqual(["definitions"]);
  expect(await hub.owner.sql.query(definers)).toEqual(before);
  expect((await audit(hub.owner)).faults).toEqual([]);
});

test("an operator's operation needs an admin who sees both zones", async () => {
  const create = (scopes, clearance) =>
    createKey({ hub: hub.inner, caller: { scopes, clearance } }, { name: "new", scopes, clearance });
  await expect(create(["identity:write"], "internal")).rejects.toThrow("identity:admin");
  await expect(create(["identity:admin"], "external")).rejects.toThrow("internal clearance");
  expect(await create(["identity:admin"], "internal")).toMatch(/^ihk_/);
});

test("every statement of a reader is prepared, for each clearance, confined and not", async () => {
  expect(PER_SIGHT.size).toBeGreaterThan(25);
  for (const [name, textFor] of PER_SIGHT) {
    for (const clearance of ["internal", "external"]) {
      for (const realmKeys of [undefined, ["village-a"]]) {
        const prepare = `prepare tried as ${textFor({ clearance, realmKeys })}; deallocate tried`;
        await expect(
          hub.inner.database.sql.query(prepare),
          `${name} ${clearance} ${realmKeys}`,
        ).resolves.toBeUndefined();
      }
    }
  }
});

test("a new column of the profile gets an event and a new version, with no more said", async () => {
  const { id } = await hub.register();
  const before = await hub.person(id, "version");
  await hub.owner.sql.query("alter table identity.identity_hub add nickname text");
  await hub.owner.sql.query("update identity.identity_hub set nickname = 'Bo' where principal_id = $1", [id]);
  await hub.owner.sql.query("alter table identity.identity_hub drop nickname");
  const { version, lineage } = await hub.person(id, "version lineage(last: 1) { nodes { type } }");
  expect([version === before.version, lineage.nodes]).toEqual([false, [{ type: "profile_change" }]]);
});

test.runIf(onServer)("migrate gives back every grant, each feature's too", async () => {
  const granted = () =>
    hub.owner.sql.query(`select table_name, privilege_type from information_schema.role_table_grants
      where grantee = 'identity_hub_app' and privilege_type <> 'SELECT' order by 1, 2`);
  const before = await granted();
  expect(before).toContainEqual({ table_name: "scim_user", privilege_type: "INSERT" });
  await hub.owner.sql.query("revoke insert, update, delete on all tables in schema identity from identity_hub_app");
  expect(await runCli(hub.ownerEnv, "migrate")).toMatchObject({ code: 0 });
  expect(await granted()).toEqual(before);
});
