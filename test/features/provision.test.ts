import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { scimTarget } from "../../src/connectors/scim/target.js";
import { importFile } from "../../src/features/import/import.js";
import { planProvisioning, provisioningStatus, runProvisioning } from "../../src/features/provisioning/commands.js";
import { workAlone } from "../../src/features/provisioning/work.js";
import { loadSettings } from "../../src/settings.js";
import { link } from "../support/client.js";
import { makeHome } from "../support/home.js";
import { useHub } from "../support/hub.js";
import { startScimTarget } from "../support/scim-target.js";

// Each test has a target, a service and a realm of its own, the last two under one name.
const hub = useHub();
let [remote, service, count] = [null, "", 0];
beforeEach(async () => {
  [remote, service] = [await startScimTarget(), `chat-${++count}`];
  await hub.owner.sql.query("insert into identity.reserved_provider values ($1)", [`hr-${service}`]);
  await hub.owner.sql.query(
    "insert into identity.realm (key, name, zone, municipality_id, services) values ($1, $1, 'internal', 'default', array[$1])",
    [service],
  );
});
afterEach(() => {
  remote.close();
  expect(remote.violations).toEqual([]);
});

const quiet = () => {};
const target = ({ token = remote.token, timeoutMs, ...settings } = {}) =>
  scimTarget({ service, url: remote.url, token_env: "TOKEN", ...settings }, { TOKEN: token }, timeoutMs);
const run = (options = {}, settings = {}) => runProvisioning(hub.acting("provision"), target(settings), options, quiet);
const plan = (options = {}) => planProvisioning(hub.acting("provision"), target(), options, quiet);
const status = () => provisioningStatus(hub.acting("provision"), service);
/** One round of a server's loop. */
const round = (stop) =>
  workAlone(hub.acting("provision"), target(), { everyone: false, stop, onPerson: quiet, onBrake: quiet });
const ids = (entries) => entries.map((entry) => entry.personId);
const reasons = ({ conflicts }) => Object.fromEntries(conflicts.map(({ personId, code }) => [personId, code]));
const activeCount = () => [...remote.users.values()].filter((user) => user.active).length;

async function change(name, input, api = hub) {
  expect((await api.mutate(name, input, "changed")).userErrors).toEqual([]);
}
const setStatus = (personId, status) => change("changeStatus", { personId, status });
const bind = (personId, serviceUid, status) => change("bindService", { personId, service, serviceUid, status });
const setLogin = (personId, serviceUid, status) =>
  change("bindService", { personId, service: `hr-${service}`, serviceUid, status });

async function staff(login, { email, ...rest } = {}) {
  const { id } = await hub.register({ realm: service, links: email ? [link("email", email)] : [], ...rest });
  if (login) await setLogin(id, login);
  return id;
}

async function accounts(id) {
  const { services } = await hub.person(id, "services(includeRevoked: true) { service serviceUid status }");
  return services.filter((one) => one.service === service).map((one) => [one.serviceUid, one.status]);
}

/** Imports `size` people, of whom the first `left` have left. */
async function importStaff(size, left = 0) {
  const rows = Array.from({ length: size }, (_, n) => `E${n},Person ${n},p${n},${n < left ? "yes" : "no"}`);
  const path = join(hub.home, "staff.csv");
  writeFileSync(path, ["id,name,login,left", ...rows].join("\n"));
  const flags = { source: `hr-${service}`, realm: service, bond: "internal", force: true };
  expect((await importFile(hub.acting("import"), path, flags)).errors).toEqual([]);
}
const imported = async (n) => (await hub.byLink(`hr-${service}`, `E${n}`, "id")).id;

/** Ends a round, as a crash would, just before or after the target does its next write. */
async function crash(when) {
  const stop = new AbortController();
  remote.intercept = ({ method }, proceed) => {
    if (method === "GET") return;
    if (when === "after") proceed();
    stop.abort();
    return "drop";
  };
  expect(await round(stop.signal)).toBe(false);
  remote.intercept = null;
}

