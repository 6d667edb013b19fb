// SCIM has no place for a warning, so what could not be used of a user or a group is kept with it, by its code.
import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Sql } from "../../db/sql.js";
import type { Kind } from "./store.js";

const MEANINGS: Readonly<Record<string, string>> = {
  HOME_EMAIL: "It has only a home address, which is not linked.",
  TITLE_WITHOUT_UNIT: "It has a title and no department, so it holds no post.",
  UNKNOWN_MANAGER: "Its manager is no user of this source. Send the user again once they are.",
  UNKNOWN_MEMBER: "A member is no user of this source, and was passed over. Groups do not nest.",
  SHARED_EMAIL: "Another user has its address, so it is not linked.",
  SHARED_EMAIL_KEPT: "Another user has its address too.",
  EMAIL_HELD: "Someone else holds its address, so it is unverified here.",
  EMAIL_CLAIMED: "An external caller gave its address to someone else, so it is unverified here.",
  EMAIL_TAKEN_OVER: "Its address has passed to it from someone inactive.",
  EMAIL_NOT_ENDED: "Its earlier address is still linked.",
  LOGIN_TAKEN: "Someone else has its userName as their account.",
};
const OF_STATUS = "The person's status or name is not as it says. See `identity-hub show`.";

export async function saveNotes(
  sql: Sql,
  kind: Kind,
  source: string,
  id: string,
  codes: readonly string[],
): Promise<void> {
  await sql.query(`update identity.scim_${kind} set notes = $3 where id = $1 and source = $2 and notes <> $3`, [
    id,
    source,
    [...new Set(codes)],
  ]);
}

/** As of the last write of each user and group. */
export const listNotes = operation("operator", async ({ hub }: Acting<Storage>, source: string) => {
  const of = (kind: Kind): string =>
    `select '${kind}' as kind, id, unnest(notes) as code from identity.scim_${kind} where source = $1 and notes <> '{}' and document is not null`;
  const notes = await hub.database.sql.query<Record<"kind" | "id" | "code", string>>(
    `${of("user")} union all ${of("group")} order by 1, 2, 3`,
    [source],
  );
  return notes.map((note) => ({ ...note, meaning: MEANINGS[note.code] ?? OF_STATUS }));
});
