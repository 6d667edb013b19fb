import type { ServiceUser, UserStore } from "./accounts.js";

export interface KeycloakUser extends ServiceUser {
  readonly firstName?: string;
  readonly lastName?: string;
}

/** What a realm gives to every new user, except to those of a partial import. */
export interface UserDefaults {
  readonly realmRoles?: string[];
  /** By path. */
  readonly groups?: string[];
  readonly requiredActions?: string[];
}

export interface NewUser extends UserDefaults {
  readonly id: string;
  readonly username: string;
  readonly enabled: true;
  readonly email?: string;
  readonly emailVerified?: true;
  readonly firstName?: string;
  readonly lastName?: string;
}

export interface PartialImport {
  /** OVERWRITE would delete a user, credentials and all. */
  readonly ifResourceExists: "SKIP";
  readonly users: NewUser[];
}

/** The calls that the hub makes. None of them can delete or replace a user. */
export interface Keycloak extends UserStore<KeycloakUser> {
  /** By id. */
  listUsers(): Promise<Map<string, KeycloakUser>>;
  /** Whether the realm names every user after their address, and renames any other at its next update. */
  usesEmailAsUsername(): Promise<boolean>;
  readDefaults(): Promise<UserDefaults>;
  /** The ids of those that were added, by username. */
  addUsers(document: PartialImport): Promise<Map<string, string>>;
}
