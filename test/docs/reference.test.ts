import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { BLOCKS, PAGES, upToDate } from "../../scripts/write-reference.js";

const read = (page) => readFileSync(page, "utf8");

it.each(PAGES)("has %s in step with the code", (page) => {
  expect(read(page), "Run `npm run script -- scripts/write-reference.ts`.").toBe(upToDate(read(page)));
});

it.each(PAGES)("gives a meaning in every row of %s", (page) => {
  expect(read(page).match(/^\| `.*\| +\|$/gm)).toBeNull();
});

it("has a place for everything that is generated, such as a new table of settings", () => {
  const placed = PAGES.flatMap((page) =>
    [...read(page).matchAll(/<!-- generated: (.*?) -->/g)].map(([, name]) => name),
  );
  expect(placed.sort()).toEqual(Object.keys(BLOCKS).sort());
});

it("corrects a value, keeps its meaning, drops a row that is gone and adds one that is new", () => {
  const stale = "<!-- generated: limits -->\n| `pageSize` | 1 | A page. |\n| `gone` | 2 | Old. |\n<!-- end -->";
  expect(upToDate(stale)).toContain("| `pageSize` | 500 | A page. |");
  expect(upToDate(stale)).toContain("| `queryDepth` | 15 |  |");
  expect(upToDate(stale)).not.toContain("gone");
});
