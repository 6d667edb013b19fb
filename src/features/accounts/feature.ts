import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  sent_profile: { personal: { columns: ["digest"], erasure: "delete" }, other: "binding_id principal_id" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const accountsFeature: Feature = { tables };
