// A stand-in for a service that takes users over SCIM, with the quirks and failures that real ones are known for.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const error = (status, detail, headers = {}) => ({ status, headers, body: { status: String(status), detail } });

/**
 * `quirks`: `noPatch`, `noConfig`, `dropsExternalId`, `ignoresFilters`, `ignoresDeactivation`, `emptyPatchAnswer`,
 * `likeSlack`, `likeGitHub`.
 * `intercept(request, proceed)` may answer in its place, or give "drop" to cut the connection.
 */
export async function startScimTarget() {
  const token = randomUUID();
  const target = { token, users: new Map(), requests: [], violations: [], quirks: {}, intercept: null };
  const { users } = target;

  target.named = (userName) => [...users.values()].find((user) => user.userName.toLowerCase() === userName);
  target.add = (fields) => store({ id: randomUUID(), active: true, ...fields });
  target.writes = () => target.requests.filter(({ method }) => method !== "GET");
  function store(user) {
    users.set(user.id, { ...user, meta: { version: `W/"${randomUUID()}"` } });
    return users.get(user.id);
  }

  function search(filter, startIndex) {
    if (filter === null)
      return {
        status: 200,
        body: { totalResults: users.size, Resources: [...users.values()].slice(startIndex - 1, startIndex + 1) },
      };
    const [, attribute, quoted] = /^(userName|externalId|email) eq (".*")$/.exec(filter) ?? [];
    if (attribute === "email" && !target.quirks.likeSlack) return error(400, "invalidFilter");
    if (!attribute || (attribute === "externalId" && target.quirks.dropsExternalId)) return error(400, "invalidFilter");
    const value = JSON.parse(quoted).toLowerCase();
    const found = [...users.values()].filter(
      (user) =>
        target.quirks.ignoresFilters ||
        (attribute === "email" ? user.emails?.[0].value : user[attribute])?.toLowerCase() === value,
    );
    return { status: 200, body: { totalResults: found.length, ...(found.length > 0 && { Resources: found }) } };
  }

  function create({ externalId, ...fields }) {
    if (!fields.name?.givenName || !fields.name.familyName) return error(400, "Both parts of the name are required");
    if (target.quirks.likeSlack) fields.userName = fields.userName.replace(/@.*/, "");
    if (target.named(fields.userName.toLowerCase())) return error(409, `${fields.userName} is taken`);
    return { status: 201, body: target.add({ ...fields, ...(!target.quirks.dropsExternalId && { externalId }) }) };
  }

  function answer({ method, path, filter, startIndex, body, headers }) {
    const { quirks } = target;
    if (headers.authorization !== `Bearer ${target.token}`) return error(401, "Who are you?");
    if (path === "/scim/ServiceProviderConfig" && !quirks.noConfig)
      return { status: 200, body: { patch: { supported: !quirks.noPatch } } };
    if (path === "/scim/Users") return method === "GET" ? search(filter, startIndex) : create(body);
    const user = users.get(decodeURIComponent(/^\/scim\/Users\/([^/]+)$/.exec(path)?.[1]));
    if (!user) return error(404, "Not found");
    if (method === "GET") return { status: 200, body: user, headers: { etag: user.meta.version } };
    if (method === "PUT") {
      return headers["if-match"] === user.meta.version ? { status: 200, body: store(body) } : error(412, "Changed");
    }
    if (quirks.noPatch) return error(501, "No PATCH");
    const changes = Object.fromEntries(body.Operations.map(({ path, value }) => [path, value]));
    for (const { op, path } of body.Operations)
      if (op !== "replace" || !["active", "displayName", "name", "emails"].includes(path))
        target.violations.push(`PATCH of ${path}`);
    if (quirks.likeGitHub && changes.active === false && users.delete(user.id))
      return { status: 200, body: { ...user, active: false } };
    const changed = quirks.ignoresDeactivation ? user : store({ ...user, ...changes });
    return quirks.emptyPatchAnswer ? { status: 204 } : { status: 200, body: changed };
  }

  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, "http://127.0.0.1");
    const sent = await text(incoming).catch(() => "");
    const { method, headers } = incoming;
    const request = {
      method,
      headers,
      path: url.pathname,
      filter: url.searchParams.get("filter"),
      body: url.pathname === "/token" ? Object.fromEntries(new URLSearchParams(sent)) : sent && JSON.parse(sent),
      startIndex: Number(url.searchParams.get("startIndex") ?? 1),
      at: Date.now(),
    };
    target.requests.push(request);
    if (method === "DELETE") target.violations.push("DELETE");
    if (sent && url.pathname !== "/token" && headers["content-type"] !== "application/scim+json")
      target.violations.push("content type");
    const result = (await target.intercept?.(request, () => answer(request))) ?? answer(request);
    if (result === "drop") return void incoming.socket.destroy();
    response.writeHead(result.status, { "content-type": "application/scim+json", ...result.headers });
    response.end(typeof result.body === "string" ? result.body : JSON.stringify(result.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  target.url = `http://127.0.0.1:${server.address().port}/scim`;
  target.close = () => {
    server.close();
    server.closeAllConnections();
  };
  return target;
}
