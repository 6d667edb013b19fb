// Finds the users of a target that may be one person's, and decides whose they are.
import type { ScimTarget, ScimUser, ScimUsers } from "../../core/ports/scim.js";
import { loadRegistry } from "../../core/registry/registry.js";
import type { Sql } from "../../db/sql.js";
import { SetupError } from "../../kernel/errors.js";
import {
  type AdoptionKey,
  type KnownPerson,
  listPeople,
  type Matching,
  matchUsers,
  type Service,
  sourcesOf,
} from "../accounts/index.js";
import { VIA } from "./needs.js";

export function serviceOf({ service }: ScimTarget): Service {
  return { key: service, title: service, via: VIA, loginOption: "the target's setting user_name" };
}

export class Search {
  private readonly service: Service;
  private loginServices: string[] = [];
  /** By login id in lower case. Read only to adopt, which needs everyone who is like a user. */
  private loginHolders: Map<string, string[]> | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly target: ScimTarget,
    private readonly users: ScimUsers,
    private readonly adopt: AdoptionKey | undefined,
  ) {
    this.service = serviceOf(target);
  }

  /** Throws where the settings cannot be right. */
  async prepare(): Promise<void> {
    const { service, userName } = this.target;
    const sources = sourcesOf(await loadRegistry(this.sql, { clearance: "internal" }));
    this.loginServices = userName === undefined ? sources : userName === "email" ? [] : [userName];
    if ([...sources, userName].includes(service)) {
      throw new SetupError(`The accounts of ${service} are login ids. Give the SCIM target another service.`);
    }
  }

  async person(recordId: string): Promise<KnownPerson> {
    await this.prepare();
    const [person] = await this.people([recordId], []);
    if (!person) throw new Error("A task names no record.");
    return person;
  }

  /** The binding that says whose a user is: the live one, or else the one that was revoked last. */
  async lastBinding(userId: string): Promise<{ bindingId: string; recordId: string } | undefined> {
    const [last] = await this.sql.query<{ bindingId: string; recordId: string }>(
      `select binding_id as "bindingId", principal_id as "recordId" from identity.service_binding
       where service_uid = $2 and service = $1 order by revoked_at desc nulls first limit 1`,
      [this.service.key, userId],
    );
    return last;
  }

  /** Unless the person `needsUser`, a match is a user to deactivate, and they are no newcomer. */
  async match(person: KnownPerson, needsUser: boolean): Promise<Matching<ScimUser>> {
    const users = await this.usersLike(person);
    const subject = { ...person, active: needsUser, selected: true };
    const others = (await this.claimants([...users.values()])).filter(({ id }) => id !== person.id);
    return matchUsers([subject, ...others], users, {
      service: this.service,
      adopt: this.adopt,
      // SCIM cannot say that an address is verified.
      trustEmails: true,
      recordIdOf: (user) => user.externalId,
      concerns: (one) => one === subject,
    });
  }

  private async usersLike({ recordIds, logins, emails }: KnownPerson): Promise<Map<string, ScimUser>> {
    const found: ScimUser[] = [];
    // Also as written, for a target that heeds case although it should not.
    const names = new Set([...logins, ...emails].flatMap(({ value }) => [value.toLowerCase(), value]));
    for (const name of names) found.push(...(await this.users.findByUsername(name)));
    for (const { value } of emails) found.push(...(await this.users.findByEmail(value)));
    for (const id of recordIds) found.push(...(await this.users.findByExternalId(id)));
    return new Map(found.map((user) => [user.id, user]));
  }

  private async claimants(users: readonly ScimUser[]): Promise<KnownPerson[]> {
    if (users.length === 0) return [];
    const recordIds: string[] = [];
    const last = new Set<string>();
    for (const { id, externalId, username } of users) {
      const binding = await this.lastBinding(id);
      if (binding) last.add(binding.bindingId);
      recordIds.push(binding?.recordId ?? "", externalId ?? "", ...(await this.holdersOf(username)));
    }
    const people = await this.people(
      recordIds,
      users.flatMap((user) => user.email ?? []),
    );
    // A leaver's user keeps their data, so it is still theirs when someone else gets their login id.
    return people.map((person) => ({
      ...person,
      accounts: person.accounts.map((one) => (last.has(one.bindingId) ? { ...one, status: "suspended" } : one)),
    }));
  }

  private async holdersOf(login: string): Promise<string[]> {
    if (this.adopt === undefined) return [];
    if (!this.loginHolders) {
      const rows = await this.sql.query<{ login: string; id: string }>(
        "select service_uid as login, principal_id as id from identity.service_binding where service = any ($1) and status <> 'revoked'",
        [this.loginServices],
      );
      this.loginHolders = new Map();
      for (const row of rows) {
        const key = row.login.toLowerCase();
        this.loginHolders.set(key, [...(this.loginHolders.get(key) ?? []), row.id]);
      }
    }
    return this.loginHolders.get(login.toLowerCase()) ?? [];
  }

  private people(recordIds: readonly string[], emails: readonly string[]): Promise<KnownPerson[]> {
    const { sql, service, loginServices } = this;
    return listPeople(sql, service, { realmKeys: [], loginServices, everyone: false, recordIds, emails });
  }
}
