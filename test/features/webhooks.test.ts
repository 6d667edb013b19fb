import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { openStorage } from "../../src/app.js";
import { createKey, revokeKey, rotateKey } from "../../src/core/access/keys.js";
import { startJobs } from "../../src/core/jobs.js";
import { backUp } from "../../src/features/backup/backup.js";
import { openBackup, restore } from "../../src/features/backup/restore.js";
import { replayWebhook, testWebhook } from "../../src/features/webhooks/admin.js";
import { deliveryJobs } from "../../src/features/webhooks/deliver.js";
import { loadSettings } from "../../src/settings.js";
import { client, link } from "../support/client.js";
import { makeHome, slow } from "../support/home.js";
import { operating, startHub } from "../support/hub.js";

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const [secret, formerSecret] = [newSecret(), newSecret()];
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
/** Long enough for two rounds, in which something that should not be sent would be. */
const twoRounds = () => setTimeout(1_200);

/** By path: every request, and how the next is answered. */
const got = new Proxy({}, { get: (all, path) => (all[path] ??= []) });
const answers = {};
const receiver = createServer(async (request, response) => {
  const [path, raw] = [request.url.slice(1), await text(request)];
  got[path].push({ headers: request.headers, raw, ...JSON.parse(raw) });
  (answers[path] ?? (() => response.end()))(response);
});
const answerWith = (status, headers) => (response) => response.writeHead(status, headers).end();
const idsAt = (path) => got[path].map(({ data }) => data.id);
const peopleAt = (path) => got[path].map(({ data }) => data.personId);
const table = (name, key, more = "") =>
  `[[webhooks]]\nname = "${name}"\nurl = "http://127.0.0.1:${receiver.address().port}/${name}"\nsecret_env = "SECRET"\nkey = "${key}"\n${more}\n`;

const hub = {};
let ahead = 0;
const makeKey = (name, more) =>
  createKey(hub.acting("key"), { name, scopes: ["identity:list"], clearance: "internal", ...more });
const feedAfter = async (after, reader = hub) =>
  (
    await reader.ask(
      "query($after: String) { lineageFeed(first: 500, after: $after) { nodes { id type at personId payload } } }",
      { after },
    )
  ).nodes;
const STATUS = "{ identityWebhooks { name state lagSeconds nextEventId failures failure retryAt } }";
const statusOf = async (name) => (await hub.ask(STATUS)).find((one) => one.name === name);
const reaches = (name, status) => until(async () => expect(await statusOf(name)).toMatchObject(status));
const caughtUp = (name) => reaches(name, { state: "OK", nextEventId: null });
const metrics = async () => (await fetch(`${hub.url}/metrics`)).text();

beforeAll(async () => {
  await new Promise((listening) => receiver.listen(0, "127.0.0.1", listening));
  const origins = 'types = ["origin"]';
  const toml = [
    table("all", "all"),
    table("village", "village"),
    table("flaky", "all", origins),
    table("silent", "all", 'types = ["status_change"]\ntimeout_seconds = 0.2'),
    table("keyed", "keyed", origins),
  ].join("");
  const env = { SECRET: `${secret} ${formerSecret}` };
  Object.assign(hub, await startHub({ toml, env, now: () => Date.now() + ahead }));
  await makeKey("all");
});
afterAll(async () => {
  await hub.close?.();
  receiver.closeAllConnections();
  receiver.close();
});

test("each endpoint gets the feed as its key sees it, in order, signed by both secrets, and without personal text", async () => {
  const village = client(hub.url, await makeKey("village", { clearance: "external", realmKeys: ["village-b"] }));
  for (const realm of ["village-a", "village-b", "village-c"]) {
    await hub.register({
      realm,
      displayName: "Hana Sato",
      reason: "Hana asked",
      links: [link("email", `hana@${realm}.example`)],
    });
  }
  await Promise.all(["all", "village", "flaky"].map(caughtUp));

  const bodyOf = ({ type, at, ...data }) => ({ type, timestamp: at, data });
  for (const key of [secret, formerSecret]) {
    const verified = got.all.map(({ raw, headers }) => new Webhook(key).verify(raw, headers));
    expect(verified).toEqual((await feedAfter(null)).map(bodyOf));
  }
  expect(got.all.map(({ headers }) => headers["webhook-id"])).toEqual(idsAt("all"));
  // A signature is random letters, which may spell anything.
  expect(JSON.stringify(got.all).replace(/v1,[\w+/]+=/g, "")).not.toMatch(/hana/i);
  expect(idsAt("village")).toEqual((await feedAfter(null, village)).map(({ id }) => id));
  expect([got.all.length, got.village.length]).toEqual([6, 2]);
  expect(got.flaky.map(({ type }) => type)).toEqual(["origin", "origin", "origin"]);
});

