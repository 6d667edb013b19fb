// Rows that come without a file: a few of a SCIM client's, or the directory's leavers. Nobody leaves by not being among them.
import type { Acting } from "../../core/hub.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { type Command, write } from "../../core/write/engine.js";
import type { Sql } from "../../db/sql.js";
import { Refusal, SetupError } from "../../kernel/errors.js";
import { lockStatements, type Settler } from "../statements/index.js";
import { commandFor, type Planned } from "./plan.js";
import { Rejected } from "./report.js";
import type { Source } from "./saved-sources.js";
import type { StaffRow } from "./staff-list.js";
import { absentRow, Survey } from "./survey.js";

export interface SettledLeavers {
  readonly deactivated: number;
  readonly reactivated: number;
  readonly warnings: readonly string[];
}

const LINKS = `select key.id, l.link_id as "linkId", l.principal_id as "recordId"
  from unnest($2::text[]) key (id), ${rowsOf(EVERYTHING, "claim", "claim", "digest = identity.claim_digest('link', $1, key.id)")},
    ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.principal_id = claim.principal_id")}
  where l.provider = $1 and l.external_id = key.id and l.verified and l.ended_at is null`;

/** The caller holds the statements' lock. A row whose id has been unlinked is nobody's, and is left out. */
export async function planSomeRows(
  acting: Acting,
  sql: Sql,
  source: Source,
  given: readonly StaffRow[],
): Promise<Command<Planned, Settler>> {
  const own = await sql.query<Record<"id" | "linkId" | "recordId", string>>(LINKS, [
    source.name,
    given.map(({ id }) => id),
  ]);
  const rows = given.filter((row) => row.takesRecordId || own.some(({ id }) => id === row.id));
  const list = { rows, headers: { left: "left" }, warnings: [] };
  // The brake is for a whole list.
  const survey = await Survey.of(
    sql,
    list,
    source,
    { force: true },
    acting.hub.clock.today(),
    own.map(({ linkId }) => linkId),
  );
  const command = commandFor(acting, sql, survey);
  return {
    ...command,
    concerns: { ...command.concerns, ids: own.map((link) => link.recordId) },
    decide(draft, settler) {
      // The planner would make a new person of a row that has just lost its own.
      if (own.some(({ id, linkId }) => draft.linkHolder({ channel: source.name, externalId: id })?.link.id !== linkId))
        throw new Refusal("STATUS_CONFLICT", "The person was erased or unlinked just now. Try again.");
      return command.decide(draft, settler);
    },
  };
}

/** `hasLeft` covers the ids of the provider `name` that are linked. Those who have never left state nothing. */
export async function settleLeavers(
  acting: Acting,
  name: string,
  hasLeft: ReadonlyMap<string, boolean>,
  force: boolean,
): Promise<SettledLeavers> {
  const rows = [...hasLeft].map(([id, left]) => (left ? absentRow(id) : { row: 0, id }));
  const { changes, report } = await write(acting, async (sql) => {
    await lockStatements(sql);
    return commandFor(
      acting,
      sql,
      await Survey.of(sql, { rows, headers: {}, warnings: [] }, { name }, { force }, acting.hub.clock.today()),
    );
  }).catch((error: unknown) => {
    throw error instanceof Rejected ? new SetupError(`Nobody was deactivated. ${error.message}`) : error;
  });
  const count = (status: string): number =>
    changes.filter(({ field, to }) => field === "status" && to === status).length;
  return {
    deactivated: count("inactive"),
    reactivated: count("active"),
    warnings: report.warnings.map(({ message }) => message),
  };
}
