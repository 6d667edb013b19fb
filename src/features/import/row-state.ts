// What a row said when it was last imported. Only what has changed since then changes the hub.
import { hash } from "node:crypto";
import type { Zone } from "../../core/model.js";
import { ownedBy, personOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { LinkState, PersonState, Target } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import type { StaffRow } from "./staff-list.js";

/** `linkId` is set where the import wrote the link, and so may withdraw it. */
export interface StoredEvidence {
  readonly digest: string;
  readonly linkId: string | null;
}

export interface RowState {
  /** The link (source, id). The row counts while that link is live. */
  readonly linkId: string;
  readonly zone: Zone;
  readonly recordId: string;
  /** The row's vote on leaving. Null where it has none. */
  hasLeft: boolean | null;
  /** It has left by being missing from a complete list, or waits for its first day. */
  absent: boolean;
  /** Its person went back to an external realm on leaving, or stays where they were until their first day. */
  returned: boolean;
  name: string | null;
  reading: string | null;
  familyName: string | null;
  givenName: string | null;
  formerName: string | null;
  nameDigest: string | null;
  readingDigest: string | null;
  /** Null until the person has been given the value, so that one that was taken is tried again. */
  emailDigest: string | null;
  loginDigest: string | null;
  /** Set where the import wrote them, and so may withdraw them. */
  emailLinkId: string | null;
  bindingId: string | null;
  /** By provider. */
  evidence: Readonly<Record<string, StoredEvidence>> | null;
  /** Worked out on loading: the email is stored unverified, because someone else held it. */
  readonly emailPending?: boolean;
}

export interface StoredState extends Readonly<RowState> {
  /** Worked out on loading, for a row that has left and otherwise only if asked for. */
  readonly person: { readonly realmKey: string; readonly active: boolean } | null;
}

/** Each stored value's column and type. */
const COLUMNS = Object.entries({
  linkId: "link_id uuid",
  zone: "zone text",
  recordId: "principal_id uuid",
  hasLeft: "has_left boolean",
  absent: "absent boolean",
  returned: "returned boolean",
  name: "name text",
  reading: "reading text",
  familyName: "family_name text",
  givenName: "given_name text",
  formerName: "former_name text",
  nameDigest: "name_digest text",
  readingDigest: "reading_digest text",
  emailDigest: "email_digest text",
  loginDigest: "login_digest text",
  emailLinkId: "email_link_id uuid",
  bindingId: "binding_id uuid",
  evidence: "evidence jsonb",
} satisfies Record<Exclude<keyof RowState, "emailPending">, string>).map(([field, column]) => [
  `"${field}"`,
  ...column.split(" "),
]);

const ROWS_PER_STATEMENT = 5_000;

export function digestOf(value: string): string {
  return hash("sha256", value, "base64").slice(0, 20);
}

export function blankState({ person, record }: Target, link: LinkState): RowState {
  return {
    linkId: link.id,
    zone: person.canonical.zone,
    recordId: record.id,
    hasLeft: null,
    absent: false,
    returned: false,
    name: null,
    reading: null,
    familyName: null,
    givenName: null,
    formerName: null,
    nameDigest: null,
    readingDigest: null,
    emailDigest: null,
    loginDigest: null,
    emailLinkId: null,
    bindingId: null,
    evidence: null,
  };
}

/** Whether a cell is not what it was. A column that the file lacks says nothing. */
export function differs(value: string | null | undefined, digest: string | null): boolean {
  return value !== undefined && (value === null ? null : digestOf(value)) !== digest;
}

/** The parts to keep with the row. Those of an earlier name go when the name changes. */
export function namePartsOf(row: StaffRow, state: RowState): Pick<RowState, "familyName" | "givenName"> {
  if (row.familyName || row.givenName) return { familyName: row.familyName ?? null, givenName: row.givenName ?? null };
  const { familyName, givenName } = state;
  const isOutdated = (familyName ?? givenName) !== null && differs(row.name ?? undefined, state.nameDigest);
  return isOutdated ? { familyName: null, givenName: null } : { familyName, givenName };
}

/** The providers whose cells are not what they were, each with its new value. */
export function newEvidence(row: StaffRow, state: RowState): [provider: string, value: string | null][] {
  if (!row.evidence) return [];
  const stored = new Map(Object.entries(state.evidence ?? {}));
  return Object.entries(row.evidence).filter(([provider, value]) =>
    differs(value, stored.get(provider)?.digest ?? null),
  );
}

/** Apart from leaving. */
export function saysSomethingNew(row: StaffRow, state: RowState): boolean {
  const { familyName, givenName } = namePartsOf(row, state);
  return (
    state.emailPending === true ||
    familyName !== state.familyName ||
    givenName !== state.givenName ||
    (row.formerName !== undefined && row.formerName !== state.formerName) ||
    differs(row.name ?? undefined, state.nameDigest) ||
    differs(row.reading ?? undefined, state.readingDigest) ||
    differs(row.email, state.emailDigest) ||
    differs(row.login, state.loginDigest) ||
    newEvidence(row, state).length > 0
  );
}

/** One import runs at a time, so that the rows' states stay as they are read. */
export async function lockImports(sql: Sql): Promise<void> {
  await sql.query("select pg_advisory_xact_lock(hashtext('identity.import'))");
}

/** Loads the state of each row that the source has had, or of those with these links, keyed by its id. */
export async function loadStates(
  sql: Sql,
  source: string,
  withPersons = false,
  linkIds?: readonly string[],
): Promise<Map<string, StoredState>> {
  const rows = await sql.query<StoredState & { id: string }>(
    `select l.external_id as id, ${COLUMNS.map(([field, column]) => `r.${column} as ${field}`)},
       exists (select from identity.identity_external_link e
               where e.link_id = email_link_id and not verified and ended_at is null offset 0) as "emailPending",
       case when has_left or $2 then (
         select json_build_object('realmKey', current_realm_key, 'active', status = 'active') from ${personOf(EVERYTHING, "r.principal_id")}
       ) end as person
     from identity.import_row r, ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.link_id = r.link_id")}
     where l.provider = $1 and l.ended_at is null and ($3::uuid[] is null or r.link_id = any ($3))`,
    [source, withPersons, linkIds],
  );
  return new Map(rows.map((row) => [row.id, row]));
}

export async function saveStates(sql: Sql, states: readonly RowState[]): Promise<void> {
  for (let start = 0; start < states.length; start += ROWS_PER_STATEMENT) {
    await sql.query(
      `insert into identity.import_row (${COLUMNS.map(([, column]) => column)})
       select * from json_to_recordset($1) r (${COLUMNS.map(([field, , type]) => `${field} ${type}`)})
       on conflict (link_id, zone) do update set ${COLUMNS.slice(3).map(([, column]) => `${column} = excluded.${column}`)}`,
      [JSON.stringify(states.slice(start, start + ROWS_PER_STATEMENT))],
    );
  }
}

/** The ids of the address links that any source gave these people. */
export async function loadGivenEmails(sql: Sql, persons: readonly PersonState[]): Promise<Set<string>> {
  const rows = await sql.query<{ id: string }>(
    `select email_link_id as id from unnest($1::uuid[]) id, ${rowsOf(EVERYTHING, "import_row", "r", "principal_id = id")}`,
    [persons.flatMap(({ records }) => records.map((record) => record.id))],
  );
  return new Set(rows.map(({ id }) => id));
}

/** SQL for the `NameParts` that a row of this person gave with this very name, or null. */
export function storedNameParts(canonicalId: string, name: string): string {
  return `(select json_build_object('familyName', family_name, 'givenName', given_name)
    from ${ownedBy(EVERYTHING, canonicalId, "import_row", "r")} where coalesce(family_name, given_name) is not null
      and name_digest = left(encode(sha256(convert_to(${name}, 'UTF8')), 'base64'), 20) order by link_id limit 1)`;
}
