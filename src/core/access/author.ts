// Who made something that takes effect later, such as a scheduled change or an invitation, and whether they still may.
import type { Hub } from "../hub.js";
import type { Caller } from "./caller.js";

/** A token's `actor` is the opaque id of its subject. */
export type Author = Pick<Caller, "actor" | "keyId" | "scopes" | "clearance" | "realmKeys" | "realmZones">;

/** As JSON: all of an `Author` but its actor. */
export function rightsOf({ keyId, scopes, clearance, realmKeys, realmZones }: Caller): string {
  return JSON.stringify({ keyId, scopes, clearance, realmKeys, realmZones });
}

/** SQL for the `Author` to store, in the transaction of a write. `rights` is the parameter that holds `rightsOf`. */
export function newAuthor(rights: string): string {
  return `(select ${rights}::jsonb || jsonb_build_object('actor', identity.writer('actor')))`;
}

/** The last two arguments of the functions in sql/core/5-rights.sql. */
export function tokenNamespaces({ settings: { oidc } }: Pick<Hub, "settings">): (string | null)[] {
  return [oidc?.service ?? null, oidc?.provider ?? null];
}
