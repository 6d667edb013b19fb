import { DIRECTORY_PROVIDER } from "../../core/join.js";
import type { Sql } from "../../db/sql.js";
import { familyOf, getNamespace } from "../../kernel/identifier.js";
import { type Problem, problem } from "./problems.js";
import { rejected } from "./report.js";

/** These mean something else to the hub, or rewrite their ids. */
const NOT_SOURCES = ["email", "phone", "whatsapp", DIRECTORY_PROVIDER, "keycloak"];

const WRITTEN_BY_OTHERS = `select from identity.identity_external_link
  where not exists (select from identity.reserved_provider where name = $1)
    and provider = $1 and verified and ended_at is null and not (by_admin and clearance = 'internal') limit 1`;

export function getSourceName(name: string): string {
  const source = getNamespace(name, ["--source"]);
  if (NOT_SOURCES.includes(familyOf(source))) {
    throw rejected(problem("SOURCE_RESERVED", { source }));
  }
  return source;
}

/** Whoever wrote a link of a new source before its first import could have claimed a staff number. */
export async function checkSource(sql: Sql, source: string): Promise<void> {
  if ((await sql.query(WRITTEN_BY_OTHERS, [source])).length === 0) return;
  throw rejected(problem("SOURCE_IN_USE", { source }));
}

/** From now on admins alone write the source's links. */
export async function reserveSource(sql: Sql, source: string): Promise<void> {
  await checkSource(sql, source);
  await sql.query("insert into identity.reserved_provider values ($1) on conflict do nothing", [source]);
}

const SIGN_IN_PROVIDERS =
  "google microsoft entra azure okta apple line slack discord telegram github facebook yahoo oidc saml".split(" ");

/** For a source's first use: its name is from then on an admin's alone, which would break sign-ins under that name. */
export function signInWarning(source: string, oidcProvider?: string): Problem | null {
  if (![...SIGN_IN_PROVIDERS, oidcProvider].includes(source)) return null;
  return problem("SOURCE_SIGNS_IN", { source });
}
