// PATCH, by RFC 7644 section 3.5.2 and as Entra ID and Okta send it.
import { isDeepStrictEqual } from "node:util";
import type { Document } from "../../features/scim/index.js";
import { checkItem, checkResource, checkSize, checkValue, fewEnough } from "./document.js";
import { ScimError } from "./errors.js";
import { type Condition, equalities, holds, parseItemFilter, testCount } from "./filter.js";
import { attributeAt, isObject, isUrn, type Json, keyIn, type Path, parsePath, pathBelow, valueIn } from "./paths.js";
import { type Attribute, type ResourceType, sameName, subAttribute } from "./schema.js";

/** One change at one path. With `where`, it is to the items of that list which pass, or to their attribute `sub`. */
export interface Step {
  readonly op: "add" | "replace" | "remove";
  readonly path: Path;
  readonly where?: Condition;
  readonly sub?: string;
  readonly value: unknown;
}

const MAX_STEPS = 1_000;
const FILTERED = /^([^[]*)\[(.*)\](?:\.([^.\]]*))?$/s;

function parseTarget(type: ResourceType, text: string): Pick<Step, "path" | "where" | "sub"> {
  const [, listed = text, filter, after] = FILTERED.exec(text) ?? [];
  const path = parsePath(type, listed);
  const attribute = attributeAt(type.root, path ?? []);
  const below = after === undefined ? [] : pathBelow(attribute, after);
  if (!path || !below || (filter !== undefined && attribute && attribute.type !== "complex"))
    throw new ScimError("invalidPath", "A path is malformed.");
  return { path, where: filter === undefined ? undefined : parseItemFilter(attribute, filter), sub: below[0] };
}

function stepsOf(type: ResourceType, operation: unknown): Step[] {
  const [given, path, value] = ["op", "path", "value"].map((name) => valueIn(operation, name));
  const op = (["add", "replace", "remove"] as const).find((one) => typeof given === "string" && sameName(one, given));
  if (!op) throw new ScimError("invalidSyntax", "op must be add, replace or remove.");
  if (op !== "remove" && value === undefined) throw new ScimError("invalidValue", `${op} needs a value.`);
  const isReadOnly = ({ path: [name = ""] }: Pick<Step, "path">): boolean =>
    subAttribute(type.root, name)?.mutability === "readOnly";
  if (path !== undefined && path !== null && path !== "") {
    if (typeof path !== "string") throw new ScimError("invalidPath", "A path must be a string.");
    const target = parseTarget(type, path);
    if (isReadOnly(target)) throw new ScimError("mutability", `${target.path[0]} is read-only.`);
    return [{ op, value, ...target }];
  }
  if (op === "remove") throw new ScimError("noTarget", "remove needs a path.");
  if (!isObject(value)) throw new ScimError("invalidValue", "Without a path, the value must be an object.");
  // Entra ID's keys are themselves paths, and Okta repeats the id. A URN that holds an object is a whole extension.
  return Object.entries(value).flatMap(([key, one]) => {
    const isExtension = isUrn(key) && isObject(one) && !attributeAt(type.root, parsePath(type, key) ?? [key]);
    const target = isExtension ? { path: [key] } : parseTarget(type, key);
    return isReadOnly(target) ? [] : { op, value: one, ...target };
  });
}

export function parsePatch(type: ResourceType, body: unknown): Step[] {
  const operations = valueIn(body, "Operations");
  if (!Array.isArray(operations) || operations.length === 0)
    throw new ScimError("invalidSyntax", "A PATCH needs a list of Operations.");
  const steps = operations.flatMap((operation) => stepsOf(type, operation));
  if (steps.length > MAX_STEPS) throw new ScimError("invalidValue", `A PATCH is limited to ${MAX_STEPS} operations.`);
  return steps;
}

/** Only one item of a list is primary. */
function withOnePrimary(items: readonly unknown[], changed: readonly unknown[]): unknown[] {
  const primary = changed.findLast((item) => valueIn(item, "primary") === true);
  return items.map((item) =>
    primary && item !== primary && isObject(item) && item.primary === true ? { ...item, primary: false } : item,
  );
}

function listOf(value: unknown): unknown[] {
  return fewEnough([value ?? []].flat());
}

