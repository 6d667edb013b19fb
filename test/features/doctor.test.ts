import { execFileSync } from "node:child_process";
import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { sqlOver } from "../../src/db/sql.js";
import { checkVersion } from "../../src/features/doctor/database.js";
import { issuerWarnings } from "../../src/features/doctor/issuer.js";
import { checkGrants } from "../../src/features/doctor/privileges.js";
import { checkTls } from "../../src/features/doctor/transport.js";
import { runCli } from "../support/cli.js";
import { describeSlow, makeHome, slow } from "../support/home.js";
import { startIssuer } from "../support/issuer.js";
import { startKeycloak } from "../support/keycloak.js";
import { freePort, scratchFolder, startPostgres, unprivileged } from "../support/postgres.js";

const SECRET = "never-shown-0123456789";

/** `about` gives the lines of one subject, with their fixes. */
async function doctor(env, ...options) {
  const { code, stdout, stderr } = await runCli(env, "doctor", ...options);
  expect(stdout + stderr).not.toContain(SECRET);
  expect(stdout).toMatch(/Faults: \d+\. Warnings: \d+\.\n$/);
  const findings = stdout.split(/\n(?! )/);
  for (const finding of findings) if (/^(fault|warning) /.test(finding)) expect(finding).toContain("fix: ");
  const about = (subject) => findings.filter((text) => text.slice(9).startsWith(`${subject} `)).join("\n");
  return { code, stdout, about };
}

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

it("passes a sound set-up, and writes nothing to Keycloak", async () => {
  const [issuer, keycloak] = await Promise.all([startIssuer(), startKeycloak()]);
  onTestFinished(() => void [issuer.close(), keycloak.close()]);
  const toml = `[directory]\nmodule = "./provider.mjs"\n${issuer.toml}`;
  const { env, home } = await makeHome({ toml, env: keycloak.env });
  cpSync("examples/provider.js", join(home, "provider.mjs"));
  writeFileSync(join(home, "people.json"), "[]");

  const { code, about } = await doctor(env);
  for (const subject of ["settings", "version", "encoding", "migrations", "wiki", "upstream", "keycloak"]) {
    expect(about(subject)).toMatch(/^ok /);
  }
  expect(about("issuer")).toMatch(/^ok .*keys for ES256\.$/);
  expect([code, keycloak.writes, keycloak.violations]).toEqual([0, [], []]);
});

it("names every fault at once, and no secret", async () => {
  const keycloak = await startKeycloak();
  onTestFinished(() => keycloak.close());
  const nowhere = `127.0.0.1:${await freePort()}`;
  const { env, home } = await makeHome({
    embedded: true,
    empty: true,
    samples: true,
    toml: `[directory]\nmodule = "./silent.mjs"\n[oidc]\nissuer = "i"\naudience = "a"\njwks_uri = "http://${nowhere}/?${SECRET}"`,
    env: { ...keycloak.env, KEYCLOAK_CLIENT_SECRET: SECRET, DATABASE_URL: `postgres://hub:${SECRET}@${nowhere}/hub` },
  });
  writeFileSync(
    join(home, "silent.mjs"),
    `const never = () => new Promise(() => setInterval(() => {}, 1000));
     export default { name: "silent", resolveByChannel: never, findById: never, projectMembers: never };`,
  );
  const { code, about } = await doctor(env, "--timeout", "3");
  expect(code).toBe(1);
  expect(about("database")).toMatch(/^fault .*ECONNREFUSED/);
  expect(about("wiki")).toMatch(/^fault .*broken\.md/);
  expect(about("upstream")).toMatch(/^fault .*within 3 s/);
  expect(about("issuer")).toMatch(/^fault .*ECONNREFUSED/);
  expect(about("keycloak")).toMatch(/^fault .*KEYCLOAK_CLIENT_SECRET/);
});

