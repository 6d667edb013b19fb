import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = { upgrade_step: { other: "name" }, link_to_respell: { other: "link_id" } } satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const upgradeFeature: Feature = {
  tables,
};
