import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = { recent_change: { other: "transaction_id record_ids" } } satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

/** The queues themselves are in a server's memory, so there is nothing more to erase, disclose or back up. */
export const duplicatesFeature: Feature = {
  tables,
  jobs: async (hub, { isFirstWorker }) => [(await import("./queues.js")).queueJob(hub, isFirstWorker)],
};
