import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  duplicate_queue: { other: "queue_id sight asked_at seen read_after pair_after lacks_pairs drift" },
  duplicate_todo: { other: "queue_id is_read principal_id" },
  duplicate_person: {
    personal: { columns: ["digest", "keys", "tallies"], erasure: "special" },
    other: "queue_id principal_id arrived providers",
  },
  duplicate_key: { personal: { columns: ["key"], erasure: "special" }, other: "queue_id arrived principal_id" },
  duplicate_count: { personal: { columns: ["key"], erasure: "special" }, other: "queue_id count" },
  duplicate_pair: { other: "queue_id later_id score first_rank second_rank ids reasons realm_keys" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

/** The queues hold only ids and digests of what the hub has anyway, so they are neither disclosed nor backed up. */
export const duplicatesFeature: Feature = {
  tables,
  jobs: async (hub) => [(await import("./upkeep.js")).queueJob(hub)],
  before: { erase: async (sql, recordId) => (await import("./upkeep.js")).forgetPerson(sql, recordId) },
};
