// Each feature through its own interface, from an empty hub, with units and Japanese names: at one size, and at ten times it.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../test/support/postgres.js";
import { generate } from "./duplicates-set.js";
import { timeCommand } from "./import.js";
import { median } from "./load.js";
import { range } from "./population.js";
import type { Part } from "./race.js";
import { figure } from "./report.js";
import { time } from "./search.js";
import { query } from "./seed.js";
import { type Server, type Stage, untilIdle } from "./stage.js";

type Figures = Record<string, string>;

const TITLES = ["担当", "担当", "担当", "主任", "課長"];
const WEBHOOK_SECONDS = 5;
const WRITES = 400;

export function staffList(size: number): string {
  const lines = generate(size, 7).map(({ name, reading }, n) => {
    const unit = `第${n % 5}本部/第${n % 50}部/第${n % (size / 20)}課`;
    return [
      n + 1,
      `"${name ?? ""}"`,
      reading,
      `user${n}@example.jp`,
      `user${n}`,
      unit,
      TITLES[(n % 7) % 5],
      `C${n % 30}`,
    ].join();
  });
  return ["社員番号,氏名,ふりがな,メールアドレス,ログインID,部署,役職,原価センター", ...lines].join("\n");
}

async function milliseconds(server: Server, asked: string): Promise<string> {
  const times = [];
  for (const _ of range(15)) times.push((await time(server, asked)) ?? Number.NaN);
  return `${figure(median(times))} ms`;
}

async function perSecond(write: (n: number) => Promise<Response>, first = 0): Promise<string> {
  const [turns, start] = [range(WRITES, first).values(), performance.now()];
  await Promise.all(
    range(4).map(async () => {
      for (const n of turns) {
        const response = await write(n);
        const text = await response.text();
        if (!response.ok || text.includes('"errors"')) throw new Error(text);
      }
    }),
  );
  return figure(WRITES / ((performance.now() - start) / 1000));
}

