// The first step of a write: everyone concerned, in one round trip.
import { queryOne, type Sql } from "../../db/sql.js";
import { batched } from "../../kernel/batching.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { readPersonId } from "../../kernel/person-id.js";
import type { Sight } from "../access/caller.js";
import type { Hub } from "../hub.js";
import { Join } from "../join.js";
import type { Zone } from "../model.js";
import type { DirectoryView } from "../ports/directory.js";
import { findHolders, LINK_ORDER, listLinks } from "../read/queries.js";
import { allNamesOf, membersOf, nameOf, ownedBy, rowsOf } from "../read/sql.js";
import { belongs, EVERYTHING, inRealms, isKnown, isVerified, perSight, type Visible } from "../read/visibility.js";
import { type Registry, registryColumns } from "../registry/registry.js";
import { type Concerns, claimKey, type Loaded, type PersonState, type UsedKey } from "./state.js";

type PersonRow = Omit<PersonState, "canonical" | "joined" | "unstoredJoin">;

const KEYS_PER_STATEMENT = 5_000;
const PERSON = "person.canonical_id";

const list = (select: string): string => `array_to_json(array(select to_json(item) from (${select}) item))`;

/** `visible`, and for a confined caller the columns of a `Confinement`, of a link or a binding. */
function sightColumns(visible: Visible, alias: string, idColumn: "link_id" | "binding_id"): string {
  const inZone = visible(alias, "member");
  if (!visible.realms) return `${inZone} as visible`;
  const realmsIn = (sight: Visible): string => `array(select realm_key
    from ${rowsOf(sight, "belonging", "own", `(own.principal_id, own.item_id) = (${alias}.principal_id, ${alias}.${idColumn})`)}
    where until is null and ${inRealms(sight, "array[realm_key]")})`;
  return `${inZone} and ${belongs(visible, alias, idColumn)} as visible, ${inZone} as "inZone",
    ${realmsIn(EVERYTHING)} as "realmKeys", ${realmsIn(visible)} as "ownRealmKeys"`;
}

function keptNamesColumn(visible: Visible): string {
  return `${list(`select realm_key as "realmKey", display_name as "displayName", name_reading as "nameReading"
    from ${ownedBy(visible, PERSON, "realm_name", "had")} order by had.at`)} as "keptNames",`;
}

const LOAD = perSight(
  "load",
  (visible) => `with used as materialized (
      select k.* from unnest($5::text[]) asked, ${rowsOf(EVERYTHING, "idempotency_key", "k", "digest = asked")}
    ), person as (
      select distinct record.canonical_id from (
        select unnest($1::uuid[]) union all select principal_id from used union all
        select claim.principal_id from unnest($2::text[], $3::text[], $4::text[]) asked (kind, namespace, id),
          ${rowsOf(EVERYTHING, "claim", "claim", "digest = identity.claim_digest(kind, namespace, id)")}
        union all select l.principal_id from unnest($3::text[], $4::text[]) asked (namespace, id),
          ${rowsOf(EVERYTHING, "identity_external_link", "l", "external_id = id and local_to is not null")}
        where provider = namespace and ended_at is null
      ) concerned (id), ${rowsOf(EVERYTHING, "principal", "record", "principal_id = concerned.id")}
    )
    select ${registryColumns(visible)}, array(select distinct unnest(services) from identity.realm) as "listedServices",
      ${list(`select digest, input_digest as "inputDigest", principal_id as "recordId" from used`)} as keys,
      ${list(`select (select version from identity.person_version(${PERSON})),
        json_build_object('displayName', ${nameOf("canonical", "display_name", visible)},
          'nameReading', ${nameOf("canonical", "name_reading", visible)}) as names, ${allNamesOf(PERSON)} as "allNames",
        ${visible.realms ? keptNamesColumn(visible) : ""}
        ${list(`select r.principal_id as id, r.zone, status, status_via as "statusVia", status_before_merge as "statusBeforeMerge",
            merged_into_id as "mergedIntoId", current_realm_key as "realmKey", bond_code as "bondCode", display_name as "displayName",
            name_reading as "nameReading", (extract(epoch from created_at) * 1000000)::bigint as "createdAt",
            erased_at is not null as erased, member.known_to as "knownTo", ${visible("r")} and ${isKnown(visible, PERSON)} as visible
            ${visible.realms ? `, ${visible("r")} as "inZone"` : ""}
          from ${ownedBy(EVERYTHING, PERSON, "identity_hub", "r")} order by created_at, r.principal_id`)} as records,
        ${list(`select link_id as id, l.principal_id as "personId", provider, external_id as "externalId", clearance,
            ${isVerified(visible, "l")} as verified, local_to is not null as local, local_to as "localTo",
            case when clearance <> 'internal' then array(select realm_key from ${rowsOf(EVERYTHING, "belonging", "own", "(own.principal_id, own.item_id) = (l.principal_id, l.link_id)")}
              where until is null and own.zone = 'external') end as "vouchedBy",
            ended_at as "endedAt", ${sightColumns(visible, "l", "link_id")}
          from ${ownedBy(EVERYTHING, PERSON, "identity_external_link", "l")} order by ${LINK_ORDER}`)} as links,
        ${list(`select binding_id as id, b.principal_id as "personId", service, service_uid as "serviceUid", status, b.zone, status_via as "statusVia",
            ${sightColumns(visible, "b", "binding_id")}
          from ${ownedBy(EVERYTHING, PERSON, "service_binding", "b")} order by bound_at`)} as bindings,
        array_to_json(array(select json_build_array(first_id, second_id, realm_key) from ${membersOf(EVERYTHING, PERSON)},
          ${rowsOf(EVERYTHING, "distinct_pair", "mark", "member.principal_id in (first_id, second_id)")})) as marks
        from person, ${rowsOf(EVERYTHING, "identity_hub", "canonical", `principal_id = ${PERSON}`)}`)} as persons`,
);

