// A provider module that reads people from a JSON file. Copy it into the home as provider.mjs, and add to identity-hub.toml:
//
//   [directory]
//   module = "./provider.mjs"
//   options = { file = "people.json" }
//
// people.json stands beside it: [{ "id": "e1", "name": "Ruby Lin", "projects": ["alpha"], "handles": { "line": "U1" } }]
import { readFile } from "node:fs/promises";

/** @type {import("identity-hub").ProviderFactory} */
export default function jsonProvider({ options }) {
  const file = new URL(options.file ?? "people.json", import.meta.url);

  async function listAll(signal) {
    const people = JSON.parse(await readFile(file, { encoding: "utf8", signal }));
    return people.map((person) => ({
      personId: person.id,
      displayName: person.name ?? null,
      roles: person.roles ?? [],
      projectIds: person.projects ?? [],
      handles: Object.entries(person.handles ?? {}).map(([channel, externalId]) => ({ channel, externalId })),
      active: person.active ?? true,
      source: "json",
      fetchedAt: new Date(),
    }));
  }

  /** For each key, the records that claim it. */
  async function claimants(keys, keysOf, signal) {
    const found = new Map(keys.map((key) => [key, []]));
    for (const record of await listAll(signal)) for (const key of new Set(keysOf(record))) found.get(key)?.push(record);
    return keys.map((key) => found.get(key));
  }

  const sole = (records) => (records.length === 1 ? records[0] : null);
  // Enough for opaque ids and ASCII addresses. For phone numbers, use normalHandle from "identity-hub".
  const keyOf = ({ channel, externalId }) =>
    `${channel}\n${channel === "email" ? externalId.toLowerCase() : externalId}`;

  return {
    name: "json",
    listAll,
    resolveByChannel: async (handles, signal) =>
      (await claimants(handles.map(keyOf), (record) => record.handles.map(keyOf), signal)).map(sole),
    findById: async (ids, signal) => (await claimants(ids, (record) => [record.personId], signal)).map(sole),
    projectMembers: (ids, signal) => claimants(ids, (record) => record.projectIds, signal),
  };
}
