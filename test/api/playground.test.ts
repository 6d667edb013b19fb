import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { executablePath } from "../support/chromium.js";
import { spawnServe } from "../support/cli.js";
import { client, link } from "../support/client.js";
import { makeHome, onServer } from "../support/home.js";

const TABS = ["Visitor", "Resolve", "Employee", "Account", "Merge", "History", "Search", "Federation"];
const PATIENCE = { timeout: 30_000 };

// A first start, as a new user has it: an empty hub that prints an address with its key.
const hub = {};
beforeAll(async () => {
  const { env } = await makeHome({ env: { IDENTITY_HUB_ADMIN_KEY: undefined } });
  Object.assign(hub, await spawnServe(env));
  await vi.waitUntil(() => /#key=\S+\n/.test(hub.output.stdout), PATIENCE);
  [hub.printedAddress, hub.key] = /http\S+#key=(\S+)/.exec(hub.output.stdout);
});
afterAll(() => hub.stop?.());

describe("the playground's routes", () => {
  const asBrowser = { headers: { accept: "text/html,*/*", "content-type": "application/json" } };

  test("a browser gets the page with no key, under a policy that allows no other host", async () => {
    const response = await fetch(`${hub.url}/`, asBrowser);
    expect(response.headers.get("content-type")).toContain("text/html");
    expect(response.headers.get("content-security-policy")).toMatch(/default-src 'none'.*connect-src 'self';/);
    expect(await response.text()).toContain("<title>Identity Hub</title>");
  });

  test("a GET with a query, or from a program, goes to the API", async () => {
    const withQuery = await fetch(`${hub.url}/graphql?query={__typename}`, asBrowser);
    expect(await withQuery.json()).toEqual({ data: { __typename: "Query" } });
    expect((await fetch(`${hub.url}/graphql`)).headers.get("content-type")).toContain("json");
  });

  test("/graphql/ leads a browser to the page, and a program to the API", async () => {
    expect((await fetch(`${hub.url}/graphql/`, asBrowser)).url).toBe(`${hub.url}/graphql`);
    const posted = { ...asBrowser, method: "POST", body: '{"query": "{__typename}"}' };
    for (const asked of [
      fetch(`${hub.url}/graphql/`, posted),
      fetch(`${hub.url}/graphql/?query={__typename}`, asBrowser),
    ]) {
      expect(await (await asked).json()).toEqual({ data: { __typename: "Query" } });
    }
  });

  test("every root field has a description, but for federation's own", async () => {
    const roots = await client(hub.url).ask(`{ __schema {
      queryType { fields { name description } } mutationType { fields { name description } } } }`);
    const bare = Object.values(roots).flatMap(({ fields }) => fields.filter((field) => !field.description));
    expect(bare.map((field) => field.name).sort()).toEqual(["_entities", "_service"]);
  });

  test("only the listed files are served", async () => {
    const status = async (path) => (await fetch(`${hub.url}/playground/${path}`)).status;
    expect(await status("main.js")).toBe(200);
    for (const path of ["", "index.html", "..%2Fserver.js"]) expect(await status(path)).toBe(404);
  });
});

describe.skipIf(!executablePath || !onServer)("the playground in Chromium", () => {
  let browser = null;
  let page = null;
  let requests = [];
  let faults = [];

  beforeAll(async () => {
    if (!executablePath) throw new Error("The browser tests need chromium on PATH, or its path in CHROMIUM.");
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    await page.close();
    expect([...new Set(requests.map((url) => new URL(url).origin))]).toEqual([hub.url]);
    expect(requests.filter((url) => url.includes(hub.key))).toEqual([]);
    // What the policy blocks is never requested, but shows here.
    expect(faults).toEqual([]);
  });

  async function open(address, viewport = { width: 1280, height: 720 }) {
    page = await browser.newPage({ viewport });
    requests = [];
    faults = [];
    page.on("request", (request) => request.url().startsWith("data:") || requests.push(request.url()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !/status of (40[01]|502)|ERR_FAILED/.test(message.text()))
        faults.push(message.text());
    });
    await page.goto(address);
    await page.locator(".result-window .CodeMirror").waitFor();
  }
  const editor = (selector) => page.locator(`${selector} .CodeMirror`).first();
  const textOf = (selector) => editor(selector).evaluate((node) => node.CodeMirror.getValue());
  const variables = async () => JSON.parse(await textOf(".graphiql-editor-tool"));
  const tabTitles = () => page.locator(".graphiql-tab-button").allTextContents();
  const show = (name) => page.getByRole("button", { name, exact: true }).click();
  const expectStatus = (text) => expect.poll(() => page.locator("header p").textContent()).toContain(text);

  const edit = (selector, change) =>
    textOf(selector).then((text) =>
      editor(selector).evaluate((node, to) => node.CodeMirror.setValue(to), change(text)),
    );
  const start = () => page.locator(".graphiql-execute-button").click();
  const api = () => client(hub.url, hub.key);

  async function shownAnswer() {
    await page.waitForFunction(() => document.querySelector(".result-window .CodeMirror").CodeMirror.getValue());
    return JSON.parse(await textOf(".result-window"));
  }
  async function run(name) {
    if (name) await show(name);
    await start();
    return shownAnswer();
  }
  const errorOf = async (name) => (await run(name)).errors[0].message;
  async function bringBack(name) {
    await show("Examples");
    await page.getByRole("menuitem", { name }).click();
  }
  async function makeKey(name, limits) {
    const input = { name, scopes: ["identity:write", "identity:register"], clearance: "INTERNAL", ...limits };
    return (await api().mutate("createIdentityKey", input, "secret")).secret;
  }
  async function runAll() {
    const answers = {};
    for (const name of TABS) {
      const { data, errors } = await run(name);
      expect(errors, name).toBeUndefined();
      answers[name] = Object.values(data)[0];
      expect(answers[name].userErrors ?? [], name).toEqual([]);
    }
    return answers;
  }

  test("from the printed address, the tabs run in order on an empty hub with nothing typed, and run again", async () => {
    await open(hub.printedAddress);
    await expectStatus("Key accepted");
    expect(page.url()).toBe(`${hub.url}/graphql`);
    expect(await tabTitles()).toEqual(TABS);

    const first = await runAll();
    const visitorId = first.Visitor.person.id;
    const { employeeId } = first.Employee.person;
    expect(first).toMatchObject({
      Visitor: { created: true },
      Resolve: { id: visitorId },
      Employee: { created: true },
      Account: { changed: true },
      Merge: { canonical: { id: employeeId }, merged: { id: visitorId } },
      History: { status: "MERGED", canonicalId: employeeId },
      Search: { totalCount: 1, nodes: [{ ids: [employeeId, visitorId] }] },
      Federation: [{ id: visitorId, canonicalId: employeeId, services: [{ service: "nextcloud" }] }],
    });
    expect(first.History.origins.map((origin) => origin.realmKey)).toEqual(["village-a", "village-c"]);
    expect(first.History.lineage.nodes.map((event) => event.type)).toContain("merge");
    if (process.env.PLAYGROUND_SCREENSHOT) {
      await run("History");
      await page.mouse.click(1000, 30);
      await page.screenshot({ path: process.env.PLAYGROUND_SCREENSHOT });
    }

    const second = await runAll();
    expect(second.Merge.changed).toBe(false);
    expect(second.History).toEqual(first.History);
    expect(await client(hub.url, hub.key).ask("{ persons { totalCount } }")).toEqual({ totalCount: 1 });
  });

  test("without a key it says what to do, shows the schema, and judges what is pasted", async () => {
    await open(`${hub.url}/graphql`);
    await expectStatus("key create");
    expect((await run("Resolve")).errors[0].extensions.code).toBe("UNAUTHENTICATED");
    await page.getByLabel("Show Documentation Explorer").click();
    await page.locator(".graphiql-doc-explorer").getByText("Mutation", { exact: true }).waitFor();

    await page.getByLabel("API key").fill("wrong");
    await expectStatus("unknown or revoked");
    await expectStatus("key create");
    await page.getByLabel("API key").fill("かぎ");
    await expectStatus("not a key");
    expect(await errorOf("Resolve")).toContain("characters that a browser cannot send");
    await page.getByLabel("API key").fill(` Bearer ${hub.key} `);
    await expectStatus("Key accepted");
    expect((await run("Resolve")).errors).toBeUndefined();

    await page.getByRole("link", { name: "Console" }).click();
    await page.getByRole("link", { name: "Duplicates" }).waitFor();
  });

  test("the key, the tabs and the ids outlast a reload, and nothing outlasts the browser's tab", async () => {
    await open(`${hub.url}/graphql`);
    await page.goto(hub.printedAddress);
    await expectStatus("Key accepted");
    const [{ visitorId }] = (await run("Visitor")).data.registerPerson.person.origins;
    await page.waitForFunction(() => sessionStorage.getItem("graphiql:tabState"));
    await page.reload();
    await expectStatus("Key accepted");
    expect(await tabTitles()).toEqual(TABS);
    await show("Merge");
    await expect.poll(variables).toEqual({ visitorId, employeeId: "run the Employee tab first" });
    expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });
  });

  test("an id that the user typed is left alone", async () => {
    await open(hub.printedAddress);
    await show("Merge");
    await editor(".graphiql-editor-tool").click();
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.insertText('{ "visitorId": "mine", "employeeId": "run the Employee tab first" }');
    await page.waitForFunction(() => sessionStorage.getItem("graphiql:tabState")?.includes("mine"));
    await run("Visitor");
    const { employeeId } = (await run("Employee")).data.registerPerson.person;
    await show("Merge");
    await expect.poll(variables).toEqual({ visitorId: "mine", employeeId });
  });

  test("the bar speaks of the credential in use: its limits, a tab's own header, and its end", async () => {
    await open(`${hub.url}/graphql#key=${await makeKey("outside", { clearance: "EXTERNAL" })}`);
    await expectStatus("anyone in the internal zone is null");
    await page.getByLabel("API key").fill(await makeKey("shop", { realmKeys: ["village-a"] }));
    await expectStatus("anyone unknown to village-a is null");
    expect(await errorOf("Visitor")).toContain("cannot see whom it would change");

    await show("Headers");
    await page.locator(".graphiql-editor:not(.hidden)").getByLabel("Headers").focus();
    await page.keyboard.insertText(JSON.stringify({ Authorization: `Bearer ${hub.key}` }));
    await expectStatus("Headers pane instead. Key accepted: admin.");
    await show("Resolve");
    await expectStatus("Key accepted: shop.");

    await api().mutate("revokeIdentityKey", { name: "shop" }, "secret");
    await expect.poll(async () => (await run()).errors, { interval: 500 }).toBeDefined();
    await expectStatus("unknown or revoked");
  });

  test("a late answer goes to the tab that asked, and a failure is one sentence", async () => {
    await open(hub.printedAddress);
    const held = [];
    await page.route("**/graphql", (route) =>
      route.request().postDataJSON().operationName === "Resolve" ? held.push(route) : route.continue(),
    );
    const next = () => vi.waitUntil(() => held.shift(), PATIENCE);
    await show("Resolve");
    await start();
    const slow = await next();
    await show("Search");
    await Promise.all([page.waitForEvent("requestfinished", (request) => request === slow.request()), slow.continue()]);
    // The bar asks about the key again only once the page has taken an answer.
    await page.waitForRequest((request) => request.postData().includes("identityCaller"));
    expect(await textOf(".result-window")).toBe("");
    await show("Resolve");
    expect((await shownAnswer()).data).toHaveProperty("stranger", null);

    for (const [fail, message] of [
      [(route) => route.abort(), "The server does not answer. Is it still running?"],
      [(route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }), expect.stringContaining("status 502")],
    ]) {
      await start();
      await fail(await next());
      expect(await shownAnswer()).toEqual({ errors: [{ message }] });
    }
  });

  test("on a phone everything fits, a closed example comes back, and Tab leaves every editor", async () => {
    await open(hub.printedAddress, { width: 375, height: 740 });
    await page.getByLabel("Close Tab").first().click();
    await expect.poll(tabTitles).toEqual(TABS.slice(1));
    await bringBack("Visitor");
    await page.waitForFunction(() => JSON.parse(sessionStorage.getItem("graphiql:tabState"))?.activeTabIndex === 7);
    await page.reload();
    await expect.poll(tabTitles).toEqual([...TABS.slice(1), "Visitor"]);
    await editor(".result-window").waitFor();
    expect((await run()).data.registerPerson.userErrors).toEqual([]);

    await page.getByLabel("API key").fill("wrong");
    await expectStatus("key create");
    const parts = ["header code", ".examples", ".graphiql-query-editor", ".result-window", ".graphiql-sidebar"];
    let bottom = 0;
    for (const part of parts) {
      const { x, y, width, height } = await page.locator(part).boundingBox();
      expect({ fits: x >= 0 && x + width <= 375, isBelowTheLast: y >= bottom }, part).toEqual({
        fits: true,
        isBelowTheLast: true,
      });
      bottom = y + height;
    }
    expect((await page.locator(".graphiql-sidebar").boundingBox()).height).toBeLessThan(60);

    for (const pane of [".graphiql-query-editor", ".graphiql-editor-tool", ".result-window"]) {
      const before = await textOf(pane);
      for (const key of ["Tab", "Shift+Tab"]) {
        await editor(pane).evaluate((node) => node.CodeMirror.focus());
        await page.keyboard.press(key);
        expect(await editor(pane).evaluate((node) => node.contains(document.activeElement)), pane).toBe(false);
      }
      expect(await textOf(pane)).toBe(before);
    }
  });

  // Last, because it leaves the example person merged with a real one.
  test("an example changes nobody whom it did not create, however it comes to aim at them", async () => {
    const real = await api().register({ displayName: "Real Person", links: [link("line", "U-real")] });
    const refusal = "whom the examples did not create";
    await open(hub.printedAddress);
    expect(await errorOf("Merge")).toContain("run the Visitor tab first");
    const [{ visitorId }] = (await run("Visitor")).data.registerPerson.person.origins;
    const { employeeId } = (await run("Employee")).data.registerPerson.person;

    await show("Visitor");
    await edit(".graphiql-query-editor", (text) => text.replace("U-playground", "U-real"));
    expect(await errorOf()).toContain(`Real Person, ${refusal}`);
    // Under a name of the user's own it runs, and its answer is carried nowhere.
    await edit(".graphiql-query-editor", (text) => text.replace("mutation Visitor", "mutation Mine"));
    expect((await run()).data.registerPerson.person.id).toBe(real.id);
    await show("Merge");
    await expect.poll(variables).toEqual({ visitorId, employeeId });
    await edit(".graphiql-editor-tool", (text) => text.replace(visitorId, real.id));
    expect(await errorOf()).toContain(refusal);
    expect(await api().person(real.id)).toEqual(real);

    expect((await api().merge(real.id, employeeId)).changed).toBe(true);
    for (const name of ["Employee", "Account"]) expect(await errorOf(name), name).toContain(refusal);
  });
});
