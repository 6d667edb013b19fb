/** Every row of every table, as text. */
export async function dumpOf(database) {
  const tables = await database.sql.query(
    "select format('%I.%I', schemaname, tablename) as name from pg_tables where schemaname like 'identity%' order by 1",
  );
  const lines = [];
  for (const { name } of tables) {
    const rows = await database.sql.query(`select t::text as row from only ${name} t order by 1`);
    lines.push(...rows.map(({ row }) => `${name} ${row}`));
  }
  return lines.join("\n");
}