/** An object with the value at `path` changed. Anything on the way that is missing is made. */
function changedAt(
  object: unknown,
  parent: Attribute | undefined,
  [name = "", ...rest]: Path,
  change: (held: unknown, attribute: Attribute | undefined) => unknown,
): Json {
  const [copy, attribute] = [isObject(object) ? { ...object } : {}, subAttribute(parent, name)];
  fewEnough(Object.keys(copy));
  const held = valueIn(copy, name);
  const below = (item: unknown): Json => changedAt(item, attribute, rest, change);
  const value =
    rest.length === 0
      ? change(held, attribute)
      : Array.isArray(held) && held.length > 0
        ? held.map(below)
        : below(held);
  return { ...copy, [keyIn(copy, attribute?.name ?? name)]: value };
}

/** The attributes that an object leaves out stay. A manager is one reference, and is replaced whole. */
function merged(held: unknown, attribute: Attribute | undefined, op: Step["op"], value: Json): unknown {
  return Object.keys(value).reduce<unknown>(
    (object, name) => changedAt(object, attribute, [name], (old, sub) => changedValue(old, sub, op, value[name])),
    attribute?.name === "manager" ? undefined : held,
  );
}

function changedValue(held: unknown, attribute: Attribute | undefined, op: Step["op"], given: unknown): unknown {
  const isList = attribute ? attribute.multiValued : Array.isArray(held);
  if (op === "remove" && (!isList || given === undefined || given === null)) return undefined;
  const value = checkValue(attribute, given);
  if (!isList) return isObject(given) ? merged(held, attribute, op, given) : value;
  if (op === "replace") return value;
  const [items, listed] = [listOf(held), listOf(value)];
  if (op === "remove") {
    const identity = (item: unknown): unknown => valueIn(item, "value") ?? item;
    return items.filter((item) => !listed.some((one) => isDeepStrictEqual(identity(one), identity(item))));
  }
  const added = listed.filter((one) => !items.some((item) => isDeepStrictEqual(one, item)));
  return withOnePrimary([...items, ...added], added);
}

function changedItems(held: unknown, list: Attribute | undefined, { op, sub, value }: Step, where: Condition): unknown {
  const items = listOf(held);
  const passing = items.filter((item) => holds(where, item));
  if (op === "remove" && sub === undefined)
    return items.length > passing.length ? items.filter((item) => !passing.includes(item)) : undefined;
  if (passing.length === 0) {
    if (op === "remove" || value === null) return held;
    // Entra ID expects emails[type eq "work"].value to make the item that is missing.
    const made = Object.fromEntries(equalities(where).map(([path, literal]) => [path.join("."), literal]));
    if (!holds(where, made) || (sub === undefined && op === "replace"))
      throw new ScimError("noTarget", "No item matches the path's filter.");
    items.push(made);
    passing.push(made);
  }
  function change(item: unknown): unknown {
    if (sub !== undefined)
      return changedAt(item, list, [sub], (old, attribute) => changedValue(old, attribute, op, value));
    const checked = checkItem(list, value);
    return op === "add" && isObject(checked) ? merged(item, list, op, checked) : checked;
  }
  const changed = new Map(passing.map((item) => [item, change(item)]));
  return withOnePrimary(
    items.map((item) => (changed.has(item) ? changed.get(item) : item)),
    [...changed.values()],
  );
}

/** Applies the steps in order, to a copy. */
export function applyPatch(type: ResourceType, document: Document, steps: readonly Step[]): Document {
  checkSize(steps.map(({ value }) => checkValue(undefined, value)));
  if (steps.reduce((sum, { where }) => sum + (where ? testCount(where) : 0), 0) > MAX_STEPS)
    throw new ScimError("invalidFilter", `The filters of a PATCH are limited to ${MAX_STEPS} tests together.`);
  let patched: Json = document;
  for (const step of steps) {
    patched = changedAt(patched, type.root, step.path, (held, attribute) =>
      step.where ? changedItems(held, attribute, step, step.where) : changedValue(held, attribute, step.op, step.value),
    );
    // One step can copy its value into every item of a list, and the next would have to search them all.
    checkSize(patched);
  }
  return checkResource(type, patched).document;
}
