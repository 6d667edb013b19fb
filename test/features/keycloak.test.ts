import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { KeycloakAdmin } from "../../src/connectors/keycloak/admin.js";
import { importFile } from "../../src/features/import/import.js";
import { exportUsers } from "../../src/features/keycloak/export.js";
import { reportUsers } from "../../src/features/keycloak/report.js";
import { syncUsers } from "../../src/features/keycloak/sync.js";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { describeSlow, slow } from "../support/home.js";
import { startHub } from "../support/hub.js";
import { startKeycloak } from "../support/keycloak.js";

let hub = null;
let keycloak = null;
beforeEach(async () => {
  [hub, keycloak] = await Promise.all([startHub(), startKeycloak()]);
  await hub.owner.sql.query("insert into identity.reserved_provider values ('hr'), ('payroll')");
});
afterEach(async () => {
  keycloak.close();
  await hub.close();
  expect(keycloak.violations).toEqual([]);
});

const quiet = () => {};
const sync = (options = {}, env = {}) =>
  syncUsers(
    hub.acting("keycloak"),
    new KeycloakAdmin({ ...keycloak.env, ...env }),
    { dryRun: false, ...options },
    quiet,
  );
const report = (options = {}) => reportUsers(hub.acting("keycloak"), new KeycloakAdmin(keycloak.env), options, quiet);
const cli = (...args) => runCli({ ...hub.env, ...keycloak.env }, "keycloak", ...args);
const ids = (entries) => entries.map((entry) => entry.personId);
const reasons = ({ conflicts }) => conflicts.map(({ personId, code }) => [personId, code]);

async function change(name, input, api = hub) {
  expect((await api.mutate(name, input, "changed")).userErrors).toEqual([]);
}
const bind = (personId, service, serviceUid, status) =>
  change("bindService", { personId, service, serviceUid, status });
const setStatus = (personId, status) => change("changeStatus", { personId, status });

async function staff(login, { email, ...rest } = {}) {
  const { id } = await hub.register({ realm: "village-c", links: email ? [link("email", email)] : [], ...rest });
  if (login) await bind(id, "hr", login);
  return id;
}

async function accounts(id) {
  const { services } = await hub.person(id, "services { service serviceUid status }");
  return services.filter(({ service }) => service === "keycloak").map(({ serviceUid, status }) => [serviceUid, status]);
}

describe("keycloak export", () => {
  it("writes the active staff as a partial import, without a Keycloak", async () => {
    const hana = await staff("Hana.Sato", { email: "hana@example.jp", displayName: "佐藤　花" });
    const mary = await staff(null, { email: "mary@example.jp", displayName: "Mary Ann Lee" });
    const nameless = await staff(null, { links: [link("email", "typed@example.jp", false)] });
    await setStatus(await staff("leaver"), "INACTIVE");
    await bind(await staff("adopted"), "keycloak", "another-id");
    const visitor = await staff(null, { realm: "village-a" });

    const { code, stdout } = await hub.cli("keycloak", "export");

    const verified = { enabled: true, emailVerified: true };
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toEqual({
      ifResourceExists: "SKIP",
      users: [
        { id: hana, username: "hana.sato", email: "hana@example.jp", firstName: "花", lastName: "佐藤", ...verified },
        {
          id: mary,
          username: "mary@example.jp",
          email: "mary@example.jp",
          firstName: "Mary Ann",
          lastName: "Lee",
          ...verified,
        },
        { id: nameless, username: nameless, enabled: true },
      ],
    });
    expect((await exportUsers(hub.acting("keycloak"), { realm: "village-a" })).document.users).toMatchObject([
      { id: visitor },
    ]);
    await expect(exportUsers(hub.acting("keycloak"), { realm: "nowhere" })).rejects.toThrow("no such realm");

    keycloak.partialImport(JSON.parse(stdout));
    await setStatus(mary, "INACTIVE");
    const result = await sync();
    expect([ids(result.bound), ids(result.disabled), result.created]).toEqual([[mary, hana, nameless], [mary], []]);
  });

  it("leaves out people whose username is in doubt", async () => {
    const [upper, lower, twice] = [await staff("Ken"), await staff("ken"), await staff("aoki")];
    await bind(twice, "payroll", "p-17");

    expect(reasons(await exportUsers(hub.acting("keycloak"), {}))).toEqual([
      [upper, "USERNAME_SHARED"],
      [lower, "USERNAME_SHARED"],
      [twice, "SEVERAL_LOGINS"],
    ]);
    expect((await exportUsers(hub.acting("keycloak"), { loginService: "HR" })).document.users).toMatchObject([
      { username: "aoki" },
    ]);
    await expect(exportUsers(hub.acting("keycloak"), { loginService: "hrr" })).rejects.toThrow("--login-service");
  });
});

