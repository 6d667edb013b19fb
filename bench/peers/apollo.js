// Apollo Server as its guides set it up: a standalone subgraph, MikroORM entities, and DataLoaders for each request.
import { ApolloServer } from "@apollo/server";
import { startStandaloneServer } from "@apollo/server/standalone";
import { buildSubgraphSchema } from "@apollo/subgraph";
import { EntitySchema, MikroORM } from "@mikro-orm/postgresql";
import DataLoader from "dataloader";
import { GraphQLError, parse } from "graphql";
import { address, keyCheck, linkDigest, POOL_SIZE } from "./common.js";

const entity = (name, tableName, properties) => new EntitySchema({ name, schema: "identity", tableName, properties });
const text = { type: "string" };
const principal = { kind: "m:1", entity: "Principal", fieldName: "principal_id" };

const ApiKey = entity("ApiKey", "api_key", {
  digest: { ...text, primary: true },
  scopes: { type: "string[]" },
  clearance: text,
  revokedAt: { type: "Date", nullable: true },
});
const Person = entity("Person", "identity_hub", {
  principalId: { type: "uuid", primary: true },
  displayName: { ...text, nullable: true },
  bondCode: text,
  originRealmKey: text,
});
const Principal = entity("Principal", "principal", {
  principalId: { type: "uuid", primary: true },
  canonical: { kind: "m:1", entity: "Person", fieldName: "canonical_id" },
});
const Claim = entity("Claim", "claim", { digest: { type: "Buffer", primary: true }, principal });
const Link = entity("Link", "identity_external_link", {
  linkId: { type: "uuid", primary: true },
  principal,
  provider: text,
  externalId: { ...text, nullable: true },
  linkedAt: { type: "Date" },
  endedAt: { type: "Date", nullable: true },
});

const orm = await MikroORM.init({
  clientUrl: process.env.DATABASE_URL,
  entities: [ApiKey, Person, Principal, Claim, Link],
  pool: { max: POOL_SIZE },
  driverOptions: { connection: { options: "-c jit=off" } },
  loadStrategy: "joined",
});
const mayRead = keyCheck((digest) => orm.em.fork().findOne(ApiKey, { digest, revokedAt: null }));

/** A loader that gives each key the rows that belong to it. */
function rowLoader(find, keyOf) {
  return new DataLoader(async (keys) => {
    const rows = new Map(keys.map((key) => [key, []]));
    for (const row of await find(keys)) rows.get(keyOf(row)).push(row);
    return [...rows.values()];
  });
}

function loadersOn(em) {
  return {
    claims: rowLoader(
      (digests) =>
        em.find(
          Claim,
          { digest: digests.map((hex) => Buffer.from(hex, "hex")) },
          { populate: ["principal.canonical"] },
        ),
      (claim) => claim.digest.toString("hex"),
    ),
    principals: rowLoader(
      (ids) => em.find(Principal, ids, { populate: ["canonical"] }),
      (row) => row.principalId,
    ),
    records: rowLoader(
      (ids) => em.find(Person, ids),
      (row) => row.principalId,
    ),
    links: rowLoader(
      (ids) =>
        em.find(
          Link,
          { principal: { canonical: ids }, endedAt: null },
          { populate: ["principal"], orderBy: { linkedAt: "asc", provider: "asc", externalId: "asc" } },
        ),
      (link) => link.principal.canonical.principalId,
    ),
  };
}

const typeDefs = parse(`
  extend schema @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key"])
  type Query { resolveByChannel(channel: String!, externalId: String!): Person }
  type Person @key(fields: "id") { id: ID!, displayName: String, bond: Bond, origin: Origin, links: [ExternalLink!]! }
  type Bond { code: String! }
  type Origin { realmKey: String! }
  type ExternalLink { provider: String!, externalId: String }
`);

const resolvers = {
  Query: {
    async resolveByChannel(_, { channel, externalId }, { claims }) {
      const [claim] = await claims.load(linkDigest(channel, externalId).toString("hex"));
      return claim && { own: claim.principal.canonical, canonical: claim.principal.canonical };
    },
  },
  Person: {
    async __resolveReference({ id }, { principals, records }) {
      const [row] = await principals.load(id);
      if (!row) return null;
      const [own] = row.canonical.principalId === id ? [row.canonical] : await records.load(id);
      return { own, canonical: row.canonical };
    },
    id: ({ own }) => own.principalId,
    origin: ({ own }) => ({ realmKey: own.originRealmKey }),
    displayName: ({ canonical }) => canonical.displayName,
    bond: ({ canonical }) => ({ code: canonical.bondCode }),
    links: ({ canonical }, _, { links }) => links.load(canonical.principalId),
  },
};

await startStandaloneServer(new ApolloServer({ schema: buildSubgraphSchema({ typeDefs, resolvers }) }), {
  listen: address,
  async context({ req }) {
    if (await mayRead(req.headers.authorization)) return loadersOn(orm.em.fork());
    throw new GraphQLError("Unknown key.", { extensions: { http: { status: 401 } } });
  },
});
