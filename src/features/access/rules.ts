// The rules that say to whom a realm's service is due.
import { randomUUID } from "node:crypto";
import { operation } from "../../core/access/gate.js";
import { actAs } from "../../core/access/writer.js";
import type { Acting } from "../../core/hub.js";
import { perRequest } from "../../core/read/per-request.js";
import type { Reader } from "../../core/read/reader.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { getBondKind, getRealm, loadRegistry } from "../../core/registry/registry.js";
import { queryOne, type Sql } from "../../db/sql.js";
import type { Transaction } from "../../db/writes.js";
import { isMassChange } from "../../kernel/brake.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { checkKeyCount } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { requiredText } from "../../kernel/text.js";
import { getAttributeKey, type PersonAttribute } from "../statements/index.js";
import { isDue, isUnwanted, liveAccounts } from "./due.js";
import { catchUp, followDay, lockAccess } from "./state.js";

/** A part is null where the rule does not ask. */
export interface Rule {
  readonly id: string;
  readonly realmKey: string;
  readonly service: string;
  readonly bondCodes: readonly string[] | null;
  readonly unitIds: readonly string[] | null;
  readonly titles: readonly string[] | null;
  readonly attributes: readonly PersonAttribute[] | null;
}

export interface DescribedRule extends Rule {
  /** Such as: bond internal; unit Sales or Support. */
  readonly description: string;
}

interface Flags {
  readonly dryRun?: boolean;
  readonly passBrake?: boolean;
}

export type RuleInput = Flags &
  Pick<Rule, "realmKey" | "service"> & { readonly [Part in keyof Rule]?: Rule[Part] | null };

/** A refused change has none of it. */
export type RulePayload = Partial<RuleOutcome>;

export interface RuleOutcome {
  readonly rule: DescribedRule | null;
  readonly gaining: number;
  readonly losing: number;
  /** Up to 50 of each. */
  readonly gainerIds: readonly string[];
  readonly loserIds: readonly string[];
  /** Whether it takes an account from so many that it needs `passBrake`. */
  readonly braked: boolean;
  readonly changed: boolean;
}

const either = (word: string, values: string): string =>
  `'${word} ' || (select string_agg(value, ' or ') from ${values})`;

/** SQL for the row `rule` in words. */
export const RULE_IN_WORDS = `coalesce(nullif(concat_ws('; ', ${either("bond", "jsonb_array_elements_text(rule.bond_codes)")},
  ${either("unit", `(select (select name from identity.org_unit_version where unit_id = id::uuid and days @> current_date) as value from jsonb_array_elements_text(rule.unit_ids) id) unit`)},
  ${either("title", "jsonb_array_elements_text(rule.titles)")},
  (select string_agg(key || ' = ' || value, '; ') from jsonb_to_recordset(rule.attributes) asked (key text, value text))), ''), 'everyone')`;

const RULES = `select rule_id as id, realm_key as "realmKey", service, bond_codes as "bondCodes", unit_ids as "unitIds", titles, attributes,
  ${RULE_IN_WORDS} as description from identity.access_rule rule`;

async function findRule(sql: Sql, id: string): Promise<DescribedRule | null> {
  return (await sql.query<DescribedRule>(`${RULES} where rule_id = $1`, [isUuid(id) ? id : null]))[0] ?? null;
}

/** Those of the realms that the caller may see. */
export const rulesInSight = perRequest(async (reader, asked: readonly "all"[]) => {
  const keys = (await reader.registry()).realms.map(({ key }) => key);
  const rules = await reader.store.sql.query<DescribedRule>(
    `${RULES} where realm_key = any ($1) order by realm_key, service, created_at`,
    [keys],
  );
  return asked.map(() => rules);
});

export const listRules = operation(
  "identity:read",
  async (reader: Reader, { realmKey }: { readonly realmKey?: string | null }) => {
    const realm = realmKey == null ? null : getRealm(await reader.registry(), realmKey, ["realmKey"]);
    return (await rulesInSight(reader, "all")).filter((rule) => !realm || rule.realmKey === realm.key);
  },
);

/** An empty list would pass for one that asks nothing, and give the service to everyone. */
function listOf<Item, Value>(
  given: readonly Item[] | null | undefined,
  field: string,
  read: (item: Item) => Value,
): Value[] | null {
  if (given?.length === 0) throw new Refusal("INVALID_INPUT", `${field} must name something, or be left out.`, [field]);
  return given ? [...new Set(checkKeyCount(given, field).map(read))] : null;
}

