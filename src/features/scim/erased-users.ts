// A client that finds its user gone creates them again, under a new id. So an erased user is remembered by their names.
import { ownedBy } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { findErasedRows, forgetErasedRows, rememberErased } from "../import/index.js";
import { foldCase } from "./store.js";
import type { User } from "./user-row.js";

export async function beforeErasure(sql: Sql, canonicalId: string): Promise<void> {
  await rememberErased(
    sql,
    `select source, name_key || chr(10) || coalesce(external_id, '') as id
     from ${ownedBy(EVERYTHING, "$1", "scim_user", "u")} where document is not null`,
    [canonicalId],
  );
  await sql.query(
    `update identity.scim_group set version = version + 1, modified_at = clock_timestamp()
     where id = any (array(select group_id from ${ownedBy(EVERYTHING, "$1", "scim_member", "m")}))`,
    [canonicalId],
  );
}

/** With `force`, the user may come back, as a new person. */
export async function checkNotErased(sql: Sql, source: string, user: User, force: boolean): Promise<void> {
  const remembered = await findErasedRows(sql, source, [`${foldCase(user.userName)}\n${user.externalId ?? ""}`]);
  const erased = remembered.filter(({ id }) => id !== null);
  if (force || erased.length === 0) return forgetErasedRows(sql, erased);
  throw new Refusal(
    "PERSON_ERASED",
    "The person with this userName and externalId was erased. Stop provisioning them.",
  );
}
