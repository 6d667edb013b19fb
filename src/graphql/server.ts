import { ApolloServer } from "@apollo/server";
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginInlineTraceDisabled,
  ApolloServerPluginLandingPageDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from "@apollo/server/plugin/disabled";
import { type DocumentNode, GraphQLError, parse } from "graphql";
import { LRUCache } from "lru-cache";
import { Refusal } from "../errors.js";
import { limits } from "../limits.js";
import type { Log } from "../log.js";
import type { Context } from "./context.js";
import { checkCost, type Variables } from "./cost.js";
import { formatError } from "./errors.js";
import { buildSchema } from "./schema.js";

export interface GraphQLServer {
  readonly apollo: ApolloServer<Context>;
  /** Throws a refusal if the query is past a limit. */
  checkLimits(query: string, variables: Variables): void;
}

/** Null for a syntax error, which Apollo Server reports. */
function parseWithinLimits(query: string): DocumentNode | null {
  try {
    return parse(query, { noLocation: true });
  } catch (error) {
    if (error instanceof GraphQLError) return null;
    // The parser recurses, and has run out of stack.
    throw new Refusal("LIMIT_EXCEEDED", `Query depth is limited to ${limits.queryDepth}.`);
  }
}

export async function startGraphQL(log: Log): Promise<GraphQLServer> {
  const schema = buildSchema();
  const apollo = new ApolloServer<Context>({
    schema,
    logger: log,
    introspection: true,
    // Each error would scan the query for its line, and a long query can have thousands of errors.
    parseOptions: { noLocation: true },
    includeStacktraceInErrorResponses: false,
    persistedQueries: false,
    stopOnTerminationSignals: false,
    // Credentials come in a header, never a cookie, so a forged cross-site request has none.
    csrfPrevention: false,
    formatError: (formatted, error) => formatError(log, formatted, error),
    plugins: [
      ApolloServerPluginCacheControlDisabled(),
      ApolloServerPluginInlineTraceDisabled(),
      ApolloServerPluginLandingPageDisabled(),
      ApolloServerPluginSchemaReportingDisabled(),
      ApolloServerPluginUsageReportingDisabled(),
    ],
  });
  await apollo.start();

  /** A query's document while its cost depends on variables, and `true` once it is known to pass with any. */
  const checked = new LRUCache<string, DocumentNode | true>({
    maxSize: 2 * limits.requestBytes,
    sizeCalculation: (_, query) => query.length + 100,
  });
  return {
    apollo,
    checkLimits(query: string, variables: Variables): void {
      const document = checked.get(query) ?? parseWithinLimits(query);
      if (document === true || document === null) return;
      checked.set(query, checkCost(schema, document, variables) || document);
    },
  };
}
