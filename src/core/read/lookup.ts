// The ways of asking "who is this?". A stranger, and someone the caller may not see, is null.

import {
  type ChannelHandle,
  checkIdentifierLength,
  normalHandle,
  normalNamespace,
  normalOpaqueId,
} from "../../kernel/identifier.js";
import { checkKeyCount } from "../../kernel/paging.js";
import { dirId, isUuid, parsePersonId } from "../../kernel/person-id.js";
import { hasScope, SCOPES } from "../access/caller.js";
import { operation } from "../access/gate.js";
import { BY_ID } from "../access/names-scope.js";
import { type HubPerson, type Instant, isActive, type Person, type SettableStatus } from "../model.js";
import type { DirectoryRecord } from "../ports/provider.js";
import type { Snapshot } from "./as-of.js";
import type { Wanted } from "./brief.js";
import { areGrantsWithheld } from "./describe.js";
import { perRequest } from "./per-request.js";
import type { Reader } from "./reader.js";

/** The handle in normal form, and who holds it in the hub. */
async function findHolder(
  reader: Reader,
  channel: string,
  id: string,
  wanted?: Wanted,
): Promise<[ChannelHandle | null, HubPerson | null]> {
  checkIdentifierLength(id, ["externalId"]);
  const { phoneRegion } = reader.hub.settings;
  const handle = normalHandle(channel, id, phoneRegion);
  return [handle, handle && (await reader.byLink(handle, wanted))];
}

/** The hub person whom the record is joined to, or else the directory's own. */
export async function personOfRecord(reader: Reader, record: DirectoryRecord): Promise<Person | null> {
  const { joinedId, sharers } = await reader.join(reader.hub.directory.forRecord(record)).ofRecord(record);
  if (joinedId !== null) return reader.canonicalById(joinedId);
  const id = dirId(record.personId);
  const listed: SettableStatus = record.active ? "active" : "inactive";
  const status = sharers.some((holder) => holder.status === "blocked") ? "blocked" : listed;
  return { listing: record, id, canonicalId: id, status, canonicalStatus: status };
}

export const personByLink = operation(
  "identity:read",
  async (
    reader: Reader,
    link: Readonly<Record<"provider" | "externalId", string>>,
    wanted?: Wanted,
  ): Promise<HubPerson | null> => {
    return reader.noteRead("identifiers", (await findHolder(reader, link.provider, link.externalId, wanted))[1]);
  },
);

export const personByService = operation(
  "identity:read",
  async (
    reader: Reader,
    { service, serviceUid }: Readonly<Record<"service" | "serviceUid", string>>,
  ): Promise<HubPerson | null> => {
    checkIdentifierLength(serviceUid, ["serviceUid"]);
    const [channel, externalId] = [normalNamespace(service), normalOpaqueId(serviceUid)];
    if (channel === null || externalId === null) return null;
    return reader.noteRead("identifiers", await reader.store.byAccount({ channel, externalId }));
  },
);

export const resolveByChannel = operation(
  "identity:read",
  async (reader: Reader, asked: ChannelHandle, wanted?: Wanted): Promise<Person | null> => {
    const [handle, holder] = await findHolder(reader, asked.channel, asked.externalId, wanted);
    if (reader.caller.logsReads) await reader.noteRead("identifiers", holder);
    if (handle === null || !reader.seesDirectory) return holder;

    const { directory } = reader.hub;
    const record = await (holder ? directory.forEnrolled() : directory.full).byHandle(handle);
    if (record === null) return holder;
    const person = await reader.noteRead("identifiers", await personOfRecord(reader, record));
    // The record may be joined to someone active, which must not lift the block on this handle's holder.
    return holder?.status === "blocked" && person !== null && isActive(person) ? holder : person;
  },
);

async function findByDirectoryId(reader: Reader, directoryId: string): Promise<Person | null> {
  if (!reader.seesDirectory) return null;
  const { full } = reader.hub.directory;
  const holderId = await reader.join(full).storedHolder(directoryId);
  if (holderId !== null) return reader.canonicalById(holderId);
  const record = await full.byId(directoryId);
  return record && personOfRecord(reader, record);
}

/** The answer's `id` is the one asked for, letter for letter: gateways pair answers by position and cannot be redirected. */
function asAsked(person: Person | null, id: string): Person | null {
  return person === null || person.id === id ? person : { ...person, id };
}

export const findPerson = operation(
  BY_ID,
  async (reader: Reader, { id }: { readonly id?: unknown }): Promise<Person | null> => {
    const parsed = parsePersonId(id, ["id"]);
    const person = await ("uuid" in parsed ? reader.byId(parsed.uuid) : findByDirectoryId(reader, parsed.directoryId));
    return asAsked(person, String(id));
  },
);

