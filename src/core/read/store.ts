import type { Sql } from "../../db/sql.js";
import { batched, type Lookup, sharedRead } from "../../kernel/batching.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { oncePerSight, type Sight } from "../access/caller.js";
import type { ExternalLink, HubPerson, ServiceBinding, Zone } from "../model.js";
import { loadRegistry, type Registry } from "../registry/registry.js";
import { listSnapshots, type Moment, type Snapshot } from "./as-of.js";
import { type BriefLookups, briefLookups } from "./brief.js";
import { type LineageEvent, type LineageWindow, listLineage } from "./lineage.js";
import * as queries from "./queries.js";

/** The hub's lookups for the callers who see the same, batched across requests. Lists go by canonical id. */
export interface PersonStore {
  readonly sql: Sql;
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

function createStore(sql: Sql, sight: Sight): PersonStore {
  return {
    sql,
    byId: batched((ids) => queries.findPersons(sql, sight, ids)),
    byLink: batched((handles) => queries.resolveLinks(sql, sight, handles)),
    byLinkWithLinks: batched((handles) => queries.resolveLinksWithLinks(sql, sight, handles)),
    brief: briefLookups(sql, sight, false),
    briefWithLinks: briefLookups(sql, sight, true),
    byAccount: batched((accounts) => queries.resolveAccounts(sql, sight, accounts)),
    holder: batched((handles) => queries.findHolders(sql, handles)),
    records: batched((ids) => queries.listRecords(sql, sight, ids)),
    links: batched((ids) => queries.listLinks(sql, sight, ids)),
    bindings: batched((ids) => queries.listBindings(sql, sight, ids)),
    lineage: batched((windows) => listLineage(sql, sight, windows)),
    asOf: batched((moments) => listSnapshots(sql, sight, moments)),
    registry: sharedRead(() => loadRegistry(sql, sight)),
  };
}

export function createStores(sql: Sql): PersonStores {
  const of = oncePerSight((sight) => createStore(sql, sight));
  return { internal: of({ clearance: "internal" }), external: of({ clearance: "external" }), of };
}
