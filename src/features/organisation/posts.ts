// Reads posts, through the person as links are.
import { operation } from "../../core/access/gate.js";
import { BY_ID } from "../../core/access/names-scope.js";
import type { HubPerson, Person } from "../../core/model.js";
import type { Wanted } from "../../core/read/brief.js";
import { wantedOf } from "../../core/read/lookup.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import { membersOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING, perSight } from "../../core/read/visibility.js";
import { rowsByKey } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { asKnown } from "./future.js";
import { inSight, lineOn, type On } from "./units.js";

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
  ) => `select key.n::int, post_id as id, key.id as "canonicalId", unit_id as "unitId", title, is_primary as "primary", is_head as head,
      first_day::text as "from", least(last_day, leaves_on)::text as "to"
    from unnest($1::uuid[], $2::date[]) with ordinality key (id, day, n), ${membersOf(visible, "key.id")},
      ${rowsOf(EVERYTHING, "org_post", "post", "post.principal_id = member.principal_id")}
    where (days @> key.day or key.day is null and not isempty(days)) and ${inSight(visible, "post")}
    order by is_primary desc, post.principal_id <> key.id, first_day desc nulls last, post_id`,
);

/** On a day, only the first is primary. With null, all posts are as they are stored. */
export const loadPosts = perRequest(
  async (reader, keys: readonly (readonly [canonicalId: string, day: Day | null])[]) => {
    const values = [keys.map(([id]) => id), keys.map(([, day]) => day)];
    const rows = await reader.store.sql.query<Post & { n: number }>(...POSTS(reader.caller, values));
    return rowsByKey(keys.length, asKnown(reader, rows)).map((posts, at) =>
      posts.map((post, place) => (place > 0 && keys[at]?.[1] ? { ...post, primary: false } : post)),
    );
  },
);

/** The primary post first. */
export function postsOf(reader: Reader, person: Person, { on }: On): Promise<Post[]> {
  return person.listing ? Promise.resolve([]) : loadPosts(reader, [person.canonicalId, on ?? reader.today]);
}

/** The nearest head at or above the primary unit who is someone else. Null also where the caller may not see that head. */
export const managerOf = operation(
  BY_ID,
  async (reader: Reader, person: Person, on: On, wanted: Wanted = {}): Promise<HubPerson | null> => {
    const [post] = await postsOf(reader, person, on);
    const line = post?.primary ? await lineOn(reader, { id: post.unitId }, on) : [];
    // Someone who shares the headship of a unit reports above it, and not to the other head.
    const headId = line.find(({ headIds }) => headIds.length > 0 && !headIds.includes(person.canonicalId))?.headIds[0];
    return headId ? wantedOf(reader, headId, wanted) : null;
  },
);
