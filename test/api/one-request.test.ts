// No request stops the server: each of these is answered by a process with a small heap, which still answers afterwards.
import { readFileSync } from "node:fs";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { afterAll, beforeAll, expect, it } from "vitest";
import { runCli, spawnServe } from "../support/cli.js";
import { adminKey, describeSlow, makeHome } from "../support/home.js";
import { scimClient } from "../support/scim.js";

describeSlow("with a heap of 512 MB", () => {
  let [server, scim] = [null, null];
  beforeAll(async () => {
    const { env } = await makeHome();
    await runCli(env, "source", "add", "hr", "--realm", "village-c", "--bond", "internal");
    const made = await runCli(
      env,
      ..."key create feed --scope identity:provision --source hr --clearance internal".split(" "),
    );
    server = await spawnServe({ ...env, NODE_OPTIONS: "--max-old-space-size=512" });
    scim = scimClient(server.url, made.stdout.trim());
  });
  afterAll(() => server.stop());

  async function post(path, body, type = "application/json") {
    const headers = {
      authorization: `Bearer ${adminKey}`,
      "content-type": type,
      accept: "application/json, text/event-stream",
    };
    const response = await fetch(server.url + path, { method: "POST", headers, body });
    const text = await response.text();
    expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
    return [response.status, JSON.parse(text.trim().split("\n").at(-1))];
  }

  it("refuses a SCIM filter whose text is never closed", async () => {
    const filter = encodeURIComponent(`userName eq "${"\n".repeat(40)}`);
    expect(await scim.refusal("GET", `/Users?filter=${filter}`)).toBe("400 invalidFilter");
  });

  it.each([600, 40])("refuses %i aliases that share 500 bad ids", async (count) => {
    const aliases = Array.from({ length: count }, (_, at) => `a${at}: personsByIds(ids: $ids) { id }`);
    const ids = Array.from({ length: 500 }, (_, at) => `bad-${at}`);
    const [status, { errors }] = await post(
      "/graphql",
      JSON.stringify({ query: `query($ids: [ID!]!) { ${aliases} }`, variables: { ids } }),
    );
    expect([status, errors[0].extensions.code]).toEqual([400, "LIMIT_EXCEEDED"]);
  });

  it("refuses deeply nested MCP arguments", async () => {
    const deep = "[".repeat(50_000) + "]".repeat(50_000);
    const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_person","arguments":{"id":${deep}}}}`;
    const [status, { errors }] = await post("/mcp", call);
    expect([status, errors[0].extensions.code]).toEqual([400, "LIMIT_EXCEEDED"]);
  });

  function workbookWith(sheet) {
    const parts = unzipSync(readFileSync("test/fixtures/chart-tab.xlsx"));
    const name = "xl/worksheets/sheet1.xml";
    return zipSync({ ...parts, [name]: strToU8(sheet(strFromU8(parts[name]))) }, { level: 1 });
  }
  const farRow = '<row r="200000000"><c r="A200000000"><v>1</v></c></row></sheetData>';

  it.each([
    ["ROW_TOO_LONG", () => ",".repeat(60e6)],
    ["TOO_MANY_ROWS", () => `id,name\n1,Ann${"\n".repeat(8e6)}`],
    ["TOO_MANY_ROWS", () => workbookWith((xml) => xml.replace("</sheetData>", farRow))],
    ["WORKBOOK_TOO_LARGE", () => workbookWith((xml) => xml + " ".repeat(210 * 2 ** 20))],
  ])("refuses an upload as %s", async (code, body) => {
    const [status, { report }] = await post("/hub/import?source=hr", body(), "application/octet-stream");
    expect([status, report.errors[0].code]).toEqual([422, code]);
  });
});
