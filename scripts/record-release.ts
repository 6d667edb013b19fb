// Fills an embedded home and a server database with a released build, and records what that build answers.
// test/released opens the result with today's build. It needs PostgreSQL's server programs.
//   npm run script -- scripts/record-release.ts BUILT_CHECKOUT test/released/format-N
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { brotliCompressSync, constants } from "node:zlib";
import { create as pack } from "tar";
import * as questions from "../test/released/questions.js";
import { startIssuer } from "../test/support/issuer.js";
import { findProgram, startPostgres } from "../test/support/postgres.js";

const [checkout = "", target = ""] = process.argv.slice(2).map((path) => resolve(path));
if (!target) throw new Error("Give a built checkout of the release, and the folder to write.");
const main = join(checkout, "dist/cli/main.js");

const FAR_OFF = "2099-04-01T00:00:00Z";
const ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";
const { post, IMPORT, STAFF } = questions;

type Env = Record<string, string>;

/** A hub that is being filled. `url` changes when its server restarts. */
interface Filling {
  readonly env: Env;
  readonly keys: Record<string, string>;
  url: string;
}

function run(env: Env, ...args: string[]): string {
  return execFileSync(process.execPath, [main, ...args], { env, encoding: "utf8", stdio: "pipe" });
}

function save(name: string, content: string | Buffer): void {
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(join(target, `${name}.br`), brotliCompressSync(content, { params }));
}

