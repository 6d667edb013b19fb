// A source is saved with its realm, bond and way of reading, so that a nightly job needs only its name.

import { operation } from "../../core/access/gate.js";
import { actAs } from "../../core/access/writer.js";
import type { Acting, Storage } from "../../core/hub.js";
import { getPlace, loadRegistry } from "../../core/registry/registry.js";
import type { Sql } from "../../db/sql.js";
import type { Transaction } from "../../db/writes.js";
import { Refusal } from "../../kernel/errors.js";
import { problem } from "./problems.js";
import { type ReadFlags, type ReadOptions, readOptions } from "./read-options.js";
import { rejected } from "./report.js";
import { allRuns } from "./runs.js";
import { getSourceName, reserveSource } from "./source-name.js";

export interface Source {
  readonly name: string;
  readonly realmKey: string;
  readonly bondCode: string;
  readonly returnLeavers: boolean;
  /** It describes a job of its own, whatever its realm and bond. */
  readonly independent: boolean;
  readonly reading: ReadOptions;
}

/** As they are typed. */
export interface SourceFlags extends ReadFlags {
  readonly source: string;
  readonly realm?: string;
  readonly bond?: string;
  readonly returnLeavers?: boolean;
  readonly independent?: boolean;
}

const SOURCES = `select name, realm_key as "realmKey", bond_code as "bondCode", return_leavers as "returnLeavers", independent, reading
  from identity.source`;

export async function findSource(sql: Sql, name: string): Promise<Source | null> {
  return (await sql.query<Source>(`${SOURCES} where name = $1`, [name]))[0] ?? null;
}

/** The flags over what was saved. */
export function sourceFrom(flags: SourceFlags, saved: Source | null): Source {
  const name = getSourceName(flags.source);
  const [realmKey, bondCode] = [flags.realm ?? saved?.realmKey, flags.bond ?? saved?.bondCode];
  if (realmKey === undefined || bondCode === undefined) {
    throw rejected(problem("SOURCE_NOT_SAVED", { source: name }));
  }
  const returnLeavers = flags.returnLeavers ?? saved?.returnLeavers ?? false;
  return {
    name,
    realmKey,
    bondCode,
    returnLeavers,
    independent: flags.independent ?? saved?.independent ?? false,
    reading: readOptions(flags, saved?.reading),
  };
}

export async function saveSource({ sql, em }: Transaction, source: Source): Promise<void> {
  await reserveSource(sql, source.name);
  // MikroORM would store an option that is undefined as null.
  await em.upsert<Source>("Source", JSON.parse(JSON.stringify(source)));
}

export const addSource = operation(
  "operator",
  ({ hub, caller }: Acting<Storage>, flags: SourceFlags): Promise<Source> =>
    hub.database.transaction(async (transaction) => {
      const { sql } = transaction;
      const registry = await loadRegistry(sql, caller);
      const source = sourceFrom(flags, null);
      if (await findSource(sql, source.name)) {
        throw new Refusal(
          "INVALID_INPUT",
          `The source ${source.name} exists. To change it, give the flags to its next import.`,
        );
      }
      getPlace(registry, source);
      await actAs(sql, { hub, caller });
      await saveSource(transaction, source);
      return source;
    }),
);

/** A key with a source sees only that one. */
export const listSources = operation("provisioner", ({ hub, caller }: Acting<Storage>) =>
  hub.database.sql.query<Source>(`${SOURCES} where $1::text is null or name = $1 order by name`, [caller.source]),
);

/** Its runs come oldest first. */
export const showSource = operation("operator", async ({ hub: { database } }: Acting<Storage>, name: string) => {
  const source = await findSource(database.sql, getSourceName(name));
  if (source === null) throw new Refusal("NOT_FOUND", "No source of that name is saved. Its next import saves it.");
  return { source, runs: await allRuns(database.sql, source.name) };
});
