// The client of POST /hub/import.
import { Fault, signed } from "../../lib/api";

export interface Finding {
  readonly row: number | null;
  readonly column: string | null;
  readonly message: string;
  readonly code: string;
  readonly values: Readonly<Record<string, string | number | readonly string[] | undefined>>;
}

export interface Change {
  readonly row: number | null;
  readonly personId: string | null;
  readonly field: string;
  readonly from: string | null;
  readonly to: string | null;
}

export interface FileShape {
  readonly sheets: readonly string[];
  readonly sheet: string | null;
  readonly columns: readonly {
    readonly header: string;
    readonly use: string | null;
    readonly key?: string;
    readonly example: string | null;
  }[];
  readonly words: readonly {
    readonly column: string;
    readonly word: string;
    readonly hasLeft: boolean | null;
    readonly rows: number;
  }[];
}

export interface Report extends Readonly<Record<"created" | "updated" | "unchanged" | "missing", number>> {
  readonly warnings: readonly Finding[];
  readonly errors: readonly Finding[];
  /** Names what the run changes. Null if the file was refused before that was known. */
  readonly plan: string | null;
}

export interface Outcome {
  readonly file: FileShape;
  readonly changes: readonly Change[];
  readonly report: Report;
}

export type Progress = Readonly<Record<"done" | "total", number>>;

interface Line extends Partial<Outcome> {
  readonly progress?: Progress;
  readonly errors?: readonly { readonly message: string; readonly extensions: { readonly code: string } }[];
}

/** An error before the answer began has the same shape as one in its course, and is its only line. */
async function* linesOf(request: Promise<Response>): AsyncGenerator<Line> {
  try {
    const reader = (await request).body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", isOver = false; !isOver; ) {
      const { done = true, value = "\n" } = (await reader?.read()) ?? {};
      const lines = (rest + value).split("\n");
      [rest, isOver] = [lines.pop() ?? "", done];
      for (const line of lines) if (line) yield JSON.parse(line);
    }
  } catch {
    throw new Fault("UNREACHABLE");
  }
}

export function upload(
  body: File,
  query: string,
  { signal, onProgress }: { readonly signal?: AbortSignal; onProgress?(progress: Progress): void },
): Promise<Outcome> {
  return signed(async ({ secret }) => {
    const headers = { authorization: `Bearer ${secret}`, "content-type": "application/octet-stream" };
    const changes: Change[] = [];
    let file: FileShape | undefined;
    for await (const line of linesOf(fetch(`/hub/import?${query}`, { method: "POST", headers, body, signal }))) {
      const [error] = line.errors ?? [];
      if (error) throw new Fault(error.extensions.code, error.message);
      if (line.progress) onProgress?.(line.progress);
      changes.push(...(line.changes ?? []));
      file ??= line.file;
      if (file && line.report) return { file, changes, report: line.report };
    }
    throw new Fault("UNREACHABLE");
  });
}
