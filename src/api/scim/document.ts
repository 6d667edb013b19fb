// Checks what a client sends. Values stay as they are, except where a client is known to send the wrong type.
import type { Document } from "../../features/scim/index.js";
import { limits } from "../../kernel/limits.js";
import { isLongerThan, withoutOuterMarks } from "../../kernel/text.js";
import { ScimError } from "./errors.js";
import { isName, isObject, type Json } from "./paths.js";
import { type Attribute, MEMBERS, type ResourceType, sameName, subAttribute } from "./schema.js";

const MAX_DEPTH = 6;
const MAX_BYTES = 64 * 1024;
const MAX_ITEMS = 250;

function invalid(message: string): ScimError {
  return new ScimError("invalidValue", message);
}

export function checkSize(value: unknown): void {
  if (Buffer.byteLength(JSON.stringify(value)) > MAX_BYTES)
    throw invalid(`Apart from members, a resource or a change to it is limited to ${MAX_BYTES / 1024} kB.`);
}

export function fewEnough<Item>(items: Item[]): Item[] {
  if (items.length > MAX_ITEMS) throw invalid(`A list or an object is limited to ${MAX_ITEMS} items.`);
  return items;
}

/** Also for Entra ID's "True" and "False". */
export function asBoolean(value: unknown): unknown {
  return typeof value === "string" && /^(true|false)$/i.test(value) ? sameName(value, "true") : value;
}

function checkObject(attribute: Attribute | undefined, object: Json, depth: number): Json | undefined {
  const checked = new Map<string, [string, unknown]>();
  for (const [name, given] of fewEnough(Object.entries(object))) {
    if (!isName(name))
      throw invalid("An attribute's name must begin with a letter, and hold only letters, digits, - and _.");
    const sub = subAttribute(attribute, name);
    // A password is dropped under any schema's name.
    if (sub?.mutability === "readOnly" || /(^|:)password$/i.test(name)) continue;
    if (checked.has(name.toLowerCase())) throw new ScimError("invalidSyntax", "An attribute is given twice.");
    checked.set(name.toLowerCase(), [sub?.name ?? name, checkValue(sub, given, depth + 1)]);
  }
  const entries = [...checked.values()].filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** One value, or one item of a list. */
export function checkItem(attribute: Attribute | undefined, given: unknown, depth = 0): unknown {
  if (given === null || given === undefined) return undefined;
  if (depth > MAX_DEPTH) throw invalid("The attributes are nested too deeply.");
  if (typeof given === "string" && (given.includes("\0") || !given.isWellFormed()))
    throw invalid("A value holds a NUL or a broken character.");
  if (!attribute)
    return isObject(given)
      ? checkObject(attribute, given, depth)
      : Array.isArray(given)
        ? checkValue(attribute, given, depth + 1)
        : given;
  const { name, type = "string" } = attribute;
  if (type === "complex") {
    // Entra ID sends a manager as a bare id.
    if (typeof given === "string" && subAttribute(attribute, "value"))
      return checkItem(attribute, { value: given || null }, depth);
    if (isObject(given)) return checkObject(attribute, given, depth);
    throw invalid(`${name} must be an object.`);
  }
  const value = type === "boolean" ? asBoolean(given) : given;
  if (typeof value === (type === "boolean" ? "boolean" : "string")) return value;
  throw invalid(`${name} must be ${type === "boolean" ? "true or false" : "a string"}.`);
}

/** Undefined for no value. An attribute that the schema lacks may hold anything. */
export function checkValue(attribute: Attribute | undefined, given: unknown, depth = 0): unknown {
  if (given === null || given === undefined) return undefined;
  const items = Array.isArray(given) ? given : [given];
  if (attribute?.multiValued ?? (!attribute && items === given))
    return (attribute === MEMBERS ? items : fewEnough(items))
      .map((item) => checkItem(attribute, item, depth))
      .filter((item) => item !== undefined);
  // Entra ID also sends a manager as a list of one.
  return checkItem(attribute, attribute?.type === "complex" && items.length === 1 ? items[0] : given, depth);
}

/** A whole resource, without its read-only attributes and its password. A group's members are set apart. */
export function checkResource(
  { root, schema, extensions, kind }: ResourceType,
  body: unknown,
): { document: Document; members: unknown } {
  if (!isObject(body)) throw new ScimError("invalidSyntax", "The body must be a JSON object.");
  const whole = checkObject(root, body, 0) ?? {};
  // Kept as unknown attributes, these would be taken and then mean nothing.
  const prefixes = [schema.id, ...extensions.map(({ id }) => `${id}:`)].map((prefix) => prefix.toLowerCase());
  if (Object.keys(whole).some((name) => prefixes.some((prefix) => name.toLowerCase().startsWith(prefix))))
    throw new ScimError(
      "invalidSyntax",
      "Core attributes stand at the top, and an extension's in an object under its URN.",
    );
  const { members, ...apart } = whole;
  const document = kind === "group" ? apart : whole;
  const nameAttribute = kind === "user" ? "userName" : "displayName";
  if (!withoutOuterMarks(String(document[nameAttribute] ?? ""))) throw invalid(`${nameAttribute} is required.`);
  // These are indexed as they were sent, with any blanks around them.
  const addresses = kind === "user" ? ((document.emails ?? []) as Json[]).map(({ value }) => value) : [];
  const keys = [document[nameAttribute], document.externalId, ...addresses];
  if (keys.some((text) => isLongerThan(String(text), limits.identifierLength)))
    throw invalid(`${nameAttribute}, externalId and each email are limited to ${limits.identifierLength} characters.`);
  checkSize(document);
  return { document, members };
}
