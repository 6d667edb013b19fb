import { setMaxListeners } from "node:events";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { NotionProvider } from "../../src/connectors/notion/notion-provider.js";
import { RateGate } from "../../src/connectors/notion/rate-gate.js";
import { notionSchema } from "../../src/connectors/notion/settings.js";
import { createLog } from "../../src/kernel/log.js";
import { COLUMNS, startNotion } from "../support/notion.js";
import { providerContract } from "../support/provider-contract.js";

const LONG_AGO = Date.parse("2024-01-01");
const range = (length) => Array.from({ length }, (_, n) => n);

function providerFor({ env }, settings = {}, overrides = {}) {
  return new NotionProvider({
    token: env.NOTION_TOKEN,
    databaseId: env.NOTION_DATABASE_ID,
    baseUrl: env.NOTION_BASE_URL,
    settings: notionSchema.parse({ requests_per_second: 1000, ...settings }),
    phoneRegion: "JP",
    log: createLog("silent"),
    ...overrides,
  });
}

async function open(options = {}, settings = {}) {
  const notion = await startNotion(options);
  const provider = providerFor(notion, settings);
  onTestFinished(() => provider.close().then(notion.close));
  const resolve = (channel, ids, signal = undefined) =>
    provider.resolveByChannel(
      ids.map((externalId) => ({ channel, externalId })),
      signal,
    );
  const names = async (channel, ...ids) => (await resolve(channel, ids)).map((record) => record?.displayName ?? null);
  return { notion, provider, resolve, names };
}

describe.each([true, false])("Notion, with case-sensitive filters: %s", (caseSensitive) => {
  providerContract("notion", async (people) => {
    const notion = await startNotion({ caseSensitive });
    for (const person of people) notion.add({ ...person, at: LONG_AGO });
    return { provider: providerFor(notion, { field_map: { status: "Status" } }), close: notion.close };
  });

  it.each([
    ["line", 124, 2],
    ["line", 200, 2],
    ["email", 200, 2],
  ])("resolves %s handles, %i at once, in %i queries", async (channel, count, queries) => {
    const { notion, names } = await open({ caseSensitive });
    const ids = range(count).map((n) => `u${n}@example.com`);
    for (const id of ids) notion.add({ name: id, handles: { [channel]: id }, at: LONG_AGO });
    expect(await names(channel, ...ids)).toEqual(ids);
    expect(notion.queryCount).toBe(queries);
  });

  it("filters title, email, phone and number columns each by its own type", async () => {
    const columns = { Login: "title", Mail: "email", Tel: "phone_number", Telegram: "number" };
    const channel_props = { github: "Login", email: "Mail", phone: "Tel", telegram: "Telegram" };
    const { notion, provider, names } = await open({ caseSensitive, columns }, { field_map: { channel_props } });
    const cells = { Login: "ruby-lin ", Mail: "Ruby＠Example.com", Tel: "090-1234-5678", Telegram: 5123456789 };
    notion.add({ cells, at: LONG_AGO });
    await provider.listAll();
    expect(await names("github", "ruby-lin", "ruby-l")).toEqual(["ruby-lin", null]);
    expect(await names("email", "ruby@example.com")).toEqual(["ruby-lin"]);
    expect(await names("phone", "+819012345678")).toEqual(["ruby-lin"]);
    expect(await names("telegram", "5123456789", "05123456789", "x")).toEqual(["ruby-lin", null, null]);
  });

  it("sees an address added, claimed twice or removed at once, and spends one query on 200 strangers", async () => {
    const { notion, provider, names } = await open({ caseSensitive });
    for (const n of range(300)) notion.add({ handles: { email: `P${n}@example.com` }, at: LONG_AGO });
    const first = notion.add({ name: "First", handles: { email: "Ann@Example.com" }, at: LONG_AGO });
    await provider.listAll();
    notion.queryCount = 0;
    expect(await names("email", ...range(200).map((n) => `s${n}@example.com`))).toEqual(Array(200).fill(null));
    expect(notion.queryCount).toBe(1);
    expect(await names("email", "ann@example.com")).toEqual(["First"]);
    notion.add({ name: "Second", handles: { email: "ANN@example.com" } });
    expect(await names("email", "ann@example.com")).toEqual([null]);
    notion.remove(first);
    expect(await names("email", "ann@example.com")).toEqual(["Second"]);
  });
});

