// `npm run script -- scripts/write-reference.ts` brings the reference pages in step with the code.
// It rewrites what stands between `<!-- generated: NAME -->` and `<!-- end -->`. A table's "Meaning" is written by hand
// in the page, and is kept for as long as the code has that row.
import { readFileSync, writeFileSync } from "node:fs";
import type { Command, Option } from "commander";
import { buildSchema, type GraphQLEnumType } from "graphql";
import { z } from "zod";
import { buildProgram } from "../src/api/cli/program.js";
import { FEATURES } from "../src/app.js";
import { EVENT_PAYLOADS } from "../src/core/events.js";
import { limits } from "../src/kernel/limits.js";
import { environmentSchema, fileSchema } from "../src/settings.js";

export const PAGES = ["commands", "settings", "errors", "automation"].map((name) => `docs/${name}.md`);

type Row = readonly string[];
type Shape = z.core.JSONSchema.JSONSchema;
/** Gives a block's text, from the text that it has now. */
type Block = (present: string) => string;

const code = (text: unknown): string => `\`${text}\``;
const line = (cells: Row): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (head: Row, rows: readonly Row[]): string =>
  [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");

function explained(head: Row, rows: readonly Row[]): Block {
  return (present) => {
    const written = present.split("\n").map((text) => text.slice(2, -2).split(" | "));
    const meanings = new Map(written.map((cells) => [cells[0], cells.at(-1)]));
    return table(
      [...head, "Meaning"],
      rows.map((row) => [...row, meanings.get(row[0]) ?? ""]),
    );
  };
}

const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
const leavesOf = (command: Command): Command[] =>
  command.commands.length === 0 ? [command] : command.commands.flatMap(leavesOf);

function optionLine({ flags, description, mandatory, argChoices, defaultValue }: Option): string {
  const notes = [
    description.replaceAll("*", "\\*"),
    argChoices?.map(code).join(" or "),
    defaultValue && `default ${code(defaultValue)}`,
    mandatory && "**required**",
  ];
  return `- ${code(flags)}: ${notes.filter(Boolean).join("; ")}`;
}

/** An option that means the same as in an earlier command is only named. */
function commandSections(): string {
  const explainedAbove = new Set<string>();
  function describe(command: Command): string {
    const again = command.options.filter((option) => explainedAbove.has(optionLine(option)));
    const lines = [
      ...command.registeredArguments.flatMap((one) =>
        one.description ? `- ${code(one.name())}: ${one.description}` : [],
      ),
      ...command.options.filter((option) => !again.includes(option)).map(optionLine),
      ...(again.length > 0 ? [`- As above: ${again.map(({ long }) => code(long)).join(", ")}`] : []),
    ];
    for (const option of command.options) explainedAbove.add(optionLine(option));
    const usage = `${nameOf(command)} ${command.usage().replace("[options]", "").trim()}`.trim();
    return `**${code(usage)}**: ${command.description()}.\n\n${lines.join("\n")}`.trim();
  }
  return buildProgram()
    .commands.flatMap((group) => [`## ${group.name()}`, ...leavesOf(group).map(describe)])
    .join("\n\n");
}

const shapeOf = (schema: z.ZodType): Shape => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
const fieldsOf = (shape: Shape): [string, Shape][] => Object.entries(shape.properties ?? {}) as [string, Shape][];

function allowedBy({ enum: choices, minimum, exclusiveMinimum, maximum }: Shape): string {
  if (choices) return choices.map(code).join(", ");
  if (minimum === undefined && exclusiveMinimum === undefined) return "";
  const least = minimum ?? `over ${exclusiveMinimum}`;
  return maximum === undefined || maximum === Number.MAX_SAFE_INTEGER ? `${least} or more` : `${least} to ${maximum}`;
}

function settings(shape: Shape, written: (value: unknown) => string = JSON.stringify): Block {
  const rows = fieldsOf(shape)
    .filter(([, field]) => !field.properties && !(field.items as Shape | undefined)?.properties)
    .map(([name, field]) => {
      const unset = shape.required?.includes(name) ? "required" : "";
      return [code(name), field.default === undefined ? unset : code(written(field.default)), allowedBy(field)];
    });
  return explained(["Setting", "Default", "Allowed"], rows);
}

function settingsBlocks(): Record<string, Block> {
  const file = shapeOf(fileSchema);
  const tables = fieldsOf(file).filter(([, field]) => field.properties);
  return {
    variables: settings(shapeOf(environmentSchema), String),
    "top level": settings(file),
    ...Object.fromEntries(tables.map(([name, shape]) => [`[${name}]`, settings(shape)])),
  };
}

function eventRows(): Row[] {
  const all: Record<string, z.ZodType> = Object.assign({}, EVENT_PAYLOADS, ...FEATURES.map(({ events }) => events));
  return Object.entries(all).map(([type, payload]) => [
    code(type),
    fieldsOf(shapeOf(payload))
      .map(([name]) => code(name))
      .join(", "),
  ]);
}

function refusalRows(): Row[] {
  const schema = buildSchema(readFileSync("schema.graphql", "utf8"), { assumeValid: true });
  return (schema.getType("IdentityErrorCode") as GraphQLEnumType).getValues().map(({ name }) => [code(name)]);
}

function limitRows(): Row[] {
  return Object.entries(limits).map(([name, value]) => [
    code(name),
    name.includes("Bytes") ? `${value / 2 ** 20} MB` : value.toLocaleString("en"),
  ]);
}

export const BLOCKS: Readonly<Record<string, Block>> = {
  commands: commandSections,
  ...settingsBlocks(),
  refusals: explained(["Code"], refusalRows()),
  events: explained(["Type", "Payload"], eventRows()),
  limits: explained(["Name", "Limit"], limitRows()),
};

export function upToDate(page: string): string {
  return page.replace(/<!-- generated: (.*?) -->\n(.*?)<!-- end -->/gs, (_, name: string, present: string) => {
    const block = BLOCKS[name];
    if (!block) throw new Error(`Nothing generates "${name}".`);
    return `<!-- generated: ${name} -->\n\n${block(present)}\n\n<!-- end -->`;
  });
}

if (process.argv[1] === import.meta.filename) {
  for (const page of PAGES) writeFileSync(page, upToDate(readFileSync(page, "utf8")));
}