describe("joiners, leavers and returners", () => {
  it("plans without writing, creates and binds, and then changes nothing", async () => {
    const hana = await staff('Hana"Sato', { email: "hana@example.jp", displayName: "佐藤　花" });
    const nameless = await staff(null, { links: [link("email", "typed@example.jp", false)] });
    await staff("elsewhere", { realm: "village-c" });
    const events = await hub.eventCount();

    expect(await plan()).toMatchObject({ created: [{ personId: hana, username: 'hana"sato', userId: null }] });
    expect([remote.writes(), await hub.eventCount(), (await status()).started]).toEqual([[], events, false]);
    const result = await run();

    expect(remote.writes().map(({ body }) => body)).toEqual([
      {
        schemas: ["urn:ietf:params:scim:schemas:core:2.0:User"],
        externalId: hana,
        userName: 'hana"sato',
        active: true,
        displayName: "佐藤　花",
        name: { formatted: "佐藤　花", familyName: "佐藤", givenName: "花" },
        emails: [{ value: "hana@example.jp", type: "work", primary: true }],
      },
    ]);
    expect(await accounts(hana)).toEqual([[remote.named('hana"sato').id, "ACTIVE"]]);
    expect(reasons(result)).toEqual({ [nameless]: "NO_USERNAME" });
    expect(await status()).toMatchObject({ accounts: 1, stuck: [{ personId: nameless, code: "NO_USERNAME" }] });

    await setLogin(nameless, "late");
    await round();
    expect(remote.named("late")).toMatchObject({ externalId: nameless });
    expect(await run()).toMatchObject({ created: [], bound: [], conflicts: [], failures: [], problem: null });
    expect(await status()).toMatchObject({ accounts: 2, waiting: 0, stuck: [], behind: 0 });
  });

  it("names users as the setting says, and waits where it cannot", async () => {
    const [both, loginOnly] = [await staff("both", { email: "both@example.jp" }), await staff("only")];
    expect(reasons(await run({}, { user_name: "mistyped" }))).toEqual({
      [both]: "NO_USERNAME",
      [loginOnly]: "NO_USERNAME",
    });
    expect(await run({}, { user_name: "email" })).toMatchObject({
      created: [{ username: "both@example.jp" }],
      conflicts: [{ personId: loginOnly }],
    });
    await setStatus(both, "INACTIVE");
    expect((await run({}, { service: `hr-${service}` })).problem).toContain("are login ids");
  });

  it.each([
    ["a leaver", (id) => setStatus(id, "INACTIVE"), (id) => setStatus(id, "ACTIVE"), { emptyPatchAnswer: true }],
    ["someone blocked", (id) => setStatus(id, "BLOCKED"), (id) => setStatus(id, "ACTIVE"), { noPatch: true }],
    [
      "a mover",
      (personId) => change("moveRealm", { personId, realmKey: "village-c" }),
      (personId) => change("moveRealm", { personId, realmKey: service }),
      { noPatch: true, noConfig: true, dropsExternalId: true },
    ],
  ])("takes the account of %s, and gives the same one back", async (_, leave, comeBack, quirks) => {
    remote.quirks = quirks;
    const id = await staff("ken");
    await round();
    const { id: userId } = Object.assign(remote.named("ken"), { nickName: "K" });

    await leave(id);
    await round();
    expect(remote.named("ken")).toMatchObject({ active: false, nickName: "K" });
    expect(await accounts(id)).toEqual([[userId, "REVOKED"]]);

    await comeBack(id);
    await round();
    expect([...remote.users.values()]).toMatchObject([{ id: userId, active: true, nickName: "K" }]);
    expect(await accounts(id)).toEqual([[userId, "ACTIVE"]]);
  });

  it("follows a realm that drops the service, and lists it again", async () => {
    await staff("ken");
    await round();
    for (const services of [[], [service]]) {
      await change("saveRealm", { key: service, services });
      await expect.poll(() => round().then(activeCount), { timeout: 30_000 }).toBe(services.length);
    }
    expect(remote.users.size).toBe(1);
  });

  it("does not undo what someone else did, and replaces a returner's deleted user", async () => {
    const [locked, suspended, deleted] = [await staff("locked"), await staff("suspended"), await staff("deleted")];
    await run();
    remote.named("locked").active = false;
    await bind(suspended, remote.named("suspended").id, "SUSPENDED");
    for (const id of [locked, suspended, deleted]) await setStatus(id, "INACTIVE");
    await run();
    remote.users.delete(remote.named("deleted").id);
    for (const id of [locked, suspended, deleted]) await setStatus(id, "ACTIVE");

    const result = await run();

    expect(reasons(result)).toEqual({ [locked]: "BINDING_REVOKED", [suspended]: "BINDING_REVOKED" });
    expect([ids(result.created), activeCount()]).toEqual([[deleted], 1]);
  });

  it("follows a merge and an unmerge, and keeps a user with the record that it is named after", async () => {
    const [first, second] = [await staff(null), await staff("second")];
    expect((await hub.merge(first, second)).canonical.id).toBe(first);
    await round();
    await change("unmergePerson", { personId: second });
    await setLogin(first, "first");
    await round();
    expect([await accounts(first), await accounts(second)]).toEqual(
      ["first", "second"].map((name) => [[remote.named(name).id, "ACTIVE"]]),
    );

    await hub.merge(first, second);
    await round();
    expect(activeCount()).toBe(2);
    await setStatus(first, "INACTIVE");
    await round();
    expect(activeCount()).toBe(0);
  });

  it("lets a leaver be erased, and deactivates the user of someone erased by force", async () => {
    const [leaver, forced] = [await staff(null, { email: "leaver@example.jp" }), await staff("forced")];
    await round();
    await setStatus(leaver, "INACTIVE");
    await round();
    await change("erasePerson", { personId: leaver });
    await change("erasePerson", { personId: forced, force: true });
    remote.requests.length = 0;
    await round();

    expect([remote.users.size, activeCount()]).toEqual([2, 0]);
    expect(JSON.stringify(remote.requests)).not.toContain(leaver);
    expect(await status()).toMatchObject({ waiting: 0, stuck: [] });
  });
});

