// The two steps of a queue's upkeep: reading some people's keys, and finding their pairs. The caller holds the queue's lock.
import type { Sql } from "../../db/sql.js";
import { digestOf } from "../../kernel/digest.js";
import { type Counted, recount, talliesOf } from "./census.js";
import { loadFacts } from "./facts.js";
import { loadSubjects, type Queue, scorePairs } from "./pairs.js";
import { affectedBy, OWN_KEYS, PROPOSALS } from "./proposals.js";
import { keysOf, subjectOf } from "./subject.js";

/** A row of `duplicate_person`. */
interface Entry extends Counted {
  readonly principal_id: string;
  /** Of all that is compared, so that any other change costs no more work. */
  readonly digest: string;
  readonly arrived: number;
}

const PEOPLE = "json_populate_recordset(null::identity.duplicate_person, $2) person";
const STORED =
  "select to_json(person) as entry from identity.duplicate_person person where queue_id = $1 and principal_id = any ($2)";
const REMOVE = `with person as (delete from identity.duplicate_person where queue_id = $1 and principal_id = any ($2) returning *),
    pairs as (delete from identity.duplicate_pair where queue_id = $1 and later_id = any ($2))
  delete from identity.duplicate_key where ctid = any (array(select (
    select k.ctid from identity.duplicate_key k where (k.queue_id, k.key, k.arrived, k.principal_id) = ($1, own.key, person.arrived, person.principal_id))
    from person, ${OWN_KEYS}))`;
const MARK = `insert into identity.duplicate_todo select $1, true, principal_id
  from (${affectedBy(PEOPLE)} union select principal_id from ${PEOPLE}) affected on conflict do nothing`;
const ADD = `with person as (insert into identity.duplicate_person select $1, principal_id, digest, arrived, keys, providers, tallies from ${PEOPLE} returning *)
  insert into identity.duplicate_key select $1, own.key, arrived, principal_id from person, ${OWN_KEYS}`;

async function storedOf(sql: Sql, queueId: number, ids: readonly string[]): Promise<Entry[]> {
  return (await sql.query<{ entry: Entry }>(STORED, [queueId, ids])).map(({ entry }) => entry);
}

/** With `marks`, it notes whose pairs must be found again. */
async function replace(
  sql: Sql,
  queueId: number,
  gone: readonly Entry[],
  come: readonly Entry[],
  marks: boolean,
): Promise<void> {
  if (gone.length > 0) await sql.query(REMOVE, [queueId, gone.map((one) => one.principal_id)]);
  if (marks && gone.length + come.length > 0) await sql.query(MARK, [queueId, JSON.stringify([...gone, ...come])]);
  if (come.length > 0) await sql.query(ADD, [queueId, JSON.stringify(come)]);
  await recount(sql, queueId, gone, come);
}

/** Gives how many of them had changed. */
export async function readPeople(
  sql: Sql,
  { id, sight }: Queue,
  ids: readonly string[],
  marks: boolean,
): Promise<number> {
  const gone = new Map((await storedOf(sql, id, ids)).map((entry) => [entry.principal_id, entry]));
  const come = (await loadFacts(sql, sight, ids)).flatMap((facts): Entry[] => {
    const digest = digestOf(JSON.stringify(facts)).slice(0, 16);
    if (gone.get(facts.id)?.digest === digest && gone.delete(facts.id)) return [];
    const subject = subjectOf(facts, sight.seesDirectory);
    const providers = subject.values.map(({ provider }) => provider);
    return [
      {
        principal_id: facts.id,
        digest,
        arrived: facts.createdAt,
        keys: keysOf(subject),
        providers,
        tallies: talliesOf(subject),
      },
    ];
  });
  await replace(sql, id, [...gone.values()], come, marks);
  return Math.max(gone.size, come.length);
}

export async function removePeople(sql: Sql, queueId: number, ids: readonly string[]): Promise<void> {
  await replace(sql, queueId, await storedOf(sql, queueId, ids), [], true);
}

const ADD_PAIRS = `insert into identity.duplicate_pair select $1, "laterId", score, ranks[1], ranks[2], ids, reasons, "realmKeys"
  from json_to_recordset($2) pair ("laterId" uuid, score float8, ranks text[], ids uuid[], reasons text[], "realmKeys" text[])`;

export async function pairPeople(sql: Sql, queue: Queue, ids: readonly string[]): Promise<void> {
  const proposed = await sql.query<Record<"laterId" | "earlierId", string>>(PROPOSALS, [queue.id, ids]);
  const subjects = await loadSubjects(sql, queue, proposed.flatMap(Object.values));
  const pairs = await scorePairs(
    sql,
    queue,
    proposed.map(({ laterId, earlierId }) => [subjects.get(laterId), subjects.get(earlierId)]),
  );
  await sql.query("delete from identity.duplicate_pair where queue_id = $1 and later_id = any ($2)", [queue.id, ids]);
  if (pairs.length > 0) await sql.query(ADD_PAIRS, [queue.id, JSON.stringify(pairs)]);
}
