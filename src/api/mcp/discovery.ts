// RFC 9728: tells an MCP client which issuer to sign in with.
import type { FastifyRequest } from "fastify";
import type { OidcSettings } from "../../core/access/oidc.js";
import { HttpError } from "../http/respond.js";

export const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** The hub's address as the caller knows it. No answer may be cached, so a false `Host` misleads only its sender. */
export function addressOf({ host }: FastifyRequest, publicUrl: string | null): string {
  if (publicUrl !== null) return publicUrl;
  if (/^[\w.:[\]-]+$/.test(host)) return `http://${host}`;
  throw new HttpError(400, "BAD_REQUEST", "The header Host is not valid.");
}

export function resourceMetadata(
  resource: string,
  { issuer, scopes_claim, mcp_scope }: OidcSettings,
): Record<string, unknown> {
  return {
    resource,
    resource_name: "Identity Hub",
    authorization_servers: [issuer],
    bearer_methods_supported: ["header"],
    // A client asks for these. Where rights come from roles, the issuer has no such scope and would refuse.
    scopes_supported: mcp_scope?.split(/\s+/) ?? (scopes_claim === "scope" ? ["identity:read"] : undefined),
  };
}