describeSlow("keycloak sync", () => {
  slow("creates and adopts across pages and tokens, and then changes nothing", async () => {
    const people = [];
    for (let n = 0; n < 115; n++) people.push(await staff(`staff${n}`));
    for (let n = 0; n < 130; n++) keycloak.add({ username: `other${n}` });
    const known = keycloak.add({ username: "staff99" });
    keycloak.tokenLife = 25;
    const before = await hub.eventCount();

    const rehearsal = await sync({ adopt: "username", dryRun: true });
    expect([keycloak.writes, await hub.eventCount()]).toEqual([[], before]);
    const result = await sync({ adopt: "username" });

    expect(rehearsal).toEqual({ ...result, dryRun: true });
    expect(ids(result.created)).toEqual(people.toSpliced(99, 1));
    expect(await accounts(people[99])).toEqual([[known.id, "ACTIVE"]]);
    expect(await accounts(people[114])).toEqual([[people[114], "ACTIVE"]]);
    expect(keycloak.signIns).toBeGreaterThan(4);

    keycloak.writes.length = 0;
    expect(await sync()).toMatchObject({ unchanged: 115, conflicts: [], failures: [] });
    expect([keycloak.writes, await hub.eventCount()]).toEqual([[], before + 115]);
  });

  it("reports a different user with the same email, and binds it only when adopted", async () => {
    const hana = await staff("hana", { email: "hana@example.jp" });
    const user = keycloak.add({ username: "h.sato", email: "Hana@example.jp", emailVerified: true });

    expect(reasons(await sync())).toEqual([[hana, "EMAIL_EXISTS"]]);
    expect(reasons(await sync({ adopt: "username" }))).toEqual([[hana, "EMAIL_EXISTS"]]);
    expect(await accounts(hana)).toEqual([]);

    expect(ids((await sync({ adopt: "email" })).adopted)).toEqual([hana]);
    expect(await accounts(hana)).toEqual([[user.id, "ACTIVE"]]);
    expect(await sync()).toMatchObject({ unchanged: 1, conflicts: [] });
    expect(keycloak.writes).toEqual([]);
  });

  it("adopts only on trusted data", async () => {
    const outside = await hub.as(["identity:write"], "external");
    const { id: hired } = await outside.register({ links: [link("email", "boss@example.jp")] });
    await change("bindService", { personId: hired, service: "gitea", serviceUid: "boss" }, outside);
    await change("moveRealm", { personId: hired, realmKey: "village-c" });
    keycloak.add({ username: "boss", email: "boss@example.jp", emailVerified: true });
    const mio = await staff(null, { email: "mio@example.jp" });
    keycloak.add({ username: "self-registered", email: "mio@example.jp" });
    const rin = await staff(null, { email: "rin@example.jp" });
    keycloak.add({ username: "rin@example.jp" });

    expect((await report({ adopt: "username", loginService: "gitea" })).matched).toEqual([]);
    const result = await sync({ adopt: "email" });

    expect(await accounts(hired)).toEqual([[hired, "ACTIVE"]]);
    expect(reasons(result)).toEqual([
      [mio, "EMAIL_UNVERIFIED"],
      [rin, "USERNAME_EXISTS"],
    ]);
    expect(ids((await sync({ adopt: "email", trustEmails: true })).adopted)).toEqual([mio]);
  });

  it("adopts nothing that is ambiguous, someone else's or revoked", async () => {
    const [upper, lower] = [await staff("Ken"), await staff("ken")];
    keycloak.add({ username: "ken" });
    const torn = await staff("yui", { email: "yui@example.jp" });
    keycloak.add({ username: "yui" });
    keycloak.add({ username: "yui2", email: "yui@example.jp", emailVerified: true });
    const second = await staff("taken");
    await bind(await staff(null, { realm: "village-a" }), "keycloak", keycloak.add({ username: "taken" }).id);
    const third = await staff("imported");
    keycloak.add({ username: "imported", id: await staff(null, { realm: "village-a" }) });
    const namesake = await staff("sora");
    await staff(null, { realm: "village-a", email: "sora@example.jp" });
    keycloak.add({ username: "sora", email: "sora@example.jp" });
    const revoked = await staff("nao");
    await bind(revoked, "keycloak", keycloak.add({ username: "nao" }).id, "REVOKED");

    const result = await sync({ adopt: "username" });

    expect(reasons(result)).toEqual([
      [upper, "AMBIGUOUS"],
      [lower, "AMBIGUOUS"],
      [torn, "AMBIGUOUS"],
      [second, "USER_TAKEN"],
      [third, "USER_TAKEN"],
      [namesake, "AMBIGUOUS"],
      [revoked, "BINDING_REVOKED"],
    ]);
    expect([result.adopted, keycloak.writes]).toEqual([[], []]);
  });

  it("disables a leaver's user and keeps its fields, and enables only what it disabled", async () => {
    const people = [await staff("leaver"), await staff("locked"), await staff("by-hand")];
    const [leaver, locked, byHand] = people;
    const fields = { firstName: "花", email: "l@example.jp", attributes: { desk: ["4F"] }, requiredActions: ["X"] };
    const user = keycloak.add({ username: "leaver", ...fields });
    await setStatus(leaver, "INACTIVE");

    expect(ids((await sync({ adopt: "username" })).disabled)).toEqual([leaver]);
    expect(keycloak.users.get(user.id)).toEqual({ ...user, enabled: false });
    expect(await accounts(leaver)).toEqual([[user.id, "SUSPENDED"]]);

    for (const id of [locked, byHand]) keycloak.users.get(id).enabled = false;
    await bind(byHand, "keycloak", byHand, "SUSPENDED");
    await setStatus(locked, "BLOCKED");
    expect(ids((await sync()).disabled)).toEqual([locked]);
    expect((await sync()).unchanged).toBe(3);
    for (const id of people) await setStatus(id, "ACTIVE");

    expect(ids((await sync()).enabled)).toEqual([leaver]);
    expect(keycloak.users.get(user.id)).toEqual(user);
    expect(await accounts(leaver)).toEqual([[user.id, "ACTIVE"]]);
    expect([locked, byHand].map((id) => keycloak.users.get(id).enabled)).toEqual([false, false]);
  });

  it("disables the staff user of a leaver who is a customer again, and not a user that they had as a customer", async () => {
    const [asStaff, asCustomer] = [
      await staff(null, { realm: "village-b", email: "a@example.jp" }),
      await staff(null, { realm: "village-b", email: "b@example.jp" }),
    ];
    await bind(asCustomer, "keycloak", keycloak.add({ username: "customer" }).id);
    const list = (left) =>
      importFile(hub.acting("import"), Buffer.from(`id,email,left\n1,a@example.jp,${left}\n2,b@example.jp,${left}`), {
        source: "hr",
        realm: "village-c",
        bond: "internal",
        returnLeavers: true,
      });
    await list(0);
    expect(ids((await sync()).created)).toEqual([asStaff]);

    await list(1);
    expect(ids((await sync()).disabled)).toEqual([asStaff]);
    expect([keycloak.users.get(asStaff).enabled, (await hub.person(asStaff, "active")).active]).toEqual([false, true]);
    expect(await sync({ realm: "village-b" })).toMatchObject({ unchanged: 2, enabled: [], created: [] });

    await list(0);
    expect(ids((await sync()).enabled)).toEqual([asStaff]);
    await list(1);
    await change("saveRealm", { key: "village-b", services: ["keycloak"] });
    expect((await sync()).disabled).toEqual([]);
  });

  it("follows a person through a merge and out of the internal realms", async () => {
    const [first, second] = [await staff("first"), await staff("second")];
    await sync();
    await hub.merge(first, second);
    expect(await sync()).toMatchObject({ unchanged: 2, created: [] });

    await change("moveRealm", { personId: first, realmKey: "village-b" });
    await setStatus(first, "BLOCKED");
    expect((await sync({ realm: "village-c" })).disabled).toEqual([]);
    expect((await sync()).disabled.map((entry) => entry.userId)).toEqual([first, second]);
  });

  it("does not replace a deleted user until its binding is revoked", async () => {
    const id = await staff("gone");
    await sync();
    keycloak.users.clear();
    expect(reasons(await sync())).toEqual([[id, "USER_GONE"]]);

    await bind(id, "keycloak", id, "REVOKED");
    expect(ids((await sync()).created)).toEqual([id]);
    expect(await accounts(id)).toEqual([[id, "ACTIVE"]]);
  });

  it("disables the user of an erased person, and binds nothing", async () => {
    const id = await staff("erased");
    await sync();
    await change("erasePerson", { personId: id, force: true });

    expect(await sync()).toMatchObject({ disabled: [{ userId: id, name: null }], bound: [], failures: [] });
    expect([keycloak.users.get(id).enabled, await accounts(id)]).toEqual([false, []]);
    expect(await sync()).toMatchObject({ unchanged: 1, conflicts: [] });
  });

  it("trusts the login ids and emails of an import, in an external realm too", async () => {
    const file = join(hub.home, "partners.csv");
    writeFileSync(file, "id,name,login id,email\n1,Ann Lee,Ann.Lee,ann@example.jp\n2,Bo Kim,bo.kim,bo@example.jp\n");
    const imported = await hub.cli(
      "import",
      file,
      "--source",
      "partners",
      "--realm",
      "village-b",
      "--bond",
      "contracted",
    );
    expect(imported.code).toBe(0);
    keycloak.add({ username: "ann.lee" });

    const { stdout } = await cli("sync", "--realm", "village-b", "--adopt", "username");

    expect(stdout).toContain("1 created, 0 bound, 1 adopted");
    expect(keycloak.named("bo.kim").email).toBe("bo@example.jp");
  });

  it("disables a user that the list passed over", async () => {
    const id = await staff("skipped");
    await sync();
    await setStatus(id, "INACTIVE");
    keycloak.intercept = ({ path }, proceed) => (path === "/users" ? [200, []] : proceed());
    expect(ids((await sync()).disabled)).toEqual([id]);
  });

  it.each(["before", "after"])("heals a run that was cut off %s each of Keycloak's writes", async (moment) => {
    const id = await staff("hana");
    for (const [status, enabled, binding] of [
      ["ACTIVE", true, "ACTIVE"],
      ["INACTIVE", false, "SUSPENDED"],
      ["ACTIVE", true, "ACTIVE"],
    ]) {
      await setStatus(id, status);
      keycloak.intercept = ({ method }, proceed) => {
        if (method === "GET") return proceed();
        if (moment === "after") proceed();
        keycloak.intercept = () => "drop";
        return "drop";
      };
      await expect(sync()).rejects.toThrow("cannot be reached");

      keycloak.intercept = (_, proceed) => proceed();
      expect(await sync()).toMatchObject({ conflicts: [], failures: [] });
      expect([keycloak.users.get(id).enabled, await accounts(id)]).toEqual([enabled, [[id, binding]]]);
    }
  });

  it("does not enable someone who was blocked during the run", async () => {
    const [first, second] = [await staff("first"), await staff("second")];
    for (const status of ["ACTIVE", "INACTIVE"]) {
      for (const id of [first, second]) await setStatus(id, status);
      await sync();
    }
    for (const id of [first, second]) await setStatus(id, "ACTIVE");
    keycloak.intercept = async ({ method }, proceed) => {
      if (method === "PUT") await setStatus(second, "BLOCKED");
      return proceed();
    };
    expect(ids((await sync()).enabled)).toEqual([first]);
    expect(keycloak.users.get(second).enabled).toBe(false);
  });

  it("reads back, names each failure and goes on with the rest", async () => {
    const stuck = await staff("stuck");
    await sync();
    await setStatus(stuck, "INACTIVE");
    const [long, raced, fine] = [await staff("x".repeat(256)), await staff("raced"), await staff("fine")];
    keycloak.intercept = ({ method }, proceed) => {
      if (method !== "PUT") return proceed();
      keycloak.add({ username: "raced" });
      return [204];
    };

    const { code, stdout } = await cli("sync", "--json");

    const { created, failures } = JSON.parse(stdout);
    expect([code, ids(created), ids(failures)]).toEqual([1, [fine], [stuck, long, raced]]);
    expect(failures[1].message).toContain("HTTP 500");
    expect([await accounts(stuck), await accounts(raced)]).toEqual([[[stuck, "ACTIVE"]], []]);
  });

  it("names what is wrong with the connection, and no secret", async () => {
    const failure = (env) => (async () => sync({}, env))().then(expect.unreachable, (error) => error.message);
    expect(await failure({ KEYCLOAK_URL: "" })).toContain("KEYCLOAK_URL: is not set");
    expect(await failure({ KEYCLOAK_URL: keycloak.env.KEYCLOAK_URL.replace("http://", "") })).toContain(
      "must start with",
    );
    expect(await failure({ KEYCLOAK_URL: keycloak.env.KEYCLOAK_URL.replace("//", "//a:hunter2@") })).toMatch(
      /must hold no password\.$/,
    );
    expect(await failure({ KEYCLOAK_REALM: "other" })).toContain("no such realm");
    expect(await failure({ KEYCLOAK_CLIENT_SECRET: "hunter2" })).toMatch(/^(?!.*hunter2).*KEYCLOAK_CLIENT_SECRET/);
    for (const [reply, cause] of [
      [[403, {}], "manage-users"],
      [[503, {}], "HTTP 503"],
      [[302, {}], "redirects"],
      [[200, "<html>"], "not Keycloak's"],
      ["hang", "no answer within 1 s"],
    ]) {
      keycloak.intercept = () => reply;
      expect(await failure({ KEYCLOAK_TIMEOUT_SECONDS: reply === "hang" ? "1" : "" })).toContain(cause);
    }
  });
});

