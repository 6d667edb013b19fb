// Settles people when a dated statement's day comes, and finds anyone who is not settled.
import { tokenNamespaces } from "../../core/access/author.js";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import { write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Day } from "../../kernel/day.js";
import { settling } from "./decisions.js";
import { type Statement, saysOn } from "./model.js";
import type { Settler } from "./settler.js";
import { stayOn } from "./stay.js";
import { lockStatements } from "./store.js";

const AT_ONCE = 500;

const CLAIM = `select link_id as "linkId", principal_id as "recordId", due_on::text as day, identity.lapse_of(author, now(), $2, $3) as lapse
  from (select * from identity.statement where due_on <= $1 and author ->> 'actor' is not distinct from $4 order by due_on offset 0) due where identity.try_lock_person(principal_id) limit ${AT_ONCE}`;
const FAIL = `update identity.scheduled_change set failure = jsonb_build_object('code', 'FORBIDDEN', 'message', $3::text)
  where principal_id = $1 and source is not null and at <= $2 and (status is distinct from 'inactive' or realm_key is not null)`;

interface Due {
  readonly linkId: string;
  readonly recordId: string;
  readonly day: Day;
  readonly lapse: string | null;
}

/** Of a statement whose author's rights have ended, only a leaving comes. */
function onlyLeaving(statement: Statement, day: Day, today: Day): Statement {
  const { stay } = saysOn(statement, today);
  const later = statement.later.filter(({ from }) => from > today);
  if (stayOn(stay, today).is === "ended") return { ...statement, says: { ...statement.says, stay }, later };
  const held = statement.says.stay;
  if (held?.joined !== day || held.begun) return { ...statement, later };
  return {
    ...statement,
    later,
    says: { ...statement.says, stay: held.leftOn ? { ...held, left: true, absent: true } : { ...held, waits: true } },
  };
}

/** Settles some of the people whose statements `actor` wrote, under that name. Says whether there were any. */
async function settleSome({ hub, caller }: Acting, actor: string | null, today: Day): Promise<boolean> {
  const acting = { hub, caller: { ...caller, actor: actor ?? caller.actor } };
  let claimed: readonly Due[] = [];
  await write(acting, async (sql) => {
    await lockStatements(sql);
    claimed = await sql.query<Due>(CLAIM, [today, ...tokenNamespaces(hub), actor]);
    const lapsed = claimed.filter(({ lapse }) => lapse !== null);
    for (const { recordId, lapse } of lapsed) await sql.query(FAIL, [recordId, hub.clock.startOf(today), lapse]);
    // A statement whose link has ended is not settled, and would stay due.
    const linkIds = claimed.map(({ linkId }) => linkId);
    await sql.query("update identity.statement set due_on = null where link_id = any ($1)", [linkIds]);
    const recordIds = claimed.map(({ recordId }) => recordId);
    return settling(acting, recordIds, (settler) => {
      for (const { linkId, recordId, day } of lapsed) {
        const person = settler.draft.find(recordId)?.person as PersonState;
        const statement = settler.inputsOf(person).statements.find((one) => one.linkId === linkId);
        if (statement) settler.state(person, onlyLeaving(statement, day, today));
      }
      return undefined;
    });
  });
  return claimed.length > 0;
}

/** It passes over people whom someone else has locked. */
export const settleDue = operation("operator", async (acting: Acting, stop?: AbortSignal): Promise<void> => {
  const today = acting.hub.clock.today();
  const authors = await acting.hub.database.sql.query<{ actor: string | null }>(
    "select distinct author ->> 'actor' as actor from identity.statement where due_on <= $1",
    [today],
  );
  for (const { actor } of authors) while (!stop?.aborted && (await settleSome(acting, actor, today)));
});

/** Calls `each` with the records that have a statement, some at a time. */
export async function forAllStated({ hub }: Acting, each: (recordIds: string[]) => Promise<void>): Promise<void> {
  const page =
    "select distinct principal_id as id from identity.statement where principal_id > $1 order by 1 limit 2000";
  for (let after: string | undefined = "00000000-0000-0000-0000-000000000000"; after; ) {
    const ids: string[] = (await hub.database.sql.query<{ id: string }>(page, [after])).map(({ id }) => id);
    if (ids.length > 0) await each(ids);
    after = ids.at(-1);
  }
}

function unsettledIn({ changed, draft }: Settler): PersonState[] {
  const { records, newLinks, newBindings, endedLinks } = draft.changes;
  const others = [...[...records.keys()].map(({ id }) => id), ...endedLinks.map(({ personId }) => personId)].flatMap(
    (id) => draft.find(id)?.person ?? [],
  );
  return [...new Set([...changed, ...others, ...newLinks.values(), ...newBindings.values()])];
}

/** The canonical ids of those whom settling would change. Someone whose day has come only waits for a server. */
export const findUnsettled = operation("operator", async (acting: Acting): Promise<string[]> => {
  const found = new Set<string>();
  async function check(ids: readonly string[]): Promise<string[]> {
    const waiting = new Set<PersonState>();
    const command = settling(acting, ids, (settler, persons) => {
      for (const person of persons)
        if (settler.inputsOf(person).statements.some(({ dueOn }) => dueOn && dueOn <= settler.today))
          waiting.add(person);
      return undefined;
    });
    return unsettledIn(await write(acting, { ...command, dryRun: true })).flatMap((person) =>
      waiting.has(person) ? [] : person.canonical.id,
    );
  }
  await forAllStated(acting, async (ids) => {
    // Nobody is locked, so a change that came between two reads is ruled out by a second look.
    const doubtful = await check(ids);
    for (const id of doubtful.length > 0 ? await check(doubtful) : []) found.add(id);
  });
  return [...found];
});