/** Decides joins from the persons that are loaded, and asks the database only about anyone else. */
export function joinOver(sql: Sql, persons: Loaded["persons"], view: DirectoryView, zone: Zone): Join {
  const storedLinks = batched((ids: readonly string[]) => listLinks(sql, { clearance: "internal" }, ids));
  const holder = batched((handles: readonly ChannelHandle[]) => findHolders(sql, handles));
  return new Join({ holder, links: async (id) => persons.get(id)?.links ?? storedLinks(id) }, view, zone);
}

/** `view` decides who is joined to the directory, and must never wait. With `into`, it adds to what is loaded already. */
export async function load(
  { directory }: Hub,
  sql: Sql,
  sight: Sight,
  all: readonly Concerns[],
  view: DirectoryView = directory.local,
  into?: Loaded,
): Promise<Loaded> {
  const persons = (into?.persons ?? new Map()) as Map<string, PersonState>;
  const join = joinOver(sql, persons, view, directory.zone);
  const enrolled = new Map<string, string | null>();
  const ids: string[] = [];
  for (const id of all.flatMap((concerns) => concerns.ids ?? []).map(readPersonId)) {
    if (id && "directoryId" in id) enrolled.set(id.directoryId, await join.ofDirectoryId(id.directoryId));
    const uuid = id && ("uuid" in id ? id.uuid : enrolled.get(id.directoryId));
    if (uuid) ids.push(uuid);
  }
  const claims = all.flatMap(({ links = [], accounts = [] }) => [
    ...links.map(({ channel, externalId }) => ["link", channel, externalId]),
    ...accounts.map(({ channel, externalId }) => ["account", channel, externalId]),
  ]);
  const columns = [
    ids,
    ...[0, 1, 2].map((at) => claims.map((claim) => claim[at])),
    all.flatMap((one) => one.keys ?? []),
  ];

  if (into && columns.every((column) => column.length === 0)) return into;
  const holders = (into?.holders ?? new Map()) as Map<string, string>;
  const localHolders = (into?.localHolders ?? new Map()) as Map<string, string[]>;
  const keys = new Map<string, UsedKey>();
  const loaded: PersonState[] = [];
  for (let start = 0; ; ) {
    const some = columns.map((column) => column.slice(start, start + KEYS_PER_STATEMENT));
    const found = await queryOne<Registry & { listedServices: string[]; keys: UsedKey[]; persons: PersonRow[] }>(
      sql,
      ...LOAD(sight, some),
    );
    for (const key of found.keys) keys.set(key.digest, key);
    for (const row of found.persons) {
      const canonical = row.records.find((record) => record.status !== "merged");
      if (!canonical || persons.has(canonical.id)) continue;
      const person = Object.assign(row, { canonical, joined: false, unstoredJoin: null });
      loaded.push(person);
      for (const { id } of row.records) persons.set(id, person);
      for (const link of row.links.filter(({ endedAt }) => endedAt === null)) {
        const key = claimKey("link", link.provider, link.externalId);
        if (link.local) localHolders.set(key, [...(localHolders.get(key) ?? []), link.personId]);
        else if (link.verified) holders.set(key, link.personId);
      }
      for (const { service, serviceUid, status, personId } of row.bindings) {
        if (status !== "revoked") holders.set(claimKey("account", service, serviceUid), personId);
      }
    }
    start += KEYS_PER_STATEMENT;
    if (columns.some((column) => column.length > start)) continue;
    await Promise.all(loaded.map((person) => noteJoin(person, join)));
    return { registry: found, persons, holders, localHolders, keys, listedServices: found.listedServices, enrolled };
  }
}

async function noteJoin(person: PersonState, join: Join): Promise<void> {
  const { records, stored, matchedBy } = await join.ofPerson(person.canonical.id);
  const unstoredJoin = matchedBy && { directoryId: records[0]?.personId, recordId: matchedBy.personId };
  Object.assign(person, { joined: stored || matchedBy !== null, unstoredJoin });
}
