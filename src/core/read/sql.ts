// Fragments that the statements about persons share. A person is reached through `personOf` or a search,
// which leave out whoever a confined caller does not know.
import { instant } from "../../db/sql.js";
import type { Zone } from "../model.js";
import {
  confined,
  EVERYTHING,
  inRealms,
  isKnown,
  isRealmInSight,
  isResident,
  isVerified,
  type ReadableTable,
  type Visible,
} from "./visibility.js";

type NameColumn = "display_name" | "name_reading" | "name_key" | "reading_key";

/**
 * The visible rows of a table that match an indexed key, as an item of a FROM list. `offset 0` fixes the order of
 * the joins. Left to choose with statistics from before a bulk write, the planner would scan a table for each key.
 */
export function rowsOf<Of extends Visible>(visible: Of, table: ReadableTable<Of>, alias: string, key: string): string {
  const rows = `select * from identity.${typeof table === "string" ? table : table.name} ${alias} where ${key} and ${visible(alias)} offset 0`;
  return `lateral (${confined(visible, table, rows)}) ${alias}`;
}

/** The records of the person with this canonical id, as the id rows `member`. */
export function membersOf(visible: Visible, canonicalId: string): string {
  return rowsOf(visible, "principal", "member", `member.canonical_id = ${canonicalId}`);
}

/** The rows of a table that belong to any of those records. */
export function ownedBy<Of extends Visible>(
  visible: Of,
  canonicalId: string,
  table: ReadableTable<Of>,
  alias: string,
): string {
  return `${membersOf(visible, canonicalId)}, ${rowsOf(visible, table, alias, `${alias}.principal_id = member.principal_id`)}`;
}

/**
 * The same for links, as `l`, looking only in the zones where a record has any. Keep sub-selects out of the branches:
 * in a lateral `union all`, PostgreSQL 15.18 runs one once, and gives every key the first one's rows.
 */
export function linksOf(visible: Visible, canonicalId: string): string {
  const inZone = (zone: Zone): string => `select * from identity.identity_external_link l
    where member.has_${zone}_links and l.principal_id = member.principal_id and l.zone = '${zone}' and ${visible("l")}`;
  const rows = `${inZone("external")} union all ${inZone("internal")} offset 0`;
  return `${membersOf(visible, canonicalId)}, lateral (${confined(visible, "identity_external_link", rows)}) l`;
}

/** The id row `record` of a record, and the row `canonical` of its person. */
export function personOf(visible: Visible, recordId: string): string {
  const known = `(${inRealms(visible, "record.known_to")} or ${isKnown(visible, "record.canonical_id")})`;
  return `${rowsOf(visible, "principal", "record", `record.principal_id = ${recordId} and ${known}`)},
    ${rowsOf(visible, "identity_hub", "canonical", "canonical.principal_id = record.canonical_id")}`;
}

/**
 * For very many records: the `id` of each person whom a query of record ids names, once, if their row `canonical` passes `test`, which is never null.
 * It looks for those who are merged or fail, as they are few.
 */
export function personsAmong(visible: Visible, recordIds: string, test: string): string {
  return `select id from (
      select distinct coalesce(member.canonical_id, given.id) as id from (${recordIds}) given (id)
      left join identity.principal member on member.principal_id = given.id and member.canonical_id <> member.principal_id
      where member.zone is null or ${visible("member")}) person
    where not exists (select from identity.identity_hub canonical where canonical.principal_id = person.id and not (${visible("canonical")} and ${test}))
      and ${isKnown(visible, "person.id")}`;
}