describe("Notion's projects", () => {
  const columns = { ...COLUMNS, Projects: "relation" };

  it.each([undefined, "Code"])("gives all 40 related projects, with the id property %s", async (property) => {
    const { notion, provider, resolve } = await open({ columns }, { field_map: { project_id_property: property } });
    const pages = range(40).map((n) => notion.addProject(`p${n}`));
    const ids = property ? range(40).map((n) => `p${n}`) : pages;
    notion.add({ name: "Busy", projects: pages, handles: { line: "U1" } });
    expect(await resolve("line", ["U1"])).toMatchObject([{ projectIds: ids }]);
    expect(await provider.listAll()).toMatchObject([{ projectIds: ids }]);
    expect(await provider.projectMembers([ids[39], "unknown"])).toMatchObject([[{ displayName: "Busy" }], []]);
    expect(await provider.findById([pages[0]])).toEqual([null]);
  });

  it("fails where the related database is not shared", async () => {
    const { notion, provider } = await open({ columns });
    notion.related.shared = false;
    await expect(provider.listAll()).rejects.toThrow(/not shared/);
  });

  it("finds a project that is newer than the schema it keeps", async () => {
    const { notion, provider } = await open();
    expect(await provider.projectMembers(["new"])).toEqual([[]]);
    notion.add({ name: "Ann", projects: ["new"] });
    expect(await provider.projectMembers(["new"])).toMatchObject([[{ displayName: "Ann" }]]);
  });
});

describe("Notion's listing", () => {
  it("goes past the cap of 10,000 rows", async () => {
    const { notion, provider } = await open({ columns: { Name: "title", Email: "email" } });
    const ids = range(10_050).map((n) => notion.add({ name: "Ann", at: LONG_AGO + n * 1000 }));
    expect((await provider.listAll()).map(({ personId }) => personId)).toEqual(ids);
  }, 60_000);

  it("fails where one minute holds more rows than the cap", async () => {
    const { notion, provider } = await open({ cap: 5 });
    for (const _ of range(6)) notion.add({ at: LONG_AGO });
    await expect(provider.listAll()).rejects.toMatchObject({ code: "Malformed" });
  });

  it("takes an empty row for nobody, and reads ids with commas between them", async () => {
    const { notion, provider, names } = await open();
    const empty = notion.add({ active: true });
    notion.add({ name: "Ann", handles: { line: "Ufirst, Usecond" } });
    expect(await provider.listAll()).toMatchObject([{ displayName: "Ann" }]);
    expect(await provider.findById([empty])).toEqual([null]);
    expect(await names("line", "Ufirst", "Usecond")).toEqual(["Ann", "Ann"]);
  });

  it("confines a formula that Notion cannot compute to its row, which is then not active", async () => {
    const columns = { ...COLUMNS, Shown: "formula", Status: "formula" };
    const { notion, provider, resolve } = await open({ columns }, { field_map: { name: "Shown", status: "Status" } });
    const text = (string) => ({ type: "string", string });
    const unsupported = { type: "unsupported", unsupported: {} };
    const [, nameless, unknown] = [
      { Shown: text("Ann"), Status: text("Here") },
      { Shown: unsupported, Status: text("Here") },
      { Shown: text("Cy"), Status: unsupported },
    ].map((cells, n) => notion.add({ cells, handles: { line: `U${n}` }, at: LONG_AGO }));
    const expected = [
      { displayName: "Ann", active: true },
      { displayName: null, active: true },
      { displayName: "Cy", active: false },
    ];
    expect(await resolve("line", ["U0", "U1", "U2"])).toMatchObject(expected);
    expect(await provider.listAll()).toMatchObject(expected);
    expect(await provider.check()).toMatchObject([
      { where: `Notion page ${nameless}`, what: expect.stringContaining('"Shown"') },
      { where: `Notion page ${unknown}`, what: expect.stringContaining('"Status"') },
    ]);
  });

  it("knows a leaver by a column with a usual name, where the field map names none", async () => {
    const { notion, provider } = await open({}, { field_map: {} });
    notion.add({ name: "Gone", active: false });
    expect(await provider.listAll()).toMatchObject([{ active: false }]);
  });

  it("leaves out a page in the trash, also when asked by id", async () => {
    const { notion, provider } = await open();
    const id = notion.add({ name: "Gone" });
    notion.remove(id);
    expect([await provider.listAll(), await provider.findById([id])]).toEqual([[], [null]]);
  });
});

