import { operation } from "../../core/access/gate.js";
import type { Acting, Hub } from "../../core/hub.js";
import type { Keycloak, KeycloakUser } from "../../core/ports/keycloak.js";
import {
  type Adoption,
  type Conflict,
  type Entry,
  entryOf,
  type Match,
  type Matching,
  matchUsers,
} from "../accounts/index.js";
import { newcomerOf } from "./new-user.js";
import { KEYCLOAK, type Selection, selectPeople } from "./people.js";

export type MatchOptions = Selection & Adoption;
export type Progress = (line: string) => void;

export interface Report {
  readonly matched: readonly (Entry & { by: Match<KeycloakUser>["by"]; active: boolean; enabled: boolean })[];
  readonly missing: readonly Entry[];
  readonly conflicts: readonly Conflict[];
  readonly unknown: readonly { userId: string; username: string; enabled: boolean }[];
}

/** Reads both sides and matches them. */
export async function survey(
  hub: Hub,
  admin: Keycloak,
  options: MatchOptions,
  progress: Progress,
): Promise<Matching<KeycloakUser>> {
  const users = await admin.listUsers();
  progress(`Read ${users.size} users from Keycloak.`);
  const byEmail = await admin.usesEmailAsUsername();
  const people = (await selectPeople(hub.database.sql, options, [...users.values()])).map((person) =>
    byEmail && person.emails.length > 0 ? { ...person, logins: [] } : person,
  );
  // Paging by offset passes over a user when another is deleted meanwhile, and that user may be a leaver's.
  for (const { userId, status } of people.flatMap((person) => person.accounts)) {
    if (userId === null || status === "revoked" || users.has(userId)) continue;
    const user = await admin.findUser(userId);
    if (user?.id === userId) users.set(userId, user);
  }
  return matchUsers(people, users, {
    ...options,
    service: KEYCLOAK,
    recordIdOf: (user) => user.id,
    // Unless one realm was asked for, an account follows its owner out of the internal realms.
    concerns: (person) => person.selected || options.realm === undefined,
  });
}

export const reportUsers = operation(
  "operator",
  async ({ hub }: Acting, admin: Keycloak, options: MatchOptions, progress: Progress): Promise<Report> => {
    const { matches, newcomers, conflicts, strangers } = await survey(hub, admin, options, progress);
    return {
      matched: matches.map(({ person, user, by }) => ({
        ...entryOf(person, user),
        by,
        active: person.active,
        enabled: user.enabled,
      })),
      missing: newcomers.map(newcomerOf).map(({ person, user }) => entryOf(person, user)),
      conflicts,
      unknown: strangers.map(({ id, username, enabled }) => ({ userId: id, username, enabled })),
    };
  },
);
