// Reads a person's attributes, and who has the say on each fact. Both belong to their source's realm.
import { operation } from "../../core/access/gate.js";
import type { Person } from "../../core/model.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import type { Bind } from "../../core/read/search-filter.js";
import { ownedBy, PERSON_KEYS, rowsOf } from "../../core/read/sql.js";
import {
  EVERYTHING,
  inRealms,
  isRealmInSight,
  type OwnTable,
  perSight,
  type Visible,
  visibleTo,
} from "../../core/read/visibility.js";
import { rowsByKey } from "../../db/sql.js";
import { limits } from "../../kernel/limits.js";
import { requiredText } from "../../kernel/text.js";
import { describePosts } from "./coming.js";
import { normalAttributeKey } from "./commands.js";
import { OWN_FACTS } from "./decisions.js";
import type { Row } from "./jobs.js";
import { ATTRIBUTE, type Held, settle } from "./settle.js";
import { loadSources, loadStored, loadUnits } from "./store.js";

export interface PersonAttribute {
  readonly key: string;
  readonly value: string;
}

export interface PersonFact {
  readonly field: string;
  readonly value: string | null;
  /** Null where it was decided by hand. */
  readonly source: string | null;
  readonly statements: readonly { readonly source: string; readonly value: string | null }[];
}

const ATTRIBUTES: OwnTable = { name: "attribute", isOwn: (visible) => inRealms(visible, "array[item.realm_key]") };

const OF_PERSONS = perSight(
  "attributes",
  (visible) => `select distinct on (key.n, a.key collate "C") key.n::int, a.key, a.value
    from ${PERSON_KEYS}, ${ownedBy(visible, "key.id", ATTRIBUTES, "a")} order by key.n, a.key collate "C", a.rank`,
);

const loadAttributes = perRequest(async ({ store, caller }, ids: readonly string[]) =>
  rowsByKey(ids.length, await store.sql.query<PersonAttribute & { n: number }>(...OF_PERSONS(caller, [ids]))),
);

export async function attributesOf(reader: Reader, person: Person): Promise<PersonAttribute[]> {
  return person.listing ? [] : loadAttributes(reader, person.canonicalId);
}

/** For a search: whether the row `canonical` has this attribute, whatever its case or width, as far as the caller may read it. */
export function hasAttribute({ caller }: Reader, { key, value }: PersonAttribute, bind: Bind): string {
  const visible = visibleTo(caller);
  const test = `a.key = ${bind(normalAttributeKey(key))} and identity.text_key(a.value) = identity.text_key(${bind(requiredText(value, limits.identifierLength, ["filter", "attribute"]).trim())})`;
  return `canonical.principal_id in (select holder.canonical_id from ${rowsOf(visible, ATTRIBUTES, "a", test)},
    ${rowsOf(visible, "principal", "holder", "holder.principal_id = a.principal_id")})`;
}

/**
 * For a search: whether a decision about the row `canonical` stands against a row of a source in the caller's sight.
 * A deactivation does so while a source has the person at work.
 */
export function isOverruled({ caller }: Reader): string {
  const visible = visibleTo(caller);
  const isAtWork = "not s.says -> 'stay' ? 'knownAt'";
  return `canonical.principal_id in (select holder.canonical_id from identity.decision d,
      ${rowsOf(visible, "principal", "holder", "holder.principal_id = d.principal_id")}
    where ${isRealmInSight(visible, "coalesce(d.realm_key, identity.person_realm(d.principal_id))")} and exists (
      select from ${ownedBy(EVERYTHING, "holder.canonical_id", "statement", "s")}
      where ${isRealmInSight(visible, "(s.says -> 'place' ->> 'realmKey')")} and (d.against <> '[]' or d.field = 'status' and d.value = 'inactive' and coalesce(${isAtWork}, true))))`;
}

/** For the picker: the records with an attribute that begins with a text, or holds one that is long enough for the index. */
export function withAttributeLike(visible: Visible, text: string): string {
  const [value, asked] = ["identity.text_key(a.value)", `identity.text_key(${text})`];
  const tests = [
    `${value} ~>=~ ${asked} and ${value} ~<~ (${asked} || U&'\\+10FFFF')`,
    `length(${asked}) > 2 and identity.letter_groups(${value}) collate "C" @> identity.letter_groups(${asked}) and strpos(${value}, ${asked}) > 1`,
  ];
  return tests
    .map((test) => `select a.principal_id from ${rowsOf(visible, ATTRIBUTES, "a", test)}`)
    .join(" union all ");
}

/** Whether the person is a leaver who has gone back out of the internal zone. */
export const isReturnedLeaver = perRequest(async ({ stores }, ids: readonly string[]) => {
  const rows = await stores.internal.sql.query<{ n: number }>(
    `select key.n::int from ${PERSON_KEYS} where ${hasReturned("key.id")}`,
    [ids],
  );
  return rowsByKey(ids.length, rows).map((found) => found.length > 0);
});

