import { once } from "node:events";
import { createServer } from "node:http";
import { createGatewayRuntime } from "@graphql-hive/gateway-runtime";

export async function startHiveGateway(supergraph, port = 0, more = {}) {
  const gateway = createGatewayRuntime({
    supergraph,
    propagateHeaders: {
      // The gateway has no key of its own: each subgraph gets the caller's credential, and can ask the hub who that is.
      fromClientToSubgraphs: ({ request }) => ({ authorization: request.headers.get("authorization") }),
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
