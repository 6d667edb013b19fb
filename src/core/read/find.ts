// The picker. It gathers a few candidates from each index, so its cost does not follow how common a name is, and ranks those.
import type { Sql } from "../../db/sql.js";
import { limits } from "../../kernel/limits.js";
import { NameQuery, type Wording } from "../../kernel/name-query.js";
import { checkPageSize } from "../../kernel/paging.js";
import { optionalText } from "../../kernel/text.js";
import { hasScope } from "../access/caller.js";
import { operation } from "../access/gate.js";
import { type HubPerson, isActive, type Person } from "../model.js";
import { getRealm } from "../registry/registry.js";
import { personOfRecord } from "./lookup.js";
import type { Reader } from "./reader.js";
import { personColumns, personOf } from "./sql.js";
import * as match from "./text-match.js";
import { perSight, type Visible, visibleTo } from "./visibility.js";

export interface PeopleSearch {
  readonly text: string;
  readonly first: number;
  readonly includeInactive: boolean;
  readonly realmKeys?: readonly string[] | null;
}

interface Candidate {
  readonly person: Person;
  readonly rank: number;
  /** The order among equals. */
  readonly spellings: string;
}

type NameRow = HubPerson & { readonly spellings: string; readonly isShown: boolean };

/** How many names that hold the words somewhere are read for each place in the answer. */
const MIDDLES_PER_PLACE = 5;
/** A text is common if one name in this many holds it. */
const COMMON_ONE_IN = 40;

/** In these statements $1 is the limit, $2 whether inactive people count, and $3 the realms that do, or null. */
const COUNTS = "($2 or canonical.status = 'active') and ($3::text[] is null or canonical.current_realm_key = any ($3))";
const valuesOf = ({ includeInactive, realmKeys }: PeopleSearch, limit: number): unknown[] => [
  limit,
  includeInactive,
  realmKeys,
];

function isWanted(visible: Visible): string {
  return `${visible("x")} and exists (select from ${personOf(visible, "x.principal_id")}
    where ${COUNTS} and ${match.isFoundBy(visible)} offset 0)`;
}

function withPersons(visible: Visible, names: string): string {
  return `select ${personColumns("canonical", visible)}, x.spellings, ${match.isShownName(visible)} as "isShown"
    from (${names}) x, ${personOf(visible, "x.principal_id")}`;
}

const STARTING = perSight("find-starting", (visible) => {
  const starts = [1, 2, 3].flatMap((place) =>
    [false, true].map((turned) => `identity.name_start(x.spellings, ${place}, ${turned}) collate "C"`),
  );
  const scans = starts.map(
    (start) => `select x.* from unnest($4::text[]) prefix, lateral (select * from identity.person_name x
      where ${start} >= prefix and ${start} < prefix || U&'\\+10FFFF' and ${isWanted(visible)} order by ${start} limit $1) x`,
  );
  return withPersons(visible, scans.join(" union "));
});

// Materialized, so that the limit does not tempt the planner to scan the table for a text that is nowhere.
const holding = (visible: Visible, test: string, names = "identity.person_name"): string =>
  `with held as materialized (select * from ${names} x where ${visible("x")} and ${test})
   ${withPersons(visible, `select * from held x where ${isWanted(visible)} limit $1`)}`;
const HOLDING = perSight("find-holding", (visible) =>
  holding(visible, `${match.holdsWords("$4")} and ${match.hasLetters("$5")}`),
);
const SCANNING = perSight("find-scanning", (visible) => holding(visible, match.holdsWords("$4")));
const SAMPLING = perSight("find-sampling", (visible) => {
  const sample = `(select * from identity.person_name x where ${visible("x")} limit $1::bigint * ${COMMON_ONE_IN})`;
  return holding(visible, match.holdsWords("$4"), sample);
});

const IDENTIFIED = perSight(
  "find-identified",
  (visible) => `select ${personColumns("canonical", visible)}
    from (${match.identified(visible, ["$4", "$5", "$6", "$7", "$8"])}) holder, ${personOf(visible, "holder.canonical_id")}
    where ${COUNTS} limit $1`,
);

async function namesHolding({ caller }: Reader, sql: Sql, wording: Wording, search: PeopleSearch): Promise<NameRow[]> {
  const [patterns, letters] = match.wordingValues(wording);
  const limit = search.first * MIDDLES_PER_PLACE;
  const values = [...valuesOf(search, limit), patterns];
  if (!wording.isIndexed) {
    // Not as a kept plan, which would avoid the scan that this needs.
    const [scan, scanValues] = SCANNING(caller, values);
    return sql.query(scan.text, scanValues);
  }
  // The index reads every match before it gives the first, so a common text is taken from a sample.
  const sampled = await sql.query<NameRow>(...SAMPLING(caller, values));
  return sampled.length === limit ? sampled : sql.query(...HOLDING(caller, [...values, letters]));
}

