// The examples that no other test runs must at least be ones that the hub would accept.
import { readdirSync, readFileSync } from "node:fs";
import { buildSchema, parse, validate } from "graphql";
import { expect, it } from "vitest";
import { buildProgram } from "../../src/api/cli/program.js";

/** It has another subgraph's types, and tests of its own. */
const BEHIND_A_GATEWAY = "docs/federation.md";
const PAGES = ["README.md", ...readdirSync("docs").map((file) => `docs/${file}`)].filter((file) =>
  file.endsWith(".md"),
);

function blocksIn(pages, language) {
  const block = new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, "gms");
  return pages.flatMap((page) => [...readFileSync(page, "utf8").matchAll(block)].map(([, code]) => ({ page, code })));
}

/** The words of a command line that the program does not know. */
function unknownIn(words, command) {
  if (command.commands.length > 0) {
    const next = command.commands.find((one) => one.name() === words[0]);
    return next ? unknownIn(words.slice(1), next) : words.slice(0, 1);
  }
  const known = ["--help", ...command.options.map(({ long }) => long)];
  return words.filter((word) => word.startsWith("--") && !known.includes(word));
}

it("uses only commands and options that exist", () => {
  const program = buildProgram();
  const uses = blocksIn(PAGES, "sh").flatMap(({ page, code }) =>
    [...code.matchAll(/(?:^ *|\$\(|=\S* )identity-hub ([a-z][^#|>)\n]*)/gm)].map(([, line]) => ({ page, line })),
  );
  expect(uses.length).toBeGreaterThan(50);
  expect(uses.filter(({ line }) => unknownIn(line.trim().split(/ +/), program).length > 0)).toEqual([]);
});

it("has only queries that are valid against the schema", () => {
  const schema = buildSchema(readFileSync("schema.graphql", "utf8"), { assumeValid: true });
  const queries = blocksIn(
    PAGES.filter((page) => page !== BEHIND_A_GATEWAY),
    "graphql",
  );
  expect(queries.length).toBeGreaterThan(8);
  expect(
    queries.flatMap(({ page, code }) => validate(schema, parse(code)).map((error) => `${page}: ${error}`)),
  ).toEqual([]);
});
