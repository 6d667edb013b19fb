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
import { ownedBy, personsAmong, rowsOf } from "./sql.js";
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

/** SQL with its values. */
type Part = readonly [text: string, values: readonly unknown[]];

export interface Conditions {
  /** On the row `canonical`. */
  readonly forPage: Part;
  /** A statement that gives `count`. */
  readonly count: Part;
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

/** Who matches a text: as a test of the row `canonical`, and for a caller who is not confined as a query of record ids. */
async function matching(
  reader: Reader,
  sql: Sql,
  text: string,
): Promise<Record<"test" | "records", (bind: Bind) => string>> {
  const [visible, query] = [visibleTo(reader.caller), new NameQuery(text)];
  const listed = await Promise.all(listingsNamed(reader, query).map((record) => personOfRecord(reader, record)));
  const listedIds = listed.flatMap((person) => (person && !person.listing ? person.id : []));
  const others = (bind: Bind): string =>
    `${identified(visible, identifierValues(reader, text).map(bind))} union all select unnest(${bind(listedIds)}::uuid[])`;
  const isMatch = (bind: Bind, byIndex: boolean): string =>
    `${nameTest(query, bind, byIndex)} and ${isFoundBy(visible)}`;
  const records = (bind: Bind): string =>
    `select x.principal_id from identity.person_name x where ${visible("x")} and ${isMatch(bind, true)} union all ${others(bind)}`;
  // The planner cannot guess how common a text is, so this asks first.
  const sampled: unknown[] = [];
  const inOrder = visible.realms || (await sql.query(isCommon(nameTest(query, binder(sampled))), sampled)).length > 0;
  const test = (bind: Bind): string =>
    inOrder
      ? `(exists (select from ${ownedBy(visible, "canonical.principal_id", "person_name", "x")} where ${isMatch(bind, false)}) or canonical.principal_id in (${others(bind)}))`
      : `canonical.principal_id = any (array(${personsAmong(visible, records(bind), "true")}))`;
  return { test, records };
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
  for (const feature of reader.hub.features) own.push(...((await feature.filters?.(reader, filter, bind, sql)) ?? []));
  const text = optionalText(filter.text, limits.identifierLength, ["filter", "text"])?.trim();
  const match = text === undefined ? null : await matching(reader, sql, text);

  const conditions = [...ofKind, ...own].join(" and ");
  function part(make: (bind: Bind) => string): Part {
    const all = [...values];
    return [make(binder(all)), all];
  }
  const forPage = part((bind) => (match ? `${conditions} and ${match.test(bind)}` : conditions));
  if (match && !visible.realms)
    return {
      forPage,
      count: part(
        (bind) =>
          `select count(*)::int from (${personsAmong(visible, match.records(bind), [...ofKind.slice(1), ...own.map((test) => `(${test}) is true`)].join(" and "))}) found`,
      ),
    };
  const counted =
    own.length === 0
      ? "coalesce(sum(people), 0)::int as count from identity.head_count"
      : "count(*)::int from identity.identity_hub";
  return { forPage, count: [`select ${counted} canonical where ${forPage[0]}`, forPage[1]] };
}
