// No GraphQL: node:http reads the two variables and runs one prepared statement.
// With the argument `batched`, requests that arrive together share that statement.
import { createServer } from "node:http";
import DataLoader from "dataloader";
import { address, keyCheckOn, linkDigest, preparedPool } from "./common.js";

const pool = preparedPool();
const mayRead = keyCheckOn(pool);

const personWhere = (condition) => `
  select h.principal_id, h.display_name, h.bond_code, h.origin_realm_key, (
    select json_agg(json_build_object('provider', l.provider, 'externalId', l.external_id)
                    order by l.linked_at, l.provider collate "C", l.external_id collate "C")
    from identity.principal member join identity.identity_external_link l using (principal_id)
    where member.canonical_id = h.principal_id and l.ended_at is null) as links
  from identity.claim
  join identity.principal record using (principal_id)
  join identity.identity_hub h on h.principal_id = record.canonical_id
  where ${condition}`;

const ONE = { name: "one", text: personWhere("claim.digest = $1") };
const MANY = {
  name: "many",
  text: `select key.n::int, person.* from unnest($1::bytea[]) with ordinality key(digest, n),
    lateral (${personWhere("claim.digest = key.digest")}) person`,
};

async function findMany(digests) {
  const found = Array(digests.length).fill(null);
  for (const row of (await pool.query(MANY, [digests])).rows) found[row.n - 1] = row;
  return found;
}

const loader = new DataLoader(findMany, { cache: false, batchScheduleFn: (dispatch) => setImmediate(dispatch) });
const find =
  process.argv[2] === "batched"
    ? (digest) => loader.load(digest)
    : async (digest) => (await pool.query(ONE, [digest])).rows[0];

async function answer(request, body) {
  if (!(await mayRead(request.headers.authorization))) return [401, { errors: [{ message: "Unknown key." }] }];
  const { channel, externalId } = JSON.parse(body).variables;
  const row = await find(linkDigest(channel, externalId));
  const person = row && {
    id: row.principal_id,
    displayName: row.display_name,
    bond: { code: row.bond_code },
    origin: { realmKey: row.origin_realm_key },
    links: row.links ?? [],
  };
  return [200, { data: { resolveByChannel: person ?? null } }];
}

createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", async () => {
    const [status, result] = await answer(request, Buffer.concat(chunks)).catch(({ message }) => [
      500,
      { errors: [{ message }] },
    ]);
    const text = JSON.stringify(result);
    response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(text) });
    response.end(text);
  });
}).listen(address);
