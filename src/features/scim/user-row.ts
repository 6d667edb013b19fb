// What a SCIM user says, as a row of its source.
import { Refusal } from "../../kernel/errors.js";
import { normalOpaqueId } from "../../kernel/identifier.js";
import { putsFamilyNameFirst } from "../../kernel/name-parts.js";
import { withoutOuterMarks } from "../../kernel/text.js";
import { BadCell, readEmail, readIdentifier, readName, readPath, type StaffRow } from "../import/index.js";
import type { Document } from "./store.js";

export const ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";

/** The attributes that mean something to the hub. */
export interface User extends Document {
  readonly userName: string;
  readonly externalId?: string;
  readonly active?: boolean;
  readonly displayName?: string;
  readonly name?: Readonly<Partial<Record<"formatted" | "familyName" | "givenName", string>>>;
  readonly title?: string;
  readonly emails?: readonly { readonly value?: string; readonly type?: string; readonly primary?: boolean }[];
}

export function readValue<Value>(attribute: string, text: string | undefined, read: (text: string) => Value): Value {
  try {
    return read(withoutOuterMarks(text ?? ""));
  } catch (error) {
    throw error instanceof BadCell ? new Refusal("INVALID_INPUT", `${attribute}: ${error.message}`) : error;
  }
}

/** A work address, or else one of no other kind than `other`. A home address never stands in. */
function workEmail({ emails = [] }: User): string | undefined {
  const candidates = [/^(work|business|office)$/i, /^$/, /^(?!home|personal|private)/i]
    .map((kind) => emails.filter((one) => one.value && kind.test(one.type ?? "")))
    .find((some) => some.length > 0);
  return (candidates?.find((one) => one.primary) ?? candidates?.[0])?.value;
}

/** An attribute of the enterprise extension, under whichever of its URNs a client uses, or under none. */
function enterprise(user: User, name: string): string | undefined {
  const valueIn = (object: unknown, key: RegExp): unknown =>
    Object.entries(Object(object)).find(([one]) => key.test(one))?.[1];
  const holders = [
    user[ENTERPRISE],
    ...Object.keys(user).flatMap((key) => (/^urn:.*:enterprise:/i.test(key) ? user[key] : [])),
    user,
  ];
  const value = holders.map((holder) => valueIn(holder, new RegExp(`^${name}$`, "i"))).find((one) => one != null);
  const text = typeof value === "object" ? valueIn(value, /^(value|managerId)$/i) : value;
  return text == null ? undefined : String(text);
}

/** By key, the SCIM attribute that each is kept from. */
const ATTRIBUTES = { cost_centre: "costCenter", company: "organization", division: "division", employment: "userType" };

/** What bears on the person and cannot be used, by the codes of notes.ts. */
export function unusedIn(user: User): string[] {
  const hasNoUnit = !enterprise(user, "department")?.trim();
  return [
    user.emails?.some(({ value }) => value) && !workEmail(user) && "HOME_EMAIL",
    user.title?.trim() && hasNoUnit && "TITLE_WITHOUT_UNIT",
  ].flatMap((code) => code || []);
}

/** A PATCH of one form of a name leaves the others as they were, so they follow it where they spelt it out. */
export function withNamesInStep(before: User, user: User): User {
  const [was, is] = [before.name ?? {}, user.name ?? {}];
  const follow = (whole: string | undefined, parts: readonly (keyof typeof is)[]): string | undefined =>
    parts.reduce(
      (text, part) => (was[part] && is[part] ? text?.replace(was[part], () => is[part] ?? "") : text),
      whole,
    );
  const formatted = is.formatted === was.formatted ? follow(is.formatted, ["familyName", "givenName"]) : is.formatted;
  const parts =
    user.displayName === was.formatted && is.formatted !== was.formatted
      ? ["formatted" as const]
      : (["familyName", "givenName"] as const);
  const displayName = user.displayName === before.displayName ? follow(user.displayName, parts) : user.displayName;
  return { ...user, ...(displayName && { displayName }), ...(formatted && { name: { ...is, formatted } }) };
}

/** What a file would take for a blank, such as nan, is a name here. */
function readLogin(text: string): string | null {
  return readIdentifier(text) ?? normalOpaqueId(text);
}

export function rowOf(id: string, user: User, hasSlashes = true): StaffRow {
  const familyName = readValue("name.familyName", user.name?.familyName, readName);
  const givenName = readValue("name.givenName", user.name?.givenName, readName);
  const parts = [familyName ?? [], givenName ?? []].flat();
  const joined = (parts.some(putsFamilyNameFirst) ? parts : parts.toReversed()).join(" ");
  const path = readValue("department", enterprise(user, "department"), (text) => readPath(text, hasSlashes));
  const title = readValue("title", user.title, readName);
  return {
    row: 1,
    id,
    name:
      readValue("displayName", user.displayName, readName) ??
      readValue("name", user.name?.formatted?.trim() || joined, readName),
    familyName,
    givenName,
    email: readValue("emails", workEmail(user), readEmail),
    login: readValue("userName", user.userName, readLogin),
    manager: readValue("manager", enterprise(user, "manager"), readIdentifier),
    attributes: Object.fromEntries(
      Object.entries(ATTRIBUTES).map(([key, name]) => [key, readValue(name, enterprise(user, name), readName)]),
    ),
    left: user.active === false,
    posts: path.length > 0 ? [{ row: 1, path, code: null, title }] : [],
  };
}
