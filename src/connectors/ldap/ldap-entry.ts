import { domainToUnicode } from "node:url";
import { type Entry, EqualityFilter, type Filter, SubstringFilter } from "ldapts";
import type { DirectoryRecord } from "../../core/ports/provider.js";
import { DAY_MS } from "../../kernel/day.js";
import {
  type ChannelHandle,
  familyOf,
  handleKey,
  normalHandle,
  normalOpaqueId,
  type PhoneRegion,
} from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { isLongerThan } from "../../kernel/text.js";
import { groupDn, groupName } from "./dn.js";
import type { LdapOptions, ListSource } from "./ldap-options.js";

export const LDAP_SOURCE = "ldap";

export interface LdapPerson {
  readonly dn: string;
  /** Null if the entry has no single, usable id. It still claims its handles. */
  readonly record: DirectoryRecord | null;
  readonly handles: readonly ChannelHandle[];
  /** The values that were passed over. */
  readonly faults: readonly string[];
}

const isGuid = (attribute: string): boolean => attribute.toLowerCase() === "objectguid";

/** Active Directory stores a GUID's first three groups backwards. Swapping twice gives the original. */
function swapped(guid: Buffer): Buffer {
  const bytes = Buffer.from(guid);
  for (const [from, to] of [
    [0, 4],
    [4, 6],
    [6, 8],
  ])
    bytes.subarray(from, to).reverse();
  return bytes;
}

function valuesOf(entry: Entry, attribute: string): string[] {
  const key = Object.keys(entry).find((name) => name.toLowerCase() === attribute.toLowerCase());
  return [entry[key ?? attribute] ?? []].flat().flatMap((value) => {
    if (typeof value === "string") return value.trim() || [];
    if (!isGuid(attribute) || value.length !== 16) return [];
    return swapped(value)
      .toString("hex")
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  });
}

function listOf(entry: Entry, source: ListSource): string[] {
  if (source === null) return [];
  const { attribute, groups } = source;
  const values = valuesOf(entry, attribute);
  return [...new Set(groups === null ? values : values.flatMap((dn) => groupName(dn, groups) ?? []))];
}

export function attributesToRead({ attributes, channels }: LdapOptions): string[] {
  const { id, name, roles, projects } = attributes;
  const lists = [roles, projects].flatMap((source) => source?.attribute ?? []);
  const ofPrimaryGroup = readsMemberOf(attributes) ? ["objectSid", "primaryGroupID"] : [];
  return [
    ...new Set([id, ...name, ...lists, ...[...channels.values()].flat(), ...Object.keys(ENDED_BY), ...ofPrimaryGroup]),
  ];
}

function readsMemberOf({ roles, projects }: LdapOptions["attributes"]): boolean {
  return [roles, projects].some((source) => source?.attribute.toLowerCase() === "memberof");
}

/** The attributes by which a directory itself ends an account, whatever `left_filter` says. */
const ENDED_BY: Readonly<Record<string, (value: string) => boolean>> = {
  userAccountControl: (bits) => (Number(bits) & 2) !== 0,
  // In 100 ns from 1601. 0 is never.
  accountExpires: (ticks) => Number(ticks) > 0 && Date.UTC(1601, 0) + Number(ticks) / 10_000 <= Date.now(),
  // In days from 1970. 0 and -1 are never.
  shadowExpire: (days) => Number(days) > 0 && Number(days) * DAY_MS <= Date.now(),
  nsAccountLock: (flag) => flag.toLowerCase() === "true",
};

/** Each of its values begins with its kind, and only those of mail are addresses. */
const isProxyAddresses = (attribute: string): boolean => attribute.toLowerCase() === "proxyaddresses";

export function personOf(entry: Entry, stays: boolean, options: LdapOptions, region: PhoneRegion): LdapPerson {
  const { id, name, roles, projects } = options.attributes;
  const faults: string[] = [];
  const byKey = new Map<string, ChannelHandle>();
  for (const [channel, attributes] of options.channels) {
    for (const value of attributes.flatMap((attribute) =>
      valuesOf(entry, attribute).filter((one) => !isProxyAddresses(attribute) || /^smtp:/i.test(one)),
    )) {
      const handle = normalHandle(channel, value, region);
      if (handle) byKey.set(handleKey(handle), handle);
      else faults.push(`its ${channel} handle is a placeholder or malformed`);
    }
  }
  let displayName = name.flatMap((attribute) => valuesOf(entry, attribute))[0] ?? null;
  if (isLongerThan(displayName ?? "", limits.nameLength)) {
    faults.push(`its name is longer than ${limits.nameLength} characters`);
    displayName = null;
  }
  const handles = [...byKey.values()];
  const [only, ...others] = valuesOf(entry, id);
  const personId = others.length === 0 ? normalOpaqueId(only ?? "") : null;
  const active = stays && !Object.entries(ENDED_BY).some(([attribute, ends]) => valuesOf(entry, attribute).some(ends));
  const lists = { roles: listOf(entry, roles), projectIds: listOf(entry, projects) };
  const rest = { displayName, ...lists, handles, active, source: LDAP_SOURCE, fetchedAt: new Date() };
  return { dn: entry.dn, record: personId === null ? null : { personId, ...rest }, handles, faults };
}

// The filters below are objects, sent as BER, so no value is ever parsed as filter syntax. Each may match too
// much, since servers ignore case and spacing: the caller compares the entries again.

export function idFilters(personId: string, { attributes: { id: attribute } }: LdapOptions): Filter[] {
  if (!isGuid(attribute)) return [new EqualityFilter({ attribute, value: personId })];
  const bytes = Buffer.from(personId.replaceAll("-", ""), "hex");
  return bytes.length === 16 ? [new EqualityFilter({ attribute, value: swapped(bytes) })] : [];
}

export function projectFilters(projectId: string, options: LdapOptions): Filter[] {
  if (options.attributes.projects === null) return [];
  const { attribute, groups } = options.attributes.projects;
  return [new EqualityFilter({ attribute, value: groups === null ? projectId : groupDn(projectId, groups) })];
}

export function handleFilters({ channel, externalId }: ChannelHandle, options: LdapOptions): Filter[] {
  const family = familyOf(channel);
  return (options.channels.get(channel) ?? []).flatMap((attribute): Filter[] => {
    if ((family === "phone" || family === "whatsapp") && /^\+?\d+$/.test(externalId)) {
      // A number is stored with any prefix and punctuation, but its last digits always stand in this order.
      return [new SubstringFilter({ attribute, any: [...externalId.slice(1).slice(-7)] })];
    }
    const unicode =
      family === "email" ? externalId.replace(/(?<=^|@)[^@]+$/, (domain) => domainToUnicode(domain)) : externalId;
    return [...new Set([externalId, unicode])].map(
      (value) => new EqualityFilter({ attribute, value: isProxyAddresses(attribute) ? `smtp:${value}` : value }),
    );
  });
}