test("an endpoint that is down for a day misses nothing and delays no other, and its Retry-After is heeded", async () => {
  got.flaky.length = 0;
  answers.flaky = answerWith(503, { "retry-after": "3000" });
  const people = [(await hub.register()).id];
  await reaches("flaky", { state: "FAILING", failures: 1, failure: "HTTP_503" });
  ahead += 2_000_000;
  people.push((await hub.register()).id, (await hub.register()).id);
  await caughtUp("all");
  await twoRounds();
  expect(got.flaky).toHaveLength(1);

  ahead += 86_400_000;
  await reaches("flaky", { failures: 2, nextEventId: got.flaky[0].data.id });
  expect(await metrics()).toMatch(/webhook_lag_seconds{webhook="flaky"} 88\d{3}\n/);
  expect(await metrics()).toContain('webhook_failures{webhook="flaky"} 2');
  delete answers.flaky;
  ahead += 3_000_000;
  await caughtUp("flaky");
  expect(peopleAt("flaky")).toEqual([people[0], people[0], ...people]);
  expect(JSON.stringify(hub.logs)).not.toMatch(/whsec_|\/flaky/);
});

test("a redirect is not followed, silence is a failure, and a 410 stops all until a replay", async () => {
  got.flaky.length = 0;
  answers.flaky = answerWith(307, { location: "/elsewhere" });
  answers.silent = () => {};
  const { id } = await hub.register();
  await hub.mutate("changeStatus", { personId: id, status: "BLOCKED" });
  await reaches("silent", { failure: "TIMEOUT" });
  await reaches("flaky", { failure: "HTTP_307" });
  expect(got.elsewhere).toEqual([]);

  answers.flaky = answerWith(410);
  ahead += 300_000;
  await reaches("flaky", { state: "GONE", retryAt: null });
  delete answers.flaky;
  delete answers.silent;
  got.flaky.length = 0;
  ahead += 86_400_000;
  await twoRounds();
  expect(got.flaky).toEqual([]);
  expect(await metrics()).toContain('webhook_stopped{webhook="flaky"} 1');
  const status = await hub.cli("webhook", "status");
  expect(status).toMatchObject({ code: 1, stdout: expect.stringContaining("flaky  stopped: it answered 410") });
  expect((await hub.cli("webhook", "replay", "flaky")).code).toBe(0);
  await caughtUp("flaky");
  expect(peopleAt("flaky")).toEqual([id]);
});

test("without a working key nothing is sent or lost, and a narrower key of the same name goes on from there", async () => {
  expect([got.keyed, (await statusOf("keyed")).state]).toEqual([[], "NO_KEY"]);
  await makeKey("keyed");
  await rotateKey(hub.acting("key"), { name: "keyed" });
  const inner = await hub.register({ realm: "village-c" });
  await caughtUp("keyed");
  expect(idsAt("keyed")).toEqual((await feedAfter(null)).filter(({ type }) => type === "origin").map(({ id }) => id));
  expect(peopleAt("keyed").at(-1)).toBe(inner.id);

  got.keyed.length = 0;
  await hub.owner.sql.query("update identity.api_key set expires_at = now() where name = 'keyed'");
  expect((await statusOf("keyed")).state).toBe("NO_KEY");
  await revokeKey(hub.acting("key"), { name: "keyed" });
  await makeKey("keyed", { scopes: ["identity:read"] });
  expect((await statusOf("keyed")).state).toBe("NO_KEY");
  await revokeKey(hub.acting("key"), { name: "keyed" });
  await twoRounds();
  await hub.register({ realm: "village-c" });
  const outer = await hub.register();
  await twoRounds();
  expect(got.keyed).toEqual([]);
  await makeKey("keyed", { clearance: "external" });
  await caughtUp("keyed");
  expect(peopleAt("keyed")).toEqual([outer.id]);
});

test("a replay goes back to an event or a time, and refuses what it does not know", async () => {
  await caughtUp("all");
  const events = await feedAfter(null);
  const replay = (name, from) => replayWebhook(hub.acting("webhook"), name, from);
  for (const from of [{ after: events.at(-3).id }, { since: events.at(-2).at }]) {
    got.all.length = 0;
    await replay("all", from);
    await caughtUp("all");
    expect(idsAt("all")).toEqual(events.slice(-2).map(({ id }) => id));
  }
  for (const after of [randomUUID(), "7"])
    await expect(replay("all", { after })).rejects.toThrow("No event has that id.");
  await expect(replay("other", {})).rejects.toThrow("has that name");
  const audited = await hub.owner.sql.query(
    "select from identity.audit_entry where type = 'webhook_replay' and payload ->> 'name' = 'all'",
  );
  expect(audited).toHaveLength(2);
});

