// How rare a name or a value is among the people whom a queue holds.
import type { Sql, Statement } from "../../db/sql.js";
import type { Word } from "./names.js";
import { type Key, KINDS, keyOf, type Subject, spellingsIn } from "./subject.js";

/** A few people say little about what is rare, so each total is taken to include this many strangers. */
const STRANGERS = 1_000;

export interface Count {
  count: number;
}

/** How a provider's values are spread: each part adds up, over the values, what it gives for their number of holders. */
const SPREAD = {
  holders: (holders: number) => holders,
  singles: (holders: number) => Number(holders === 1),
  doubles: (holders: number) => Number(holders === 2),
  /** The pairs of holders who share a value. */
  matches: (holders: number) => (holders * (holders - 1)) / 2,
};

/** What a person adds to the counts. `providers` are those of the first keys. */
export interface Counted {
  readonly keys: readonly Key[];
  readonly providers: readonly string[];
  readonly tallies: readonly Key[];
}

/** Totals move in steps of about a fifth, so that a registration elsewhere does not shift every score under a reader's cursor. */
export function inSteps(total: number): number {
  const bounded = Math.min(total, 2 ** 30);
  const droppedBits = Math.max(29 - Math.clz32(bounded), 0);
  return (bounded >> droppedBits) << droppedBits;
}

export function withStrangers(total: number): number {
  return inSteps(total + STRANGERS);
}

export const RECORDS = keyOf("tally", "records");
const wordKey = ({ script, loose }: Word): Key => keyOf("tally", `word ${script} ${loose}`);
const scriptKey = ([first]: readonly Word[]): Key => keyOf("tally", `script ${first?.script}`);
const spreadKey = (provider: string, part: string): Key => keyOf("tally", `${part} ${provider}`);

export function talliesOf(subject: Subject): Key[] {
  const names = spellingsIn(subject).flatMap(({ words }) => [scriptKey(words), ...words.map(wordKey)]);
  return [...Array<Key>(subject.recordCount).fill(RECORDS), ...names];
}

const COUNTS: Statement = {
  name: "duplicate-counts",
  text: `select to_json(array(select coalesce((select count from identity.duplicate_count c where queue_id = $1 and c.key = asked.key), 0)
    from unnest($2::bigint[]) asked (key))) as counts`,
};

/** A comparison asks for the counts that it needs. They are 0 until `load` has read them all at once. */
export class Census {
  private readonly counts = new Map<Key, Count>();
  readonly records = this.of(RECORDS);

  holdersOf(kind: "name" | "value", text: string): Count {
    return this.of(keyOf(kind, text));
  }

  bearersOf(word: Word): Count {
    return this.of(wordKey(word));
  }

  /** The names and readings that are written in the script of these words. */
  inScriptOf(words: readonly Word[]): Count {
    return this.of(scriptKey(words));
  }

  spreadOf(provider: string, part: keyof typeof SPREAD): Count {
    return this.of(spreadKey(provider, part));
  }

  async load(sql: Sql, queueId: number): Promise<void> {
    const [row] = await sql.query<{ counts: number[] }>(COUNTS, [queueId, `{${[...this.counts.keys()]}}`]);
    for (const [at, held] of [...this.counts.values()].entries()) held.count = row?.counts[at] ?? 0;
  }

  private of(key: Key): Count {
    const held = this.counts.get(key) ?? { count: 0 };
    this.counts.set(key, held);
    return held;
  }
}

const SHIFT = `with shifted as (insert into identity.duplicate_count as own select $1, * from unnest($2::bigint[], $3::float8[])
    on conflict (queue_id, key) do update set count = own.count + excluded.count returning key, count)
  select coalesce(json_agg(json_build_array(key, count)), '[]') as counts from shifted where count = 0 or key % 4 = ${KINDS.value}`;

/** Gives the new counts of the values. */
async function shift(sql: Sql, queueId: number, steps: ReadonlyMap<Key, number>): Promise<[Key, number][]> {
  const moved = [...steps].filter(([, step]) => step !== 0);
  if (moved.length === 0) return [];
  const columns = [0, 1].map((at) => `{${moved.map((pair) => pair[at])}}`);
  const counts = (await sql.query<{ counts: [Key, number][] }>(SHIFT, [queueId, ...columns]))[0]?.counts ?? [];
  const spent = counts.flatMap(([key, count]) => (count === 0 ? key : []));
  if (spent.length > 0)
    await sql.query("delete from identity.duplicate_count where queue_id = $1 and key = any ($2)", [queueId, spent]);
  return counts;
}

export async function recount(
  sql: Sql,
  queueId: number,
  gone: readonly Counted[],
  come: readonly Counted[],
): Promise<void> {
  const [steps, spreads, providerOf] = [new Map<Key, number>(), new Map<Key, number>(), new Map<Key, string>()];
  const add = (to: Map<Key, number>, key: Key, step: number): unknown => to.set(key, (to.get(key) ?? 0) + step);
  for (const [people, step] of [
    [gone, -1],
    [come, 1],
  ] as const) {
    for (const { keys, providers, tallies } of people) {
      for (const key of [...keys, ...tallies]) if (key % 4 !== KINDS.hint) add(steps, key, step);
      for (const [at, provider] of providers.entries()) providerOf.set(keys[at] ?? 0, provider);
    }
  }
  const counts = await shift(sql, queueId, steps);
  for (const provider of new Set(providerOf.values())) {
    const own = counts.filter(([key]) => providerOf.get(key) === provider);
    for (const [part, of] of Object.entries(SPREAD))
      add(
        spreads,
        spreadKey(provider, part),
        own.reduce((sum, [key, count]) => sum + of(count) - of(count - (steps.get(key) ?? 0)), 0),
      );
  }
  await shift(sql, queueId, spreads);
}
