import { LRUCache } from "lru-cache";
import type { Instant, Zone } from "../model.js";

export const SCOPES = [
  "identity:read",
  "identity:list",
  "identity:register",
  "identity:write",
  "identity:merge",
  "identity:admin",
  "identity:bind",
  "identity:audit",
  "identity:names",
  "identity:provision",
] as const;
export type Scope = (typeof SCOPES)[number];

/** These reach past any realm, so a confined credential cannot have them. */
export const UNCONFINED_SCOPES: readonly Scope[] = ["identity:admin", "identity:audit", "identity:provision"];

/** All that decides what a caller may see. */
export interface Sight {
  readonly clearance: Zone;
  /** The realms that it is confined to, if it is. */
  readonly realmKeys?: readonly string[] | undefined;
}

export interface Caller extends Sight {
  /** Tells credentials apart, for idempotency keys. */
  readonly credentialId: string;
  /** What lineage records as the actor. */
  readonly actor: string;
  /** The subject, where the credential is a token. */
  readonly subject?: string;
  /** A record of the person behind a token that has scopes, if they are in the hub. */
  readonly personId?: string | undefined;
  /** The id of the stored key, where the credential is one. */
  readonly keyId?: string | undefined;
  /** The subject for whom a key says that it acts. It grants nothing. */
  readonly actingUser?: string;
  readonly scopes: readonly Scope[];
  /** The zones of its realms, if it is confined. */
  readonly realmZones?: readonly Zone[];
  /** The only services whose accounts it may bind, if it is limited. */
  readonly services?: readonly string[] | undefined;
  /** The only source that it may provision, if it is limited. */
  readonly source?: string | undefined;
  readonly logsReads?: boolean;
  readonly expiresAt?: Instant | null;
}

/** Callers who see the same share what is made, such as a batch. Tokens may bring any mix of realms, so only so many are kept. */
export function oncePerSight<Made extends object>(make: (sight: Sight) => Made): (sight: Sight) => Made {
  const unconfined = { internal: make({ clearance: "internal" }), external: make({ clearance: "external" }) };
  const confined = new LRUCache<string, Made>({ max: 1_000 });
  return ({ clearance, realmKeys }) => {
    if (!realmKeys) return unconfined[clearance];
    const key = `${clearance} ${realmKeys}`;
    if (!confined.has(key)) confined.set(key, make({ clearance, realmKeys }));
    return confined.get(key) as Made;
  };
}

export function isScope(name: string): name is Scope {
  return (SCOPES as readonly string[]).includes(name);
}

/** No scope but admin includes identity:names, which searches: a key that looks people up must not come to list them. */
export function hasScope(caller: Caller, needed: Scope): boolean {
  return caller.scopes.some(
    (held) =>
      held === needed ||
      held === "identity:admin" ||
      (held !== "identity:names" && needed === "identity:read") ||
      (held === "identity:write" && needed === "identity:register") ||
      (held === "identity:audit" && needed === "identity:list"),
  );
}
