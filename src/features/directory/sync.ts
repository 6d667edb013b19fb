import { mkdir } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { operation } from "../../core/access/gate.js";
import type { Acting, Hub } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import type { MirrorCounts } from "../../core/ports/wiki.js";
import { type FileLock, tryFileLock } from "../../db/file-lock.js";
import { digestOf } from "../../kernel/digest.js";
import { SetupError } from "../../kernel/errors.js";
import { describeFault } from "../../kernel/log.js";
import type { SettledLeavers } from "../import/index.js";
import { announceChanges, announcingJob } from "./changes.js";
import { endWithdrawnLinks } from "./enrolled-links.js";
import { deactivateLeavers } from "./leavers.js";
import { storeJoins } from "./pairs.js";

export interface SyncReport extends MirrorCounts {
  /** Joins by handle that were stored as links. */
  readonly joined: number;
  /** Links from an enrolment whose handle the directory no longer gives that person. */
  readonly unlinked: number;
  /** Only with `deactivates`. */
  readonly leavers?: SettledLeavers;
}

export interface SyncOptions {
  /** Retires people even if that is most of them. */
  readonly force?: boolean;
  /** The setting deactivate_leavers. */
  readonly deactivates?: boolean;
  readonly signal?: AbortSignal;
}

interface Mirrored {
  readonly counts: MirrorCounts | null;
  /** The ids of the records whose status the upstream could not give. */
  readonly unsure?: readonly string[] | undefined;
}

async function lockMirror(home: string, signal: AbortSignal | undefined): Promise<FileLock> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  for (;;) {
    const lock = tryFileLock(join(home, "sync.lock"));
    if (lock) return lock;
    await setTimeout(200, undefined, { signal });
  }
}

async function mirrorUpstream(hub: Hub, { force = false, signal }: SyncOptions): Promise<Mirrored> {
  const { directory } = hub;
  if (!directory.upstream?.listAll) return { counts: null };
  const lock = await lockMirror(hub.settings.home, signal);
  try {
    const listing = await directory.listUpstream(signal);
    const counts = listing && (await directory.wiki.mirror(listing, force));
    directory.forgetAnswers();
    return { counts, unsure: listing?.records.flatMap((record) => (record.statusUnknown ? record.personId : [])) };
  } finally {
    lock.release();
  }
}

/** Mirrors the upstream, if there is one. Joins are stored before, so that its edits cannot break them, and after. */
export const syncDirectory = operation(
  "operator",
  async (acting: Acting, options: SyncOptions): Promise<SyncReport> => {
    let joined = await storeJoins(acting, options.signal);
    const earlier = await announceChanges(acting, options.signal);
    const { counts, unsure } = await mirrorUpstream(acting.hub, options);
    if (counts?.written) joined += await storeJoins(acting, options.signal);
    if (counts) await announceChanges(acting, options.signal, earlier);
    const unlinked = await endWithdrawnLinks(acting);
    const leavers = options.deactivates ? await deactivateLeavers(acting, options.force, unsure) : undefined;
    return { written: 0, retired: 0, unchanged: 0, ...counts, joined, unlinked, leavers };
  },
);

/** A brake is only logged, or the same files would be tried again and again. */
async function followLeavers(acting: Acting): Promise<void> {
  try {
    const gone = acting.hub.directory.wiki.index.records().filter(({ active }) => !active);
    await storeJoins(acting, undefined, gone);
    await deactivateLeavers(acting);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    acting.hub.log.warn({ fault: describeFault(error) }, "the wiki's leavers wait for `directory sync --force`");
  }
}

/** Syncs, and follows the wiki. With an upstream, the first sync starts at once. */
export function directoryJobs(acting: Acting, everyMs: number, deactivates: boolean): Job[] {
  const { directory, settings, log } = acting.hub;
  const startedAt = Date.now();
  const syncing: Job = {
    // Each home has a mirror of its own, which all of its servers share.
    name: `directory sync ${digestOf(hostname() + settings.home)}`,
    everyMs,
    async aloneWhen() {
      const syncedAt = directory.wiki.syncedAt?.getTime() ?? 0;
      const last = directory.upstream && syncedAt < startedAt ? 0 : Math.max(syncedAt, startedAt);
      return Date.now() - last >= 0.9 * everyMs;
    },
    run: async (signal) => log.info(await syncDirectory(acting, { signal, deactivates }), "synced the directory"),
  };
  // A mirror's leavers wait for the end of its sync, so that the brake sees them all at once.
  const followsLeavers = deactivates && !directory.upstream?.listAll;
  const announcing = announcingJob(acting, async () => followsLeavers && followLeavers(acting));
  return everyMs > 0 ? [syncing, announcing] : [announcing];
}
