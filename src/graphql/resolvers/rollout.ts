import { issueInvitation, listInvitations, revokeInvitation } from "../../invitation/invitations.js";
import { redeemInvitation } from "../../invitation/redeem.js";
import { lineageFeed, lineageFeedHead } from "../../lineage/feed.js";
import { accountsToRevoke } from "../../person/describe.js";
import type { Resolvers } from "../generated.js";
import { payload, withPerson } from "./payload.js";

export const rollout: Resolvers = {
  Query: {
    lineageFeed: (_, request, context) => lineageFeed(context.hub, context.onPrimary().caller, request),
    lineageFeedHead: (_root, _args, { hub, caller }) => lineageFeedHead(hub, caller),
    invitations: (_, request, { hub, caller }) => listInvitations(hub, caller, request),
  },
  Mutation: {
    issueInvitation: payload(issueInvitation, (outcome) => outcome),
    revokeInvitation: payload(revokeInvitation, (outcome) => outcome),
    redeemInvitation: payload(redeemInvitation, withPerson),
  },
  Person: {
    servicesToGrant: async (person, _, { reader }) => (await reader.pendingServices(person)).grant,
    servicesToRevoke: async (person, _, context) => context.counted(await accountsToRevoke(context.reader, person)),
  },
};
