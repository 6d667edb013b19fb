// Remembers what was read of the people in use, and never gives an answer that is older than its request: before anything is
// taken from memory, a check that began after it was asked for drops all that has changed.
import { LRUCache } from "lru-cache";
import type { Sql } from "../../db/sql.js";
import { sharedRead } from "../../kernel/batching.js";
import { changesSince, type Moment } from "./changes.js";

/** A kind of thing that can be remembered. */
export interface Shelf<Key, Value> {
  /** Null for a key that is not to be remembered. */
  keyOf(key: Key): string | null;
  /** The ids that are noted in `recent_change` whenever the value would change. Null where there are none such, as for a stranger. */
  ownersOf(value: Value, key: Key): readonly string[] | null;
}

/** Gives the values of a batch, and reads those that it does not remember. Requests share them, so they must not be changed. */
export type Recall = <Key, Value>(
  shelf: Shelf<Key, Value>,
  keys: readonly Key[],
  read: (keys: readonly Key[]) => Promise<Value[]>,
) => Promise<Value[]>;

interface Entry {
  readonly value: unknown;
  readonly owners: readonly string[];
}

/** What was dropped while a read was under way. It may have seen the person as they were. */
interface Reading {
  dropped: Set<string> | "all";
}

/** Beyond this, it is quicker to forget everything. */
const MOST_CHANGES = 10_000;
/** An entry's bytes, measured: its place in the cache and the index, and its value by the length of its JSON. */
const sizeOf = ({ value, owners }: Entry): number => 250 + 200 * owners.length + 2 * JSON.stringify(value).length;

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

export const FORGETFUL: Recall = (_, keys, read) => read(keys);

export class Memory {
  private readonly entries: LRUCache<string, Entry>;
  private readonly byOwner = new Map<string, Set<string>>();
  private readonly readings = new Set<Reading>();
  /** The hashes of keys that were read lately. Only one that comes again is remembered, so that a scan displaces nobody. */
  private readonly lately = new Int32Array(2 ** 16);
  private seen: Moment | null = null;
  private shelves = 0;
  /** Drops all that changed before this call. */
  readonly check = sharedRead(() => this.dropChanged());

  constructor(
    private readonly sql: Sql,
    megabytes: number,
  ) {
    this.entries = new LRUCache({
      maxSize: Math.ceil(megabytes * 2 ** 20),
      sizeCalculation: sizeOf,
      dispose: (entry, name) => this.unlist(entry, name),
    });
  }

  get size(): number {
    return this.entries.size;
  }

  /** For the callers who see the same. */
  forOneSight(): Recall {
    const prefixes = new Map<unknown, string>();
    return (shelf, keys, read) => {
      const prefix = prefixes.get(shelf) ?? `${this.shelves++} `;
      prefixes.set(shelf, prefix);
      return this.recall(prefix, shelf, keys, read);
    };
  }

  /** For an idle server, so that an erased person does not stay. */
  async sweep(): Promise<void> {
    if (this.size > 0) await this.check().catch(() => this.drop(null));
  }

  private async recall<Key, Value>(
    prefix: string,
    shelf: Shelf<Key, Value>,
    keys: readonly Key[],
    read: (keys: readonly Key[]) => Promise<Value[]>,
  ): Promise<Value[]> {
    const names = keys.map((key) => {
      const own = shelf.keyOf(key);
      return own === null ? "" : prefix + own;
    });
    const values = Array<Value>(keys.length);
    const fill = async (places: readonly number[]): Promise<void> => {
      if (places.length === 0) return;
      const reading: Reading = { dropped: new Set() };
      this.readings.add(reading);
      try {
        const found = await read(places.map((at) => keys[at] as Key));
        for (const [n, at] of places.entries()) {
          const value = found[n] as Value;
          values[at] = value;
          if (this.comesAgain(names[at] ?? ""))
            this.keep(names[at] ?? "", value, shelf.ownersOf(value, keys[at] as Key), reading);
        }
      } finally {
        this.readings.delete(reading);
      }
    };

    const [held, lacking]: [number[], number[]] = [[], []];
    for (const [at, name] of names.entries()) (this.entries.has(name) ? held : lacking).push(at);
    // A check costs about as much as reading a few people.
    if (held.length === 0 || held.length < Math.min(lacking.length, 20))
      return fill([...keys.keys()]).then(() => values);
    const takeHeld = (): Promise<void> =>
      fill(
        held.filter((at) => {
          const entry = this.entries.get(names[at] ?? "");
          values[at] = entry?.value as Value;
          return entry === undefined;
        }),
      );
    await Promise.all([this.check().then(takeHeld), fill(lacking)]);
    return values;
  }

  private comesAgain(name: string): boolean {
    if (name === "") return false;
    const hash = hashOf(name);
    const wasRead = this.lately[hash >>> 16] === hash;
    this.lately[hash >>> 16] = hash;
    return wasRead;
  }

  private keep(name: string, value: unknown, owners: readonly string[] | null, { dropped }: Reading): void {
    if (owners === null || dropped === "all" || owners.some((id) => dropped.has(id))) return;
    this.entries.set(name, { value: Object.freeze(value), owners });
    for (const id of this.entries.has(name) ? owners : [])
      this.byOwner.set(id, (this.byOwner.get(id) ?? new Set<string>()).add(name));
  }

  private unlist({ owners }: Entry, name: string): void {
    for (const id of owners) {
      const names = this.byOwner.get(id);
      if (names?.delete(name) && names.size === 0) this.byOwner.delete(id);
    }
  }

  private async dropChanged(): Promise<void> {
    const { seen } = this;
    const { ids, until } = await changesSince(this.sql, seen, MOST_CHANGES);
    this.drop(until.started === seen?.started ? ids : null);
    this.seen = until;
  }

  private drop(ids: readonly string[] | null): void {
    if (ids === null) this.entries.clear();
    for (const id of ids ?? []) for (const name of this.byOwner.get(id) ?? []) this.entries.delete(name);
    for (const reading of this.readings) {
      if (ids === null) reading.dropped = "all";
      else if (reading.dropped !== "all") for (const id of ids) reading.dropped.add(id);
    }
  }
}
