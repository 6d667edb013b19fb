// Batched reads: one statement for any number of keys, answered in the keys' order.

import { instant, rowsByKey, type Sql, type Statement } from "../../db/sql.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import type { Sight } from "../access/caller.js";
import type { ExternalLink, HubPerson, Names, RecordSummary, ServiceBinding, SettableStatus, Trust } from "../model.js";
import { ADDRESS_FAMILIES } from "../rules/same-person.js";
import {
  allNamesOf,
  claimsOf,
  linksOf,
  localLinkColumn,
  ownedBy,
  PERSON_KEYS,
  personColumns,
  personOf,
  recordColumns,
  rowsOf,
} from "./sql.js";
import { EVERYTHING, type ForSight, perSight } from "./visibility.js";

/** Who holds an identifier, whatever the caller may see. */
export interface Holder {
  readonly recordId: string;
  readonly canonicalId: string;
  readonly status: SettableStatus;
  /** The clearance that wrote the link. */
  readonly clearance: Trust;
  /** Only where the identifier is an address, which people may share. */
  readonly allNames: readonly Names[] | null;
}

/** `knownTo` is unfiltered: show only the realms of the caller's registry. */
export type KnownRecord = RecordSummary & { readonly knownTo: readonly string[] };

export type PersonWithLinks = HubPerson & { readonly links: ExternalLink[] };

const BY_ID = perSight(
  "person-by-id",
  (visible) => `select key.n::int, ${personColumns("own", visible)} from ${PERSON_KEYS}, ${personOf(visible, "key.id")},
    ${rowsOf(visible, "identity_hub", "own", "own.principal_id = record.principal_id and own.zone = record.zone")}`,
);

const BY_LINK = perSight(
  "person-by-link",
  (visible) =>
    `select key.n::int, ${personColumns("canonical", visible)} ${localLinkColumn(visible)} from ${claimsOf(visible, "link")}`,
);

const BY_ACCOUNT = perSight(
  "person-by-account",
  (visible) => `select key.n::int, ${personColumns("canonical", visible)} from ${claimsOf(visible, "account")},
      ${rowsOf(visible, "service_binding", "b", "b.principal_id = claim.principal_id")}
    where b.service = key.namespace and b.service_uid = key.id and b.status = 'active'`,
);

const RECORDS = perSight(
  "records",
  (visible) => `select key.n::int, ${recordColumns("own", visible)}, member.known_to as "knownTo"
    from ${PERSON_KEYS}, ${ownedBy(visible, "key.id", "identity_hub", "own")} order by own.origin_at, own.created_at`,
);

/** The columns of an `ExternalLink`, from the row `l`. */
export const LINK_COLUMNS = `l.link_id as id, l.principal_id as "personId", l.provider, l.external_id as "externalId",
  l.verified, l.local_to is not null as local, l.clearance, ${instant("l.linked_at")} as "linkedAt", ${instant("l.ended_at")} as "endedAt"`;
export const LINK_ORDER = `l.linked_at, l.provider collate "C", l.external_id collate "C", l.link_id`;

/** The columns of a `ServiceBinding`, from the row `b`. */
export const BINDING_COLUMNS = `b.binding_id as id, b.principal_id as "personId", b.service, b.service_uid as "serviceUid",
  b.status, ${instant("b.bound_at")} as "boundAt", ${instant("b.revoked_at")} as "revokedAt"`;
export const BINDING_ORDER = `b.bound_at, b.service collate "C", b.service_uid collate "C", b.binding_id`;

const LINKS = perSight(
  "links",
  (visible) =>
    `select key.n::int, ${LINK_COLUMNS} from ${PERSON_KEYS}, ${linksOf(visible, "key.id")} order by ${LINK_ORDER}`,
);

const BY_LINK_WITH_LINKS = perSight(
  "person-and-links-by-link",
  (visible) => `select key.n::int, ${personColumns("canonical", visible)}, held.links ${localLinkColumn(visible)}
    from ${claimsOf(visible, "link")}, lateral (
      select json_agg(link) as links from (select ${LINK_COLUMNS} from ${linksOf(visible, "record.canonical_id")} order by ${LINK_ORDER}) link
    ) held`,
);

const BINDINGS = perSight(
  "bindings",
  (visible) => `select key.n::int, ${BINDING_COLUMNS}
    from ${PERSON_KEYS}, ${ownedBy(visible, "key.id", "service_binding", "b")} order by ${BINDING_ORDER}`,
);

const HOLDERS: Statement = {
  name: "holders",
  text: `select key.n::int, record.principal_id as "recordId", record.canonical_id as "canonicalId", canonical.status, claim.clearance,
      case when split_part(key.namespace, ':', 1) in (${ADDRESS_FAMILIES.map((family) => `'${family}'`)})
        then ${allNamesOf("record.canonical_id")} end as "allNames"
    from ${claimsOf(EVERYTHING, "link")}`,
};

type Batch<Key, Value> = (sql: Sql, sight: Sight, keys: readonly Key[]) => Promise<Value[]>;

async function each<Row>(sql: Sql, [statement, columns]: ReturnType<ForSight>): Promise<Row[][]> {
  const count = (columns[0] as readonly string[]).length;
  return count === 0 ? [] : rowsByKey(count, await sql.query<Row & { n: number }>(statement, columns));
}

async function first<Row>(...query: Parameters<typeof each>): Promise<(Row | null)[]> {
  return (await each<Row>(...query)).map((rows) => rows[0] ?? null);
}

export function columnsOf(handles: readonly ChannelHandle[]): string[][] {
  return [handles.map((handle) => handle.channel), handles.map((handle) => handle.externalId)];
}

export const findPersons: Batch<string, HubPerson | null> = (sql, sight, ids) => first(sql, BY_ID(sight, [ids]));

export const resolveLinks: Batch<ChannelHandle, HubPerson | null> = (sql, sight, handles) =>
  first(sql, BY_LINK(sight, columnsOf(handles)));

/** The same, with what `listLinks` would give, in one round trip. The link that matched is always among them. */
export const resolveLinksWithLinks: Batch<ChannelHandle, PersonWithLinks | null> = (sql, sight, handles) =>
  first(sql, BY_LINK_WITH_LINKS(sight, columnsOf(handles)));

/** An account is given as a handle: its service as the channel, and its uid. */
export const resolveAccounts: Batch<ChannelHandle, HubPerson | null> = (sql, sight, accounts) =>
  first(sql, BY_ACCOUNT(sight, columnsOf(accounts)));

/** By canonical id, oldest origin first. */
export const listRecords: Batch<string, KnownRecord[]> = (sql, sight, ids) => each(sql, RECORDS(sight, [ids]));

/** By canonical id, oldest first, ended ones included. */
export const listLinks: Batch<string, ExternalLink[]> = (sql, sight, ids) => each(sql, LINKS(sight, [ids]));

/** By canonical id, oldest first, revoked ones included. */
export const listBindings: Batch<string, ServiceBinding[]> = (sql, sight, ids) => each(sql, BINDINGS(sight, [ids]));

export function findHolders(sql: Sql, handles: readonly ChannelHandle[]): Promise<(Holder | null)[]> {
  return first(sql, [HOLDERS, columnsOf(handles)]);
}
