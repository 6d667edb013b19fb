import { z } from "zod";
import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  enrolled_link: { other: "link_id" },
  directory_grant: {
    personal: { columns: ["roles", "projects"], erasure: "delete" },
    other: "link_id principal_id zone as_of",
  },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const directoryFeature: Feature = {
  tables,
  events: {
    directory_change: z.strictObject({
      roles: z.boolean(),
      projects: z.boolean(),
      provider: z.literal("directory").optional(),
    }),
  },
  guards: { directory_grant: ["record_insert", "record_update"] },
  async jobs(hub, { refreshSeconds, deactivatesLeavers }) {
    const { directoryJobs } = await import("./sync.js");
    return directoryJobs({ hub, caller: operator("sync") }, refreshSeconds * 1000, deactivatesLeavers);
  },
  disclosure: {
    enrolledLinks: `select principal_id as "personId", link_id as "linkId"
      from identity.enrolled_link join identity.identity_external_link using (link_id) where principal_id = any ($1) order by 1, 2`,
    directoryGrants: `select principal_id as "personId", link_id as "linkId", roles as "rolesDigest", projects as "projectsDigest"
      from identity.directory_grant where principal_id = any ($1) order by 1, 2`,
  },
};
