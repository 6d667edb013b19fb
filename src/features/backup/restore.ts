import { createHash } from "node:crypto";
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting, Storage } from "../../core/hub.js";
import { declaredTables } from "../../core/personal-data.js";
import { listSequences, listTables, type Table } from "../../db/catalog.js";
import { isRace, sqlState } from "../../db/faults.js";
import { applyMigrations, migrationNames } from "../../db/migrate.js";
import { BULK_SETTINGS } from "../../db/snapshot.js";
import type { Sql } from "../../db/sql.js";
import { Unavailable } from "../../kernel/errors.js";
import { linesOf } from "../../kernel/lines.js";
import { type Counts, damaged, type Header, parseHeader, parseMarker, tooNew } from "./format.js";
import { notOwner, prepareTarget, withoutRules } from "./target.js";

/** A backup whose header has been read and accepted. */
export interface OpenBackup {
  readonly header: Header;
  readonly headerLine: string;
  readonly rest: AsyncIterable<string>;
}

export interface Restored {
  readonly counts: Counts;
  /** The names of the target's own keys, which no longer work. */
  readonly replacedKeys: readonly string[];
}

const BATCH_CHARACTERS = 512 * 1024;
/** SQLSTATE classes: a value that is not of its type, and a row that breaks a constraint. */
const BAD_DATA = /^2[23]/;
const INSUFFICIENT_PRIVILEGE = "42501";

export async function openBackup(input: AsyncIterable<Uint8Array>): Promise<OpenBackup> {
  const rest = linesOf(input);
  const headerLine: string = (await rest.next()).value ?? "";
  const header = parseHeader(headerLine);
  const known = await migrationNames();
  if (header.migrations.some((name, index) => name !== known[index])) throw tooNew();
  return { header, headerLine, rest };
}

function insertRows(sql: Sql, { name, columns }: Table, lines: readonly string[]): Promise<unknown> {
  return sql.query(
    `insert into ${name} (${columns.map((column) => column.name).join()}) overriding system value
     select ${columns.map((column, index) => `(line ->> ${index})::${column.type}`).join()} from jsonb_array_elements($1) line`,
    [`[${lines.join()}]`],
  );
}

/** Names in the file only choose among the catalog's, and values travel as parameters: nothing in it runs as SQL. */
async function load(sql: Sql, { headerLine, rest }: OpenBackup): Promise<Counts> {
  const tables = new Map((await listTables(sql)).map((table) => [table.name, table]));
  const sequences = new Set(await listSequences(sql));
  await sql.query(`truncate ${[...tables.keys()].join()}`);

  const hash = createHash("sha256").update(`${headerLine}\n`);
  const counts: Counts = new Map();
  let table: Table | undefined;
  let batch: string[] = [];
  let batchSize = 0;
  let writing: Promise<unknown> = Promise.resolve();
  /** The next rows are read while the database writes these. */
  async function flush(): Promise<void> {
    await writing;
    if (!table || batch.length === 0) return;
    writing = insertRows(sql, table, batch);
    writing.catch(() => {});
    counts.set(table.name, (counts.get(table.name) ?? 0) + batch.length);
    [batch, batchSize] = [[], 0];
  }

  let lineNumber = 1;
  let ended = false;
  for await (const line of rest) {
    lineNumber++;
    if (line === "") continue;
    if (ended) throw damaged("it goes on after its end marker");
    if (table && line.startsWith("[")) {
      batch.push(line);
      batchSize += line.length;
      if (batchSize >= BATCH_CHARACTERS) await flush();
    } else {
      await flush();
      await writing;
      const marker = parseMarker(line, lineNumber);
      if ("end" in marker) {
        if (marker.end !== hash.copy().digest("hex")) throw damaged("it does not match its digest");
        ended = true;
      } else if ("table" in marker) {
        table = tables.get(marker.table);
        if (table?.columns.map((column) => column.name).join() !== marker.columns.join()) {
          throw damaged(`the table on line ${lineNumber} is not one that its migrations make`);
        }
        tables.delete(marker.table);
      } else {
        if (!sequences.delete(marker.sequence)) throw damaged(`the sequence on line ${lineNumber} is unknown`);
        // A setval alone would outlive a rollback.
        await sql.query(`alter sequence ${marker.sequence} restart`);
        await sql.query("select setval($1, $2, $3)", [marker.sequence, marker.value, marker.called]);
      }
    }
    hash.update(`${line}\n`);
  }
  if (!ended) throw damaged("it is cut short");
  const missing = [...tables.keys(), ...sequences];
  if (missing.length > 0) throw damaged(`it lacks ${missing.join(", ")}`);
  return counts;
}

/** The database's own words would quote the row. */
function explainBadData(error: unknown): never {
  const code = sqlState(error);
  throw BAD_DATA.test(code) ? damaged(`a row is malformed or breaks a constraint (SQLSTATE ${code})`) : error;
}

/** In one transaction: migrates an empty database to the backup's level, loads it, and migrates on. */
export const restore = operation(
  "operator",
  async ({ hub, caller }: Acting<Storage>, backup: OpenBackup): Promise<Restored> => {
    const known = await migrationNames();
    const level = backup.header.migrations.length;
    return hub.database.transaction(async ({ sql }) => {
      try {
        await sql.query(`set transaction isolation level read committed; ${BULK_SETTINGS}`);
        const replacedKeys = await prepareTarget(sql, known, level, declaredTables(hub.features));
        const counts = await withoutRules(sql, () => load(sql, backup)).catch(explainBadData);
        await applyMigrations(sql, known.slice(level));
        // A poller may hold the cursor of an event that was still queued at the backup. It is valid only with a position.
        while ((await sql.query("select where identity.publish_feed()")).length > 0);
        await sql.query("select identity.refresh_statistics()");
        await recordAct({ hub, caller }, "restore", { backupAt: backup.header.createdAt }, sql);
        return { counts, replacedKeys };
      } catch (error) {
        if (sqlState(error) === INSUFFICIENT_PRIVILEGE) throw notOwner();
        // The transaction must not run again, as the backup can be read only once.
        if (isRace(error)) throw new Unavailable("OVERLOADED", "The target is busy. Nothing was restored. Try again.");
        throw error;
      }
    });
  },
);
