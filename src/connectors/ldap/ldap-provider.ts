import { AndFilter, type Entry, type Filter, NotFilter, OrFilter } from "ldapts";
import {
  type DirectoryRecord,
  type IdentityProvider,
  type Problem,
  type ProviderContext,
  ProviderError,
} from "../../core/ports/provider.js";
import { type ChannelHandle, handleKey, type PhoneRegion } from "../../kernel/identifier.js";
import {
  accountControlIn,
  primaryGroupFilters,
  unseenAttributes,
  withAllValues,
  withPrimaryGroups,
} from "./active-directory.js";
import { groupDn } from "./dn.js";
import {
  attributesToRead,
  handleFilters,
  idFilters,
  LDAP_SOURCE,
  type LdapPerson,
  personOf,
  projectFilters,
} from "./ldap-entry.js";
import { type LdapOptions, readOptions } from "./ldap-options.js";
import { type Search, withSession } from "./ldap-session.js";

const TERMS_PER_SEARCH = 100;
/** Ids that the server makes, and so never gives twice. */
const UNIQUE_ID = /^(entryUUID|objectGUID)$/i;

const and = (...filters: Filter[]): Filter => new AndFilter({ filters });
const idsOf = ({ record }: LdapPerson): string[] => (record ? [record.personId] : []);
const handlesOf = ({ handles }: LdapPerson): string[] => handles.map(handleKey);
const recordsOf = (people: readonly LdapPerson[] = []): DirectoryRecord[] =>
  people.flatMap(({ record }) => record ?? []);
const sole = (people: readonly LdapPerson[] = []): DirectoryRecord | null =>
  people.length === 1 ? (people[0]?.record ?? null) : null;

function claims(
  people: readonly LdapPerson[],
  keysOf: (person: LdapPerson) => readonly string[],
): Map<string, LdapPerson[]> {
  const byKey = new Map<string, LdapPerson[]>();
  for (const person of people) {
    for (const key of keysOf(person)) if (!byKey.get(key)?.push(person)) byKey.set(key, [person]);
  }
  return byKey;
}

class LdapProvider implements IdentityProvider {
  readonly name = LDAP_SOURCE;

  constructor(
    private readonly options: LdapOptions,
    private readonly region: PhoneRegion,
  ) {}

