import { LRUCache } from "lru-cache";
import type { Statement } from "../../db/sql.js";
import { batched, type Lookup } from "../../kernel/batching.js";
import { digestOf } from "../../kernel/digest.js";
import { AccessDenied, Refusal } from "../../kernel/errors.js";
import { normalOpaqueId } from "../../kernel/identifier.js";
import { describeFault } from "../../kernel/log.js";
import type { Hub } from "../hub.js";
import type { Realm } from "../registry/registry.js";
import { reaches } from "../rules/trust.js";
import { type Caller, UNCONFINED_SCOPES } from "./caller.js";
import { KEY_COLUMNS, type KeyListing } from "./keys.js";
import { TokenHolders } from "./token-holders.js";
import { TokenVerifier } from "./tokens.js";

/** How long a revoked or expired key, or the token of someone who is no longer active, may go on working. */
const KEY_TTL_MS = 2_000;

const ENVIRONMENT_ADMIN: Caller = {
  credentialId: "environment",
  actor: "env:admin",
  scopes: ["identity:admin"],
  clearance: "internal",
};

const KEYS: Statement = {
  name: "callers",
  text: `select asked, key_id as id, expires_at <= now() as "hasExpired", ${KEY_COLUMNS}
    from unnest($1::text[]) asked, lateral (
      select * from identity.api_key where digest = asked or former_digest = asked and former_until > now() offset 0) key
    where revoked_at is null`,
};

const KEY_NAMED: Statement = {
  name: "caller-named",
  text: `select key_id as id, ${KEY_COLUMNS} from identity.api_key
    where name = $1 and revoked_at is null and coalesce(expires_at > now(), true)`,
};

type StoredKey = KeyListing & Readonly<Record<"id" | "asked", string>> & { readonly hasExpired: boolean | null };

export class Authenticator {
  private readonly recent = new LRUCache<string, Caller>({ max: 1_000, ttl: KEY_TTL_MS });
  /** A realm's zone never changes, so only a new realm is missed, and not for long. */
  private readonly realms = new LRUCache<"all", readonly Realm[]>({
    max: 1,
    ttl: KEY_TTL_MS,
    fetchMethod: async () => (await this.hub.stores.internal.registry()).realms,
  });
  private readonly keys: Lookup<string, StoredKey | undefined>;
  private readonly adminDigest: string | null;
  private readonly tokens: TokenVerifier | null;
  private readonly holders: TokenHolders;

  constructor(private readonly hub: Hub) {
    const { database, settings, log } = hub;
    this.tokens = settings.oidc && new TokenVerifier(settings.oidc, log);
    this.holders = new TokenHolders(hub, KEY_TTL_MS);
    this.keys = batched(async (digests) => {
      const found = new Map((await database.sql.query<StoredKey>(KEYS, [digests])).map((key) => [key.asked, key]));
      return digests.map((digest) => found.get(digest));
    });
    this.adminDigest = settings.adminKey === null ? null : digestOf(settings.adminKey);
  }

  /** The caller behind the headers `Authorization` and `Acting-User`. A token speaks only for its own subject. */
  async authenticate(header: string | undefined, actingUser?: string): Promise<Caller> {
    const credential = /^Bearer +(\S+) *$/i.exec(header ?? "")?.[1];
    if (credential === undefined) {
      throw new AccessDenied("UNAUTHENTICATED", "Send a key in the header `Authorization: Bearer KEY`.");
    }
    const digest = digestOf(credential);
    const isAdmin = digest === this.adminDigest;
    if (!isAdmin && this.tokens && credential.includes(".")) {
      return this.confined(await this.holders.limit(await this.tokens.verify(credential)));
    }
    const caller = isAdmin ? ENVIRONMENT_ADMIN : (this.recent.get(digest) ?? (await this.lookUp(digest)));
    if (!actingUser) return caller;
    const subject = normalOpaqueId(actingUser);
    if (subject === null) throw new Refusal("INVALID_INPUT", "The header Acting-User is a placeholder, or too long.");
    return { ...caller, actingUser: subject };
  }

  /** For what the server does in a key's name. Null unless a key of that name works now. */
  async keyNamed(name: string): Promise<Caller | null> {
    const [key] = await this.hub.database.sql.query<StoredKey>(KEY_NAMED, [name]);
    if (key) this.noteUse(key);
    return key ? this.callerOf(key) : null;
  }

  private async lookUp(digest: string): Promise<Caller> {
    const start = performance.now();
    const key = await this.keys(digest);
    if (!key) throw new AccessDenied("UNAUTHENTICATED", "The key is unknown or revoked.");
    if (key.hasExpired) throw new AccessDenied("UNAUTHENTICATED", "The key has expired.");
    const caller = await this.callerOf(key);
    if (!this.recent.has(digest)) this.noteUse(key);
    this.recent.set(digest, caller, { start });
    return caller;
  }

  private callerOf(key: StoredKey): Promise<Caller> {
    const { id: keyId, name: actor, scopes, clearance, logsReads, expiresAt } = key;
    const limits = {
      realmKeys: key.realmKeys ?? undefined,
      services: key.services ?? undefined,
      source: key.source ?? undefined,
    };
    return this.confined({ credentialId: keyId, keyId, actor, scopes, clearance, logsReads, expiresAt, ...limits });
  }

  /** The request does not wait for it. */
  private noteUse({ id, lastUsedOn }: StoredKey): void {
    const today = this.hub.clock.today();
    if (lastUsedOn === today) return;
    this.hub.database.sql
      .query("update identity.api_key set last_used_on = $2 where key_id = $1", [id, today])
      .catch((error: unknown) => this.hub.log.debug({ fault: describeFault(error) }, "a key's use could not be noted"));
  }

  /** Leaves a confined caller the realms that exist within its clearance, and no scope that reaches past them. */
  private async confined(caller: Caller): Promise<Caller> {
    if (!caller.realmKeys) return caller;
    const isKnown = (key: string): boolean | undefined => this.realms.get("all")?.some((realm) => realm.key === key);
    const forceRefresh = caller.subject === undefined && !caller.realmKeys.every(isKnown);
    const all = (await this.realms.fetch("all", { forceRefresh })) ?? [];
    const realms = [...new Set(caller.realmKeys)].flatMap((key) =>
      all.filter((realm) => realm.key === key && reaches(caller.clearance, realm.zone)),
    );
    return {
      ...caller,
      scopes: caller.scopes.filter((scope) => !UNCONFINED_SCOPES.includes(scope)),
      realmKeys: realms.map((realm) => realm.key),
      realmZones: realms.map((realm) => realm.zone),
    };
  }
}
