// Requests to one SCIM target, and what their failures mean.
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { Rejection } from "../../core/ports/accounts.js";
import { TargetUnusable } from "../../core/ports/scim.js";
import { backoffMs } from "../../kernel/backoff.js";
import { callOut, isSuccess, jsonOf, type Reply } from "../../kernel/outbound.js";
import { retryAfterMs } from "../../kernel/retry-after.js";
import type { Tokens } from "./token.js";

const MEDIA_TYPE = "application/scim+json";
const TRIES = 5;
/** A longer pause is not waited out in the middle of someone's change. */
const LONGEST_WAIT_MS = 60_000;
const DETAIL_LENGTH = 200;
const ANSWER_MB = 8;

export interface Endpoint {
  readonly service: string;
  readonly url: string;
  readonly tokens: Tokens;
  readonly tokenVariable: string;
  readonly timeoutMs: number;
}

export interface Request {
  readonly method: "GET" | "POST" | "PATCH" | "PUT";
  readonly path: string;
  readonly body?: object;
  readonly ifMatch?: string | undefined;
}

export interface Answer extends Omit<Reply, "text"> {
  /** Undefined unless it is JSON. */
  readonly body: unknown;
}

/** Any target that works answers this. */
const PROBE: Request = { method: "GET", path: filterPath("userName", "identity-hub-probe") };
const errorBody = z.object({ detail: z.string() });
export const listBody = z
  .object({ totalResults: z.coerce.number().optional(), Resources: z.array(z.unknown()).nullish() })
  .refine(({ totalResults, Resources }) => Resources || totalResults === 0);

export function filterPath(attribute: string, value: string): string {
  return `/Users?filter=${encodeURIComponent(`${attribute} eq ${JSON.stringify(value)}`)}`;
}

export class ScimHttp {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly signal: AbortSignal,
  ) {}

  /** Waits and asks again for as long as the target says that it is busy. */
  async send(request: Request): Promise<Answer> {
    for (let tries = 1; ; tries++) {
      const token = await this.endpoint.tokens(this.signal);
      let answer = await this.sendOnce(request, token);
      const renewed = answer.status === 401 ? await this.endpoint.tokens(this.signal, true) : token;
      if (renewed !== token) answer = await this.sendOnce(request, renewed);
      const { status, headers } = answer;
      const asked = status === 429 || status === 503 ? retryAfterMs(headers.get("retry-after")) : null;
      const pauseMs = asked ?? (status === 429 ? backoffMs(tries, LONGEST_WAIT_MS) : null);
      if (pauseMs === null) return answer;
      if (pauseMs > LONGEST_WAIT_MS || tries === TRIES) {
        throw new TargetUnusable(`${this.endpoint.service} is busy (HTTP ${status}).`, pauseMs);
      }
      await setTimeout(pauseMs, null, { signal: this.signal });
    }
  }

  /** Throws unless the target as a whole works. A status alone does not tell: 403, 404 and 500 are given for both. */
  async checkUsable(): Promise<void> {
    const answer = await this.send(PROBE);
    if (isSuccess(answer) && listBody.safeParse(answer.body).success) return;
    throw new TargetUnusable(`${this.endpoint.service} cannot be used: ${this.causeOf(answer)}.`);
  }

  /** The error for an answer that is not the one hoped for. */
  async rejection(task: string, answer: Answer): Promise<Rejection> {
    const [{ service }, token] = [this.endpoint, await this.endpoint.tokens(this.signal)];
    const { status, silence, body } = answer;
    if (![400, 409, 412].includes(status)) await this.checkUsable();
    const detail = isSuccess(answer) ? "not a SCIM answer" : errorBody.safeParse(body).data?.detail;
    const told = detail ? `: ${detail.replaceAll(token, "[token]").slice(0, DETAIL_LENGTH)}` : "";
    return new Rejection(`${service} could not ${task} (${silence ?? `HTTP ${status}${told}`}).`, status || null);
  }

  /** The error for an answer that claims success, and does not fit what was sent. */
  mismatch(task: string, answered: string): Rejection {
    return new Rejection(`${this.endpoint.service} could not ${task} (it answered with ${answered}).`);
  }

  /** It quotes nothing that the target has sent, so it may be logged and stored. */
  private causeOf({ status, silence }: Answer): string {
    if (silence) return silence;
    if (status === 401 || status === 403)
      return `it refuses the token in ${this.endpoint.tokenVariable} (HTTP ${status})`;
    if (status >= 300 && status < 400) return `its url redirects elsewhere (HTTP ${status}). Give the final address`;
    if (status >= 500) return `it fails (HTTP ${status})`;
    return `its url does not answer a search of /Users as SCIM does (HTTP ${status})`;
  }

  private async sendOnce({ method, path, body, ifMatch }: Request, token: string): Promise<Answer> {
    const { url, timeoutMs } = this.endpoint;
    const headers = {
      authorization: `Bearer ${token}`,
      accept: `${MEDIA_TYPE}, application/json`,
      ...(body && { "content-type": MEDIA_TYPE }),
      ...(ifMatch && { "if-match": ifMatch }),
    };
    const bounds = { timeoutMs, maxBytes: ANSWER_MB * 2 ** 20, stop: this.signal };
    const { text, silence, ...reply } = await callOut(
      url + path,
      { method, headers, body: JSON.stringify(body) },
      bounds,
    );
    const inWords: Record<string, string> = {
      TIMEOUT: `no answer within ${timeoutMs / 1000} s`,
      TOO_LARGE: `an answer of over ${ANSWER_MB} MB`,
    };
    return { ...reply, body: jsonOf(text), silence: silence && (inWords[silence] ?? `no answer, ${silence}`) };
  }
}
