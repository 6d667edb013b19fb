import { HubError } from "../errors.js";
import type { ChannelHandle } from "../identifier/identifier.js";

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
  /** The name of the provider that produced it. */
  readonly source: string;
  readonly fetchedAt: Date;
}

/**
 * A source of people. Each method takes a batch and answers in the same order.
 * Someone unknown is null; a failure is a `ProviderError`, never an empty answer.
 */
export interface IdentityProvider {
  readonly name: string;
  /** Handles arrive in normal form. One that two records claim resolves to neither. */
  resolveByChannel(handles: readonly ChannelHandle[]): Promise<(DirectoryRecord | null)[]>;
  findById(personIds: readonly string[]): Promise<(DirectoryRecord | null)[]>;
  /** Everyone listed in each project, inactive records included. */
  projectMembers(projectIds: readonly string[]): Promise<DirectoryRecord[][]>;
  close?(): Promise<void>;
}

/** `Unreachable` may pass by itself; `Malformed` needs an operator. The message names no person or handle. */
export class ProviderError extends HubError<"Unreachable" | "Malformed"> {}
