import type { IncomingMessage, ServerResponse } from "node:http";
import { HeaderMap } from "@apollo/server";
import type { Authenticator } from "../access/authenticator.js";
import { AccessDenied } from "../errors.js";
import { Context } from "../graphql/context.js";
import type { Variables } from "../graphql/cost.js";
import type { GraphQLServer } from "../graphql/server.js";
import type { Hub } from "../hub.js";
import { HttpError, readJson, send } from "./respond.js";

function parametersOf(search: string): Variables {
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

export function graphqlRoute(
  hub: Hub,
  authenticator: Authenticator,
  graphql: GraphQLServer,
): (request: IncomingMessage, response: ServerResponse, search: string) => Promise<void> {
  return async (request, response, search) => {
    const method = request.method ?? "";
    const body = method === "POST" ? await readJson(request) : undefined;
    const { query, variables }: Variables = method === "POST" ? Object(body) : parametersOf(search);
    if (typeof query === "string") graphql.checkLimits(query, Object(variables));

    const credential = await authenticator.authenticate(request.headers.authorization).catch(denialOnly);
    const headers = new HeaderMap();
    for (const name of ["accept", "content-type"] as const) {
      const value = request.headers[name];
      if (value !== undefined) headers.set(name, value);
    }
    const answer = await graphql.apollo.executeHTTPGraphQLRequest({
      httpGraphQLRequest: { method, headers, search, body },
      context: async () => new Context(hub, credential),
    });
    if (answer.body.kind !== "complete") throw new Error("graphql 16 has no incremental delivery.");
    const allow = answer.headers.get("allow");
    if (allow) response.setHeader("allow", allow);
    send(response, answer.status ?? 200, answer.headers.get("content-type") ?? "application/json", answer.body.string);
  };
}
