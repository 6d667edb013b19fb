import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";

const tables = {
  invitation: {
    other: "invitation_id digest realm_key bond_code created_at expires_at max_uses uses revoked_at by_confined author",
  },
  invitation_use: { other: "invitation_id principal_id" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const invitationsFeature: Feature = {
  tables,
  guards: { invitation: ["audit"] },
  entities: async () => [(await import("./entities.js")).InvitationEntity],
  disclosure: {
    invitationsUsed: `select principal_id as "personId", invitation_id as "invitationId", realm_key as "realmKey", bond_code as "bondCode"
      from identity.invitation_use join identity.invitation using (invitation_id) where principal_id = any ($1) order by created_at`,
  },
};
