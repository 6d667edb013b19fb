// Reads users and groups. A key reaches only those of its source.
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { instant, queryOne, type Sql } from "../../db/sql.js";
import { AccessDenied, Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { isUuid } from "../../kernel/person-id.js";
import { findSource, type Source } from "../import/index.js";

/** Who a user is, as far as that tells them from another. */
export interface Likeness {
  /** The display name and that of `name`, which a client may change one at a time. */
  readonly names: readonly string[];
  readonly email: string | null;
  readonly externalId: string | null;
  readonly hasLeft: boolean;
}

export type Kind = "user" | "group";

/** A resource's attributes, without `id`, `meta`, `schemas` and `members`. Known ones have the schema's spelling and type. */
export type Document = Readonly<Record<string, unknown>>;

export interface Stored {
  readonly id: string;
  readonly document: Document;
  readonly version: number;
  readonly createdAt: Instant;
  readonly modifiedAt: Instant;
  /** A user's. */
  readonly recordId?: string;
  readonly earlier?: Likeness | null;
  /** A group's, where they were asked for. */
  readonly memberIds?: readonly string[];
}

/** A value that an index finds. `name` is a user's `userName` or a group's `displayName`. */
export interface Key {
  readonly of: "id" | "name" | "externalId" | "address";
  readonly value: string;
}

export interface Search {
  /** It may read members only if it says so, and every match has the `key`. */
  readonly filter?: {
    readonly matches: (stored: Stored) => boolean;
    readonly key?: Key;
    readonly readsMembers: boolean;
  };
  readonly offset: number;
  readonly count: number;
  readonly withMembers: boolean;
}

const BY_KEY = {
  id: "id = $2::uuid",
  name: "name_key = $2",
  externalId: "external_id = $2",
  address: "addresses @> array[$2]",
};
const ROWS_PER_SCAN = 500;

export function foldCase(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

export function isId(text: string): boolean {
  return isUuid(text) && text === text.toLowerCase();
}

export function columnsOf(kind: Kind, withMembers = false): string {
  const members = `, array(select user_id::text from identity.scim_member where group_id = item.id order by user_id) as "memberIds"`;
  const own = kind === "user" ? `, principal_id as "recordId", earlier` : withMembers ? members : "";
  return `id, document, version, ${instant("created_at")} as "createdAt", ${instant("modified_at")} as "modifiedAt"${own}`;
}

export async function getSource(sql: Sql, { caller }: Acting): Promise<Source> {
  if (caller.source === undefined)
    throw new AccessDenied("FORBIDDEN", "SCIM needs a key that was made with identity:provision and --source.");
  const source = await findSource(sql, caller.source);
  if (source) return source;
  throw new AccessDenied("FORBIDDEN", `No source ${caller.source} is saved. Add it with \`identity-hub source add\`.`);
}

/** `offset 0` keeps the planner to the key's index, whatever it believes of the source's size. */
async function findByKey(
  sql: Sql,
  kind: Kind,
  source: string,
  { of, value }: Key,
  withMembers = false,
): Promise<Stored[]> {
  if (of === "id" ? !isId(value) : value.includes("\0")) return [];
  return sql.query(
    `select ${columnsOf(kind, withMembers)} from (select * from identity.scim_${kind} where ${BY_KEY[of]} offset 0) item
     where source = $1 and document is not null order by created_at, id`,
    [source, of === "name" || of === "address" ? foldCase(value) : value],
  );
}

/** `accepts` says whether the caller expects this version. */
export interface Addressed {
  readonly id: string;
  readonly accepts?: (version: number) => boolean;
}

export async function getStored(
  sql: Sql,
  kind: Kind,
  source: string,
  { id, accepts }: Addressed,
  withMembers = false,
): Promise<Stored> {
  const [stored] = await findByKey(sql, kind, source, { of: "id", value: id }, withMembers);
  if (!stored) throw new Refusal("NOT_FOUND", `There is no such ${kind}.`);
  if (accepts?.(stored.version) === false)
    throw new Refusal("VERSION_CONFLICT", `The ${kind} has changed since it was read.`);
  return stored;
}

export async function checkNameIsFree(
  sql: Sql,
  kind: Kind,
  source: string,
  name: string,
  ownId?: string,
): Promise<void> {
  const [holder] = await findByKey(sql, kind, source, { of: "name", value: name });
  if (!holder || holder.id === ownId) return;
  throw new Refusal("ACCOUNT_TAKEN", `Another ${kind} has this ${kind === "user" ? "userName" : "displayName"}.`);
}

async function* scan(sql: Sql, kind: Kind, source: string, withMembers: boolean): AsyncGenerator<Stored[]> {
  for (let after = ["-infinity", "00000000-0000-0000-0000-000000000000"]; ; ) {
    const rows = await sql.query<Stored & { position: string }>(
      `select ${columnsOf(kind, withMembers)}, created_at::text as position from identity.scim_${kind} item
       where source = $1 and document is not null and (created_at, id) > ($2::timestamptz, $3::uuid)
       order by created_at, id limit ${ROWS_PER_SCAN}`,
      [source, ...after],
    );
    yield rows;
    const last = rows[ROWS_PER_SCAN - 1];
    if (!last) return;
    after = [last.position, last.id];
  }
}

interface Page {
  readonly total: number;
  readonly items: readonly Stored[];
}

async function findPage(sql: Sql, kind: Kind, source: string, { filter, offset, count }: Search): Promise<Page> {
  if (!filter) {
    const all = `identity.scim_${kind} where source = $1 and document is not null`;
    const { total } = await queryOne<{ total: number }>(sql, `select count(*)::int as total from ${all}`, [source]);
    const page = `select ${columnsOf(kind)} from (select * from ${all} order by created_at, id offset $2 limit $3) item order by created_at, id`;
    return { total, items: await sql.query(page, [source, offset, count]) };
  }
  const members = filter.readsMembers;
  const batches = filter.key
    ? [await findByKey(sql, kind, source, filter.key, members)]
    : scan(sql, kind, source, members);
  const items: Stored[] = [];
  let total = 0;
  for await (const batch of batches) {
    for (const stored of batch.filter(filter.matches)) if (++total > offset && items.length < count) items.push(stored);
  }
  return { total, items };
}

async function addMembers(sql: Sql, groups: readonly Stored[]): Promise<Stored[]> {
  const rows = await sql.query<{ id: string; ids: string[] }>(
    `select group_id as id, array_agg(user_id::text order by user_id) as ids
     from (select * from identity.scim_member where group_id = any ($1) limit ${limits.answerItems + 1}) member group by 1`,
    [groups.map(({ id }) => id)],
  );
  if (rows.reduce((sum, { ids }) => sum + ids.length, 0) > limits.answerItems) {
    const message = `A page is limited to ${limits.answerItems} members. Give a smaller count, or excludedAttributes=members.`;
    throw new Refusal("LIMIT_EXCEEDED", message);
  }
  return groups.map((group) => ({ ...group, memberIds: rows.find(({ id }) => id === group.id)?.ids ?? [] }));
}

export function noteRead(acting: Acting, items: readonly Stored[]): Promise<void> {
  return acting.hub.logRead(
    acting,
    "identifiers",
    items.flatMap(({ recordId }) => recordId ?? []),
  );
}

/** Oldest first, so that a page stays as it is when others are added. */
export const listResources = operation(
  "provisioner",
  async (acting: Acting, kind: Kind, search: Search): Promise<Page> => {
    const { sql } = acting.hub.database;
    const page = await findPage(sql, kind, (await getSource(sql, acting)).name, search);
    await noteRead(acting, page.items);
    return kind === "group" && search.withMembers ? { ...page, items: await addMembers(sql, page.items) } : page;
  },
);

export const getResource = operation(
  "provisioner",
  async (acting: Acting, kind: Kind, id: string, withMembers: boolean): Promise<Stored> => {
    const { sql } = acting.hub.database;
    const stored = await getStored(sql, kind, (await getSource(sql, acting)).name, { id }, withMembers);
    await noteRead(acting, [stored]);
    return stored;
  },
);
