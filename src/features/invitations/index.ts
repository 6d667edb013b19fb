export { countInvitationsBy, issueInvitation, listInvitations, revokeInvitation } from "./invitations.js";
export { redeemInvitation } from "./redeem.js";
