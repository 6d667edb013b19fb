import {
  type ASTNode,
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
  visit,
} from "graphql";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { declaredName } from "./served-names.js";

export type Variables = Readonly<Record<string, unknown>>;

/** What a list is taken to hold where no argument says. `Context.counted` catches the longer ones. */
const ASSUMED_LIST_LENGTH = 5;
const LONGER_LISTS: Readonly<Record<string, number>> = { projectMembers: 100, orgUnits: 100, types: 100 };
/** The lookups that answer once for each item of this argument. */
const KEY_LISTS: Readonly<Record<string, string>> = {
  personsByIds: "ids",
  orgUnitsByIds: "ids",
  resolveByChannels: "handles",
};
const DEFAULT_PAGE_SIZE = 100;
/** A search or a mutation runs statements of its own, where a lookup joins a batch. */
const SEARCH_COST = 20_000;
/** A search for duplicates may have a queue to build. */
const DEARER_SEARCHES: Readonly<Record<string, number>> = { duplicateCandidates: 350_000 };
const MUTATION_COST = 4_000;
const DEARER_FIELDS: Readonly<Record<string, number>> = {
  mergePreview: MUTATION_COST,
  personRefusals: 25 * MUTATION_COST,
  asOf: 50,
};
/** Validation compares every two fields that share a name in the answer, with their arguments, and every two fragments. */
const MAX_REPEATS = 100;
const MAX_COMPARED_NODES = 200_000;
/** A conflict between two fields quotes their name, so a long name counts as several nodes. */
const CHARACTERS_PER_NODE = 16;
/** Validation finds the line of every argument or variable that shares a name. */
const MAX_ARGUMENTS = 50;
const MAX_VARIABLES = 1_000;

function exceeded(message: string): Refusal {
  return new Refusal("LIMIT_EXCEEDED", message);
}

function sizeOf(root: ASTNode): number {
  let size = 0;
  visit(root, { enter: () => void size++ });
  return size;
}

/** Bounds what is not a selection: names, values, arguments and variables. */
function checkInputs(document: DocumentNode): void {
  let depth = 0;
  const nesting = {
    enter(): void {
      if (++depth > limits.queryDepth) throw exceeded(`A value's depth is limited to ${limits.queryDepth}.`);
    },
    leave: () => void depth--,
  };
  const checkArguments = (node: { readonly arguments?: readonly unknown[] }): void => {
    if ((node.arguments?.length ?? 0) > MAX_ARGUMENTS)
      throw exceeded(`A field is limited to ${MAX_ARGUMENTS} arguments.`);
  };
  let variables = 0;
  visit(document, {
    Name({ value }): void {
      if (value.length > limits.queryNameLength)
        throw exceeded(`A name in a query is limited to ${limits.queryNameLength} characters.`);
    },
    ListValue: nesting,
    ObjectValue: nesting,
    ListType: nesting,
    Field: checkArguments,
    Directive: checkArguments,
    VariableDefinition(): void {
      if (++variables > MAX_VARIABLES) throw exceeded(`A query is limited to ${MAX_VARIABLES} variables.`);
    },
  });
}

/** Adds up the fields that an operation could resolve. Its own work is bounded, whatever the fragments do. */
class Estimate {
  usesVariables = false;
  fieldsSeen = 0;
  private nodesCompared = 0;
  private keys = 0;
  private variables: Variables = {};
  private readonly repeats = new Map<string, { count: number; size: number }>();
  private readonly fragments = new Map<string, FragmentDefinitionNode>();
  /** Validation also visits the fragments that nothing uses, or that another of the same name hides. */
  readonly unusedFragments = new Set<FragmentDefinitionNode>();

  constructor(
    private readonly schema: GraphQLSchema,
    document: DocumentNode,
  ) {
    for (const definition of document.definitions) {
      if (definition.kind !== Kind.FRAGMENT_DEFINITION) continue;
      this.fragments.set(definition.name.value, definition);
      this.unusedFragments.add(definition);
    }
  }