describe("Notion's settings", () => {
  it("takes a database or a data source, by id or URL, and does not guess among sources", async () => {
    const { notion, provider } = await open();
    notion.add({ name: "Ann" });
    const bare = notion.env.NOTION_DATABASE_ID.replaceAll("-", "");
    for (const databaseId of [bare, notion.people.id, `https://notion.invalid/team/${bare}?v=${"a".repeat(32)}`]) {
      expect(await providerFor(notion, {}, { databaseId }).listAll()).toHaveLength(1);
    }
    notion.dataSourceIds.push(notion.related.id);
    await expect(provider.listAll()).rejects.toThrow(/2 data sources/);
  });

  it("does without a default column, but not without the status column", async () => {
    const columns = { 氏名: "title", "LINE ID": "rich_text", Status: "select" };
    const { notion, names } = await open({ columns }, { field_map: { status: "Status" } });
    notion.add({ cells: { 氏名: "花", "LINE ID": "U1" } });
    expect([await names("line", "U1"), await names("telegram", "1")]).toEqual([["花"], [null]]);
    delete notion.people.columns.Status;
    await expect(names("line", "U1")).rejects.toMatchObject({
      code: "Malformed",
      message: expect.stringContaining(`no column "Status"`),
    });
  });

  it("answers nothing, rather than revives every leaver, when the option for having left is renamed", async () => {
    const { notion, provider, names } = await open({}, { field_map: { status: "Status" } });
    const id = notion.add({ name: "Ann", handles: { line: "U1" }, active: false });
    expect(await provider.listAll()).toMatchObject([{ active: false }]);
    notion.edit(id, { cells: { Status: "Alumni" } });
    notion.people.options.Status.delete("Left");
    await expect(provider.listAll()).rejects.toThrow(/no value "Left".*"Alumni"/);
    await expect(names("line", "U1")).rejects.toMatchObject({ code: "Malformed" });
  });

  it("refuses a number column for Discord ids", async () => {
    const { names } = await open({ columns: { ...COLUMNS, "Discord ID": "number" } });
    await expect(names("discord", "1")).rejects.toThrow(/rounds long ids/);
  });

  it("refuses left_values without a status column", () => {
    expect(() => notionSchema.parse({ field_map: { left_values: ["Left"] } })).toThrow(/needs status/);
  });

  it("reports wrong columns, junk and doubly claimed handles, without the handles", async () => {
    const { notion, provider } = await open(
      {},
      { field_map: { roles: "Rolle", status: "Status", left_values: ["Gone"] } },
    );
    const [junk, a, b] = ["n/a", "Utwin", "Utwin"].map((line) => notion.add({ handles: { line }, active: true }));
    const problems = await provider.check();
    expect(problems.map(({ where }) => where)).toEqual([
      "notion.field_map.roles",
      "notion.field_map.left_values",
      `Notion page ${junk}`,
      `Notion pages ${a}, ${b}`,
    ]);
    expect(problems[0].fix).toContain('"Roles"');
    expect(JSON.stringify(problems)).not.toContain("Utwin");
  });
});

describe("Notion's failures", () => {
  it.each([
    ...["html", "hang", 429, 500, 503, 529].map((fault) => [fault, "Unreachable"]),
    ...[400, 401, 403, 404].map((fault) => [fault, "Malformed"]),
  ])("%s is %s, never a stranger", async (fault, code) => {
    const { notion, provider, names } = await open({}, fault === "hang" ? { request_timeout_seconds: 3 } : {});
    const id = notion.add({ name: "Ann", handles: { line: "U1" } });
    await names("line", "U1");
    Object.assign(notion, { fault, retryAfter: 0 });
    const calls = [names("line", "U1"), names("email", "a@example.com"), provider.findById([id]), provider.listAll()];
    await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject({ code })));
    notion.fault = null;
    expect(await names("line", "U1")).toEqual(["Ann"]);
  });

  it.each(["line", "email"])("gives up a %s lookup when its signal fires", async (channel) => {
    const { notion, resolve, names } = await open({}, { request_timeout_seconds: 120 });
    await names("line", "U1");
    notion.fault = "hang";
    const lookup = resolve(channel, ["a@example.com"], AbortSignal.timeout(50));
    await expect(lookup).rejects.toMatchObject({ code: "Unreachable" });
    notion.fault = null;
    expect(await names(channel, "a@example.com")).toEqual([null]);
  });

  it("waits out Retry-After and tries again", async () => {
    const { notion, names } = await open();
    notion.add({ name: "Ann", handles: { line: "U1" } });
    Object.assign(notion, { fault: 429, faultCount: 1 });
    const startedAt = performance.now();
    expect(await names("line", "U1")).toEqual(["Ann"]);
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(1000);
  });

  it("sends nothing during a long Retry-After", async () => {
    const { notion, names } = await open();
    Object.assign(notion, { fault: 429, faultCount: 1, retryAfter: 600 });
    for (const id of ["U1", "U2"]) await expect(names("line", id)).rejects.toMatchObject({ code: "Unreachable" });
    expect(notion.requestCount).toBe(1);
  });

  it("keeps to the rate, lets a lookup pass a listing, and drops a request that is aborted", async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const gate = new RateGate(3);
    const sent = [];
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    const ask = (lane) =>
      gate.turn(lane, controller.signal).then(
        () => sent.push(lane),
        () => {},
      );
    const listing = range(100).map(() => ask("listing"));
    await vi.advanceTimersByTimeAsync(10_100);
    expect(sent).toHaveLength(21 + 30);
    await ask("lookup");
    expect(sent.at(-1)).toBe("lookup");
    controller.abort();
    await Promise.all(listing);
    expect([sent.length, vi.getTimerCount()]).toEqual([52, 0]);
  });
});