describe("whose a user is", () => {
  it("reports a user who may be a stranger, and adopts only when told and in no doubt", async () => {
    const [ken, mary] = [await staff("kenji"), await staff("m1", { email: "mary@example.jp" })];
    const twin = await staff("twin");
    await staff("TWIN", { realm: "village-c" });
    const [kens] = ["Kenji", "mary@example.jp", "twin"].map((userName) => remote.add({ userName }));

    expect(reasons(await run())).toEqual({
      [ken]: "USERNAME_EXISTS",
      [mary]: "EMAIL_EXISTS",
      [twin]: "USERNAME_EXISTS",
    });
    expect(ids((await plan({ adopt: "username" })).adopted)).toEqual([ken]);
    expect(await accounts(ken)).toEqual([]);
    expect(reasons(await run({ adopt: "username" }))).toEqual({ [mary]: "EMAIL_EXISTS", [twin]: "AMBIGUOUS" });
    expect(ids((await run({ adopt: "email" })).adopted)).toEqual([mary]);
    expect([await accounts(ken), remote.writes()]).toEqual([[[kens.id, "ACTIVE"]], []]);
  });

  it("never gives away a user that another person holds or has held", async () => {
    const [holder, leaver] = [await staff("holder"), await staff("leaver")];
    remote.add({ userName: "leaver" });
    await run({ adopt: "username" });
    await setStatus(leaver, "INACTIVE");
    await run();
    await setLogin(holder, "holder", "REVOKED");
    await setLogin(leaver, "leaver", "REVOKED");
    const heirs = [await staff("holder"), await staff("leaver")];

    expect(reasons(await run({ adopt: "username" }))).toEqual({ [heirs[0]]: "USER_TAKEN", [heirs[1]]: "USER_TAKEN" });

    // An admin hands the user on, and its first owner returns.
    await bind(heirs[1], remote.named("leaver").id);
    await bind(heirs[1], remote.named("leaver").id, "REVOKED");
    await setStatus(leaver, "ACTIVE");
    expect((await run()).enabled).toEqual([]);
    expect(remote.named("leaver").active).toBe(false);
  });

  it("compares for itself where the target ignores filters", async () => {
    remote.quirks.ignoresFilters = true;
    remote.add({ userName: "boss" });
    const id = await staff("ken");
    expect(await run({ adopt: "username" })).toMatchObject({ created: [{ personId: id }], adopted: [] });
  });

  it("keeps a leaver listed whose binding names no user, or one that may be a stranger's", async () => {
    const boss = remote.add({ userName: "boss" });
    const byLogin = await staff("by-login");
    await bind(byLogin, "by-login");
    const visitor = (await hub.register()).id;
    const village = await hub.as(["identity:write"], "external");
    // An external caller may bind the account only while no other realm lists the service.
    const listServices = (services) =>
      hub.owner.sql.query("update identity.realm set services = $2 where key = $1", [service, services]);
    await listServices([]);
    await change("bindService", { personId: visitor, service, serviceUid: boss.id }, village);
    await listServices([service]);
    for (const id of [byLogin, visitor]) await setStatus(id, "INACTIVE");

    expect(reasons(await run())).toEqual({ [byLogin]: "USER_GONE", [visitor]: "BINDING_UNTRUSTED" });
    expect([await accounts(byLogin), remote.writes()]).toEqual([[["by-login", "ACTIVE"]], []]);
  });
});

