// What is compared of a person: only what its callers may see.
import type { Sight } from "../../core/access/caller.js";
import { linksOf, membersOf, ownedBy, personOf, rowsOf, shownName } from "../../core/read/sql.js";
import { isFormerName } from "../../core/read/text-match.js";
import { EVERYTHING, isResident, perSight, type Visible } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";

export interface Facts {
  readonly id: string;
  /** The highest id among the records. */
  readonly rank: string;
  readonly recordCount: number;
  /** In microseconds. */
  readonly createdAt: number;
  /** Null where a confined caller may not read it. */
  readonly realmKey: string | null;
  readonly isActive: boolean;
  readonly names: readonly (readonly [name: string | null, reading: string | null, isFormer: boolean])[] | null;
  readonly links:
    | readonly (readonly [provider: string, value: string, verified: boolean, isSourceId: boolean])[]
    | null;
  /** The distinct marks on any of the records. Two persons who share one are different people. */
  readonly marks: readonly string[] | null;
}

const PERSON = "canonical.principal_id";

/** An import's former name may be a family name alone. Its first spelling then has the whole. */
const FORMER_NAME = `case when display_name ~ '[\\s\\u3000]' then display_name else coalesce(nullif(split_part(spellings, '/', 1), ''), display_name) end`;

/** A confined caller reads one present name of a person, and not that of each record. */
function namesOf(visible: Visible): string {
  const present = visible.realms
    ? `select ${shownName(visible, "display_name")}, ${shownName(visible, "name_reading")}, null::timestamptz`
    : `select canonical.display_name, canonical.name_reading, null::timestamptz union all
       select display_name, name_reading, null from ${ownedBy(visible, PERSON, "identity_hub", "named")}
       where records."recordCount" > 1 and named.principal_id <> ${PERSON}`;
  return `${present} union all
    select ${FORMER_NAME}, name_reading, former_at from ${ownedBy(visible, PERSON, "person_name", "x")} where ${isFormerName(visible)}`;
}

const FACTS = perSight(
  "duplicate-facts",
  (
    visible,
  ) => `select ${PERSON} as id, records.*, (extract(epoch from canonical.created_at) * 1000000)::float8 as "createdAt",
      case when ${isResident(visible)} then canonical.current_realm_key end as "realmKey", canonical.status = 'active' as "isActive",
      (select json_agg(json_build_array(display_name, name_reading, former_at is not null) order by former_at desc, display_name, name_reading)
       from (${namesOf(visible)}) names (display_name, name_reading, former_at)) as names,
      (select json_agg(json_build_array(provider, external_id, verified,
         verified and provider = any (array(select name from identity.reserved_provider))) order by provider, external_id)
       from ${linksOf(visible, PERSON)} where ended_at is null) as links,
      case when exists (select from identity.distinct_pair) then (
        select json_agg(concat(first_id, second_id)) from ${membersOf(EVERYTHING, PERSON)},
          ${rowsOf(EVERYTHING, "distinct_pair", "mark", "member.principal_id in (first_id, second_id)")}) end as marks
    from unnest($1::uuid[]) key (id), ${personOf(visible, "key.id")}, lateral (
      select max(member.principal_id::text collate "C") as rank, count(*)::int as "recordCount" from ${membersOf(visible, PERSON)}) records
    where ${PERSON} = key.id and canonical.erased_at is null`,
);

/** Leaves out the ids that are merged away, erased or out of sight. */
export function loadFacts(sql: Sql, sight: Sight, ids: readonly string[]): Promise<Facts[]> {
  return sql.query(...FACTS(sight, [ids]));
}
