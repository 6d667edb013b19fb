import { operation } from "../../core/access/gate.js";
import { recordWhereAble } from "../../core/audit.js";
import type { Acting, Storage } from "../../core/hub.js";
import { batchesOf, inSnapshot } from "../../db/snapshot.js";
import { instant } from "../../db/sql.js";

export type Row = Readonly<Record<string, string | boolean | null>>;

export interface Listing {
  readonly name: string;
  readonly columns: readonly string[];
  readonly batches: AsyncIterable<Row[]>;
}

interface Source {
  readonly from: string;
  /** The SQL of each column, under its name in the export. */
  readonly columns: Readonly<Record<string, string>>;
}

const IDS = { person_id: "principal.canonical_id", record_id: "principal.principal_id" };

const SOURCES: Readonly<Record<string, Source>> = {
  people: {
    from: "identity.identity_hub",
    columns: {
      ...IDS,
      name: "display_name",
      name_reading: "name_reading",
      status: "status",
      zone: "item.zone",
      realm: "current_realm_key",
      municipality: "current_municipality_id",
      bond: "bond_code",
      bond_at: instant("bond_at"),
      origin_realm: "origin_realm_key",
      origin_municipality: "origin_municipality_id",
      origin_issuer: "origin_issuer",
      origin_ref: "origin_ref",
      origin_at: instant("origin_at"),
      created_at: instant("created_at"),
      merged_into_id: "merged_into_id",
      merged_at: instant("merged_at"),
      erased_at: instant("erased_at"),
    },
  },
  links: {
    from: "identity.identity_external_link",
    columns: {
      ...IDS,
      link_id: "link_id",
      provider: "provider",
      external_id: "external_id",
      verified: "verified",
      zone: "item.zone",
      linked_at: instant("linked_at"),
      ended_at: instant("ended_at"),
    },
  },
  accounts: {
    from: "identity.service_binding",
    columns: {
      ...IDS,
      binding_id: "binding_id",
      service: "service",
      account: "service_uid",
      status: "status",
      zone: "item.zone",
      bound_at: instant("bound_at"),
      revoked_at: instant("revoked_at"),
    },
  },
};

/** Hands over the records, the links, the accounts and the features' rows, all as of one moment. A person's rows are together. */
export const exportPeople = operation(
  "operator",
  async (acting: Acting<Storage>, take: (listing: Listing) => Promise<void>): Promise<void> => {
    await recordWhereAble(acting, "export");
    return inSnapshot(acting.hub.database, async (sql) => {
      const ofFeatures = acting.hub.features.flatMap((feature) => Object.entries(feature.exports ?? {}));
      const sources = ofFeatures.map(
        ([name, { from, columns }]) => [name, { from: `identity.${from}`, columns: { ...IDS, ...columns } }] as const,
      );
      for (const [name, { from, columns }] of [...Object.entries(SOURCES), ...sources]) {
        const selected = Object.entries(columns).map(([column, value]) => `${value} as ${column}`);
        const query = `select ${selected.join()} from ${from} item join identity.principal using (principal_id) order by 1, 2, 3`;
        await take({ name, columns: Object.keys(columns), batches: batchesOf<Row>(sql, query) });
      }
    });
  },
);