describe("a failure", () => {
  it("of a POST whose answer is lost leaves one user, bound only if it is provably the person's", async () => {
    remote.intercept = ({ method }, proceed) => (method === "POST" ? proceed() && "drop" : undefined);
    const ken = await staff("ken");
    expect(await run()).toMatchObject({ bound: [{ personId: ken }], failures: [] });
    remote.quirks.dropsExternalId = true;
    const mary = await staff("mary");
    expect(reasons(await run())).toEqual({ [mary]: "USERNAME_EXISTS" });
    expect(remote.writes()).toHaveLength(2);
  });

  it("of a POST that a stranger beat is a conflict", async () => {
    remote.intercept = ({ method }) => void (method === "POST" && remote.add({ userName: "ken" }));
    const ken = await staff("ken");
    expect(reasons(await run())).toEqual({ [ken]: "USERNAME_EXISTS" });
    await setStatus(ken, "INACTIVE");
    expect(await run()).toMatchObject({ conflicts: [], disabled: [] });
  });

  it.each([
    ["is renamed", (id) => setLogin(id, "renamed"), "ACTIVE"],
    ["leaves", (id) => setStatus(id, "INACTIVE"), "REVOKED"],
    ["moves", (personId) => change("moveRealm", { personId, realmKey: "village-c" }), "REVOKED"],
    ["is erased", (personId) => change("erasePerson", { personId, force: true }), null],
  ])("between creating and binding is healed though the person %s meanwhile", async (_, meanwhile, bound) => {
    const id = await staff("ken");
    await crash("after");
    expect([remote.users.size, await accounts(id)]).toEqual([1, []]);
    await meanwhile(id);
    await round();
    expect([...remote.users.values()]).toMatchObject([{ active: bound === "ACTIVE" }]);
    expect(await accounts(id)).toEqual(bound ? [[remote.named("ken").id, bound]] : []);
  });

  it.each(["before", "after"])(
    "%s a user is switched off or on is healed, whichever way the person then goes",
    async (when) => {
      const id = await staff("ken");
      await round();
      for (const [during, afterwards] of [
        ["INACTIVE", "ACTIVE"],
        ["INACTIVE", "INACTIVE"],
        ["ACTIVE", "INACTIVE"],
        ["ACTIVE", "ACTIVE"],
      ]) {
        await setStatus(id, during);
        await crash(when);
        await setStatus(id, afterwards);
        await round();
        const { id: userId, active } = remote.named("ken");
        expect([active, await accounts(id)]).toEqual(
          afterwards === "ACTIVE" ? [true, [[userId, "ACTIVE"]]] : [false, [[userId, "REVOKED"]]],
        );
      }
    },
  );

  it("to deactivate is found by reading back, and the account stays among those to revoke", async () => {
    const id = await staff("ken");
    await run();
    await setStatus(id, "INACTIVE");
    remote.quirks.ignoresDeactivation = true;
    expect((await run()).failures).toMatchObject([
      { personId: id, message: expect.stringContaining("did not keep it") },
    ]);
    expect((await hub.person(id, "servicesToRevoke { service }")).servicesToRevoke).toContainEqual({ service });
    expect((await status()).stuck).toMatchObject([{ personId: id, code: "FAILED", leaving: true }]);
  });

  it("of one person holds up nobody else", async () => {
    const answers = {
      invalid: { status: 400, body: { detail: `No good, ${remote.token}` } },
      owner: { status: 403 },
      broken: { status: 502, body: "<html>" },
      slow: new Promise(quiet),
      huge: { status: 201, body: "x".repeat(9 * 2 ** 20) },
    };
    for (const login of [...Object.keys(answers), "fine"]) await staff(login);
    remote.intercept = ({ body }) => answers[body?.userName];

    const { created, failures, problem } = await run({}, { timeoutMs: 1_000 });

    expect([created.map((one) => one.username), problem]).toEqual([["fine"], null]);
    expect(failures.map(({ message }) => /\((.*)\)/.exec(message)[1]).sort()).toEqual([
      "HTTP 400: No good, [token]",
      "HTTP 403",
      "HTTP 502",
      "an answer of over 8 MB",
      "no answer within 1 s",
    ]);
  });

  it("that nobody foresaw puts that person off, who would otherwise stay first in line", async () => {
    // The database takes no NUL.
    remote.add({ id: "\0", userName: "odd" });
    const odd = await staff("odd");
    await expect(round()).rejects.toThrow("0x00");
    expect((await status()).stuck).toMatchObject([{ personId: odd, code: "FAILED" }]);
  });

  it("of the whole target is named, follows no redirect, and takes nobody's user for gone", async () => {
    const id = await staff("ken");
    await run();
    await setStatus(id, "INACTIVE");
    expect((await run({}, { token: "wrong" })).problem).toContain("refuses the token in TOKEN");
    for (const [answer, words] of [
      [{ status: 307, headers: { location: `${remote.url}/elsewhere` } }, "redirects"],
      [{ status: 200, body: "<html>" }, "as SCIM does"],
      [{ status: 404 }, "as SCIM does"],
      [{ status: 503 }, "fails"],
      ["drop", "no answer"],
    ]) {
      remote.intercept = () => answer;
      await expect(round()).rejects.toThrow(words);
      expect(await status()).toMatchObject({ problem: expect.stringContaining(words), waiting: 1, stuck: [] });
    }
    expect(remote.requests.map(({ path }) => path)).not.toContain("/scim/elsewhere");
    remote.intercept = null;
    await round();
    expect([activeCount(), (await status()).problem]).toEqual([0, null]);
  });

  it("with Retry-After is waited out, and a long one binds later runs too", async () => {
    await staff("ken");
    const busy = (status, after) => ({ status, headers: { "retry-after": after } });
    remote.intercept = ({ method }) => (method === "POST" && remote.writes().length === 1 ? busy(429, "1") : undefined);
    expect((await run()).created).toHaveLength(1);
    const [first, second] = remote.writes();
    expect(second.at - first.at).toBeGreaterThanOrEqual(990);

    remote.intercept = () => busy(503, new Date(Date.now() + 600_000).toUTCString());
    expect((await run()).problem).toContain("busy");
    remote.requests.length = 0;
    expect((await run()).problem).toMatch(/asks for [56]\d\d s more/);
    expect([remote.requests, (await status()).retryAfter]).toEqual([[], expect.any(String)]);
  });
});

