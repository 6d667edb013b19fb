// Which of those who share a key are worth comparing. Their number grows with the population, not with its square.
import { KINDS } from "./subject.js";

/** More persons than this who share one thing are a crowd. */
export const LARGEST_FULL_GROUP = 10;
/** Few of those who share a hint turn out to be a pair, so more of them can be compared. */
const LARGEST_HINTED_GROUP = 30;
/** Of each key, for one person's own pairs. */
const MOST_COMPARED = 2_000;

// In these statements $1 is the queue, and `own` a key of the row `person`.
export const OWN_KEYS = "lateral (select distinct unnest(person.keys)) own (key)";
const LARGEST = `case own.key % 4 when ${KINDS.hint} then ${LARGEST_HINTED_GROUP} else ${LARGEST_FULL_GROUP} end`;
const HOLDERS = "from identity.duplicate_key k where k.queue_id = $1 and k.key = own.key";
const SIZE = `lateral (select count(*) as size from (select ${HOLDERS} limit ${LARGEST} + 1) few) held`;

/**
 * Those who arrived before or after the person, nearest first: all of a small group. In a crowd of namesakes each meets
 * only the next to arrive, which still catches a form that was sent twice. Any other crowd meets nobody.
 */
function neighbours(side: "<" | ">"): string {
  const order = side === "<" ? "desc" : "asc";
  return `select k.principal_id ${HOLDERS} and (k.arrived, k.principal_id) ${side} (person.arrived, person.principal_id)
    order by k.arrived ${order}, k.principal_id ${order} limit case when size <= ${LARGEST} then size when own.key % 4 = ${KINDS.name} then 1 else 0 end`;
}

/** Each of the persons `$2`, with each earlier one to compare them with. */
export const PROPOSALS = `select distinct person.principal_id as "laterId", other.principal_id as "earlierId"
  from unnest($2::uuid[]) asked (id), lateral (select * from identity.duplicate_person where queue_id = $1 and principal_id = asked.id offset 0) person,
    ${OWN_KEYS}, ${SIZE}, lateral (select * from (${neighbours("<")}) near where size > 1 offset 0) other`;

/** Whose proposals can change when `people` come or go, while these hold no key: all of a small group, and the next in a crowd. */
export const affectedBy = (
  people: string,
): string => `select other.principal_id from ${people}, ${OWN_KEYS}, ${SIZE}, lateral (
  select k.principal_id ${HOLDERS} and size between 1 and ${LARGEST} union all select * from (${neighbours(">")}) next where size > ${LARGEST} offset 0) other`;

/** Everyone with whom the person `$2` shares anything, crowds included. */
export const SHARERS = `select distinct other.principal_id as id from identity.duplicate_person person, ${OWN_KEYS},
    lateral (select k.principal_id ${HOLDERS} order by k.arrived desc limit ${MOST_COMPARED}) other
  where person.queue_id = $1 and person.principal_id = $2 and other.principal_id <> $2`;