/** The same in SQL: someone in the external zone whose row of an internal realm sends its leavers back, and has ended. */
export function hasReturned(canonicalId: string): string {
  return `(identity.person_zone(${canonicalId}) = 'external' and exists (select from ${ownedBy(EVERYTHING, canonicalId, "statement", "s")},
      ${rowsOf(EVERYTHING, "realm", "realm", "realm.key = s.says -> 'place' ->> 'realmKey'")}
    where s.says -> 'place' ? 'returns' and realm.zone = 'internal' and s.says -> 'stay' ? 'knownAt' and not s.says -> 'stay' ? 'waits'))`;
}

/** SQL for the `NameParts` that a statement about this person gave with this very name, or null. */
export function storedNameParts(canonicalId: string, name: string): string {
  return `(select json_build_object('familyName', says -> 'familyName', 'givenName', says -> 'givenName')
    from ${ownedBy(EVERYTHING, canonicalId, "statement", "s")} where says ?| '{familyName,givenName}' and says ->> 'name' = ${name} order by link_id limit 1)`;
}

const loadInputs = perRequest(async ({ stores: { internal }, today }, ids: readonly string[]) => {
  const [records, links, registry, sources] = await Promise.all([
    Promise.all(ids.map((id) => internal.records(id))),
    Promise.all(ids.map((id) => internal.links(id))),
    internal.registry(),
    loadSources(internal.sql),
  ]);
  const stored = await loadStored(
    internal.sql,
    records.map((own) => own.map(({ id }) => id)),
  );
  const posts = [...stored.values()].flatMap(({ statements, posts }) => [
    ...posts,
    ...statements.flatMap(({ says }) => says.posts ?? []),
  ]);
  const units = await loadUnits(
    internal.sql,
    posts.map(({ unitId }) => unitId),
    today,
  );
  return ids.map((id, place) => {
    const { statements = [], decisions = [], posts = [] } = stored.get(id) ?? {};
    const live = (links[place] ?? []).flatMap(
      (link) => (link.endedAt === null && statements.find(({ linkId }) => linkId === link.id)) || [],
    );
    return { statements: live.reverse(), decisions, registry, sources, units, posts };
  });
});

/** A caller reads a fact only if a source of their realms, or a decision in one, has the say on it. */
export const factsOf = operation("identity:read", async (reader: Reader, person: Person): Promise<PersonFact[]> => {
  const whole = person.listing ? null : await reader.stores.internal.byId(person.canonicalId);
  if (!whole?.realmKey || !whole.bondCode) return [];
  const [{ units, posts, ...inputs }, { realms }] = await Promise.all([
    loadInputs(reader, person.canonicalId),
    reader.registry(),
  ]);
  const held: Held = { ...whole, realmKey: whole.realmKey, bondCode: whole.bondCode, status: whole.canonicalStatus };
  const now = settle({ ...inputs, directoryZone: reader.hub.directory.zone }, held, reader.today);
  const isInSight = (realmKey: string | undefined): boolean =>
    realmKey ? realms.some(({ key }) => key === realmKey) : reader.seesDirectory;
  const rows = now.rows.filter(({ says }) => isInSight(says.place?.realmKey));

  function statedBy({ says, is, statement }: Row, field: string): string | null | undefined {
    if (field === "status")
      return { ended: "inactive", kept: "inactive", live: "active", present: "active" }[is as string];
    if (field === "realm" || field === "bond") return says.place?.[OWN_FACTS[field]];
    if (field.startsWith("posts:"))
      return field === `posts:${statement.source}` && says.posts ? describePosts(says.posts, units) : undefined;
    return says[field as "name"];
  }
  const facts = new Map<string, PersonFact>();
  for (const [key, { by, decision, stated }] of now.facts) {
    const [field = "", realmKey] = key.split("\n");
    const isOwn = realmKey ? isInSight(realmKey) : isInSight(held.realmKey) && (!by || rows.includes(by));
    const statements = rows.flatMap((row) => {
      const value = statedBy(row, field);
      return value === undefined ? [] : { source: row.statement.source, value };
    });
    if (!isOwn || facts.has(field) || (statements.length === 0 && !decision)) continue;
    const current = posts.filter((post) => `posts:${post.source}` === field && !post.ended);
    const own: Record<string, string | null> = {
      status: held.status,
      name: held.displayName,
      reading: held.nameReading,
      realm: held.realmKey,
      bond: held.bondCode,
    };
    const value =
      field in own
        ? own[field]
        : field.startsWith("posts:")
          ? describePosts(current, units)
          : field.startsWith(ATTRIBUTE) && decision
            ? decision.value
            : stated;
    const isByHand = decision || (field === "status" && held.status === "blocked");
    facts.set(field, {
      field,
      value: value ?? null,
      source: isByHand ? null : (by?.statement.source ?? null),
      statements,
    });
  }
  return [...facts.values()];
});
