import { randomBytes, randomUUID } from "node:crypto";
import type { EntityManager } from "@mikro-orm/postgresql";
import { instant } from "../../db/sql.js";
import { digestOf } from "../../kernel/digest.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import type { Acting, Storage } from "../hub.js";
import type { Instant, Zone } from "../model.js";
import { getRealm, loadRegistry } from "../registry/registry.js";
import { reaches } from "../rules/trust.js";
import { isScope, SCOPES, type Scope, UNCONFINED_SCOPES } from "./caller.js";
import { operation } from "./gate.js";
import { changeAs } from "./writer.js";

export interface KeySpec {
  readonly name: string;
  readonly scopes: readonly string[];
  /** External unless given. */
  readonly clearance?: Zone | null;
  readonly realmKeys?: readonly string[] | null;
  readonly services?: readonly string[] | null;
  readonly source?: string | null;
  readonly logsReads?: boolean;
  readonly expiresAt?: Instant | null;
}

export interface KeyListing extends KeySpec {
  readonly scopes: readonly Scope[];
  readonly clearance: Zone;
  readonly logsReads: boolean;
  readonly createdAt: Instant;
  readonly revokedAt: Instant | null;
  readonly formerSecretUntil: Instant | null;
  readonly lastUsedOn: string | null;
}

export interface StoredKey {
  keyId: string;
  name: string;
  digest: string;
  scopes: string[];
  clearance: Zone;
  realmKeys: string[] | null;
  services: string[] | null;
  source: string | null;
  logReads: boolean;
  expiresAt: Date | null;
  revokedAt: Date | null;
  formerDigest: string | null;
  formerUntil: Date | null;
}

const ENTITY = "ApiKey";
const OLD_SECRET_LASTS_MS = 24 * 60 * 60_000;

/** No colon, so that a key cannot pass in lineage for a command or a token. */
const KEY_NAME = /^[\p{L}\p{N}][\p{L}\p{N}._ -]{0,63}$/u;

/** The columns of a `KeyListing` that a request needs too. */
export const KEY_COLUMNS = `name, scopes, clearance, realm_keys as "realmKeys", services, source, log_reads as "logsReads",
  ${instant("expires_at")} as "expiresAt", last_used_on::text as "lastUsedOn"`;

function newSecret(): string {
  return `ihk_${randomBytes(32).toString("base64url")}`;
}

function refuseIf(wrong: unknown, field: keyof KeySpec, message: string): void {
  if (wrong) throw new Refusal("INVALID_INPUT", message, [field]);
}

function checkExpiry(expiresAt: Instant | null | undefined): void {
  refuseIf(expiresAt && Date.parse(expiresAt) <= Date.now(), "expiresAt", "The key would have expired already.");
}

async function checkSpec({ database }: Storage, spec: KeySpec): Promise<void> {
  const { name, scopes, clearance, realmKeys, services, source } = spec;
  refuseIf(
    !KEY_NAME.test(name),
    "name",
    "A key's name has up to 64 letters, digits, spaces, dots, dashes or underscores.",
  );
  refuseIf(scopes.length === 0 || !scopes.every(isScope), "scopes", `Give one or more of ${SCOPES.join(", ")}.`);
  checkExpiry(spec.expiresAt);
  refuseIf(
    services && !scopes.includes("identity:bind"),
    "services",
    "Only a key with identity:bind is limited to services.",
  );
  refuseIf(
    scopes.includes("identity:provision") !== Boolean(source),
    "source",
    "A key has a source if, and only if, it has identity:provision.",
  );
  const inner = scopes.find((scope) => scope === "identity:audit" || scope === "identity:provision");
  refuseIf(inner && clearance !== "internal", "clearance", `${inner} needs internal clearance.`);
  if (!realmKeys) return;
  const wide = UNCONFINED_SCOPES.find((scope) => scopes.includes(scope));
  refuseIf(wide, "realmKeys", `A key that is confined to realms cannot have ${wide}.`);
  refuseIf(
    realmKeys.length === 0,
    "realmKeys",
    "Give one realm or more, or none at all for a key that is not confined.",
  );
  const registry = await loadRegistry(database.sql, { clearance: "internal" });
  for (const key of realmKeys) {
    const { zone } = getRealm(registry, key, ["realmKeys"]);
    refuseIf(!reaches(clearance ?? "external", zone), "realmKeys", `The realm ${key} needs internal clearance.`);
  }
}