async function ruleFrom({ caller }: Acting, sql: Sql, input: RuleInput): Promise<Rule> {
  const registry = await loadRegistry(sql, caller);
  const [realm, service] = [getRealm(registry, input.realmKey, ["realmKey"]), getNamespace(input.service, ["service"])];
  if (!realm.services.includes(service))
    throw new Refusal("INVALID_INPUT", `The realm does not list ${service}. Add it to the realm's services first.`, [
      "service",
    ]);
  const unitIds = listOf(input.unitIds, "unitIds", (id) => id.toLowerCase());
  const units = await sql.query("select from identity.org_unit where unit_id = any ($1) and realm_key = $2", [
    unitIds?.filter(isUuid),
    realm.key,
  ]);
  if (unitIds && units.length < unitIds.length)
    throw new Refusal("NOT_FOUND", "A unit is not one of this realm's.", ["unitIds"]);
  const text = (value: string, field: string): string => requiredText(value, limits.identifierLength, [field]).trim();
  return {
    id: input.id?.toLowerCase() ?? randomUUID(),
    realmKey: realm.key,
    service,
    bondCodes: listOf(input.bondCodes, "bondCodes", (code) => getBondKind(registry, code, ["bondCodes"]).code),
    unitIds,
    titles: listOf(input.titles, "titles", (title) => text(title, "titles")),
    attributes: listOf(input.attributes, "attributes", ({ key, value }) => ({
      key: getAttributeKey(key, ["attributes"]),
      value: text(value, "attributes"),
    })),
  };
}

/** Compares the realm's people with what is stored of them, and notes those who differ. */
const COMPARE = `with person as materialized (
    select principal_id as id, ${isDue("$2::text")} as is_due, coalesce((select $2 = any (services) from identity.access_state where principal_id = canonical.principal_id), false) as was_due
    from identity.identity_hub canonical where current_realm_key = $1 and status = 'active'),
  changed as materialized (select * from person where is_due <> was_due),
  noted as (insert into identity.access_todo select id, $2 from changed on conflict do nothing)
  select count(*) filter (where is_due)::int as gaining, count(*) filter (where was_due)::int as losing,
    array(select id::text from changed where is_due limit 50) as "gainerIds", array(select id::text from changed where was_due limit 50) as "loserIds",
    (select count(*)::int from changed, ${rowsOf(EVERYTHING, "identity_hub", "canonical", "canonical.principal_id = changed.id")}
     where was_due and exists (select ${liveAccounts(EVERYTHING)} and b.service = $2 and ${isUnwanted(EVERYTHING)})) as "accountsLost"
  from changed`;
const HOLDERS = `select count(distinct canonical_id)::int from identity.service_binding b join identity.principal using (principal_id)
  join identity.identity_hub canonical on canonical.principal_id = canonical_id
  where service = $2 and b.status <> 'revoked' and current_realm_key = $1 and canonical.status = 'active'`;

/** `change` gives the rule that it has saved or deleted. A dry run makes the change too, and takes it back. */
async function changing(
  acting: Acting,
  flags: Flags,
  change: (transaction: Transaction) => Promise<Rule>,
): Promise<RuleOutcome> {
  await catchUp(acting);
  const outcome = await acting.hub.database.transaction(async (transaction) => {
    const { sql } = transaction;
    await lockAccess(sql);
    await actAs(sql, acting);
    await sql.query("savepoint rehearsal; set local statement_timeout = 0; set local jit = off");
    const all = (): Promise<unknown[]> => sql.query(`${RULES} order by 1`);
    const before = JSON.stringify(await all());
    const { id, realmKey, service } = await change(transaction);
    await followDay(sql, acting.hub.clock.today());
    const { accountsLost, ...counted } = await queryOne<
      Omit<RuleOutcome, "rule" | "braked" | "changed"> & { accountsLost: number }
    >(sql, COMPARE, [realmKey, service]);
    const { count } = isMassChange(accountsLost, 0)
      ? await queryOne<{ count: number }>(sql, HOLDERS, [realmKey, service])
      : { count: 0 };
    const braked = isMassChange(accountsLost, count);
    if (braked && !flags.dryRun && !flags.passBrake)
      throw new Refusal(
        "LIMIT_EXCEEDED",
        `This takes ${service} from ${accountsLost} of the ${count} people who have it. If that is right, pass the brake.`,
        ["passBrake"],
      );
    const result = {
      ...counted,
      braked,
      rule: await findRule(sql, id),
      changed: !flags.dryRun && before !== JSON.stringify(await all()),
    };
    if (flags.dryRun) await sql.query("rollback to rehearsal");
    return result;
  });
  await catchUp(acting);
  return outcome;
}

async function getRule(acting: Acting, sql: Sql, id: string): Promise<Rule> {
  const [rule, { realms }] = [await findRule(sql, id), await loadRegistry(sql, acting.caller)];
  if (rule && realms.some(({ key }) => key === rule.realmKey)) return rule;
  throw new Refusal("NOT_FOUND", "There is no such rule.", ["id"]);
}

export const saveAccessRule = operation("identity:admin", (acting: Acting, input: RuleInput) =>
  changing(acting, input, async ({ em, sql }) => {
    const [rule, stored] = [
      await ruleFrom(acting, sql, input),
      input.id == null ? null : await getRule(acting, sql, input.id),
    ];
    if (stored && (stored.realmKey !== rule.realmKey || stored.service !== rule.service))
      throw new Refusal("INVALID_INPUT", "A rule's realm and service are fixed. Delete it, and save another.", [
        "service",
      ]);
    await em.upsert<Rule>("AccessRule", rule);
    return rule;
  }),
);

export const deleteAccessRule = operation("identity:admin", (acting: Acting, input: Flags & { readonly id: string }) =>
  changing(acting, input, async ({ em, sql }) => {
    const rule = await getRule(acting, sql, input.id);
    await em.nativeDelete<Rule>("AccessRule", { id: rule.id });
    return rule;
  }),
);
