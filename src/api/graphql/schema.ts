import { readFileSync } from "node:fs";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { type DocumentNode, type GraphQLSchema, parse } from "graphql";
import { tagAdminOperations } from "./admin-tags.js";
import { limitNamesScope } from "./names-scope.js";
import { accessFields } from "./resolvers/access.js";
import { entityFields, resolveEntities } from "./resolvers/entities.js";
import { objectFields } from "./resolvers/fields.js";
import { organisationFields } from "./resolvers/organisation.js";
import { rootFields } from "./resolvers/root.js";
import { CalendarDate, DateTime, enumValues } from "./scalars.js";

export type Module = Extract<Parameters<typeof buildSubgraphSchema>[0], unknown[]>[number];

export function readTypeDefs(): DocumentNode {
  const sdl = readFileSync(new URL("../../../schema.graphql", import.meta.url), "utf8");
  return tagAdminOperations(parse(sdl), rootFields);
}

export function buildSchema(): GraphQLSchema {
  const typeDefs = readTypeDefs();
  const resolvers = {
    DateTime,
    CalendarDate,
    ...enumValues,
    ...objectFields,
    ...organisationFields,
    ...accessFields,
    ...entityFields,
    ...rootFields,
  };
  resolvers.Person = { ...objectFields.Person, ...organisationFields.Person, ...accessFields.Person };
  const schema = buildSubgraphSchema([{ typeDefs, resolvers } as Module]);
  resolveEntities(schema);
  limitNamesScope(schema);
  return schema;
}
