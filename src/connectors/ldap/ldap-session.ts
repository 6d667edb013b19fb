import { connect, isIP, type Socket } from "node:net";
import { type ConnectionOptions, connect as connectSecurely } from "node:tls";
import {
  Client,
  type Entry,
  type Filter,
  InvalidDNSyntaxError,
  type MessageParser,
  NoSuchObjectError,
  PagedResultsControl,
  ResultCodeError,
  type SearchResponse,
} from "ldapts";
import { ProviderError } from "../../core/ports/provider.js";
import type { LdapOptions } from "./ldap-options.js";

/** Every entry under the base that matches, or an error. With a `dn`, that entry alone is searched. */
export type Search = (filter: Filter, attributes: string[], dn?: string) => Promise<Entry[]>;

/** timeLimitExceeded, busy, unavailable and other. */
const PASSING = [3, 51, 52, 80];
const LIMITED = "cut the answer short; raise its size limit for bind_dn, or lower page_size";
const NEEDS_TLS = "demands TLS; set start_tls or use ldaps://";
const CAUSES: Record<number, string> = {
  1: "refused the search; set bind_dn",
  4: LIMITED,
  8: NEEDS_TLS,
  10: "refers base_dn to another server; put that one in url",
  11: LIMITED,
  13: NEEDS_TLS,
  32: "has no base_dn, or hides it from bind_dn",
  34: "takes base_dn or bind_dn for no DN",
  48: "refuses anonymous access; set bind_dn",
  49: "refused bind_dn or its password",
  50: "does not let bind_dn search base_dn",
};

/** The server's own words are left out: they may quote an entry. */
function translated(error: unknown): ProviderError {
  if (error instanceof ProviderError) return error;
  if (error instanceof ResultCodeError) {
    const cause = CAUSES[error.code] ?? "refused the request";
    const code = PASSING.includes(error.code) ? "Unreachable" : "Malformed";
    return new ProviderError(code, `The LDAP server ${cause} (result ${error.code}).`);
  }
  const { code = "connection lost" } = error as NodeJS.ErrnoException;
  return /CERT|SIGNATURE/.test(code)
    ? new ProviderError("Malformed", `The LDAP server's certificate is not trusted (${code}); check url and ca_file.`)
    : new ProviderError("Unreachable", `The LDAP server cannot be reached (${code}).`);
}

/**
 * Runs `work` on a connection of its own. A server keeps one paged search for each connection, so lookups cannot
 * share one with a listing; and a restarted server needs no recovery.
 */
export async function withSession<Result>(
  options: LdapOptions,
  signal: AbortSignal | undefined,
  work: (search: Search) => Promise<Result>,
): Promise<Result> {
  const { url, ca } = options;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const tls: ConnectionOptions = { host, ca, servername: isIP(host) ? undefined : host };
  let socket: Socket | undefined;
  const open = (port: number): Socket => {
    // ldapts would reconnect by itself, without StartTLS or the bind, and an anonymous search finds nobody.
    if (socket) throw new Error("The connection was lost.");
    socket = url.protocol === "ldaps:" ? connectSecurely({ ...tls, port }) : connect({ host, port });
    return socket.setNoDelay();
  };
  const client = new Client({
    url: url.href,
    createConnection: open as typeof connect,
    ...(url.protocol === "ldaps:" && { createSecureConnection: open as typeof connectSecurely }),
  });

  // ldapts stops at an empty page even if the server has more, and only its private parser can tell.
  let more = false;
  (client as unknown as { messageParser: MessageParser }).messageParser.on("message", (message) => {
    const { controls = [] } = message as SearchResponse;
    more = controls.some((control) => control instanceof PagedResultsControl && Boolean(control.value?.cookie?.length));
  });

  async function step<Value>(start: () => Promise<Value>): Promise<Value> {
    let giveUp = (): void => {};
    const late = new Promise<never>((_, reject) => {
      giveUp = () => reject(new ProviderError("Unreachable", "The LDAP server did not answer in time."));
    });
    const timer = setTimeout(giveUp, options.timeout_seconds * 1000);
    signal?.addEventListener("abort", giveUp);
    try {
      if (!signal?.aborted) return await Promise.race([start(), late]);
      giveUp();
      return await late;
    } catch (error) {
      throw translated(error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
    }
  }

  const search: Search = async (filter, attributes, dn) => {
    const explicitBufferAttributes = ["objectGUID", "objectSid"];
    if (dn !== undefined) {
      const read = (): Promise<Entry[]> =>
        client.search(dn, { scope: "base", filter, attributes, explicitBufferAttributes }).then(
          ({ searchEntries }) => searchEntries,
          (error: unknown) =>
            error instanceof NoSuchObjectError || error instanceof InvalidDNSyntaxError ? [] : Promise.reject(error),
        );
      return step(read);
    }
    // No sizeLimit is given: with one, ldapts takes a truncated answer for a whole one.
    const pages = client.searchPaginated(options.base_dn, {
      filter,
      attributes,
      explicitBufferAttributes,
      timeLimit: Math.ceil(options.timeout_seconds),
      paged: { pageSize: options.page_size },
    });
    const entries: Entry[][] = [];
    for (;;) {
      const page = await step(() => pages.next());
      if (page.done && more) throw new ProviderError("Unreachable", "The LDAP server paused before the last page.");
      if (page.done) return entries.flat();
      entries.push(page.value.searchEntries);
    }
  };

  try {
    const { bind_dn: account, password } = options;
    if (options.start_tls) await step(() => client.startTLS({ ...tls }));
    if (account) await step(() => client.bind(account, password));
    return await work(search);
  } finally {
    // A server that has stopped answering must not hold up the farewell.
    client.unbind().catch(() => {});
    socket?.destroy();
  }
}
