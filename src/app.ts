// Wires the layers together. What a command may not need is imported when it is used, so that each starts quickly.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readLogOf } from "./core/audit.js";
import type { Feature } from "./core/feature.js";
import type { Hub, Storage } from "./core/hub.js";
import type { Directory } from "./core/ports/directory.js";
import type { Keycloak } from "./core/ports/keycloak.js";
import type { IdentityProvider } from "./core/ports/provider.js";
import type { ScimTarget } from "./core/ports/scim.js";
import type { Wiki } from "./core/ports/wiki.js";
import { Memory } from "./core/read/memory.js";
import { Database } from "./db/database.js";
import { holdsHub, migrate } from "./db/migrate.js";
import { accessFeature } from "./features/access/feature.js";
import { accountsFeature } from "./features/accounts/feature.js";
import { directoryFeature } from "./features/directory/feature.js";
import type { Parts } from "./features/doctor/doctor.js";
import { duplicatesFeature } from "./features/duplicates/feature.js";
import { importFeature } from "./features/import/feature.js";
import { invitationsFeature } from "./features/invitations/feature.js";
import { keycloakFeature } from "./features/keycloak/feature.js";
import { organisationFeature } from "./features/organisation/feature.js";
import { provisioningFeature } from "./features/provisioning/feature.js";
import { scheduleFeature } from "./features/schedule/feature.js";
import { scimFeature } from "./features/scim/feature.js";
import { statementsFeature } from "./features/statements/feature.js";
import { upgradeFeature } from "./features/upgrade/feature.js";
import { webhooksFeature } from "./features/webhooks/feature.js";
import { Clock } from "./kernel/clock.js";
import { SetupError } from "./kernel/errors.js";
import type { Log } from "./kernel/log.js";
import type { Settings } from "./settings.js";

/** Every feature that has tables, jobs or hooks. */
export const FEATURES: readonly Feature[] = [
  invitationsFeature,
  directoryFeature,
  importFeature,
  statementsFeature,
  upgradeFeature,
  keycloakFeature,
  organisationFeature,
  accessFeature,
  accountsFeature,
  scheduleFeature,
  scimFeature,
  provisioningFeature,
  duplicatesFeature,
  webhooksFeature,
];

export interface OpenStorage extends Storage {
  /** True if there was no hub before this opening. */
  readonly isNew: boolean;
  close(): Promise<void>;
}

/** The hub with all of its settings, as the ways in get it. */
export interface App extends Hub, OpenStorage {
  readonly settings: Settings;
  readonly memory: Memory | null;
}

export interface Opening {
  /** False for a command that reads people, which must not answer from a new, empty hub. */
  readonly create?: boolean;
  /** False leaves the schema as it is. */
  readonly migrate?: boolean;
  /** For a server, which keeps the people in use in memory. */
  readonly remembers?: boolean;
  /** In place of `Date.now`, for days and scheduled changes. */
  readonly now?: (() => number) | undefined;
}

async function closingOnFailure<Result>(
  storage: { close(): Promise<void> },
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await storage.close();
    throw error;
  }
}

/** Where the hub's data is, in words. */
export function whereIs({ database: { url, home } }: Settings): string {
  return url === null ? `the folder ${home}` : "the database of DATABASE_URL";
}

/** True where opening the database would make its folder. */
function lacksFolder({ database, home }: Settings): boolean {
  return database.url === null && !existsSync(join(home, "database"));
}

export async function openStorage(settings: Settings, log: Log, opening: Opening = {}): Promise<OpenStorage> {
  const { create = true, migrate: migrates = true } = opening;
  const noHub = new SetupError(
    `Nothing was done: ${whereIs(settings)} holds no hub. Check IDENTITY_HUB_HOME and DATABASE_URL.`,
  );
  if (!create && lacksFolder(settings)) throw noHub;
  const loadEntities = async () => [
    ...(await import("./core/entities.js")).CORE_ENTITIES,
    ...(await Promise.all(FEATURES.map((feature) => feature.entities?.() ?? []))).flat(),
  ];
  const database = await Database.open(settings.database, loadEntities, log);
  return closingOnFailure(database, async () => {
    const isNew = !(await holdsHub(database.sql));
    if (isNew && !create) throw noHub;
    const applied = migrates ? await migrate(database) : [];
    if (applied.length > 0) log.info({ applied }, "migrated the database");
    return { database, features: FEATURES, isNew, close: () => database.close() };
  });
}

async function openUpstream(settings: Settings, log: Log): Promise<IdentityProvider | null> {
  const { directory, notion, phoneRegion, home, env } = settings;
  if (directory.module !== undefined) {
    const { loadProviderModule } = await import("./connectors/module/provider-module.js");
    return loadProviderModule(directory.module, home, { options: directory.options, env, phoneRegion, log });
  }
  if (notion === null) return null;
  const { NotionProvider } = await import("./connectors/notion/notion-provider.js");
  return new NotionProvider({ ...notion, phoneRegion, log });
}

async function openWiki({ wikiFolder: folder, phoneRegion }: Settings, log: Log): Promise<Wiki> {
  const { WikiProvider } = await import("./connectors/wiki/wiki-provider.js");
  return WikiProvider.open({ folder, phoneRegion, log });
}

async function openDirectory(settings: Settings, log: Log): Promise<Directory> {
  const { ChainedDirectory } = await import("./features/directory/directory.js");
  const upstream = await openUpstream(settings, log);
  return new ChainedDirectory(await openWiki(settings, log), upstream, settings.directory, log);
}

export async function openKeycloak({ env }: Settings): Promise<Keycloak> {
  return new (await import("./connectors/keycloak/admin.js")).KeycloakAdmin(env);
}

export async function openScimTargets({ scimTargets, env }: Settings): Promise<ScimTarget[]> {
  const { scimTarget } = await import("./connectors/scim/target.js");
  return scimTargets.map((target) => scimTarget(target, env));
}

/** For `doctor`: opening these creates and migrates nothing. */
export function partsOf(settings: Settings, log: Log): Parts {
  const hasKeycloak = Object.entries(settings.env).some(([name, value]) => name.startsWith("KEYCLOAK_") && value);
  return {
    settings,
    openStorage: async () => (lacksFolder(settings) ? null : openStorage(settings, log, { migrate: false })),
    openWiki: () => openWiki(settings, log),
    openUpstream: () => openUpstream(settings, log),
    openKeycloak: async () => (hasKeycloak ? openKeycloak(settings) : null),
  };
}

export async function openHub(settings: Settings, log: Log, opening?: Opening): Promise<App> {
  const storage = await openStorage(settings, log, opening);
  return closingOnFailure(storage, async () => {
    const { database } = storage;
    const { createStores } = await import("./core/read/store.js");
    // Many short commands can grow a hub without any one of them writing enough to ask for this.
    await database.sql.query("select identity.refresh_statistics()");
    const directory = await openDirectory(settings, log);
    const memory =
      opening?.remembers && settings.memoryMegabytes > 0 ? new Memory(database.sql, settings.memoryMegabytes) : null;
    const stores = createStores(database.sql, memory);
    const replicaStores = database.replica ? createStores(database.replica) : stores;
    const logRead = readLogOf(database);
    const close = (): Promise<void> => directory.close().then(storage.close);
    const clock = new Clock(settings.timeZone, opening?.now);
    return { ...storage, settings, log, clock, memory, stores, replicaStores, directory, logRead, close };
  });
}
