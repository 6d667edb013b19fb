// What the users that the hub would add are called.

import type { Profile } from "../../core/ports/accounts.js";
import { type NameParts, splitName } from "../../kernel/name-parts.js";
import { type Conflict, conflict } from "./outcome.js";
import type { Handle, KnownPerson } from "./people.js";
import type { Service } from "./service.js";

export function namePartsOf({ name, nameParts }: KnownPerson): NameParts {
  return name === null ? { familyName: null, givenName: null } : (nameParts ?? splitName(name));
}

export function profileOf(person: KnownPerson): Profile {
  return { name: person.name, email: person.emails[0]?.value ?? null, ...namePartsOf(person) };
}

/** The login id or the address that a user is named after. */
export function namingHandle(person: KnownPerson): Handle | undefined {
  return person.logins[0] ?? person.emails[0];
}

/** In lower case, as services ignore case. */
export function usernameOf(person: KnownPerson): string {
  return (namingHandle(person)?.value ?? person.id).toLowerCase();
}

/** Whether another source gives the person another login id. */
function hasRivalLogin(person: KnownPerson): boolean {
  const username = usernameOf(person);
  const agreeing = new Set(
    person.logins.filter(({ value }) => value.toLowerCase() === username).map(({ service }) => service),
  );
  return person.logins.some(({ service }) => !agreeing.has(service));
}

function repeated(values: readonly string[]): Set<string> {
  const [seen, again] = [new Set<string>(), new Set<string>()];
  for (const value of values) (seen.has(value) ? again : seen).add(value);
  return again;
}

/** Sets apart those whose username or email is in doubt. */
export function vetNewcomers(
  people: readonly KnownPerson[],
  { title, loginOption }: Service,
): { newcomers: KnownPerson[]; conflicts: Conflict[] } {
  const sharedUsernames = repeated(people.map(usernameOf));
  // The hub folds the case of ASCII letters only, and a service that of all.
  const sharedEmails = repeated(people.flatMap(({ emails }) => emails[0]?.value.toLowerCase() ?? []));

  const newcomers: KnownPerson[] = [];
  const conflicts: Conflict[] = [];
  for (const person of people) {
    const [username, email] = [usernameOf(person), person.emails[0]?.value];
    if (!namingHandle(person) && person.isContested) {
      const message = "Someone else still holds their login id or address. If they were hired again, merge the two.";
      conflicts.push(conflict(person, "NO_USERNAME", message));
    } else if (hasRivalLogin(person)) {
      const services = [...new Set(person.logins.map((login) => login.service))].sort().join(", ");
      conflicts.push(
        conflict(person, "SEVERAL_LOGINS", `The login ids differ (${services}). Choose with ${loginOption}.`),
      );
    } else if (sharedUsernames.has(username)) {
      const message = `Someone else would also be ${username}, as ${title} ignores case. Change a login id, or merge them.`;
      conflicts.push(conflict(person, "USERNAME_SHARED", message));
    } else if (email !== undefined && sharedEmails.has(email.toLowerCase())) {
      const message = `Someone else would also have ${email}, as ${title} ignores case. Change an email, or merge them.`;
      conflicts.push(conflict(person, "EMAIL_SHARED", message));
    } else newcomers.push(person);
  }
  return { newcomers, conflicts };
}
