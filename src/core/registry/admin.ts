import type { EntityData, EntitySchema, FilterQuery, RequiredEntityData } from "@mikro-orm/postgresql";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { requiredText } from "../../kernel/text.js";
import { operation } from "../access/gate.js";
import { actAs } from "../access/writer.js";
import { BondKindEntity, MunicipalityEntity, RealmEntity } from "../entities.js";
import type { Acting, Storage } from "../hub.js";
import type { Zone } from "../model.js";
import { reaches } from "../rules/trust.js";
import {
  type BondKind,
  checkBondFits,
  getBondKind,
  getMunicipality,
  loadRegistry,
  type Municipality,
  type Realm,
  type Registry,
  versionOfEntry,
} from "./registry.js";

export interface Saved<Row> {
  readonly row: Row;
  readonly changed: boolean;
}

interface Expecting {
  /** The empty text means that the entry must not exist yet. */
  readonly ifVersion?: string | null;
}

export interface MunicipalityInput extends Expecting {
  readonly id: string;
  readonly name?: string | null;
  readonly parentId?: string | null;
}

export interface RealmInput extends Expecting {
  readonly key: string;
  readonly name?: string | null;
  readonly zone?: Zone | null;
  readonly municipalityId?: string | null;
  readonly services?: readonly string[] | null;
  readonly maxBondCode?: string | null;
}

export interface BondKindInput extends Expecting {
  readonly code: string;
  readonly strength?: number | null;
  readonly internalOnly?: boolean | null;
}

const KEY = /^[a-z0-9][a-z0-9._-]{0,63}$/;

function needed<Value>(value: Value | null | undefined, field: string): Value {
  if (value == null) throw new Refusal("INVALID_INPUT", `A new entry needs ${field}.`, [field]);
  return value;
}

function fixed<Value>(stored: Value | undefined, given: Value | null | undefined, field: string): Value | undefined {
  if (stored !== undefined && given != null && given !== stored) {
    throw new Refusal("INVALID_INPUT", `${field} is fixed at creation.`, [field]);
  }
  return stored ?? given ?? undefined;
}

function nameFor(stored: { name: string } | null, given: string | null | undefined): string {
  return requiredText(needed(given ?? stored?.name, "name"), limits.nameLength, ["name"]);
}

/** Creates the entry or changes it. `decide` gets the stored one, if any, and says what it should be. */
async function save<Row extends object>(
  acting: Acting,
  entity: EntitySchema<Row>,
  [keyField, key]: readonly [string, string],
  { ifVersion }: Expecting,
  decide: (stored: Row | null, registry: Registry) => Row,
): Promise<Saved<Row>> {
  if (!KEY.test(key)) {
    const message = `${keyField} has up to 64 lower-case letters, digits, dots, dashes or underscores.`;
    throw new Refusal("INVALID_INPUT", message, [keyField]);
  }
  return acting.hub.database.transaction(async ({ em, sql }) => {
    await actAs(sql, acting);
    await sql.query("select pg_advisory_xact_lock(hashtext('identity.registry'))");
    const byKey = { [keyField]: key } as FilterQuery<Row>;
    const stored = await em.findOne(entity, byKey);
    const row = decide(stored, await loadRegistry(sql, acting.caller));
    if (ifVersion != null && ifVersion !== (stored ? versionOfEntry(stored) : "")) {
      const message =
        ifVersion === "" ? "That key is in use already." : "The entry has changed since that version. Read it again.";
      throw new Refusal("VERSION_CONFLICT", message, ["ifVersion"]);
    }
    const same = ([field, value]: [string, unknown]): boolean =>
      JSON.stringify(value) === JSON.stringify(stored?.[field as keyof typeof stored]);
    const changed = !Object.entries(row).every(same);
    const news = Object.fromEntries(Object.entries(row).filter((entry) => !same(entry)));
    if (!stored) await em.insert(entity, row as RequiredEntityData<Row>);
    else if (changed) await em.nativeUpdate(entity, byKey, news as EntityData<Row>);
    return { row, changed };
  });
}

