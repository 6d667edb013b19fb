import type { Feature } from "../../core/feature.js";
import type { Tables } from "../../core/personal-data.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";

const tables = {
  import_row: {
    personal: {
      columns: [
        "name",
        "reading",
        "name_digest",
        "reading_digest",
        "email_digest",
        "login_digest",
        "family_name",
        "given_name",
        "former_name",
        "evidence",
      ],
      erasure: "delete",
    },
    other: "link_id zone principal_id has_left absent returned email_link_id binding_id",
  },
  // It is made by an erasure, and goes when a complete list lacks the id.
  erased_row: { personal: { columns: ["digest"], erasure: "special" }, other: "source key" },
  source: { other: "name realm_key bond_code return_leavers reading" },
  source_run: { other: "run_id source at actor file_digest counts" },
} satisfies Tables;

declare module "../../core/personal-data.js" {
  interface DeclaredTables extends Record<keyof typeof tables, unknown> {}
}

export const importFeature: Feature = {
  tables,
  guards: { source: ["audit"], source_run: ["audit"] },
  entities: async () => [(await import("./entities.js")).SourceEntity],
  async jobs(hub) {
    const [{ importDueRows }, { dueSources }] = await Promise.all([
      import("./due-rows.js"),
      import("../schedule/index.js"),
    ]);
    async function run(stop: AbortSignal): Promise<void> {
      for (const source of await dueSources(hub)) if (source !== null) await importDueRows(hub, source, stop);
    }
    return [{ name: "dated rows", everyMs: 1_000, beforeServing: true, run }];
  },
  before: { erase: async (sql, id) => (await import("./erased-rows.js")).rememberErasedRows(sql, id) },
  // A leaver who was returned to their earlier realm is active by right.
  votes: `select r.principal_id as "recordId", has_left and not returned as "hasLeft"
    from unnest($1::uuid[]) id, ${rowsOf(EVERYTHING, "import_row", "r", "principal_id = id")},
      ${rowsOf(EVERYTHING, "identity_external_link", "l", "l.link_id = r.link_id")}
    where has_left is not null and l.ended_at is null`,
  disclosure: {
    importRows: `select r.principal_id as "personId", l.provider as source, l.external_id as id, has_left as "hasLeft", name, reading,
        family_name as "familyName", given_name as "givenName", former_name as "formerName", evidence,
        json_build_object('name', name_digest, 'reading', reading_digest, 'email', email_digest, 'login', login_digest) as digests
      from identity.import_row r join identity.identity_external_link l using (link_id)
      where r.principal_id = any ($1) order by l.linked_at, l.provider`,
  },
  checks: [
    `select r.principal_id as id, 'its imported row is keyed by a link that is not its own' as problem
     from identity.import_row r left join identity.identity_external_link l using (link_id, principal_id) where l.zone is null`,
  ],
};
