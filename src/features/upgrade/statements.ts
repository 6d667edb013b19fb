// Completes the statements that a migration made, with their dates and posts. It changes nobody: where the rule would
// give another result, the present state becomes a decision.
import type { Acting } from "../../core/hub.js";
import { write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import { addDays, type Day } from "../../kernel/day.js";
import { isCancelled, lastDayOf, type PostState } from "../organisation/index.js";
import {
  decideFact,
  decideStatus,
  differences,
  forAllStated,
  heldBy,
  type Listed,
  OWN_FACTS,
  restated,
  type Says,
  type Settler,
  type Statement,
  saysOn,
  settling,
} from "../statements/index.js";
import { KEPT } from "./kept.js";

/** A row that waited for its day, as it was stored. Only one of a later list has `keepsVote`. */
interface WaitingRow extends Pick<Says, "name" | "reading" | "email" | "login"> {
  readonly id: string;
  readonly left?: boolean;
  readonly keepsVote?: boolean;
}

function withWaitingRow(statement: Statement, { status }: Listed, row: WaitingRow, day: Day, today: Day): Statement {
  const { stay } = statement.says;
  const [lastDay, { name, reading, email, login }] = [addDays(day, -1), row];
  if (row.keepsVote === undefined) {
    const dated =
      status === "active"
        ? { left: false, joined: day, ...(stay?.leaves && { leaves: stay.leaves }) }
        : { ...stay, leaves: lastDay, knownAt: 0 };
    return restated(statement, { stay: dated, ...(status === "active" && { login, email }) }, today, today);
  }
  const comes = status === "active" ? { left: false } : { left: true, leftOn: lastDay, knownAt: 0 };
  const base =
    status === "active" && stay?.absent ? restated(statement, { stay: { waits: true } }, today, today) : statement;
  const changes = differences(saysOn(base, day), {
    name: name ?? undefined,
    reading: reading ?? undefined,
    email,
    login,
    stay: status ? comes : undefined,
  });
  return changes ? restated(base, changes, day, today) : base;
}

function withPosts(statement: Statement, all: readonly PostState[], today: Day): Statement {
  const posts = all.filter(
    (post) =>
      post.source === statement.source &&
      post.recordId === statement.recordId &&
      !isCancelled(post) &&
      lastDayOf(post) >= today,
  );
  const days = posts
    .flatMap(({ from, to }) => [from ?? [], to ? addDays(to, 1) : []].flat())
    .filter((day) => day > today);
  const first = [today, statement.says.stay?.joined ?? ""].sort()[1] as Day;
  let stated = statement;
  for (const day of [first, ...new Set(days.filter((one) => one > first).sort())]) {
    const held = posts
      .filter(({ from, to }) => (from ?? day) <= day && day <= (to ?? day))
      .sort((a, b) => Number(b.primary) - Number(a.primary));
    const changes = differences(saysOn(stated, day), {
      posts: held.length > 0 ? held.map(({ unitId, title }) => ({ unitId, title })) : null,
    });
    if (changes) stated = restated(stated, changes, day === first ? today : day, today);
  }
  return stated;
}

/** True if the person now stands against their sources. */
function complete(settler: Settler, person: PersonState, dayOf: (at: string) => Day): boolean {
  const { listed, posts, decisions } = settler.rowsOf(person);
  const decidedBefore = decisions.length;
  for (let statement of settler.inputsOf(person).statements) {
    const id = person.links.find((link) => link.id === statement.linkId)?.externalId;
    for (const change of listed.filter(
      ({ words, source, hasFailed }) => words.startsWith("{") && source === statement.source && !hasFailed,
    )) {
      const row: WaitingRow = JSON.parse(change.words);
      if (row.id === id) statement = withWaitingRow(statement, change, row, dayOf(change.at), settler.today);
    }
    settler.state(person, withPosts(statement, posts, settler.today));
  }
  // What was overdue is a change that was meant.
  if (listed.some(({ at }) => dayOf(at) <= settler.today)) return false;
  const differs = (field: keyof typeof OWN_FACTS): boolean =>
    settler.preview(person)[OWN_FACTS[field]] !== heldBy(person)[OWN_FACTS[field]];
  if (settler.preview(person).status !== person.canonical.status) decideStatus(settler, person);
  const isAgainst = settler.rowsOf(person).decisions.length > decidedBefore;
  settler.keepDeactivation(person);
  const fields = (Object.keys(OWN_FACTS) as (keyof typeof OWN_FACTS)[]).filter(differs);
  for (const field of fields) decideFact(settler, person, field, true);
  if (!isAgainst && fields.length === 0) return false;
  for (const decision of settler.rowsOf(person).decisions.slice(decidedBefore)) decision.reason = KEPT;
  return true;
}

/** Gives the ids of the people who stand against their sources. */
export async function finishStatements(acting: Acting): Promise<string[]> {
  const { database, clock } = acting.hub;
  const dayOf = (at: string | number): Day => clock.localTime(at).slice(0, 10);
  for (const { at } of await database.sql.query<{ at: Date }>(
    "select distinct at from identity.scheduled_change where due_on is null",
  ))
    await database.sql.query(
      "update identity.scheduled_change set due_on = $2 where date_trunc('milliseconds', at) = $1",
      [at, dayOf(at.getTime())],
    );
  await database.sql.query(`update identity.statement s set author = change.author from identity.scheduled_change change
    where (change.principal_id, change.source) = (s.principal_id, s.source) and words like '{%'`);
  const against = new Set<string>();
  await forAllStated(acting, async (ids) => {
    const command = settling(acting, ids, (settler, persons) => {
      for (const person of persons) if (complete(settler, person, dayOf)) against.add(person.canonical.id);
      return undefined;
    });
    await write(acting, command);
  });
  await database.sql.query("delete from identity.scheduled_change where source is not null and words like '{%'");
  return [...against];
}
