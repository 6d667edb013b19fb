import { type Document, isMap, Lexer, LineCounter, Parser, parseDocument } from "yaml";
import { ProviderError } from "../../core/ports/provider.js";
import { limits } from "../../kernel/limits.js";

export interface WikiPage {
  /** Under lower-case keys. Every scalar is text, so that no digit of an id is lost. */
  readonly fields: ReadonlyMap<string, unknown>;
  /** The front matter as typed, cut before each key. What precedes the first has no key. */
  readonly sections: readonly { readonly key: string | null; readonly text: string }[];
  /** What stands above the front matter, untouched. */
  readonly preface: string;
  /** What stands below the front matter, untouched. */
  readonly notes: string;
}

// Without the flag m, to which a U+2028 inside a value would end a line.
const OPENING = /(?<=^|\n)---[ \t]*\r?\n/;
const CLOSING = /(?<=^|\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/;

export function malformed(cause: string): ProviderError {
  return new ProviderError("Malformed", cause);
}

export function foldKey(key: unknown): string {
  return String(key).trim().toLowerCase().replace(/[ -]/g, "_");
}

/** Whether the text ends inside a code block or a comment, as in a README that shows an example. */
function leavesOpen(text: string): boolean {
  const fences = text.match(/^ {0,3}(?:```|~~~)/gm) ?? [];
  return fences.length % 2 === 1 || text.lastIndexOf("<!--") > text.lastIndexOf("-->");
}

function foldKeys(map: Map<unknown, unknown>): Map<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [key, value] of map) {
    const name = foldKey(key);
    if (fields.has(name)) throw malformed(`the key ${name} stands twice; remove one`);
    fields.set(name, value);
  }
  return fields;
}

/** Copied text has no-break and full-width spaces where YAML wants plain ones: in an indent, and after a key or a dash. */
function withPlainSpaces(source: string): string {
  return source.replace(/(?<=^|\n)\p{Zs}*(?:-\p{Zs}+|[\w:.-]+:\p{Zs}+)?/gu, (start) => start.replace(/\p{Zs}/gu, " "));
}

/** The parser runs out of stack on deep nesting, which can end the process. A short text cannot be that deep. */
function isTooDeep(source: string): boolean {
  const parser = new Parser();
  for (const lexeme of source.length > 500 ? new Lexer().lex(source) : []) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > limits.requestDepth) return true;
  }
  return false;
}

function contentOf(document: Document): unknown {
  try {
    return document.toJS({ mapAsMap: true });
  } catch {
    throw malformed("it has a YAML alias that cannot be used; quote values that start with *");
  }
}

export function parsePage(text: string): WikiPage {
  const opening = OPENING.exec(text);
  const start = opening ? opening.index + opening[0].length : 0;
  const closing = opening && CLOSING.exec(text.slice(start));
  if (!closing) throw malformed("it has no front matter; put the fields between two lines of ---");
  const preface = text.slice(0, opening.index);
  if (leavesOpen(preface))
    throw malformed("its front matter is in a code block or a comment; if it is no person, move it out of this folder");

  const source = text.slice(start, start + closing.index);
  // The parser's time grows with the square of the number of keys.
  if (source.length > limits.frontMatterLength)
    throw malformed(`front matter is limited to ${limits.frontMatterLength} characters; move the notes below it`);
  if (isTooDeep(source)) throw malformed("its front matter is nested too deeply");
  const lineCounter = new LineCounter();
  // The pretty errors would quote the file, names included.
  const options = { schema: "failsafe", prettyErrors: false, lineCounter } as const;
  const document = parseDocument(withPlainSpaces(source), options);
  const [error] = document.errors;
  if (error) {
    const line = lineCounter.linePos(error.pos[0]).line + text.slice(0, start).split("\n").length - 1;
    const cause = error.code.toLowerCase().replaceAll("_", " ");
    throw malformed(
      `line ${line} is not valid YAML (${cause}); close brackets, and quote values that start with @ or hold ": "`,
    );
  }
  const value = contentOf(document);
  if (!(value instanceof Map) || !isMap(document.contents))
    throw malformed("its front matter holds no fields; write them as `key: value`");
  const cuts = document.contents.items.map(({ key }) => ({ key: foldKey(key), at: key.range[0] }));
  const sections = [{ key: null, at: 0 }, ...cuts].map(({ key, at }, position) => ({
    key,
    text: source.slice(at, cuts[position]?.at),
  }));
  return { fields: foldKeys(value), sections, preface, notes: text.slice(start + closing.index + closing[0].length) };
}
