import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { instant } from "../../db/sql.js";

const tables = {
  scim_user: {
    personal: {
      columns: ["document", "name_key", "external_id", "addresses", "email", "earlier"],
      erasure: "delete",
    },
    other: "id source zone principal_id version created_at modified_at notes",
  },
  scim_group: { other: "id source document name_key external_id version created_at modified_at notes" },
  scim_member: { personal: { columns: ["group_id"], erasure: "delete" }, other: "user_id principal_id post_id" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const scimFeature: Feature = {
  tables,
  before: { erase: async (sql, id) => (await import("./erased-users.js")).beforeErasure(sql, id) },
  disclosure: {
    scimUsers: `select principal_id as "personId", source, id, document, email, earlier,
        ${instant("created_at")} as "createdAt", ${instant("modified_at")} as "modifiedAt",
        array(select json_build_object('id', g.id, 'displayName', g.document ->> 'displayName')
              from identity.scim_member m join identity.scim_group g on g.id = m.group_id
              where m.principal_id = u.principal_id and m.user_id = u.id and g.source = u.source order by g.created_at) as groups
      from identity.scim_user u where principal_id = any ($1) order by created_at`,
  },
  checks: [
    `select principal_id as id, 'its SCIM user was never a row of its source' as problem from identity.scim_user u
     where not exists (select from identity.identity_external_link l
                       where l.principal_id = u.principal_id and provider = u.source and l.external_id = u.id::text)`,
    `select m.principal_id as id, 'its place in the group ' || group_id || ' does not match its SCIM user' as problem
     from identity.scim_member m join identity.scim_group g on g.id = m.group_id
     left join identity.scim_user u on (u.id, u.source, u.principal_id) = (m.user_id, g.source, m.principal_id)
     left join identity.org_post post on (post.post_id, post.unit_id, post.principal_id) = (m.post_id, g.id, m.principal_id)
     where (u.document -> 'active') is distinct from to_jsonb(post.post_id is not null)`,
  ],
};