describe("the brake", () => {
  it("holds every leaver of a big import, lets joiners and a block through, and gives way to --force", async () => {
    await importStaff(14);
    await round();
    await importStaff(15, 11);
    await round();
    expect([activeCount(), (await status()).held]).toEqual([15, 11]);
    expect((await plan()).brake).toMatchObject({ people: 11, size: 15 });

    await setStatus(await imported(13), "BLOCKED");
    await round();
    expect([activeCount(), remote.named("p13").active]).toEqual([14, false]);
    expect(await run()).toMatchObject({ brake: { people: 12 }, disabled: [] });

    expect((await run({ force: true })).disabled).toHaveLength(11);
    await setStatus(await imported(12), "INACTIVE");
    await round();
    expect([activeCount(), (await status()).brakedAt]).toEqual([2, null]);
  });

  it("counts leavers who come one by one, outlasts the day, and lets go when the mistake is undone", async () => {
    await importStaff(13);
    await round();
    for (let n = 0; n < 12; n++) {
      await setStatus(await imported(n), n < 10 ? "BLOCKED" : "INACTIVE");
      await round();
    }
    await setStatus(await imported(12), "BLOCKED");
    await round();
    expect([activeCount(), (await status()).held]).toEqual([9, 9]);

    await hub.owner.transaction(async ({ sql }) => {
      await sql.query("set local session_replication_role = replica");
      await sql.query(
        "update identity.service_binding set revoked_at = revoked_at - interval '2 days' where service = $1",
        [service],
      );
      await sql.query(
        "update identity.provision_target set braked_at = braked_at - interval '2 days' where service = $1",
        [service],
      );
    });
    expect((await run()).disabled).toEqual([]);

    for (let n = 0; n < 10; n++) await setStatus(await imported(n), "ACTIVE");
    await round();
    expect(["p0", "p10", "p11", "p12"].map((name) => remote.named(name).active)).toEqual([true, false, false, false]);
    expect(await status()).toMatchObject({ held: 0, brakedAt: null });
  });
});

