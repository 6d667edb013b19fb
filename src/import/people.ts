import type { Zone } from "../access/caller.js";
import type { Sql } from "../database/sql.js";
import type { SettableStatus } from "../person/model.js";
import type { Names } from "../person/profile.js";

/** Someone already in the hub, with the name that a read shows. */
export interface Person extends Names {
  readonly id: string;
  readonly zone: Zone;
  readonly status: SettableStatus;
  readonly realmKey: string;
  readonly bondCode: string;
  /** Whether they hold an id of the source. */
  listed: boolean;
}

const PEOPLE = `select h.principal_id as id, h.zone, h.status, h.current_realm_key as "realmKey", h.bond_code as "bondCode",
    coalesce(h.display_name, named.display_name) as "displayName",
    coalesce(named.name_reading, h.name_reading) as "nameReading",
    exists (select from identity.principal member join identity.identity_external_link l using (principal_id)
            where member.canonical_id = h.principal_id and l.provider = $2 and l.verified and l.ended_at is null offset 0) as listed
  from unnest($1::uuid[]) key (id) join identity.identity_hub h on h.principal_id = key.id
  left join lateral (
    select own.display_name, own.name_reading from identity.principal member join identity.identity_hub own using (principal_id, zone)
    where h.display_name is null and member.canonical_id = h.principal_id and own.display_name is not null
    order by own.created_at limit 1
  ) named on true`;

export async function loadPeople(sql: Sql, source: string, ids: Iterable<string>): Promise<Map<string, Person>> {
  const people = await sql.query<Person>(PEOPLE, [[...new Set(ids)], source]);
  return new Map(people.map((person) => [person.id, person]));
}
