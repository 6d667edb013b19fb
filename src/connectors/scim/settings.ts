import { z } from "zod";
import { normalNamespace } from "../../kernel/identifier.js";

const name = z
  .string()
  .refine((text) => normalNamespace(text) === text, "must be a name in lower case, without spaces");

const address = z
  .url({ protocol: /^https?$/, error: "must start with https://" })
  .regex(/^[^?#@]*$/, "must have no query, fragment or user");

const target = z.strictObject({
  service: name.refine((service) => service !== "keycloak", "keycloak is kept for `identity-hub keycloak sync`"),
  url: address,
  token_env: z.string().regex(/^[A-Z_][A-Z0-9_]*$/i, "must be the name of a variable, not the token"),
  user_name: name.optional(),
  /** With it, the variable holds the client's secret, and tokens come from the client credentials grant. */
  oauth: z
    .strictObject({ token_url: address, client_id: z.string().min(1), scope: z.string().min(1).optional() })
    .optional(),
  new_user: z.record(z.string(), z.unknown()).optional(),
});

export const scimTargetsSchema = z
  .array(target)
  .refine((all) => new Set(all.map(({ service }) => service)).size === all.length, "two targets have one service")
  .default([]);

export type ScimTargetSettings = z.output<typeof target>;
