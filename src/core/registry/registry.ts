import { queryOne, type Sql } from "../../db/sql.js";
import { digestOf } from "../../kernel/digest.js";
import { Refusal } from "../../kernel/errors.js";
import type { Sight } from "../access/caller.js";
import type { Zone } from "../model.js";
import { perSight, realmsInSight, type Visible } from "../read/visibility.js";

export interface Municipality {
  id: string;
  name: string;
  parentId: string | null;
}

export interface Realm {
  key: string;
  name: string;
  zone: Zone;
  municipalityId: string;
  services: string[];
  /** The strongest bond that a confined caller may give here. */
  maxBondCode: string;
}

export interface BondKind {
  code: string;
  strength: number;
  internalOnly: boolean;
}

/** The registries, as far as a caller may see them. */
export interface Registry {
  readonly municipalities: readonly Municipality[];
  readonly realms: readonly Realm[];
  readonly bondKinds: readonly BondKind[];
  readonly reservedProviders: readonly string[];
}

/** The columns of a `Registry`. */
export function registryColumns(visible: Visible): string {
  return `(select coalesce(json_agg(m order by id), '[]')
     from (select id, name, parent_id as "parentId" from identity.municipality) m) as municipalities,
    (select coalesce(json_agg(r order by key), '[]')
     from (select key, name, zone, municipality_id as "municipalityId", services, max_bond_code as "maxBondCode"
       from ${realmsInSight(visible)}) r) as realms,
    (select coalesce(json_agg(b order by strength, code), '[]')
     from (select code, strength, internal_only as "internalOnly" from identity.bond_kind) b) as "bondKinds",
    array(select name from identity.reserved_provider) as "reservedProviders"`;
}

const REGISTRY = perSight("registry", (visible) => `select ${registryColumns(visible)}`);

export function loadRegistry(sql: Sql, sight: Sight): Promise<Registry> {
  return queryOne(sql, ...REGISTRY(sight));
}

/** Of a realm, a kind of bond or a municipality. */
export function versionOfEntry(entry: object): string {
  return digestOf(JSON.stringify(entry, Object.keys(entry).sort())).slice(0, 32);
}

export function getRealm(registry: Registry, key: string, field: readonly string[] | null = null): Realm {
  const realm = registry.realms.find((candidate) => candidate.key === key);
  if (realm) return realm;
  const known = registry.realms.map((candidate) => candidate.key).join(", ");
  throw new Refusal("NOT_FOUND", `There is no such realm. The realms are: ${known}.`, field);
}

export function getBondKind(registry: Registry, code: string, field: readonly string[] | null = null): BondKind {
  const kind = registry.bondKinds.find((candidate) => candidate.code === code);
  if (kind) return kind;
  const known = registry.bondKinds.map((candidate) => candidate.code).join(", ");
  throw new Refusal("NOT_FOUND", `There is no such bond. The bonds are: ${known}.`, field);
}

export function getMunicipality(registry: Registry, id: string, field: readonly string[] | null = null): Municipality {
  const municipality = registry.municipalities.find((candidate) => candidate.id === id);
  if (municipality) return municipality;
  throw new Refusal("NOT_FOUND", "There is no such municipality.", field);
}

export function checkBondFits(bond: BondKind, zone: Zone, field: readonly string[] | null = null): void {
  if (bond.internalOnly && zone === "external") {
    throw new Refusal("ZONE_CONFLICT", `The bond ${bond.code} can be held only in an internal realm.`, field);
  }
}

/** A realm, and a bond that can be held there. */
export interface Place {
  readonly realm: Realm;
  readonly bond: BondKind;
}

export function getPlace(registry: Registry, keys: { readonly realmKey: string; readonly bondCode: string }): Place {
  const place = { realm: getRealm(registry, keys.realmKey), bond: getBondKind(registry, keys.bondCode) };
  checkBondFits(place.bond, place.realm.zone);
  return place;
}
