// The core can be read alone, and a feature is reached only through its index.ts.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { FEATURES } from "../../src/app.js";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).flatMap((file) =>
    /(?<!generated)\.(ts|sql)$/.test(file) ? join(folder, file) : [],
  );
const featureOf = (path) => /^src\/features\/([^/]+)\//.exec(path)?.[1];

const tables = FEATURES.flatMap((feature) => Object.keys(feature.tables));
/** A name of one word, such as source, is also an ordinary word, and counts only with its schema. */
const TABLE = new RegExp(
  tables.map((name) => `${name.includes("_") ? "" : "identity\\."}\\b${name}\\b`).join("|"),
  "g",
);

function reachesPastIndex(file, text) {
  return [...text.matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
    .map(([, path]) => join(dirname(file), path))
    .filter((path) => featureOf(path) && featureOf(path) !== featureOf(file) && !path.endsWith("/index.js"));
}

test("the core names no feature's table", () => {
  expect("select from identity.source, org_post".match(TABLE)).toHaveLength(2);
  for (const file of ["sql/core", "src/core", "src/db", "src/kernel"].flatMap(filesIn))
    expect([file, readFileSync(file, "utf8").match(TABLE)]).toEqual([file, null]);
});

test("a feature and a way in import only a feature's index.ts", () => {
  expect(reachesPastIndex("src/api/x.ts", 'import { a } from "../features/scim/users.js";')).toHaveLength(1);
  for (const file of ["src/features", "src/api"].flatMap(filesIn))
    expect([file, reachesPastIndex(file, readFileSync(file, "utf8"))]).toEqual([file, []]);
});

test("each file of sql/ outside the core is a feature's", () => {
  const names = readdirSync("sql").flatMap((file) => (file === "core" ? [] : file.replace(".sql", "")));
  expect(readdirSync("src/features")).toEqual(expect.arrayContaining(names));
});
