// The last step of a write: drafts become rows for sql/core/6-apply.sql, which locks, checks and writes them set-wise.

import type { Sql, Statement } from "../../db/sql.js";
import { nameKey } from "../../kernel/name-key.js";
import { writerOf } from "../access/writer.js";
import type { Hub } from "../hub.js";
import { DIRECTORY_PROVIDER } from "../join.js";
import type { Names, Zone } from "../model.js";
import { declaredTables, erasurePlan } from "../personal-data.js";
import { getRealm } from "../registry/registry.js";
import type { Belonging } from "./changes.js";
import type { Draft } from "./draft.js";
import { nameRow, newNames, pastNames } from "./name-rows.js";
import type { LinkState, Mark, NewOrigin, PersonState, RecordState } from "./state.js";

export interface Decided {
  readonly draft: Draft;
  readonly reason: string | null;
  readonly via: string | undefined;
}

/** One kind of change: its name in SQL, and its rows, made only when they are sent. */
type Kind = readonly [name: string, count: number, rows: (start: number, end: number) => unknown[]];

const ROWS_PER_STATEMENT = 5_000;

const LOCK_AND_APPLY: Statement = {
  name: "apply",
  text: "select identity.apply_changes($3) from identity.lock_unchanged($1, $2)",
};

function kind<Change>(name: string, changes: Iterable<Change>, rowOf: (change: Change) => unknown): Kind {
  const all = [...changes];
  return [name, all.length, (start, end) => all.slice(start, end).map(rowOf)];
}

function nameColumns({ displayName, nameReading }: Names): object {
  return {
    display_name: displayName,
    name_reading: nameReading,
    name_key: nameKey(displayName),
    reading_key: nameKey(nameReading),
  };
}

function recordRow(record: RecordState, origin?: NewOrigin, municipalityId?: string): object {
  return {
    principal_id: record.id,
    zone: record.zone,
    status: record.status,
    merged_into_id: record.mergedIntoId,
    current_realm_key: record.realmKey,
    bond_code: record.bondCode,
    ...nameColumns(record),
    origin_municipality_id: municipalityId,
    origin_issuer: origin?.issuer,
    origin_ref: origin?.ref,
    origin_at: origin?.at,
  };
}

function markRow([first_id, second_id, realm_key]: Mark): object {
  return { first_id, second_id, realm_key };
}

/** In the order in which they are written. */
function kindsOf({ features, settings: { oidc } }: Hub, draft: Draft): Kind[] {
  const { changes, registry, directoryZone } = draft;
  function linkRow(link: LinkState, personZone: Zone): object {
    const { id, personId, provider, externalId, clearance, localTo } = link;
    const zone = provider === DIRECTORY_PROVIDER && directoryZone === "internal" ? "internal" : personZone;
    return {
      link_id: id,
      zone,
      principal_id: personId,
      provider,
      external_id: externalId,
      verified: link.verified && !link.local,
      local_to: localTo,
      clearance,
    };
  }
  function belongingRow({ recordId, itemId, realmKey, zone }: Omit<Belonging, "itemId"> & { itemId?: string }): object {
    // A realm that is out of a confined caller's sight is the one that the person leaves, whose zone is theirs.
    const inner = registry.realms.some((realm) => realm.key === realmKey && realm.zone === "internal")
      ? "internal"
      : zone;
    return { principal_id: recordId, item_id: itemId, realm_key: realmKey, zone: inner };
  }
  // A join is written before its person moves.
  const zoneBefore = ({ canonical }: PersonState): Zone => (changes.records.get(canonical) ?? canonical).zone;
  return [
    kind("joins", changes.joins, ([link, person]) => linkRow(link, zoneBefore(person))),
    kind("newRecords", changes.newRecords, ({ record, origin }) =>
      recordRow(record, origin, getRealm(registry, record.realmKey).municipalityId),
    ),
    kind("records", changes.records.keys(), (record) => recordRow(record)),
    kind("realmNames", changes.realmNames, (names) => ({ ...belongingRow(names), ...nameColumns(names) })),
    kind("pastNames", pastNames(draft), ({ id, realmKey }) => ({
      principal_id: id,
      realm_key: realmKey,
      former: !changes.corrected.has(id),
    })),
    kind("names", newNames(draft), nameRow),
    kind("belongings", changes.belongings, belongingRow),
    kind("withdrawals", changes.withdrawals, belongingRow),
    kind("endedLinks", changes.endedLinks, (link) => link.id),
    kind("bindings", changes.bindings, ({ id, status }) => ({ binding_id: id, status })),
    kind("newLinks", changes.newLinks, ([link, person]) => linkRow(link, person.canonical.zone)),
    kind("newBindings", changes.newBindings, ([{ id, personId, service, serviceUid, status }, person]) => ({
      binding_id: id,
      zone: person.canonical.zone,
      principal_id: personId,
      service,
      service_uid: serviceUid,
      status,
    })),
    kind("marks", changes.marks, markRow),
    kind("unmarks", changes.unmarks, markRow),
    kind("keys", changes.keys, (key) => ({
      digest: key.digest,
      input_digest: key.inputDigest,
      principal_id: key.recordId,
    })),
    kind("erasures", changes.erasures, (erasure) => ({
      ...erasure,
      service: oidc?.service,
      provider: oidc?.provider,
      personal: erasurePlan(declaredTables(features)),
    })),
  ].filter(([, count]) => count > 0);
}

