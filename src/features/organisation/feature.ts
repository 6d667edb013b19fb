import { z } from "zod";
import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { announceDuePosts, announceUnits } from "./announce.js";
import { isInUnit, loadPosts } from "./posts.js";

/** `day` is the post's first, or its last. */
const postEvent = z.strictObject({
  postId: z.uuid(),
  unitId: z.uuid(),
  realmKey: z.string(),
  day: z.iso.date().nullable(),
});

const tables = {
  org_unit: { other: "unit_id realm_key code first_day last_day is_group source stated told_name told_parent_id" },
  org_news: { other: "principal_id unit_id renamed moved" },
  org_manager: { personal: { columns: ["manager_id"], erasure: "delete" }, other: "principal_id realm_key from_day" },
  org_unit_version: { other: "unit_id realm_key days name parent_id" },
  org_post: {
    personal: { columns: ["title"], erasure: "delete" },
    other:
      "post_id principal_id unit_id realm_key is_primary is_head first_day last_day source leaves_on head_from started ended",
  },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const organisationFeature: Feature = {
  tables,
  events: {
    post_start: postEvent,
    post_end: postEvent,
    unit_change: z.strictObject({ unitId: z.uuid(), realmKey: z.string(), renamed: z.boolean(), moved: z.boolean() }),
  },
  guards: {
    org_unit: ["check_update", "fixed_at_creation"],
    org_unit_version: ["check_insert", "check_update"],
    org_post: ["check_post", "record_insert", "record_update"],
  },
  namesFields: {
    Person: ["posts", "manager", "reports"],
    OrgPost: ["id", "person", "unit", "title", "primary", "head", "from", "to"],
    OrgUnit: ["id", "code", "realmKey", "name", "parent", "ancestors", "children", "head", "from", "to"],
  },
  jobs: (hub) => [
    {
      name: "posts",
      everyMs: 1_000,
      beforeServing: true,
      run: (stop) => announceDuePosts({ hub, caller: operator("serve") }, stop),
    },
    {
      name: "units",
      everyMs: 1_000,
      beforeServing: true,
      run: (stop) => announceUnits({ hub, caller: operator("serve") }, stop),
    },
  ],
  filters: (reader, { unitId }, bind) => (unitId == null ? [] : [isInUnit(reader, unitId, bind)]),
  versioned: async (reader, canonicalId) =>
    (await loadPosts(reader, [canonicalId, null])).map(({ id, title, primary, head, to }) => [
      id,
      title,
      primary,
      head,
      to,
    ]),
  addedSince: `select 'POST_ADDED' as code, 'The post ' || (payload ->> 'postId') as what, principal_id as "recordId" from identity.lineage_event
    where principal_id = any ($1) and at > $2 and event_type = 'post_start' and payload ->> 'realmKey' = any ($3) order by at`,
  disclosure: {
    managers: `select principal_id as "personId", from_day::text as "from", manager_id as "managerId" from identity.org_manager
      where principal_id = any ($1) order by from_day`,
    posts: `select post_id as id, principal_id as "personId", post.realm_key as "realmKey", code as "unitCode", title,
        is_primary as "primary", is_head as head, post.first_day::text as "from", least(post.last_day, leaves_on)::text as "to"
      from identity.org_post post join identity.org_unit using (unit_id) where principal_id = any ($1) order by post.first_day nulls first, post_id`,
  },
  checks: [
    `select distinct principal_id as id, 'post ' || post_id || ' does not match its events' as problem
     from identity.org_post full join (
       select principal_id, (payload ->> 'postId')::uuid as post_id, bool_or(event_type = 'post_start') as has_start, bool_or(event_type = 'post_end') as has_end
       from identity.lineage_event where event_type in ('post_start', 'post_end') group by 1, 2
     ) lineage using (principal_id, post_id) join identity.identity_hub using (principal_id)
     where erased_at is null and (started, ended) is distinct from (coalesce(has_start, false), coalesce(has_end, false))`,
    `select null as id, 'unit ' || unit_id || ' has days without a name' as problem
     from identity.org_unit left join identity.org_unit_version using (unit_id) group by unit_id having range_agg(days) is distinct from '{(,)}'`,
    `with recursive above (unit_id, parent_id, days) as (
       select unit_id, parent_id, days from identity.org_unit_version
       union select above.unit_id, next.parent_id, above.days * next.days
       from above join identity.org_unit_version next on next.unit_id = above.parent_id and next.days && above.days)
     select distinct null as id, 'unit ' || unit_id || ' lies within itself' as problem from above where unit_id = parent_id`,
  ],
};