async function served(stage: Stage, url: string, size: number, scimKey: string): Promise<Figures> {
  const server = await stage.hub(url, { scopes: ["identity:admin"] });
  const [{ id }] = await query(url, "select unit_id as id from identity.org_unit where code = '第0本部'");
  const [{ someone }] = await query(url, "select principal_id as someone from identity.principal limit 1");
  const page = (filter: string, more: string): string =>
    `{ persons(first: 50, filter: { ${filter} }) { nodes { id } ${more} } }`;
  const asked = {
    "One lookup": '{ personByLink(provider: "hr", externalId: "7") { id displayName } }',
    "First page of duplicates": "{ duplicateCandidates(first: 20) { nodes { score persons { id displayName } } } }",
    "A page and `totalCount` of a common name": page('text: "佐藤"', "totalCount"),
    "The same of a division's members": `{ orgUnitsByIds(ids: ["${id}"]) { members(withChildren: true) { nodes { id } totalCount } } }`,
    "The same of `servicesPending`": page("servicesPending: true", "totalCount"),
    "A page by an attribute": page('attribute: { key: "cost_centre", value: "C7" }', ""),
    "A page of decisions against a source": page("overrulesSource: true", ""),
    "A person's facts, access and refusals": `{ person(id: "${someone}") { facts { field } access { due } reports { id } } personRefusals(personId: "${someone}") { mutation } }`,
  };
  const figures: Figures = {};
  for (const [label, text] of Object.entries(asked)) figures[label] = await milliseconds(server, text);

  const post = (path: string, key: string, body: object): Promise<Response> =>
    fetch(`http://127.0.0.1:${server.port}${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const register = (n: number): Promise<Response> =>
    post("/graphql", server.key, {
      query: "mutation ($input: RegisterPersonInput!) { registerPerson(input: $input) { person { id } } }",
      variables: {
        input: {
          origin: { realmKey: "village-a", issuer: "bench" },
          displayName: `客 ${n}`,
          links: [{ provider: "email", externalId: `v${n}@example.jp`, verified: true }],
        },
      },
    });
  const provision = (n: number): Promise<Response> =>
    post("/scim/v2/Users", scimKey, {
      userName: `s${n}@example.jp`,
      displayName: `社員 ${n}`,
      emails: [{ type: "work", value: `s${n}@example.jp` }],
      title: "担当",
      "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User": { department: `D${n % 20}` },
    });
  for (const [label, write] of Object.entries({ Registrations: register, "SCIM users": provision })) {
    await perSecond(write, size);
    figures[`${label} a second, 4 clients`] = await perSecond(write);
  }
  await untilIdle(server, url);
  return figures;
}

async function webhooks(stage: Stage, url: string, run: (...args: string[]) => unknown, home: string): Promise<string> {
  const arrivals: number[] = [];
  const hasEnough = (): boolean => performance.now() - (arrivals[0] ?? Number.NaN) > WEBHOOK_SECONDS * 1000;
  // With 410 the hub stops sending.
  const receiver = createServer((request, response) =>
    request
      .resume()
      .on("end", () => response.writeHead(hasEnough() ? 410 : arrivals.push(performance.now()) && 204).end()),
  );
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  writeFileSync(
    join(home, "identity-hub.toml"),
    `[[webhooks]]\nname = "bench"\nurl = "http://127.0.0.1:${receiver.address().port}"\nsecret_env = "SECRET"\nkey = "feed"\n`,
  );
  run("webhook", "replay", "bench", "--since", "2000-01-01");
  await stage.hub(url, { home, env: { SECRET } });
  while (!hasEnough()) await sleep(100);
  receiver.close().closeAllConnections();
  return figure(arrivals.length / ((arrivals.at(-1) - arrivals[0]) / 1000));
}

const SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

async function measure(stage: Stage, size: number): Promise<Figures> {
  const [home, url] = [stage.folder(), await stage.newDatabase()];
  const env = { IDENTITY_HUB_HOME: home, DATABASE_URL: url, SECRET };
  const at = (name: string): string => join(home, name);
  const seconds = (args: string[], more = {}): string =>
    `${figure(timeCommand(stage.options.hub, { ...env, ...more }, args).seconds)} s`;
  const run = (...args: string[]): string =>
    execFileSync(process.execPath, [join(stage.options.hub, "dist/cli/main.js"), ...args], {
      env,
      encoding: "utf8",
      stdio: "pipe",
    });
  writeFileSync(at("staff.csv"), staffList(size));
  writeFileSync(
    at("users.csv"),
    ["user_id,email,enabled", ...range(size).map((n) => `user${n},user${n}@example.jp,true`)].join("\n"),
  );
  run("migrate");
  const load = [
    "import",
    at("staff.csv"),
    "--source",
    "hr",
    "--realm",
    "village-c",
    "--bond",
    "internal",
    "--attribute",
    "cost_centre=原価センター",
  ];
  const figures: Figures = {
    "First import": seconds(load),
    "The same file again": seconds(load),
    "`services reconcile --adopt`": seconds(["services", "reconcile", "nextcloud", at("users.csv"), "--adopt"]),
    "`access rule add`": seconds(["access", "rule", "add", "bookstack", "--realm", "village-c", "--title", "担当"]),
    "`review start`": seconds(["review", "start", "q1", "--service", "nextcloud"]),
    "`services report`": seconds(["services", "report", "--at", new Date().toISOString()]),
    "`export`": seconds(["export", at("export")]),
    "`backup`": seconds(["backup", at("backup")]),
    "`restore`": seconds(["restore", at("backup")], { DATABASE_URL: await stage.newDatabase() }),
  };
  execFileSync(findProgram("pg_dump"), ["-Fc", "-Z0", "-f", at("dump"), url]);
  const [target, start] = [await stage.newDatabase(), performance.now()];
  execFileSync(findProgram("pg_restore"), ["-d", target, at("dump")]);
  figures["`pg_restore` of the same"] = `${figure((performance.now() - start) / 1000)} s`;

  run("source", "add", "idp", "--realm", "village-c", "--bond", "internal");
  run("key", "create", "feed", "--scope", "identity:list", "--clearance", "internal");
  const scimKey = run(
    "key",
    "create",
    "idp",
    "--scope",
    "identity:provision",
    "--source",
    "idp",
    "--clearance",
    "internal",
  ).trim();
  Object.assign(figures, await stage.scoped(() => served(stage, url, size, scimKey)));
  return { ...figures, "Webhooks a second": await webhooks(stage, url, run, home) };
}

export async function features(stage: Stage): Promise<Part> {
  const large = Math.min(stage.options.persons, 100_000);
  const [few, many] = [
    await stage.scoped(() => measure(stage, large / 10)),
    await stage.scoped(() => measure(stage, large)),
  ];
  const goals = Object.keys(few).map((label) => ({
    label: `${label}, at ${figure(large / 10)} and ${figure(large)} people`,
    result: `${few[label]}, ${many[label]}`,
  }));
  return { title: "Features", rows: [], goals };
}
