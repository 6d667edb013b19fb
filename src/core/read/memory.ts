// Remembers what was read of the people in use, and never gives an answer that is older than its request: before anything is
// taken from memory, a check that began after it was asked for drops all that has changed.
import type { Sql } from "../../db/sql.js";
import { sharedRead } from "../../kernel/batching.js";
import { changesSince, hasRestarted, type Moment } from "./changes.js";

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
  readonly bytes: number;
  readonly name: string;
  readonly place: Place;
  /** Whether it has been asked for since the last look for something to give up. */
  isInUse: boolean;
  isDropped: boolean;
}

/** One shelf's entries for one sight, by name. */
type Place = Map<string, Entry>;

/** What was dropped while a read was under way. It may have seen the person as they were. */
interface Reading {
  dropped: Set<string> | "all";
}

/** Beyond this, it is quicker to forget everything. */
const MOST_CHANGES = 10_000;
const NEARLY_FULL = 100_000;
/** About what an entry takes: its place in the indexes, and its value by the length of its JSON. */
const bytesOf = (value: unknown, owners: readonly string[]): number =>
  200 + 150 * owners.length + 1.5 * JSON.stringify(value).length;

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

export const FORGETFUL: Recall = (_, keys, read) => read(keys);

export class Memory {
  /** Not a cache library, whose one map and list would take a quarter of the time of a large batch. */
  private readonly entries = new Set<Entry>();
  /** Goes round the entries, and gives up those that were not used since it last passed. */
  private hand: Iterator<Entry, undefined> | undefined;
  private readonly byOwner = new Map<string, Set<Entry>>();
  private readonly readings = new Set<Reading>();
  /** The hashes of keys that were read lately. Once memory is full, only one that comes again is remembered, so that a scan displaces nobody. */
  private readonly lately = new Int32Array(2 ** 16);
  private seen: Moment | null = null;
  private bytesLeft: number;
  /** Drops all that changed before this call. */
  readonly check = sharedRead(() => this.dropChanged());

  constructor(
    private readonly sql: Sql,
    megabytes: number,
  ) {
    this.bytesLeft = megabytes * 2 ** 20;
  }

  get size(): number {
    return this.entries.size;
  }

  /** For the callers who see the same. */
  forOneSight(): Recall {
    const places = new Map<unknown, Place>();
    return (shelf, keys, read) => {
      const place = places.get(shelf) ?? new Map();
      places.set(shelf, place);
      return this.recall(place, shelf, keys, read);
    };
  }

  /** For an idle server, so that an erased person does not stay. */
  async sweep(): Promise<void> {
    // An iterator that rests keeps alive what its set held before.
    this.hand?.next();
    if (this.size > 0) await this.check().catch(() => this.drop(null));
  }

  private async recall<Key, Value>(
    place: Place,
    shelf: Shelf<Key, Value>,
    keys: readonly Key[],
    read: (keys: readonly Key[]) => Promise<Value[]>,
  ): Promise<Value[]> {
    const names = keys.map(shelf.keyOf);
    const held = names.map((name) => (name === null ? undefined : place.get(name)));
    const values = held.map((entry) => entry?.value as Value);
    const fill = async (needs: (entry: Entry | undefined) => boolean): Promise<void> => {
      const lacking: number[] = [];
      for (let at = 0; at < held.length; at++) if (needs(held[at])) lacking.push(at);
      if (lacking.length === 0) return;
      const reading: Reading = { dropped: new Set() };
      this.readings.add(reading);
      try {
        const found = await read(lacking.map((at) => keys[at] as Key));
        for (const [n, at] of lacking.entries()) {
          const [name, value] = [names[at], found[n] as Value];
          values[at] = value;
          if (name != null && !place.has(name) && (this.bytesLeft > NEARLY_FULL || this.comesAgain(name)))
            this.keep(place, name, value, shelf.ownersOf(value, keys[at] as Key), reading);
        }
      } finally {
        this.readings.delete(reading);
      }
    };

    const found = held.filter((entry) => entry !== undefined);
    for (const entry of found) entry.isInUse = true;
    // A check costs about as much as reading a few people.
    if (found.length === 0 || found.length < Math.min(keys.length / 2, 20)) await fill(() => true);
    else
      await Promise.all([fill((entry) => !entry), this.check().then(() => fill((entry) => entry?.isDropped === true))]);
    return values;
  }

  private comesAgain(name: string): boolean {
    const hash = hashOf(name);
    const wasRead = this.lately[hash >>> 16] === hash;
    this.lately[hash >>> 16] = hash;
    return wasRead;
  }

  private keep(
    place: Place,
    name: string,
    value: unknown,
    owners: readonly string[] | null,
    { dropped }: Reading,
  ): void {
    if (owners === null || dropped === "all" || owners.some((id) => dropped.has(id))) return;
    const entry = {
      value: Object.freeze(value),
      owners,
      bytes: bytesOf(value, owners),
      name,
      place,
      isInUse: false,
      isDropped: false,
    };
    place.set(name, entry);
    this.entries.add(entry);
    for (const id of owners) this.byOwner.set(id, (this.byOwner.get(id) ?? new Set<Entry>()).add(entry));
    this.bytesLeft -= entry.bytes;
    while (this.bytesLeft < 0 && this.size > 0) {
      const next = this.hand?.next().value;
      if (!next) this.hand = this.entries.values();
      else if (next.isInUse) next.isInUse = false;
      else this.remove(next);
    }
  }

  private remove(entry: Entry): void {
    entry.isDropped = true;
    entry.place.delete(entry.name);
    this.entries.delete(entry);
    this.bytesLeft += entry.bytes;
    for (const id of entry.owners) {
      const own = this.byOwner.get(id);
      if (own?.delete(entry) && own.size === 0) this.byOwner.delete(id);
    }
  }

  private async dropChanged(): Promise<void> {
    const { seen } = this;
    const { ids, until } = await changesSince(this.sql, seen, MOST_CHANGES);
    if (until === seen && ids) return;
    this.drop(seen === null || hasRestarted(seen, until) ? null : ids);
    this.seen = until;
  }

  private drop(ids: readonly string[] | null): void {
    for (const entry of ids?.flatMap((id) => [...(this.byOwner.get(id) ?? [])]) ?? this.entries)
      if (!entry.isDropped) this.remove(entry);
    for (const reading of this.readings) {
      if (ids === null) reading.dropped = "all";
      else if (reading.dropped !== "all") for (const id of ids) reading.dropped.add(id);
    }
  }
}