async function byName(reader: Reader, sql: Sql, query: NameQuery, search: PeopleSearch): Promise<Candidate[]> {
  const { first } = search;
  const rows = await sql.query<NameRow>(...STARTING(reader.caller, [...valuesOf(search, first), query.prefixes]));
  for (const wording of query.wordings) {
    if (new Set(rows.map(({ id }) => id)).size >= first) break;
    rows.push(...(await namesHolding(reader, sql, wording, search)));
  }
  return rows.map((row) => ({
    person: row,
    rank: query.rank(row.spellings) + (row.isShown ? 0 : 0.5),
    spellings: row.spellings,
  }));
}

async function byIdentifier(reader: Reader, sql: Sql, search: PeopleSearch): Promise<Candidate[]> {
  if (!hasScope(reader.caller, "identity:list")) return [];
  const values = [...valuesOf(search, search.first), ...match.identifierValues(reader, search.text)];
  const holders = await sql.query<HubPerson>(...IDENTIFIED(reader.caller, values));
  await Promise.all(holders.map((person) => reader.noteRead("identifiers", person)));
  return holders.map((person) => ({ person, rank: -1, spellings: "" }));
}

/** By what the features keep about people. These come after every match of a name. */
async function byFeatures({ hub, caller }: Reader, sql: Sql, search: PeopleSearch): Promise<Candidate[]> {
  const visible = visibleTo(caller);
  const finders = hasScope(caller, "identity:read")
    ? hub.features.flatMap(({ findsBy }) => findsBy?.(visible, "$4") ?? [])
    : [];
  if (finders.length === 0) return [];
  const persons = await sql.query<HubPerson>(
    `select ${personColumns("canonical", visible)} from (${finders.join(" union all ")}) found, ${personOf(visible, "found.principal_id")} where ${COUNTS} limit $1`,
    [...valuesOf(search, 2 * search.first), search.text],
  );
  return persons.map((person) => ({ person, rank: Number.MAX_SAFE_INTEGER, spellings: person.displayName ?? "" }));
}

async function inHub(reader: Reader, sql: Sql, query: NameQuery, search: PeopleSearch): Promise<Candidate[]> {
  const found = (await Promise.all([byIdentifier(reader, sql, search), byName(reader, sql, query, search)])).flat();
  const isFull = new Set(found.map(({ person }) => person.id)).size >= search.first;
  return isFull ? found : [...found, ...(await byFeatures(reader, sql, search))];
}

function bestFirst(a: Omit<Candidate, "person">, b: Omit<Candidate, "person">): number {
  return a.rank - b.rank || Number(a.spellings > b.spellings) - Number(a.spellings < b.spellings);
}

async function byDirectory(reader: Reader, query: NameQuery, search: PeopleSearch): Promise<Candidate[]> {
  const ranked = match
    .listingsNamed(reader, query)
    .map((record) => ({ record, spellings: match.spellingsOfListing(record) }))
    .map((listed) => ({ ...listed, rank: query.rank(listed.spellings) }))
    .sort(bestFirst);
  const found: Candidate[] = [];
  while (ranked.length > 0 && found.length < search.first) {
    const next = ranked.splice(0, 2 * search.first);
    const persons = await Promise.all(next.map(({ record }) => personOfRecord(reader, record)));
    for (const [place, listed] of next.entries()) {
      const person = persons[place];
      const isInRealms = search.realmKeys?.some((key) => !person?.listing && key === person?.realmKey) ?? true;
      if (person && isInRealms && (search.includeInactive || isActive(person))) found.push({ ...listed, person });
    }
  }
  return found;
}

export const findPeople = operation(
  ["identity:names", "identity:list"],
  async (reader: Reader, asked: PeopleSearch): Promise<Person[]> => {
    const text = optionalText(asked.text, limits.identifierLength, ["text"])?.trim();
    const search = { ...asked, text: text ?? "", first: checkPageSize(asked.first, "first") };
    if (text === undefined) return [];
    const query = new NameQuery(text);
    for (const key of search.realmKeys ?? []) getRealm(await reader.registry(), key, ["realmKeys"]);
    const found = await Promise.all([
      reader.search((sql) => inHub(reader, sql, query, search)),
      byDirectory(reader, query, search),
    ]);
    const ranked = found.flat().sort((a, b) => bestFirst(a, b) || (a.person.id < b.person.id ? -1 : 1));
    return [...new Map(ranked.map(({ person }) => [person.canonicalId, person])).values()].slice(0, search.first);
  },
);
