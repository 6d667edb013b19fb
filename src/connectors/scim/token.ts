// The bearer token for a target: a fixed one, or one from OAuth's client credentials grant.
import { z } from "zod";
import { TargetUnusable } from "../../core/ports/scim.js";
import { callOut, isSuccess, jsonOf } from "../../kernel/outbound.js";
import type { ScimTargetSettings } from "./settings.js";

const granted = z.object({ access_token: z.string().regex(/^[!-~]+$/) });

/** Asked for with `isStale` once the target has refused the last one. Only a new token is worth another try. */
export type Tokens = (signal: AbortSignal, isStale?: boolean) => Promise<string>;

export function tokensFor(
  { service, oauth, token_env: variable }: ScimTargetSettings,
  secret: string,
  timeoutMs: number,
): Tokens {
  let token: string | undefined;
  return async (stop, isStale = false) => {
    if (!oauth) return secret;
    if (token && !isStale) return token;
    const { token_url, ...client } = oauth;
    const body = new URLSearchParams({ grant_type: "client_credentials", ...client, client_secret: secret });
    const reply = await callOut(token_url, { method: "POST", body }, { timeoutMs, maxBytes: 2 ** 20, stop });
    token = isSuccess(reply) ? granted.safeParse(jsonOf(reply.text)).data?.access_token : undefined;
    if (token) return token;
    const cause = reply.silence ?? `HTTP ${reply.status}`;
    throw new TargetUnusable(`${service} gives no token (${cause}). Check its oauth settings, and ${variable}.`);
  };
}