  ofOperation(operation: OperationDefinitionNode, given: Variables): number {
    const defaults = (operation.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
      variable.name.value,
      defaultValue && valueFromASTUntyped(defaultValue),
    ]);
    this.variables = { ...Object.fromEntries(defaults), ...given };
    this.repeats.clear();
    this.keys = 0;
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
      if (name !== null) this.countRepeat([...path, "..."], 0);
      // An unknown or circular fragment is for validation to report.
      if (!fragment || (name !== null && spreads.includes(name))) continue;
      if (spreads.length >= MAX_REPEATS) throw exceeded(`Fragments are limited to a depth of ${MAX_REPEATS}.`);
      if (fragment.kind === Kind.FRAGMENT_DEFINITION) this.unusedFragments.delete(fragment);
      const condition = fragment.typeCondition && this.schema.getType(fragment.typeCondition.name.value);
      cost += this.ofSelections(fragment.selectionSet, isObjectType(condition) ? condition : type, path, [
        ...spreads,
        name ?? "",
      ]);
    }
    return cost;
  }

  private ofField(node: FieldNode, parent: GraphQLNamedType | undefined, parents: string[], spreads: string[]): number {
    const asked = node.name.value;
    const key = node.alias?.value ?? asked;
    const path = [...parents, key];
    // The standard introspection query is deeper than any other should be.
    if (path.length > limits.queryDepth * (parent?.name.startsWith("__") ? 2 : 1)) {
      throw exceeded(`Query depth is limited to ${limits.queryDepth}.`);
    }
    this.countRepeat(
      path,
      (node.arguments ?? []).reduce(
        (size, argument) => size + sizeOf(argument),
        Math.floor(Math.max(key.length, asked.length) / CHARACTERS_PER_NODE),
      ),
    );
    if (!node.selectionSet) return 1;

    const field =
      [SchemaMetaFieldDef, TypeMetaFieldDef].find((meta) => meta.name === asked) ??
      (isObjectType(parent) ? parent.getFields()[asked] : undefined);
    const name = field ? declaredName(field) : asked;
    const each = 1 + this.ofSelections(node.selectionSet, getNamedType(field?.type), path, spreads);
    const first = field?.args.find((argument) => argument.name === "first");
    if (first) {
      const size = this.pageSize(node) ?? Number(first.defaultValue ?? DEFAULT_PAGE_SIZE);
      return Math.max(size, 1) * each + (parents.length === 0 ? (DEARER_SEARCHES[name] ?? SEARCH_COST) : 0);
    }
    if (name === "_entities") return this.countKeys(this.lengthOf(node, "representations")) * each;
    const keys = field && KEY_LISTS[name];
    if (keys) return this.countKeys(this.lengthOf(node, keys)) * each;
    if (parent === this.schema.getMutationType()) return each + MUTATION_COST;
    // A page's lists are counted at the field that takes `first`.
    if (parent?.name.endsWith("Connection")) return each;
    if (!isListType(getNullableType(field?.type))) return each + ((field && DEARER_FIELDS[name]) ?? 0);
    return (LONGER_LISTS[name] ?? ASSUMED_LIST_LENGTH) * each;
  }

  /** `size` is that of the name and the arguments, which are compared with those of every earlier repeat. */
  private countRepeat(path: readonly string[], size: number): void {
    const key = path.join(".");
    const earlier = this.repeats.get(key) ?? { count: 0, size: 0 };
    this.nodesCompared += earlier.size + earlier.count * size;
    if (earlier.count >= MAX_REPEATS || this.nodesCompared > MAX_COMPARED_NODES) {
      throw exceeded(
        `A selection is limited to ${MAX_REPEATS} fragments or repeats of a field, and to fewer with long names or arguments.`,
      );
    }
    this.repeats.set(key, { count: earlier.count + 1, size: earlier.size + size });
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

  /** GraphQL takes a single value for a list of one. */
  private lengthOf(node: FieldNode, name: string): number {
    const list = this.argument(node, name);
    return Array.isArray(list) ? list.length : 1;
  }

  /** Aliases can share one variable, and all their keys are looked up before the answer's size is known. */
  private countKeys(count: number): number {
    this.keys += count;
    if (this.keys > limits.keysOfAllAliases)
      throw exceeded(`All aliases together are limited to ${limits.keysOfAllAliases} keys or representations.`);
    return count;
  }
}

export interface Verdict {
  /** True if other variables could put the document past a limit. */
  readonly dependsOnVariables: boolean;
  /** How many it selects, with its fragments spread. */
  readonly fields: number;
}

/** Refuses a document past a limit. It runs before validation, whose own time grows faster than the document. */
export function checkCost(schema: GraphQLSchema, document: DocumentNode, variables: Variables): Verdict {
  checkInputs(document);
  const estimate = new Estimate(schema, document);
  for (const definition of document.definitions) {
    if (definition.kind !== Kind.OPERATION_DEFINITION) continue;
    const cost = estimate.ofOperation(definition, variables);
    if (cost > limits.queryCost) {
      throw exceeded(
        `Query cost is limited to ${limits.queryCost}, and this is ${cost}. Ask for fewer items or aliases.`,
      );
    }
  }
  for (const { selectionSet, name } of estimate.unusedFragments) {
    estimate.ofSelections(selectionSet, undefined, [name.value], [name.value]);
  }
  return { dependsOnVariables: estimate.usesVariables, fields: estimate.fieldsSeen };
}
