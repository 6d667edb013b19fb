// One request to a service that the settings name. It follows no redirect, and its time and its answer's size are limited.

export interface Reply {
  /** 0 if there was no answer. */
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
  /** Why there was none: TIMEOUT, TOO_LARGE, or a code such as ECONNREFUSED. It quotes nothing, not even the URL. */
  readonly silence?: string;
}

interface Bounds {
  readonly timeoutMs: number;
  /** Without it, the answer's body is not read. */
  readonly maxBytes?: number;
  readonly stop?: AbortSignal | undefined;
}

function noAnswer(silence: string): Reply {
  return { status: 0, headers: new Headers(), text: "", silence };
}

/** Throws only once `stop` has fired. */
export async function callOut(url: string, init: RequestInit, { timeoutMs, maxBytes, stop }: Bounds): Promise<Reply> {
  stop?.throwIfAborted();
  // Node 20 can collect a timeout's signal that only AbortSignal.any refers to, and it then never fires.
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, timeoutMs);
  stop?.addEventListener("abort", abort);
  try {
    const { status, headers, body } = await fetch(url, { ...init, redirect: "manual", signal: request.signal });
    if (maxBytes === undefined) {
      await body?.cancel().catch(() => {});
      return { status, headers, text: "" };
    }
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of body ?? []) {
      bytes += chunk.length;
      if (bytes > maxBytes) return noAnswer("TOO_LARGE");
      chunks.push(chunk);
    }
    return { status, headers, text: new TextDecoder().decode(Buffer.concat(chunks)) };
  } catch (error) {
    stop?.throwIfAborted();
    const { code = "UNREACHABLE" } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
    return noAnswer(request.signal.aborted ? "TIMEOUT" : code);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}

export function isSuccess({ status }: Pick<Reply, "status">): boolean {
  return status >= 200 && status < 300;
}

/** Undefined unless the text is JSON. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