export const findCanonical = operation(
  BY_ID,
  async (reader: Reader, asked: { readonly id: string }): Promise<Person | null> => {
    const person = await findPerson(reader, asked);
    return person && reader.canonicalOf(person);
  },
);

const briefById = perRequest((reader, ids: readonly string[]) => reader.brief({}).byIds(ids));

/** The person of a canonical id that the hub itself has read, as far as they are wanted. */
export async function wantedOf(reader: Reader, canonicalId: string, wanted: Wanted): Promise<HubPerson | null> {
  if (!wanted.brief || wanted.links) return reader.canonicalById(canonicalId);
  const person = await briefById(reader, canonicalId);
  return person?.status === "merged" ? reader.canonicalById(canonicalId) : person;
}

/** Looks all keys up at once, so that they share statements. A key that fails has its error in its place. */
export function findEach<Key, Found>(
  keys: readonly Key[],
  find: (key: Key) => Promise<Found>,
): Promise<(Found | Error)[]> {
  return Promise.all(keys.map((key) => find(key).catch((error: Error) => error)));
}

export const findPersons = operation(
  BY_ID,
  async (reader: Reader, ids: readonly unknown[], wanted: Wanted = {}): Promise<(Person | Error | null)[]> => {
    if (!wanted.brief || !ids.every((id): id is string => typeof id === "string" && isUuid(id))) {
      return findEach(ids, (id) => findPerson(reader, { id }));
    }
    const found = await reader.brief(wanted).byIds(ids);
    return ids.map((id, at) => asAsked(found[at] ?? null, id));
  },
);

export const personsByIds = operation(
  BY_ID,
  (reader: Reader, { ids }: { readonly ids: readonly string[] }, wanted?: Wanted) =>
    findPersons(reader, checkKeyCount(ids, "ids"), wanted),
);

export const resolveByChannels = operation(
  "identity:read",
  (reader: Reader, { handles }: { readonly handles: readonly ChannelHandle[] }, wanted?: Wanted) =>
    findEach(checkKeyCount(handles, "handles"), (handle) => resolveByChannel(reader, handle, wanted)),
);

/** It needs a scope even of a token's own person, whose past may hold someone since unmerged from them. */
export const personAsOf = operation(
  "identity:read",
  async (reader: Reader, person: Person, at: Instant): Promise<Snapshot | null> => {
    if (person.listing) return null;
    await reader.noteRead("history", person);
    // A `dir:` id stands for the canonical record.
    return reader.store.asOf({ id: isUuid(person.id) ? person.id.toLowerCase() : person.canonicalId, at });
  },
);

export const describeCaller = operation("signed-in", async ({ caller }: Reader) => {
  const { subject, actor, scopes, clearance, realmKeys = null, source = null, expiresAt = null } = caller;
  const allows = SCOPES.filter((scope) => hasScope(caller, scope));
  return { name: subject ?? actor, scopes, allows, clearance, realmKeys, source, expiresAt };
});

export const readRegistry = operation("identity:read", (reader: Reader) => reader.registry());

export const projectMembers = operation(
  "identity:read",
  async (reader: Reader, { projectId }: { readonly projectId: string }): Promise<Person[]> => {
    checkIdentifierLength(projectId, ["projectId"]);
    const id = normalOpaqueId(projectId);
    if (id === null || !reader.seesDirectory) return [];
    const records = (await reader.hub.directory.full.members(id)).filter((record) => record.active);
    const persons = await Promise.all(records.map((record) => personOfRecord(reader, record)));
    const active = persons.filter((person) => person !== null).filter(isActive);
    const isWithheld = await Promise.all(active.map((person) => areGrantsWithheld(reader, person)));
    const members = active.filter((_, place) => !isWithheld[place]);
    return [...new Map(members.map((person) => [person.canonicalId, person])).values()];
  },
);

/** Everyone who has or had this as a link, verified or not, or as an account. */
export const idsKnownAs = operation(
  "operator",
  async (reader: Reader, provider: string, externalId: string): Promise<string[]> => {
    const handle = normalHandle(provider, externalId, reader.hub.settings.phoneRegion);
    const rows = await reader.store.sql.query<{ id: string }>(
      `select distinct canonical_id as id from identity.principal where principal_id in (
       select principal_id from identity.identity_external_link where provider = $1 and external_id = $2
       union select principal_id from identity.service_binding where service = $1 and service_uid = $3
     ) order by 1`,
      [normalNamespace(provider), handle?.externalId, normalOpaqueId(externalId)],
    );
    return rows.map((row) => row.id);
  },
);
