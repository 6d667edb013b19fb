import DataLoader from "dataloader";
import type { Lookup } from "../../batching.js";

const QUIET_MS = 25;
const FLOOD_SPACING_MS = 400;

/**
 * A loader for a source with a rate limit. A batch leaves once keys stop coming, and in a flood only every so often,
 * but after `maxWaitMs` at the latest. `batch` learns when its first key came.
 */
export function gathering<Key, Value>(
  maxWaitMs: number,
  batch: (keys: readonly Key[], openedAt: number) => Promise<Value[]>,
): Lookup<Key, Value> {
  let openedAt = 0;
  let lastKeyAt = 0;
  let notBefore = 0;
  const loader = new DataLoader<Key, Value>(
    (keys) => {
      notBefore = keys.length > 1 ? performance.now() + FLOOD_SPACING_MS : 0;
      return batch(keys, openedAt);
    },
    {
      cache: false,
      batchScheduleFn(dispatch: () => void): void {
        openedAt = performance.now();
        const look = (): void => {
          const due = Math.min(Math.max(lastKeyAt + QUIET_MS, notBefore), openedAt + maxWaitMs);
          const wait = due - performance.now();
          // After the timer, the requests that have arrived meanwhile get their turn first.
          if (wait > 0) setTimeout(() => setImmediate(look), wait);
          else dispatch();
        };
        setImmediate(look);
      },
    },
  );
  return (key) => {
    lastKeyAt = performance.now();
    return loader.load(key);
  };
}
