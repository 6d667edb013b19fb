// The people whom Keycloak's users are compared with.

import type { KeycloakUser } from "../../core/ports/keycloak.js";
import { personOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { getRealm, loadRegistry } from "../../core/registry/registry.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { KEYCLOAK_SERVICE, type KnownPerson, listPeople, owned, type Service, sourcesOf } from "../accounts/index.js";
import { hasReturned } from "../statements/index.js";

export const KEYCLOAK: Service = {
  key: KEYCLOAK_SERVICE,
  title: "Keycloak",
  via: "keycloak",
  loginOption: "--login-service",
};

export interface Selection {
  /** One realm of the hub, in place of the internal ones. */
  readonly realm?: string;
  /** The service whose accounts are login ids, in place of every import's source. */
  readonly loginService?: string;
}

/** A mistyped name would give everyone the fallback username, for good. */
async function getLoginService(sql: Sql, name: string): Promise<string> {
  const service = getNamespace(name, ["--login-service"]);
  const used = await sql.query("select from identity.service_binding where service = $1 limit 1", [service]);
  if (used.length > 0 && service !== KEYCLOAK_SERVICE) return service;
  throw new Refusal("NOT_FOUND", "Nobody has a login id on the service that --login-service names.");
}

/** A leaver whom an import sent back to an external realm is still active, but the user that they had as staff must go. */
const MAY_SIGN_IN = `select id from unnest($1::uuid[]) id, ${personOf(EVERYTHING, "id")}
  where canonical.status = 'active' and not (${hasReturned("canonical.principal_id")}
    and exists (select ${owned("service_binding", "b")} where b.service = $2 and b.zone = 'internal' and b.status <> 'revoked')
    and (select $2 <> all (services) from identity.realm where key = canonical.current_realm_key))`;

/** Those of these records whose person is to have an enabled user. */
export async function whoMaySignIn(sql: Sql, recordIds: readonly string[]): Promise<Set<string>> {
  const rows = await sql.query<{ id: string }>(MAY_SIGN_IN, [recordIds, KEYCLOAK_SERVICE]);
  return new Set(rows.map(({ id }) => id));
}

/** The people of the selected realms, and everyone else who may have a claim to one of `users`. */
export async function selectPeople(
  sql: Sql,
  selection: Selection,
  users: readonly KeycloakUser[],
): Promise<KnownPerson[]> {
  const registry = await loadRegistry(sql, { clearance: "internal" });
  const realms =
    selection.realm === undefined
      ? registry.realms.filter((realm) => realm.zone === "internal")
      : [getRealm(registry, selection.realm)];
  const people = await listPeople(sql, KEYCLOAK, {
    realmKeys: realms.map((realm) => realm.key),
    loginServices:
      selection.loginService === undefined ? sourcesOf(registry) : [await getLoginService(sql, selection.loginService)],
    everyone: true,
    recordIds: users.map((user) => user.id),
    emails: users.flatMap((user) => user.email ?? []),
  });
  const ids = people.map(({ id }) => id);
  const allowed = await whoMaySignIn(sql, ids);
  return people.map((person) => ({ ...person, active: allowed.has(person.id) }));
}
