import { brotliDecompressSync, gunzipSync, inflateSync } from "node:zlib";
import { limits } from "../../kernel/limits.js";
import { BAD_JSON, HttpError, TOO_LARGE } from "./respond.js";

export interface JsonBody {
  readonly json: unknown;
  /** Its size once decoded. */
  readonly bytes: number;
}

/** They run one at a time, and briefly, so that many small bodies cannot hold a decoder's memory each. */
const DECODERS = new Map<string, (raw: Buffer, options: { maxOutputLength: number }) => Buffer>([
  ["identity", (raw) => raw],
  ["gzip", gunzipSync],
  ["br", brotliDecompressSync],
  ["deflate", inflateSync],
]);
const UNKNOWN_ENCODING = new HttpError(415, "BAD_REQUEST", "The Content-Encoding must be gzip, br or deflate.");
const BAD_ENCODING = new HttpError(400, "BAD_REQUEST", "The body is not encoded as its Content-Encoding says.");
const TOO_DEEP = new HttpError(400, "LIMIT_EXCEEDED", `The depth of a body is limited to ${limits.requestDepth}.`);
const utf8 = new TextDecoder("utf-8", { fatal: true });

function decode(raw: Buffer, encoding: string): Buffer {
  const decoder = DECODERS.get(encoding.toLowerCase());
  if (!decoder) throw UNKNOWN_ENCODING;
  try {
    return decoder(raw, { maxOutputLength: limits.requestBytes });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? TOO_LARGE : BAD_ENCODING;
  }
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(item, depth - 1));
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(bytes));
  } catch {
    throw BAD_JSON;
  }
}

export function parseJsonBody(raw: Buffer, encoding: string | undefined): JsonBody {
  const decoded = encoding ? decode(raw, encoding) : raw;
  const json = parseJson(decoded);
  // Whatever walks the value next would run out of stack.
  if (isDeeperThan(json, limits.requestDepth)) throw TOO_DEEP;
  return { json, bytes: decoded.length };
}
