// Precision, recall and time of `duplicateCandidates` on a generated set, in a new database that is dropped afterwards.
//   npm run script -- bench/duplicates.ts postgres://postgres@127.0.0.1:5432/postgres names|evidence [RECORDS] [SEED] [NOISE]
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import pg from "pg";
import { assembleServer } from "../dist/api/server.js";
import { openHub } from "../dist/app.js";
import { operator } from "../dist/core/access/operator.js";
import type { Hub } from "../dist/core/hub.js";
import type { Sql } from "../dist/db/sql.js";
import { importFile } from "../dist/features/import/import.js";
import { createLog } from "../dist/kernel/log.js";
import { nameKey } from "../dist/kernel/name-key.js";
import { loadSettings } from "../dist/settings.js";
import { generateWithEvidence } from "./duplicates-evidence-set.js";
import { generate } from "./duplicates-set.js";

type Generated = ReturnType<typeof generate>[number] & { readonly id: string };
/** By record id, a number that the records of one person share. */
type Truth = ReadonlyMap<string, number>;
type Page = {
  nodes: { score: number; persons: { id: string }[] }[];
  pageInfo: { endCursor: string; hasNextPage: boolean };
};
type Ask = (query: string, variables?: object) => Promise<{ data: Record<string, Page>; ms: number }>;

const [serverUrl, set, size = set === "names" ? 100_000 : 5_000, seed = 1, noise = 1] = process.argv.slice(2);
if (!serverUrl || !["names", "evidence"].includes(set)) {
  throw new Error("Give the URL of a PostgreSQL server on which you may create databases, then names or evidence.");
}
const KEY = randomUUID();
const RUNS = 9;
const PAGE = `query($first: Int! = 50, $after: String) { duplicateCandidates(first: $first, after: $after) {
  nodes { score reasons persons { id displayName } } pageInfo { endCursor hasNextPage } } }`;
const percent = (part: number, whole: number): string => `${((100 * part) / whole).toFixed(1)}%`;

async function load(sql: Sql, records: readonly Generated[]): Promise<void> {
  await sql.query("insert into identity.reserved_provider values ('hr')");
  const arrivals = records.toSorted((a, b) => a.arrival - b.arrival);
  for (let start = 0; start < arrivals.length; start += 5_000) {
    const some = arrivals.slice(start, start + 5_000).map((record) => ({
      ...record,
      nameKey: nameKey(record.name),
      readingKey: nameKey(record.reading ?? null),
      zone: record.staffId ? "internal" : "external",
      realm: record.staffId ? "village-c" : "village-a",
    }));
    await sql.query(
      `insert into identity.identity_hub (principal_id, zone, origin_municipality_id, origin_realm_key, origin_issuer,
         current_municipality_id, current_realm_key, bond_code, display_name, name_reading, name_key, reading_key)
       select id, zone, 'default', realm, 'bench', 'default', realm, 'linked', name, reading, "nameKey", "readingKey"
       from json_to_recordset($1) r (id uuid, zone text, realm text, name text, reading text, "nameKey" text, "readingKey" text)`,
      [JSON.stringify(some)],
    );
    await sql.query(
      `insert into identity.identity_external_link (principal_id, zone, provider, external_id, verified, clearance)
       select id, zone, l.*, 'internal' from json_to_recordset($1) r (id uuid, zone text, email text, typed text, "staffId" text),
         lateral (values ('email', email, true), ('email', typed, false), ('hr', "staffId", true)) l (provider, value, verified)
       where value is not null`,
      [JSON.stringify(some)],
    );
  }
  // The hub does the same by itself after any bulk write.
  await sql.query("select identity.refresh_statistics()");
}

async function fillWithNames({ database }: Hub): Promise<Truth> {
  const records = generate(Number(size), Number(seed)).map((record) => ({ ...record, id: randomUUID() }));
  await load(database.sql, records);
  return new Map(records.map(({ id, original }, index) => [id, original ?? index]));
}

/** As one staff list, so every two records have different ids in one source. */
async function fillWithEvidence(hub: Hub): Promise<Truth> {
  const records = generateWithEvidence(Number(size), Number(seed), Number(noise));
  const file = join(hub.settings.home, "people.csv");
  const lines = records.map((one, index) => [`E${index}`, one.given, one.family, one.birthdate, one.postcode].join());
  writeFileSync(file, ["ID,First name,Last name,Born,Postcode", ...lines].join("\n"));
  const flags = {
    source: "hr",
    realm: "village-c",
    bond: "internal",
    evidence: ["birthdate=Born", "postcode=Postcode"],
  };
  await importFile({ hub, caller: operator("import") }, file, flags);
  const rows = await hub.database.sql.query<{ id: string; row: string }>(
    "select principal_id as id, substr(external_id, 2) as row from identity.identity_external_link where provider = 'hr'",
  );
  return new Map(rows.map(({ id, row }) => [id, records[row].person]));
}

