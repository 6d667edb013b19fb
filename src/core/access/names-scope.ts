// The scope identity:names. Its callers pass the gate only to look up by id and to find by name, and read of what they
// find only what is listed here.
import { type Caller, hasScope } from "./caller.js";

/** What a lookup by id needs. */
export const BY_ID = ["identity:read", "identity:names"] as const;

/** By type, the fields within the scope. Any other field of these types is closed. */
export const NAMES_FIELDS: Readonly<Record<string, readonly string[]>> = {
  Person: [
    ...["id", "ids", "canonicalId", "canonical", "mergedInto", "records", "enrolled"],
    ...["status", "active", "displayName", "nameReading", "formerNames", "posts", "manager"],
  ],
  OrgPost: ["id", "person", "unit", "title", "primary", "head", "from", "to"],
  OrgUnit: ["id", "code", "realmKey", "name", "parent", "ancestors", "children", "head", "from", "to"],
  // A key is only repeated as it was asked.
  PersonHandle: ["channel", "externalId"],
  PersonAccount: ["service", "serviceUid"],
  // Reached only through a token's own person, whom any token reads.
  LineageEvent: ["id", "personId", "person", "type", "at", "payload"],
};

/** What is planned may not have been announced, even to the person whom it concerns. */
export function seesFuture(caller: Caller): boolean {
  return hasScope(caller, "identity:read");
}

export function readsNamesOnly(caller: Caller): boolean {
  return !hasScope(caller, "identity:read") && hasScope(caller, "identity:names");
}
