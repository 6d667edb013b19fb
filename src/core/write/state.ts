// People as the write engine loads them: whole, whatever the caller may see. `visible` says what that is.
import type { ChannelHandle } from "../../kernel/identifier.js";
import type { BindingStatus, ExternalLink, Instant, Names, SettableStatus, Status, Zone } from "../model.js";
import type { Registry } from "../registry/registry.js";

/** Loaded only for a confined caller, to whom a row may be in reach of its clearance and still another realm's. */
export interface Confinement {
  readonly inZone?: boolean;
  /** The realms that vouch for a link now, or that a binding belongs to. */
  readonly realmKeys?: readonly string[];
  /** Those of them that are the caller's, where its clearance reaches the vouch. */
  readonly ownRealmKeys?: readonly string[];
}

export interface RecordState extends Names, Pick<Confinement, "inZone"> {
  readonly id: string;
  readonly zone: Zone;
  readonly status: Status;
  /** The feature that set the status, such as `import`. */
  readonly statusVia: string | null;
  readonly statusBeforeMerge: SettableStatus | null;
  readonly mergedIntoId: string | null;
  readonly realmKey: string;
  readonly bondCode: string;
  /** In microseconds. */
  readonly createdAt: number;
  readonly erased: boolean;
  readonly knownTo: readonly string[];
  readonly visible: boolean;
}

/** An erased person's identifiers are null, but no command gets as far as to read them. */
export interface LinkState extends Omit<ExternalLink, "linkedAt">, Confinement {
  readonly externalId: string;
  /** The realms of a local link's writer. None for an address that its writer verified, but that someone else holds. */
  readonly localTo: readonly string[] | null;
  /** Of a stored link that an external or confined caller wrote: the realms that vouch for it now. */
  readonly vouchedBy?: readonly string[] | null;
  readonly visible: boolean;
}

/** Two records, the lower id first, and the realm that says that they are different people. */
export type Mark = readonly [firstId: string, secondId: string, realmKey: string];

export interface BindingState extends Confinement {
  readonly id: string;
  readonly personId: string;
  readonly service: string;
  readonly serviceUid: string;
  readonly status: BindingStatus;
  /** These two are there once it is stored. */
  readonly zone?: Zone;
  readonly statusVia?: string | null;
  readonly visible: boolean;
}

export interface PersonState {
  /** Null for someone who is being created. */
  readonly version: string | null;
  readonly canonical: RecordState;
  /** Oldest first. */
  readonly records: readonly RecordState[];
  /** Ended ones too, and likewise revoked bindings. */
  readonly links: readonly LinkState[];
  readonly bindings: readonly BindingState[];
  /** The pairs of records marked as different people, of which one is this person's. */
  readonly marks: readonly Mark[];
  /** What a read shows, which may be borrowed from a merged record. */
  readonly names: Names;
  /** Present and former, whatever the caller may see. */
  readonly allNames: readonly Names[];
  /** The names that a confined caller's realms keep for when the person lives elsewhere, oldest first. */
  readonly keptNames?: readonly (Names & { readonly realmKey: string })[];
  /** Whether the person is joined to a directory record. */
  readonly joined: boolean;
  /** A join that rests on a shared handle alone, and the record that holds that handle. */
  readonly unstoredJoin: { readonly directoryId: string; readonly recordId: string } | null;
}

/** A person, reached through one record. What is added goes to that record, and leaves with it in an unmerge. */
export interface Target {
  readonly person: PersonState;
  readonly record: RecordState;
}

export interface NewLink extends ChannelHandle {
  readonly verified: boolean;
  readonly localTo?: readonly string[];
}

export interface NewOrigin {
  readonly issuer: string;
  readonly ref: string | null;
  readonly at?: Instant | null;
}

/** Whom a command is about. The engine loads these persons, and whoever holds these identifiers. */
export interface Concerns {
  /** As the caller gave them: UUIDs, `dir:` ids, or malformed. */
  readonly ids?: readonly string[];
  readonly links?: readonly ChannelHandle[];
  /** The service as the channel, and the uid. */
  readonly accounts?: readonly ChannelHandle[];
  /** Digests of idempotency keys. */
  readonly keys?: readonly string[];
}

export interface UsedKey {
  readonly digest: string;
  readonly inputDigest: string;
  readonly recordId: string;
}

export interface Loaded {
  readonly registry: Registry;
  /** By the id of each record. */
  readonly persons: ReadonlyMap<string, PersonState>;
  /** The record that holds each live verified link and each account not revoked, by `claimKey`. */
  readonly holders: ReadonlyMap<string, string>;
  /** The records that have each live local link, by `claimKey`. */
  readonly localHolders: ReadonlyMap<string, readonly string[]>;
  readonly keys: ReadonlyMap<string, UsedKey>;
  /** The services that some realm lists, whatever the caller may see. */
  readonly listedServices: readonly string[];
  /** The canonical id behind each directory id that was asked for, where there is one. */
  readonly enrolled: ReadonlyMap<string, string | null>;
}

export function claimKey(kind: "link" | "account", namespace: string, id: string): string {
  return [kind, namespace, id].join("\n");
}

/** Whether the caller's clearance reaches the row, whichever realm it belongs to. */
export function isInZone(row: Confinement & { readonly visible: boolean }): boolean {
  return row.inZone ?? row.visible;
}
