// What each release stored opens, whole, in today's build. scripts/record-release.ts made the fixtures.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { brotliDecompressSync } from "node:zlib";
import pg from "pg";
import { extract } from "tar";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { runCli } from "../support/cli.js";
import { client, link } from "../support/client.js";
import { audit } from "../support/history.js";
import { makeHome, onServer, slow } from "../support/home.js";
import { startHub } from "../support/hub.js";
import {
  askEverything,
  askSinceFormat2,
  EFFECTIVE,
  IMPORT,
  NEXT_PAYROLL,
  PAYROLL,
  STAFF,
  startReceiver,
  WEBHOOK_ENV,
  webhookToml,
} from "./questions.js";

const fixture = (format, name) => brotliDecompressSync(readFileSync(`test/released/format-${format}/${name}.br`));
const KINDS = onServer ? ["embedded", "server"] : ["embedded"];

function withoutLogins(value) {
  if (value === null || typeof value !== "object") return;
  const logins = value.services
    ?.filter?.(({ service }) => ["hr", "payroll", "entra"].includes(service))
    .map(({ id }) => id);
  if (value.servicesToRevoke) value.servicesToRevoke = value.servicesToRevoke.filter(({ id }) => !logins.includes(id));
  Object.values(value).forEach(withoutLogins);
}

const OPEN = {
  embedded: (place, format) => pipeline([fixture(format, "embedded.tar")], extract({ cwd: place.home })),
  async server(place, format) {
    const owner = new pg.Client(place.ownerEnv.DATABASE_URL);
    await owner.connect();
    await owner.query(fixture(format, "server.sql").toString()).finally(() => owner.end());
    expect(await runCli(place.ownerEnv, "migrate")).toMatchObject({ code: 0 });
  },
};

