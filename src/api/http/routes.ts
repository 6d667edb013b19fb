import { setMaxListeners } from "node:events";
import type { FastifyInstance, FastifyReply, FastifyRequest, RouteHandlerMethod, RouteShorthandOptions } from "fastify";
import type { App } from "../../app.js";
import { Authenticator } from "../../core/access/authenticator.js";
import type { Caller } from "../../core/access/caller.js";
import { denial } from "../../core/access/gate.js";
import { Reader } from "../../core/read/reader.js";
import { AccessDenied } from "../../kernel/errors.js";
import { Context } from "../graphql/context.js";
import type { Variables } from "../graphql/cost.js";
import { type GraphQLServer, TRACE_HEADER } from "../graphql/server.js";
import { addressOf, METADATA_PATH, resourceMetadata } from "../mcp/discovery.js";
import { addScimRoutes } from "../scim/routes.js";
import type { Admission } from "./admission.js";
import { addConsole } from "./console.js";
import { addImportRoute } from "./import-route.js";
import type { JsonBody } from "./json-body.js";
import type { Metrics } from "./metrics.js";
import { PLAYGROUND_FILES, sendPlaygroundFile } from "./playground.js";
import { checkReady } from "./readiness.js";
import { resolveBody } from "./resolve-route.js";
import { HttpError, NOT_JSON } from "./respond.js";

function searchOf({ url }: FastifyRequest): string {
  return url.includes("?") ? url.slice(url.indexOf("?")) : "";
}

function asksForPage(request: FastifyRequest): boolean {
  if (request.method !== "GET" || !request.headers.accept?.includes("text/html")) return false;
  return !new URLSearchParams(searchOf(request)).has("query");
}

function bodyOf({ body }: FastifyRequest): JsonBody {
  if (body === undefined) throw NOT_JSON;
  return body as JsonBody;
}

function allowOnly(methods: readonly string[], { method }: FastifyRequest, reply: FastifyReply): void {
  if (methods.includes(method)) return;
  reply.header("allow", methods.join(", "));
  throw new HttpError(405, "BAD_REQUEST", `This route takes ${methods[0]}.`);
}

function taking(...methods: string[]): RouteShorthandOptions {
  return {
    onRequest(request, reply, done): void {
      allowOnly(methods, request, reply);
      done();
    },
  };
}

function graphqlParameters(search: string): Variables {
  const parameters = new URLSearchParams(search);
  try {
    return { query: parameters.get("query"), variables: JSON.parse(parameters.get("variables") || "{}") };
  } catch {
    throw new HttpError(400, "BAD_REQUEST", "The parameter variables is not valid JSON.");
  }
}

function denialOnly(error: unknown): AccessDenied {
  if (error instanceof AccessDenied) return error;
  throw error;
}

/** The signal is made only when it is asked for, which a lookup never does. */
function whenGone({ raw }: FastifyReply): () => AbortSignal {
  let gone: AbortController | undefined;
  return () => {
    if (gone) return gone.signal;
    gone = new AbortController();
    setMaxListeners(0, gone.signal);
    if (raw.closed) gone.abort();
    else raw.once("close", () => raw.writableEnded || gone?.abort());
    return gone.signal;
  };
}

