// Reads posts, through the person as links are.
import { operation } from "../../core/access/gate.js";
import { BY_ID } from "../../core/access/names-scope.js";
import type { HubPerson, Person } from "../../core/model.js";
import type { Wanted } from "../../core/read/brief.js";
import { wantedOf } from "../../core/read/lookup.js";
import type { Shelf } from "../../core/read/memory.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import type { Bind } from "../../core/read/search-filter.js";
import { membersOf, ownedBy, personOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING, perSight, visibleTo } from "../../core/read/visibility.js";
import { rowsByKey } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { isUuid } from "../../kernel/person-id.js";
import { asKnown } from "./future.js";
import { counts, inSight, lineOn, type On, unitsBelow } from "./units.js";

export interface Post {
  readonly id: string;
  readonly canonicalId: string;
  readonly unitId: string;
  readonly title: string | null;
  readonly primary: boolean;
  readonly head: boolean;
  readonly from: Day | null;
  readonly to: Day | null;
}

/** Merged records, and several realms, may each bring a primary post. The canonical record's comes first, then the latest. */
const POSTS = perSight(
  "posts",
  (
    visible,
  ) => `select key.n::int, post_id as id, key.id as "canonicalId", unit_id as "unitId", title, is_primary as "primary", is_head and coalesce(head_from <= key.day, true) as head,
      first_day::text as "from", least(last_day, leaves_on)::text as "to"
    from unnest($1::uuid[], $2::date[]) with ordinality key (id, day, n), ${membersOf(visible, "key.id")},
      ${rowsOf(EVERYTHING, "org_post", "post", "post.principal_id = member.principal_id")}
    where (days @> key.day or key.day is null and not isempty(days)) and ${inSight(visible, "post")}
    order by is_primary desc, post.principal_id <> key.id, first_day desc nulls last, post_id`,
);

type OnDay = readonly [canonicalId: string, day: Day | null];

const POSTS_SHELF: Shelf<OnDay, Post[]> = { keyOf: ([id, day]) => id + day, ownersOf: (_, [id]) => [id] };

/** On a day, only the first is primary. With null, all posts are as they are stored. */
export const loadPosts = perRequest(async (reader, keys: readonly OnDay[]) => {
  const { store, caller } = reader;
  const stored = await store.recall(POSTS_SHELF, keys, async (some) =>
    rowsByKey(
      some.length,
      await store.sql.query<Post & { n: number }>(
        ...POSTS(caller, [some.map(([id]) => id), some.map(([, day]) => day)]),
      ),
    ),
  );
  return stored.map((posts, at) =>
    asKnown(reader, posts).map((post, place) => (place > 0 && keys[at]?.[1] ? { ...post, primary: false } : post)),
  );
});

/** The primary post first. */
export function postsOf(reader: Reader, person: Person, { on }: On): Promise<Post[]> {
  return person.listing ? Promise.resolve([]) : loadPosts(reader, [person.canonicalId, on ?? reader.today]);
}

export const postsToCome = operation("identity:read", async (reader: Reader, person: Person): Promise<Post[]> => {
  const posts = person.listing ? [] : await loadPosts(reader, [person.canonicalId, null]);
  return posts
    .filter(({ from }) => from !== null && from > reader.today)
    .sort((a, b) => `${a.from}`.localeCompare(`${b.from}`));
});

/** The managers that sources give for a day, and whether each is active. Each record has its own line of managers. */
const STATED_MANAGERS = perSight(
  "stated-managers",
  (visible) => `select key.n::int, record.canonical_id as id, ${counts("key.day", "$3::date")} as counts
    from unnest($1::uuid[], $2::date[]) with ordinality key (id, day, n), lateral (
      select distinct on (m.principal_id) m.* from ${ownedBy(EVERYTHING, "key.id", "org_manager", "m")}
      where from_day <= key.day order by m.principal_id, from_day desc) line, ${personOf(EVERYTHING, "line.manager_id")}
    where ${inSight(visible, "line")} and record.canonical_id <> key.id`,
);

type Stated = { readonly n: number; readonly id: string; readonly counts: boolean };

/** On another day, whether someone counts depends on which day today is. */
const STATED_SHELF: Shelf<readonly [...OnDay, isToday: boolean], Stated[]> = {
  keyOf: ([id, day, isToday]) => (isToday ? id + day : null),
  ownersOf: (managers, [id]) => [id, ...managers.map((one) => one.id)],
};

