import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/settings.js";
import { makeHome, slow } from "../support/home.js";
import { startHub, useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const WELL_KNOWN = "/.well-known/oauth-protected-resource";
const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml });
afterAll(() => issuer.close());

const knock = ({ url }, headers = {}) => fetch(`${url}/mcp`, { method: "POST", headers });
async function hubWith(toml) {
  const other = await startHub({ toml });
  onTestFinished(() => other.close());
  return other;
}

test("the official client finds the issuer, from a 401 or from the address alone", async () => {
  const mcp = `${hub.url}/mcp`;
  const expected = { resource: mcp, authorization_servers: [issuer.claims.iss], scopes_supported: ["identity:read"] };
  for (const headers of [{}, { authorization: `Bearer ${await issuer.token({ exp: 1 })}` }]) {
    const response = await knock(hub, headers);
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    expect([response.status, resourceMetadataUrl?.href]).toEqual([401, `${hub.url}${WELL_KNOWN}/mcp`]);
    expect(await discoverOAuthProtectedResourceMetadata(mcp, { resourceMetadataUrl })).toMatchObject(expected);
  }
  expect(await discoverOAuthProtectedResourceMetadata(mcp)).toMatchObject(expected);
  expect(await discoverOAuthProtectedResourceMetadata(hub.url)).toMatchObject({ ...expected, resource: hub.url });
});

slow("behind a proxy the public address is given, and with roles no scope", async () => {
  const other = await hubWith(
    `${issuer.bareToml}scopes_claim = "roles"\n[http]\npublic_url = "https://id.example/hub/"`,
  );
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await knock(other));
  expect(resourceMetadataUrl?.href).toBe(`https://id.example/hub${WELL_KNOWN}/mcp`);
  const { resource, scopes_supported } = await discoverOAuthProtectedResourceMetadata(`${other.url}/mcp`);
  expect([resource, scopes_supported]).toEqual(["https://id.example/hub/mcp", undefined]);
});

slow("without an issuer there is nothing to find", async () => {
  const other = await hubWith("");
  expect((await knock(other)).headers.get("www-authenticate")).toBe("Bearer");
  expect((await fetch(other.url + WELL_KNOWN)).status).toBe(404);
});

slow.each(["id.example", "ftp://id.example", "https://id.example/?a"])("%s is no public_url", async (url) => {
  const { env } = await makeHome({ toml: `[http]\npublic_url = "${url}"`, embedded: true, empty: true });
  expect(() => loadSettings(env)).toThrow(/http.public_url/);
});