/** One change at a time, so that what it has read of the other keys still holds when it commits. */
function changeKeys<Result>(acting: Acting<Storage>, change: (em: EntityManager) => Promise<Result>): Promise<Result> {
  return changeAs(acting, async ({ em, sql }) => {
    await sql.query("select pg_advisory_xact_lock(hashtext('identity.api_key'))");
    return change(em);
  });
}

function insertKey(acting: Acting<Storage>, spec: KeySpec, onlyIfFirst: boolean): Promise<string | null> {
  return changeKeys(acting, async (em) => {
    if ((await em.count<StoredKey>(ENTITY, onlyIfFirst ? {} : { name: spec.name, revokedAt: null })) > 0) return null;
    const key = newSecret();
    await em.insert<StoredKey>(ENTITY, {
      keyId: randomUUID(),
      name: spec.name,
      digest: digestOf(key),
      scopes: [...spec.scopes],
      clearance: spec.clearance ?? "external",
      realmKeys: spec.realmKeys?.slice(),
      services: spec.services?.map((service) => getNamespace(service, ["services"])),
      source: spec.source && getNamespace(spec.source, ["source"]),
      logReads: spec.logsReads ?? false,
      expiresAt: spec.expiresAt ? new Date(spec.expiresAt) : null,
    });
    return key;
  });
}

/** Returns the key, which cannot be read again. */
export const createKey = operation("operator", async (acting: Acting<Storage>, spec: KeySpec): Promise<string> => {
  await checkSpec(acting.hub, spec);
  const key = await insertKey(acting, spec, false);
  refuseIf(key === null, "name", "A key of that name exists. Revoke it, or choose another name.");
  return key as string;
});

/** An admin key for a hub that has never had a key, and otherwise null. */
export const createFirstKey = operation("operator", async (acting: Acting<Storage>) => {
  // It looks first, so that a hub on a full disk still starts.
  if ((await acting.hub.database.sql.query("select from identity.api_key limit 1")).length > 0) return null;
  return insertKey(acting, { name: "admin", scopes: ["identity:admin"], clearance: "internal" }, true);
});

export const listKeys = operation("operator", ({ hub }: Acting<Storage>) =>
  hub.database.sql.query<KeyListing>(`select ${KEY_COLUMNS}, ${instant("created_at")} as "createdAt", ${instant("revoked_at")} as "revokedAt",
      case when former_until > now() and revoked_at is null then ${instant("former_until")} end as "formerSecretUntil"
    from identity.api_key order by created_at`),
);

/** Returns the new secret. The old one works for a day more, unless the key expires sooner or had expired. */
export const rotateKey = operation(
  "operator",
  async (acting: Acting<Storage>, { name, expiresAt }: Pick<KeySpec, "name" | "expiresAt">): Promise<string> => {
    refuseIf(!KEY_NAME.test(name), "name", "No key has that name.");
    checkExpiry(expiresAt);
    return changeKeys(acting, async (em) => {
      const stored = await em.findOne<StoredKey>(ENTITY, { name, revokedAt: null });
      const endsAt = stored?.expiresAt?.getTime() ?? Infinity;
      if (!stored || (!expiresAt && endsAt <= Date.now()))
        throw new Refusal("NOT_FOUND", "No working key has that name. One that has expired needs a new expiry.");
      const key = newSecret();
      await em.nativeUpdate<StoredKey>(
        ENTITY,
        { keyId: stored.keyId },
        {
          digest: digestOf(key),
          formerDigest: stored.digest,
          formerUntil: new Date(Math.min(Date.now() + OLD_SECRET_LASTS_MS, endsAt)),
          ...(expiresAt && { expiresAt: new Date(expiresAt) }),
        },
      );
      return key;
    });
  },
);

/** Gives the ids of the keys that have had the name. */
export const revokeKey = operation(
  "operator",
  async (acting: Acting<Storage>, { name }: Pick<KeySpec, "name">): Promise<string[]> => {
    refuseIf(!KEY_NAME.test(name), "name", "No key has that name.");
    return changeKeys(acting, async (em) => {
      const keys = await em.find<StoredKey>(ENTITY, { name });
      if (keys.length === 0) throw new Refusal("NOT_FOUND", "No key has that name.");
      await em.nativeUpdate<StoredKey>(ENTITY, { name, revokedAt: null }, { revokedAt: new Date() });
      return keys.map(({ keyId }) => keyId);
    });
  },
);