describe.each([1, 2].flatMap((format) => KINDS.map((kind) => [format, kind])))("format %i, %s", (format, kind) => {
  const recorded = JSON.parse(fixture(format, `${kind}.json`));
  const { keys, code, retried, cursor, answers, keycloak, checkpoint, backup } = recorded;
  // The newest invitation is a revoked key's, and so has ended.
  if (format >= 2) answers.internal.data.invitations.nodes[0].usable = false;
  // A source's login id is no account to revoke.
  for (const { data } of Object.values(answers)) withoutLogins(data);
  const sinceFormat2 = (name, run) => format >= 2 && it(name, run);
  const emptyHome = (more) => makeHome({ empty: true, samples: true, embedded: kind === "embedded", ...more });
  let [hub, receiver] = [null, null];
  beforeAll(async () => {
    receiver = await startReceiver();
    const place = await emptyHome({ toml: webhookToml(receiver.url), env: WEBHOOK_ENV });
    await OPEN[kind](place, format);
    hub = await startHub({ place });
  });
  afterAll(async () => {
    await hub?.close();
    receiver.close();
  });

  async function expectSameAnswers({ url }) {
    expect(await askEverything(url, keys, cursor)).toEqual(answers);
    // Different people's changes of one instant have no order.
    const unordered = (all) =>
      JSON.parse(JSON.stringify(all), (key, value) =>
        key === "scheduledPersonChanges" && value
          ? value.nodes.sort((a, b) => (a.at + a.id < b.at + b.id ? -1 : 1))
          : value,
      );
    if (format >= 2)
      expect(unordered(await askSinceFormat2(url, keys, recorded.recordedAt))).toEqual(
        unordered(recorded.laterAnswers),
      );
  }

  function load(text, ...flags) {
    writeFileSync(join(hub.home, "staff.csv"), text);
    return hub.cli("import", join(hub.home, "staff.csv"), ...IMPORT, "--json", ...flags);
  }

  it("gives the same answers, to the same keys, and its feed cursor continues", async () => {
    expect(answers.internal.data.lineageFeed.nodes.length).toBeGreaterThan(10);
    await expectSameAnswers(hub);
    expect(JSON.parse((await hub.cli("keycloak", "export")).stdout)).toEqual(keycloak);
  });

  sinceFormat2("sends a webhook the events after its cursor", async () => {
    const { nodes } = await hub.ask(`{ lineageFeed(after: "${recorded.lastDelivered}", first: 500) { nodes { id } } }`);
    expect(nodes.length).toBeGreaterThan(10);
    await expect.poll(() => receiver.ids, { timeout: 30_000 }).toEqual(nodes.map(({ id }) => id));
  });

  it("gives its rows to realms, so that a confined key reads its own and no other's", async () => {
    const FIELDS =
      "ids knownTo { key } origins { realmKey } links(includeEnded: true) { id } services(includeRevoked: true) { service }";
    const everyone = async (api) => (await api.ask(`{ persons(first: 500) { nodes { ${FIELDS} } } }`)).nodes;
    const confined = (...realmKeys) => hub.as(["identity:list"], "internal", { realmKeys });
    const all = await everyone(hub);
    const linksOf = (people) => people.flatMap((person) => person.links.map(({ id }) => id)).sort();
    const byRealm = [];
    for (const key of ["village-a", "village-b", "village-c"]) {
      const api = await confined(key);
      const known = await everyone(api);
      const expected = all.filter((person) => person.knownTo.some((realm) => realm.key === key));
      expect(expected.length).toBeGreaterThan(0);
      expect(known.map(({ ids }) => ids[0])).toEqual(expected.map(({ ids }) => ids[0]));
      expect((await api.ask("{ lineageFeed { nodes { type } } }")).nodes.length).toBeGreaterThan(2);
      byRealm.push(...known);
    }
    const joins = await hub.owner.sql.query(
      "select link_id from identity.identity_external_link where provider = 'directory'",
    );
    const owned = [...linksOf(byRealm), ...joins.map((row) => row.link_id)].sort();
    // In format 2, two villages vouch for one address.
    expect(format === 1 ? owned : [...new Set(owned)]).toEqual(linksOf(all));
  });

  slow("has a backup that restores", async () => {
    const place = await emptyHome();
    writeFileSync(join(place.home, "backup"), backup);
    expect(await runCli(place.ownerEnv, "restore", join(place.home, "backup"))).toMatchObject({ code: 0 });
    const restored = await startHub({ place });
    onTestFinished(restored.close);
    await expectSameAnswers(restored);
    expect((await audit(restored.inner.database, checkpoint)).faults).toEqual([]);
  });

  it("is not changed by the same import, enrolment or registration", async () => {
    const events = await hub.eventCount();
    expect(JSON.parse((await load(STAFF)).stdout)).toMatchObject({ created: 0, updated: 0, unchanged: 3, errors: [] });
    const enrolment = await hub.cli("directory", "enrol", "--realm", "village-c", "--bond", "internal");
    expect(enrolment.stdout).toContain("0 created, 0 matched");
    expect(await client(hub.url, keys.shop).mutate("registerPerson", retried, "changed")).toEqual({
      changed: false,
      userErrors: [],
    });
    expect(await hub.eventCount()).toBe(events);
  });

  sinceFormat2("is not changed by the same dated lists", async () => {
    const scheduled = () => hub.ask("{ scheduledPersonChanges { nodes { person { id } at status source } } }");
    const [events, before] = [await hub.eventCount(), await scheduled()];
    for (const [text, ...flags] of [[PAYROLL], [NEXT_PAYROLL, ...EFFECTIVE]]) {
      writeFileSync(join(hub.home, "payroll.csv"), text);
      expect(await hub.cli("import", join(hub.home, "payroll.csv"), "--source", "payroll", ...flags)).toMatchObject({
        code: 0,
      });
    }
    expect(await hub.eventCount()).toBe(events);
    expect((await scheduled()).nodes.map(JSON.stringify).sort()).toEqual(before.nodes.map(JSON.stringify).sort());
  });

  it("still knows whom an import made inactive, and who wrote a link", async () => {
    await load(STAFF.replace("ren,1", "ren,").replace("kim,", "kim,1"));
    await load(STAFF.replace("ren,1", "ren,"));
    expect([await hub.byLink("hr", "0002", "active"), await hub.byLink("hr", "0003", "active")]).toEqual([
      { active: true },
      { active: false },
    ]);
    expect((await load(STAFF, "--source", "crm")).stdout).toContain("other than internal admins");
  });

  it("takes new changes, and passes verify against its checkpoint", async () => {
    const redeemed = await hub.mutate("redeemInvitation", { code, links: [link("line")] }, "created");
    expect(redeemed).toEqual({ created: true, userErrors: [] });
    expect(await hub.cli("verify", "--against", checkpoint)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("No faults."),
    });
  });
});
