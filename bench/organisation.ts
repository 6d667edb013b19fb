// The organisation: what posts and managers add to a gateway's batch, and a day on which many changes fall due.
import { setTimeout as sleep } from "node:timers/promises";
import { median, quantile } from "./load.js";
import { BLOCK, idOf, membersOf, PLAIN, range, recordOf } from "./population.js";
import { type Entrant, type Goal, type Part, type Row, race, ratio, run } from "./race.js";
import { figure } from "./report.js";
import { query } from "./seed.js";
import { type Stage, untilIdle } from "./stage.js";
import { anyone, entities, inUse } from "./workloads.js";

const PERSONS = 100_000;
/** With three children each, they lie 8 deep. */
const UNITS = 2_000;
const DUE_SHARE = 0.3;
const TARGET_SECONDS = 60;
const FIELDS = "posts { title primary unit { id name } } manager { id displayName }";

const parentOf = (unit: number): number | null => (unit === 0 ? null : Math.floor((unit - 1) / 3));
const unitId = (unit: number): string => idOf(-1 - unit);
/** An unmerged member of the unit. One unit in ten has no head. */
const headOf = (unit: number): number | null => (unit % 10 === 9 ? null : UNITS + unit);

const INSERT_UNITS = `with given as (select * from json_to_recordset($1) given (id uuid, name text, parent uuid)),
    units as (insert into identity.org_unit select id, 'village-c', name from given)
  insert into identity.org_unit_version select id, 'village-c', '(,)', name, parent from given`;
const INSERT_POSTS = `insert into identity.org_post (post_id, principal_id, unit_id, realm_key, title, is_primary, is_head, first_day)
  select gen_random_uuid(), id, unit, 'village-c', 'Clerk', true, head, '2020-04-01'
  from json_to_recordset($1) given (id uuid, unit uuid, head boolean)`;
/** Everyone leaves, and the visitors among them move as well. No lookup's answer changes. */
const INSERT_CHANGES = `insert into identity.scheduled_change (principal_id, at, status, realm_key, reason, author, zone, belongs_to)
  select id, now(), 'inactive', case "realmKey" when 'village-a' then 'village-b' end, 'Leaves ' || "realmKey",
    '{"actor": "bench", "scopes": ["identity:write"], "clearance": "internal"}', zone, "realmKey"
  from json_to_recordset($1) given (id uuid, zone text, "realmKey" text)`;
const WAITING = "select from identity.scheduled_change where failure is null limit 1";
const UNANNOUNCED = "select from identity.org_post where due_on <= current_date limit 1";
const APPLIED = `select count(*)::int as events, count(distinct principal_id)::int as people
  from identity.lineage_event where event_type = 'status_change' and actor = 'bench'`;

async function fill(url: string, persons: number): Promise<void> {
  const units = range(UNITS).map((unit) => {
    const parent = parentOf(unit);
    return { id: unitId(unit), name: `U${unit}`, parent: parent === null ? null : unitId(parent) };
  });
  await query(url, INSERT_UNITS, [JSON.stringify(units)]);
  for (const block of range(persons / BLOCK)) {
    const posts = range(BLOCK, block * BLOCK)
      .filter((n) => n === membersOf(n)[0])
      .map((n) => ({ id: idOf(n), unit: unitId(n % UNITS), head: n === headOf(n % UNITS) }));
    await query(url, INSERT_POSTS, [JSON.stringify(posts)]);
  }
}

function managerOf(n: number, unit: number | null): object | null {
  if (unit === null) return null;
  const head = headOf(unit);
  if (head === null || head === n) return managerOf(n, parentOf(unit));
  return { id: idOf(head), displayName: recordOf(head).displayName };
}

function answerFor(record: number): object {
  const [n] = membersOf(record);
  const unit = n % UNITS;
  return {
    posts: [{ title: "Clerk", primary: true, unit: { id: unitId(unit), name: `U${unit}` } }],
    manager: managerOf(n, unit),
  };
}

/** The time runs from the commit that makes the changes due, and is taken between rounds of lookups of a second. */
async function whileApplying(url: string, persons: number, lookups: Entrant): Promise<[Row, Goal]> {
  const due = range(persons)
    .filter((n) => n % BLOCK >= PLAIN)
    .slice(0, persons * DUE_SHARE);
  await query(url, INSERT_CHANGES, [JSON.stringify(due.map(recordOf))]);
  const start = performance.now();
  const elapsed = (): number => (performance.now() - start) / 1000;
  const rounds = [];
  do {
    if (elapsed() > 5 * TARGET_SECONDS) throw new Error(`Changes are still waiting.\n${lookups.server.log()}`);
    rounds.push(await run(lookups, 1));
  } while ((await query(url, WAITING)).length > 0);
  const seconds = elapsed();

  const [{ events, people }] = await query(url, APPLIED);
  if (events !== due.length || people !== due.length) {
    throw new Error(`${due.length} changes were due, and ${people} people have ${events} events.`);
  }
  const [rates, latencies] = [rounds.map(({ rate }) => rate), rounds.flatMap((round) => round.latencies)];
  return [
    {
      label: "The same while the changes are applied",
      rates,
      rate: median(rates),
      p50: median(latencies),
      p99: quantile(latencies, 0.99),
      cpuMs: median(rounds.map(({ cpuMs }) => cpuMs)),
    },
    {
      label: `${figure(due.length)} changes due at one instant, beside lookups`,
      result: `${figure(seconds)} s`,
      target: `at most ${TARGET_SECONDS} s`,
      met: seconds <= TARGET_SECONDS,
    },
  ];
}

export async function organisation(stage: Stage): Promise<Part> {
  const persons = Math.min(stage.options.persons, PERSONS);
  const url = await stage.copyOf(persons);
  // It starts first, so that it has no statistics of what follows.
  const server = await stage.hub(url);
  await fill(url, persons);
  // The hub now writes an event for each post, and the queue of duplicates follows them.
  while ((await query(url, UNANNOUNCED)).length > 0) await sleep(1_000);
  await untilIdle(server, url);

  const batches = { server, connections: 4 };
  const [without, withPosts] = await race(
    [
      { label: "`_entities` of 1,000", ...batches, next: entities(inUse(persons), 1000) },
      { label: "The same with post and manager", ...batches, next: entities(inUse(persons), 1000, FIELDS, answerFor) },
    ],
    stage.options,
  );
  const slower = ratio(
    "`_entities` of 1,000 with the primary post and manager, against without",
    withPosts,
    without,
    0.6,
  );

  const lookups = { label: "`resolveByChannel`", server, next: anyone(persons) };
  const [quiet] = await race([lookups], stage.options);
  const [busy, applied] = await whileApplying(url, persons, lookups);
  return { title: "Organisation", rows: [without, withPosts, quiet, busy], goals: [slower, applied] };
}
