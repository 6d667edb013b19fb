import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  // It is made by an erasure, and goes when a complete list lacks the id.
  erased_row: { personal: { columns: ["digest"], erasure: "special" }, other: "source key" },
  source: { other: "name realm_key bond_code return_leavers independent reading created_at" },
  source_run: { other: "run_id source at actor file_digest file_name effective counts units can_be_undone" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const importFeature: Feature = {
  tables,
  guards: { source: ["audit"], source_run: ["audit"] },
  entities: async () => [(await import("./entities.js")).SourceEntity],
  before: { erase: async (sql, id) => (await import("./erased-rows.js")).rememberErasedRows(sql, id) },
};
