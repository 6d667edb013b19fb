import type { DataSourceObjectResponse } from "@notionhq/client";
import type { Problem } from "../../core/ports/provider.js";
import { familyOf, normalNamespace } from "../../kernel/identifier.js";
import { LEFT, STATUS_NAMES, wordKey } from "../../kernel/status-words.js";
import { foldWidth } from "../../kernel/width.js";
import type { FieldMap } from "./settings.js";

export type Column = DataSourceObjectResponse["properties"][string];

/** A data source, and those of its columns that are read. */
export interface Table {
  readonly id: string;
  readonly columns: readonly Column[];
}

/** The field map, matched with the live schema. */
export interface Layout extends Table {
  readonly name: Column | null;
  readonly roles: Column | null;
  readonly projects: Column | null;
  readonly status: Column | null;
  readonly leftValues: ReadonlySet<string>;
  readonly channels: readonly { readonly channel: string; readonly column: Column }[];
}

/** A `fatal` one would make answers wrong, so nothing is answered until it is put right. */
export interface Finding extends Problem {
  readonly fatal: boolean;
}

const DEFAULT_CHANNELS = { discord: "Discord ID", line: "Line ID", telegram: "Telegram ID", email: "Email" };
const TEXT = ["title", "rich_text", "email", "phone_number", "url"];
// No formula or rollup: over a relation they see 25 references only, and they change without an edit of the row.
const LIST = ["multi_select", "select", "rich_text"];
const STATUS = ["select", "status", "multi_select", "checkbox", "rich_text", "formula"];
export const PROJECT_ID = ["title", "rich_text", "select", "number", "unique_id", "url"];
/** A number column rounds these channels' ids, drops their leading zero, or cannot hold them. */
const NEVER_NUMBERS = new Set(["discord", "google", "line", "email", "phone", "whatsapp"]);

/** For column names and statuses, which people retype in another case or width. */
export function loosely(text: string): string {
  return foldWidth(text).trim().toLowerCase();
}

export function optionsOf(column: Column): string[] | null {
  if (column.type === "select") return column.select.options.map(({ name }) => name);
  if (column.type === "multi_select") return column.multi_select.options.map(({ name }) => name);
  return column.type === "status" ? column.status.options.map(({ name }) => name) : null;
}

export function finding(setting: string, what: string, fix: string, fatal: boolean): Finding {
  return { where: `notion.field_map.${setting}`, what, fix, fatal };
}

/** Finds one source's columns, and notes what is wrong with them. */
export class ColumnFinder {
  private readonly columns: Column[];

  constructor(
    source: DataSourceObjectResponse,
    private readonly findings: Finding[],
  ) {
    this.columns = Object.values(source.properties);
  }

  get title(): Column | null {
    return this.columns.find(({ type }) => type === "title") ?? null;
  }

  find(setting: string, name: string, types: readonly string[], required: boolean): Column | null {
    const alike = this.columns.filter((column) => loosely(column.name) === loosely(name));
    const column = alike.length === 1 ? alike[0] : alike.find((candidate) => candidate.name === name);
    if (column && types.includes(column.type)) return column;
    if (column) {
      const harm = column.type === "number" ? ", which rounds long ids and drops leading zeros" : "";
      const fix = `Use a column of type ${types.join(", ")}${harm && ", and enter the values again"}.`;
      this.findings.push(finding(setting, `The column "${name}" is of type ${column.type}${harm}.`, fix, true));
    } else {
      const usable = this.columns.filter(({ type }) => types.includes(type)).map((other) => `"${other.name}"`);
      const hint = types.includes("relation") ? " A relation shows only once its database is shared too." : "";
      const fix = `Add the column, or name another (${usable.join(", ") || "none is of a usable type"}).${hint}`;
      this.findings.push(finding(setting, `The database has no column "${name}".`, fix, required));
    }
    return null;
  }
}

function statusFindings(status: Column, leftValues: readonly string[]): Finding[] {
  const checkbox = status.type === "checkbox";
  const options = checkbox ? ["true", "false"] : optionsOf(status);
  if (options === null) return [];
  const offered = options.map((name) => `"${name}"`).join(", ") || "it has none yet";
  const fix = `${checkbox ? "List" : "Add the option in Notion, or list"} the values that mean someone has left (${offered}).`;
  const missing = leftValues.filter((value) => !options.map(loosely).includes(loosely(value)));
  // Where none of them is among the options, one may have been renamed, and every leaver would be active again.
  const fatal = checkbox || (options.length > 0 && missing.length === leftValues.length);
  return missing.map((value) =>
    finding("left_values", `The column "${status.name}" has no value "${value}".`, fix, fatal),
  );
}

/** Where the field map names no status: a column with a usual name for one, and those of its options that say "left". */
function usualStatus({ properties }: DataSourceObjectResponse): [Column | null, string[]] {
  for (const column of Object.values(properties)) {
    const leftValues = optionsOf(column)?.filter((option) => LEFT.test(wordKey(option))) ?? [];
    if (STATUS_NAMES.includes(wordKey(column.name)) && leftValues.length > 0) return [column, leftValues];
  }
  return [null, []];
}

export function layoutOf(source: DataSourceObjectResponse, map: FieldMap, findings: Finding[]): Layout {
  const finder = new ColumnFinder(source, findings);
  const name = map.name ? finder.find("name", map.name, [...TEXT, "formula"], true) : finder.title;
  const roles = finder.find("roles", map.roles ?? "Roles", LIST, map.roles !== undefined);
  const projects = map.project_id_property
    ? finder.find("projects", map.projects ?? "Projects", ["relation"], true)
    : finder.find("projects", map.projects ?? "Projects", [...LIST, "relation"], map.projects !== undefined);
  const [status, leftValues] = map.status
    ? [finder.find("status", map.status, STATUS, true), map.left_values ?? ["Left"]]
    : usualStatus(source);
  if (status) findings.push(...statusFindings(status, leftValues));
  const channels = Object.entries(map.channel_props ?? DEFAULT_CHANNELS).flatMap(([key, columnName]) => {
    const channel = normalNamespace(key) ?? key;
    const types = NEVER_NUMBERS.has(familyOf(channel)) ? TEXT : [...TEXT, "number"];
    const column = finder.find(`channel_props.${key}`, columnName, types, map.channel_props !== undefined);
    return column ? [{ channel, column }] : [];
  });
  if (channels.length === 0 && !map.channel_props) {
    findings.push(finding("channel_props", "No column holds handles.", "Name each channel's column.", true));
  }
  const used = [name, roles, projects, status, ...channels.map(({ column }) => column)];
  const columns = [...new Set(used)].filter((column) => column !== null);
  return {
    id: source.id,
    columns,
    name,
    roles,
    projects,
    status,
    channels,
    leftValues: new Set(leftValues.map(loosely)),
  };
}
