import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PROBLEMS } from "../../console/src/pages/import/problems.js";
import { importFile } from "../../src/features/import/import.js";
import { MESSAGES } from "../../src/features/import/problems.js";
import { limits } from "../../src/kernel/limits.js";
import { link } from "../support/client.js";
import { useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml });
afterAll(issuer.close);

const PLACE = "realm=village-c&bond=internal";
const STAFF = readFileSync("examples/staff.csv");
const list = (count, name = "P") =>
  ["id,name", ...Array.from({ length: count }, (_, at) => `${at + 1},${name} ${at}`)].join("\n");
const codes = (findings) => findings.map(({ code }) => code);
const provisioner = (source, more = {}) => hub.key(["identity:provision"], "internal", { source, ...more });

async function send(query, body, key = hub.adminKey, headers = {}) {
  const response = await fetch(`${hub.url}/hub/import?${query}`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, ...headers },
    body,
  });
  const text = await response.text();
  const lines = text.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  const changes = lines.flatMap((line) => line.changes ?? []);
  return { ...Object.assign({}, ...lines), status: response.status, text, lines, changes };
}

/** Sends the headers of an upload and no body. */
async function begin(query, key, length) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "text/csv", "content-length": length };
  const sending = request(`${hub.url}/hub/import?${query}`, { method: "POST", headers, agent: false }).on(
    "error",
    () => {},
  );
  sending.flushHeaders();
  return sending;
}

beforeAll(async () => {
  await importFile(hub.acting("import"), Buffer.from(list(1)), {
    source: "other",
    realm: "village-c",
    bond: "internal",
  });
});

test("a dry run tells how the file was read and writes nothing, and its plan is then applied", async () => {
  const before = await hub.eventCount();
  const { file, changes, report, text } = await send(`source=hr&${PLACE}&dryRun=true`, STAFF);
  expect(file.columns).toContainEqual({ header: "ID", use: "id", example: "0001" });
  expect(file.columns).toContainEqual({ header: "パスワード", use: "password", example: null });
  expect(text).not.toContain("********");
  expect(file.words).toEqual([
    { column: "削除フラグ", word: "", hasLeft: false, rows: 11 },
    { column: "削除フラグ", word: "D", hasLeft: true, rows: 1 },
  ]);
  expect(changes).toContainEqual({ row: 2, personId: null, field: "name", from: null, to: "森川　葵" });
  expect(report.warnings[0]).toMatchObject({ row: 8, code: "SHARED_EMAIL", values: { text: "info@example.jp" } });
  expect(await hub.eventCount()).toBe(before);

  const applied = await send(`source=hr&${PLACE}&plan=${report.plan}`, STAFF, hub.adminKey, {
    "content-type": "application/json",
  });
  expect(applied).toMatchObject({ status: 200, changes: [], report: { created: 12, errors: [] } });
  expect(await hub.ask('{ personByLink(provider: "hr", externalId: "0001") { displayName } }')).toEqual({
    displayName: "森川　葵",
  });
});

test("a plan is refused once the file, the options or the people are not those of its dry run", async () => {
  const file = "id,name,email\n1,Ann,ann@example.jp\n";
  const { plan } = (await send(`source=plan&${PLACE}&dryRun=true`, file)).report;
  const refusal = async (query, body) =>
    codes((await send(`source=plan&${PLACE}&plan=${plan}${query}`, body)).report.errors);
  expect(await refusal("", file.replace("Ann", "Anne"))).toEqual(["PLAN_CHANGED"]);
  expect(await refusal("&effective=2099-04-01", file)).toEqual(["PLAN_CHANGED"]);
  await hub.register({ links: [link("email", "ann@example.jp")] });
  const before = await hub.eventCount();
  expect(await refusal("", file)).toEqual(["PLAN_CHANGED"]);
  expect(await hub.eventCount()).toBe(before);
});

