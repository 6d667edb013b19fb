import type { Lookup } from "../kernel/batching.js";
import type { ChannelHandle } from "../kernel/identifier.js";
import { type ExternalLink, isLiveVerified, type Zone } from "./model.js";
import type { DirectoryView } from "./ports/directory.js";
import type { DirectoryRecord } from "./ports/provider.js";
import type { Holder } from "./read/queries.js";
import { isSamePerson } from "./rules/same-person.js";
import { isTrusted } from "./rules/trust.js";

type Link = Omit<ExternalLink, "linkedAt">;
type LiveLink = Link & { readonly externalId: string };

/** The provider of the link that stores a join. */
export const DIRECTORY_PROVIDER = "directory";

/** The hub with internal clearance: who is joined to whom must not depend on who asks. */
export interface HubFacts {
  readonly holder: Lookup<ChannelHandle, Holder | null>;
  readonly links: Lookup<string, readonly Link[]>;
}

export interface PersonMatch {
  readonly records: readonly DirectoryRecord[];
  /** True where a `directory` link holds the join, even if its record is gone. */
  readonly stored: boolean;
  /** Where a shared handle alone holds it: the person's link to that handle. */
  readonly matchedBy: LiveLink | null;
}

export interface RecordMatch {
  /** The canonical id of the person joined to the record. */
  readonly joinedId: string | null;
  readonly stored: boolean;
  /** Everyone in the hub who holds one of its handles. Left empty where the join is stored. */
  readonly sharers: readonly Holder[];
}

export function handleOf(link: Pick<LiveLink, "provider" | "externalId">): ChannelHandle {
  return { channel: link.provider, externalId: link.externalId };
}

/** False where the two have only an address in common, and their names say that they are different people. */
export function mayBe({ displayName }: DirectoryRecord, { allNames }: Holder): boolean {
  const listed = { names: [{ displayName, nameReading: null }] };
  return allNames === null || isSamePerson({ names: allNames }, listed);
}

/**
 * Decides which directory record is which hub person: by a stored link, or else by a shared
 * verified handle where neither of the two matches anyone else.
 */
export class Join {
  constructor(
    private readonly hub: HubFacts,
    private readonly directory: DirectoryView,
    private readonly zone: Zone,
  ) {}

  /** A person has several records only where enrolled people were merged. */
  async ofPerson(canonicalId: string): Promise<PersonMatch> {
    const links = await this.trustedLinks(canonicalId);
    const stored = links.filter((link) => link.provider === DIRECTORY_PROVIDER);
    if (stored.length > 0) {
      stored.sort((a, b) => Number(b.personId === canonicalId) - Number(a.personId === canonicalId));
      const records = await Promise.all(stored.map((link) => this.directory.byId(link.externalId)));
      return { records: records.filter((record) => record !== null), stored: true, matchedBy: null };
    }
    const found = await Promise.all(links.map((link) => this.directory.byHandle(handleOf(link))));
    const record = found.find((one) => one !== null);
    const joined =
      record !== undefined &&
      found.every((one) => one === null || one.personId === record.personId) &&
      (await this.storedHolder(record.personId)) === null &&
      this.soleHolder(record, await this.sharers(record)) === canonicalId;
    const matchedBy = (joined && links[found.indexOf(record)]) || null;
    return { records: joined ? [record] : [], stored: false, matchedBy };
  }

  /** The canonical id of whoever is joined to this directory id, even if its record is gone. */
  async ofDirectoryId(directoryId: string): Promise<string | null> {
    const record = await this.directory.byId(directoryId);
    return record ? (await this.ofRecord(record)).joinedId : this.storedHolder(directoryId);
  }

  async ofRecord(record: DirectoryRecord): Promise<RecordMatch> {
    const storedId = await this.storedHolder(record.personId);
    if (storedId !== null) return { joinedId: storedId, stored: true, sharers: [] };
    const sharers = await this.sharers(record);
    const candidateId = this.soleHolder(record, sharers);
    if (candidateId === null) return { joinedId: null, stored: false, sharers };
    const { records, stored } = await this.ofPerson(candidateId);
    return {
      joinedId: !stored && records[0]?.personId === record.personId ? candidateId : null,
      stored: false,
      sharers,
    };
  }

  /** The canonical id of whoever holds the link to this directory id. */
  async storedHolder(directoryId: string): Promise<string | null> {
    const holder = await this.hub.holder({ channel: DIRECTORY_PROVIDER, externalId: directoryId });
    return holder && isTrusted(holder, this.zone) ? holder.canonicalId : null;
  }

  /** The person's links that can join them to a record. */
  async trustedLinks(canonicalId: string): Promise<LiveLink[]> {
    return (await this.hub.links(canonicalId)).filter(isLiveVerified).filter((link) => isTrusted(link, this.zone));
  }

  private async sharers(record: DirectoryRecord): Promise<Holder[]> {
    return (await Promise.all(record.handles.map(this.hub.holder))).filter((holder) => holder !== null);
  }

  private soleHolder(record: DirectoryRecord, sharers: readonly Holder[]): string | null {
    const fitting = sharers.filter((one) => isTrusted(one, this.zone) && mayBe(record, one));
    const [id = null, ...others] = new Set(fitting.map((one) => one.canonicalId));
    return others.length === 0 ? id : null;
  }
}