  async resolveByChannel(handles: readonly ChannelHandle[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]> {
    const terms = handles.flatMap((handle) => handleFilters(handle, this.options));
    const byHandle = claims(await this.lookUp(terms, signal), handlesOf);
    return handles.map((handle) => sole(byHandle.get(handleKey(handle))));
  }

  async findById(personIds: readonly string[], signal?: AbortSignal): Promise<(DirectoryRecord | null)[]> {
    const terms = personIds.flatMap((id) => idFilters(id, this.options));
    const byId = claims(await this.lookUp(terms, signal), idsOf);
    return personIds.map((id) => sole(byId.get(id)));
  }

  async projectMembers(projectIds: readonly string[], signal?: AbortSignal): Promise<DirectoryRecord[][]> {
    const terms = projectIds.flatMap((id) => projectFilters(id, this.options));
    const { groups, attribute = "" } = this.options.attributes.projects ?? {};
    if (groups && attribute.toLowerCase() === "memberof") {
      await withSession(this.options, signal, async (search) => {
        for (const id of projectIds) terms.push(...(await primaryGroupFilters(search, groupDn(id, groups))));
      });
    }
    const byProject = claims(await this.lookUp(terms, signal), ({ record }) => record?.projectIds ?? []);
    return projectIds.map((id) => recordsOf(byProject.get(id)));
  }

  async listAll(signal?: AbortSignal): Promise<DirectoryRecord[]> {
    const people = await withSession(this.options, signal, (search) => this.read(search, this.options.filter));
    if (claims(people, idsOf).size < people.length) {
      const { id } = this.options.attributes;
      throw new ProviderError("Malformed", `An LDAP entry has no ${id} of its own; \`directory check\` names it.`);
    }
    return recordsOf(people);
  }

  async check(): Promise<Problem[]> {
    const where = "directory.options";
    try {
      const people = await withSession(this.options, undefined, (search) => this.read(search, this.options.filter));
      if (people.length === 0) {
        return [{ where, what: "no entry matches", fix: "Correct base_dn or filter, or let bind_dn read the people." }];
      }
      return [...(await this.checkAttributes(people)), ...(await this.checkLeftFilter()), ...this.checkEntries(people)];
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const fix =
        error.code === "Unreachable" ? "Check url, and that the server runs." : "Correct that, and check again.";
      return [{ where, what: error.message, fix }];
    }
  }

  /** A server ignores an attribute that it does not know or may not search, so each is tried on a real value. */
  private async checkAttributes(people: readonly LdapPerson[]): Promise<Problem[]> {
    const records = recordsOf(people);
    const problems: Problem[] = [];
    const probe = async (setting: string, terms: Filter[] | undefined): Promise<void> => {
      const where = `directory.options.${setting}`;
      if (terms === undefined) {
        const fix =
          "Name the attribute as the server spells it, and let bind_dn read it; or set it to [] if it is unused.";
        problems.push({ where, what: "no entry has a value for it", fix });
      } else if (terms.length > 0 && (await this.lookUp(terms)).length === 0) {
        const fix = "Let bind_dn search the attribute, or choose one that has a matching rule.";
        problems.push({ where, what: "the server cannot search by it", fix });
      }
    };
    const { name, roles, projects } = this.options.attributes;
    const project = records.find((record) => record.projectIds.length > 0)?.projectIds[0];
    if (records[0]) await probe("attributes.id", idFilters(records[0].personId, this.options));
    if (name.length > 0 && !records.some((record) => record.displayName)) await probe("attributes.name", undefined);
    if (roles && !records.some((record) => record.roles.length > 0)) await probe("attributes.roles", undefined);
    if (projects) await probe("attributes.projects", project ? projectFilters(project, this.options) : undefined);
    const handles = people.flatMap((person) => person.handles);
    for (const [channel, attributes] of this.options.channels) {
      const handle = handles.find((one) => one.channel === channel);
      if (attributes.length > 0) await probe(`channels.${channel}`, handle && handleFilters(handle, this.options));
    }
    return problems;
  }

  private async checkLeftFilter(): Promise<Problem[]> {
    const { filter, left_filter: left } = this.options;
    if (!left) return [];
    const unseen = await withSession(this.options, undefined, (search) => unseenAttributes(search, left, filter));
    return unseen.map((attribute) => ({
      where: "directory.options.left_filter",
      what: `no entry shows ${attribute}`,
      fix: "Unless nobody has it yet, let bind_dn read it: Active Directory takes a hidden attribute for an absent one.",
    }));
  }

  private checkEntries(people: readonly LdapPerson[]): Problem[] {
    const { id } = this.options.attributes;
    const shared = (keysOf: typeof idsOf, label: (key: string) => string): Problem[] =>
      [...claims(people, keysOf)]
        .filter(([, claimants]) => claimants.length > 1)
        .map(([key, claimants]) => ({
          where: claimants.map(({ dn }) => dn).join(" and "),
          what: `they claim the same ${label(key)}, so it resolves to neither`,
          fix: "Leave it on one entry only.",
        }));
    return [
      ...people.flatMap(({ dn: where, record, faults }) => [
        ...(record
          ? []
          : [{ where, what: `it has no single ${id}`, fix: "Give it one, or leave it out with filter." }]),
        ...faults.map((what) => ({ where, what, fix: "Correct or remove the value." })),
      ]),
      ...shared(idsOf, () => id),
      ...shared(handlesOf, (key) => `${key.split("\n")[0]} handle`),
    ];
  }

  /** Everyone who matches a term. Entries that share an id have no record. */
  private async lookUp(terms: readonly Filter[], signal?: AbortSignal): Promise<LdapPerson[]> {
    if (terms.length === 0) return [];
    return withSession(this.options, signal, async (search) => {
      const people = await this.matching(search, terms);
      if (UNIQUE_ID.test(this.options.attributes.id)) return people;
      const sameId = people.flatMap(idsOf).flatMap((id) => idFilters(id, this.options));
      const byId = claims(await this.matching(search, sameId), idsOf);
      return people.map((person) =>
        person.record && sole(byId.get(person.record.personId)) ? person : { ...person, record: null },
      );
    });
  }

  private async matching(search: Search, terms: readonly Filter[]): Promise<LdapPerson[]> {
    const byDn = new Map<string, LdapPerson>();
    for (let start = 0; start < terms.length; start += TERMS_PER_SEARCH) {
      const any = new OrFilter({ filters: terms.slice(start, start + TERMS_PER_SEARCH) });
      for (const person of await this.read(search, and(this.options.filter, any))) byDn.set(person.dn, person);
    }
    return [...byDn.values()];
  }

  private async read(search: Search, filter: Filter): Promise<LdapPerson[]> {
    const entries: Entry[] = [];
    for (const entry of await search(filter, attributesToRead(this.options)))
      entries.push(await withAllValues(search, entry));
    const { left_filter: left } = this.options;
    const shown = left ? accountControlIn(left) : [];
    const dns = async (also: Filter): Promise<Set<string>> =>
      new Set((await search(and(filter, also, ...shown), ["1.1"])).map(({ dn }) => dn));
    let gone = new Set<string>();
    if (left && entries.length > 0) {
      // On a misspelt or hidden attribute a filter is neither true nor false. That must not pass for "still here".
      const staying = await dns(new NotFilter({ filter: left }));
      if (entries.some(({ dn }) => !staying.has(dn))) gone = await dns(left);
      if (entries.some(({ dn }) => !staying.has(dn) && !gone.has(dn))) {
        const needed = shown.length > 0 ? " Every entry must show userAccountControl." : "";
        throw new ProviderError(
          "Malformed",
          `The LDAP server cannot apply left_filter; check its attributes, and that bind_dn may search them.${needed}`,
        );
      }
    }
    return (await withPrimaryGroups(search, entries)).map((entry) =>
      personOf(entry, !gone.has(entry.dn), this.options, this.region),
    );
  }
}

/** The module `identity-hub/ldap`. It connects on first use, so the hub starts while the server is down. */
export default function ldapProvider(context: ProviderContext): IdentityProvider {
  return new LdapProvider(readOptions(context), context.phoneRegion);
}