export function addRoutes(
  server: FastifyInstance,
  hub: App,
  { graphql, subgraph }: Readonly<Record<"graphql" | "subgraph", GraphQLServer>>,
  admission: Admission,
  metrics: Metrics,
): void {
  const authenticator = new Authenticator(hub);
  function callerOf({ headers: { authorization, "acting-user": user } }: FastifyRequest): Promise<Caller> {
    // Node reads a header's bytes as Latin-1.
    return authenticator.authenticate(authorization, user && Buffer.from(String(user), "latin1").toString());
  }
  const { oidc, publicUrl } = hub.settings;
  const get = (url: string, handler: RouteHandlerMethod): unknown => server.all(url, taking("GET", "HEAD"), handler);

  async function answerGraphQL(served: GraphQLServer, request: FastifyRequest, reply: FastifyReply): Promise<string> {
    const { method, headers } = request;
    const search = searchOf(request);
    const { json: body, bytes } = method === "POST" ? bodyOf(request) : { json: undefined, bytes: 0 };
    const answer = await admission.run(bytes, async () => {
      const { query, variables }: Variables = method === "POST" ? Object(body) : graphqlParameters(search);
      const known = typeof query === "string" ? served.queries.check(query, Object(variables)) : null;
      const credential = await callerOf(request).catch(denialOnly);
      const asked = {
        method,
        accept: headers.accept,
        contentType: headers["content-type"],
        search,
        body,
        known,
        trace: headers[TRACE_HEADER]?.toString(),
      };
      return served.answer(asked, () => new Context(hub, credential, request.id, whenGone(reply)));
    });
    if (answer.allow) reply.header("allow", answer.allow);
    reply.status(answer.status).header("content-type", answer.type);
    return answer.text;
  }
  // The settings shape /subgraph alone, so the playground and every other client of /graphql can rely on its names.
  server.all("/subgraph", taking("GET", "POST"), (request, reply) => answerGraphQL(subgraph, request, reply));
  server.all("/graphql", taking("GET", "POST"), (request, reply) =>
    asksForPage(request) ? sendPlaygroundFile(reply, "index.html") : answerGraphQL(graphql, request, reply),
  );

  /**
   * Only a browser sends an origin, and no page of the hub's own calls this route. `Host` is not consulted:
   * a proxy may set it to anything, and a page that rebinds its DNS name to the hub would match it.
   */
  async function admitAgent(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { origin } = request.headers;
    if (origin !== undefined && !hub.settings.corsOrigins.includes(origin)) {
      throw new HttpError(403, "FORBIDDEN", "This origin is not listed in the setting http.cors_origins.");
    }
    const caller = await callerOf(request).catch(denialOnly);
    const refused = caller instanceof AccessDenied ? caller : denial(caller, ["identity:read", "identity:names"]);
    if (oidc && refused?.code === "UNAUTHENTICATED") {
      reply.header(
        "www-authenticate",
        `Bearer resource_metadata="${addressOf(request, publicUrl)}${METADATA_PATH}/mcp"`,
      );
    }
    if (refused) throw refused;
    allowOnly(["POST"], request, reply);
  }
  server.all("/mcp", { onRequest: admitAgent }, async (request, reply) => {
    const { json, bytes } = bodyOf(request);
    const { serveOverHttp } = await import("../mcp/http.js");
    const caller = await callerOf(request);
    const log = hub.log.child({ requestId: request.id });
    // The SDK writes the answer itself.
    for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, String(value));
    await admission.run(bytes, () => serveOverHttp({ hub, caller }, log, request.raw, reply.hijack().raw, json));
  });
  if (oidc) {
    for (const path of ["", "/mcp"]) {
      get(METADATA_PATH + path, async (request) => resourceMetadata(addressOf(request, publicUrl) + path, oidc));
    }
  }

  get("/hub/resolve", (request) =>
    admission.run(0, async () => {
      const reader = new Reader(hub, await callerOf(request));
      return resolveBody(reader, new URLSearchParams(searchOf(request)));
    }),
  );
  addImportRoute(server, hub, taking("POST"), callerOf);
  addScimRoutes(server, hub, { admission, metrics, callerOf });
  get("/", (_, reply) => reply.redirect("/graphql"));
  server.all("/graphql/", (request, reply) => reply.redirect(`/graphql${searchOf(request)}`, 308));
  for (const file of PLAYGROUND_FILES) server.get(`/playground/${file}`, (_, reply) => sendPlaygroundFile(reply, file));
  addConsole(server, hub.settings);
  get("/healthz", async () => ({ status: "ok" }));
  get("/readyz", async () => {
    await checkReady(hub.database);
    return { status: "ready" };
  });
  get("/metrics", async (_, reply) => reply.type(metrics.contentType).send(await metrics.text()));
}
