import { HubError } from "../../kernel/errors.js";
import type { Profile, ServiceUser, UserStore } from "./accounts.js";

export interface ScimUser extends ServiceUser {
  readonly externalId: string | null;
}

export interface NewScimUser extends Profile {
  readonly externalId: string;
  readonly username: string;
}

/** Nothing can be done at the target for now, whoever it is for. */
export class TargetUnusable extends HubError<"TARGET_UNUSABLE"> {
  constructor(
    message: string,
    /** How long the target has asked to be left alone. */
    readonly pauseMs: number | null = null,
  ) {
    super("TARGET_UNUSABLE", message);
  }
}

/** The calls that the hub makes. None of them can delete a user. Each throws `Rejection` or `TargetUnusable`. */
export interface ScimUsers extends UserStore<ScimUser> {
  /** Throws unless the address and the token work. */
  checkUsable(): Promise<void>;
  listUsers(): Promise<ScimUser[]>;
  findByUsername(username: string): Promise<ScimUser[]>;
  /** These two give none where the target cannot search by it. */
  findByEmail(email: string): Promise<ScimUser[]>;
  findByExternalId(externalId: string): Promise<ScimUser[]>;
  /** A rejection without a status of 4xx leaves open whether the user was created. */
  create(user: NewScimUser): Promise<ScimUser>;
}

export interface ScimTarget {
  readonly service: string;
  /** `email`, or the service whose accounts are the login ids. */
  readonly userName?: string | undefined;
  /** Calls end when `signal` fires. */
  connect(signal: AbortSignal): ScimUsers;
}
