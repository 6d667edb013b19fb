// The scope identity:names. Its callers pass the gate only to look up by id and to find by name, and read of what they
// find only what is listed here.
import type { Feature } from "../feature.js";
import { type Caller, hasScope } from "./caller.js";

/** What a lookup by id needs. */
export const BY_ID = ["identity:read", "identity:names"] as const;

const NAMES_FIELDS: Readonly<Record<string, readonly string[]>> = {
  Person: [
    ...["id", "ids", "canonicalId", "canonical", "mergedInto", "records", "enrolled"],
    ...["status", "active", "displayName", "nameReading", "formerNames"],
  ],
  // A key is only repeated as it was asked.
  PersonHandle: ["channel", "externalId"],
  PersonAccount: ["service", "serviceUid"],
  // Reached only through a token's own person, whom any token reads.
  LineageEvent: ["id", "personId", "person", "type", "at", "payload"],
};

/** By type, the fields within the scope. Any other field of these types is closed. */
export function namesFields(features: readonly Feature[]): Record<string, string[]> {
  const open: Record<string, string[]> = {};
  for (const own of [NAMES_FIELDS, ...features.map((feature) => feature.namesFields ?? {})])
    for (const [type, fields] of Object.entries(own)) open[type] = [...(open[type] ?? []), ...fields];
  return open;
}

/** What is planned may not have been announced, even to the person whom it concerns. */
export function seesFuture(caller: Caller): boolean {
  return hasScope(caller, "identity:read");
}

export function readsNamesOnly(caller: Caller): boolean {
  return !hasScope(caller, "identity:read") && hasScope(caller, "identity:names");
}
