// The directory's part: the persons whom one of its records matches.

import { DIRECTORY_PROVIDER } from "../../core/join.js";
import type { Trust } from "../../core/model.js";
import type { DirectoryRecord } from "../../core/ports/provider.js";
import type { Reader } from "../../core/read/reader.js";
import { rowsOf } from "../../core/read/sql.js";
import { type Visible, visibleTo } from "../../core/read/visibility.js";
import { isTrusted } from "../../core/rules/trust.js";
import { rowsByKey } from "../../db/sql.js";
import { type ChannelHandle, handleKey } from "../../kernel/identifier.js";
import { dirId } from "../../kernel/person-id.js";
import { ENOUGH_POINTS, type Finding, strangersAmong, WEIGHTS } from "./evidence.js";
import { loadSubjects, type Proposal, type Queue } from "./pairs.js";
import { LARGEST_FULL_GROUP } from "./proposals.js";
import { type Subject, subjectOf } from "./subject.js";

/** Those who hold handles of one record. */
export interface Tie extends Finding {
  readonly holders: readonly Subject[];
}

/** Of a record's holders, how many would be strangers who hold one of its handles all the same. */
const STRANGERS_PER_RECORD = 0.001;

interface Holding {
  readonly n: number;
  /** Of the holder's canonical record. */
  readonly id: string;
  readonly verified: boolean;
  readonly clearance: Trust;
}

interface Match {
  readonly record: DirectoryRecord;
  /** Whether someone holds the link that stores its join. */
  readonly isStored: boolean;
  readonly holdings: readonly Holding[];
}

function holdingsQuery(visible: Visible): string {
  return `select key.n::int, (select canonical_id from identity.principal where principal_id = l.principal_id) as id, l.verified, l.clearance
    from unnest($1::text[], $2::text[]) with ordinality key(provider, external_id, n),
      ${rowsOf(visible, "identity_external_link", "l", "l.external_id = key.external_id")}
    where l.provider = key.provider and l.ended_at is null`;
}

/** The wiki holds the mirror of the upstream too, so nothing here waits on another service. */
async function findMatches({ hub, store, caller }: Reader): Promise<Match[]> {
  const { index } = hub.directory.wiki;
  const records = index.records();
  if (records.length === 0) return [];
  const joinOf = (record: DirectoryRecord): ChannelHandle => ({
    channel: DIRECTORY_PROVIDER,
    externalId: record.personId,
  });
  const handles = new Map(
    records.flatMap((record) => [joinOf(record), ...record.handles]).map((one) => [handleKey(one), one]),
  );
  const asked = [...handles.values()];
  const columns = [asked.map((handle) => handle.channel), asked.map((handle) => handle.externalId)];
  const rows = rowsByKey(asked.length, await store.sql.query<Holding>(holdingsQuery(visibleTo(caller)), columns));
  const all = new Map([...handles.keys()].map((key, place) => [key, rows[place] ?? []]));
  const verified = new Map([...all].map(([key, holdings]) => [key, holdings.filter((holding) => holding.verified)]));

  return records.map((record) => {
    const stored = verified.get(handleKey(joinOf(record))) ?? [];
    // Typing an address that several records claim, such as a team's, points to none of them.
    const held = record.handles.flatMap(
      (handle) => (index.byHandle(handle)?.record === record ? all : verified).get(handleKey(handle)) ?? [],
    );
    const isStored = stored.some((link) => isTrusted(link, hub.directory.zone));
    return { record, isStored, holdings: [...stored, ...held] };
  });
}

/** Their name supports a pair but proposes none. */
function listed({ personId, displayName }: DirectoryRecord): Subject {
  const id = dirId(personId);
  const absent = { recordCount: 0, createdAt: 0, realmKey: null, links: null, marks: null };
  return subjectOf({ ...absent, id, rank: id, isActive: true, names: [[displayName, null, false]] }, true);
}

function tie(reason: "SAME_DIRECTORY_RECORD" | "UNVERIFIED_DIRECTORY_HANDLE", holders: readonly Subject[]): Tie {
  const strangers = STRANGERS_PER_RECORD + strangersAmong(holders.length) / 100;
  return { reason, holders, points: ENOUGH_POINTS, factor: (size) => (WEIGHTS[reason] * size) / strangers };
}

/**
 * Ties the holders of each record's handles together, and to the record's own person where it is joined to nobody.
 * The directory changes outside the database, so these are not queued.
 */
export async function findTies(reader: Reader, queue: Queue): Promise<Tie[]> {
  if (!reader.seesDirectory) return [];
  const join = reader.join(reader.hub.directory.local);
  const held = (await findMatches(reader)).filter(({ holdings }) => holdings.length > 0);
  const joined = await Promise.all(
    held.map(async ({ record, isStored }) => isStored || (await join.ofRecord(record)).joinedId !== null),
  );
  const matches = held
    .map((match, at) => ({ ...match, isJoined: joined[at] }))
    .filter(({ holdings, isJoined }) => !isJoined || holdings.some(({ id }) => id !== holdings[0]?.id));
  const subjects = await loadSubjects(
    reader.store.sql,
    queue,
    matches.flatMap(({ holdings }) => holdings.map(({ id }) => id)),
  );
  return matches.flatMap(({ record, isJoined, holdings }) => {
    const own = isJoined ? [] : [listed(record)];
    const holdersOf = (some: readonly Holding[]): Subject[] => [
      ...own,
      ...new Set(some.flatMap(({ id }) => subjects.get(id) ?? [])),
    ];
    const [proven, all] = [holdersOf(holdings.filter((holding) => holding.verified)), holdersOf(holdings)];
    const ties = [
      tie("SAME_DIRECTORY_RECORD", proven),
      ...(all.length > proven.length ? [tie("UNVERIFIED_DIRECTORY_HANDLE", all)] : []),
    ];
    return ties.filter(({ holders }) => holders.length > 1);
  });
}

/** The pairs within each tie, or only those of one person, by their two ids. In a crowd each meets only the next to arrive. */
export function proposeTied(ties: readonly Tie[], personId?: string): Map<string, Proposal> {
  const proposals = new Map<string, Proposal>();
  for (const tie of ties) {
    const holders = tie.holders.toSorted((a, b) => a.createdAt - b.createdAt);
    const reach = personId || holders.length <= LARGEST_FULL_GROUP ? holders.length : 1;
    for (const [at, one] of holders.entries()) {
      for (const other of holders.slice(at + 1, at + 1 + reach)) {
        if (personId && one.id !== personId && other.id !== personId) continue;
        const name = pairName(one.id, other.id);
        const shared = [...(proposals.get(name)?.[2] ?? []), tie];
        // A record's unverified tie would count its verified one again.
        const proven = shared.filter(({ reason }) => reason === "SAME_DIRECTORY_RECORD");
        proposals.set(name, [one, other, proven.length > 0 ? proven : shared]);
      }
    }
  }
  return proposals;
}

export const pairName = (...ids: readonly string[]): string => ids.toSorted().join(" ");
