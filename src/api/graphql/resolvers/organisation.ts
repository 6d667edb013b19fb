import {
  childrenOf,
  headOf,
  lineOn,
  listMembers,
  managerOf,
  postsOf,
  postsToCome,
  reportsOf,
  type UnitOnDay,
  unitNameOn,
} from "../../../features/organisation/index.js";
import { changesOf, inWords } from "../../../features/schedule/index.js";
import { attributesOf, factsOf, normalAttributeKey } from "../../../features/statements/index.js";
import type { Resolvers } from "../generated.js";
import { wantedBy } from "../look-ahead.js";

/** The fields of the organisation, the statements and the schedule. Whoever reaches a unit or a post may see its unit. */
export const organisationFields: Resolvers = {
  Person: {
    posts: async (person, on, context) => context.counted(await postsOf(context.reader, person, on)),
    postsToCome: async (person, _, context) => context.counted(await postsToCome(context.reader, person)),
    manager: (person, on, { reader }, info) => managerOf(reader, person, on, wantedBy(info)),
    reports: async (person, on, context) => context.counted(await reportsOf(context.reader, person, on)),
    attributes: async (person, _, context) => context.counted(await attributesOf(context.reader, person)),
    attribute: async (person, { key }, { reader }) =>
      (await attributesOf(reader, person)).find((one) => one.key === normalAttributeKey(key))?.value ?? null,
    facts: async (person, _, context) => context.counted(await factsOf(context.reader, person)),
    scheduledChanges: async (person, _, context) => context.counted(await changesOf(context.reader, person)),
  },
  OrgUnit: {
    name: (unit, on, { reader }) => unitNameOn(reader, unit, on),
    parent: async (unit, on, { reader }) => (await lineOn(reader, unit, on))[1] ?? null,
    ancestors: async (unit, on, context) => context.counted((await lineOn(context.reader, unit, on)).slice(1)),
    children: async ({ id }, { on }, context) =>
      context.counted(await childrenOf(context.reader, [id, on ?? context.reader.today])),
    head: (unit, on, { reader }) => headOf(reader, unit, on),
    members: (unit, request, { reader }) => listMembers(reader, unit, request),
  },
  OrgPost: {
    person: ({ canonicalId }, _, { reader }) => reader.canonicalById(canonicalId),
    unit: async ({ unitId: id }, _, { reader }) => (await lineOn(reader, { id }, {}))[0] as UnitOnDay,
  },
  OrgChange: { unit: async ({ unitId: id }, _, { reader }) => (await lineOn(reader, { id }, {}))[0] as UnitOnDay },
  ScheduledPersonChange: {
    person: ({ recordId }, _, { reader }) => reader.canonicalById(recordId),
    description: inWords,
    failure: ({ failure }) => failure && { ...failure, personIds: [] },
  },
};
