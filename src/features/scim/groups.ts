// Writes a SCIM group: its document, its unit, and only those members who come or go.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { type Command, write } from "../../core/write/engine.js";
import { queryOne, type Sql } from "../../db/sql.js";
import { addDays } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";
import { findErasedRows, readName, type Source } from "../import/index.js";
import { Chart, lockOrganisation, POST_COLUMNS, type PostState, type UnitState } from "../organisation/index.js";
import { lockStatements } from "../statements/index.js";
import { loadMembers, Memberships } from "./members.js";
import { saveNotes } from "./notes.js";
import {
  type Addressed,
  checkNameIsFree,
  type Document,
  foldCase,
  getSource,
  getStored,
  isId,
  type Stored,
} from "./store.js";
import { readValue } from "./user-row.js";

export interface GroupEdit {
  readonly document: Document;
  /** By user id: whether they are to be a member. */
  readonly members: ReadonlyMap<string, boolean>;
  /** Whether everyone else is to go. */
  readonly dropsOthers: boolean;
}

interface Joiner {
  readonly userId: string;
  readonly recordId: string;
  /** Null for a user who is deleted or unlinked. */
  readonly active: boolean | null;
}

const SAVE = `insert into identity.scim_group (id, source, document, name_key, external_id) values ($1, $2, $3, $4, $5)
  on conflict (id) do update set (document, name_key, external_id) = ($3, $4, $5), version = scim_group.version + 1, modified_at = clock_timestamp()`;

const codeOf = (id: string): string => `group-${id}`;

/**
 * Users who were deleted, erased or unlinked from their person are passed over: a client that still lists one could
 * otherwise never change the group.
 */
async function findJoiners(sql: Sql, source: string, ids: readonly string[]): Promise<[Joiner[], unknown: number]> {
  if (ids.length === 0) return [[], 0];
  const users = await sql.query<Joiner>(
    `select id as "userId", principal_id as "recordId",
       (select document -> 'active' from ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.principal_id = u.principal_id")}
        where (l.provider, l.external_id) = (u.source, u.id::text) and l.verified and l.ended_at is null) as active
     from unnest($1::uuid[]) asked, lateral (select * from identity.scim_user where id = asked offset 0) u where source = $2`,
    [ids.filter(isId), source],
  );
  const unknown = new Set(ids);
  for (const { userId } of users) unknown.delete(userId);
  if (unknown.size > 0) for (const { id } of await findErasedRows(sql, source, [...unknown])) unknown.delete(id ?? "");
  return [users.filter(({ active }) => active !== null), unknown.size];
}

/** The unit stays in the realm where it was made. */
async function loadUnit(sql: Sql, id: string): Promise<[Chart, UnitState]> {
  const { key } = await queryOne<{ key: string }>(
    sql,
    "select realm_key as key from identity.org_unit where unit_id = $1",
    [id],
  );
  const chart = await Chart.load(sql, key, { codes: [codeOf(id)], names: [] });
  return [chart, chart.byCode.get(codeOf(id)) as UnitState];
}

async function saveUnit(acting: Acting, sql: Sql, chart: Chart): Promise<void> {
  await chart.save(sql);
  for (const { id: unitId, to } of chart.changed)
    await recordAct(acting, "unit_save", { unitId, realmKey: chart.realmKey, to }, sql);
}

/** A command that locks these records' people, and then saves. */
function about<Result>(recordIds: readonly string[], save: () => Promise<Result>): Command<{ saved?: Result }> {
  return {
    concerns: { ids: recordIds },
    decide(draft) {
      for (const id of recordIds) draft.changes.annotated.push(draft.get(id, "members").record.id);
      return {};
    },
    async save(_, result) {
      result.saved = await save();
    },
  };
}

async function writeGroup<Result>(
  acting: Acting,
  plan: (sql: Sql, source: Source) => Promise<Command<{ saved?: Result }>>,
): Promise<Result> {
  const { saved } = await write(acting, async (sql) => {
    await lockStatements(sql);
    await lockOrganisation(sql);
    return plan(sql, await getSource(sql, acting));
  });
  return saved as Result;
}

