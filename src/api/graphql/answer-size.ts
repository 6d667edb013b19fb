// Bounds an answer while it is being built. The cost of a query says nothing of its texts, and only guesses at its lists.
import {
  defaultFieldResolver,
  type FieldNode,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getNamedType,
  isLeafType,
  isObjectType,
  Kind,
  type SelectionSetNode,
} from "graphql";
import { AccessDenied, Refusal } from "../../kernel/errors.js";

type Resolver = GraphQLFieldResolver<unknown, { readonly size?: unknown } | undefined>;

/** A field or an error takes more memory than its text, so it counts as at least this. */
const FIELD_BYTES = 32;
const ERROR_BYTES = 2_000;

/** What is left of `bytes` after the keys and strings in a value. It stops counting below 0. Unless `exact`, it takes the most that a text can need. */
function leftAfter(value: unknown, bytes: number, exact: boolean): number {
  if (typeof value === "string") return bytes - (exact ? Buffer.byteLength(value) : 3 * value.length);
  if (typeof value !== "object" || value === null) return bytes;
  let left = bytes;
  if (Array.isArray(value))
    for (let at = 0; at < value.length && left >= 0; at++) left = leftAfter(value[at], left, exact);
  else for (const key in value) left = leftAfter((value as Record<string, unknown>)[key], left - key.length, exact);
  return left;
}

export class AnswerSize {
  private left: number;
  private never: Promise<never> | undefined;
  private refuse: (refusal: Refusal) => void = () => {};

  constructor(private readonly limit: number) {
    this.left = limit;
  }

  get isExceeded(): boolean {
    return this.left < 0;
  }

  /** Gives the result of an execution, or throws as soon as it passes the limit. */
  watch<Result>(execute: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.refuse = reject;
      execute().then(resolve, reject);
    });
  }

  add(bytes: number): void {
    this.left -= bytes;
  }

  /**
   * Refuses the request, and gives the execution a promise that never settles, so that it stops and is collected.
   * An error in its place would be reported once for every field still under way.
   */
  abandon(): Promise<never> {
    this.never ??= new Promise(() => {
      const message = `This answer is limited to ${this.limit / 2 ** 20} MB. Ask for fewer items or aliases.`;
      this.refuse(new Refusal("LIMIT_EXCEEDED", message));
    });
    return this.never;
  }

  /** A result shares its strings, so they take their full room only once it is written out. Await this before that. */
  check(result: unknown): Promise<never> | undefined {
    return leftAfter(result, this.limit, false) < 0 && leftAfter(result, this.limit, true) < 0
      ? this.abandon()
      : undefined;
  }
}

const itemSizes = new WeakMap<readonly FieldNode[], number>();

/** What each item of a field counts as: the keys that are selected directly below it. */
function itemBytes({ fieldNodes, fragments }: GraphQLResolveInfo): number {
  const known = itemSizes.get(fieldNodes);
  if (known !== undefined) return known;
  const keysOf = (set: SelectionSetNode | undefined): string[] =>
    (set?.selections ?? []).flatMap((selection) => {
      if (selection.kind === Kind.FIELD) return (selection.alias ?? selection.name).value;
      return keysOf(
        (selection.kind === Kind.FRAGMENT_SPREAD ? fragments[selection.name.value] : selection)?.selectionSet,
      );
    });
  const keys = new Set(fieldNodes.flatMap((node) => keysOf(node.selectionSet)));
  const bytes = [...keys].reduce((sum, key) => sum + Math.max(key.length, FIELD_BYTES), 0) || FIELD_BYTES;
  itemSizes.set(fieldNodes, bytes);
  return bytes;
}

/** An outage is not the caller's doing, and must be reported as what it is. */
function errorBytes(error: unknown): number {
  return error instanceof Refusal || error instanceof AccessDenied ? ERROR_BYTES : 0;
}

function bytesOf(value: unknown, info: GraphQLResolveInfo): number {
  if (typeof value === "string") return Math.max(value.length - FIELD_BYTES, 0);
  if (typeof value !== "object" || value === null) return 0;
  const each = itemBytes(info);
  // A key that failed has its error in its place in the list.
  return Array.isArray(value) ? value.reduce((sum, item) => sum + (errorBytes(item) || each), 0) : each;
}

function measured(resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    const size = context?.size;
    if (!(size instanceof AnswerSize)) return resolve(source, args, context, info);
    if (size.isExceeded) return size.abandon();
    const count = (value: unknown): unknown => {
      size.add(bytesOf(value, info));
      return size.isExceeded ? size.abandon() : value;
    };
    const countError = (error: unknown): Promise<never> => {
      size.add(errorBytes(error));
      if (size.isExceeded) return size.abandon();
      throw error;
    };
    try {
      const result = resolve(source, args, context, info);
      return result instanceof Promise ? result.then(count, countError) : count(result);
    } catch (error) {
      return countError(error);
    }
  };
}

/** graphql-js shares the introspection types among all the schemas of a process. */
const measuredTypes = new WeakSet<object>();

/** Makes the fields count towards their context's `size`. A plain property is counted with the object that has it. */
export function measureAnswers(schema: GraphQLSchema): GraphQLSchema {
  for (const type of Object.values(schema.getTypeMap())) {
    if (!isObjectType(type) || measuredTypes.has(type)) continue;
    measuredTypes.add(type);
    for (const field of Object.values(type.getFields())) {
      if (field.resolve || !isLeafType(getNamedType(field.type))) {
        field.resolve = measured(field.resolve ?? defaultFieldResolver);
      }
    }
  }
  return schema;
}
