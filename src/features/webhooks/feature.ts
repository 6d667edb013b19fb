import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  webhook_cursor: { other: "name position delivered_at failures failure retry_at", writtenUnasked: true },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const webhooksFeature: Feature = {
  tables,
  jobs: async (hub) => (await import("./deliver.js")).deliveryJobs({ hub, caller: operator("serve") }),
};
