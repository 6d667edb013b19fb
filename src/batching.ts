import DataLoader from "dataloader";

/** One key in, one value out. */
export type Lookup<Key, Value> = (key: Key) => Promise<Value>;

/**
 * A loader that batches across concurrent requests and remembers nothing.
 * Strangers share its batches, so a key must be checked before it joins: one that the database refuses fails them all.
 */
export function sharedLoader<Key, Value>(batch: (keys: readonly Key[]) => Promise<Value[]>): DataLoader<Key, Value> {
  return new DataLoader(batch, { cache: false, batchScheduleFn: (dispatch) => setImmediate(dispatch) });
}

export function batched<Key, Value>(batch: (keys: readonly Key[]) => Promise<Value[]>): Lookup<Key, Value> {
  const loader = sharedLoader(batch);
  return (key) => loader.load(key);
}
