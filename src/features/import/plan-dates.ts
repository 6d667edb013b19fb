// The dated part of an import, once each row has its person: posts, and the rows that wait for a later day.
import type { Acting } from "../../core/hub.js";
import type { Realm } from "../../core/registry/registry.js";
import type { Sql } from "../../db/sql.js";
import { deleteChanges, insertChanges } from "../schedule/index.js";
import { Deferrals, loadWaiting } from "./dated-rows.js";
import { voteOf } from "./leavers.js";
import { PostPlan } from "./plan-posts.js";
import type { Change } from "./report.js";
import type { RowState } from "./row-state.js";
import type { Run } from "./run.js";
import type { Source } from "./saved-sources.js";
import type { StaffRow } from "./staff-list.js";
import type { RunFlags, Survey } from "./survey.js";

export class DatedPlan {
  private constructor(
    private readonly acting: Acting,
    private readonly surveyed: Survey,
    private readonly flags: RunFlags,
    private readonly posts: PostPlan | null,
    private readonly deferrals: Deferrals,
  ) {}

  /** `linkIds` is given where only those rows of the source are imported, and `recordIds` holds whom they may be. */
  static async load(
    acting: Acting,
    sql: Sql,
    source: Source,
    surveyed: Survey,
    flags: RunFlags,
    linkIds?: readonly string[],
    recordIds?: readonly string[],
  ): Promise<DatedPlan> {
    const { clock } = acting.hub;
    const { rows, headers } = surveyed.list;
    const hasPosts = headers.unit !== undefined || headers.unit_code !== undefined;
    const posts = hasPosts ? await PostPlan.load(sql, source, rows, clock.today(), flags, recordIds) : null;
    return new DatedPlan(
      acting,
      surveyed,
      flags,
      posts,
      new Deferrals(source.name, clock, await loadWaiting(sql, source.name, linkIds)),
    );
  }

  /** Gives the changes. A new person has no id in them. */
  decide(run: Run): Change[] {
    const { list, due, missing, retired, filed } = this.surveyed;
    const { complete, effective } = this.flags;
    const { clock } = this.acting.hub;
    const isLater = effective !== undefined && effective > clock.today();
    const byId = new Map([...run.states].map(([row, state]) => [row.id, state]));
    const stateOf = ({ id }: StaffRow): Readonly<RowState> | undefined => byId.get(id) ?? run.earlier.get(id);
    const changes: Change[] = [];
    function note(row: StaffRow, change: Pick<Change, "field" | "from" | "to">): void {
      const personId = run.known.get(row)?.person.canonical.id ?? run.earlier.get(row.id)?.recordId ?? null;
      changes.push({ row: row.row || null, personId, ...change });
    }

    const absent = [...retired.values(), ...(complete ? missing : [])];
    for (const row of [...list.rows, ...absent]) {
      const state = stateOf(row);
      if (!state) continue;
      const hasLeft =
        !row.waits && voteOf(row, run.earlier.get(row.id) ?? { ...state, hasLeft: null }, list).hasLeft === true;
      for (const change of this.posts?.follow(row, state.recordId, hasLeft) ?? []) note(row, change);
      if (!isLater) this.deferrals.followDates(row, state, list.headers.left !== undefined);
    }
    if (isLater) {
      const later = [...due, ...absent].flatMap((row) => {
        const [state, hadLeft] = [stateOf(row), run.earlier.get(row.id)?.hasLeft ?? !run.earlier.has(row.id)];
        const leaves = row.left === true;
        return state
          ? [[filed.get(row) ?? row, state, leaves === hadLeft ? null : leaves ? "inactive" : "active"] as const]
          : [];
      });
      this.deferrals.replaceList(effective, later);
    }
    const listed = new Set(list.rows.map((row) => stateOf(row)?.linkId));
    if (complete && !isLater) this.deferrals.dropJoiners((linkId) => listed.has(linkId));
    for (const { status, linkId, recordId } of this.deferrals.dropped.keys()) {
      if (status === "active" && !listed.has(linkId)) this.posts?.cancelUnstarted(recordId);
    }
    if (isLater) return changes;
    const spell = ({ status, at }: { status?: string | null; at?: string }): string =>
      `${status} from ${clock.localTime(at ?? "").slice(0, 10)}`;
    for (const [change, row] of this.deferrals.dropped)
      if (row) note(row, { field: "scheduled", from: spell(change), to: null });
    for (const change of this.deferrals.added) note(change.of, { field: "scheduled", from: null, to: spell(change) });
    return changes;
  }

  /** For the brake, after `decide`: the people of known rows who will now leave on a later day, or sooner than they would have. */
  comingLeavers({ known, earlier }: Run): string[] {
    return this.deferrals.leavingSooner.flatMap(
      (row) => known.get(row)?.person.canonical.id ?? earlier.get(row.id)?.recordId ?? [],
    );
  }

  async save(sql: Sql, { zone, key: belongsTo }: Realm): Promise<void> {
    const { added, dropped } = this.deferrals;
    await this.posts?.save(sql);
    await deleteChanges(sql, [...dropped.keys()]);
    await insertChanges(
      sql,
      this.acting.caller,
      added.map(({ of: _, ...change }) => ({ ...change, zone, belongsTo })),
    );
  }
}
