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
  readonly [ENTERPRISE]?: { readonly department?: string; readonly manager?: { readonly value?: string } };
}

export function readValue<Value>(attribute: string, text: string | undefined, read: (text: string) => Value): Value {
  try {
    return read(withoutOuterMarks(text ?? ""));
  } catch (error) {
    throw error instanceof BadCell ? new Refusal("INVALID_INPUT", `${attribute}: ${error.message}`) : error;
  }
}

/** An address with no type stands in for a work address. A home address never does. */
function workEmail({ emails = [] }: User): string | undefined {
  const ofType = (type: string): typeof emails =>
    emails.filter((one) => one.value && (one.type ?? "").toLowerCase() === type);
  const candidates = ofType("work").length > 0 ? ofType("work") : ofType("");
  return (candidates.find((one) => one.primary) ?? candidates[0])?.value;
}

/** What a file would take for a blank, such as nan, is a name here. */
function readLogin(text: string): string | null {
  return readIdentifier(text) ?? normalOpaqueId(text);
}

export function rowOf(id: string, user: User): StaffRow {
  const familyName = readValue("name.familyName", user.name?.familyName, readName);
  const givenName = readValue("name.givenName", user.name?.givenName, readName);
  const parts = [familyName ?? [], givenName ?? []].flat();
  const joined = (parts.some(putsFamilyNameFirst) ? parts : parts.toReversed()).join(" ");
  const path = readValue("department", user[ENTERPRISE]?.department, readPath);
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
    manager: readValue("manager", user[ENTERPRISE]?.manager?.value, readIdentifier),
    left: user.active === false,
    posts: path.length > 0 ? [{ row: 1, path, code: null, title }] : [],
  };
}
