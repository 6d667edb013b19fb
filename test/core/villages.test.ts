import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { announceServiceChanges } from "../../src/core/registry/admin.js";
import { importFile } from "../../src/features/import/import.js";
import { client, codes, eventTypes, link, PERSON } from "../support/client.js";
import { audit } from "../support/history.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ samples: true, toml: `${issuer.toml}realms_claim = "villages"` });
afterAll(() => issuer.close());

const SCOPES = ["identity:write", "identity:list", "identity:merge"];
const village = (realm, clearance = "external") => hub.as(SCOPES, clearance, { realmKeys: [realm] });
let [a, b] = [];
beforeAll(async () => {
  [a, b] = [await village("village-a", "internal"), await village("village-b")];
});

const FEED = "{ lineageFeed(first: 500) { nodes { type personId actor reason payload } } }";
const invite = async (api, bondCode) =>
  (await api.mutate("issueInvitation", { realmKey: "village-b", bondCode }, "code")).code;
const forbidden = (api, name, input) =>
  expect(api.mutate(name, input, "")).rejects.toMatchObject({ actual: [{ extensions: { code: "FORBIDDEN" } }] });

function importStaff(...rows) {
  writeFileSync(join(hub.home, "staff.csv"), ["id,name,email,login", ...rows].join("\n"));
  return importFile(hub.acting("import"), join(hub.home, "staff.csv"), {
    source: "hr",
    realm: "village-c",
    bond: "internal",
  });
}

it("takes a visitor to customer and to staff under one id, and A never reads B's or C's data", async () => {
  const line = link("line");
  const { id } = await a.register({ displayName: "はな", links: [line] });
  await a.mutate("bindService", { personId: id, service: "drupal", serviceUid: "d1" });
  async function expectOnlyOwnData() {
    const person = await a.byLink("line", line.externalId);
    expect(person).toMatchObject({
      active: true,
      displayName: "はな",
      realm: null,
      bond: null,
      emails: [],
      ids: expect.arrayContaining([id]),
    });
    expect([person.links.length, person.services.length]).toEqual([1, 1]);
    const everything = JSON.stringify([
      person,
      await a.ask(FEED),
      await a.ask(`{ persons { nodes { ${PERSON} knownTo { key } } } }`),
    ]);
    expect(everything).not.toMatch(/SECRET|secret|village-[bc]|salesforce|contracted/);
    expect((await a.ask('{ persons(filter: { text: "secret" }) { totalCount } }')).totalCount).toBe(0);
  }

  const email = link("email", "hana@secret.example");
  const redeemed = await b.mutate("redeemInvitation", { code: await invite(b, "contracted"), links: [line, email] });
  expect(redeemed.person).toMatchObject({
    id,
    realm: { key: "village-b" },
    bond: { code: "contracted" },
    origin: null,
    services: [],
  });
  await b.mutate("updateProfile", { personId: id, displayName: "SECRET Hana", reason: "SECRET note" });
  await b.mutate("bindService", { personId: id, service: "salesforce", serviceUid: "SECRET-1" });
  await expectOnlyOwnData();
  expect([await a.byLink("email", email.externalId), await a.byService("salesforce", "SECRET-1")]).toEqual([
    null,
    null,
  ]);
  expect((await a.ask(FEED)).nodes.at(-1)).toMatchObject({
    type: "realm_move",
    actor: "",
    payload: { from: "village-a", to: null },
  });

  // The address that B vouched for does not make her the employee. A clerk has to say so.
  expect(await importStaff("1,SECRET 花,hana@secret.example,secret.hana")).toMatchObject({ created: 1 });
  const employee = await hub.byLink("hr", "1");
  expect(await a.person(employee.id)).toBeNull();
  await hub.merge(id, employee.id, { reason: "SECRET hired" });
  await expectOnlyOwnData();
  expect(await a.tryRegister({ links: [line] })).toMatchObject({
    created: false,
    changed: false,
    person: { id: employee.id },
  });
  expect((await a.ask(FEED)).nodes.slice(-2)).toMatchObject([
    { type: "merge", actor: "", reason: null },
    { type: "departed" },
  ]);
  expect(await hub.person(id, "knownTo { key }")).toEqual({
    knownTo: ["a", "b", "c"].map((one) => ({ key: `village-${one}` })),
  });
  expect((await audit(hub.owner)).faults).toEqual([]);
});

