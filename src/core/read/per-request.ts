import DataLoader from "dataloader";
import type { Lookup } from "../../kernel/batching.js";
import type { Reader } from "./reader.js";

/** A feature's own lookup: what one request asks for at once shares a statement, and is read once. */
export function perRequest<Key, Value>(
  batch: (reader: Reader, keys: readonly Key[]) => Promise<Value[]>,
): (reader: Reader, key: Key) => Promise<Value> {
  function makeLookup(reader: Reader): Lookup<Key, Value> {
    const loader = new DataLoader<Key, Value>((keys) => batch(reader, keys), {
      cache: false,
      batchScheduleFn: setImmediate,
    });
    // DataLoader's own cache makes a new promise for every hit.
    const asked = new Map<string, Promise<Value>>();
    return (key) => {
      const text = String(key);
      const value = asked.get(text) ?? loader.load(key);
      asked.set(text, value);
      return value;
    };
  }
  return (reader, key) => reader.own(makeLookup)(key);
}
