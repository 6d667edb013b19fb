// A process's queues: one for each set of callers who see the same, so that no score rests on anything out of their sight.
import v8 from "node:v8";
import { LRUCache } from "lru-cache";
import type { Sight } from "../../core/access/caller.js";
import type { Hub } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import { Refusal } from "../../kernel/errors.js";
import { Queue } from "./queue.js";

/** How many persons a server holds, in all of its queues, while nobody asks for them. */
const MOST_HELD_UNASKED = 200_000;
/** A queue is in use for this long after it was asked for. */
const IN_USE_MS = 15 * 60_000;
/** Twice what a person with a name and two links takes. */
const BYTES_PER_PERSON = 3_000;
const MOST_QUEUES = 100;

interface Kept {
  readonly queue: Queue;
  askedAt: number;
  /** Settles when the queue's last user is done. */
  lastUse: Promise<unknown>;
}

type Queues = LRUCache<string, Kept>;

const byDatabase = new WeakMap<Hub["database"], Queues>();

function queuesOf({ database }: Hub): Queues {
  const queues = byDatabase.get(database) ?? new LRUCache({ max: MOST_QUEUES });
  byDatabase.set(database, queues);
  return queues;
}

function keptFor(hub: Hub, { clearance, realmKeys }: Sight, seesDirectory: boolean): Kept {
  const key = JSON.stringify([clearance, realmKeys?.toSorted(), seesDirectory]);
  const kept = queuesOf(hub).get(key) ?? {
    queue: new Queue(hub.database.sql, { clearance, realmKeys }, seesDirectory),
    askedAt: Number.NEGATIVE_INFINITY,
    lastUse: Promise.resolve(),
  };
  queuesOf(hub).set(key, kept);
  return kept;
}

function afterOthers<Result>(kept: Kept, work: () => Promise<Result>): Promise<Result> {
  const result = kept.lastUse.then(work);
  // Its own caller hears of a failure.
  kept.lastUse = result.then(
    () => {},
    () => {},
  );
  return result;
}

/** How many persons the queue can hold before the process, and its sign-ins with it, would run out of memory. */
function roomFor({ subjects }: Queue): number {
  return subjects.size + Math.floor(v8.getHeapStatistics().total_available_size / BYTES_PER_PERSON);
}

/** Gives `read` the caller's queue, with every change that was committed before this call. */
export function withQueue<Result>(
  hub: Hub,
  sight: Sight,
  seesDirectory: boolean,
  read: (queue: Queue) => Promise<Result>,
): Promise<Result> {
  const kept = keptFor(hub, sight, seesDirectory);
  kept.askedAt = performance.now();
  const { queue } = kept;
  return afterOthers(kept, async () => {
    if (await queue.catchUp(() => roomFor(queue))) return read(queue);
    throw new Refusal(
      "LIMIT_EXCEEDED",
      "This server has too little memory to compare so many people. Use a key for fewer realms, or raise Node's --max-old-space-size.",
    );
  });
}

async function keepUp(hub: Hub, signal: AbortSignal): Promise<void> {
  const queues = queuesOf(hub);
  let held = 0;
  // The one that was last asked for comes first.
  for (const [key, kept] of [...queues.entries()]) {
    const { queue } = kept;
    const room = (): number => {
      const isInUse = performance.now() - kept.askedAt < IN_USE_MS;
      return signal.aborted ? 0 : Math.min(roomFor(queue), isInUse ? Infinity : Math.max(0, MOST_HELD_UNASKED - held));
    };
    const isKept = await afterOthers(kept, async () => queue.subjects.size <= room() && queue.catchUp(room));
    if (isKept) held += queue.subjects.size;
    else queues.delete(key);
  }
}

/** Keeps every queue up. `ahead` starts that of those who see everything. */
export function queueJob(hub: Hub, ahead: boolean): Job {
  if (ahead) keptFor(hub, { clearance: "internal" }, true);
  return { name: "duplicates", everyMs: 1_000, run: (stop) => keepUp(hub, stop) };
}
