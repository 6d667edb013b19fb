// What a caller may see, as SQL. Every condition comes down to identity.may_see and identity.may_see_realms.
// Each statement exists once per clearance, confined and not, so what a caller may not see never leaves the database.
import pg from "pg";
import type { Statement } from "../../db/sql.js";
import type { Sight } from "../access/caller.js";
import type { Zone } from "../model.js";
import type { TableName } from "../personal-data.js";

export interface Visible {
  /** A condition that holds where the caller's clearance reaches all of the aliased rows. It leaves realms aside. */
  (...aliases: string[]): string;
  /** The realms of a confined caller, as an array in SQL. */
  readonly realms?: string;
}

/** For a rule whose outcome must not depend on who asks. */
export const EVERYTHING = Object.assign<Visible, { readonly seesAll: true }>(() => "true", { seesAll: true });

function visibleAs(clearance: Zone, realms?: string): Visible {
  const inZones: Visible = (...aliases) =>
    aliases.map((alias) => `identity.may_see('${clearance}', ${alias}.zone)`).join(" and ");
  return Object.assign(inZones, { realms });
}

/** For a statement that is planned anew each time. */
export function visibleTo({ clearance, realmKeys }: Sight): Visible {
  return visibleAs(clearance, realmKeys && `array[${realmKeys.map((key) => pg.escapeLiteral(key))}]::text[]`);
}

export function inAnyRealm(visible: Visible): Visible {
  return (...aliases) => visible(...aliases);
}

/** Gives the statement for a caller, with its values. A confined caller's realms are one more parameter. */
export type ForSight = (sight: Sight, values?: readonly unknown[]) => [Statement, readonly unknown[]];

/** Every statement of `perSight`, by name, so that a test can prepare each. */
export const PER_SIGHT = new Map<string, (sight: Sight) => string>();

export function perSight(name: string, build: (visible: Visible) => string): ForSight {
  PER_SIGHT.set(name, (sight) => build(visibleTo(sight)));
  const statements = new Map<string, Statement & { readonly takesRealms: boolean }>();
  return ({ clearance, realmKeys }, values = []) => {
    const key = realmKeys ? `${clearance}:confined` : clearance;
    let statement = statements.get(key);
    if (statement === undefined) {
      const realms = realmKeys && `$${values.length + 1}::text[]`;
      const text = build(visibleAs(clearance, realms));
      statement = { name: `${name}:${key}`, text, takesRealms: realms !== undefined && text.includes(realms) };
      statements.set(key, statement);
    }
    return [statement, statement.takesRealms ? [...values, realmKeys] : values];
  };
}

/** Whether any of these realms, an array in SQL, is the caller's own. */
export function inRealms({ realms }: Visible, realmKeys: string): string {
  return realms ? `identity.may_see_realms(${realms}, ${realmKeys})` : "true";
}

export function realmsInSight(visible: Visible): string {
  return `identity.realm where ${visible("realm")} and ${inRealms(visible, "array[realm.key]")}`;
}

export function isRealmInSight(visible: Visible, realmKey: string): string {
  return `${realmKey} = any (array(select key from ${realmsInSight(visible)}))`;
}

/** Whether the person of the row `canonical` lives in one of the caller's realms. */
export function isResident(visible: Visible): string {
  return inRealms(visible, "array[canonical.current_realm_key]");
}

/** Whether one of the caller's realms knows this person. */
export function isKnown(visible: Visible, canonicalId: string): string {
  if (!visible.realms) return "true";
  return `exists (select from identity.principal met where met.canonical_id = ${canonicalId} and ${inRealms(visible, "met.known_to")} offset 0)`;
}

function isKnownRecord(visible: Visible, recordId: string): string {
  return isKnown(visible, `(select canonical_id from identity.principal its where its.principal_id = ${recordId})`);
}

/** The rows `own` by which a link or a binding belongs, or belonged, to the caller's realms. */
export function belongings(visible: Visible, alias: string, idColumn: "link_id" | "binding_id"): string {
  return `identity.belonging own where own.principal_id = ${alias}.principal_id and own.item_id = ${alias}.${idColumn}
    and ${visible("own")} and ${inRealms(visible, "array[own.realm_key]")}`;
}

export function belongs(visible: Visible, alias: string, idColumn: "link_id" | "binding_id"): string {
  return visible.realms ? `exists (select from ${belongings(visible, alias, idColumn)} offset 0)` : "true";
}

/** Whether the event is about people whom the caller knows. Of a merge or an unmerge, one side is enough. */
export function isAboutKnown(visible: Visible, event: string): string {
  if (!visible.realms) return "true";
  const [own, other] = ["principal_id", "related_id"].map((column) => isKnownRecord(visible, `${event}.${column}`));
  return `case when ${event}.event_type in ('merge', 'unmerge') then ${own} or ${other}
    else ${own} and (${event}.related_id is null or ${other}) end`;
}

export function isOwnEvent(visible: Visible, event: string): string {
  return `${inRealms(visible, `${event}.realm_keys`)} and ${isAboutKnown(visible, event)}`;
}

/** A local link is verified only for a caller who has no realm beyond its writer's: one village must not speak for another. */
export function isVerified({ realms }: Visible, link: string): string {
  return realms ? `(${link}.verified or (${link}.local_to @> ${realms}) is true)` : `${link}.verified`;
}

const LINKS = "identity_external_link";

/** For a table whose rows are as visible as their person, whom the statement has reached through `personOf` or a search. */
const withPerson = (): null => null;

/** Which rows, as `item`, are a confined caller's own. A table that is not here can be read only with `EVERYTHING`. */
const CONFINED = {
  service_binding: (visible) => belongs(visible, "item", "binding_id"),
  lineage_event: (visible) => isOwnEvent(visible, "item"),
  realm_name: (visible) => inRealms(visible, "array[item.realm_key]"),
  principal: withPerson,
  identity_hub: withPerson,
  person_name: withPerson,
  claim: withPerson,
  belonging: withPerson,
  feed: withPerson,
  lineage_reason: withPerson,
} satisfies Partial<Record<TableName, (visible: Visible) => string | null>>;

/** A feature's table, with the condition under which its row `item` is a confined caller's own. */
export interface OwnTable {
  readonly name: TableName;
  readonly isOwn: (visible: Visible) => string;
}

export type ReadableTable<Of extends Visible> =
  (Of extends typeof EVERYTHING ? TableName : keyof typeof CONFINED | typeof LINKS) | OwnTable;

/** Narrows `rows`, a query of one table, to those of a confined caller's realms. A link lasts as long as their vouch. */
export function confined(visible: Visible, table: TableName | OwnTable, rows: string): string {
  if (!visible.realms) return rows;
  if (table === LINKS) {
    return `select link_id, zone, principal_id, provider, external_id, ${isVerified(visible, "link")} as verified, clearance, local_to,
        vouch.since as linked_at, least(ended_at, vouch.until) as ended_at
      from (${rows}) link, lateral (
        select min(since) as since, nullif(max(coalesce(until, 'infinity')), 'infinity') as until
        from ${belongings(visible, "link", "link_id")} having count(*) > 0) vouch offset 0`;
  }
  const test = (typeof table === "string" ? CONFINED[table as keyof typeof CONFINED] : table.isOwn)(visible);
  return test ? `select * from (${rows}) item where ${test} offset 0` : rows;
}
