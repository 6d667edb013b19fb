import type { EntitySchema } from "@mikro-orm/postgresql";
import type { ZodType } from "zod";
import type { Sql } from "../db/sql.js";
import type { Hub } from "./hub.js";
import type { Job } from "./jobs.js";
import type { Tables } from "./personal-data.js";
import type { ScimTarget } from "./ports/scim.js";
import type { Reader } from "./read/reader.js";

/** What happens to a record as a whole. */
export type RecordChange = "merge" | "unmerge" | "erase";

/** What only a server has opened or read. */
export interface Serving {
  readonly scimTargets: readonly ScimTarget[];
  readonly refreshSeconds: number;
  readonly deactivatesLeavers: boolean;
  readonly isFirstWorker: boolean;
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
  /** The services whose accounts sign people in. Only an admin binds one, and a leaver's need only be suspended. */
  readonly signInServices?: readonly string[];
  /** Called in the change's transaction just before it is written, with the record that merges, leaves or is erased. */
  readonly before?: Partial<Record<RecordChange, (sql: Sql, recordId: string) => Promise<void>>>;
  /** SQL that gives a `recordId` and `hasLeft` for each of its votes on whether the records `$1` have left. */
  readonly votes?: string;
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
