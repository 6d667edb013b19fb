import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

const PAGES = ["README.md", ...filesIn("docs").filter((file) => file.endsWith(".md"))];
const CODE = ["src", "console/src", "deploy", "scripts", "examples", "stress", "sql", "migrations", "playground"];

function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

const proseOf = (page) => readFileSync(page, "utf8").replace(/^ *```.*?^ *```/gms, "");

/** As GitHub makes them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

/** Those that stay in the repository, as paths from its root. */
function linksOf(page) {
  return [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, target]) => target)
    .filter((target) => !/^https?:/.test(target))
    .map((target) => (target.startsWith("#") ? page + target : join(dirname(page), target)));
}

function isBroken(link) {
  const [path, anchor] = link.split("#");
  return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
}

const brokenIn = (files, find) =>
  files.flatMap((file) =>
    find(file)
      .filter(isBroken)
      .map((link) => `${file}: ${link}`),
  );

it("has a file, and a heading, for every link", () => {
  expect(PAGES.flatMap(linksOf).length).toBeGreaterThan(100);
  expect(brokenIn(PAGES, linksOf)).toEqual([]);
});

it("has every page that the code names", () => {
  const files = CODE.flatMap(filesIn);
  const named = (file) => readFileSync(file, "utf8").match(/\bdocs\/[\w.-]+\.md(#[\w-]+)?/g) ?? [];
  expect(files.flatMap(named)).toContain("docs/privacy.md");
  expect(brokenIn(files, named)).toEqual([]);
});

it("has every file of the repository that a page names", () => {
  const path = /(?<=`)(src|test|scripts|examples|deploy|sql|bench)\/[\w./-]+\.(ts|js|json|csv|sql|yml)(?=`)/g;
  const named = (page) => proseOf(page).match(path) ?? [];
  expect(PAGES.flatMap(named)).toContain("examples/staff.csv");
  expect(brokenIn(PAGES, named)).toEqual([]);
});

it("lists every page in the README", () => {
  const listed = new Set(["README.md", ...linksOf("README.md")]);
  expect(PAGES.filter((page) => !listed.has(page))).toEqual([]);
});

it("gives the same commands in both languages of the roll-out guide", () => {
  const codeOf = (page) =>
    readFileSync(page, "utf8")
      .match(/^```.*?^```/gms)
      .map((block) => block.replace(/ +# .*/g, ""));
  expect(codeOf("docs/rollout.ja.md")).toEqual(codeOf("docs/rollout.md"));
});
