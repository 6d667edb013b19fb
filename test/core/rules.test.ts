import { expect, test } from "vitest";
import { outranks, statusAfterMerge } from "../../src/core/rules/merging.js";
import { filledNames } from "../../src/core/rules/names.js";
import { promoted } from "../../src/core/rules/promotion.js";
import { isTrusted } from "../../src/core/rules/trust.js";

const bondKinds = ["linked", "verified", "internal"].map((code, strength) => ({ code, strength }));
const registry = { bondKinds };
const names = ([displayName, nameReading]) => ({ displayName, nameReading });

test.each([
  ["internal", "internal", true],
  ["internal", "external", true],
  ["external", "external", true],
  ["external", "internal", false],
])("a link written with %s clearance is trusted in the %s zone: %s", (clearance, zone, trusted) => {
  expect(isTrusted({ clearance }, zone)).toBe(trusted);
});

test.each([
  ["fill a gap", [null, null], ["葵", "あおい"], {}, ["葵", "あおい"]],
  ["leave a name, and take no reading of another", ["蓮", null], ["葵", "あおい"], {}, ["蓮", null]],
  [
    "give a reading to the same name, however spaced",
    ["髙木 葵", null],
    ["髙木　葵", "あおい"],
    {},
    ["髙木 葵", "あおい"],
  ],
  ["replace what they are told to", ["蓮", "れん"], ["葵", "あおい"], { displayName: true }, ["葵", "れん"]],
  ["leave a gap that they are told to", [null, null], ["葵", null], { displayName: false }, [null, null]],
  ["never clear anything", ["蓮", "れん"], [null, null], { displayName: true, nameReading: true }, ["蓮", "れん"]],
])("offered names %s", (_, held, offered, replaces, result) => {
  expect(filledNames(names(held), names(offered), replaces)).toEqual(names(result));
});

test.each([
  ["external", "linked", "internal", 2, { realmKey: "new", bondCode: "internal" }],
  ["external", "verified", "external", 0, { realmKey: "new", bondCode: "verified" }],
  ["internal", "linked", "external", 1, { realmKey: "old", bondCode: "verified" }],
])("promoting someone %s and %s to an %s realm", (zone, bondCode, to, bond, result) => {
  const place = { realm: { key: "new", zone: to }, bond: bondKinds[bond] };
  expect(promoted({ zone, realmKey: "old", bondCode }, place, registry)).toEqual(result);
});

test("the canonical is the internal record, else the stronger bond, else the older, else the lower id", () => {
  const best = { zone: "external", bondCode: "verified", createdAt: 1, id: "a" };
  const ranked = [
    { ...best, zone: "internal", bondCode: "linked", createdAt: 9 },
    best,
    { ...best, id: "b" },
    { ...best, id: "0", createdAt: 2 },
    { ...best, bondCode: "linked", createdAt: 0 },
  ];
  for (const [place, one] of ranked.entries()) {
    expect(ranked.map((other) => outranks(one, other, registry))).toEqual(ranked.map((_, at) => place < at));
  }
});

test("a merge keeps a block, and does not choose between active and inactive", () => {
  const after = (statuses, named) =>
    statusAfterMerge(
      statuses.map((status) => ({ id: status, status })),
      named,
    );
  expect([
    after(["active", "blocked"]),
    after(["inactive", "inactive"]),
    after(["active", "inactive"], "active"),
  ]).toEqual(["blocked", "inactive", "active"]);
  expect(() => after(["active", "blocked"], "active")).toThrow("cannot lift a block");
  expect(() => after(["active", "inactive"])).toThrow("Name the status");
});