async function serve(env: Env): Promise<{ url: string; stop(): Promise<unknown> }> {
  const child = spawn(process.execPath, [main, "serve"], { env, stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => child.kill());
  const [line] = await once(createInterface(child.stdout), "line");
  function stop(): Promise<unknown> {
    child.kill();
    return once(child, "exit");
  }
  return { url: /(http:\S+)\/graphql/.exec(line)?.[1] ?? "", stop };
}

function makeKeys(env: Env): Record<string, string> {
  const key = (name: string, scope: string, clearance: string, ...flags: string[]): string =>
    run(env, "key", "create", name, "--scope", scope, "--clearance", clearance, ...flags).trim();
  run(env, "source", "add", "entra", "--realm", "village-c", "--bond", "internal");
  const keys = {
    admin: key("admin", "admin", "internal"),
    clerk: key("clerk", "write", "internal"),
    shop: key("shop", "write,list", "external"),
    revoked: key("revoked", "read", "external"),
    villageA: key("village-a", "write,list,merge", "external", "--realm", "village-a"),
    villageB: key("village-b", "write,list,merge", "external", "--realm", "village-b"),
    entra: key("entra", "provision", "internal", "--source", "entra"),
    logged: key("logged", "read", "internal", "--log-reads"),
    temp: key("temp", "write", "internal"),
  };
  run(env, "key", "revoke", "revoked");
  return keys;
}

async function mutate(hub: Filling, name: string, input: object, fields: string, key = hub.keys.admin) {
  const type = `${name.charAt(0).toUpperCase()}${name.slice(1)}Input`;
  const query = `mutation($input: ${type}!) { done: ${name}(input: $input) { ${fields} userErrors { message } } }`;
  const answer = await post(hub.url, key, query, { input });
  const done = answer.data?.done;
  if (!done || done.changed === false || done.userErrors.length > 0)
    throw new Error(`${name}: ${JSON.stringify(answer)}`);
  return done;
}

/** Gives the id of the person who was changed. */
async function change(hub: Filling, name: string, input: object, key?: string): Promise<string> {
  const person = name === "mergePersons" ? "person: canonical" : "person";
  return (await mutate(hub, name, input, `changed ${person} { id }`, key)).person.id;
}

async function idOf(hub: Filling, provider: string, externalId: string): Promise<string> {
  const query = `{ personByLink(provider: "${provider}", externalId: "${externalId}") { id } }`;
  return (await post(hub.url, hub.keys.admin, query)).data.personByLink.id;
}

function importList({ env }: Filling, text: string, ...flags: string[]): void {
  const file = join(env.IDENTITY_HUB_HOME, "list.csv");
  writeFileSync(file, text);
  run(env, "import", file, ...flags);
}

function link(provider: string, externalId: string): object {
  return { provider, externalId, verified: true };
}

function visitor(realmKey: string, displayName: string | null, ...links: object[]): object {
  return { origin: { realmKey, issuer: "shop" }, displayName, links };
}

/** Merges, an erasure, an invitation, an enrolment, and a source that is saved without --strict. */
async function fillHistory(hub: Filling): Promise<{ code: string; retried: object; cursor: string }> {
  const { env, keys } = hub;
  const register = (name: string | null, lineId: string): Promise<string> =>
    change(hub, "registerPerson", visitor("village-a", name, link("line", lineId)), keys.shop);
  const nameless = await register(null, "U1");
  const [child, parted, erased] = [
    await register("髙橋 一郎", "U2"),
    await register("Hana", "U3"),
    await register("Kim", "U4"),
  ];
  await change(hub, "mergePersons", { firstId: nameless, secondId: child, reason: "same phone" });
  await change(hub, "mergePersons", { firstId: nameless, secondId: parted });
  await change(hub, "unmergePerson", { personId: parted });
  await change(hub, "markDistinct", { firstId: nameless, secondId: parted });
  await change(hub, "addLink", { personId: parted, link: link("crm", "17") }, keys.clerk);
  await change(hub, "moveRealm", { personId: parted, realmKey: "village-c", reason: "hired" });
  const { data } = await post(hub.url, keys.admin, "{ lineageFeedHead }");
  await change(hub, "bindService", { personId: erased, service: "drupal", serviceUid: "kim" }, keys.shop);
  await change(hub, "erasePerson", { personId: erased, force: true, reason: "request 12" });
  const code = run(
    env,
    "invitation",
    "create",
    "--realm",
    "village-b",
    "--bond",
    "contracted",
    "--uses",
    "2",
    "--days",
    "99999",
  ).trim();
  await change(hub, "redeemInvitation", { code, links: [link("line", "U1")] }, keys.shop);
  const retried = { ...visitor("village-a", "Omar"), idempotencyKey: "once" };
  await change(hub, "registerPerson", retried, keys.shop);
  importList(hub, STAFF, ...IMPORT);
  await change(hub, "changeStatus", { personId: await idOf(hub, "hr", "0003"), status: "INACTIVE" });
  run(env, "directory", "enrol", "--realm", "village-c", "--bond", "internal");
  return { code, retried, cursor: data.lineageFeedHead };
}

/** What confined keys write: on their own people, and on someone who lives in another realm. */
async function fillVillages(hub: Filling): Promise<void> {
  const { villageA, villageB } = hub.keys;
  const address = link("email", "mei@example.jp");
  const mei = await change(
    hub,
    "registerPerson",
    visitor("village-b", "林 芽衣", address, link("line", "U-mei")),
    villageB,
  );
  await change(hub, "bindService", { personId: mei, service: "drupal", serviceUid: "mei" }, villageB);
  await change(hub, "schedulePersonChange", { personId: mei, at: FAR_OFF, status: "INACTIVE" }, villageB);
  await change(hub, "registerPerson", visitor("village-a", "林 芽衣", address, link("google", "G-mei")), villageA);
  await change(hub, "addLink", { personId: mei, link: link("line", "U-guest") }, villageA);
  for (const [realmKey, key, name] of [
    ["village-a", villageA, "山本 健太"],
    ["village-b", villageB, "中村 さくら"],
  ]) {
    const namesake = (id: number): Promise<string> =>
      change(hub, "registerPerson", visitor(realmKey, name, link("line", `U-${realmKey}-${id}`)), key);
    await change(hub, "markDistinct", { firstId: await namesake(1), secondId: await namesake(2) }, key);
  }
  await post(
    hub.url,
    hub.keys.logged,
    '{ resolveByChannel(channel: "line", externalId: "U-mei") { links { externalId } } }',
  );
}

/** Units, posts, and the changes that an import's dates and --effective schedule. */
async function fillOrganisation(hub: Filling): Promise<void> {
  importList(hub, questions.PAYROLL, "--source", "payroll", "--realm", "village-c", "--bond", "internal", "--strict");
  importList(hub, questions.NEXT_PAYROLL, "--source", "payroll", ...questions.EFFECTIVE);
  const board = { realmKey: "village-c", code: "board" };
  const { unit } = await mutate(hub, "saveOrgUnit", { ...board, name: "Board", from: "2020-04-01" }, "unit { id }");
  await mutate(hub, "saveOrgUnit", { ...board, name: "Council", from: "2099-04-01" }, "changed");
  const seat = { unitId: unit.id, from: "2022-04-01" };
  await change(hub, "assignOrgPost", {
    ...seat,
    personId: await idOf(hub, "payroll", "P1"),
    title: "Chair",
    primary: false,
    head: true,
  });
  await change(hub, "assignOrgPost", { ...seat, personId: await idOf(hub, "hr", "0001") });
}

/** What outlasts its author: changes by a working key, a revoked key and a token, and the revoked key's invitation. */
async function fillSchedule(hub: Filling, token: string): Promise<{ orphanedCode: string }> {
  const { clerk, temp } = hub.keys;
  await change(hub, "addLink", { personId: await idOf(hub, "hr", "0001"), link: link("oidc", "aoi") });
  const hire = { realmKey: "village-c", bondCode: "internal" };
  const changes = {
    clerk: [clerk, hire],
    temp: [temp, hire],
    token: [token, hire],
    block: [temp, { status: "BLOCKED" }],
  } as const;
  for (const [name, [key, standing]] of Object.entries(changes)) {
    const personId = await change(hub, "registerPerson", visitor("village-a", null, link("line", `U-${name}`)));
    await change(hub, "schedulePersonChange", { personId, at: FAR_OFF, reason: "agreed", ...standing }, key);
  }
  const { code } = await mutate(hub, "issueInvitation", { ...hire, expiresAt: FAR_OFF }, "code", temp);
  run(hub.env, "key", "revoke", "temp");
  return { orphanedCode: code };
}

/** Users at work, deactivated and deleted, and a group. */
async function fillScim({ url, keys }: Filling): Promise<void> {
  async function send(method: string, path: string, body?: object): Promise<string> {
    const headers = { authorization: `Bearer ${keys.entra}`, "content-type": "application/scim+json" };
    const response = await fetch(`${url}/scim/v2/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return response.status === 204 ? "" : (await response.json()).id;
  }
  const user = (givenName: string, familyName: string, active = true): object => ({
    schemas: ["urn:ietf:params:scim:schemas:core:2.0:User", ENTERPRISE],
    userName: `${givenName.toLowerCase()}@example.jp`,
    externalId: `ext-${givenName}`,
    name: { givenName, familyName },
    emails: [{ value: `${givenName.toLowerCase()}@example.jp`, type: "work", primary: true }],
    active,
    [ENTERPRISE]: { department: "Support" },
  });
  const member = await send("POST", "Users", user("Noor", "Haddad"));
  await send("PUT", `Users/${await send("POST", "Users", user("Tom", "Weber"))}`, user("Tom", "Weber", false));
  await send("DELETE", `Users/${await send("POST", "Users", user("Ines", "Costa"))}`);
  const schemas = ["urn:ietf:params:scim:schemas:core:2.0:Group"];
  await send("POST", "Groups", {
    schemas,
    displayName: "On call",
    externalId: "ext-on-call",
    members: [{ value: member }],
  });
}

/** Gives the hub a history of every kind, and returns what a later build is compared with. */
async function fill(home: string, databaseUrl: string): Promise<string> {
  const env = { IDENTITY_HUB_HOME: home, DATABASE_URL: databaseUrl, PORT: "0", ...questions.WEBHOOK_ENV };
  cpSync(join(checkout, "examples/people"), join(home, "shared/wiki/identity/people"), { recursive: true });
  const keys = makeKeys(env);
  const [receiver, issuer] = [await questions.startReceiver(), await startIssuer()];

  // The webhook is there for the first part only, so that its cursor stands in the middle of the feed.
  writeFileSync(join(home, "identity-hub.toml"), questions.webhookToml(receiver.url));
  let server = await serve(env);
  const hub = { env, keys, url: server.url };
  const history = await fillHistory(hub);
  const lastDelivered = (await post(hub.url, keys.admin, "{ lineageFeedHead }")).data.lineageFeedHead;
  while ((await post(hub.url, keys.admin, "{ identityWebhooks { nextEventId } }")).data.identityWebhooks[0].nextEventId)
    await setTimeout(100);
  await server.stop();

  writeFileSync(join(home, "identity-hub.toml"), issuer.toml);
  server = await serve(env);
  hub.url = server.url;
  await fillVillages(hub);
  await fillOrganisation(hub);
  const schedule = await fillSchedule(
    hub,
    await issuer.token({ sub: "aoi", scope: "identity:write", identity_clearance: "internal" }),
  );
  await fillScim(hub);

  const recordedAt = new Date().toISOString();
  const answers = await questions.askEverything(hub.url, keys, history.cursor);
  const laterAnswers = await questions.askSinceFormat2(hub.url, keys, recordedAt);
  await server.stop();
  for (const one of [receiver, issuer]) one.close();
  const keycloak = JSON.parse(run(env, "keycloak", "export"));
  const recorded = { keys, ...history, ...schedule, lastDelivered, recordedAt, answers, laterAnswers, keycloak };
  return JSON.stringify({ ...recorded, checkpoint: run(env, "verify"), backup: run(env, "backup") });
}

mkdirSync(target, { recursive: true });
const scratch = mkdtempSync(join(tmpdir(), "hub-release-"));
const postgres = await startPostgres();
try {
  save("embedded.json", await fill(join(scratch, "embedded"), ""));
  save("embedded.tar", await buffer(pack({ cwd: join(scratch, "embedded"), portable: true }, ["database"])));
  save("server.json", await fill(join(scratch, "server"), postgres.url));
  const dump = execFileSync(findProgram("pg_dump"), ["--inserts", "--no-owner", postgres.url], { encoding: "utf8" });
  save("server.sql", dump.replace(/^\\.*$/gm, ""));
  const surface = questions.surfaceOf((command: string[]) => run({}, ...command, "--help"));
  writeFileSync(join(target, "commands.json"), `${JSON.stringify(surface, null, 2)}\n`);
} finally {
  await postgres.remove();
  rmSync(scratch, { recursive: true });
}
