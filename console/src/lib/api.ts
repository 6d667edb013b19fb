// Every request to the hub.
import { keepPreviousData, QueryClient, type UseQueryResult, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type { TypedDocumentString } from "../generated/graphql";
import { type Credential, currentCredential, setCredential } from "./credential";
import { renew } from "./oidc";
import { placeInHistory, rememberPlace } from "./place";

/** An error of the hub's, by its code, or `UNREACHABLE`. */
export class Fault extends Error {
  constructor(
    readonly code: string,
    message = "",
    readonly field?: readonly string[] | null,
    readonly personIds: readonly string[] = [],
  ) {
    super(message);
  }
}

export const cache = new QueryClient({
  // What is on the screen changes only when the clerk acts, so that an edit is checked against what they saw.
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false, networkMode: "always", gcTime: 0 },
  },
});

/** Runs a request with the credential. One that has expired is renewed, or else the clerk is asked to sign in again. */
export async function signed<Result>(request: (credential: Credential) => Promise<Result>): Promise<Result> {
  let credential = currentCredential();
  for (let isFirst = true; credential; isFirst = false) {
    try {
      return await request(credential);
    } catch (error) {
      if (!(error instanceof Fault && error.code === "UNAUTHENTICATED")) throw error;
      credential = isFirst ? await renew(credential) : null;
      setCredential(credential, credential === null);
    }
  }
  throw new Fault("UNAUTHENTICATED");
}

export async function askWith<Result, Variables>(
  { secret }: Credential,
  document: TypedDocumentString<Result, Variables>,
  variables: Variables,
  signal?: AbortSignal,
): Promise<Result> {
  const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
  const body = JSON.stringify({ query: document, variables });
  const { data, errors } = await fetch("/graphql", { method: "POST", headers, body, signal })
    .then((response) => response.json())
    .catch(() => Promise.reject(new Fault("UNREACHABLE")));
  // Beside the data, an error with no path only says that fields were withheld from identity:names.
  const error = errors?.find(({ path }: { path?: unknown }) => path || !data);
  if (error) throw new Fault(error.extensions?.code, error.message);
  return data;
}

export function ask<Result, Variables>(
  document: TypedDocumentString<Result, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
): Promise<Result> {
  return signed((credential) => askWith(credential, document, variables, signal));
}

interface Payload {
  readonly userErrors: readonly Pick<Fault, "code" | "message" | "field" | "personIds">[];
}

/** Runs a mutation whose one field is named `result`, throws its refusal, and reads again what is on the screen. */
export async function change<Result extends Payload, Input>(
  document: TypedDocumentString<{ result: Result }, { input: Input }>,
  input: NoInfer<Input>,
): Promise<Result> {
  const { result } = await ask(document, { input });
  const [refusal] = result.userErrors;
  if (!refusal || refusal.code === "VERSION_CONFLICT") await cache.invalidateQueries();
  if (refusal) throw new Fault(refusal.code, refusal.message, refusal.field, refusal.personIds);
  return result;
}

interface Options {
  readonly enabled?: boolean;
  /** Shows the last answer until the next comes, as a search does while one types. */
  readonly keep?: boolean;
}

export function useData<Result, Variables>(
  document: TypedDocumentString<Result, Variables>,
  variables: NoInfer<Variables>,
  { enabled, keep }: Options = {},
): UseQueryResult<Result> {
  return useQuery({
    queryKey: [String(document), variables],
    queryFn: ({ signal }) => ask(document, variables, signal),
    placeholderData: keep ? keepPreviousData : undefined,
    enabled,
  });
}

export interface Page<Node> {
  readonly nodes: readonly Node[];
  readonly pageInfo: { readonly more: boolean; readonly cursor?: string | null };
}

export interface Pages<Node> extends Pick<UseQueryResult, "error" | "refetch" | "isFetching"> {
  readonly data: readonly Node[] | undefined;
  /** Loads another page, if there is one. */
  readonly more: (() => void) | null;
}

/** A connection, a page at a time. The document takes `$cursor`. */
export function usePages<Result, Variables, Node>(
  document: TypedDocumentString<Result, Variables>,
  variables: NoInfer<Variables>,
  pageOf: (result: Result) => Page<Node> | null | undefined,
  { enabled, keep }: Options = {},
): Pages<Node> {
  const { data, error, refetch, isFetching, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: [String(document), variables],
    queryFn: async ({ pageParam: cursor, signal }) =>
      pageOf(await ask(document, { ...variables, cursor }, signal)) ?? null,
    initialPageParam: null as string | null | undefined,
    getNextPageParam: (page) => (page?.pageInfo.more ? page.pageInfo.cursor : null),
    placeholderData: keep ? keepPreviousData : undefined,
    enabled,
  });
  const [name, loaded] = [`${document} ${JSON.stringify(variables)}`, data?.pages.length ?? 0];
  const isRestoring = hasNextPage && !error && loaded < placeInHistory(name);
  useEffect(() => {
    if (isRestoring && !isFetching) void fetchNextPage();
  });
  function more(): void {
    rememberPlace(name, loaded + 1);
    void fetchNextPage();
  }
  const nodes = data?.pages.flatMap((page) => page?.nodes ?? []);
  return { data: nodes, error, refetch, isFetching, more: hasNextPage ? more : null };
}