describe("what a partial import leaves undone", () => {
  const defaults = { realmRoles: ["default-roles-staff"], groups: ["/all", "/tokyo/4F"], requiredActions: ["TERMS"] };

  it("sync gives new users the realm's default role, groups and required actions", async () => {
    keycloak.realm.defaultGroups = defaults.groups;
    keycloak.requiredActions.push(
      { alias: "TERMS", enabled: true, defaultAction: true },
      { alias: "CONFIGURE_TOTP", enabled: false, defaultAction: true },
    );
    await staff("hana");
    await sync();
    expect(keycloak.named("hana")).toMatchObject(defaults);
  });

  it("export takes them as options, and says when the role is missing", async () => {
    await staff("hana");
    const options = "--role default-roles-staff --group /all --group /tokyo/4F --required-action TERMS".split(" ");
    const [given, bare] = await Promise.all([cli("export", ...options), cli("export")]);
    expect(JSON.parse(given.stdout).users).toMatchObject([defaults]);
    expect([given, bare].map(({ stderr }) => stderr.includes("--role"))).toEqual([false, true]);
  });

  it("creates users with names that an update will accept", async () => {
    await staff("taro", { displayName: "山田 太郎(営業)" });
    await staff("ann", { displayName: "Ann-Marie O'Neil" });
    await staff("lee", { displayName: "??? Lee" });
    await sync();
    expect([...keycloak.users.values()].map(({ firstName, lastName }) => [firstName, lastName])).toEqual([
      ["太郎 営業", "山田"],
      ["Ann-Marie", "O'Neil"],
      [undefined, "Lee"],
    ]);
  });

  it("cleans a leaver's name only if Keycloak refuses to disable the user with it", async () => {
    const user = keycloak.add({
      username: "taro",
      firstName: "太郎(営業)",
      lastName: "山田",
      attributes: { a: ["1"] },
    });
    const id = await staff("taro");
    await setStatus(id, "INACTIVE");
    const failures = [[500, {}]];
    keycloak.intercept = ({ method }, proceed) => (method === "PUT" && failures.pop()) || proceed();
    expect(ids((await sync({ adopt: "username" })).failures)).toEqual([id]);
    expect(keycloak.named("taro")).toEqual(user);

    expect(ids((await sync()).disabled)).toEqual([id]);
    expect(keycloak.named("taro")).toEqual({ ...user, firstName: "太郎 営業", enabled: false });
  });

  it("leaves out people whose emails are equal in lower case", async () => {
    const upper = await staff("upper", { email: "Ä@example.jp" });
    const lower = await staff("lower", { email: "ä@example.jp" });
    await staff("fine");
    const exported = await exportUsers(hub.acting("keycloak"), {});
    const synced = await sync();

    for (const result of [exported, synced]) {
      expect(reasons(result)).toEqual([upper, lower].map((id) => [id, "EMAIL_SHARED"]));
    }
    expect([exported.document.users, synced.created]).toMatchObject([[{ username: "fine" }], [{ username: "fine" }]]);
  });
});