const statedManager = perRequest(async ({ store, caller, today }, keys: readonly OnDay[]) => {
  const stated = await store.recall(
    STATED_SHELF,
    keys.map(([id, day]) => [id, day, day === today] as const),
    async (some) =>
      rowsByKey(
        some.length,
        await store.sql.query<Stated>(
          ...STATED_MANAGERS(caller, [some.map(([id]) => id), some.map(([, day]) => day), today]),
        ),
      ),
  );
  return stated.map((managers) => managers.find((one) => one.counts)?.id);
});

export async function managerIdOf(reader: Reader, canonicalId: string, on: On): Promise<string | undefined> {
  const key = [canonicalId, on.on ?? reader.today] as const;
  const [stated, [post]] = await Promise.all([statedManager(reader, key), loadPosts(reader, key)]);
  if (stated) return stated;
  const line = post?.primary ? await lineOn(reader, { id: post.unitId }, on) : [];
  // Someone who shares the headship of a unit reports above it, and not to the other head.
  return line.find(({ headIds }) => headIds.length > 0 && !headIds.includes(canonicalId))?.headIds[0];
}

/** The one that a source gives, or else the nearest head at or above the primary unit who is someone else. Null also where the caller may not see them. */
export const managerOf = operation(
  BY_ID,
  async (reader: Reader, person: Person, on: On, wanted: Wanted = {}): Promise<HubPerson | null> => {
    const id = person.listing ? undefined : await managerIdOf(reader, person.canonicalId, on);
    return id ? wantedOf(reader, id, wanted) : null;
  },
);

const HEADS = `${rowsOf(EVERYTHING, "org_post", "head", "head.unit_id = version.unit_id and head.is_head and head.days @> $2::date and coalesce(head_from <= $2, true)")},
  ${personOf(EVERYTHING, "head.principal_id")} where ${counts("$2::date", "$3::date")}`;

/** Whoever may report to `$1`: those whom a source says so of, the members of their units and of headless ones below, and the next heads down. */
const MAY_REPORT = `with recursive led (unit_id, is_direct) as (
    select unit_id, true from ${ownedBy(EVERYTHING, "$1::uuid", "org_post", "post")} where is_head and days @> $2::date
    union select version.unit_id, not exists (select from ${HEADS})
    from led, ${rowsOf(EVERYTHING, "org_unit_version", "version", "version.parent_id = led.unit_id")} where is_direct and version.days @> $2::date
  )
  select distinct record.canonical_id as id from (
    select post.principal_id from led, ${rowsOf(EVERYTHING, "org_post", "post", "post.unit_id = led.unit_id and days @> $2::date")} where is_direct or is_head
    union select m.principal_id from ${membersOf(EVERYTHING, "$1::uuid")}, ${rowsOf(EVERYTHING, "org_manager", "m", "m.manager_id = member.principal_id")}
  ) below, ${personOf(EVERYTHING, "below.principal_id")} where ${counts("$2::date", "$3::date")} order by 1`;

/** The active people whose manager this is, as far as the caller may see them. */
export const reportsOf = operation(BY_ID, async (reader: Reader, person: Person, on: On): Promise<HubPerson[]> => {
  if (person.listing) return [];
  const candidates = await reader.store.sql.query<{ id: string }>(MAY_REPORT, [
    person.canonicalId,
    on.on ?? reader.today,
    reader.today,
  ]);
  const found = candidates.map(async ({ id }) =>
    (await managerIdOf(reader, id, on)) === person.canonicalId ? reader.canonicalById(id) : null,
  );
  return (await Promise.all(found)).filter((one) => one !== null);
});

/** For a search: whether the row `canonical` has a post in this unit today, or in one below it. */
export function isInUnit({ caller, today }: Reader, unitId: string, bind: Bind): string {
  const [visible, day] = [visibleTo(caller), `${bind(today)}::date`];
  return `canonical.principal_id in (select holder.canonical_id from (${unitsBelow(`select ${bind(isUuid(unitId) ? unitId : null)}::uuid`, day)}) below,
    ${rowsOf(EVERYTHING, "org_post", "post", `post.unit_id = below.id and days @> ${day}`)},
    ${rowsOf(visible, "principal", "holder", "holder.principal_id = post.principal_id")} where ${inSight(visible, "post")})`;
}