slow("names a wrong setting, a broken URL and an issuer with other keys, and makes no home", async () => {
  const issuer = await startIssuer();
  onTestFinished(() => void issuer.close());
  const { env, home } = await makeHome({ embedded: true, empty: true, toml: `${issuer.toml}algorithms = ["RS256"]` });
  const wrong = await doctor({ ...env, IDENTITY_HUB_ADMIN_KEY: SECRET });
  expect([wrong.code, wrong.about("settings")]).toEqual([1, expect.stringContaining("IDENTITY_HUB_ADMIN_KEY")]);

  const broken = await doctor({ ...env, DATABASE_URL: `postgres://hub:${SECRET}@127.0.0.1:port/hub` });
  expect(broken.about("tls")).toMatch(/^fault .*well-formed/s);
  expect(broken.about("issuer")).toMatch(/^fault .*no key for RS256/);

  const fresh = await doctor({ IDENTITY_HUB_HOME: join(home, "new") });
  expect([fresh.code, fresh.about("database")]).toEqual([0, expect.stringMatching(/^warning .*no hub/)]);
  expect(existsSync(join(home, "new"))).toBe(false);
});

it.each([
  ["db.example.invalid/hub", "warning"],
  ["127.example.invalid/hub", "warning"],
  ["127.0.0.1/hub?host=db.example.invalid", "warning"],
  ["db.example.invalid/hub?sslmode=disable", "warning"],
  ["db.example.invalid/hub?sslmode=no-verify", "warning"],
  ["db.example.invalid/hub?sslmode=require&uselibpqcompat=true", "warning"],
  ["db.example.invalid/hub?sslmode=verify-ca&uselibpqcompat=true&sslrootcert=package.json", "warning"],
  ["db.example.invalid/hub?sslmode=verify-full", "ok"],
  ["localhost/hub", "ok"],
  ["[::1]/hub", "ok"],
  ["/hub?host=/var/run/postgresql", "ok"],
])("judges the TLS of postgres://%s without connecting", (rest, level) => {
  expect(checkTls("DATABASE_URL", `postgres://${rest}`).level).toBe(level);
});

it("warns of an issuer's keys that cross a network in clear", () => {
  const warnings = (jwks_uri) => issuerWarnings({ jwks_uri });
  expect(warnings("http://sso.example.invalid/keys")).toMatchObject([{ level: "warning" }]);
  expect(warnings("https://sso.example.invalid/keys")).toEqual([]);
});

it("refuses a server before version 15", async () => {
  expect(await checkVersion({ query: async () => [{ major: 14 }] })).toMatchObject([{ level: "fault" }]);
});

