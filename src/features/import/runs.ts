// The runs of the saved sources.
import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { instant, type Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { getNamespace } from "../../kernel/identifier.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { UNDOABLE_RUNS } from "../statements/index.js";
import type { Counts } from "./report.js";

export interface SourceRun extends Counts {
  readonly id: string;
  readonly source: string;
  readonly at: Instant;
  readonly actor: string;
  readonly fileDigest: string;
  readonly fileName: string | null;
  readonly effective: Day | null;
  readonly undoable: boolean;
}

/** SQL for the one run of a source that can be undone now. */
export const undoableRunOf = (source: string): string => `select run_id from (
    select * from identity.source_run where source = ${source} order by at desc limit ${UNDOABLE_RUNS}) latest
  where can_be_undone order by at desc limit 1`;

const RUNS = `select run_id as id, source, ${instant("at")} as at, file_digest as "fileDigest", counted.*,
    file_name as "fileName", effective::text, run_id is not distinct from (${undoableRunOf("run.source")}) as undoable,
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
    readonly fileName: string | undefined;
    readonly effective: Day | undefined;
    readonly counts: Counts;
    readonly units: object | undefined;
  },
): Promise<void> {
  await sql.query(
    `insert into identity.source_run (run_id, source, actor, file_digest, counts, units, file_name, effective, can_be_undone)
     values ($1, $2, identity.writer('actor') || $3, $4, $5, $6, left($7, 255), $8, true)`,
    [
      run.id,
      source,
      run.user ? ` (${run.user})` : "",
      run.fileDigest,
      JSON.stringify(run.counts),
      run.units && JSON.stringify(run.units),
      run.fileName,
      run.effective,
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
