// The end of a migration: the steps that SQL has left for code. No other code knows that there was an earlier release.
import { operation } from "../../core/access/gate.js";
import type { Acting } from "../../core/hub.js";
import type { Sql } from "../../db/sql.js";

/** In order. Each may run twice, and gives the lines that the operator should read. */
const STEPS: Readonly<Record<string, (acting: Acting) => Promise<string[]>>> = {
  async names({ hub }) {
    await (await import("./spell-names.js")).spellNames(hub.database.sql);
    return [];
  },
  async links(acting) {
    return (await (await import("./respell.js")).respellLinks(acting)).map(
      ([id, holderId]) =>
        `A link of ${id} is now unverified, because ${holderId} holds its normal form. Merge them if they are one person.`,
    );
  },
  async statements(acting) {
    return (await (await import("./statements.js")).finishStatements(acting)).map(
      (id) => `${id} is not as their sources say, and stays so by a decision. See \`identity-hub show ${id}\`.`,
    );
  },
};

export async function pendingSteps(sql: Sql): Promise<string[]> {
  return (await sql.query<{ name: string }>("select name from identity.upgrade_step")).map(({ name }) => name);
}

export const finishMigration = operation("operator", async (acting: Acting): Promise<string[]> => {
  const { sql } = acting.hub.database;
  const pending = await pendingSteps(sql);
  const notes: string[] = [];
  for (const [name, step] of Object.entries(STEPS).filter(([name]) => pending.includes(name))) {
    notes.push(...(await step(acting)));
    await sql.query("delete from identity.upgrade_step where name = $1", [name]);
  }
  return notes;
});
