import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const REALM = "/auth/admin/realms/staff";
const SECRET = "s3cret/with+signs";
const BRIEF = ["id", "username", "email", "emailVerified", "firstName", "lastName", "enabled"];
const LIST_PARAMETERS = ["first", "max", "briefRepresentation"];
const PROHIBITED_IN_NAMES = [...'()[]{}<>&"$%!#?§;*~/\\^=|\t\n'];
const COLUMN_LENGTH = 255;

/**
 * A stand-in for Keycloak's admin API, written from its reference. What the hub must never do, and whatever
 * is not modelled here, lands in `violations`.
 */
export async function startKeycloak() {
  const users = new Map();
  const tokenUses = new Map();
  const stand = {
    users,
    /** The ids of users under a brute-force lock, who read as disabled. */
    locked: new Set(),
    violations: [],
    writes: [],
    signIns: 0,
    /** What GET shows an account with manage-realm. `defaultGroups` is left out while there are none. */
    realm: { realm: "staff", defaultRole: { name: "default-roles-staff", composite: true } },
    requiredActions: [{ alias: "UPDATE_PASSWORD", enabled: true, defaultAction: false }],
    /** How many calls a token lasts. */
    tokenLife: Number.POSITIVE_INFINITY,
    /** May answer a call in place of `proceed`, with [status, body], "drop" or "hang". */
    intercept: (_call, proceed) => proceed(),
    named: (username) => [...users.values()].find((user) => user.username === username),
    add(fields) {
      const user = { id: randomUUID(), enabled: true, emailVerified: false, ...fields };
      user.username = user.username.toLowerCase();
      if (user.email) user.email = user.email.toLowerCase();
      users.set(user.id, user);
      return user;
    },
    /** Skips the user profile and the realm's defaults, seeks duplicates among stored users only, and is atomic. */
    partialImport({ ifResourceExists, users: incoming }) {
      if (ifResourceExists !== "SKIP") return violation(`ifResourceExists ${ifResourceExists}`);
      if (incoming.some((user) => typeof user.enabled !== "boolean")) return violation("enabled left out");
      const existing = (user) =>
        stand.named(user.username.toLowerCase()) ??
        [...users.values()].find(({ email }) => email && email === user.email?.toLowerCase());
      const fresh = incoming.filter((user) => !existing(user));
      const repeats = (field) => {
        const values = fresh.flatMap((user) => user[field]?.toLowerCase() ?? []);
        return new Set(values).size < values.length;
      };
      if (fresh.some(({ username }) => username.length > COLUMN_LENGTH)) return [500, { error: "unknown_error" }];
      if (fresh.some(({ id }) => users.has(id)) || repeats("username") || repeats("email"))
        return [409, { errorMessage: "Duplicate resource error" }];
      const results = incoming.map((user) => ({
        action: fresh.includes(user) ? "ADDED" : "SKIPPED",
        resourceType: "USER",
        resourceName: user.username,
        id: (fresh.includes(user) ? stand.add(user) : existing(user)).id,
      }));
      return [200, { added: fresh.length, skipped: incoming.length - fresh.length, overwritten: 0, results }];
    },
  };

  const shown = (user) => (stand.locked.has(user.id) ? { ...user, enabled: false } : user);

  function violation(what) {
    stand.violations.push(what);
    return [400, { errorMessage: what }];
  }

  function signIn(authorization, body) {
    const expected = `Basic ${btoa(`hub:${encodeURIComponent(SECRET)}`)}`;
    if (new URLSearchParams(body).get("grant_type") !== "client_credentials") return violation("grant type");
    if (authorization !== expected) return [401, { error: "unauthorized_client" }];
    const token = randomUUID();
    tokenUses.set(`Bearer ${token}`, 0);
    stand.signIns++;
    return [200, { access_token: token, token_type: "Bearer", expires_in: 60 }];
  }

  function list(query) {
    if ([...query.keys()].some((name) => !LIST_PARAMETERS.includes(name))) return violation(`query ${query}`);
    const first = Number(query.get("first") ?? 0);
    const sorted = [...users.values()].map(shown).sort((a, b) => (a.username < b.username ? -1 : 1));
    // Stricter than Keycloak, where 100 is only the default.
    const page = sorted.slice(first, first + Math.min(100, Number(query.get("max") ?? 100)));
    const brief = (user) => Object.fromEntries(BRIEF.map((field) => [field, user[field]]));
    return [200, query.get("briefRepresentation") === "true" ? page.map(brief) : page];
  }

  function admin({ method, path, query, body }) {
    if (method === "GET" && path === "") return [200, stand.realm];
    if (method === "GET" && path === "/authentication/required-actions") return [200, stand.requiredActions];
    if (method === "GET" && path === "/users") return list(query);
    if (method === "POST" && path === "/partialImport") return stand.partialImport(body);
    const id = decodeURIComponent(/^\/users\/([^/]+)$/.exec(path)?.[1] ?? "");
    if (!id || !["GET", "PUT"].includes(method)) return violation(`${method} ${path}`);
    if (!users.has(id)) return [404, { error: "User not found" }];
    if (method === "GET") return [200, shown(users.get(id))];
    // The user profile judges the whole user, whatever the update changes.
    const field = ["firstName", "lastName"].find((name) =>
      PROHIBITED_IN_NAMES.some((sign) => body[name]?.includes(sign)),
    );
    if (field) return [400, { field, errorMessage: "error-person-name-invalid-character" }];
    // An update is never partial: what it leaves out is lost.
    users.set(id, { ...body, id, username: users.get(id).username });
    return [204];
  }

  function answer({ method, url, headers: { authorization } }, body) {
    const { pathname, searchParams: query } = new URL(url, "http://127.0.0.1");
    if (method === "POST" && pathname === "/auth/realms/staff/protocol/openid-connect/token")
      return signIn(authorization, body);
    if (!`${pathname}/`.startsWith(`${REALM}/`)) return [404, { error: "Realm does not exist" }];
    if (!(tokenUses.get(authorization) < stand.tokenLife)) return [401, { error: "HTTP 401 Unauthorized" }];
    tokenUses.set(authorization, tokenUses.get(authorization) + 1);
    const call = {
      method,
      path: pathname.slice(REALM.length).replace(/\/$/, ""),
      query,
      body: body && JSON.parse(body),
    };
    if (method !== "GET") stand.writes.push(call);
    return stand.intercept(call, () => admin(call));
  }

  const server = createServer(async (request, response) => {
    const reply = await answer(request, await text(request));
    if (reply === "drop") response.destroy();
    else if (reply !== "hang")
      response.writeHead(reply[0], { "content-type": "application/json" }).end(JSON.stringify(reply[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(stand, {
    env: {
      KEYCLOAK_URL: `http://127.0.0.1:${server.address().port}/auth/`,
      KEYCLOAK_REALM: "staff",
      KEYCLOAK_CLIENT_ID: "hub",
      KEYCLOAK_CLIENT_SECRET: SECRET,
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
