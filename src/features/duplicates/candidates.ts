import { operation } from "../../core/access/gate.js";
import type { Person } from "../../core/model.js";
import { findCanonical, findPerson } from "../../core/read/lookup.js";
import type { Reader } from "../../core/read/reader.js";
import { getRealm } from "../../core/registry/registry.js";
import type { Sql, Statement } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { checkPageSize, forwardPage, type Page, pageOf } from "../../kernel/paging.js";
import { findTies, pairName, proposeTied } from "./listings.js";
import { loadSubjects, type Proposal, type Queue, type ScoredPair, scorePairs } from "./pairs.js";
import { SHARERS } from "./proposals.js";
import { catchUp } from "./queue.js";
import { cursorOf, inListOrder, parseCursor } from "./shortlist.js";

export interface DuplicateSearch {
  readonly personId?: string | null;
  readonly realmKey?: string | null;
  readonly minScore?: number | null;
  readonly first: number;
  readonly after?: string | null;
}

export interface DuplicateCandidate extends ScoredPair {
  readonly persons: readonly Person[];
}

/** `$7` are the pairs that the directory bears on, which are scored anew for each page. */
const PAGE: Statement = {
  name: "duplicate-page",
  text: `select score, array[first_rank, second_rank] as ranks, ids::text[], reasons, realm_keys as "realmKeys" from identity.duplicate_pair
    where queue_id = $1 and (-score, first_rank, second_rank) > (-$2::float8, $3, $4) and -score <= -$5::float8 and ($6::text is null or $6 = any (realm_keys))
      and least(ids[1], ids[2]) || ' ' || greatest(ids[1], ids[2]) not in (select unnest($7::text[]))
    order by -score, first_rank, second_rank limit $8`,
};

async function proposeFor(sql: Sql, queue: Queue, id: string): Promise<[name: string, Proposal][]> {
  const others = (await sql.query<{ id: string }>(SHARERS, [queue.id, id])).map((row) => row.id);
  const subjects = await loadSubjects(sql, queue, [id, ...others]);
  return others.map((other) => [pairName(id, other), [subjects.get(id), subjects.get(other)]]);
}

async function likeliestPairs(reader: Reader, search: DuplicateSearch): Promise<readonly ScoredPair[]> {
  const { personId, realmKey } = search;
  const size = checkPageSize(search.first, "first") + 1;
  const after = search.after == null ? { score: 2, ranks: ["", ""] as const } : parseCursor(search.after);
  const minScore = search.minScore ?? 0;
  if (!(minScore >= 0 && minScore <= 1)) throw new Refusal("INVALID_INPUT", "minScore is from 0 to 1.", ["minScore"]);
  const realm = realmKey == null ? null : getRealm(await reader.registry(), realmKey, ["realmKey"]);
  const asked = personId == null ? undefined : await findCanonical(reader, { id: personId });
  if (asked === null) return [];

  const { hub, caller, seesDirectory } = reader;
  const sight = {
    clearance: caller.clearance,
    ...(caller.realmKeys && { realmKeys: caller.realmKeys.toSorted() }),
    seesDirectory,
  };
  const queue = await catchUp(hub, sight, { stop: reader.whenGone?.() });
  const pairs = await reader.search(async (sql) => {
    const tied = proposeTied(await findTies(reader, queue), asked?.canonicalId);
    const own = asked && !asked.listing ? await proposeFor(sql, queue, asked.canonicalId) : [];
    const values = [queue.id, after.score, ...after.ranks, minScore, realm?.key, [...tied.keys()], size];
    return [
      ...(asked ? [] : await sql.query<ScoredPair>(PAGE, values)),
      ...(await scorePairs(sql, queue, [...new Map([...own, ...tied]).values()])),
    ];
  }, "duplicates");
  const isWanted = (pair: ScoredPair): boolean =>
    pair.score >= minScore && inListOrder(pair, after) > 0 && (!realm || pair.realmKeys.includes(realm.key));
  return pairs.filter(isWanted).sort(inListOrder).slice(0, size);
}

function isStillThere(person: Person | null): person is Person {
  return (
    person !== null && person.id === person.canonicalId && (person.listing !== undefined || person.erasedAt === null)
  );
}

/** Pairs that may be one person, likeliest first. */
export const duplicateCandidates = operation(
  "identity:list",
  async (reader: Reader, search: DuplicateSearch): Promise<Page<DuplicateCandidate>> => {
    const pairs = await likeliestPairs(reader, search);
    const { nodes, pageInfo } = forwardPage(pairs, search, cursorOf);
    const loaded = await Promise.all(
      nodes.map(async (pair) => {
        const persons = await Promise.all(pair.ids.map((id) => findPerson(reader, { id })));
        // One of them may have been merged, erased or moved out of sight during the search.
        return persons.every(isStillThere) ? [{ ...pair, persons }] : [];
      }),
    );
    return { ...pageOf(loaded.flat(), cursorOf, pageInfo), pageInfo };
  },
);
