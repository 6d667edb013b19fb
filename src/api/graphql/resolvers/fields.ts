import { hasScope } from "../../../core/access/caller.js";
import { operation } from "../../../core/access/gate.js";
import { type ExternalLink, type Instant, isActive, type Person, withoutRepeats } from "../../../core/model.js";
import * as describe from "../../../core/read/describe.js";
import { formerNamesOf } from "../../../core/read/former-names.js";
import { type LineageEvent, pageLineage } from "../../../core/read/lineage.js";
import { personAsOf } from "../../../core/read/lookup.js";
import { personOfToken } from "../../../core/read/own-person.js";
import type { Reader } from "../../../core/read/reader.js";
import { senderBlockOf } from "../../../core/read/sender-block.js";
import { personVersion } from "../../../core/read/version.js";
import { getBondKind, getMunicipality, getRealm, versionOfEntry } from "../../../core/registry/registry.js";
import type { Resolvers } from "../generated.js";

/** Where the record in between is out of the caller's sight, the canonical stands in for it. */
async function mergedInto(reader: Reader, person: Person): Promise<Person | null> {
  if (person.listing || person.mergedIntoId === null) return null;
  return (await reader.byId(person.mergedIntoId)) ?? reader.canonicalOf(person);
}

/** A token without a scope reads only its own person, and an event may belong to someone since unmerged from them. */
async function personOfEvent(reader: Reader, event: LineageEvent): Promise<Person | null> {
  const person = await reader.byId(event.personId);
  if (hasScope(reader.caller, "identity:read")) return person;
  return person?.canonicalId === (await personOfToken(reader))?.id ? person : null;
}

/** A token without a scope reads its own lineage, but not who changed it or the notes that they left. */
const eventNotes = operation("identity:read", async (_: Reader, event: LineageEvent) => event);

/** A field without a resolver is a property of the same name, and null for someone known only to the directory. */
export const objectFields: Resolvers = {
  Person: {
    mergedInto: (person, _, { reader }) => mergedInto(reader, person),
    canonical: async (person, _, { reader }) => (await reader.canonicalOf(person)) ?? person,
    ids: async (person, _, context) => context.counted(await describe.idsOf(context.reader, person)),
    records: async (person, _, context) => context.counted(await describe.underEachId(context.reader, person)),
    version: (person, _, { reader }) => personVersion(reader, person),
    enrolled: (person) => !person.listing,
    active: isActive,
    displayName: (person, _, { reader }) => describe.displayNameOf(reader, person),
    formerNames: async (person, _, context) => context.counted(await formerNamesOf(context.reader, person)),
    origins: async (person, _, context) => context.counted(await describe.originsOf(context.reader, person)),
    realm: async (person, _, { reader }) =>
      person.listing || person.realmKey === null ? null : getRealm(await reader.registry(), person.realmKey),
    knownTo: (person, _, { reader }) => describe.realmsKnowing(reader, person),
    bond: (person) =>
      !person.listing && person.bondCode ? { code: person.bondCode, at: person.bondAt as Instant } : null,
    links(person, { includeEnded }, context) {
      const links = includeEnded ? context.reader.links(person) : context.reader.liveLinks(person);
      const shown = (read: readonly ExternalLink[]): readonly ExternalLink[] => context.counted(withoutRepeats(read));
      return links instanceof Promise ? links.then(shown) : shown(links);
    },
    services: async (person, { includeRevoked }, context) =>
      context.counted(
        (await context.reader.bindings(person)).filter((one) => includeRevoked || one.status !== "revoked"),
      ),
    lineage: (person, args, { reader }) =>
      pageLineage((window) => reader.lineage(window), person.listing ? null : person.canonicalId, args),
    asOf: async (person, { at }, context) => {
      const snapshot = await personAsOf(context.reader, person, at);
      return (
        snapshot && {
          ...snapshot,
          links: context.counted(withoutRepeats(snapshot.links)),
          services: context.counted(snapshot.services),
        }
      );
    },

    directoryId: async (person, _, { reader }) => (await describe.directoryIdsOf(reader, person))[0] ?? null,
    roles: (person, _, { reader }) => describe.grantsOf(reader, person, "roles"),
    projectIds: (person, _, { reader }) => describe.grantsOf(reader, person, "projectIds"),
    emails: async (person, _, context) => context.counted(await describe.emailsOf(context.reader, person)),
    channelHandles: async (person, _, context) => context.counted(await describe.handlesOf(context.reader, person)),
    source: (person, _, { reader }) => describe.sourceOf(reader, person),
    fetchedAt: async (person, _, { reader }) =>
      (await describe.listingOf(reader, person))?.fetchedAt.toISOString() ?? null,
    senderBlock: (person, _, { reader }) => senderBlockOf(reader, person),
  },
  LineageEvent: {
    person: (event, _, { reader }) => personOfEvent(reader, event),
    actor: async (event, _, { reader }) => (await eventNotes(reader, event)).actor,
    actingUser: async (event, _, { reader }) => (await eventNotes(reader, event)).actingUser,
    reason: async (event, _, { reader }) => (await eventNotes(reader, event)).reason,
  },
  PersonConnection: { totalCount: (page) => page.count() },
  BondKind: { version: (kind) => versionOfEntry(kind) },
  Realm: {
    version: (realm) => versionOfEntry(realm),
    maxBond: async (realm, _, { reader }) => getBondKind(await reader.registry(), realm.maxBondCode),
    municipality: async (realm, _, { reader }) => getMunicipality(await reader.registry(), realm.municipalityId),
  },
  Municipality: {
    version: (municipality) => versionOfEntry(municipality),
    parent: async ({ parentId }, _, { reader }) =>
      parentId === null ? null : getMunicipality(await reader.registry(), parentId),
  },
};
