// The users that the hub would add to Keycloak.
import type { NewUser, PartialImport, UserDefaults } from "../../core/ports/keycloak.js";
import { type KnownPerson, namePartsOf, usernameOf } from "../accounts/index.js";
import { cleanNames } from "./names.js";

export interface Newcomer {
  readonly person: KnownPerson;
  readonly user: NewUser;
}

export function partialImport(newcomers: readonly Newcomer[], defaults: UserDefaults): PartialImport {
  return { ifResourceExists: "SKIP", users: newcomers.map(({ user }) => ({ ...user, ...defaults })) };
}

function newUser(person: KnownPerson): NewUser {
  const { familyName, givenName } = namePartsOf(person);
  const email = person.emails[0]?.value;
  return {
    id: person.id,
    username: usernameOf(person),
    enabled: true,
    ...(email !== undefined && { email, emailVerified: true }),
    ...(person.name !== null && cleanNames({ firstName: givenName ?? undefined, lastName: familyName ?? undefined })),
  };
}

export function newcomerOf(person: KnownPerson): Newcomer {
  return { person, user: newUser(person) };
}
