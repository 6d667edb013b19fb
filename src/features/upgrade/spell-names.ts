import type { Names } from "../../core/model.js";
import type { Sql } from "../../db/sql.js";
import { spellingsOf } from "../../kernel/spelling.js";

const UNSPELT = `select principal_id as id, display_name as "displayName", name_reading as "nameReading"
  from identity.person_name where spellings is null and principal_id >= $1 order by principal_id limit 5000`;

const SPELL = `update identity.person_name
  set spellings = $2::jsonb ->> concat(principal_id, chr(10), display_name, chr(10), name_reading)
  where principal_id = any ($1::uuid[]) and spellings is null`;

/** Fills in the spellings that a migration left out, which SQL cannot work out. No person changes by it. */
export async function spellNames(sql: Sql): Promise<void> {
  for (let from: string | undefined = "00000000-0000-0000-0000-000000000000"; from !== undefined; ) {
    const rows: (Names & { id: string })[] = await sql.query(UNSPELT, [from]);
    const spellings = rows.map(({ id, displayName, nameReading }) => [
      [id, displayName, nameReading].join("\n"),
      spellingsOf(displayName, nameReading),
    ]);
    await sql.query(SPELL, [rows.map(({ id }) => id), JSON.stringify(Object.fromEntries(spellings))]);
    from = rows.at(-1)?.id;
  }
  await sql.query("select identity.refresh_statistics()");
}
