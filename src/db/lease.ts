// Work that one process does at a time. A lease is a row with an end, which its holder keeps putting off. A lock would
// need a session or an open transaction, which neither a pooler nor the embedded database can spare.
import { randomUUID } from "node:crypto";
import type { Sql, Statement } from "./sql.js";

/** How long the work of a process that died stays undone. */
const TERM_MS = 5_000;

const END = "clock_timestamp() + $3 * interval '1 millisecond'";
const TAKE: Statement = {
  name: "take-lease",
  text: `insert into identity.lease as held values ($1, $2, ${END})
    on conflict (name) do update set holder = $2, until = excluded.until where held.until <= clock_timestamp() returning name`,
};
const RENEW: Statement = {
  name: "renew-lease",
  text: `update identity.lease set until = ${END} where name = $1 and holder = $2 returning name`,
};
const RELEASE: Statement = {
  name: "release-lease",
  text: "delete from identity.lease where name = $1 and holder = $2",
};

/**
 * Runs `work` unless another process is running work of this name, and says whether it did.
 * `work` must stop when its signal fires: on `stop`, or shortly before a lease that could not be renewed runs out.
 */
export async function withLease(
  sql: Sql,
  name: string,
  work: (signal: AbortSignal) => Promise<unknown>,
  { stop, termMs = TERM_MS }: { readonly stop?: AbortSignal | undefined; readonly termMs?: number } = {},
): Promise<boolean> {
  const holder = randomUUID();
  const lost = new AbortController();
  const abort = (): void => lost.abort();
  let expiry: NodeJS.Timeout | undefined;
  async function hold(statement: Statement): Promise<boolean> {
    // Counted from before the statement, so that it ends here before it ends in the database.
    const safeUntil = performance.now() + 0.8 * termMs;
    const isHeld = (await sql.query(statement, [name, holder, termMs])).length > 0;
    const remaining = isHeld ? safeUntil - performance.now() : 0;
    clearTimeout(expiry);
    if (remaining > 0) expiry = setTimeout(abort, remaining);
    else abort();
    return isHeld;
  }

  if (!(await hold(TAKE))) return false;
  // A renewal that fails is tried again, until the expiry ends the work.
  let renewal: Promise<unknown> | null = null;
  const renewing = setInterval(() => {
    renewal ??= hold(RENEW)
      .catch(() => {})
      .then(() => (renewal = null));
  }, termMs / 5);
  stop?.addEventListener("abort", abort);
  try {
    if (stop?.aborted) abort();
    await work(lost.signal);
    return true;
  } finally {
    stop?.removeEventListener("abort", abort);
    clearInterval(renewing);
    await renewal;
    clearTimeout(expiry);
    // A lease that cannot be released runs out.
    await sql.query(RELEASE, [name, holder]).catch(() => {});
  }
}
