// The runs of the saved sources.
import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { instant, type Sql } from "../../db/sql.js";
import { getNamespace } from "../../kernel/identifier.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import type { Counts } from "./report.js";

export interface SourceRun extends Counts {
  readonly id: string;
  readonly source: string;
  readonly at: Instant;
  readonly actor: string;
  readonly fileDigest: string;
}

const RUNS = `select run_id as id, source, ${instant("at")} as at, file_digest as "fileDigest", counted.*,
    coalesce((select subject from identity.token_actor t where t.actor = run.actor), actor) as actor
  from identity.source_run run, jsonb_to_record(counts) counted (created int, updated int, unchanged int, missing int)
  where ($1::text is null or source = $1) and ($2::text is null or source = $2)
    and ($3::uuid is null or (run.at, run_id) < (select at, run_id from identity.source_run where run_id = $3))
  order by run.at desc, run_id desc limit $4`;

/** In the transaction of a write, whose actor is saved: for a token that is an opaque id. */
export async function recordRun(
  sql: Sql,
  source: string,
  run: {
    readonly id: string;
    readonly user: string | undefined;
    readonly fileDigest: string;
    readonly counts: Counts;
    readonly units: object | undefined;
  },
): Promise<void> {
  await sql.query(
    `insert into identity.source_run (run_id, source, actor, file_digest, counts, units, can_be_undone)
     values ($1, $2, identity.writer('actor') || $3, $4, $5, $6, true)`,
    [
      run.id,
      source,
      run.user ? ` (${run.user})` : "",
      run.fileDigest,
      JSON.stringify(run.counts),
      run.units && JSON.stringify(run.units),
    ],
  );
}

/** Oldest first. */
export async function allRuns(sql: Sql, source: string): Promise<SourceRun[]> {
  return (await sql.query<SourceRun>(RUNS, [source, null, null, null])).reverse();
}

/** Newest first. A key with a source sees only the runs of that one. */
export const listRuns = operation(
  "provisioner",
  async (
    { hub, caller }: Acting<Storage>,
    request: PageRequest & { readonly source?: string | null },
  ): Promise<Page<SourceRun>> => {
    const { source, first, after } = request;
    if (after != null && !isUuid(after)) throw badCursor("after");
    const name = source == null ? null : getNamespace(source, ["source"]);
    const runs = await hub.database.sql.query<SourceRun>(RUNS, [
      name,
      caller.source,
      after,
      checkPageSize(first, "first") + 1,
    ]);
    return forwardPage(runs, request, (run) => run.id);
  },
);
