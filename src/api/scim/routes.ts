// /scim/v2 on the HTTP server: its credential, its media type and its errors.
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { App } from "../../app.js";
import type { Caller } from "../../core/access/caller.js";
import { denial } from "../../core/access/gate.js";
import { getResource } from "../../features/scim/index.js";
import { describeFault } from "../../kernel/log.js";
import { INTERNAL_ERROR } from "../graphql/errors.js";
import type { Admission } from "../http/admission.js";
import { type JsonBody, parseJsonBody } from "../http/json-body.js";
import type { Metrics } from "../http/metrics.js";
import { knownError, sendFailure } from "../http/respond.js";
import { addressOf } from "../mcp/discovery.js";
import { answerScim, WrongMethod } from "./answer.js";
import { errorBody } from "./errors.js";

interface Shared {
  readonly admission: Admission;
  readonly metrics: Metrics;
  readonly callerOf: (request: FastifyRequest) => Promise<Caller>;
}

const ROOT = "/scim/v2";
const MEDIA_TYPE = "application/scim+json";

export function addScimRoutes(server: FastifyInstance, hub: App, { admission, metrics, callerOf }: Shared): void {
  const callers = new WeakMap<FastifyRequest, Caller>();

  /** Before the body is read. */
  async function admit(request: FastifyRequest): Promise<void> {
    const caller = await callerOf(request);
    const refused = denial(caller, getResource.need);
    if (refused) throw refused;
    callers.set(request, caller);
  }

  async function answer(request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
    const { method, headers, url, params } = request;
    const { json, bytes = 0 } = (request.body ?? {}) as Partial<JsonBody>;
    const asked = {
      method: method === "HEAD" ? "GET" : method,
      base: addressOf(request, hub.settings.publicUrl) + ROOT,
      parts: ((params as Record<string, string>)["*"] ?? "").split("/").filter(Boolean),
      query: new URL(url, "http://hub").searchParams,
      body: json,
      ifMatch: headers["if-match"],
      ifNoneMatch: headers["if-none-match"],
    };
    const acting = { hub, caller: callers.get(request) as Caller };
    const { status, body, headers: own = {} } = await admission.run(bytes, () => answerScim(acting, asked));
    if (body) reply.type(MEDIA_TYPE);
    return reply.status(status).headers(own).send(body);
  }

  function answerError(error: unknown, { id: requestId }: FastifyRequest, reply: FastifyReply): void {
    const known = knownError(error);
    if (known === null) hub.log.error({ requestId, fault: describeFault(error) }, "a request failed");
    metrics.countError((known ?? INTERNAL_ERROR).code);
    if (error instanceof WrongMethod) reply.header("allow", error.allowed.join(", "));
    const body = errorBody(known ?? INTERNAL_ERROR);
    sendFailure(reply.type(MEDIA_TYPE), Number(body.status), body);
  }

  server.register(async (scope) => {
    scope.setErrorHandler(answerError).removeAllContentTypeParsers();
    // Some clients name the media type on a DELETE, which has no body.
    scope.addContentTypeParser(
      [MEDIA_TYPE, "application/json"],
      { parseAs: "buffer" },
      async ({ headers }: FastifyRequest, raw: Buffer) =>
        raw.length === 0 ? undefined : parseJsonBody(raw, headers["content-encoding"]),
    );
    for (const url of [ROOT, `${ROOT}/*`]) scope.all(url, { onRequest: admit }, answer);
  });
}
