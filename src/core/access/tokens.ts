import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import { AccessDenied, Unavailable } from "../../kernel/errors.js";
import { normalOpaqueId } from "../../kernel/identifier.js";
import { describeFault, type Log } from "../../kernel/log.js";
import { type Caller, isScope } from "./caller.js";
import type { OidcSettings } from "./oidc.js";

/** How far the issuer's clock may be from the hub's. */
const CLOCK_SKEW_SECONDS = 30;

/** What is wrong with the token itself. Any other failure is the issuer's. */
const REJECTIONS = [
  errors.JWTExpired,
  errors.JWTClaimValidationFailed,
  errors.JWTInvalid,
  errors.JWSInvalid,
  errors.JWSSignatureVerificationFailed,
  errors.JOSEAlgNotAllowed,
  errors.JOSENotSupported,
  errors.JWKSNoMatchingKey,
  errors.JWKSMultipleMatchingKeys,
];

const LATEST_INSTANT = Date.parse("9999-12-31T23:59:59Z");

function rejected(cause: string): AccessDenied {
  return new AccessDenied("UNAUTHENTICATED", `The token is not valid (${cause}).`);
}

/** A claim's words. Its name may be a path such as `realm_access.roles`, or itself hold dots. */
function wordsOf(payload: JWTPayload, claim: string): string[] {
  const value = payload[claim] ?? claim.split(".").reduce<unknown>((inner, key) => Object(inner)[key], payload);
  if (typeof value === "string") return value.split(" ");
  return Array.isArray(value) ? value.filter((word) => typeof word === "string") : [];
}

/** Checks the JWTs of the configured issuer. */
export class TokenVerifier {
  private readonly keys: JWTVerifyGetKey;

  constructor(
    private readonly settings: OidcSettings,
    private readonly log: Log,
  ) {
    this.keys = createRemoteJWKSet(new URL(settings.jwks_uri), { timeoutDuration: 2_000, cooldownDuration: 5_000 });
  }

  async verify(token: string): Promise<Caller> {
    const { issuer, subject_claim, scopes_claim, clearance_claim, internal_value, realms_claim } = this.settings;
    const payload = await this.payloadOf(token);
    // Keycloak's ID token may have the same audience as an access token, but is no licence to call.
    if (payload.typ === "ID") throw rejected("it is an ID token; send the access token");
    const subject = payload[subject_claim];
    if (typeof subject !== "string" || normalOpaqueId(subject) !== subject) throw rejected(`claim ${subject_claim}`);
    const realmKeys = realms_claim === undefined ? ["*"] : wordsOf(payload, realms_claim);
    return {
      credentialId: `token\n${issuer}\n${subject}`,
      actor: "token",
      subject,
      scopes: scopes_claim === undefined ? [] : wordsOf(payload, scopes_claim).filter(isScope),
      clearance: wordsOf(payload, clearance_claim).includes(internal_value) ? "internal" : "external",
      realmKeys: realmKeys.includes("*") ? undefined : realmKeys,
      logsReads: true,
      expiresAt: new Date(Math.min(Number(payload.exp) * 1000, LATEST_INSTANT)).toISOString(),
    };
  }

  private async payloadOf(token: string): Promise<JWTPayload> {
    const { issuer, audience, algorithms } = this.settings;
    const checks = { issuer, audience, algorithms, requiredClaims: ["exp"], clockTolerance: CLOCK_SKEW_SECONDS };
    try {
      return (await jwtVerify(token, this.keys, checks)).payload;
    } catch (error) {
      if (REJECTIONS.some((kind) => error instanceof kind)) {
        const { claim, code } = error as errors.JWTClaimValidationFailed;
        throw rejected(claim ? `claim ${claim}` : code);
      }
      this.log.warn({ fault: describeFault(error) }, "the issuer's keys cannot be fetched");
      throw new Unavailable(
        "ISSUER_UNAVAILABLE",
        "The token cannot be checked, because its issuer's keys cannot be fetched.",
      );
    }
  }
}
