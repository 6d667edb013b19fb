// Holds callers with identity:names alone to the fields of that scope. It wraps the schema's own resolvers,
// which Apollo Server, compiled queries and `_entities` all run.
import {
  assertObjectType,
  defaultFieldResolver,
  type GraphQLField,
  type GraphQLOutputType,
  type GraphQLSchema,
  isListType,
  isNonNullType,
} from "graphql";
import { FEATURES } from "../../app.js";
import { namesFields, readsNamesOnly, seesFuture } from "../../core/access/names-scope.js";
import type { Person } from "../../core/model.js";
import { isOwnPerson } from "../../core/read/own-person.js";
import { AccessDenied } from "../../kernel/errors.js";
import { pageOf } from "../../kernel/paging.js";
import type { Context } from "./context.js";

const EMPTY_PAGE = { ...pageOf([], String, { hasNextPage: false, hasPreviousPage: false }), count: () => 0 };

/** What stands in for a closed field. A null in a non-null field would take the person and the page with it. */
function emptyValue(type: GraphQLOutputType, field: string): unknown {
  if (!isNonNullType(type)) return null;
  if (isListType(type.ofType)) return [];
  if (type.ofType.name === "String") return "";
  if (type.ofType.name.endsWith("Connection")) return EMPTY_PAGE;
  throw new Error(`${field} has no empty value. Make it nullable, or open it to identity:names.`);
}

type Field = GraphQLField<unknown, Context>;

/** Gives a function that notes the field as withheld, under this name, and gives what stands in for it. */
function withholding(field: Field, name: string): (context: Context) => unknown {
  const empty = emptyValue(field.type, name);
  return (context) => {
    context.withhold(name);
    return empty;
  };
}

function close(typeName: string, field: Field): void {
  const withhold = withholding(field, `${typeName}.${field.name}`);
  const resolve = field.resolve ?? defaultFieldResolver;
  field.resolve = (source, args, context, info) => {
    if (!readsNamesOnly(context.caller)) return resolve(source, args, context, info);
    if (typeName !== "Person" || context.caller.subject === undefined) return withhold(context);
    // A token with no scope reads its own person, so one with this scope does too.
    return isOwnPerson(context.reader, source as Person)
      .then((isOwn) => (isOwn ? resolve(source, args, context, info) : withhold(context)))
      .catch((error: unknown) => (error instanceof AccessDenied ? withhold(context) : Promise.reject(error)));
  };
}

function closeLaterDays(typeName: string, field: Field): void {
  const withhold = withholding(field, `${typeName}.${field.name} on a later day`);
  const resolve = field.resolve ?? defaultFieldResolver;
  field.resolve = (source, args, context, info) =>
    args.on && args.on > context.reader.today && !seesFuture(context.caller)
      ? withhold(context)
      : resolve(source, args, context, info);
}

export function limitNamesScope(schema: GraphQLSchema): void {
  for (const [typeName, open] of Object.entries(namesFields(FEATURES))) {
    for (const field of Object.values(assertObjectType(schema.getType(typeName)).getFields())) {
      if (!open.includes(field.name)) close(typeName, field);
      else if (field.args.some(({ name }) => name === "on")) closeLaterDays(typeName, field);
    }
  }
}
