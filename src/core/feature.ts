import type { EntitySchema } from "@mikro-orm/postgresql";
import type { ZodType } from "zod";
import type { Sql } from "../db/sql.js";
import type { Transaction } from "../db/writes.js";
import type { Acting, Hub } from "./hub.js";
import type { Job } from "./jobs.js";
import type { TableName, Tables } from "./personal-data.js";
import type { Keycloak } from "./ports/keycloak.js";
import type { ScimTarget } from "./ports/scim.js";
import type { Reader } from "./read/reader.js";
import type { Bind, PersonFilter } from "./read/search-filter.js";
import type { Visible } from "./read/visibility.js";
import type { Draft } from "./write/draft.js";
import type { Command } from "./write/engine.js";

/** What happens to a record as a whole. */
export type RecordChange = "merge" | "unmerge" | "erase";

export interface Written {
  readonly draft: Draft;
  readonly command: Pick<Command<unknown>, "via" | "reason" | "scheduled" | "save">;
}

export interface AfterWrite {
  readonly acting: Acting;
  readonly transaction: Transaction;
  /** They have one reason, and no person in common. */
  readonly writes: readonly Written[];
}

/** What only a server has opened or read. */
export interface Serving {
  readonly scimTargets: readonly ScimTarget[];
  /** Set where the server keeps it in step. */
  readonly keycloak?: { readonly admin: Keycloak; readonly loginService: string | undefined } | undefined;
  readonly refreshSeconds: number;
  readonly deactivatesLeavers: boolean;
}

/**
 * All that the core knows of a feature. Its functions, triggers and grants are in sql/, in a file of its folder's name.
 * Its tables are backed up and restored with no more said, and rows that are keyed by a record stay with it through merges.
 */
export interface Feature {
  /** Every column of its tables, and what erasure does to them. */
  readonly tables: Tables;
  /** Those of its tables that MikroORM maps. */
  readonly entities?: () => Promise<EntitySchema[]>;
  /** The types of event that its triggers write, with their payloads. One with a `realmKey` belongs to that realm. */
  readonly events?: Readonly<Record<string, ZodType>>;
  /** Its background work. */
  readonly jobs?: (hub: Hub, serving: Serving) => Job[] | Promise<Job[]>;
  /** By type, its fields that identity:names reads. */
  readonly namesFields?: Readonly<Record<string, readonly string[]>>;
  /** Its conditions on the row `canonical`, for the parts of a search's filter that are its own. */
  readonly filters?: (reader: Reader, filter: PersonFilter, bind: Bind, sql: Sql) => string[] | Promise<string[]>;
  /** For the picker: SQL for the `principal_id` of the records that its own texts find by the parameter `text`. */
  readonly findsBy?: (visible: Visible, text: string) => string;
  /** The services whose accounts sign people in. Only an admin binds one, and a leaver's need only be suspended. */
  readonly signInServices?: readonly string[];
  /** Called in the change's transaction just before it is written, with the record that merges, leaves or is erased. */
  readonly before?: Partial<Record<RecordChange, (sql: Sql, recordId: string) => Promise<void>>>;
  /** Follows a command in its transaction, once it is written. `applies` does no I/O, and `run` may write with `writeIn`. */
  readonly after?: {
    applies(draft: Draft, command: Written["command"]): boolean;
    run(written: AfterWrite): Promise<void>;
  };
  /** For an unmerge's warnings: SQL that gives a `code`, a `what` and a `recordId` for each row of the realms `$3` that the records `$1` got after `$2`. */
  readonly addedSince?: string;
  /** Whether an internal directory's roles and projects no longer apply to this person, who lives in the external zone. */
  readonly withholdsGrants?: (reader: Reader, canonicalId: string) => Promise<boolean>;
  /** Its files in an export, by name: a table with `principal_id`, as `item`, and the SQL of each column. */
  readonly exports?: Readonly<
    Record<string, { readonly from: TableName; readonly columns: Readonly<Record<string, string>> }>
  >;
  /** For a person's version: what the caller may see of its rows, as far as they can change without an event. */
  readonly versioned?: (reader: Reader, canonicalId: string) => Promise<unknown>;
  /** Its sections of a disclosure, by name: SQL whose parameter is the ids of the person's records. */
  readonly disclosure?: Readonly<Record<string, string>>;
  /** For `verify`: the triggers that its tables must have. */
  readonly guards?: Readonly<Record<string, readonly string[]>>;
  /** For `verify`: SQL that gives an `id` and a `problem` for each fault. */
  readonly checks?: readonly string[];
}

export function signInServices(features: readonly Feature[]): string[] {
  return features.flatMap((feature) => feature.signInServices ?? []);
}
