import { mikroOrm } from "../../db/orm.js";
import type { StoredInvitation } from "./invitations.js";

export const InvitationEntity = new mikroOrm.EntitySchema<StoredInvitation>({
  name: "Invitation",
  schema: "identity",
  properties: {
    invitationId: { type: "uuid", primary: true },
    digest: { type: "text" },
    realmKey: { type: "text" },
    bondCode: { type: "text" },
    expiresAt: { type: "Date" },
    maxUses: { type: "integer" },
    revokedAt: { type: "Date", nullable: true },
    byConfined: { type: "boolean" },
    author: { type: "json" },
  },
});