async function timePages(ask: Ask): Promise<void> {
  const delay = monitorEventLoopDelay();
  delay.enable();
  console.log(`first page, asked for as the server starts: ${(await ask(PAGE)).ms} ms`);
  const register = `mutation($name: String) { registerPerson(input: {
    displayName: $name, bondCode: "linked", origin: { realmKey: "village-a", issuer: "bench" } }) { created } }`;
  for (const writes of [false, true]) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      if (writes) await ask(register, { name: randomUUID() });
      times.push((await ask(PAGE)).ms);
    }
    times.sort((a, b) => a - b);
    console.log(
      `${writes ? "after a registration" : "then"}: median ${times[RUNS >> 1]} ms, ${times[0]} to ${times.at(-1)} ms`,
    );
  }
  console.log(
    `longest pause of the event loop: ${Math.round(delay.max / 1e6)} ms; load average: ${loadavg()[0].toFixed(1)}`,
  );
}

async function judge(ask: Ask, truth: Truth): Promise<void> {
  const sizes = new Map<number, number>();
  for (const person of truth.values()) sizes.set(person, (sizes.get(person) ?? 0) + 1);
  const duplicates = [...sizes.values()].reduce((sum, count) => sum + (count * (count - 1)) / 2, 0);
  // After each pair of the list: its score, and how many so far are right.
  const list: { score: number; listed: number; right: number }[] = [];
  for (let page = null, right = 0; page?.pageInfo.hasNextPage ?? true; ) {
    page = (await ask(PAGE, { first: 500, after: page?.pageInfo.endCursor })).data.duplicateCandidates;
    for (const { score, persons } of page.nodes) {
      if (truth.has(persons[0].id) && truth.get(persons[0].id) === truth.get(persons[1].id)) right++;
      list.push({ score, listed: list.length + 1, right });
    }
  }
  console.log(
    `\n${truth.size} records, ${duplicates} pairs of duplicates\n\n| minScore | Pairs | Precision | Recall |\n|---|---|---|---|`,
  );
  for (const floor of [0.9, 0.5, 0.1, 0.01, 0]) {
    const { listed = 0, right = 0 } = list.findLast(({ score }) => score >= floor) ?? {};
    console.log(`| ${floor} | ${listed} | ${percent(right, listed)} | ${percent(right, duplicates)} |`);
  }
  console.log("\n| Precision | Recall |\n|---|---|");
  for (const precision of [0.99, 0.95, 0.77, 0.19, 0.135]) {
    const { right = 0 } = list.findLast((one) => one.right >= precision * one.listed) ?? {};
    console.log(`| ${percent(precision, 1)} | ${percent(right, duplicates)} |`);
  }
}

function asking(url: string): Ask {
  return async (query, variables) => {
    const start = performance.now();
    const response = await fetch(`${url}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${KEY}` },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = await response.json();
    if (errors) throw new Error(JSON.stringify(errors));
    return { data, ms: Math.round(performance.now() - start) };
  };
}

/** Only under `node --expose-gc`. */
function heapInUse(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed;
}

const admin = new pg.Client(serverUrl);
await admin.connect();
const name = `bench_duplicates_${process.pid}`;
const home = mkdtempSync(join(tmpdir(), "bench-duplicates-"));
await admin.query(`create database ${name} encoding 'UTF8' template template0`);
try {
  const DATABASE_URL = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const env = { IDENTITY_HUB_HOME: home, IDENTITY_HUB_ADMIN_KEY: KEY, PORT: "0", DATABASE_URL };
  const log = createLog("error");
  const hub = await openHub(loadSettings(env), log);
  const truth = await (set === "names" ? fillWithNames : fillWithEvidence)(hub);
  await hub.close();
  const before = heapInUse();
  const server = await assembleServer({ env, log });
  const ask = asking(await server.listen());
  await timePages(ask);
  if (globalThis.gc) console.log(`the server holds ${Math.round((heapInUse() - before) / 2 ** 20)} MB`);
  await judge(ask, truth);
  await server.close();
} finally {
  await admin.query(`drop database ${name} with (force)`);
  await admin.end();
  rmSync(home, { recursive: true });
}
