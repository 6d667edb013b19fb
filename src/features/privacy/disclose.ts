// Everything held on one person, and of anyone else only opaque ids.

import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import type { Instant, Person } from "../../core/model.js";
import type { LineageEvent } from "../../core/read/lineage.js";
import { findCanonical } from "../../core/read/lookup.js";
import { listOwnRecords } from "../../core/read/own-records.js";
import { Reader } from "../../core/read/reader.js";
import { createStores } from "../../core/read/store.js";
import { noSuchPerson } from "../../core/write/refusals.js";
import { inSnapshot } from "../../db/snapshot.js";
import { instant, queryOne, type Sql } from "../../db/sql.js";
import { mentions, termsOf } from "./mentions.js";

export type Disclosure = Readonly<Record<string, unknown>>;

interface StoredEvent extends LineageEvent {
  readonly relatedId: string | null;
}

/** The core's sections, as a feature gives its own. Each takes the ids of the person's records. */
const SECTIONS = {
  distinctMarks: `select distinct own as "personId", other as "distinctFromId" from identity.distinct_pair,
    lateral (values (first_id, second_id), (second_id, first_id)) sides (own, other) where own = any ($1) order by 1, 2`,
  names: `select principal_id as "personId", display_name as "displayName", name_reading as "nameReading", realm_key as "realmKey",
    ${instant("former_at")} as "formerAt" from identity.person_name where principal_id = any ($1) order by former_at, display_name`,
  realmNames: `select principal_id as "personId", realm_key as "realmKey", display_name as "displayName", name_reading as "nameReading"
    from identity.realm_name where principal_id = any ($1) order by at`,
  belongings: `select principal_id as "personId", item_id as id, realm_key as "realmKey", ${instant("since")} as since, ${instant("until")} as until
    from identity.belonging where principal_id = any ($1) order by since, item_id, realm_key`,
  // Without the payload, which lists other people who were read in the same moment.
  auditEntries: `select entry_id as id, type, ${instant("at")} as at, actor, acting_user as "actingUser"
    from identity.audit_entry where payload -> 'personIds' ?| $1 order by seq`,
  idempotencyKeys: `select principal_id as "personId", digest, input_digest as "inputDigest"
    from identity.idempotency_key where principal_id = any ($1) order by 1, 2`,
};

// Only the person's own subjects are spelt out. Any other token stays the opaque id that the event holds.
const EVENTS = `select event_id as id, e.principal_id as "personId", related_id as "relatedId", event_type as type,
    ${instant("e.at")} as at, coalesce(t.subject, e.actor) as actor, reason, payload,
    coalesce((select subject from identity.token_actor where actor = e.acting_user and subject = any ($2)), acting_user) as "actingUser"
  from identity.lineage_event e left join identity.lineage_reason using (principal_id, seq, zone)
  left join identity.token_actor t on t.actor = e.actor and t.subject = any ($2)
  where e.principal_id = any ($1) or e.related_id = any ($1) order by event_no`;

const ACTIONS = `select event_id as id, principal_id as "personId", event_type as type, ${instant("at")} as at, subject
  from identity.token_actor t join identity.lineage_event e on t.actor in (e.actor, e.acting_user) where subject = any ($1) order by event_no`;

const AUDITED_ACTIONS = `select entry_id as id, type, ${instant("at")} as at, subject
  from identity.token_actor t join identity.audit_entry e on t.actor in (e.actor, e.acting_user) where subject = any ($1) order by seq`;

/** A reason is withheld where it names someone whom the person was once merged with or marked distinct from. */
async function eventsOf(sql: Sql, ids: readonly string[], subjects: readonly string[]): Promise<object[]> {
  const events = await sql.query<StoredEvent>(EVENTS, [ids, subjects]);
  const own = new Set(ids);
  const otherIds = events
    .flatMap((event) => [event.personId, event.relatedId ?? []].flat())
    .filter((id) => !own.has(id));
  const ownTerms = new Set(await termsOf(sql, ids));
  const othersTerms = (await termsOf(sql, otherIds)).filter((term) => !ownTerms.has(term));
  return events.map(({ relatedId: _, ...event }) => {
    const { status: _othersStatus, ...idsOnly } = event.payload;
    return {
      ...event,
      ...(!own.has(event.personId) && { payload: idsOnly }),
      ...(event.reason !== null && mentions(event.reason, othersTerms) && { reason: null, reasonWithheld: true }),
    };
  });
}

async function compile(reader: Reader, person: Person): Promise<Disclosure> {
  const { sql } = reader.store;
  const { now } = await queryOne<{ now: Instant }>(sql, `select ${instant("now()")} as now`);
  const records = person.listing ? [] : await listOwnRecords(reader, person.id);
  const ids = records.map((record) => record.id);
  const { settings, features } = reader.hub;
  const whose = [person.listing ? null : person.id, settings.oidc?.service, settings.oidc?.provider];
  const { subjects } = await queryOne<{ subjects: string[] }>(
    sql,
    "select identity.subjects_of($1, $2, $3) as subjects",
    whose,
  );
  const disclosure: Record<string, unknown> = {
    personId: person.id,
    generatedAt: now,
    status: person.canonicalStatus,
    records,
    links: (await reader.links(person)).map(withoutPosition),
    services: (await reader.bindings(person)).map(withoutPosition),
    events: await eventsOf(sql, ids, subjects),
    directoryRecords: await reader.listings(person),
  };
  const sections = [SECTIONS, ...features.map((feature) => feature.disclosure ?? {})].flatMap(Object.entries<string>);
  for (const [name, statement] of sections) disclosure[name] = await sql.query(statement, [ids]);
  const [actions, auditedActions] = [
    await sql.query(ACTIONS, [subjects]),
    await sql.query(AUDITED_ACTIONS, [subjects]),
  ];
  return { ...disclosure, tokenSubjects: subjects, actions, auditedActions };
}

/** A row of a batched read carries its key's position. */
function withoutPosition(row: object): object {
  return Object.fromEntries(Object.entries(row).filter(([column]) => column !== "n"));
}

/** Covers both zones, so it is for the operator alone. */
export const disclosePerson = operation(
  "operator",
  async ({ hub, caller }: Acting, person: Person): Promise<Disclosure> => {
    // The snapshot then finds upstream's answer remembered, and need not stay open while it waits.
    await new Reader(hub, caller).listings(person);
    await recordAct({ hub, caller }, "disclosure", { personIds: person.listing ? [] : [person.canonicalId] });
    return inSnapshot(hub.database, async (sql) => {
      const reader = new Reader(hub, caller, createStores(sql));
      const current = await findCanonical(reader, person);
      if (current === null) throw noSuchPerson("id");
      return compile(reader, current);
    });
  },
);
