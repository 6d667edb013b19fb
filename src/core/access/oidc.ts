import { z } from "zod";

/** Public-key algorithms only: a shared secret would let whoever can check a token forge one. */
const ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"] as const;
const namespace = z.string().toLowerCase().regex(/^\S+$/, "must be a name without spaces");

export const oidcSchema = z
  .strictObject({
    issuer: z.string().min(1),
    audience: z.string().min(1),
    jwks_uri: z.url({ protocol: /^https?$/ }),
    algorithms: z.array(z.enum(ALGORITHMS)).min(1).default(["RS256", "ES256"]),
    subject_claim: z.string().min(1).default("sub"),
    scopes_claim: z.string().min(1).optional(),
    clearance_claim: z.string().min(1).default("identity_clearance"),
    realms_claim: z.string().min(1).optional(),
    internal_value: z.string().min(1).default("internal"),
    service: namespace.default("keycloak"),
    provider: namespace.default("oidc"),
    mcp_scope: z.string().min(1).optional(),
    console_client_id: z.string().min(1).optional(),
    console_scope: z.string().min(1).default("openid profile"),
  })
  .refine(({ issuer, console_client_id }) => !console_client_id || /^https?:\/\/[\w.:[\]-]+(\/|$)/.test(issuer), {
    path: ["issuer"],
    message: "must be a URL for the console to sign in there",
  });

export type OidcSettings = z.output<typeof oidcSchema>;
