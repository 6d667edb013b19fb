import { unwrapResolverError } from "@apollo/server/errors";
import type { GraphQLFormattedError } from "graphql";
import { HubError } from "../errors.js";
import { describeFault, type Log } from "../log.js";

export const INTERNAL_ERROR = { code: "INTERNAL_SERVER_ERROR", message: "The hub failed. Its log has more." } as const;

/** Gives every error a code, and lets no message out that could quote SQL, a name or an identifier. */
export function formatError(log: Log, formatted: GraphQLFormattedError, error: unknown): GraphQLFormattedError {
  const { locations, path } = formatted;
  const cause = unwrapResolverError(error);
  if (cause instanceof HubError) return { message: cause.message, locations, path, extensions: { code: cause.code } };

  const code = formatted.extensions?.code ?? INTERNAL_ERROR.code;
  if (code !== INTERNAL_ERROR.code) {
    const message = formatted.message.replace(/ got invalid value .*?((?: at "[^"]*")?; [A-Z])/s, " got an invalid value$1");
    return { message, locations, path, extensions: { code } };
  }
  log.error({ fault: describeFault(cause), path }, "a field failed");
  return { message: INTERNAL_ERROR.message, locations, path, extensions: { code } };
}
