import { createRemoteJWKSet, errors } from "jose";
import type { OidcSettings } from "../../core/access/oidc.js";
import { causeOf, type Finding, fault, ok, warning } from "./finding.js";
import { isLocal } from "./transport.js";

async function checkKeys({ jwks_uri, algorithms }: OidcSettings): Promise<Finding> {
  const keyFor = createRemoteJWKSet(new URL(jwks_uri));
  const usable: string[] = [];
  for (const alg of algorithms) {
    try {
      await keyFor({ alg });
      usable.push(alg);
    } catch (error) {
      if (error instanceof errors.JWKSMultipleMatchingKeys) usable.push(alg);
      else if (!(error instanceof errors.JWKSNoMatchingKey)) {
        return fault(
          `Its keys cannot be fetched. ${causeOf(error)}`,
          "Set [oidc] jwks_uri to the one in the issuer's /.well-known/openid-configuration, and check the network.",
        );
      }
    }
  }
  if (usable.length > 0) return ok(`It has keys for ${usable.join(", ")}.`);
  return fault(`It has no key for ${algorithms.join(", ")}.`, "Put the one that it signs with in [oidc] algorithms.");
}

export function issuerWarnings(settings: OidcSettings): Finding[] {
  const { protocol, hostname } = new URL(settings.jwks_uri);
  const inClear = warning(
    "Its keys are fetched without TLS, so whoever is on the way can forge tokens.",
    "Use https in [oidc] jwks_uri.",
  );
  return protocol === "http:" && !isLocal(hostname) ? [inClear] : [];
}

export async function checkIssuer(settings: OidcSettings): Promise<Finding[]> {
  return [await checkKeys(settings), ...issuerWarnings(settings)];
}