describe("keycloak report", () => {
  it("lists matched, missing, conflicting and unknown users, safely for a terminal", async () => {
    const matched = await staff("matched");
    await sync();
    const name = "Eve\u001b[2J\u202e";
    const [missing, clashing] = [await staff("missing", { displayName: name }), await staff("clashing")];
    for (const username of ["clashing", "stranger"]) keycloak.add({ username });
    const before = [keycloak.writes.length, await hub.eventCount()];

    const [plain, json] = await Promise.all([cli("report"), cli("report", "--json")]);

    expect(JSON.parse(json.stdout)).toMatchObject({
      matched: [{ personId: matched, by: "binding", active: true, enabled: true }],
      missing: [{ personId: missing, name }],
      conflicts: [{ personId: clashing, code: "USERNAME_EXISTS" }],
      unknown: [{ username: "stranger" }],
    });
    expect(plain.stdout).toContain("1 matched, 1 missing, 1 in conflict, 1 unknown to the hub.");
    for (const character of "\u001b\u202e") expect(plain.stdout + json.stdout).not.toContain(character);
    expect([keycloak.writes.length, await hub.eventCount()]).toEqual(before);
  });
});

it("does not take a username from a login id that a clerk bound outside the internal zone", async () => {
  const { id } = await hub.register();
  await hub.mutate("bindService", { personId: id, service: "hr", serviceUid: "boss.login" });
  expect((await exportUsers(hub.acting("keycloak"), { realm: "village-a" })).document.users).toMatchObject([
    { username: id },
  ]);
});

