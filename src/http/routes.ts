import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { Authenticator } from "../access/authenticator.js";
import type { GraphQLServer } from "../graphql/server.js";
import type { Hub } from "../hub.js";
import { Reader } from "../person/reader.js";
import { graphqlRoute } from "./graphql-route.js";
import { mcpRoute } from "./mcp-route.js";
import { servePlayground } from "./playground.js";
import { resolveBody } from "./resolve-route.js";
import { HttpError, sendError, sendJson } from "./respond.js";

export type Route = (request: IncomingMessage, response: ServerResponse, search: string) => Promise<void>;

function getOnly(route: Route): Route {
  return (request, response, search) => {
    if (request.method === "GET" || request.method === "HEAD") return route(request, response, search);
    response.setHeader("allow", "GET, HEAD");
    throw new HttpError(405, "BAD_REQUEST", "This route takes GET.");
  };
}

/** Lets the configured origins call from a browser. True if the request was a preflight, and is answered. */
function allowOrigin(origins: readonly string[], request: IncomingMessage, response: ServerResponse): boolean {
  const { origin } = request.headers;
  if (origin === undefined || !origins.includes(origin)) return false;
  response.setHeader("access-control-allow-origin", origin).setHeader("vary", "origin");
  if (request.method !== "OPTIONS") return false;
  response
    .writeHead(204, { "access-control-allow-headers": "authorization, *", "access-control-max-age": "600" })
    .end();
  return true;
}

export function createListener(hub: Hub, graphql: GraphQLServer): RequestListener {
  const authenticator = new Authenticator(hub.database.sql, hub.settings, hub.log);
  const routes = new Map<string, Route>(
    Object.entries({
      "/": getOnly(async (_, response) => void response.writeHead(302, { location: "/graphql" }).end()),
      "/graphql": graphqlRoute(hub, authenticator, graphql),
      "/hub/resolve": getOnly(async (request, response, search) => {
        const reader = new Reader(hub, await authenticator.authenticate(request.headers.authorization));
        sendJson(response, 200, await resolveBody(reader, new URLSearchParams(search)));
      }),
      "/mcp": mcpRoute(hub, authenticator),
      "/healthz": getOnly(async (_, response) => sendJson(response, 200, { status: "ok" })),
      "/readyz": getOnly(async (_, response) => {
        await hub.database.sql.query("select 1");
        sendJson(response, 200, { status: "ready" });
      }),
    }),
  );

  async function dispatch(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = request.url ?? "/";
    const cut = url.indexOf("?");
    const path = cut < 0 ? url : url.slice(0, cut);
    const route = routes.get(path);
    if (route && hub.log.isLevelEnabled("debug")) {
      const start = performance.now();
      // Never the query string, which holds identifiers.
      response.once("finish", () => {
        hub.log.debug(
          { route: path, status: response.statusCode, ms: Math.round(performance.now() - start) },
          "request",
        );
      });
    }
    if (allowOrigin(hub.settings.corsOrigins, request, response)) return;
    if (request.method === "GET" && (await servePlayground(request, response, path))) return;
    if (!route) throw new HttpError(404, "NOT_FOUND", "There is no such route.");
    await route(request, response, cut < 0 ? "" : url.slice(cut));
  }

  return (request, response) => {
    dispatch(request, response).catch((error) => sendError(response, error, hub.log));
  };
}