it("lets an employee register as a resident, under a name of A's own and without the directory", async () => {
  const email = link("email", "ruby@staff.example");
  const staff = await hub.register({
    realm: "village-c",
    displayName: "Ruby Lin",
    links: [email, link("discord", "1234567890")],
  });
  expect(staff.roles).not.toEqual([]);
  const line = link("line");
  const resident = await a.register({ displayName: "るびぃ", links: [email, line] });

  expect(resident).toMatchObject({
    id: staff.id,
    displayName: "るびぃ",
    roles: [],
    directoryId: null,
    ids: [staff.id],
    source: "hub",
  });
  expect(eventTypes(resident)).toEqual(["realm_join", "link_add", "link_add"]);
  expect(await a.resolve("line", line.externalId, "id")).toEqual({ id: staff.id });
  expect([await a.resolve("discord", "1234567890"), await a.resolve("line", "Uabc")]).toEqual([null, null]);
  expect(await hub.person(staff.id, "displayName realm { key }")).toEqual({
    displayName: "Ruby Lin",
    realm: { key: "village-c" },
  });
  expect((await (await village("village-c", "internal")).person(staff.id)).roles).toEqual(staff.roles);
});

it("lets no village hand out another's accounts, and ends a link with its last vouch", async () => {
  const [shared, own] = [link("email", "shared@example.jp"), link("line")];
  const { id } = await b.register({ realm: "village-b", links: [shared] });
  await a.register({ links: [shared, own] });
  const planted = link("slack");
  await b.mutate("addLink", { personId: id, link: planted });
  expect(await a.tryRegister({ links: [planted] })).toMatchObject({
    userErrors: [{ code: "LINK_TAKEN", personIds: [] }],
  });
  expect((await a.mutate("addLink", { personId: id, link: planted })).changed).toBe(true);
  expect(await a.byLink("slack", planted.externalId, "id")).toEqual({ id });

  const end = { personId: id, provider: "email", externalId: shared.externalId };
  const holders = () =>
    Promise.all([a, b, hub].map(async (api) => (await api.byLink("email", shared.externalId, "id"))?.id));
  await a.mutate("endLink", end);
  expect(await holders()).toEqual([undefined, id, id]);
  await b.mutate("endLink", end);
  expect(await holders()).toEqual([undefined, undefined, undefined]);
});

it("gives no bond above the realm's, and changes nobody who lives or has accounts elsewhere", async () => {
  await forbidden(a, "registerPerson", { origin: { realmKey: "village-b", issuer: "test" } });
  await forbidden(a, "registerPerson", { origin: { realmKey: "village-a", issuer: "test" }, bondCode: "contracted" });
  await forbidden(a, "issueInvitation", { realmKey: "village-a", bondCode: "contracted" });
  const line = link("line");
  const { id: personId } = await a.register({ bond: "verified", links: [line] });
  await forbidden(a, "changeBond", { personId, bondCode: "contracted" });
  await forbidden(a, "moveRealm", { personId, realmKey: "village-b" });

  await b.mutate("redeemInvitation", { code: await invite(b, "verified"), links: [line] });
  expect(await hub.person(personId, "realm { key }")).toEqual({ realm: { key: "village-a" } });
  await forbidden(b, "updateProfile", { personId, displayName: "X" });
  await b.mutate("bindService", { personId, service: "salesforce", serviceUid: "of-b" });
  await forbidden(a, "changeStatus", { personId, status: "BLOCKED" });

  await hub.mutate("saveRealm", { key: "village-a", maxBondCode: "contracted" }, "changed");
  expect(await a.ask("{ realms { key maxBond { code } } }")).toEqual([
    { key: "village-a", maxBond: { code: "contracted" } },
  ]);
  expect((await a.mutate("changeBond", { personId, bondCode: "contracted" })).changed).toBe(true);
});

