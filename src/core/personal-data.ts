// The one declaration of which columns hold personal data. Erasure and `verify` follow it,
// and a test fails on any column of the database that is not named here or in a feature's tables.

export interface TableDeclaration {
  /** Columns that name someone, or follow from their names or identifiers. */
  readonly personal?: {
    readonly columns: readonly string[];
    /** `blank` and `delete` find the rows by `principal_id`. A `special` table has a step of its own. */
    readonly erasure: "blank" | "delete" | "special";
  };
  /** Opaque ids, codes, counts and times, separated by spaces. */
  readonly other: string;
  /** A server fills it just by running, so its rows do not keep a restore from taking the hub for empty. */
  readonly writtenUnasked?: boolean;
}

/** By the table's name in the schema `identity`. */
export type Tables = Readonly<Record<string, TableDeclaration>>;

const CORE_TABLES = {
  identity_hub: {
    personal: { columns: ["display_name", "name_reading", "name_key", "reading_key"], erasure: "blank" },
    other: `principal_id zone status status_via origin_municipality_id origin_realm_key origin_issuer origin_ref origin_at
      current_municipality_id current_realm_key bond_code bond_at merged_into_id merged_at status_before_merge created_at erased_at`,
  },
  identity_external_link: {
    personal: { columns: ["external_id"], erasure: "blank" },
    other: "link_id zone principal_id provider verified clearance by_admin local_to linked_at ended_at",
  },
  service_binding: {
    personal: { columns: ["service_uid"], erasure: "blank" },
    other: "binding_id zone principal_id service status status_via bound_via bound_at revoked_at",
  },
  idempotency_key: { personal: { columns: ["digest", "input_digest"], erasure: "delete" }, other: "principal_id" },
  claim: { personal: { columns: ["digest"], erasure: "special" }, other: "principal_id zone clearance" },
  lineage_reason: { personal: { columns: ["reason"], erasure: "special" }, other: "principal_id seq zone" },
  token_actor: { personal: { columns: ["subject"], erasure: "special" }, other: "actor zone" },
  principal: {
    other: "principal_id canonical_id zone chain_length chain_head has_internal_links has_external_links known_to",
  },
  lineage_event: {
    other: "principal_id seq zone event_id event_no event_type at actor related_id payload hash realm_keys acting_user",
  },
  belonging: { other: "principal_id item_id realm_key zone since until" },
  realm_name: {
    personal: { columns: ["display_name", "name_reading", "name_key", "reading_key"], erasure: "delete" },
    other: "principal_id realm_key zone at",
  },
  person_name: {
    personal: { columns: ["display_name", "name_reading", "spellings"], erasure: "delete" },
    other: "principal_id zone former_at realm_key",
  },
  recent_change: { other: "transaction_id record_ids" },
  realm_feed: { other: "realm_key position" },
  service_change: { other: "change_id realm_key actor added removed last_created_at last_id done" },
  audit_entry: { other: "seq entry_id type at actor acting_user payload hash" },
  feed_queue: { other: "event_no event_id principal_id seq zone" },
  feed: { other: "position event_id principal_id seq zone" },
  head_count: { other: "zone current_realm_key bond_code status people" },
  distinct_pair: { other: "first_id second_id realm_key" },
  municipality: { other: "id name parent_id" },
  realm: { other: "key name zone municipality_id services max_bond_code former_services" },
  bond_kind: { other: "code strength internal_only" },
  reserved_provider: { other: "name" },
  lease: { other: "name holder until", writtenUnasked: true },
  api_key: {
    other: `key_id name digest scopes clearance created_at revoked_at realm_keys services source log_reads expires_at last_used_on
      former_digest former_until`,
  },
} satisfies Tables;

/** Each feature adds the names of its tables to this. */
export interface DeclaredTables extends Record<keyof typeof CORE_TABLES, unknown> {}
export type TableName = keyof DeclaredTables;

export function declaredTables(features: readonly { readonly tables: Tables }[]): Tables {
  return Object.assign({}, CORE_TABLES, ...features.map((feature) => feature.tables));
}

/** By table: the columns that an erasure blanks, or null where it deletes the rows. */
export function erasurePlan(tables: Tables): Record<string, readonly string[] | null> {
  const plan: Record<string, readonly string[] | null> = {};
  for (const [name, { personal }] of Object.entries(tables)) {
    if (personal && personal.erasure !== "special") plan[name] = personal.erasure === "blank" ? personal.columns : null;
  }
  return plan;
}