describeSlow("on a server of its own", () => {
  let server = null;
  let folder = "";
  const urlOf = (user, database, query = "") => `postgres://${user}@localhost:${server.port}/${database}${query}`;
  const envOf = (...parts) => ({ IDENTITY_HUB_HOME: join(folder, "home"), DATABASE_URL: urlOf(...parts) });

  beforeAll(async () => {
    folder = scratchFolder();
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out certificate";
    execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe", ...unprivileged() });
    const settings = { ssl: "on", ssl_cert_file: join(folder, "certificate"), ssl_key_file: join(folder, "key") };
    server = await startPostgres({ settings: { ...settings, fsync: "off" } });
  });
  afterAll(async () => {
    await server?.remove();
    rmSync(folder, { recursive: true });
  });

  it("leads from an empty server to a clean report by its own fixes", async () => {
    const admin = await connect(server.url);
    await admin.query("create role owner login createrole; create role serve login");
    expect((await doctor(envOf("owner", "hub"))).about("database")).toContain("no such database");
    expect((await doctor(envOf(`nobody:${SECRET}`, "postgres"))).about("database")).toContain("refused the login");
    await admin.query("create database old encoding 'SQL_ASCII' template template0");
    const old = await doctor(envOf("postgres", "old"));
    expect(old.about("encoding")).toMatch(/^fault .*SQL_ASCII/);
    expect(old.about("login")).toMatch(/^warning .*superuser/);

    await admin.query("create database hub owner owner");
    const owner = await connect(urlOf("owner", "hub"));
    const empty = await doctor(envOf("owner", "hub"));
    expect(empty.about("migrations")).toMatch(/^fault .*identity-hub migrate/s);
    expect(empty.about("roles")).toMatch(/^fault .*identity_hub_app/);
    expect(empty.about("login")).toMatch(/^warning .*the owner/);
    expect((await owner.query("select from pg_namespace where nspname = 'identity'")).rowCount).toBe(0);
    expect((await runCli(envOf("owner", "hub"), "migrate")).code).toBe(0);

    const outsider = await doctor(envOf("serve", "hub"));
    expect([outsider.code, outsider.about("grants")]).toEqual([1, expect.stringMatching(/^ok /)]);
    await admin.query(/GRANT .*;/.exec(outsider.about("login"))[0]);
    await owner.query(/REVOKE .*;/.exec(outsider.about("connect"))[0]);

    const tls = "?sslmode=verify-full";
    expect((await doctor(envOf("serve", "hub", tls))).about("database")).toMatch(/^fault .*sslrootcert/s);
    const clean = await doctor(envOf("serve", "hub", `${tls}&sslrootcert=${join(folder, "certificate")}`));
    expect([clean.code, clean.stdout]).toEqual([0, expect.stringContaining("Faults: 0. Warnings: 0.")]);
    expect(existsSync(join(folder, "home"))).toBe(false);

    await admin.query("create role neighbour login in role identity_hub_app");
    expect((await doctor(envOf("neighbour", "hub"))).about("database")).toContain("GRANT CONNECT");
  }, 120_000);

  it("tells a replica from another server", async () => {
    const replica = await startPostgres({ replicaOf: server });
    onTestFinished(() => replica.remove());
    const withReplica = async (url) =>
      (await doctor({ ...envOf("postgres", "postgres"), DATABASE_REPLICA_URL: url })).about("replica");
    expect(await withReplica(replica.url)).toMatch(/^ok /);
    expect(await withReplica(server.url)).toMatch(/^warning /);
  });
});

slow("names migrations that are missing or from a newer release, and applies none", async () => {
  const { ownerEnv } = await makeHome();
  const owner = await connect(ownerEnv.DATABASE_URL);
  await owner.query("comment on schema identity is 'definitions of another release'");
  expect((await doctor(ownerEnv)).about("migrations")).toMatch(/^fault .*functions and triggers/);
  await owner.query("delete from identity.migration where name = '0005-sources'");
  expect((await doctor(ownerEnv)).about("migrations")).toMatch(/^fault .*Not applied: 0005-sources/);
  await owner.query("insert into identity.migration (name) values ('0005-sources'), ('9999-later')");
  expect((await doctor(ownerEnv)).about("migrations")).toMatch(/^fault .*newer release has applied 9999-later/);
});

slow("misses no grant that migrate makes", async () => {
  const owner = await connect((await makeHome()).ownerEnv.DATABASE_URL);
  const check = () => checkGrants(sqlOver(owner, false));
  expect(await check()).toMatchObject([{ level: "ok" }]);
  const { rows } = await owner.query(`
    select distinct format('revoke %s on %s from %s', privilege_type, target, grantee::regrole) as revoke from (
      select oid::regclass::text as target, relacl as acl from pg_class
      union all select attrelid::regclass::text, attacl from pg_attribute
      union all select 'schema ' || nspname, nspacl from pg_namespace
    ) granted, aclexplode(acl) where grantee::regrole::text like 'identity_hub_%'`);
  expect(rows.length).toBeGreaterThan(60);
  for (const { revoke } of rows) {
    await owner.query(`begin; ${revoke}`);
    expect(await check(), revoke).toMatchObject([{ level: "fault" }]);
    await owner.query("rollback");
  }
});
