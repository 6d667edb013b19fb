import type { Database } from "../db/database.js";
import type { Clock } from "../kernel/clock.js";
import type { PhoneRegion } from "../kernel/identifier.js";
import type { Log } from "../kernel/log.js";
import type { Caller } from "./access/caller.js";
import type { OidcSettings } from "./access/oidc.js";
import type { ReadLog } from "./audit.js";
import type { Feature } from "./feature.js";
import type { Directory } from "./ports/directory.js";
import type { PersonStores } from "./read/store.js";

/** Enough for an operation on the database as a whole, such as a backup. */
export interface Storage {
  readonly database: Database;
  readonly features: readonly Feature[];
}

/** What every operation works with, whichever way it was called. */
export interface Hub extends Storage {
  readonly settings: {
    readonly home: string;
    readonly phoneRegion: PhoneRegion;
    readonly timeZone: string;
    readonly adminKey: string | null;
    readonly oidc: OidcSettings | null;
  };
  readonly log: Log;
  readonly clock: Clock;
  readonly stores: PersonStores;
  /** For reads that may lag. The same as `stores` where there is no replica. */
  readonly replicaStores: PersonStores;
  readonly directory: Directory;
  readonly logRead: ReadLog;
}

/** The first argument of every operation: the hub, and who is asking. */
export interface Acting<Parts extends Storage = Hub> {
  readonly hub: Parts;
  readonly caller: Caller;
  /** The write engine decides each command, and then writes nothing. */
  readonly rehearses?: boolean;
  /** Gives a signal that fires when nobody waits for the answer any more. */
  readonly whenGone?: (() => AbortSignal) | undefined;
}
