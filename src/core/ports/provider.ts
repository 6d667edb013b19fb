import { HubError } from "../../kernel/errors.js";
import type { ChannelHandle, PhoneRegion } from "../../kernel/identifier.js";
import type { Log } from "../../kernel/log.js";

/** One person as a directory describes them. */
export interface DirectoryRecord {
  /** The directory's own stable id. Opaque. */
  readonly personId: string;
  readonly displayName: string | null;
  readonly roles: readonly string[];
  readonly projectIds: readonly string[];
  /** In normal form, each once, a channel's newest last. Addresses are handles of the channel `email`. */
  readonly handles: readonly ChannelHandle[];
  /** False for someone who has left. */
  readonly active: boolean;
  /** True where it is not active only because its status cannot be read. It then grants nothing, but has not left. */
  readonly statusUnknown?: boolean;
  /** The name of the provider that produced it. */
  readonly source: string;
  readonly fetchedAt: Date;
}

export interface UnseenColumn {
  readonly field: "roles" | "projectIds";
  readonly column: string;
}

/** Something for an operator to put right. */
export interface Problem {
  /** A file, a setting, a column or a record. */
  readonly where: string;
  readonly what: string;
  readonly fix: string;
}

/**
 * A source of people. Each lookup takes a batch and answers in the same order; `signal` fires when nobody waits
 * for the answer any more. Someone unknown is null; a failure is a `ProviderError`, never an empty answer.
 */
export interface IdentityProvider {
  readonly name: string;
  /** Handles arrive in normal form. One that two records claim resolves to neither. */
  resolveByChannel(handles: readonly ChannelHandle[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]>;
  findById(personIds: readonly string[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]>;
  /** Everyone listed in each project, inactive records included. */
  projectMembers(projectIds: readonly string[], signal?: AbortSignal): Promise<DirectoryRecord[][]>;
  /** Everyone, for the mirror, which retires whoever is missing: a listing that may be incomplete must fail. */
  listAll?(signal?: AbortSignal): Promise<DirectoryRecord[]>;
  /** The lists whose column the source did not show at the last reading. They are unknown, though records give them as empty. */
  unseenColumns?(): UnseenColumn[];
  /** Compares the settings with the live source, for `directory check`. */
  check?(): Promise<Problem[]>;
  close?(): Promise<void>;
}

export interface ProviderContext {
  /** The table `[directory.options]`. */
  readonly options: Readonly<Record<string, unknown>>;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly phoneRegion: PhoneRegion;
  readonly log: Log;
}

/** What a provider module may export in place of a ready provider. */
export type ProviderFactory = (context: ProviderContext) => IdentityProvider | Promise<IdentityProvider>;

/** `Unreachable` may pass by itself; `Malformed` needs an operator. The message names no person or handle. */
export class ProviderError extends HubError<"Unreachable" | "Malformed"> {}
