import { readFileSync } from "node:fs";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { GraphQLError, parse } from "graphql";
import { startApolloServer } from "./apollo-server.js";
import { request } from "./request.js";

const typeDefs = parse(readFileSync(new URL("orders.graphql", import.meta.url), "utf8"));

const BY_NAME = `query ($filter: PersonFilter, $first: Int!, $after: String) {
  persons(filter: $filter, orderBy: NAME, first: $first, after: $after) { nodes { ids } pageInfo { hasNextPage endCursor } }
}`;
const MANAGER = "query ($id: ID!) { person(id: $id) { manager { id } } }";

/**
 * A subgraph over rows of `{ id, item, customerId, placedOn, departmentId }`. It stores no name, and knows nothing of merges.
 * `hub` is `{ url, key }`: the hub's own address, and this subgraph's key with identity:read.
 */
export function startOrders(orders, hub) {
  const asCaller = ({ authorization }, query, variables) =>
    request(hub.url, { query, variables, key: authorization?.replace(/^Bearer /i, "") });
  const resolvers = {
    Query: {
      order: (_, { id }) => orders.find((order) => order.id === id),
      orders: () => orders,
      // The hub sorts and searches up to 5,000 of its own ids. It is asked as the caller, so it hides whom they may not see.
      async ordersByName(_, { text, first, after }, caller) {
        const ids = [...new Set(orders.map(({ customerId }) => customerId))].filter((id) => !id.startsWith("dir:"));
        const { nodes, pageInfo } = (await asCaller(caller, BY_NAME, { filter: { ids, text }, first, after })).persons;
        return {
          orders: nodes.flatMap((person) => orders.filter(({ customerId }) => person.ids.includes(customerId))),
          next: pageInfo.hasNextPage ? pageInfo.endCursor : null,
        };
      },
    },
    Mutation: {
      // The hub checks the token. To check a role or a project instead, ask for `me { roles projectIds }`.
      async approveOrder(_, { id }, caller) {
        const order = orders.find((one) => one.id === id);
        if (!order) return null;
        const [{ me }, { person }] = await Promise.all([
          asCaller(caller, "{ me { active ids } }"),
          request(hub.url, { query: MANAGER, variables: { id: order.customerId }, key: hub.key }),
        ]);
        if (!me?.active || !me.ids.includes(person?.manager?.id))
          throw new GraphQLError("Only the customer's manager approves an order.", {
            extensions: { code: "FORBIDDEN" },
          });
        return Object.assign(order, { approverId: person.manager.id });
      },
    },
    Order: {
      customer: ({ customerId }) => ({ id: customerId }),
      approvedBy: ({ approverId }) => approverId && { id: approverId },
      department: ({ departmentId }) => departmentId && { id: departmentId },
    },
    // The gateway has fetched `ids` from the hub, and Hive Gateway asks without them where the hub found nobody.
    // In SQL this is `where customer_id = any($1)`.
    Person: { orders: ({ ids }) => (ids ? orders.filter((order) => ids.includes(order.customerId)) : null) },
  };
  return startApolloServer({ schema: buildSubgraphSchema([{ typeDefs, resolvers }]) });
}
