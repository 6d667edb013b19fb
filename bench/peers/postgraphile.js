// PostGraphile 5 on the hub's tables, with plan resolvers for the fields that are not plain columns.
import { createServer } from "node:http";
import { postgraphile } from "postgraphile";
import { makePgService } from "postgraphile/adaptors/pg";
import { lambda, object } from "postgraphile/grafast";
import { grafserv } from "postgraphile/grafserv/node";
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";
import { extendSchema, pgSmartTags } from "postgraphile/utils";
import { address, keyCheckOn, linkDigest, preparedPool } from "./common.js";

const pool = preparedPool();
const mayRead = keyCheckOn(pool);

const tags = pgSmartTags([{ kind: "class", match: "identity.identity_hub", tags: { unique: "principal_id" } }]);

const fields = extendSchema(({ sql, input }) => {
  const { claim, principal, identity_hub: record, identity_external_link: link } = input.pgRegistry.pgResources;
  return {
    typeDefs: `
      extend type Query { resolveByChannel(channel: String!, externalId: String!): IdentityHub }
      extend type IdentityHub { id: ID!, bond: Bond, origin: Origin, links: [IdentityExternalLink!]! }
      type Bond { code: String! }
      type Origin { realmKey: String! }`,
    objects: {
      Query: {
        plans: {
          resolveByChannel(_, { $channel, $externalId }) {
            const $claim = claim.get({ digest: lambda([$channel, $externalId], (key) => linkDigest(...key), true) });
            const $holder = principal.get({ principal_id: $claim.get("principal_id") });
            return record.get({ principal_id: $holder.get("canonical_id") });
          },
        },
      },
      IdentityHub: {
        plans: {
          id: ($person) => $person.get("principal_id"),
          bond: ($person) => object({ code: $person.get("bond_code") }),
          origin: ($person) => object({ realmKey: $person.get("origin_realm_key") }),
          links($person) {
            const $links = link.find();
            const member = sql.identifier(Symbol("member"));
            $links.join({
              type: "inner",
              from: sql`identity.principal`,
              alias: member,
              conditions: [sql`${member}.principal_id = ${$links.alias}.principal_id`],
            });
            $links.where(sql`${member}.canonical_id = ${$links.placeholder($person.get("principal_id"))}`);
            $links.where(sql`${$links.alias}.ended_at is null`);
            for (const attribute of ["linked_at", "provider", "external_id"]) {
              $links.orderBy({ attribute, direction: "ASC" });
            }
            return $links;
          },
        },
      },
    },
  };
});

const handle = postgraphile({
  extends: [PostGraphileAmberPreset],
  plugins: [tags, fields],
  disablePlugins: ["NodePlugin"],
  pgServices: [makePgService({ pool, schemas: ["identity"], pubsub: false })],
  grafserv: { graphiql: false },
})
  .createServ(grafserv)
  .createHandler();

createServer(async (request, response) => {
  if (await mayRead(request.headers.authorization)) return handle(request, response);
  response.statusCode = 401;
  response.end('{"errors":[{"message":"Unknown key."}]}');
}).listen(address);
