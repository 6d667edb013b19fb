import { LineCounter, parseDocument } from "yaml";
import { ProviderError } from "../provider.js";

export interface WikiPage {
  /** Under lower-case keys. Every scalar is text, so that no digit of an id is lost. */
  readonly fields: ReadonlyMap<string, unknown>;
  /** What stands below the front matter, untouched. */
  readonly notes: string;
}

const OPENING = /^---[ \t]*\r?\n/m;
const CLOSING = /^(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/m;

export function malformed(cause: string): ProviderError {
  return new ProviderError("Malformed", cause);
}

function foldKeys(map: Map<unknown, unknown>): Map<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [key, value] of map) {
    const name = String(key).trim().toLowerCase().replace(/[ -]/g, "_");
    if (fields.has(name)) throw malformed(`the key ${name} stands twice; remove one`);
    fields.set(name, value);
  }
  return fields;
}

export function parsePage(text: string): WikiPage {
  const opening = OPENING.exec(text);
  const start = opening ? opening.index + opening[0].length : 0;
  const closing = opening && CLOSING.exec(text.slice(start));
  if (!closing) throw malformed("it has no front matter; put the fields between two lines of ---");

  const lineCounter = new LineCounter();
  // The pretty errors would quote the file, names included.
  const options = { schema: "failsafe", prettyErrors: false, lineCounter } as const;
  const document = parseDocument(text.slice(start, start + closing.index), options);
  const [error] = document.errors;
  if (error) {
    const line = lineCounter.linePos(error.pos[0]).line + text.slice(0, start).split("\n").length - 1;
    const cause = error.code.toLowerCase().replaceAll("_", " ");
    throw malformed(
      `line ${line} is not valid YAML (${cause}); close brackets, and quote values that start with @ or hold ": "`,
    );
  }
  const value: unknown = document.toJS({ mapAsMap: true });
  if (!(value instanceof Map)) throw malformed("its front matter holds no fields; write them as `key: value`");
  return { fields: foldKeys(value), notes: text.slice(start + closing.index + closing[0].length) };
}
