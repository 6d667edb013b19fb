import { z } from "zod";
import type { Hub } from "../../core/hub.js";
import type { Environment } from "../../kernel/settings.js";

const endpointSchema = z.strictObject({
  name: z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be up to 64 small letters, digits, dashes or underscores"),
  url: z.url({ protocol: /^https?$/ }).regex(/^https?:\/\/[^/@]+(\/|$)/i, "must have no user or password"),
  secret_env: z.string().regex(/^(?!whsec_)[A-Za-z_]\w*$/, "must be the name of a variable, not the secret itself"),
  /** By header, the variable that holds its value. */
  headers_env: z
    .record(
      z.string().regex(/^(?!webhook-|content-|host$)[\w-]+$/i),
      z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"),
    )
    .optional(),
  key: z
    .string()
    .min(1)
    .regex(/^(?!ihk_)/, "must be the name of a key, not its secret"),
  types: z.array(z.string()).min(1, "must name a type, or be left out for all").optional(),
  timeout_seconds: z.number().min(0.1).max(60).default(15),
});

/** The tables `[[webhooks]]`. */
export const webhooksSchema = z
  .array(endpointSchema)
  .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "two have the same name")
  .default([]);

export type Endpoint = z.output<typeof endpointSchema>;

/** The hub with the settings that the core does not know of. */
export interface WebhookHub extends Hub {
  readonly settings: Hub["settings"] & { readonly webhooks?: readonly Endpoint[]; readonly env?: Environment };
}
