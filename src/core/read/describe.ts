// The parts of a person that come from the hub and the directory together.

import { type ChannelHandle, familyOf, handleKey } from "../../kernel/identifier.js";
import { dirId } from "../../kernel/person-id.js";
import { DIRECTORY_PROVIDER, handleOf } from "../join.js";
import { isActive, isLiveVerified, type Origin, type Person } from "../model.js";
import type { DirectoryRecord } from "../ports/provider.js";
import type { Realm } from "../registry/registry.js";
import { isOwnPerson } from "./own-person.js";
import type { Reader } from "./reader.js";

export async function listingOf(reader: Reader, person: Person): Promise<DirectoryRecord | null> {
  const records = await reader.listings(person);
  return records.find((record) => record.active) ?? records[0] ?? null;
}

export function displayNameOf(reader: Reader, person: Person): string | null | Promise<string | null> {
  if (person.listing) return person.listing.displayName;
  return person.displayName ?? listingOf(reader, person).then((record) => record?.displayName ?? null);
}

export async function sourceOf(reader: Reader, person: Person): Promise<string> {
  return (await listingOf(reader, person))?.source ?? "hub";
}

/** A record that says its person has left grants nothing, even where the hub still has them as active. */
export async function grantsOf(reader: Reader, person: Person, kind: "roles" | "projectIds"): Promise<string[]> {
  if (!isActive(person)) return [];
  const isOwn = !reader.seesDirectory && (await isOwnPerson(reader, person));
  const grants = [
    ...new Set((await reader.listings(person, isOwn)).flatMap((record) => (record.active ? record[kind] : []))),
  ];
  return grants.length > 0 && (await areGrantsWithheld(reader, person)) ? [] : grants;
}

export async function areGrantsWithheld(reader: Reader, person: Person): Promise<boolean> {
  const { features, directory } = reader.hub;
  if (person.listing || directory.zone !== "internal") return false;
  if ((await reader.registry()).realms.some(({ key, zone }) => key === person.realmKey && zone === "internal"))
    return false;
  return (await Promise.all(features.map((feature) => feature.withholdsGrants?.(reader, person.canonicalId)))).includes(
    true,
  );
}

/** Sorted by channel. Within one, the directory's come first and then the hub's, so the newest is last. */
export async function handlesOf(reader: Reader, person: Person): Promise<ChannelHandle[]> {
  const [records, links] = await Promise.all([reader.listings(person), reader.links(person)]);
  const linked = links
    .filter(isLiveVerified)
    .filter((link) => link.provider !== DIRECTORY_PROVIDER)
    .map(handleOf);
  const handles = [...records.flatMap((record) => record.handles), ...linked];
  const latest = new Map(handles.map((handle) => [handleKey(handle), handle]));
  return handles
    .filter((handle) => latest.get(handleKey(handle)) === handle)
    .sort((a, b) => Number(a.channel > b.channel) - Number(a.channel < b.channel));
}

export async function emailsOf(reader: Reader, person: Person): Promise<string[]> {
  const addresses = (await handlesOf(reader, person)).filter((handle) => familyOf(handle.channel) === "email");
  return [...new Set(addresses.map((handle) => handle.externalId))];
}

/** A stored link counts even when its record is gone, because that `dir:` id still resolves. */
export async function directoryIdsOf(reader: Reader, person: Person): Promise<string[]> {
  if (!reader.seesDirectory) return [];
  const [records, links] = await Promise.all([reader.listings(person), reader.links(person)]);
  const stored = links.filter(isLiveVerified).filter((link) => link.provider === DIRECTORY_PROVIDER);
  return [...new Set([...records.map((record) => record.personId), ...stored.map((link) => link.externalId)])];
}

export async function idsOf(reader: Reader, person: Person): Promise<string[]> {
  const [records, directoryIds] = await Promise.all([reader.records(person), directoryIdsOf(reader, person)]);
  return [...new Set([person.canonicalId, ...records.map((record) => record.id), ...directoryIds.map(dirId)])];
}

/** The person as a lookup of each of their ids would give them. A `dir:` id stands for the canonical record. */
export async function underEachId(reader: Reader, person: Person): Promise<Person[]> {
  const [ids, records] = await Promise.all([idsOf(reader, person), reader.records(person)]);
  const byId = new Map(records.map((record) => [record.id, record]));
  return ids.map((id) => ({ ...person, ...(byId.get(id) ?? byId.get(person.canonicalId)), id }) as Person);
}

export async function originsOf(reader: Reader, person: Person): Promise<Origin[]> {
  return (await reader.records(person)).flatMap((record) => record.origin ?? []);
}

export async function realmsKnowing(reader: Reader, person: Person): Promise<Realm[]> {
  const [{ realms }, records] = await Promise.all([reader.registry(), reader.records(person)]);
  if (person.listing) return realms.filter(({ zone }) => zone === reader.hub.directory.zone);
  return realms.filter(({ key }) => records.some(({ knownTo }) => knownTo.includes(key)));
}
