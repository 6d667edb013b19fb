// What a gateway asks of the hub for another subgraph's references.

import { assertUnionType, type GraphQLSchema } from "graphql";
import { operation } from "../../../core/access/gate.js";
import { BY_ID } from "../../../core/access/names-scope.js";
import type { Wanted } from "../../../core/read/brief.js";
import {
  findEach,
  findPerson,
  findPersons,
  personByService,
  readRegistry,
  resolveByChannel,
} from "../../../core/read/lookup.js";
import type { Reader } from "../../../core/read/reader.js";
import { findUnitById } from "../../../features/organisation/index.js";
import { Refusal } from "../../../kernel/errors.js";
import type { Resolvers } from "../generated.js";
import { wantedBy } from "../look-ahead.js";
import { query } from "./root-field.js";

type Representation = Readonly<Record<string, unknown>>;
type Finder = (reader: Reader, representation: Representation) => Promise<object | null | undefined>;

/** The key's fields alone: a representation may hold anything else besides. */
function keyOf(representation: Representation, ...fields: string[]): Representation {
  if (fields.some((field) => typeof representation[field] !== "string")) {
    throw new Refusal("INVALID_INPUT", `This representation needs ${fields.join(" and ")}, as text.`);
  }
  return Object.fromEntries(fields.map((field) => [field, representation[field]]));
}

const FINDERS = new Map<unknown, Finder>(
  Object.entries<Finder>({
    Person: findPerson,
    OrgUnit: (reader, { id }) => findUnitById(reader, id),
    PersonHandle: async (_, asked) => keyOf(asked, "channel", "externalId"),
    PersonAccount: async (_, asked) => keyOf(asked, "service", "serviceUid"),
    async Realm(reader, asked) {
      const { key } = keyOf(asked, "key");
      return (await readRegistry(reader)).realms.find((realm) => realm.key === key);
    },
    async Municipality(reader, asked) {
      const { id } = keyOf(asked, "id");
      return (await readRegistry(reader)).municipalities.find((municipality) => municipality.id === id);
    },
  }),
);

const findEntities = operation(
  BY_ID,
  (
    reader: Reader,
    asked: { readonly representations: readonly (Representation | null)[] },
    wanted: Wanted,
  ): Promise<(object | null)[]> => {
    const { representations } = asked;
    if (representations.every((one) => one?.__typename === "Person")) {
      return findPersons(
        reader,
        representations.map((one) => one?.id),
        wanted,
      );
    }
    return findEach(representations, async (representation) => {
      const find = FINDERS.get(representation?.__typename);
      if (!representation || !find) {
        throw new Refusal("INVALID_INPUT", "A representation needs the __typename of one of the hub's entities.");
      }
      const entity = await find(reader, representation);
      return entity ? { ...entity, __typename: representation.__typename } : null;
    });
  },
);

export const entityFields: Resolvers = {
  PersonHandle: {
    person: (handle, _, { reader }, info) => resolveByChannel(reader, handle, wantedBy(info)),
  },
  PersonAccount: { person: (account, _, context) => personByService(context.onPrimary(), account) },
};

/**
 * Replaces the library's resolver, which would report a missing key once per representation,
 * let one of another type void the whole answer, and write to the objects that it is given.
 */
export function resolveEntities(schema: GraphQLSchema): void {
  const entities = schema.getQueryType()?.getFields()._entities;
  if (!entities) throw new Error("schema.graphql declares no entity.");
  entities.resolve = query(findEntities);
  assertUnionType(schema.getType("_Entity")).resolveType = ({ __typename = "Person" }: { __typename?: string }) =>
    __typename;
}
