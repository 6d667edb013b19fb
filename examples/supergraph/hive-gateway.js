import { once } from "node:events";
import { createServer } from "node:http";
import { createGatewayRuntime } from "@graphql-hive/gateway-runtime";

export async function startHiveGateway(supergraph, port = 0, more = {}) {
  const gateway = createGatewayRuntime({
    supergraph,
    propagateHeaders: {
      // The gateway has no key of its own: the hub answers each caller with that caller's scopes and clearance.
      fromClientToSubgraphs: ({ request, subgraphName }) =>
        subgraphName === "identity" ? { authorization: request.headers.get("authorization") } : {},
    },
    graphiql: false,
    landingPage: false,
    logging: false,
    ...more,
  });
  const server = createServer(gateway);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/graphql`,
    async close() {
      await new Promise((closed) => server.close(closed));
      await gateway.dispose();
    },
  };
}
