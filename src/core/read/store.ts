import type { Sql } from "../../db/sql.js";
import { batched, type Lookup, sharedRead } from "../../kernel/batching.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { oncePerSight, type Sight } from "../access/caller.js";
import type { ExternalLink, HubPerson, ServiceBinding, Zone } from "../model.js";
import { loadRegistry, type Registry } from "../registry/registry.js";
import { listSnapshots, type Moment, type Snapshot } from "./as-of.js";
import { type BriefLookups, briefLookups } from "./brief.js";
import { type LineageEvent, type LineageWindow, listLineage } from "./lineage.js";
import { FORGETFUL, type Memory, type Recall, type Shelf } from "./memory.js";
import * as queries from "./queries.js";
import { listsByPerson, personsByHandle, personsById } from "./shelves.js";

/** The hub's lookups for the callers who see the same, batched across requests. Lists go by canonical id. */
export interface PersonStore {
  readonly sql: Sql;
  /** For a feature's own batches. */
  readonly recall: Recall;
  readonly byId: Lookup<string, HubPerson | null>;
  readonly byLink: Lookup<ChannelHandle, HubPerson | null>;
  readonly byLinkWithLinks: Lookup<ChannelHandle, queries.PersonWithLinks | null>;
  readonly brief: BriefLookups;
  readonly briefWithLinks: BriefLookups;
  readonly byAccount: Lookup<ChannelHandle, HubPerson | null>;
  readonly holder: Lookup<ChannelHandle, queries.Holder | null>;
  readonly records: Lookup<string, queries.KnownRecord[]>;
  readonly links: Lookup<string, ExternalLink[]>;
  readonly bindings: Lookup<string, ServiceBinding[]>;
  readonly lineage: Lookup<LineageWindow, LineageEvent[]>;
  readonly asOf: Lookup<Moment, Snapshot | null>;
  readonly registry: () => Promise<Registry>;
}

/** Those of a zone are for unconfined callers. */
export interface PersonStores extends Readonly<Record<Zone, PersonStore>> {
  readonly of: (sight: Sight) => PersonStore;
}

function createStore(sql: Sql, sight: Sight, recall: Recall): PersonStore {
  type Read<Key, Value> = (sql: Sql, sight: Sight, keys: readonly Key[]) => Promise<Value[]>;
  const remembered = <Key, Value>(shelf: Shelf<Key, Value>, read: Read<Key, Value>): Lookup<Key, Value> =>
    batched((keys) => recall(shelf, keys, (some) => read(sql, sight, some)));
  return {
    sql,
    recall,
    byId: remembered(personsById(), queries.findPersons),
    byLink: remembered(personsByHandle(), queries.resolveLinks),
    byLinkWithLinks: remembered(personsByHandle<queries.PersonWithLinks>(), queries.resolveLinksWithLinks),
    brief: briefLookups(sql, sight, recall, false),
    briefWithLinks: briefLookups(sql, sight, recall, true),
    byAccount: remembered(personsByHandle(), queries.resolveAccounts),
    holder: batched((handles) => queries.findHolders(sql, handles)),
    records: remembered(listsByPerson(), queries.listRecords),
    links: remembered(listsByPerson(), queries.listLinks),
    bindings: remembered(listsByPerson(), queries.listBindings),
    lineage: batched((windows) => listLineage(sql, sight, windows)),
    asOf: batched((moments) => listSnapshots(sql, sight, moments)),
    registry: sharedRead(() => loadRegistry(sql, sight)),
  };
}

export function createStores(sql: Sql, memory: Memory | null = null): PersonStores {
  const of = oncePerSight((sight) => createStore(sql, sight, memory?.forOneSight() ?? FORGETFUL));
  return { internal: of({ clearance: "internal" }), external: of({ clearance: "external" }), of };
}
