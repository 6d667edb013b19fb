import { type MergeOutcome, mergePersons } from "../../merge/merge.js";
import type { Person } from "../../person/model.js";
import type { Context } from "../context.js";
import type { Resolvers } from "../generated.js";
import { payload } from "./payload.js";

async function withBoth(
  outcome: MergeOutcome,
  { reader }: Context,
): Promise<MergeOutcome & Record<"canonical" | "merged", Person | null>> {
  const [canonical, merged] = await Promise.all([
    reader.canonicalById(outcome.canonicalId),
    reader.byId(outcome.mergedId),
  ]);
  return { ...outcome, canonical, merged };
}

export const merges: Resolvers = {
  Mutation: {
    mergePersons: payload(mergePersons, withBoth),
  },
};
