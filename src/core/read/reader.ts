import type { Sql } from "../../db/sql.js";
import type { Lookup } from "../../kernel/batching.js";
import type { Day } from "../../kernel/day.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import type { Caller } from "../access/caller.js";
import type { Read } from "../audit.js";
import type { Hub } from "../hub.js";
import { Join } from "../join.js";
import type { ExternalLink, HubPerson, Person, ServiceBinding } from "../model.js";
import type { DirectoryView } from "../ports/directory.js";
import type { DirectoryRecord } from "../ports/provider.js";
import type { Registry } from "../registry/registry.js";
import { seesDirectory } from "../rules/trust.js";
import type { BriefLookups, Wanted } from "./brief.js";
import type { LineageEvent, LineageWindow } from "./lineage.js";
import type { KnownRecord } from "./queries.js";
import type { PersonStore, PersonStores } from "./store.js";

/** What one request reads, each thing once. A write is followed by a new reader. */
export class Reader {
  readonly store: PersonStore;
  readonly seesDirectory: boolean;
  private day: Day | undefined;
  private readonly loaded = new Map<unknown, unknown>();

  constructor(
    readonly hub: Hub,
    readonly caller: Caller,
    readonly stores: PersonStores = hub.stores,
    readonly whenGone?: () => AbortSignal,
  ) {
    this.store = stores.of(caller);
    this.seesDirectory = seesDirectory(caller, hub.directory.zone);
  }

  byId(uuid: string): Promise<HubPerson | null> {
    return this.once("person", uuid, this.store.byId);
  }

  /** A brief person is not kept, because another part of the request may want the whole. */
  brief({ links }: Wanted): BriefLookups {
    return links ? this.store.briefWithLinks : this.store.brief;
  }

  /** Reads the person's links in the same statement, for a caller who will ask for them. */
  byLink(handle: ChannelHandle, wanted: Wanted = {}): Promise<HubPerson | null> {
    if (wanted.brief) return this.brief(wanted).byLink(handle);
    if (!wanted.links) return this.store.byLink(handle);
    return this.store.byLinkWithLinks(handle).then((person) => {
      if (person) this.once("links", person.canonicalId, async () => person.links);
      return person;
    });
  }

  /** Null only if the person has passed out of the caller's sight since they were read. */
  async canonicalOf(person: Person): Promise<Person | null> {
    if (person.id === person.canonicalId) return person;
    if (person.listing) return { ...person, id: person.canonicalId };
    return this.canonicalById(person.canonicalId);
  }

  /** Follows a merge that has happened since the id was known to be canonical. */
  async canonicalById(uuid: string): Promise<HubPerson | null> {
    const person = await this.byId(uuid);
    return person === null || person.id === person.canonicalId ? person : this.store.byId(person.canonicalId);
  }

  records(person: Person): Promise<KnownRecord[]> {
    return this.listOf(person, "records", this.store.records);
  }

  links(person: Person): Promise<ExternalLink[]> {
    return this.logged("identifiers", person, this.listOf(person, "links", this.store.links));
  }

  liveLinks(person: Person): readonly ExternalLink[] | Promise<readonly ExternalLink[]> {
    const atHand = person.listing ? undefined : person.liveLinks;
    if (atHand) return this.logged("identifiers", person, atHand);
    return this.links(person).then((links) => links.filter((link) => link.endedAt === null));
  }

  bindings(person: Person): Promise<ServiceBinding[]> {
    return this.logged("identifiers", person, this.listOf(person, "bindings", this.store.bindings));
  }

  lineage(window: LineageWindow): Promise<LineageEvent[]> {
    return this.logged("history", window, this.store.lineage(window));
  }

  /** Gives the person once the audit log has the read. */
  noteRead<Found extends Person | null>(read: Read, person: Found): Found | Promise<Found> {
    return this.logged(read, person, person);
  }

  /** The directory records that describe this person. `isOwn` says that they are the caller, who may read them anyway. */
  listings(person: Person, isOwn = false): Promise<readonly DirectoryRecord[]> {
    if (person.listing) return Promise.resolve([person.listing]);
    if (!this.seesDirectory && !isOwn) return Promise.resolve([]);
    return this.once("listings", person.canonicalId, async (id) => {
      return (await this.join(this.hub.directory.forEnrolled()).ofPerson(id)).records;
    });
  }

  /** Runs statements that may be heavy, only a few at a time, and only while the client waits. */
  search<Result>(work: (sql: Sql) => Promise<Result>, ...kinds: string[]): Promise<Result> {
    const until = (gone: AbortSignal | undefined): Sql => ({
      query: (statement, values) => this.store.sql.query(statement, values, gone),
    });
    return this.hub.database.search(this.whenGone?.(), (gone) => work(until(gone)), ...kinds);
  }

  /** One day for the whole request, even at midnight. */
  get today(): Day {
    this.day ??= this.hub.clock.today();
    return this.day;
  }

  registry(): Promise<Registry> {
    return this.once("registry", "", this.store.registry);
  }

  join(view: DirectoryView): Join {
    const { holder, links } = this.stores.internal;
    const kind = this.store === this.stores.internal ? "links" : "all links";
    return new Join({ holder, links: (id) => this.once(kind, id, links) }, view, this.hub.directory.zone);
  }

  /** Made once for this request. In a WeakMap by reader, it would keep all that was read until a full collection. */
  own<Value>(make: (reader: Reader) => Value): Value {
    if (!this.loaded.has(make)) this.loaded.set(make, make(this));
    return this.loaded.get(make) as Value;
  }

  /** The log cannot name someone known only to the directory: their id may be an identifier. */
  private logged<Value>(
    read: Read,
    person: { readonly canonicalId: string; readonly listing?: unknown } | null,
    value: Value,
  ): Value | Promise<Awaited<Value>> {
    if (!this.caller.logsReads || !person || person.listing) return value;
    const committed = this.once(read, person.canonicalId, (id) => this.hub.logRead(this, read, [id]));
    return Promise.all([value, committed]).then(([given]) => given);
  }

  private listOf<Item>(person: Person, kind: string, load: Lookup<string, Item[]>): Promise<Item[]> {
    return person.listing ? Promise.resolve([]) : this.once(kind, person.canonicalId, load);
  }

  private once<Value>(kind: string, id: string, load: Lookup<string, Value>): Promise<Value> {
    const key = kind + id;
    let value = this.loaded.get(key) as Promise<Value> | undefined;
    if (value === undefined) {
      value = load(id);
      this.loaded.set(key, value);
    }
    return value;
  }
}
