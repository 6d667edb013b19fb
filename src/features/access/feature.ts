import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { instant } from "../../db/sql.js";
import { pendingTest } from "./pending.js";
import { BEHIND, catchUp, differing, refresh } from "./state.js";
import { versionedAccess } from "./why.js";

const tables = {
  access_rule: { other: "rule_id realm_key service bond_codes unit_ids titles attributes all_unit_ids created_at" },
  access_exception: {
    personal: { columns: ["reason"], erasure: "delete" },
    other: "exception_id principal_id service realm_key everywhere granted until actor at review_item_id ended_at",
  },
  access_by_hand: { other: "binding_id principal_id realm_key" },
  access_state: { other: "principal_id realm_key services pending added removed" },
  access_cursor: { other: "name position", writtenUnasked: true },
  access_todo: { other: "principal_id service" },
  shared_account: {
    personal: { columns: ["service_uid", "reason"], erasure: "delete" },
    other: "service principal_id actor at",
  },
  reconciliation: { other: "service at counts" },
  found_account: {
    personal: { columns: ["service_uid", "login"], erasure: "delete" },
    other: "service situation principal_id",
  },
  access_review: { other: "review_id name realm_key service started_at closed_at report_digest" },
  access_review_item: {
    personal: { columns: ["person_name", "unit", "service_uid", "why", "reason"], erasure: "blank" },
    // The erasure of whoever decided blanks their name, below.
    other:
      "item_id review_id principal_id service granted_by reviewer_id keep decided_at decided_by decider_id decider_name",
  },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

const FORGET_DECIDER = `update identity.access_review_item set decider_name = null
  where decider_id = any (array(select principal_id from identity.principal where canonical_id = (select canonical_id from identity.principal where principal_id = $1)))`;
const HAS_OWN = {
  name: "access-in-use",
  text: "select where exists (select from identity.access_rule) or exists (select from identity.access_exception)",
};

export const accessFeature: Feature = {
  tables,
  entities: async () => (await import("./entities.js")).ACCESS_ENTITIES,
  guards: {
    access_state: ["record_insert", "record_update"],
    access_rule: ["audit"],
    access_review: ["audit", "check_open"],
    access_review_item: ["check_open"],
  },
  jobs: (hub) => [{ name: "access", everyMs: 1_000, run: (stop) => catchUp({ hub, caller: operator("serve") }, stop) }],
  filters: async (reader, { servicesPending }, _, sql) =>
    servicesPending == null ? [] : [await pendingTest(reader, sql, servicesPending)],
  versioned: versionedAccess,
  before: { erase: async (sql, recordId) => void (await sql.query(FORGET_DECIDER, [recordId])) },
  // Posts, attributes and exceptions are saved by their commands. The job follows the other changes, within a second or two.
  after: {
    applies: (draft, { save }) => save !== undefined && draft.persons.size > 0,
    async run({ transaction: { sql }, writes }) {
      if ((await sql.query(HAS_OWN)).length > 0)
        await refresh(
          sql,
          writes.flatMap(({ draft }) => [...draft.persons.keys()]),
        );
    },
  },
  disclosure: {
    accessExceptions: `select principal_id as "personId", service, realm_key as "realmKey", granted, until::text, reason, actor, ${instant("at")} as at,
      ${instant("ended_at")} as "endedAt" from identity.access_exception x where principal_id = any ($1) order by x.at`,
    sharedAccounts: `select principal_id as "personId", service, service_uid as "serviceUid", reason from identity.shared_account where principal_id = any ($1) order by at`,
    reconciledAccounts: `select principal_id as "personId", service, service_uid as "serviceUid", login, situation from identity.found_account
      where principal_id = any ($1) order by 2, 3`,
    reviewItems: `select principal_id as "personId", name as review, person_name as "personName", unit, item.service, service_uid as "serviceUid", why, keep, reason,
      ${instant("decided_at")} as "decidedAt" from identity.access_review_item item join identity.access_review using (review_id)
      where principal_id = any ($1) order by started_at, item_id`,
    reviewDecisions: `select decider_id as "personId", decider_name as name, item_id as "itemId", keep, ${instant("decided_at")} as at
      from identity.access_review_item where decider_id = any ($1) order by decided_at`,
  },
  checks: [
    `select id, 'what is stored as due to it is not what the rules give' as problem
     from (${differing(`select principal_id from identity.principal except (${BEHIND})`, "'{}'::text[]")}) stale`,
  ],
};