describe("Keycloak's own ways", () => {
  it("disables a leaver who only reads as disabled, under a brute-force lock", async () => {
    const id = await staff("hana");
    await sync();
    await setStatus(id, "INACTIVE");
    keycloak.locked.add(id);
    expect(ids((await sync()).disabled)).toEqual([id]);
    keycloak.locked.clear();
    expect((await report()).matched).toMatchObject([{ personId: id, enabled: false }]);
  });

  it("names users by their address in a realm with email as username", async () => {
    keycloak.realm.registrationEmailAsUsername = true;
    await staff("hana", { email: "hana@example.jp" });
    expect((await sync()).created).toMatchObject([{ username: "hana@example.jp" }]);
  });
});

describe("the one rule of what is due", () => {
  it("takes a mover's user, and gives it back", async () => {
    await change("saveRealm", { key: "village-c", services: ["keycloak"] });
    const id = await staff("hana");
    await sync();
    await change("moveRealm", { personId: id, realmKey: "village-a" });
    expect(ids((await sync()).disabled)).toEqual([id]);
    expect(await hub.person(id, "servicesToRevoke { service }")).toEqual({ servicesToRevoke: [] });
    await change("moveRealm", { personId: id, realmKey: "village-c" });
    expect(ids((await sync()).enabled)).toEqual([id]);
  });

  it("makes no user for a rehire whose login id is still their earlier record's", async () => {
    const flags = { source: "hr", realm: "village-c", bond: "internal" };
    await importFile(hub.acting("import"), Buffer.from("id,name,login,left\n1,Hana,hana,"), flags);
    await importFile(hub.acting("import"), Buffer.from("id,name,login,left\n1,Hana,hana,1\n2,Hana,hana,"), flags);
    expect([reasons(await sync()), keycloak.users.size]).toEqual([
      [[(await hub.byLink("hr", "2")).id, "NO_USERNAME"]],
      0,
    ]);
  });

  slow("is followed by a server, a new name too", async () => {
    const server = await startHub({ toml: "[keycloak]\nfollow = true", env: keycloak.env });
    onTestFinished(() => server.close());
    const { id } = await server.register({
      realm: "village-c",
      displayName: "Hana Sato",
      links: [link("email", "hana@example.jp")],
    });
    await expect.poll(async () => (await server.person(id)).services).toHaveLength(1);
    await change("updateProfile", { personId: id, displayName: "Hana Mori" }, server);
    await expect.poll(() => keycloak.users.get(id).lastName).toBe("Mori");
    await change("changeStatus", { personId: id, status: "BLOCKED" }, server);
    await expect.poll(() => keycloak.users.get(id).enabled).toBe(false);
  });
});
