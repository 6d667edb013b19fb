import type { Feature } from "../../core/feature.js";

export const invitationsFeature: Feature = {
  tables: {
    invitation: {
      other:
        "invitation_id digest realm_key bond_code created_at expires_at max_uses uses revoked_at by_confined author",
    },
    invitation_use: { other: "invitation_id principal_id" },
  },
  disclosure: {
    invitationsUsed: `select principal_id as "personId", invitation_id as "invitationId", realm_key as "realmKey", bond_code as "bondCode"
      from identity.invitation_use join identity.invitation using (invitation_id) where principal_id = any ($1) order by created_at`,
  },
};
