import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  provision_target: { other: "service position problem retry_after braked_at forced_at", writtenUnasked: true },
  // A task outlives an erasure, after which a user may still have to be deactivated.
  provision_task: { other: "service principal_id leaving creating due_at attempts problem" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const provisioningFeature: Feature = {
  tables,
  async jobs(hub, { scimTargets }) {
    const { provisioningJob } = await import("./background.js");
    return scimTargets.map((target) => provisioningJob({ hub, caller: operator("provision") }, target));
  },
  disclosure: {
    provisioning: `select principal_id as "personId", service, leaving, problem from identity.provision_task
      where principal_id = any ($1) order by service`,
  },
};
