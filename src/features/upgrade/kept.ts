import type { Sql } from "../../db/sql.js";

/** The reason of a decision that keeps someone as they were before an upgrade. */
export const KEPT = "Kept as it was before the upgrade.";

/** The records that still stand against their sources by such a decision. */
export async function findKept(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    "select distinct principal_id as id from identity.decision where reason = $1 order by 1",
    [KEPT],
  );
  return rows.map(({ id }) => id);
}
