import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** An issuer of real tokens, with its keys on loopback. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const server = createServer((_, response) => response.end(keys));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const iss = `http://127.0.0.1:${server.address().port}`;
  const standard = { iss, aud: "hub", sub: "subject", exp: Math.floor(Date.now() / 1000) + 3600 };
  const bareToml = `[oidc]\nissuer = "${iss}"\naudience = "hub"\njwks_uri = "${iss}/keys"\n`;
  return {
    bareToml,
    toml: `${bareToml}scopes_claim = "scope"\n`,
    claims: standard,
    token: (claims = {}, alg = "ES256", key = privateKey) =>
      new SignJWT({ ...standard, ...claims }).setProtectedHeader({ alg }).sign(key),
    close: () => server.close(),
  };
}