it("refuses settings that cannot work", async () => {
  const { env, home } = await makeHome({ empty: true, embedded: true });
  const table = (name, url, variable = "TOKEN") =>
    `[[scim_targets]]\nservice = "${name}"\nurl = "${url}"\ntoken_env = "${variable}"\n`;
  for (const [toml, words] of [
    [table("chat", "ftp://127.0.0.1"), "https://"],
    [table("chat", "https://me:secret@127.0.0.1"), "no query, fragment or user"],
    [table("Chat", remote.url), "lower case"],
    [table("keycloak", remote.url), "keycloak sync"],
    [table("chat", remote.url, "xoxp-123"), "not the token"],
    [table("chat", remote.url).repeat(2), "two targets"],
  ]) {
    writeFileSync(join(home, "identity-hub.toml"), toml);
    expect(() => loadSettings(env)).toThrow(words);
  }
  expect(() => target({ token: "" })).toThrow("Set TOKEN");
});

it.each([
  ["another name", (stranger) => stranger],
  ["the same name and another's externalId", (stranger) => ({ ...stranger, userName: "aoi", externalId: "other" })],
])("binds nothing when a POST is answered with a user of %s", async (_, answer) => {
  const [id, stranger] = [await staff("aoi"), remote.add({ userName: "director" })];
  remote.intercept = ({ method }) => (method === "POST" ? { status: 201, body: answer(stranger) } : undefined);
  expect((await run()).failures).toMatchObject([{ personId: id, message: expect.stringContaining("another user") }]);
  expect(await accounts(id)).toEqual([]);
  await setStatus(id, "INACTIVE");
  await run();
  expect(remote.named("director").active).toBe(true);
});