export const saveMunicipality = operation(
  "identity:admin",
  (acting: Acting, input: MunicipalityInput): Promise<Saved<Municipality>> =>
    save(acting, MunicipalityEntity, ["id", input.id], input, (stored, registry) => {
      const parentId = input.parentId === undefined ? (stored?.parentId ?? null) : input.parentId;
      for (let id = parentId; id !== null; id = getMunicipality(registry, id, ["parentId"]).parentId) {
        if (id === input.id)
          throw new Refusal("INVALID_INPUT", "A municipality cannot lie within itself.", ["parentId"]);
      }
      return { id: input.id, name: nameFor(stored, input.name), parentId };
    }),
);

function realmFrom({ caller }: Acting, input: RealmInput, stored: Realm | null, registry: Registry): Realm {
  if ([stored?.zone, input.zone].some((zone) => zone && !reaches(caller.clearance, zone))) {
    throw new Refusal("ZONE_CONFLICT", "This key or zone needs internal clearance.", ["key"]);
  }
  const name = nameFor(stored, input.name);
  const zone = needed(fixed(stored?.zone, input.zone, "zone"), "zone");
  const municipalityId = fixed(stored?.municipalityId, input.municipalityId, "municipalityId") ?? "default";
  const services = input.services?.map((service) => getNamespace(service, ["services"])) ?? stored?.services ?? [];
  const maxBond = getBondKind(registry, input.maxBondCode ?? stored?.maxBondCode ?? "linked", ["maxBondCode"]);
  checkBondFits(maxBond, zone, ["maxBondCode"]);
  return {
    key: input.key,
    name,
    zone,
    municipalityId: getMunicipality(registry, municipalityId, ["municipalityId"]).id,
    services: [...new Set(services)],
    maxBondCode: maxBond.code,
  };
}

const UNFINISHED = "select * from identity.service_change where not done limit 1";

/** Moves a change past the next 2,000 people of its realm, or to its end. A trigger writes their events. */
const ADVANCE = `update identity.service_change change set done = next.principal_id is null,
    last_created_at = coalesce(next.created_at, change.last_created_at), last_id = coalesce(next.principal_id, change.last_id)
  from (${UNFINISHED} for update) open left join lateral (
    select created_at, principal_id from identity.identity_hub
    where current_realm_key = open.realm_key and status = 'active' and (created_at, principal_id) > (open.last_created_at, open.last_id)
    order by created_at, principal_id offset 1999 limit 1) next on true
  where change.change_id = open.change_id`;

/** Writes the services_change events that are still due, such as those that an interrupted saveRealm left out. */
export async function announceServiceChanges({ database }: Storage): Promise<void> {
  while ((await database.sql.query(UNFINISHED)).length > 0) await database.transaction(({ sql }) => sql.query(ADVANCE));
}

export const saveRealm = operation(
  "identity:admin",
  async (acting: Acting, input: RealmInput): Promise<Saved<Realm>> => {
    const saved = await save(acting, RealmEntity, ["key", input.key], input, (...state) =>
      realmFrom(acting, input, ...state),
    );
    await announceServiceChanges(acting.hub);
    return saved;
  },
);

export const saveBondKind = operation(
  "identity:admin",
  (acting: Acting, input: BondKindInput): Promise<Saved<BondKind>> =>
    save(acting, BondKindEntity, ["code", input.code], input, (stored) => {
      if ((stored?.internalOnly || input.internalOnly) && !reaches(acting.caller.clearance, "internal")) {
        throw new Refusal("ZONE_CONFLICT", "An internal-only bond needs internal clearance.", ["code"]);
      }
      return {
        code: input.code,
        strength: needed(input.strength ?? stored?.strength, "strength"),
        internalOnly: fixed(stored?.internalOnly, input.internalOnly, "internalOnly") ?? false,
      };
    }),
);
