// A search's filter as SQL, in the form that keeps its cost from following the size of the hub.
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { normalNamespace } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { NameQuery } from "../../kernel/name-query.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText } from "../../kernel/text.js";
import type { Status } from "../model.js";
import { getBondKind, getRealm } from "../registry/registry.js";
import { personOfRecord } from "./lookup.js";
import type { Reader } from "./reader.js";
import { ownedBy, rowsOf } from "./sql.js";
import {
  hasLetters,
  holdsWords,
  identified,
  identifierValues,
  isFoundBy,
  listingsNamed,
  wordingValues,
} from "./text-match.js";
import { belongs, inRealms, isResident, visibleTo } from "./visibility.js";

export interface PersonFilter {
  readonly text?: string | null;
  readonly realmKey?: string | null;
  readonly bondCode?: string | null;
  readonly status?: Status | null;
  readonly service?: string | null;
  readonly ids?: readonly string[] | null;
  // The features test these.
  readonly servicesPending?: boolean | null;
  readonly overrulesSource?: boolean | null;
  readonly unitId?: string | null;
  readonly attribute?: { readonly key: string; readonly value: string } | null;
}

/** Conditions on the row `canonical`, which share their parameters. */
export interface Conditions {
  readonly forPage: string;
  /** A statement that gives `count`. */
  readonly count: string;
  readonly values: readonly unknown[];
}

/** A text that more than 1 in 200 names hold is common, and a page fills soon by testing people in their order. */
const isCommon = (test: string): string =>
  `select from (select spellings from identity.person_name limit 1000) x having count(*) filter (where ${test}) > 5`;

export type Bind = (value: unknown) => string;

function binder(values: unknown[]): Bind {
  return (value) => `$${values.push(value)}`;
}

/** A test of the row `x` of person_name. */
function nameTest({ wordings }: NameQuery, bind: Bind, byIndex = false): string {
  const tests = wordings.map((wording) => {
    const [patterns, letters] = wordingValues(wording);
    return holdsWords(bind(patterns)) + (byIndex && wording.isIndexed ? ` and ${hasLetters(bind(letters))}` : "");
  });
  return `(${tests.join(" or ") || "false"})`;
}

/** The tests for a page and for a count. The planner cannot guess how common a text is, so this asks first. */
async function textTests(reader: Reader, sql: Sql, text: string, bind: Bind): Promise<[string, string]> {
  const [visible, query] = [visibleTo(reader.caller), new NameQuery(text)];
  const listed = await Promise.all(listingsNamed(reader, query).map((record) => personOfRecord(reader, record)));
  const listedIds = listed.flatMap((person) => (person && !person.listing ? person.id : []));
  const others = `${identified(visible, identifierValues(reader, text).map(bind))} union all select unnest(${bind(listedIds)}::uuid[])`;
  const sampled: unknown[] = [];
  const inOrder = visible.realms || (await sql.query(isCommon(nameTest(query, binder(sampled))), sampled)).length > 0;

  const isMatch = `${nameTest(query, bind, !inOrder)} and ${isFoundBy(visible)}`;
  const ofPerson = `(exists (select from ${ownedBy(visible, "canonical.principal_id", "person_name", "x")} where ${isMatch})
    or canonical.principal_id in (${others}))`;
  if (visible.realms) return [ofPerson, ofPerson];
  const ids = `select member.canonical_id from identity.person_name x join identity.principal member using (principal_id)
    where ${visible("x", "member")} and ${isMatch} union all ${others}`;
  const among = `canonical.principal_id = any (array(${ids}))`;
  return inOrder ? [ofPerson, `canonical.principal_id in (${ids})`] : [among, among];
}

export async function conditionsFor(reader: Reader, sql: Sql, filter: PersonFilter): Promise<Conditions> {
  const visible = visibleTo(reader.caller);
  const values: unknown[] = [];
  const bind = binder(values);

  // The head count has these columns too.
  const ofKind = ["canonical.status <> 'merged'", visible("canonical")];
  if (filter.realmKey != null) {
    const realm = getRealm(await reader.registry(), filter.realmKey, ["filter", "realmKey"]);
    ofKind.push(`canonical.current_realm_key = ${bind(realm.key)}`, `canonical.zone = ${bind(realm.zone)}`);
  }
  if (filter.bondCode != null) {
    const bond = getBondKind(await reader.registry(), filter.bondCode, ["filter", "bondCode"]);
    ofKind.push(`canonical.bond_code = ${bind(bond.code)}`, isResident(visible));
  }
  if (filter.status != null) ofKind.push(`canonical.status = ${bind(filter.status)}`);

  const own: string[] = [];
  if (visible.realms) {
    own.push(
      `canonical.principal_id in (select canonical_id from identity.principal where ${inRealms(visible, "known_to")})`,
    );
  }
  if (filter.service != null) {
    const test = `x.service = ${bind(normalNamespace(filter.service))} and x.status <> 'revoked' and ${belongs(visible, "x", "binding_id")}`;
    own.push(`canonical.principal_id in (select member.canonical_id from identity.service_binding x
      join identity.principal member using (principal_id) where ${visible("x", "member")} and ${test})`);
  }
  if (filter.ids != null) {
    if (filter.ids.length > limits.filterIds)
      throw new Refusal("LIMIT_EXCEEDED", `ids is limited to ${limits.filterIds} items.`, ["filter", "ids"]);
    own.push(`canonical.principal_id = any (array(
      select record.canonical_id from unnest(${bind(filter.ids.filter(isUuid))}::uuid[]) id, ${rowsOf(visible, "principal", "record", "record.principal_id = id")}))`);
  }
  for (const feature of reader.hub.features) own.push(...(feature.filters?.(reader, filter, bind) ?? []));
  const text = optionalText(filter.text, limits.identifierLength, ["filter", "text"])?.trim();
  const [inPage = [], inCount = []] = text === undefined ? [] : await textTests(reader, sql, text, bind);

  const all = (last: string | never[]): string => ofKind.concat(own, last).join(" and ");
  const count =
    own.length === 0 && text === undefined
      ? `select coalesce(sum(people), 0)::int as count from identity.head_count canonical where ${all([])}`
      : `select count(*)::int from identity.identity_hub canonical where ${all(inCount)}`;
  return { forPage: all(inPage), count, values };
}