describe("targets as their vendors describe them", () => {
  it("finds a member whom Slack has named by a handle, and makes one that it renames", async () => {
    remote.quirks.likeSlack = true;
    const member = remote.add({ userName: "hana", emails: [{ value: `hana@${service}.example` }] });
    const [hana, ren] = [
      await staff(null, { email: `hana@${service}.example` }),
      await staff(null, { email: `ren@${service}.example` }),
    ];
    const { adopted, created, failures } = await run({ adopt: "email" });
    expect([ids(adopted), ids(created), failures, await accounts(hana)]).toEqual([
      [hana],
      [ren],
      [],
      [[member.id, "ACTIVE"]],
    ]);
  });

  it.each([false, true])(
    "takes GitHub's deletion of a deactivated user for success (after a crash: %s)",
    async (crashes) => {
      remote.quirks.likeGitHub = true;
      const id = await staff("hana");
      await run();
      await setStatus(id, "INACTIVE");
      if (crashes) await crash("after");
      const { disabled, conflicts, failures } = await run();
      expect([ids(disabled), conflicts, failures, await accounts(id)]).toEqual([
        [id],
        [],
        [],
        [[expect.any(String), "REVOKED"]],
      ]);
    },
  );

  it("sends both parts of a name with no space, and the fixed attributes", async () => {
    await staff("taro", { displayName: "山田太郎" });
    await run({}, { new_user: { entitlements: [{ value: "00e1" }] } });
    expect(remote.named("taro")).toMatchObject({
      name: { familyName: "山田太郎", givenName: "山田太郎" },
      entitlements: [{ value: "00e1" }],
    });
  });

  it("gets a token by client credentials, and another once it has expired", async () => {
    const grants = [];
    remote.intercept = ({ path, body, method }) => {
      if (path === "/token") return { status: 200, body: { access_token: grants.push(body) && remote.token } };
      if (method === "POST" && grants.length === 1) remote.token = "renewed";
    };
    const id = await staff("hana");
    const oauth = { token_url: new URL("/token", remote.url).href, client_id: "hub" };
    expect(ids((await run({}, { token: "secret", oauth })).created)).toEqual([id]);
    expect(grants).toEqual(
      Array(2).fill({ grant_type: "client_credentials", client_id: "hub", client_secret: "secret" }),
    );
  });
});

describe("later changes", () => {
  it("sends a new name and address once, and leaves an adopted user's own name until then", async () => {
    const user = remote.add({
      userName: "hanae",
      displayName: "H. S.",
      emails: [{ value: "old@x.example", primary: true }, { value: "home@x.example" }],
    });
    const id = await staff("hanae", { displayName: "Hana Sato" });
    expect(await run({ adopt: "username" })).toMatchObject({ adopted: [{ personId: id }], conflicts: [] });
    expect((await run()).updated).toEqual([]);
    await change("updateProfile", { personId: id, displayName: "Hana Mori" });
    await change("addLink", { personId: id, link: link("email", `mori@${service}.example`) });
    expect(await run()).toMatchObject({ updated: [{ personId: id }], failures: [] });
    expect(remote.users.get(user.id)).toMatchObject({
      userName: "hanae",
      name: { familyName: "Mori" },
      emails: [{ value: `mori@${service}.example`, primary: true }, { value: "home@x.example" }],
    });
    const writes = remote.writes().length;
    expect([(await run()).updated, remote.writes().length]).toEqual([[], writes]);
  });

  it("follows a denial, and lists the target's users a page at a time", async () => {
    const people = [await staff("a"), await staff("b"), await staff("c")];
    await run();
    await change("setAccessException", { personId: people[0], service, granted: false, reason: "No need" });
    await round();
    const users = await target().connect(new AbortController().signal).listUsers();
    expect(users.map(({ username, enabled }) => `${username} ${enabled}`).sort()).toEqual([
      "a false",
      "b true",
      "c true",
    ]);
  });
});
