// What Keycloak and a SCIM target have in common.
import { HubError } from "../../kernel/errors.js";
import type { NameParts } from "../../kernel/name-parts.js";

export interface ServiceUser {
  readonly id: string;
  readonly username: string;
  readonly enabled: boolean;
  readonly email?: string | null;
  readonly emailVerified?: boolean | null;
}

/** What is null is left as it is at the service. */
export interface Profile extends NameParts {
  readonly name: string | null;
  readonly email: string | null;
}

/** The service turned one request down. Others may still succeed. */
export class Rejection extends HubError<"SERVICE_REJECTED"> {
  constructor(
    message: string,
    /** The HTTP status, if it answered with an error. */
    readonly status: number | null = null,
  ) {
    super("SERVICE_REJECTED", message);
  }
}

export interface UserStore<User extends ServiceUser> {
  findUser(id: string): Promise<User | null>;
  /** `user` must come fresh from `findUser`: an update may clear the fields that it leaves out. */
  setEnabled(user: User, enabled: boolean): Promise<void>;
  /** Likewise. False if the user has it already. */
  setProfile(user: User, profile: Profile): Promise<boolean>;
}