test("a new endpoint starts at the head, and of two servers one sends at a time", async () => {
  const endpoint = { ...hub.inner.settings.webhooks[0], name: "late" };
  endpoint.url = endpoint.url.replace(/all$/, "late");
  const settings = { ...hub.inner.settings, ...{ webhooks: [endpoint], env: { SECRET: secret } } };
  const head = await hub.ask("{ lineageFeedHead }");
  answers.late = (response) => setTimeout(150).then(() => response.end());
  const stops = await Promise.all(
    [1, 2].map(() => startJobs(hub.inner, deliveryJobs({ ...hub.acting("serve"), hub: { ...hub.inner, settings } }))),
  );
  onTestFinished(() => Promise.all(stops.map((stop) => stop())));
  await Promise.all(Array.from({ length: 8 }, () => hub.register()));
  const expected = (await feedAfter(head)).map(({ id }) => id);
  await until(() => expect(idsAt("late")).toContain(expected.at(-1)));
  expect(idsAt("late")).toEqual(expected);
});

test("the n8n example's check takes a test message, and refuses one that is altered, old or signed by another", async () => {
  await caughtUp("all");
  expect(await testWebhook(hub.acting("webhook"), "all")).toBeNull();
  const { headers, raw } = got.all.at(-1);
  const { nodes } = JSON.parse(readFileSync("examples/n8n/webhook.json", "utf8"));
  const code = nodes.find(({ id }) => id === "check").parameters.jsCode;
  const check = (body, key = secret, now = Date.now()) =>
    new (async () => {}).constructor("require", "$input", "Date", code.replace("whsec_PASTE_HERE", key)).call(
      { helpers: { getBinaryDataBuffer: async () => Buffer.from(body) } },
      createRequire(import.meta.url),
      { first: () => ({ json: { headers } }) },
      { now: () => now },
    );
  expect(await check(raw, formerSecret)).toMatchObject([{ json: { type: "webhook_test", data: { personId: null } } }]);
  for (const wrong of [[`${raw} `], [raw, newSecret()], [raw, secret, Date.now() + 600_000]]) {
    await expect(check(...wrong)).rejects.toThrow("signature");
  }
});

slow("a restore takes each cursor back to the backup, even into a hub that has run with these webhooks", async () => {
  answers.flaky = answerWith(410);
  const waiting = await hub.register();
  await reaches("flaky", { state: "GONE" });
  const backup = [];
  await backUp(hub.acting("backup"), async (piece) => void backup.push(Buffer.from(piece)));
  delete answers.flaky;
  got.flaky.length = 0;

  const target = await startHub({ toml: table("flaky", "all", 'types = ["origin"]'), env: { SECRET: secret } });
  await target.close();
  const storage = await openStorage(loadSettings(target.ownerEnv), hub.inner.log);
  await restore(operating(storage.database), await openBackup(backup)).finally(storage.close);
  const restored = await startHub({ place: target.place });
  onTestFinished(restored.close);
  const later = await restored.register();
  await replayWebhook(restored.acting("webhook"), "flaky", {});
  await until(() => expect(peopleAt("flaky")).toEqual([waiting.id, later.id]));
});

describe("a wrong setting stops the start, and quotes no secret", () => {
  const place = {};
  beforeAll(async () => {
    Object.assign(place, await makeHome({ embedded: true, empty: true }));
  });
  test.each([
    [(toml) => toml + toml, secret, "two have the same name"],
    [(toml) => toml.replace("http://", "ftp://"), secret, "webhooks.0.url"],
    [(toml) => toml.replace("http://", "http://me:word@"), secret, "no user or password"],
    [(toml) => toml.replace("SECRET", "whsec_abc"), secret, "not the secret itself"],
    [(toml) => `${toml}types = ["merged"]`, secret, 'asks for "merged"'],
    [(toml) => toml, "", "needs its secret in SECRET"],
    [(toml) => toml, "whsec_c2hvcnQ=", "needs its secret in SECRET"],
  ])("%#", (edit, SECRET, message) => {
    writeFileSync(join(place.home, "identity-hub.toml"), edit(table("one", "all")));
    const start = () => deliveryJobs({ hub: { ...hub.inner, settings: loadSettings({ ...place.env, SECRET }) } });
    expect(start).toThrow(message);
    expect(start).not.toThrow(/whsec_\w|me:word/);
  });
});