function writerFor(hub: Hub, { draft: { caller, realmKey }, reason, via }: Decided): object {
  return { ...writerOf({ hub, caller }), reason, via, realm: realmKey };
}

function versionsOf(drafts: readonly Draft[]): string {
  const versions: Record<string, string> = {};
  for (const { canonical, version } of drafts.flatMap((draft) => [...draft.persons.values()])) {
    if (version !== null) versions[canonical.id] = version;
  }
  return JSON.stringify(versions);
}

/** One statement for drafts that share no person. It waits for a lock no longer than `patience`, if that is given. */
export function statementFor(hub: Hub, all: readonly Decided[], patience: string | null): [Statement, unknown[]] {
  const parts = new Map<string, { writer: object; rows: Record<string, unknown[]> }>();
  for (const decided of all) {
    const writer = writerFor(hub, decided);
    const key = JSON.stringify(writer);
    const part = parts.get(key) ?? { writer, rows: {} };
    parts.set(key, part);
    for (const [name, count, rows] of kindsOf(hub, decided.draft)) {
      part.rows[name] ??= [];
      part.rows[name].push(...rows(0, count));
    }
  }
  const json = JSON.stringify([...parts.values()].map(({ writer, rows }) => ({ writer, ...rows })));
  return [LOCK_AND_APPLY, [versionsOf(all.map(({ draft }) => draft)), patience, json]];
}

/** Writes a draft of any size inside an open transaction. */
export async function applyInTransaction(
  hub: Hub,
  sql: Sql,
  decided: Decided,
  onProgress?: (done: number, total: number) => void,
): Promise<void> {
  if (decided.draft.changes.count <= ROWS_PER_STATEMENT)
    return void (await sql.query(...statementFor(hub, [decided], null)));
  await sql.query("select identity.lock_unchanged($1, null)", [versionsOf([decided.draft])]);
  const [writer, kinds] = [writerFor(hub, decided), kindsOf(hub, decided.draft)];
  const total = kinds.reduce((sum, [, count]) => sum + count, 0);
  let done = 0;
  let writing: Promise<unknown> = Promise.resolve();
  for (const [name, count, rowsBetween] of kinds) {
    for (let start = 0; start < count; start += ROWS_PER_STATEMENT) {
      // The next rows are made while the database writes the last.
      const rows = rowsBetween(start, start + ROWS_PER_STATEMENT);
      const json = JSON.stringify([{ writer, [name]: rows }]);
      await writing;
      done += rows.length;
      writing = sql.query("select identity.apply_changes($1)", [json]).then(() => onProgress?.(done, total));
    }
  }
  await writing;
}
