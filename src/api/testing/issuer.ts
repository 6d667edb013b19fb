// An issuer of real tokens, whose keys are served on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

export interface TestIssuer {
  /** The `[oidc]` table that makes a hub trust it. */
  readonly settings: string;
  sign(claims: Readonly<Record<string, unknown>>): Promise<string>;
  close(): void;
}

export async function startIssuer(): Promise<TestIssuer> {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const server = createServer((_, response) => response.end(keys));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const iss = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    settings: `[oidc]\nissuer = "${iss}"\naudience = "hub"\njwks_uri = "${iss}/keys"\nscopes_claim = "scope"\n`,
    sign: (claims) =>
      new SignJWT({ iss, aud: "hub", ...claims })
        .setProtectedHeader({ alg: "ES256" })
        .setExpirationTime("1d")
        .sign(privateKey),
    close: () => void server.close(),
  };
}
