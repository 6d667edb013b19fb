import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { instant } from "../../db/sql.js";
import { loadChanges } from "./read.js";

const tables = {
  scheduled_change: {
    personal: { columns: ["reason", "words"], erasure: "delete" },
    other:
      "change_id principal_id at created_at status realm_key bond_code author zone belongs_to source due_on failure",
  },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const scheduleFeature: Feature = {
  tables,
  guards: { scheduled_change: ["check_insert"] },
  async jobs(hub) {
    const { applyDueChanges } = await import("./apply.js");
    return [
      { name: "scheduled changes", everyMs: 1_000, beforeServing: true, run: (stop) => applyDueChanges(hub, stop) },
    ];
  },
  versioned: async (reader, canonicalId) =>
    (await loadChanges(reader, canonicalId)).map(({ id, at, failure }) => [id, at, failure?.code]),
  addedSince: `select 'CHANGE_SCHEDULED' as code, 'The scheduled change ' || change_id as what, principal_id as "recordId"
    from identity.scheduled_change where principal_id = any ($1) and created_at > $2 and source is null and belongs_to = any ($3) order by at`,
  disclosure: {
    scheduledChanges: `select change_id as id, principal_id as "personId", ${instant("at")} as at, status, realm_key as "realmKey",
        bond_code as "bondCode", reason, author ->> 'actor' as actor, source, words, failure
      from identity.scheduled_change where principal_id = any ($1) order by at, created_at`,
  },
};
