// What the clerk has said about a file, over what the hub made of it.
import type { FileShape } from "./upload";

export interface Choices {
  /** The headers of each field that the clerk has changed. */
  readonly map?: Readonly<Record<string, readonly string[]>>;
  readonly words?: readonly Omit<FileShape["words"][number], "rows">[];
  /** The header of each attribute. With none, the source no longer keeps it. */
  readonly attributes?: Readonly<Record<string, string>>;
  /** The headers of columns that are not needed. */
  readonly ignore?: readonly string[];
  readonly headWhen?: { readonly header: string; readonly words: string };
  readonly unitPaths?: string;
  readonly sheet?: string;
  readonly encoding?: string;
  readonly dateOrder?: string;
  readonly effective?: string;
  readonly complete?: "true";
}

export type Column = FileShape["columns"][number];

/** The parameters that name the source. A new one has its realm and bond. */
export type Target = Readonly<Record<"source", string> & Partial<Record<"realm" | "bond", string>>>;

/** Whose a known id is, now that its row has another given name. */
export type Holder = "newPerson" | "samePerson";

const SPANS_COLUMNS = ["name", "reading", "left", "unit", "other_unit", "other_title", "other_from", "other_to"];

/** Each source has its own choices. Those of a new one outlast a change of its name. */
export function keptAs({ source, realm }: Target): string {
  return realm ? "import" : `import ${source}`;
}

export function queryOf(
  target: Target,
  { map = {}, words = [], attributes = {}, ignore = [], headWhen, ...rest }: Choices,
): string {
  const columns = Object.entries(map).flatMap(([field, headers]) =>
    (headers.length > 0 ? headers : [""]).map((header) => ["map", `${field}=${header}`]),
  );
  const meanings = words.map(({ column, word, hasLeft }) => [hasLeft ? "leftWhen" : "activeWhen", `${column}=${word}`]);
  const others = Object.entries({ ...target, ...rest }).filter(([, value]) => value);
  const further = [
    ...Object.entries(attributes).map(([key, header]) => ["attribute", `${key}=${header}`]),
    ...ignore.map((header) => ["ignore", header]),
    ...(headWhen?.header ? [["headWhen", `${headWhen.header}=${headWhen.words}`]] : []),
  ];
  return String(new URLSearchParams([...others, ...columns, ...meanings, ...further]));
}

export function headersOf(field: string, { map }: Choices, { columns }: FileShape): readonly string[] {
  const headers = map?.[field] ?? columns.flatMap(({ header, use }) => (use === field ? header : []));
  return headers.filter((header) => columns.some((column) => column.header === header));
}

/** The choices count at once, before the hub has read the file again. */
export function fieldOf(column: Column, choices: Choices): string {
  const [{ header, use }, { map = {} }] = [column, choices];
  const mapped = Object.keys(map).find((field) => map[field]?.includes(header));
  return mapped ?? (keyOf(column, choices) ? "attribute" : use === null || use === "attribute" || map[use] ? "" : use);
}

/** The key of the attribute that a column is kept as. */
export function keyOf({ header, key }: Column, { attributes = {} }: Choices): string | undefined {
  return (
    Object.keys(attributes).find((one) => attributes[one] === header) ?? (key && key in attributes ? undefined : key)
  );
}

/** With no key, the column is no longer kept as an attribute. */
export function withAttribute(choices: Choices, column: Column, key?: string): Choices {
  const [attributes, former] = [{ ...choices.attributes }, keyOf(column, choices)];
  if (former && former in attributes) delete attributes[former];
  else if (former) attributes[former] = "";
  return { ...choices, attributes: key ? { ...attributes, [key]: column.header } : attributes };
}

export function withIgnored(choices: Choices, headers: readonly string[]): Choices {
  return { ...choices, ignore: [...new Set([...(choices.ignore ?? []), ...headers])] };
}

export function withHeaders(choices: Choices, field: string, headers: readonly string[]): Choices {
  // Words would keep a column in use.
  const words = choices.words?.filter(({ column }) => field !== "left" || headers.includes(column));
  return { ...choices, words, map: { ...choices.map, [field]: headers } };
}

/** Takes a column from the field `from`, and gives it to `to`. Either may be empty. */
export function withColumnMoved(choices: Choices, file: FileShape, header: string, from: string, to: string): Choices {
  const others = (field: string): string[] => headersOf(field, choices, file).filter((other) => other !== header);
  const without = from ? withHeaders(choices, from, others(from)) : choices;
  return to ? withHeaders(without, to, [...(SPANS_COLUMNS.includes(to) ? others(to) : []), header]) : without;
}

/** A column's words as they are shown, so that explaining one never changes the meaning of another. */
export function wordsOf({ words = [] }: Choices, file: FileShape): FileShape["words"] {
  return file.words.map((found) => ({
    ...found,
    hasLeft: (words.find(({ column, word }) => column === found.column && word === found.word) ?? found).hasLeft,
  }));
}

export function withWord(choices: Choices, file: FileShape, place: number, hasLeft: boolean): Choices {
  const shown = wordsOf(choices, file).map((one, at) => (at === place ? { ...one, hasLeft } : one));
  const column = shown[place]?.column;
  const others = choices.words?.filter((one) => one.column !== column) ?? [];
  return { ...choices, words: [...others, ...shown.filter((one) => one.column === column && one.hasLeft !== null)] };
}