test("a file that is refused still tells its columns and words, which options then explain", async () => {
  const file = "Nr;Wer;Lage\n1;Ann;da\n2;Bo;weg\n";
  const query = `source=words&${PLACE}&strict=true&dryRun=true`;
  const unknown = await send(query, file);
  expect(unknown.file.columns.map(({ header }) => header)).toEqual(["Nr", "Wer", "Lage"]);
  expect(unknown.report).toMatchObject({ plan: null, errors: [{ code: "NO_HEADER" }] });
  const mapped = `${query}&map=id=Nr&map=name=Wer&map=left=Lage&activeWhen=Lage=da`;
  expect(await send(mapped, file)).toMatchObject({
    file: { words: [{ hasLeft: false }, { word: "weg", hasLeft: null }] },
    report: { errors: [{ row: 3, code: "UNKNOWN_WORD", values: { text: "weg", rows: 1 } }] },
  });
  expect((await send(`${mapped}&leftWhen=Lage=weg`, file)).report).toMatchObject({ created: 2, errors: [] });
  expect(codes((await send(query)).report.errors)).toEqual(["EMPTY_FILE"]);
});

test("the credential, the options and the size are checked before the file is sent", async () => {
  const own = await provisioner("other");
  const external = await issuer.token({ scope: "identity:provision" });
  const adminOnly = [
    "realm=village-a",
    "bond=linked",
    "move=true",
    "force=true",
    "strict=false",
    "returnLeavers=true",
    "evidence=line=name",
  ];
  for (const [query, key, status, length = 1000] of [
    ["source=other", "wrong", 401],
    ["source=other", await hub.key(["identity:write"]), 403],
    ["source=other", await hub.key(["identity:admin"], "external"), 403],
    ["source=other", external, 403],
    ["source=hr", own, 403],
    ["source=email", own, 403],
    ...adminOnly.map((option) => [`source=other&${option}`, own, 403]),
    ...[
      "",
      "source=other&dryrun=true",
      "source=other&dryRun=1",
      "source=other&source=hr",
      "source=other&effective=soon",
    ].map((query) => [query, own, 400]),
    ["source=other", own, 413, limits.importFileBytes + 1],
  ]) {
    const sending = await begin(query, key, length);
    const [response] = await once(sending, "response");
    sending.destroy();
    expect([query, response.statusCode]).toEqual([query, status]);
  }
  expect((await send("source=other", new FormData(), own)).status).toBe(415);
  expect((await fetch(`${hub.url}/hub/import`)).status).toBe(405);
});

test("a file that is cut off imports nothing", async () => {
  const before = await hub.eventCount();
  const sending = await begin("source=other", hub.adminKey, 1000);
  await new Promise((sent) => sending.write(list(5), sent));
  await send("source=other&dryRun=true", list(1));
  sending.destroy();
  expect((await send("source=other&dryRun=true", list(5))).report).toMatchObject({ created: 4 });
  expect(await hub.eventCount()).toBe(before);
});

test("a key feeds its saved source, passes the brake knowingly, and sees no other source", async () => {
  const key = await provisioner("feed", { name: "nightly", logsReads: true });
  expect(codes((await send("source=feed", list(12), key)).report.errors)).toEqual(["SOURCE_NOT_SAVED"]);
  await send(`source=feed&${PLACE}`, list(12));
  const { report, changes } = await send("source=feed&complete=true&dryRun=true", list(1), key);
  expect(report.errors).toMatchObject([{ code: "BRAKE", values: { people: 11, size: 12 } }]);
  const { nodes: reads } = await hub.ask('{ identityAuditLog(actor: "nightly") { nodes { type payload } } }');
  expect(reads).toEqual([
    { type: "read_identifiers", payload: { personIds: changes.map(({ personId }) => personId) } },
  ]);

  const query = `source=feed&complete=true&plan=${report.plan}`;
  expect(codes((await send(query, list(1), key)).report.errors)).toEqual(["BRAKE"]);
  expect((await send(`${query}&passBrake=true`, list(1), key)).report).toMatchObject({ missing: 11, errors: [] });

  const { data } = await hub.gql(
    `{ importSources { name realmKey bondCode } other: importRuns(source: "other") { nodes { id } }
       importRuns(first: 1) { nodes { source actor fileDigest unchanged missing } pageInfo { endCursor } } }`,
    {},
    key,
  );
  const fileDigest = createHash("sha256").update(list(1)).digest("hex");
  expect(data).toMatchObject({
    importSources: [{ name: "feed", realmKey: "village-c", bondCode: "internal" }],
    other: { nodes: [] },
    importRuns: { nodes: [{ source: "feed", actor: "nightly", fileDigest, unchanged: 1, missing: 11 }] },
  });
  const rest = `{ importRuns(after: "${data.importRuns.pageInfo.endCursor}") { nodes { source created } } }`;
  expect((await hub.gql(rest, {}, key)).data.importRuns.nodes).toEqual([{ source: "feed", created: 12 }]);
});

