import {
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLNamedType,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  SchemaMetaFieldDef,
  type SelectionSetNode,
  TypeMetaFieldDef,
  valueFromASTUntyped,
} from "graphql";
import { Refusal } from "../errors.js";
import { limits } from "../limits.js";

export type Variables = Readonly<Record<string, unknown>>;

/** What a list is taken to hold where no argument says. `Context.counted` catches the longer ones. */
const ASSUMED_LIST_LENGTH = 5;
const LONGER_LISTS: Readonly<Record<string, number>> = { projectMembers: 100, types: 100 };
const DEFAULT_PAGE_SIZE = 100;
/** A search or a mutation runs statements of its own, where a lookup joins a batch. */
const SEARCH_COST = 20_000;
const MUTATION_COST = 4_000;
/** Validation compares every two fields that share a name in the answer. */
const MAX_REPEATS = 100;

function exceeded(message: string): Refusal {
  return new Refusal("LIMIT_EXCEEDED", message);
}

/** Adds up the fields that an operation could resolve. Its own work is bounded, whatever the fragments do. */
class Estimate {
  usesVariables = false;
  private fieldsSeen = 0;
  private variables: Variables = {};
  private readonly repeats = new Map<string, number>();
  private readonly fragments = new Map<string, FragmentDefinitionNode>();

  constructor(
    private readonly schema: GraphQLSchema,
    document: DocumentNode,
  ) {
    for (const definition of document.definitions) {
      if (definition.kind === Kind.FRAGMENT_DEFINITION) this.fragments.set(definition.name.value, definition);
    }
  }

  /** Validation also visits the fragments that nothing uses. */
  get unusedFragments(): FragmentDefinitionNode[] {
    return [...this.fragments.values()].filter((fragment) => !this.used.has(fragment));
  }
  private readonly used = new Set<FragmentDefinitionNode>();

  ofOperation(operation: OperationDefinitionNode, given: Variables): number {
    const defaults = (operation.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
      variable.name.value,
      defaultValue && valueFromASTUntyped(defaultValue),
    ]);
    this.variables = { ...Object.fromEntries(defaults), ...given };
    this.repeats.clear();
    return this.ofSelections(operation.selectionSet, this.schema.getRootType(operation.operation) ?? undefined, [], []);
  }

  ofSelections(set: SelectionSetNode, type: GraphQLNamedType | undefined, path: string[], spreads: string[]): number {
    let cost = 0;
    for (const selection of set.selections) {
      if (++this.fieldsSeen > limits.queryFields) throw exceeded(`A query is limited to ${limits.queryFields} fields.`);
      if (selection.kind === Kind.FIELD) {
        cost += this.ofField(selection, type, path, spreads);
        continue;
      }
      const name = selection.kind === Kind.FRAGMENT_SPREAD ? selection.name.value : null;
      const fragment = selection.kind === Kind.FRAGMENT_SPREAD ? this.fragments.get(selection.name.value) : selection;
      // An unknown or circular fragment is for validation to report.
      if (!fragment || (name !== null && spreads.includes(name))) continue;
      if (spreads.length >= MAX_REPEATS) throw exceeded(`Fragments are limited to a depth of ${MAX_REPEATS}.`);
      if (fragment.kind === Kind.FRAGMENT_DEFINITION) this.used.add(fragment);
      const condition = fragment.typeCondition && this.schema.getType(fragment.typeCondition.name.value);
      cost += this.ofSelections(fragment.selectionSet, isObjectType(condition) ? condition : type, path, [...spreads, name ?? ""]);
    }
    return cost;
  }

  private ofField(node: FieldNode, parent: GraphQLNamedType | undefined, parents: string[], spreads: string[]): number {
    const name = node.name.value;
    const path = [...parents, node.alias?.value ?? name];
    // The standard introspection query is deeper than any other should be.
    if (path.length > limits.queryDepth * (parent?.name.startsWith("__") ? 2 : 1)) {
      throw exceeded(`Query depth is limited to ${limits.queryDepth}.`);
    }
    const repeats = (this.repeats.get(path.join(".")) ?? 0) + 1;
    if (repeats > MAX_REPEATS) throw exceeded(`A field is limited to ${MAX_REPEATS} repeats in one selection.`);
    this.repeats.set(path.join("."), repeats);
    if (!node.selectionSet) return 1;

    const field =
      [SchemaMetaFieldDef, TypeMetaFieldDef].find((meta) => meta.name === name) ??
      (isObjectType(parent) ? parent.getFields()[name] : undefined);
    const each = 1 + this.ofSelections(node.selectionSet, getNamedType(field?.type), path, spreads);
    const first = field?.args.find((argument) => argument.name === "first");
    if (first) {
      const size = this.pageSize(node) ?? Number(first.defaultValue ?? DEFAULT_PAGE_SIZE);
      return Math.max(size, 1) * each + (parents.length === 0 ? SEARCH_COST : 0);
    }
    if (name === "_entities") return this.representationCount(node) * each;
    if (parent === this.schema.getMutationType()) return each + MUTATION_COST;
    // A page's lists are counted at the field that takes `first`.
    if (!isListType(getNullableType(field?.type)) || parent?.name.endsWith("Connection")) return each;
    return (LONGER_LISTS[name] ?? ASSUMED_LIST_LENGTH) * each;
  }

  private argument(node: FieldNode, name: string): unknown {
    const value = node.arguments?.find((argument) => argument.name.value === name)?.value;
    if (value?.kind === Kind.VARIABLE) this.usesVariables = true;
    return value && valueFromASTUntyped(value, this.variables);
  }

  private pageSize(node: FieldNode): number | undefined {
    for (const name of ["first", "last"]) {
      const size = this.argument(node, name);
      if (typeof size !== "number") continue;
      if (size > limits.pageSize) throw exceeded(`${name} is limited to ${limits.pageSize}.`);
      return size;
    }
    return undefined;
  }

  private representationCount(node: FieldNode): number {
    const representations = this.argument(node, "representations");
    const count = Array.isArray(representations) ? representations.length : 1;
    if (count > limits.representations) throw exceeded(`A request is limited to ${limits.representations} representations.`);
    return count;
  }
}

/**
 * Refuses a document past a limit. It runs before validation, whose own time grows faster than the document.
 * Returns true if the verdict holds for any variables.
 */
export function checkCost(schema: GraphQLSchema, document: DocumentNode, variables: Variables): boolean {
  const estimate = new Estimate(schema, document);
  for (const definition of document.definitions) {
    if (definition.kind !== Kind.OPERATION_DEFINITION) continue;
    const cost = estimate.ofOperation(definition, variables);
    if (cost > limits.queryCost) {
      throw exceeded(`Query cost is limited to ${limits.queryCost}, and this is ${cost}. Ask for fewer items or aliases.`);
    }
  }
  for (const { selectionSet, name } of estimate.unusedFragments) {
    estimate.ofSelections(selectionSet, undefined, [name.value], [name.value]);
  }
  return !estimate.usesVariables;
}
