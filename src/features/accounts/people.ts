// What the hub knows that bears on a service's users.

import { DIRECTORY_PROVIDER } from "../../core/join.js";
import type { BindingStatus, Trust } from "../../core/model.js";
import type { TableName } from "../../core/personal-data.js";
import { nameOf, ownedBy, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Registry } from "../../core/registry/registry.js";
import { isTrusted } from "../../core/rules/trust.js";
import type { Sql, Statement } from "../../db/sql.js";
import type { NameParts } from "../../kernel/name-parts.js";
import { isUuid } from "../../kernel/person-id.js";
import { IMPORT, storedNameParts } from "../statements/index.js";
import { IS_OUTDATED, PROFILE_DIGEST } from "./profile.js";
import type { Service } from "./service.js";
import { KEYCLOAK_SERVICE } from "./service.js";

/** A login id or an address, with the record that holds it. */
export interface Handle {
  readonly recordId: string;
  readonly value: string;
  /** That of its writer. A binding's is known to be internal only if an import wrote it, or it is in that zone. */
  readonly clearance: Trust;
}

export interface Account {
  readonly bindingId: string;
  readonly recordId: string;
  /** Null once erased. */
  readonly userId: string | null;
  readonly status: BindingStatus;
  /** Whether sync gave the binding its present status. */
  readonly setBySync: boolean;
  readonly statusVia: string | null;
  /** The digest of a name and an address that its service has yet to be sent. */
  readonly unsent: string | null;
  /** Whether sync made the binding, or someone did for a person in the internal zone. */
  readonly trusted: boolean;
}

export interface KnownPerson {
  readonly id: string;
  readonly recordIds: readonly string[];
  readonly name: string | null;
  /** As a source gave them apart, for the name that the person has now. */
  readonly nameParts: NameParts | null;
  readonly active: boolean;
  readonly erased: boolean;
  readonly blocked: boolean;
  /** Whether a source gives them a login id or an address that someone else still holds. */
  readonly isContested: boolean;
  /** Whether the person is in a selected realm. */
  readonly selected: boolean;
  /** Only trusted ones, the preferred one first. Likewise the emails. */
  readonly logins: readonly (Handle & { readonly service: string })[];
  readonly emails: readonly Handle[];
  readonly accounts: readonly Account[];
}

/** The FROM clause for a table's rows of the person in the row `canonical`. */
export function owned(table: TableName, alias: string): string {
  return `from ${ownedBy(EVERYTHING, "canonical.principal_id", table, alias)}`;
}

const peopleAnd = (more: string): string => `with concerned as (
    select unnest($3::uuid[]) as principal_id
    union select principal_id from unnest($4::text[]) address,
      ${rowsOf(EVERYTHING, "claim", "claim", "digest = identity.claim_digest('link', 'email', address)")}
    ${more}
  )
  select canonical.principal_id as id, canonical.status = 'active' as active,
    canonical.current_realm_key = any ($1) as selected,
    canonical.status = 'blocked' as blocked, exists (select ${owned("statement", "s")} where gave @? '$.*.pending') as "isContested",
    canonical.erased_at is not null as erased, ${nameOf("canonical", "display_name", EVERYTHING)} as name,
    ${storedNameParts("canonical.principal_id", nameOf("canonical", "display_name", EVERYTHING))} as "nameParts",
    array(select principal_id::text from identity.principal where canonical_id = canonical.principal_id) as "recordIds",
    array_to_json(array(
      select json_build_object('recordId', b.principal_id, 'service', b.service, 'value', b.service_uid,
        'clearance', case b.bound_via when '${IMPORT}' then 'internal' else b.zone end)
      ${owned("service_binding", "b")} where b.service = any ($2) and b.status <> 'revoked'
      order by b.status <> 'active', b.principal_id <> canonical.principal_id, b.bound_at desc, b.service_uid)) as logins,
    array_to_json(array(
      select json_build_object('recordId', l.principal_id, 'value', l.external_id, 'clearance', l.clearance)
      ${owned("identity_external_link", "l")} where l.provider = 'email' and l.verified and l.ended_at is null
      order by l.principal_id <> canonical.principal_id, l.linked_at desc, l.external_id)) as emails,
    array_to_json(array(
      select json_build_object('recordId', b.principal_id, 'userId', b.service_uid, 'status', b.status,
        'setBySync', coalesce(b.status_via in ($6, '${IMPORT}'), false), 'statusVia', b.status_via, 'unsent', case when ${IS_OUTDATED} then ${PROFILE_DIGEST} end,
         'bindingId', b.binding_id,
        'trusted', b.zone = 'internal' or b.bound_via is not distinct from $6)
      ${owned("service_binding", "b")} where b.service = $5 order by b.bound_at)) as accounts
  from (select distinct canonical_id
        from concerned, ${rowsOf(EVERYTHING, "principal", "record", "record.principal_id = concerned.principal_id")}) person,
    ${rowsOf(EVERYTHING, "identity_hub", "canonical", "canonical.principal_id = person.canonical_id")}
  order by canonical.created_at, canonical.principal_id`;

const SOME: Statement = { name: "account-people", text: peopleAnd("") };
const EVERYONE = peopleAnd(`
    union select principal_id from identity.identity_hub where current_realm_key = any ($1) and status <> 'merged'
    union select principal_id from identity.service_binding where service = $5 or service = any ($2)`);

/** The services whose accounts are login ids, unless one is named: the sources of imports. */
export function sourcesOf({ reservedProviders }: Registry): string[] {
  return reservedProviders.filter((name) => name !== DIRECTORY_PROVIDER && name !== KEYCLOAK_SERVICE);
}

export interface Wanted {
  /** Their people are `selected`. */
  readonly realmKeys: readonly string[];
  readonly loginServices: readonly string[];
  /** Lists the people of those realms, and all who have a login id or an account. */
  readonly everyone: boolean;
  /** Lists the people of these records, and those who hold these addresses. */
  readonly recordIds: readonly string[];
  readonly emails: readonly string[];
}

export async function listPeople(sql: Sql, service: Service, wanted: Wanted): Promise<KnownPerson[]> {
  const people = await sql.query<KnownPerson>(wanted.everyone ? EVERYONE : SOME, [
    wanted.realmKeys,
    wanted.loginServices,
    wanted.recordIds.filter(isUuid),
    wanted.emails.map((email) => email.toLowerCase()),
    service.key,
    service.via,
  ]);
  const trusted = (handle: Handle): boolean => isTrusted(handle, "internal");
  return people.map((person) => ({
    ...person,
    logins: person.logins.filter(trusted),
    emails: person.emails.filter(trusted),
  }));
}
