import { z } from "zod";
import { operator } from "../../core/access/operator.js";
import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { instant } from "../../db/sql.js";
import { recordsToSettle, settleAfter } from "./decisions.js";
import { settleDue } from "./due.js";
import { IMPORT } from "./model.js";
import { hasAttribute, isOverruled, isReturnedLeaver, withAttributeLike } from "./read.js";

const tables = {
  statement: {
    personal: { columns: ["says", "later", "gave", "earlier"], erasure: "delete" },
    other: "link_id principal_id zone source due_on author",
  },
  decision: {
    personal: { columns: ["value", "against", "reason"], erasure: "delete" },
    other: "decision_id principal_id field realm_key merged_id at actor",
  },
  attribute: { personal: { columns: ["value"], erasure: "delete" }, other: "principal_id realm_key key zone rank" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const statementsFeature: Feature = {
  tables,
  events: { attribute_change: z.strictObject({ realmKey: z.string(), keys: z.array(z.string()) }) },
  guards: { attribute: ["record_insert", "record_update", "record_delete"] },
  jobs: (hub) => [
    {
      name: "dated statements",
      everyMs: 1_000,
      beforeServing: true,
      run: (stop) => settleDue({ hub, caller: operator("serve") }, stop),
    },
  ],
  after: { applies: (draft, { via }) => via !== IMPORT && recordsToSettle(draft).length > 0, run: settleAfter },
  filters: (reader, { attribute, overrulesSource }, bind) => [
    ...(attribute ? [hasAttribute(reader, attribute, bind)] : []),
    ...(overrulesSource == null ? [] : [`${overrulesSource ? "" : "not "}${isOverruled(reader)}`]),
  ],
  findsBy: withAttributeLike,
  withholdsGrants: isReturnedLeaver,
  exports: {
    attributes: { from: "attribute", columns: { realm: "realm_key", key: "key", value: "value", zone: "item.zone" } },
  },
  disclosure: {
    statements: `select s.principal_id as "personId", source, l.external_id as id, says, later, earlier
      from identity.statement s join identity.identity_external_link l using (link_id) where s.principal_id = any ($1) order by l.linked_at, source`,
    decisions: `select principal_id as "personId", field, value, ${instant("at")} as at, actor, reason
      from identity.decision where principal_id = any ($1) order by 4`,
    attributes: `select principal_id as "personId", realm_key as "realmKey", key, value from identity.attribute where principal_id = any ($1) order by key, rank`,
  },
  checks: [
    `select s.principal_id as id, 'its statement is keyed by a link that is not its own' as problem
     from identity.statement s left join identity.identity_external_link l using (link_id, principal_id) where l.zone is null`,
  ],
};
