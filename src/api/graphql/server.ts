import { ApolloServer, type ApolloServerPlugin, HeaderMap } from "@apollo/server";
import { unwrapResolverError } from "@apollo/server/errors";
import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginLandingPageDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from "@apollo/server/plugin/disabled";
import { ApolloServerPluginInlineTrace } from "@apollo/server/plugin/inlineTrace";
import type { GraphQLSchema } from "graphql";
import { describeFault, type Log } from "../../kernel/log.js";
import { measureAnswers } from "./answer-size.js";
import type { CompiledRun } from "./compiled.js";
import type { Context } from "./context.js";
import type { Variables } from "./cost.js";
import { formatError, INTERNAL_ERROR } from "./errors.js";
import { KnownQueries, type KnownQuery } from "./known-queries.js";

export const TRACE_HEADER = "apollo-federation-include-trace";

export interface GraphQLRequest {
  readonly method: string;
  readonly accept: string | undefined;
  readonly contentType: string | undefined;
  /** The value of `TRACE_HEADER`, with which a gateway asks for a federated trace. */
  readonly trace?: string | undefined;
  readonly search: string;
  /** The parsed body of a POST. */
  readonly body: unknown;
  /** The query, once it has passed the limits. */
  readonly known: KnownQuery | null;
}

export interface GraphQLAnswer {
  readonly status: number;
  readonly type: string;
  readonly allow?: string | undefined;
  readonly text: string;
}

function isObject(value: unknown): value is Variables {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The last look at an answer before Apollo Server writes it out. Unlike `formatError`, it knows the request. */
function beforeSending(log: Log): ApolloServerPlugin<Context> {
  return {
    requestDidStart: async () => ({
      async willSendResponse({ contextValue: context, response: { body }, errors }): Promise<void> {
        const { requestId, size } = context;
        if (body.kind !== "single") return;
        body.singleResult.errors?.forEach(({ extensions, path }, at) => {
          if (extensions?.code !== INTERNAL_ERROR.code) return;
          log.error({ requestId, fault: describeFault(unwrapResolverError(errors?.[at])), path }, "a field failed");
        });
        body.singleResult = context.reportWithheld(body.singleResult);
        await size.check(body.singleResult);
      },
    }),
  };
}

export class GraphQLServer {
  readonly queries: KnownQueries;
  private readonly apollo: ApolloServer<Context>;

  constructor(
    schema: GraphQLSchema,
    log: Log,
    private readonly countError: (code: string) => void,
    private readonly plugins: readonly ApolloServerPlugin[] = [],
  ) {
    measureAnswers(schema);
    this.queries = new KnownQueries(schema);
    this.apollo = new ApolloServer<Context>({
      schema,
      logger: log,
      introspection: true,
      // Each error would scan the query for its line, and a long query can have thousands of errors.
      parseOptions: { noLocation: true },
      // Each of these errors first quotes the whole variable, which may be as long as the request.
      executionOptions: { maxCoercionErrors: 10 },
      includeStacktraceInErrorResponses: false,
      persistedQueries: false,
      stopOnTerminationSignals: false,
      // Credentials come in a header, never a cookie, so a forged cross-site request has none.
      csrfPrevention: false,
      formatError: (formatted, error) => {
        const answer = formatError(formatted, error);
        countError(String(answer.extensions?.code));
        return answer;
      },
      plugins: [
        beforeSending(log),
        ...plugins,
        ApolloServerPluginCacheControlDisabled(),
        ApolloServerPluginInlineTrace(),
        ApolloServerPluginLandingPageDisabled(),
        ApolloServerPluginSchemaReportingDisabled(),
        ApolloServerPluginUsageReportingDisabled(),
      ],
    });
  }

  start(): Promise<void> {
    return this.apollo.start();
  }

  stop(): Promise<void> {
    return this.apollo.stop();
  }

  async answer(request: GraphQLRequest, newContext: () => Context): Promise<GraphQLAnswer> {
    const { known, body, accept } = request;
    const { variables, extensions, operationName = null } = isObject(body) ? body : ({} as Variables);
    const given = variables ?? {};
    if (
      !known ||
      request.trace ||
      !isObject(body) ||
      !isObject(given) ||
      !isObject(extensions ?? {}) ||
      Object(extensions).persistedQuery
    ) {
      return this.askApollo(request, newContext());
    }

    const { compiled } = known;
    if (compiled && compiled.operationName === operationName) {
      const type = compiled.types.get(accept);
      const result = type === undefined ? null : await this.askCompiled(compiled.run, newContext(), given);
      for (const error of result?.errors ?? []) this.countError(String(error.extensions?.code));
      if (result && type) return { status: 200, type, text: `${JSON.stringify(result)}\n` };
    }
    const context = newContext();
    const answer = await this.askApollo(request, context);
    if (answer.status === 200 && context.isSignedIn && this.plugins.length === 0) {
      this.queries.noteAnswered(known, operationName as string | null, accept, answer.type);
    }
    return answer;
  }

  private askCompiled(run: CompiledRun, context: Context, variables: Variables): ReturnType<CompiledRun> {
    return context.size.watch(async () => {
      const result = await run(context, variables);
      return context.size.check(result) ?? result;
    });
  }

  private async askApollo(request: GraphQLRequest, context: Context): Promise<GraphQLAnswer> {
    const { method, accept, contentType, search, body } = request;
    const headers = new HeaderMap();
    if (accept !== undefined) headers.set("accept", accept);
    if (contentType !== undefined) headers.set("content-type", contentType);
    if (request.trace && context.isSignedIn) headers.set(TRACE_HEADER, request.trace);
    const answer = await context.size.watch(() =>
      this.apollo.executeHTTPGraphQLRequest({
        httpGraphQLRequest: { method, headers, search, body },
        context: async () => context,
      }),
    );
    if (answer.body.kind !== "complete") throw new Error("graphql 16 has no incremental delivery.");
    const type = answer.headers.get("content-type") ?? "application/json";
    return { status: answer.status ?? 200, type, allow: answer.headers.get("allow"), text: answer.body.string };
  }
}