it.each([
  [{}, []],
  [{ villages: ["village-a", "village-c", "nowhere"] }, ["village-a"]],
  [{ villages: "village-b village-a" }, ["village-b", "village-a"]],
  [{ villages: "*" }, null],
])("confines a token with the claims %j", async (claims, realmKeys) => {
  const api = client(hub.url, await issuer.token({ scope: "identity:read identity:admin", ...claims }));
  const { id } = await hub.register();
  expect(await api.ask("{ identityCaller { name realmKeys scopes } }")).toEqual({
    name: "subject",
    realmKeys,
    scopes: realmKeys ? ["identity:read"] : ["identity:read", "identity:admin"],
  });
  expect(await api.person(id, "id")).toEqual(realmKeys?.length === 0 ? null : { id });
});

describe("registries", () => {
  it("keep an external admin from an internal-only bond", async () => {
    const admin = await hub.as(["identity:admin"], "external");
    expect(codes(await admin.mutate("saveBondKind", { code: "internal", strength: 1 }, "changed"))).toEqual([
      "ZONE_CONFLICT",
    ]);
    expect(codes(await admin.mutate("saveBondKind", { code: "patron", strength: 25 }, "changed"))).toEqual([]);
  });

  it("tell automation of a service that a realm gains or loses", async () => {
    const save = (services) =>
      hub.mutate("saveRealm", { key: "club", name: "Club", zone: "EXTERNAL", services }, "changed");
    await save(["forum", "chat"]);
    const bot = await hub.as(["identity:bind"], "external", { realmKeys: ["club"] });
    const [member, other] = [await hub.register({ realm: "club" }), await hub.register({ realm: "club" })];
    const bind = (personId, service) => bot.mutate("bindService", { personId, service, serviceUid: personId });
    await bind(member.id, "chat");
    async function heardAfter(change) {
      const after = await bot.ask("{ lineageFeedHead }");
      await change();
      const fields = "type personId person { servicesToGrant servicesToRevoke { service } }";
      return (await bot.ask(`{ lineageFeed(after: "${after}") { nodes { ${fields} } } }`)).nodes;
    }

    expect(await heardAfter(() => save(["forum"]))).toEqual([
      {
        type: "services_change",
        personId: member.id,
        person: { servicesToGrant: ["forum"], servicesToRevoke: [{ service: "chat" }] },
      },
    ]);
    expect(await heardAfter(() => save(["forum", "wiki"]))).toMatchObject(
      [member, other].map(({ id }) => ({ personId: id, person: { servicesToGrant: ["forum", "wiki"] } })),
    );
    await bind(other.id, "chat");
    expect(await bot.person(other.id, "servicesToRevoke { service }")).toEqual({ servicesToRevoke: [] });
  });

  it("tell a large realm in batches, and finish what a stop left", async () => {
    await hub.mutate("saveRealm", { key: "city", name: "City", zone: "EXTERNAL" }, "changed");
    await hub.owner.sql.query(`insert into identity.identity_hub (principal_id, zone, origin_municipality_id, origin_realm_key,
        origin_issuer, current_municipality_id, current_realm_key, bond_code)
      select gen_random_uuid(), 'external', 'default', 'city', 'test', 'default', 'city', 'linked' from generate_series(1, 2100);
      update identity.realm set services = '{tram}' where key = 'city'`);
    await announceServiceChanges(hub.inner);
    const told = await hub.owner.sql.query(`select count(*)::int as events, count(distinct principal_id)::int as people
      from identity.lineage_event where event_type = 'services_change' and payload ->> 'realmKey' = 'city'`);
    expect(told).toEqual([{ events: 2100, people: 2100 }]);
  });
});
