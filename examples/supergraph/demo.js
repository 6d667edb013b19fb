// The hub, an orders subgraph and a gateway, in a home that is removed on exit. PORT sets the gateway's port.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startIssuer } from "../../dist/api/testing/issuer.js";
import { unpackDatabase } from "../../dist/api/testing/prepared-database.js";
import { buildServer } from "../../dist/index.js";
import "../../tools/register.js";
import { startOrders } from "./orders.js";
import { startPlayground } from "./playground.js";
import { request } from "./request.js";
import { seed } from "./seed.js";

// These need the packages of tools/, which can be found only from here on.
const { startApolloGateway } = await import("./apollo-gateway.js");
const { compose } = await import("./compose.js");

const QUERY = `{
  order(id: "1001") {
    item
    customer {
      id status
      canonical { id displayName origins { realmKey issuer } bond { code } roles lineage { nodes { type } } orders { id item } }
    }
  }
}`.replace(/\s+/g, " ");

const APPROVAL = `query ($day: CalendarDate) {
  order(id: "1003") {
    customer { displayName posts { unit { name } } approver: manager { displayName } }
    department { thatDay: name(on: $day) today: name }
  }
}`;

/** Fails at once, and by name, where the gateway could not listen. */
async function checkPort(port) {
  const probe = createServer();
  try {
    await once(probe.listen(Number(port), "127.0.0.1"), "listening");
  } catch (error) {
    throw new Error(`Cannot listen on port ${port} (${error.code}). Choose another: PORT=4100 npm run demo`);
  }
  await once(probe.close(), "close");
}

async function start(port, onExit) {
  await checkPort(port);
  const home = await mkdtemp(join(tmpdir(), "identity-hub-demo-"));
  onExit(() => rm(home, { recursive: true, force: true }));
  await cp(new URL("../people", import.meta.url), join(home, "shared/wiki/identity/people"), {
    recursive: true,
    filter: (path) => !path.endsWith("broken.md"),
  });
  unpackDatabase(home);
  const issuer = await startIssuer();
  onExit(issuer.close);
  await writeFile(join(home, "identity-hub.toml"), issuer.settings);

  // The hub sees these variables alone, so the demo cannot reach a real database or Notion.
  const key = `demo_${randomBytes(24).toString("hex")}`;
  const hub = await buildServer({
    env: { IDENTITY_HUB_HOME: home, IDENTITY_HUB_ADMIN_KEY: key, PORT: "0", LOG_LEVEL: "error" },
  });
  onExit(hub.close);
  const hubUrl = `${await hub.listen()}/graphql`;

  const { rows, ordersKey } = await seed(hubUrl, key);
  const orders = await startOrders(rows, { url: hubUrl, key: ordersKey });
  onExit(orders.close);
  const gateway = await startApolloGateway(
    await compose({ identity: new URL("/subgraph", hubUrl).href, orders: orders.url }),
  );
  onExit(gateway.close);
  const consoleUrl = new URL("/console/", hubUrl).href;
  const playground = await startPlayground({ gatewayUrl: gateway.url, consoleUrl, port: Number(port) });
  onExit(playground.close);
  const tokenOf = (sub) => issuer.sign({ sub, identity_clearance: "internal" });
  return { home, key, hubUrl, consoleUrl, gatewayUrl: playground.url, tokenOf };
}

async function introduce({ home, key, hubUrl, consoleUrl, gatewayUrl, tokenOf }) {
  const { customer } = (await request(gatewayUrl, { query: QUERY, key })).order;
  const { id, displayName, origins, bond, roles, lineage, orders } = customer.canonical;
  const { placedOn } = (await request(gatewayUrl, { query: '{ order(id: "1003") { placedOn } }', key })).order;
  const { order } = await request(gatewayUrl, { query: APPROVAL, variables: { day: placedOn }, key });
  const approve = async (login) =>
    request(gatewayUrl, { query: 'mutation { approveOrder(id: "1003") { id } }', key: await tokenOf(login) }).then(
      () => "Approved.",
      (error) => error.message,
    );
  const [refusal, approval] = [await approve("daisuke.ito"), await approve("mei")];
  const byName = (
    await request(gatewayUrl, { query: "{ ordersByName { orders { id customer { displayName } } } }", key })
  ).ordersByName;
  console.log(`
Order 1001 is stored under ${customer.id}, whose status is ${customer.status}.
The gateway finds the person behind that id, and the orders under all of their ids:

  Person   ${displayName}, ${id}
  Origins  ${origins.map(({ realmKey, issuer }) => `${realmKey} (${issuer})`).join(", ")}
  Bond     ${bond.code}
  Roles    ${roles.join(", ")}
  History  ${lineage.nodes.map((event) => event.type).join(", ")}
  Orders   ${orders.map((order) => `${order.id} ${order.item}`).join(", ")}

Order 1003 was placed on ${placedOn} by ${order.customer.displayName}, who is now in ${order.customer.posts[0].unit.name}:

  Department  ${order.department.thatDay} on that day, ${order.department.today} today
  Approver    ${order.customer.approver.displayName}, their manager today

Each signs in with their own token, and tries to approve it:

  Her former manager  ${refusal}
  Her manager         ${approval}

The orders store no name, and the hub sorts them by it:

  ${byName.orders.map(({ id, customer }) => `${id} ${customer.displayName}`).join(", ")}

Console     ${consoleUrl}#key=${key}
Gateway     ${gatewayUrl}#key=${key}
Hub alone   ${hubUrl}#key=${key}
Admin key   ${key}
Home        ${home}

Open any of the three in a browser, or ask about order 1001 from here:

curl -s ${gatewayUrl} -H 'Authorization: Bearer ${key}' -H 'Content-Type: application/json' -d '${JSON.stringify({ query: QUERY })}'

Ctrl-C stops the demo and removes its home.`);
}

// The listeners stay: npm passes Ctrl-C on a second time, which must not cut the clean-up short.
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
const stopped = once(stop.signal, "abort");
const cleanUps = [];
/** A start that was stopped goes no further than the step that it was in. */
function addCleanUp(cleanUp) {
  cleanUps.unshift(cleanUp);
  stop.signal.throwIfAborted();
}
try {
  console.error("Starting the hub, the orders subgraph and the gateway...");
  await introduce(await start(process.env.PORT || "4000", addCleanUp));
  await stopped;
} catch (error) {
  if (error !== stop.signal.reason) {
    console.error(error.message);
    process.exitCode = 1;
  }
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