/** The columns of a `RecordSummary`. */
export function recordColumns(record: string, visible: Visible): string {
  return `${record}.principal_id as id, ${record}.status, ${instant(`${record}.created_at`)} as "createdAt",
    ${record}.merged_into_id as "mergedIntoId", ${instant(`${record}.merged_at`)} as "mergedAt",
    case when ${isRealmInSight(visible, `${record}.origin_realm_key`)}
    then json_build_object(
      'personId', ${record}.principal_id, 'municipalityId', ${record}.origin_municipality_id,
      'realmKey', ${record}.origin_realm_key, 'issuer', ${record}.origin_issuer, 'ref', ${record}.origin_ref,
      'at', ${instant(`${record}.origin_at`)}
    ) end as origin`;
}

/** A nameless canonical record borrows from its oldest named record, so that a merge loses nobody's name. */
export function nameOf(canonical: string, column: NameColumn, visible: Visible): string {
  return `case when ${canonical}.display_name is not null then ${canonical}.${column} else coalesce((
    select named.${column} from ${ownedBy(visible, `${canonical}.principal_id`, "identity_hub", "named")}
    where named.display_name is not null order by named.created_at limit 1), ${canonical}.${column}) end`;
}

/** The name of the row `canonical` for this caller: the person's own, or as the caller's realms last had it. */
export function shownName(visible: Visible, column: NameColumn): string {
  if (!visible.realms) return nameOf("canonical", column, visible);
  return `case when ${isResident(visible)} then ${nameOf("canonical", column, visible)} else (
    select had.${column} from ${ownedBy(visible, "canonical.principal_id", "realm_name", "had")} order by had.at desc limit 1) end`;
}

/** Null for a confined caller while the person of the row `canonical` lives in another realm. */
export function ofResident(visible: Visible, value: string): string {
  return `case when ${isResident(visible)} then ${value} end`;
}

/** The columns of a `HubPerson`, from the row of a record and the row `canonical`. */
export function personColumns(record: string, visible: Visible): string {
  return `${recordColumns(record, visible)},
    canonical.principal_id as "canonicalId", canonical.status as "canonicalStatus",
    ${shownName(visible, "display_name")} as "displayName", ${shownName(visible, "name_reading")} as "nameReading",
    ${ofResident(visible, "canonical.current_realm_key")} as "realmKey", ${ofResident(visible, "canonical.bond_code")} as "bondCode",
    ${ofResident(visible, instant("canonical.bond_at"))} as "bondAt", ${instant("canonical.erased_at")} as "erasedAt"`;
}

const HANDLE_KEYS = "unnest($1::text[], $2::text[]) with ordinality key(namespace, id, n)";

/**
 * Keys given as two arrays, each with its `claim`, and the `record` and `canonical` of its holder. A confined caller finds
 * people only by its own links, and has still to check that an account is its own.
 */
export function claimsOf(visible: Visible, kind: "link" | "account"): string {
  const asked = `l.external_id = key.id and l.provider = key.namespace and l.ended_at is null and ${isVerified(visible, "l")}`;
  const claim =
    kind === "link" && visible.realms
      ? `lateral (select principal_id, local_to from ${rowsOf(visible, "identity_external_link", "l", asked)}
          where ended_at is null order by local_to is not null, linked_at, link_id limit 1) claim`
      : rowsOf(visible, "claim", "claim", `digest = identity.claim_digest('${kind}', key.namespace, key.id)`);
  return `${HANDLE_KEYS}, ${claim}, ${personOf(visible, "claim.principal_id")}`;
}

/** One more column, if any, for a statement that finds people by links through `claimsOf`. */
export function localLinkColumn({ realms }: Visible): string {
  return realms ? `, claim.local_to is not null as "foundByLocalLink"` : "";
}

/** Every present and former name of a person, as JSON. It is for deciding who someone is, and never for an answer. */
export function allNamesOf(canonicalId: string): string {
  return `array_to_json(array(select json_build_object('displayName', display_name, 'nameReading', name_reading)
    from ${ownedBy(EVERYTHING, canonicalId, "person_name", "had")} where realm_key is null or former_at is not null))`;
}

export const PERSON_KEYS = "unnest($1::uuid[]) with ordinality key(id, n)";
