// Writes a SCIM user: the document, and its row through the import's planner, in one transaction.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import { type Command, write } from "../../core/write/engine.js";
import { keepingPlans, type Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { checkRights, type Planned, planSomeRows, Rejected, type Source, type StaffRow } from "../import/index.js";
import { lockOrganisation } from "../organisation/index.js";
import { lockStatements, type Settler } from "../statements/index.js";
import { checkNotErased } from "./erased-users.js";
import { loadMembers, type Member, Memberships } from "./members.js";
import { saveNotes } from "./notes.js";
import {
  type Addressed,
  checkNameIsFree,
  columnsOf,
  type Document,
  foldCase,
  getSource,
  getStored,
  noteRead,
  type Stored,
} from "./store.js";
import { checkTakeover } from "./takeover.js";
import { rowOf, type User, unusedIn } from "./user-row.js";

/** `stored` is null for a new user, and `user` for one who is being deleted. */
interface Change {
  readonly source: Source;
  readonly stored: Stored | null;
  readonly user: User | null;
  readonly force?: boolean;
}

interface Written {
  readonly planned: Planned;
  readonly id: string;
  readonly recordId: string;
  saved?: Stored;
}

interface Claimant {
  readonly id: string;
  readonly email: string | null;
  readonly deleted: boolean;
}

/** Two others are enough to show that an address is shared. */
const CLAIMANTS = `select id, email, deleted from unnest($3::text[]) address, lateral (
    select id, email, document is null as deleted, row_number() over (partition by document is null order by created_at) as place
    from (select * from identity.scim_user where email = address offset 0) holder where source = $1 and id <> $2
  ) other where deleted or place <= 2`;

const COLUMNS = "principal_id, document, name_key, external_id, addresses, email, earlier";
const UPDATE = `update identity.scim_user set (${COLUMNS}) = ($3, $4, $5, $6, $7, $8, $9), version = version + 1, modified_at = clock_timestamp()
  where id = $1 and source = $2 returning ${columnsOf("user")}`;
/** A record can be matched a second time only after an admin has ended its first id. */
const INSERT = `insert into identity.scim_user (id, source, ${COLUMNS}) values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
  on conflict (id, source, zone) do update set (${COLUMNS}) = ($3, $4, $5, $6, $7, $8, $9), version = scim_user.version + 1,
    created_at = excluded.created_at, modified_at = excluded.modified_at where scim_user.document is null
  returning ${columnsOf("user")}`;

const UNLINKED = "An admin has unlinked this user from their person. Delete the user, and create them again.";

/**
 * A client changes one user at a time, so those who have the old or the new address are planned with them: an address
 * then reaches whoever waits for it, as in a file. A deleted user gives theirs up to any other user.
 */
async function claimantsWith(
  sql: Sql,
  source: string,
  own: Claimant,
  earlier: string | null | undefined,
): Promise<Claimant[]> {
  const addresses = [...new Set([own.email ?? [], earlier ?? []].flat())];
  const all = [own, ...(await sql.query<Claimant>(CLAIMANTS, [source, own.id, addresses]))];
  const wanted = new Set(all.flatMap(({ email, deleted }) => (deleted ? [] : email)));
  return all.map((one) => (one.deleted && wanted.has(one.email) ? { ...one, email: null } : one));
}

async function groupsOf(sql: Sql, source: string, { id, recordId }: Stored): Promise<Member[]> {
  await lockOrganisation(sql);
  const which =
    "m.principal_id = $1 and user_id = $2 and (select source from identity.scim_group where id = group_id) = $3";
  return loadMembers(sql, which, [recordId, id, source]);
}

async function plan(
  acting: Acting,
  sql: Sql,
  { source, stored, user, force = false }: Change,
): Promise<Command<Written, Settler>> {
  const id = stored?.id ?? randomUUID();
  const before = stored?.document as User | undefined;
  const was = before && rowOf(id, before);
  const row: StaffRow = user
    ? rowOf(id, user, source.reading.unitPaths)
    : { row: 1, id, email: was?.email, login: null, left: true };
  if (user && user.userName !== before?.userName) await checkNameIsFree(sql, "user", source.name, user.userName, id);
  const earlier = user && stored && checkTakeover(stored, user, acting.hub.clock.now(), force);

  const own = { id, email: row.email ?? null, deleted: !user };
  const [{ email } = own, ...others] = await claimantsWith(sql, source.name, own, was?.email);
  const command = await planSomeRows(acting, sql, source, [
    { ...row, email, takesRecordId: !stored },
    ...others.map((other, index) => ({ row: index + 2, id: other.id, email: other.email, keepsStay: true })),
  ]);
  const members = stored ? await groupsOf(sql, source.name, stored) : [];
  const memberships = new Memberships(acting.hub.clock.today());

  return {
    ...command,
    decide(draft, facts) {
      const planned = command.decide(draft, facts);
      const link = stored
        ? draft.linkHolder({ channel: source.name, externalId: id })?.link
        : [...draft.changes.newLinks.keys()].find(({ provider }) => provider === source.name);
      const recordId = link?.personId ?? (user ? undefined : stored?.recordId);
      if (recordId === undefined) throw new Refusal("STATUS_CONFLICT", UNLINKED);
      if (
        row.login !== was?.login &&
        planned.report.warnings.some((one) => one.code === "LOGIN_TAKEN" && one.row === 1)
      )
        throw new Refusal("ACCOUNT_TAKEN", "Someone else in the hub has this userName as their account.");
      for (const member of members) {
        if (!user) memberships.remove(member);
        else if (row.left !== was?.left || recordId !== member.recordId)
          memberships.set({ ...member, recordId }, !row.left);
      }
      // This locks the person, so that no document is saved for someone just erased.
      if (stored) draft.changes.annotated.push(recordId);
      return { planned, id: stored?.id ?? recordId, recordId };
    },
    async save(_, written, transaction) {
      await command.save?.(sql, written.planned, transaction);
      await memberships.save(sql);
      if (!user && members.length > 0) {
        await sql.query(
          "update identity.scim_group set version = version + 1, modified_at = clock_timestamp() where id = any ($1)",
          [members.map((member) => member.groupId)],
        );
      }
      const released = others.flatMap((other) => (other.email === null ? other.id : []));
      if (released.length > 0)
        await sql.query("update identity.scim_user set email = null where id = any ($1) and source = $2", [
          released,
          source.name,
        ]);
      const warnings = written.planned.report.warnings.flatMap((one) => (one.row === 1 ? one.code : []));
      const note = (): Promise<void> =>
        saveNotes(sql, "user", source.name, written.id, user ? [...warnings, ...unusedIn(user)] : []);
      if (stored && !force && isDeepStrictEqual(user, before) && written.recordId === stored.recordId) {
        written.saved = stored;
        await note();
        return;
      }
      const addresses = user?.emails?.flatMap(({ value }) => (value ? foldCase(value) : []));
      const keys = [
        user && foldCase(user.userName),
        user?.externalId,
        addresses,
        email,
        earlier && JSON.stringify(earlier),
      ];
      const values = [written.id, source.name, written.recordId, user && JSON.stringify(user), ...keys];
      [written.saved] = await sql.query<Stored>(stored ? UPDATE : INSERT, values);
      if (!written.saved)
        throw new Refusal("STATUS_CONFLICT", "This person has a user that was unlinked. Delete that user first.");
      await note();
    },
  };
}

/** The document is read under the imports' lock, so that concurrent changes build on each other. */
async function writeUser(
  acting: Acting,
  changeOf: (sql: Sql, source: Source) => Promise<Omit<Change, "source">>,
): Promise<Stored> {
  const { saved } = await write(acting, async (plain) => {
    const sql = await keepingPlans(plain);
    await lockStatements(sql);
    const source = await getSource(sql, acting);
    return plan(acting, sql, { source, ...(await changeOf(sql, source)) });
  }).catch((error: unknown) => {
    throw error instanceof Rejected ? new Refusal("STATUS_CONFLICT", error.message) : error;
  });
  return saved as Stored;
}

/** `force` lets an erased user come back. */
export const createUser = operation("provisioner", (acting: Acting, document: Document, force: boolean) =>
  writeUser(acting, async (sql, { name }) => {
    const user = { active: true, ...document } as User;
    checkRights(acting.caller, { source: name, force: force || undefined });
    await checkNotErased(sql, name, user, force);
    return { stored: null, user };
  }),
);

/** `edit` may run more than once. If it leaves `active` out, that stays as it is. `force` passes the check for a takeover. */
export const editUser = operation(
  "provisioner",
  async (acting: Acting, which: Addressed, edit: (document: Document) => Document, force: boolean) => {
    const saved = await writeUser(acting, async (sql, { name }) => {
      checkRights(acting.caller, { source: name, force: force || undefined });
      const stored = await getStored(sql, "user", name, which);
      return { stored, force, user: { active: stored.document.active, ...edit(stored.document) } as User };
    });
    await noteRead(acting, [saved]);
    return saved;
  },
);

export const deleteUser = operation("provisioner", async (acting: Acting, which: Addressed): Promise<void> => {
  await writeUser(acting, async (sql, { name }) => ({ stored: await getStored(sql, "user", name, which), user: null }));
});
