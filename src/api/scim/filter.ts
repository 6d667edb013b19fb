// Filters, for lists and in PATCH paths. The library parses them; its own evaluator knows nothing of case.
import { type Compare, type Filter, parse } from "scim2-parse-filter";
import { foldCase, type Key } from "../../features/scim/index.js";
import { asBoolean } from "./document.js";
import { ScimError } from "./errors.js";
import { attributeAt, isObject, type Path, parsePath, pathBelow, valueIn, valuesAt } from "./paths.js";
import { type Attribute, type ResourceType, subAttribute } from "./schema.js";

type Literal = Compare["compValue"];

/** A filter whose paths are resolved. `some` holds where one item of a list passes its condition. */
export type Condition =
  | { readonly op: "and" | "or"; readonly of: readonly Condition[] }
  | { readonly op: "not"; readonly of: readonly [Condition] }
  | { readonly op: "some"; readonly path: Path; readonly where: Condition }
  | {
      readonly op: Compare["op"] | "pr";
      readonly path: Path;
      readonly value: Literal;
      readonly attribute: Attribute | undefined;
    };

const MAX_LENGTH = 2_000;
/** Also one that is never closed, on which the library would take exponential time. */
const STRING = /"(?:[^"\\]|\\.)*"?/g;
const TEST_AFTER_BRACKET = /\[([^[\]]*)\]\.([\w-]+\s+(?:pr\b|\w\w\s+[^\s()[\]]+))/gi;
const MALFORMED = "The filter is malformed.";

/** Without `type`, the filter stands in brackets, and its paths lie below `parent`. */
function parseCondition(text: string, parent: Attribute | undefined, type?: ResourceType): Condition {
  if (text.length > MAX_LENGTH)
    throw new ScimError("invalidFilter", `A filter is limited to ${MAX_LENGTH} characters.`);
  const strings: string[] = [];
  function resolve(filter: Filter, above: Attribute | undefined, top?: ResourceType): Condition {
    if (filter.op === "and" || filter.op === "or")
      return { op: filter.op, of: filter.filters.map((one) => resolve(one, above, top)) };
    if (filter.op === "not") return { op: "not", of: [resolve(filter.filter, above, top)] };
    const given = "attrPath" in filter && (top ? parsePath(top, filter.attrPath) : pathBelow(above, filter.attrPath));
    if (!given) throw new Error(MALFORMED);
    const named = attributeAt(above, given);
    if (filter.op === "[]") return { op: "some", path: given, where: resolve(filter.valFilter, named) };
    if (!("compValue" in filter)) return { op: "pr", path: given, value: null, attribute: named };
    // `manager eq "x"` compares the manager's value.
    const inner = subAttribute(named, "value");
    const [path, attribute] = inner ? [[...given, "value"], inner] : [given, named];
    const literal =
      typeof filter.compValue === "string" ? (strings[Number(filter.compValue)] as string) : filter.compValue;
    const value = attribute?.type === "boolean" ? (asBoolean(literal) as Literal) : literal;
    if (!["eq", "ne"].includes(filter.op) && (value === null || typeof value === "boolean")) throw new Error(MALFORMED);
    return { op: filter.op, path, value, attribute };
  }
  try {
    // The library decodes no escapes, so it gets each string's number. It would also test `a[b].c eq d` on any two items.
    const masked = text.replace(STRING, (literal) => `"${strings.push(JSON.parse(literal)) - 1}"`);
    return resolve(parse(masked.replace(TEST_AFTER_BRACKET, "[($1) and $2]")), parent, type);
  } catch {
    throw new ScimError("invalidFilter", MALFORMED);
  }
}

export function parseFilter(type: ResourceType, text: string): Condition {
  return parseCondition(text, type.root, type);
}

export function parseItemFilter(list: Attribute | undefined, text: string): Condition {
  return parseCondition(text, list);
}

function comparable(attribute: Attribute | undefined, value: unknown): unknown {
  if (typeof value !== "string" || attribute?.caseExact) return value;
  return attribute?.type === "dateTime" ? Date.parse(value) : foldCase(value);
}

function compare(op: Compare["op"], held: unknown, wanted: unknown): boolean {
  if (op === "eq") return held === wanted;
  if (typeof held !== typeof wanted) return false;
  const [a, b] = [held, wanted] as [string, string];
  if (op === "co" || op === "sw" || op === "ew")
    return typeof a === "string" && a[({ co: "includes", sw: "startsWith", ew: "endsWith" } as const)[op]](b);
  return op === "gt" ? a > b : op === "ge" ? a >= b : op === "lt" ? a < b : a <= b;
}

export function holds(condition: Condition, object: unknown): boolean {
  if ("of" in condition) {
    const passes = (one: Condition): boolean => holds(one, object);
    return condition.op === "and" ? condition.of.every(passes) : condition.of.some(passes) === (condition.op === "or");
  }
  const values = valuesAt(object, condition.path);
  if (condition.op === "some") return values.some((item) => holds(condition.where, item));
  const { op, attribute, value } = condition;
  if (op === "ne") return !holds({ ...condition, op: "eq" }, object);
  if (op === "pr" || value === null) return values.some((held) => held !== "") === (op === "pr");
  const wanted = comparable(attribute, value);
  return values.some((held) =>
    compare(op, comparable(attribute, isObject(held) ? valueIn(held, "value") : held), wanted),
  );
}

/** The `eq` tests that every match passes, each with its whole path. */
export function equalities(condition: Condition, above: Path = []): (readonly [Path, Literal])[] {
  if (condition.op === "and") return condition.of.flatMap((one) => equalities(one, above));
  if (condition.op === "some") return equalities(condition.where, [...above, ...condition.path]);
  return condition.op === "eq" ? [[[...above, ...condition.path], condition.value]] : [];
}

export function testCount(condition: Condition): number {
  if ("of" in condition) return condition.of.reduce((sum, one) => sum + testCount(one), 0);
  return condition.op === "some" ? testCount(condition.where) : 1;
}

export function reads(condition: Condition, name: string): boolean {
  return "of" in condition ? condition.of.some((one) => reads(one, name)) : condition.path[0] === name;
}

const KEYS: Readonly<Record<ResourceType["kind"], Readonly<Record<string, Key["of"]>>>> = {
  user: { id: "id", userName: "name", externalId: "externalId", "emails.value": "address" },
  group: { id: "id", displayName: "name", externalId: "externalId" },
};

/** A value that every match has, and that an index finds. */
export function keyOf({ kind }: ResourceType, condition: Condition): Key | undefined {
  const tests = new Map(equalities(condition).map(([path, value]) => [path.join("."), value]));
  return Object.entries(KEYS[kind]).flatMap(([path, of]) => {
    const value = tests.get(path);
    return typeof value === "string" ? { of, value } : [];
  })[0];
}
