import { ApolloGateway, RemoteGraphQLDataSource } from "@apollo/gateway";
import { startApolloServer } from "./apollo-server.js";

/** The gateway has no key of its own: each subgraph gets the caller's credential, and can ask the hub who that is. */
class WithCallersCredential extends RemoteGraphQLDataSource {
  willSendRequest({ request, context }) {
    if (context.authorization) request.http.headers.set("authorization", context.authorization);
  }
}

export function startApolloGateway(supergraphSdl, port = 0) {
  // Read by the constructor, which would otherwise start sending metrics to Apollo.
  process.env.APOLLO_TELEMETRY_DISABLED = "true";
  const gateway = new ApolloGateway({
    supergraphSdl,
    buildService: ({ url }) => new WithCallersCredential({ url }),
  });
  return startApolloServer({ gateway }, port);
}
