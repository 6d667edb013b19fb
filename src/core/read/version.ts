// A person's version is a digest of what the caller reads of them, so it tells of no change that is out of their sight.
// It is made from the rows that the request has read, so it never vouches for a change that its answer did not show.
import { digestOf } from "../../kernel/digest.js";
import { operation } from "../access/gate.js";
import type { HubPerson, Person } from "../model.js";
import { formerNamesOf } from "./former-names.js";
import { wholeLineage } from "./lineage.js";
import type { Reader } from "./reader.js";

const LENGTH = 32;

export async function versionOf(reader: Reader, person: HubPerson): Promise<string> {
  const { canonicalId, canonicalStatus, displayName, nameReading, realmKey, bondCode, erasedAt } = person;
  const { features } = reader.hub;
  const [formerNames, records, links, bindings, [latest], ofFeatures] = await Promise.all([
    formerNamesOf(reader, person),
    reader.records(person),
    reader.links(person),
    reader.bindings(person),
    // The latest event tells apart a change that has been taken back.
    reader.store.lineage({ ...wholeLineage(canonicalId), limit: 1, fromEnd: true }),
    Promise.all(features.flatMap((feature) => feature.versioned?.(reader, canonicalId) ?? [])),
  ]);
  const seen = [
    [canonicalId, canonicalStatus, displayName, nameReading, realmKey, bondCode, erasedAt, latest?.id],
    formerNames,
    records.map(({ id }) => id).sort(),
    links.map(({ id, endedAt }) => [id, endedAt]),
    bindings.map(({ id, status }) => [id, status]),
    ofFeatures,
  ];
  return digestOf(JSON.stringify(seen)).slice(0, LENGTH);
}

/** It needs a scope even of a token's own person, because it follows their scheduled changes. */
export const personVersion = operation(
  "identity:read",
  async (reader: Reader, person: Person): Promise<string | null> => (person.listing ? null : versionOf(reader, person)),
);
