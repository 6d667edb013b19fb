// The people whom Keycloak's users are compared with.

import type { KeycloakUser } from "../../core/ports/keycloak.js";
import { personOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { getRealm, loadRegistry } from "../../core/registry/registry.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { isDue, isUnwanted, isWithheld, liveAccounts } from "../access/index.js";
import { KEYCLOAK_SERVICE, type KnownPerson, listPeople, type Service, sourcesOf } from "../accounts/index.js";

export const KEYCLOAK: Service = {
  key: KEYCLOAK_SERVICE,
  title: "Keycloak",
  via: "keycloak",
  loginOption: "--login-service",
};

export interface Selection {
  /** One realm of the hub, in place of the internal ones and those that list Keycloak. */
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

/** Someone with an account keeps it unless it is unwanted. Anyone else gets one unless a rule or a denial withholds it. */
const MAY_SIGN_IN = `select id, ${isDue("$2")} as "isDue" from unnest($1::uuid[]) id, ${personOf(EVERYTHING, "id")}
  where canonical.status = 'active' and coalesce((select bool_or(not ${isUnwanted(EVERYTHING)}) ${liveAccounts(EVERYTHING)} and b.service = $2), not ${isWithheld("$2")})`;

/** Those of these records whose person is to have an enabled user, each with whether their realm or a grant says so. */
export async function whoMaySignIn(sql: Sql, recordIds: readonly string[]): Promise<Map<string, boolean>> {
  const rows = await sql.query<{ id: string; isDue: boolean }>(MAY_SIGN_IN, [recordIds, KEYCLOAK_SERVICE]);
  return new Map(rows.map(({ id, isDue }) => [id, isDue]));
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
      ? registry.realms.filter((realm) => realm.zone === "internal" || realm.services.includes(KEYCLOAK_SERVICE))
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
  return people.map((person) => ({
    ...person,
    active: allowed.has(person.id),
    selected: person.selected || (selection.realm === undefined && allowed.get(person.id) === true),
  }));
}
