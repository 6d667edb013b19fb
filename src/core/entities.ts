// The core's ordinary tables, as MikroORM maps them.
import { mikroOrm } from "../db/orm.js";
import type { StoredKey } from "./access/keys.js";
import type { BondKind, Municipality, Realm } from "./registry/registry.js";

const { EntitySchema } = mikroOrm;
const key = { type: "text", primary: true } as const;
const text = { type: "text" } as const;

export const MunicipalityEntity = new EntitySchema<Municipality>({
  name: "Municipality",
  schema: "identity",
  properties: { id: key, name: text, parentId: { type: "text", nullable: true } },
});

export const RealmEntity = new EntitySchema<Realm>({
  name: "Realm",
  schema: "identity",
  properties: { key, name: text, zone: text, municipalityId: text, services: { type: "string[]" }, maxBondCode: text },
});

export const BondKindEntity = new EntitySchema<BondKind>({
  name: "BondKind",
  schema: "identity",
  properties: { code: key, strength: { type: "integer" }, internalOnly: { type: "boolean" } },
});

const list = { type: "string[]", nullable: true } as const;
const time = { type: "Date", nullable: true } as const;

const KeyEntity = new EntitySchema<StoredKey>({
  name: "ApiKey",
  schema: "identity",
  properties: {
    keyId: { type: "uuid", primary: true, defaultRaw: "gen_random_uuid()" },
    name: text,
    digest: text,
    scopes: list,
    clearance: text,
    realmKeys: list,
    services: list,
    source: { ...text, nullable: true },
    logReads: { type: "boolean" },
    expiresAt: time,
    revokedAt: time,
    formerDigest: { ...text, nullable: true },
    formerUntil: time,
  },
});

export const CORE_ENTITIES = [MunicipalityEntity, RealmEntity, BondKindEntity, KeyEntity];
