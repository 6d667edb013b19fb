// Gives what the hub parses seeded, malformed input. Each input must be read or refused, within a budget of time and memory.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createContext, runInContext } from "node:vm";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { ScimError } from "../src/api/scim/errors.js";
import { parseFilter } from "../src/api/scim/filter.js";
import { applyPatch, parsePatch } from "../src/api/scim/patch.js";
import { parsePath } from "../src/api/scim/paths.js";
import { RESOURCE_TYPES } from "../src/api/scim/schema.js";
import { parsePage } from "../src/connectors/wiki/front-matter.js";
import { BadCell, readEmail, readName, readPath } from "../src/features/import/cells.js";
import { readDate } from "../src/features/import/date-cells.js";
import { headerKey } from "../src/features/import/header-key.js";
import { Rejected } from "../src/features/import/report.js";
import { readSheets } from "../src/features/import/sheet.js";
import { HubError } from "../src/kernel/errors.js";
import { normalHandle } from "../src/kernel/identifier.js";
import { LEFT, wordKey } from "../src/kernel/status-words.js";

const BUDGET = { ms: 2_000, fileMs: 20_000, megabytes: 500 };
const { values } = parseArgs({ options: { seed: { type: "string" }, runs: { type: "string", default: "300" } } });
const seed = Number(values.seed ?? Date.now() % 2 ** 31);
const [USERS] = RESOURCE_TYPES;

/** Texts of these pieces, of which one may be repeated thousands of times: that is what makes a pattern backtrack. */
function textOf(words, longest = 20_000) {
  const piece = fc.constantFrom(...words.split("|"), " ", "\n", "\t", '"', "\\", "\0", "\ud800", "　");
  const run = fc.tuple(piece, fc.constantFrom(1, 1, 1, 1, 1, 2, 40, longest));
  return fc.array(run, { maxLength: 8 }).map((runs) => runs.map(([text, times]) => text.repeat(times)).join(""));
}

const filter = textOf('userName|emails|eq|pr|co|and|or|not|(|)|[|]|.|value|"a"|true|1e9|urn:|:|__proto__', 400);
const operation = fc.record({
  op: fc.constantFrom("add", "Replace", "remove", 1),
  path: fc.oneof(filter, fc.constantFrom("emails", 'emails[type eq "work"].value', "name.givenName", undefined)),
  value: fc.oneof(fc.jsonValue({ maxDepth: 4 }), filter),
});
const workbook = unzipSync(readFileSync("test/fixtures/chart-tab.xlsx"));

/** The workbook with one of its numbers or cell addresses replaced. */
function changedWorkbook([place, number]) {
  const name = Object.keys(workbook).find((one) => /worksheets\/sheet\d\.xml$/.test(one));
  const text = strFromU8(workbook[name]);
  const { index, 0: found } = [...text.matchAll(/\d+(?=")/g)].at(place % text.match(/\d+(?=")/g).length);
  const changed = text.slice(0, index) + number + text.slice(index + found.length);
  return Buffer.from(zipSync({ ...workbook, [name]: strToU8(changed) }));
}

async function readFile(bytes) {
  for (const sheet of await readSheets(bytes, undefined)) await sheet.forEach(() => {});
}

/** By name: the inputs, the parser, and the share of the runs that it gets. */
const PARSERS = {
  "SCIM filters": [filter, (text) => parseFilter(USERS, text)],
  "SCIM paths": [filter, (text) => parsePath(USERS, text)],
  "SCIM PATCH": [
    fc.array(operation, { maxLength: 5 }),
    (Operations) =>
      applyPatch(USERS, { userName: "a", emails: [{ value: "a@b.jp" }] }, parsePatch(USERS, { Operations })),
  ],
  dates: [textOf("1|2026|04|-|/|.|年|月|日|令和|R|T|:|PM|(月)|Apr"), (text) => readDate(text, undefined)],
  headers: [textOf("a|氏名|(|)|（|[|]|*|_|-|.|:"), headerKey],
  "status words": [textOf("退職|未|(|)|予定|left|_|-|a"), (text) => LEFT.test(wordKey(text))],
  cells: [textOf("a|@|.|<|>|/|;|＞|山田"), (text) => [readPath, readEmail, readName].map((read) => read(text))],
  identifiers: [
    fc.tuple(fc.constantFrom("email", "phone", "line", "whatsapp", "telegram"), textOf("a|@|.|+|0|9|-|(|xn--|tel:|ü")),
    ([channel, id]) => normalHandle(channel, id, "JP"),
  ],
  "front matter": [
    textOf("---\n|a: |- |[|]|{|}|&a |*a|? |#|\n  |'|!!", 5_000),
    (text) => parsePage(`---\n${text}\n---\n`),
  ],
  "delimited text": [textOf("a|,|;|\r\n|id,name", 50_000).map((text) => Buffer.from(text)), readFile, 0.1],
  workbooks: [
    fc.tuple(fc.nat(), fc.constantFrom("0", "-1", "1048577", "200000000", "1e99", "x")).map(changedWorkbook),
    readFile,
    0.05,
  ],
};

const context = createContext();

async function tryOne(parse, input) {
  const start = performance.now();
  try {
    // Only this can interrupt a pattern.
    await runInContext("parse(input)", Object.assign(context, { parse, input }), { timeout: BUDGET.ms });
  } catch (error) {
    if (![HubError, ScimError, BadCell, Rejected].some((kind) => error instanceof kind)) throw error;
  }
  if (performance.now() - start > BUDGET.fileMs) throw new Error("It took too long.");
  if (process.resourceUsage().maxRSS / 1024 > BUDGET.megabytes) throw new Error("It took too much memory.");
}

for (const [name, [inputs, parse, share = 1]] of Object.entries(PARSERS)) {
  const property = fc.asyncProperty(inputs, (input) => tryOne(parse, input));
  const numRuns = Math.ceil(share * Number(values.runs));
  const { failed, errorInstance, counterexample } = await fc.check(property, { seed, numRuns, endOnFailure: true });
  const shown =
    failed &&
    JSON.stringify(counterexample)
      .replace(/(.{1,12}?)\1{20,}/g, "$1…")
      .slice(0, 300);
  console.log(
    failed ? `FAILED ${name}, seed ${seed}: ${errorInstance.message} ${shown}` : `ok ${name}: ${numRuns} inputs`,
  );
  if (failed) process.exitCode = 1;
}
