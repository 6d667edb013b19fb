import { setTimeout as sleep } from "node:timers/promises";
import { PATIENCE_MS } from "./trial.js";

const TRY_AGAIN = ["DATABASE_UNAVAILABLE", "OVERLOADED"];
const PAUSE_MS = 100;

/** Sends one request. A failure must be a coded "try again", unless the server was killed meanwhile. */
export async function request({ trial, keys }, server, query, variables, clearance = "internal") {
  const { url } = server;
  const field = /\{\s*(\w+)/.exec(query)[1];
  const { data, errors = [] } = await fetch(`${url}/graphql`, {
    method: "POST",
    headers: { authorization: `Bearer ${keys[clearance]}`, "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  })
    .then((response) => response.json())
    .catch((error) => ({ errors: [{ message: String(error.cause ?? error), cut: server.url !== url }] }));

  const codes = errors.map(({ extensions, message, cut }) => {
    const code = cut ? "cut off by a kill" : (extensions?.code ?? "no code");
    trial.errors.add(code);
    if (!cut && !TRY_AGAIN.includes(code)) trial.fail(`A client got an error: ${code}`, `${field}: ${message}`);
    return code;
  });
  if (codes.length > 0) await sleep(PAUSE_MS);
  return { answer: data?.[field], codes };
}

export function liveServers({ servers }) {
  return servers.filter((server) => server.url !== null);
}

export const HOLDER = `query ($id: String!) { personByLink(provider: "stress", externalId: $id) { id } }`;