test("passing the brake does not bring an erased person back", async () => {
  await send(`source=erased&${PLACE}`, list(2));
  const { id } = await hub.ask('{ personByLink(provider: "erased", externalId: "2") { id } }');
  await hub.mutate("erasePerson", { personId: id }, "changed");
  const { report } = await send("source=erased&passBrake=true", list(2));
  expect(report).toMatchObject({ created: 0, warnings: [{ code: "ERASED_SKIPPED" }] });
});

test("a key's run does not undo what an admin changed in the source meanwhile", async () => {
  const caller = {
    credentialId: "k",
    actor: "k",
    scopes: ["identity:provision"],
    clearance: "internal",
    source: "moved",
  };
  const file = Buffer.from(list(1));
  await importFile(hub.acting("import"), file, { source: "moved", realm: "village-c", bond: "internal" });
  const lower = "update identity.source set bond_code = 'linked' where name = 'moved'";
  const { writes } = hub.inner.database;
  const transaction = async (...args) => {
    await hub.owner.sql.query(lower);
    return writes.transaction(...args);
  };
  const late = {
    ...hub.inner,
    database: { sql: hub.inner.database.sql, writes: { admit: (work) => work(), transaction } },
  };
  await expect(importFile({ hub: late, caller }, file, { source: "moved" })).rejects.toMatchObject({
    errors: [{ code: "SOURCE_CHANGED" }],
  });
});

test("two uploads at once take turns, and a long one tells its progress", async () => {
  const both = await Promise.all([1, 2].map(() => send(`source=twice&${PLACE}`, list(2_600))));
  const [first, second] = both.sort((a, b) => b.report.created - a.report.created);
  expect([first.report, second.report]).toMatchObject([{ created: 2_600 }, { created: 0, unchanged: 2_600 }]);
  expect(Object.keys(Object.assign({}, ...first.lines))).toEqual(["file", "progress", "report"]);
  expect(first.progress.done).toBe(first.progress.total);
});

test("the console has its own words, with no flag in them, for each problem that its options can cause", () => {
  const ofFlagsAlone =
    "BAD_MAP MAPPED_TWICE BAD_EVIDENCE NOT_EVIDENCE EVIDENCE_TWICE BAD_WORDS BAD_ENCODING MOVE_LATER NO_SUCH_ROW NEW_AND_SAME NO_FILE CANNOT_OPEN FOLDER LEAVER_NOT_MOVED ERASED_RETURNS";
  expect(Object.keys(MESSAGES).filter((code) => !PROBLEMS[code])).toEqual(ofFlagsAlone.split(" "));
  for (const [code, words] of Object.entries(PROBLEMS)) {
    const given = new Set();
    MESSAGES[code]?.(new Proxy({}, { get: (_, name) => given.add(name) && ["x"] }));
    const [english, japanese] = words.map((text) => [...text.matchAll(/\{(\w+)\}/g)].map(([, name]) => name).sort());
    expect(japanese, code).toEqual(english);
    expect([...given], code).toEqual(expect.arrayContaining(english));
    expect(words.join(), code).not.toContain("--");
  }
});
