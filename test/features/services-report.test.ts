import { setTimeout } from "node:timers/promises";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reportServices } from "../../src/features/reports/service-report.js";
import { getPeriod, localTimeIn } from "../../src/kernel/period.js";
import { csvLines } from "../../src/kernel/spreadsheet.js";
import { printable } from "../../src/kernel/text.js";
import { useHub } from "../support/hub.js";

describe("a cell", () => {
  const cellOf = (text) => parse(csvLines([["first", text]]))[0][1];

  test.each([
    ...["=1+1", "+81", "-2", "@SUM(A1)", "＝1+1", "＠a", "　=1", "\u200b=1", "−1", "'quoted"],
    ...[
      "0042",
      "０１",
      "123456789012",
      "1e5",
      "1-2",
      "3/4",
      "12:30",
      "50%",
      "R6.4.1",
      "4月1日",
      "mar1",
      "TRUE",
      "#N/A",
    ],
  ])("that Excel would run or convert is marked as text: %s", (text) => {
    expect(cellOf(text)).toBe(`'${text}`);
  });

  test.each(["髙橋 𠮷", "hana.sato", "a=b", 'Sato, "Hana"', "42", "u1001", "May", ""])("stays as it is: %s", (text) => {
    expect(cellOf(text)).toBe(text);
  });

  test("never begins a formula or a line, and can be read back", () => {
    const unit = fc.constantFrom(..."=+-@＝'\",; \t\r\n\u001b\u2028a1花");
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        expect(csvLines([["first", text]])).toMatch(/^\P{Cc}*\r\n$/u);
        expect(cellOf(text)).not.toMatch(/^\s*[=+\-@＝]/);
        expect(cellOf(text).replace(/^'/, "")).toBe(printable(text));
      }),
      { seed: 5, numRuns: 500 },
    );
  });
});

describe("the date", () => {
  const periodOf = (typed, zone = "Asia/Tokyo") => getPeriod(typed, localTimeIn(zone), Date.parse("2026-06-01T03:00Z"));

  test.each(["2026-04-01", "2026/4/1", "20260401", "２０２６－０４－０１", "2026年4月1日", "令和8年4月1日", "R8.4.1"])(
    "%s is that whole day in the zone",
    (typed) => expect(periodOf(typed)).toEqual({ first: "2026-03-31T15:00:00.000Z", last: "2026-04-01T14:59:59.999Z" }),
  );

  test("may be today, an instant, or a day whose midnight the clocks skip", () => {
    expect(periodOf("2026-06-01").last).toBe("2026-06-01T03:00:00.000Z");
    const at = "2026-04-01T00:00:00.000Z";
    expect(periodOf("2026-04-01 09:00:00+09:00")).toEqual({ first: at, last: at });
    expect(periodOf("2018-11-04", "America/Sao_Paulo").first).toBe("2018-11-04T03:00:00.000Z");
  });

  test.each([
    ["04/01/2026", "ambiguous"],
    ["2026-04-01T09:00:00", "without an offset"],
    ["2026-02-30", "not a day"],
    ["2026-06-02", "future"],
    ["yesterday", "not a date"],
    ["2026-04-01", "no time zone", "Asia/Tokio"],
    ["2026-04-01", "ambiguous", "BST"],
  ])("%s is refused: %s", (...[typed, cause, zone]) => expect(() => periodOf(typed, zone)).toThrow(cause));
});

describe("the report", () => {
  const hub = useHub();
  const bind = (personId, service, serviceUid, status = "ACTIVE") =>
    hub.mutate("bindService", { personId, service, serviceUid, status });
  async function moment() {
    await setTimeout(5);
    const at = new Date().toISOString();
    await setTimeout(5);
    return at;
  }
  async function held(first, last = first) {
    const rows = [];
    await reportServices(hub.acting("services"), { first, last }, last.slice(0, 10), "gitea", async (batches) => {
      for await (const batch of batches) rows.push(...batch);
    });
    return rows.map((row) => [row.personId, row.name, row.status, row.finalStatus]);
  }

  test("follows an account through a merge, an unmerge, a new holder and an erasure", async () => {
    const [a, b] = [await hub.register({ displayName: "A" }), await hub.register({ displayName: "B" })];
    await bind(a.id, "other", "x");
    const before = await moment();
    await bind(b.id, "gitea", "shared");
    const bound = await moment();
    await hub.merge(a.id, b.id);
    const merged = await moment();
    await hub.mutate("unmergePerson", { personId: b.id });
    await bind(b.id, "gitea", "shared", "SUSPENDED");
    const suspended = await moment();
    await bind(b.id, "gitea", "shared", "REVOKED");
    const revoked = await moment();
    await bind(a.id, "gitea", "shared");
    const passedOn = await moment();

    expect(await held(before)).toEqual([]);
    expect(await held(bound)).toEqual([[b.id, "B", "active", "active"]]);
    expect(await held(merged)).toEqual([[a.id, "A", "active", "active"]]);
    expect(await held(suspended)).toEqual([[b.id, "B", "suspended", "suspended"]]);
    expect(await held(revoked)).toEqual([]);
    expect(await held(before, passedOn)).toEqual([
      [b.id, "B", "active", "revoked"],
      [a.id, "A", "active", "active"],
    ]);
    await hub.mutate("erasePerson", { personId: b.id });
    expect(await held(bound)).toEqual([[b.id, null, "active", "active"]]);
  });

  test("is UTF-8 with a byte order mark and CRLF", async () => {
    const { id } = await hub.register({ displayName: '=HYPERLINK("髙橋")\n\u001b[2J' });
    await bind(id, "billing", "0042");
    const at = await moment();
    const options = ["--at", at, "--service", "Billing", "--time-zone", "Asia/Tokyo"];
    const { stdout, stderr } = await hub.cli("services", "report", ...options);

    expect(stdout).toMatch(/^\uFEFFservice,\P{Cc}*\r\n\P{Cc}*\r\n$/u);
    const [row] = parse(stdout, { bom: true, columns: true });
    expect(row).toMatchObject({ account: "'0042", person_id: id, name: `'=HYPERLINK("髙橋")\\u000a\\u001b[2J` });
    expect([Date.parse(row.as_of), row.as_of.slice(-6)]).toEqual([Date.parse(at), "+09:00"]);
    expect(stderr).toMatch(/Accounts held at .*: 1\./);
  });

  test("refuses a misspelt service, and writes nothing", async () => {
    expect(await hub.cli("services", "report", "--at", "2020-04-01", "--service", "biling")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/no service "biling".*billing/),
    });
  });
});
