import type { Zone } from "../access/caller.js";
import { batched, type Lookup } from "../batching.js";
import type { ChannelHandle } from "../identifier/identifier.js";
import type { Log } from "../log.js";
import type { Settings } from "../settings/settings.js";
import type { DirectoryRecord, IdentityProvider } from "./provider.js";
import { WikiProvider } from "./wiki/wiki-provider.js";

/** A provider behind loaders that batch across requests. */
export interface DirectoryView {
  readonly byHandle: Lookup<ChannelHandle, DirectoryRecord | null>;
  readonly byId: Lookup<string, DirectoryRecord | null>;
  readonly members: Lookup<string, DirectoryRecord[]>;
}

export interface Directory {
  readonly zone: Zone;
  /** Everything the directory can find out. */
  readonly full: DirectoryView;
  /** What is in memory. It never waits, so it is the one to use inside a transaction. */
  readonly local: DirectoryView;
  /** The view to describe someone in the hub from. */
  forEnrolled(): DirectoryView;
  close(): Promise<void>;
}

function viewOf(provider: IdentityProvider): DirectoryView {
  return {
    byHandle: batched((handles) => provider.resolveByChannel(handles)),
    byId: batched((ids) => provider.findById(ids)),
    members: batched((projectIds) => provider.projectMembers(projectIds)),
  };
}

export async function openDirectory(settings: Settings, log: Log): Promise<Directory> {
  const wiki = await WikiProvider.open({ folder: settings.wikiFolder, phoneRegion: settings.phoneRegion, log });
  const view = viewOf(wiki);
  return { zone: settings.directory.zone, full: view, local: view, forEnrolled: () => view, close: () => wiki.close() };
}