async function planEdit(
  acting: Acting,
  sql: Sql,
  source: Source,
  stored: Stored | null,
  edit: GroupEdit,
  withMembers: boolean,
): Promise<Command<{ saved?: Stored }>> {
  const { document, members, dropsOthers } = edit;
  const [id, today, displayName] = [stored?.id ?? randomUUID(), acting.hub.clock.today(), String(document.displayName)];
  const name = readValue("displayName", displayName, readName);
  if (name === null) throw new Refusal("INVALID_INPUT", "displayName must not be blank.");
  await checkNameIsFree(sql, "group", source.name, displayName, id);
  const [chart, unit] = stored
    ? await loadUnit(sql, id)
    : [await Chart.load(sql, source.realmKey, { codes: [codeOf(id)], names: [] })];
  if (!unit) chart.add(codeOf(id), { name, parentId: null }, null, { id, isGroup: true });
  else if (displayName !== stored?.document.displayName) chart.place(unit, { name }, today);

  const held = dropsOthers
    ? await loadMembers(sql, "group_id = $1", [id])
    : await loadMembers(sql, "group_id = $1 and user_id = any ($2)", [id, [...members.keys()].filter(isId)]);
  const heldIds = new Set(held.map(({ userId }) => userId));
  const leavers = held.filter(({ userId }) => !members.get(userId));
  const [joiners, unknown] = await findJoiners(
    sql,
    source.name,
    [...members].flatMap(([userId, isMember]) => (isMember && !heldIds.has(userId) ? userId : [])),
  );
  // An unknown member holds up no other change.
  if (unknown > 0 && unknown === members.size && (!stored || isDeepStrictEqual(document, stored.document)))
    throw new Refusal("INVALID_INPUT", "A member must be the id of one of this source's users. Groups do not nest.");
  const memberships = new Memberships(today);
  for (const member of leavers) memberships.remove(member);
  for (const { active, ...user } of joiners)
    memberships.set({ ...user, groupId: id, realmKey: chart.realmKey }, active === true);

  const recordIds = [...leavers, ...joiners].map(({ recordId }) => recordId);
  return about(recordIds, async () => {
    // The audit log's lock is taken last, except that a new unit must be there for its posts.
    if (!stored) await saveUnit(acting, sql, chart);
    if (recordIds.length > 0 || !isDeepStrictEqual(document, stored?.document))
      await sql.query(SAVE, [id, source.name, JSON.stringify(document), foldCase(displayName), document.externalId]);
    await memberships.save(sql);
    if (unknown > 0 || dropsOthers)
      await saveNotes(sql, "group", source.name, id, unknown > 0 ? ["UNKNOWN_MEMBER"] : []);
    if (stored) await saveUnit(acting, sql, chart);
    return getStored(sql, "group", source.name, { id }, withMembers);
  });
}

export const createGroup = operation("provisioner", (acting: Acting, edit: GroupEdit, withMembers: boolean) =>
  writeGroup(acting, (sql, source) => planEdit(acting, sql, source, null, edit, withMembers)),
);

/** `edit` may run more than once. */
export const editGroup = operation(
  "provisioner",
  (acting: Acting, which: Addressed, edit: (document: Document) => GroupEdit, withMembers: boolean) =>
    writeGroup(acting, async (sql, source) => {
      const stored = await getStored(sql, "group", source.name, which);
      return planEdit(acting, sql, source, stored, edit(stored.document), withMembers);
    }),
);

/** Ends every post in its unit, whoever gave it, and closes the unit. */
export const deleteGroup = operation("provisioner", (acting: Acting, which: Addressed) =>
  writeGroup(acting, async (sql, source) => {
    const { id } = await getStored(sql, "group", source.name, which);
    const today = acting.hub.clock.today();
    const [chart, unit] = await loadUnit(sql, id);
    chart.setDays(unit, { to: addDays(today, -1) });
    const posts = await sql.query<PostState>(
      `select ${POST_COLUMNS} from identity.org_post post where unit_id = $1 and days && daterange($2, null)`,
      [id, today],
    );
    const memberships = new Memberships(today);
    for (const post of posts) memberships.end(post);
    return about(
      posts.map(({ recordId }) => recordId),
      async () => {
        await memberships.save(sql);
        await sql.query("delete from identity.scim_member where group_id = $1", [id]);
        await sql.query("delete from identity.scim_group where id = $1", [id]);
        await saveUnit(acting, sql, chart);
      },
    );
  }),
);
