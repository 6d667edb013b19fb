// What bringing a service in step has done, or would do.
import { Rejection, type ServiceUser } from "../../core/ports/accounts.js";
import { Refusal } from "../../kernel/errors.js";
import type { Log } from "../../kernel/log.js";
import type { KnownPerson } from "./people.js";

export const ACTIONS = ["created", "bound", "adopted", "disabled", "enabled", "updated"] as const;
export type Action = (typeof ACTIONS)[number];

export type ConflictCode =
  | "USERNAME_EXISTS"
  | "EMAIL_EXISTS"
  | "EMAIL_UNVERIFIED"
  | "AMBIGUOUS"
  | "USER_TAKEN"
  | "USER_GONE"
  | "BINDING_REVOKED"
  | "BINDING_UNTRUSTED"
  | "USERNAME_SHARED"
  | "EMAIL_SHARED"
  | "NO_USERNAME"
  | "SEVERAL_LOGINS";

/** Something that a person has to decide. Until then nothing is written for it. */
export interface Conflict {
  readonly personId: string;
  readonly name: string | null;
  readonly code: ConflictCode;
  readonly message: string;
  readonly userIds: readonly string[];
}

/** A person and their user. */
export interface Entry {
  readonly personId: string;
  readonly name: string | null;
  /** Null where the service has yet to choose it. */
  readonly userId: string | null;
  readonly username: string;
}

export interface Outcome extends Record<Action, Entry[]> {
  readonly conflicts: Conflict[];
  readonly failures: (Entry & { message: string })[];
}

export function emptyOutcome(): Outcome {
  return { created: [], bound: [], adopted: [], disabled: [], enabled: [], updated: [], conflicts: [], failures: [] };
}

export function conflict(person: KnownPerson, code: ConflictCode, message: string, userIds: string[] = []): Conflict {
  return { personId: person.id, name: person.name, code, message, userIds };
}

export function entryOf(person: KnownPerson, user: Pick<ServiceUser, "username"> & { readonly id?: string }): Entry {
  return { personId: person.id, name: person.name, userId: user.id ?? null, username: user.username };
}

/** One person's failure does not hold up the rest. */
export async function attempt({ failures }: Outcome, entry: Entry, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Rejection || error instanceof Refusal)) throw error;
    failures.push({ ...entry, message: error.message });
  }
}

/** Names and a service's own words stay out of the log. */
export function logOutcome(log: Log, outcome: Outcome): void {
  for (const action of ACTIONS)
    for (const { personId } of outcome[action]) log.info({ personId, action }, "provisioned");
  for (const { personId, code } of outcome.conflicts) log.warn({ personId, code }, "provisioning needs a decision");
  for (const { personId } of outcome.failures) log.warn({ personId }, "provisioning failed, and will be tried again");
}
