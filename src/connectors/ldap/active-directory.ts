// Where Active Directory departs from other LDAP servers.
import { AndFilter, type Entry, EqualityFilter, type Filter, PresenceFilter } from "ldapts";
import { ProviderError } from "../../core/ports/provider.js";
import type { Search } from "./ldap-session.js";

/** In the root entry's supportedCapabilities: a domain controller, and AD LDS. */
const CAPABILITIES = ["1.2.840.113556.1.4.800", "1.2.840.113556.1.4.1851"];
const RANGE = /^(.+);range=(\d+)-(\d+|\*)$/i;

interface Range {
  readonly attribute: string;
  readonly start: number;
  /** Where the following range starts. Null for the last. */
  readonly next: number | null;
  readonly values: string[];
}

const has = (attribute: string): Filter => new PresenceFilter({ attribute });

function attributesIn(filter: Filter): string[] {
  const node: Filter & { filters?: Filter[]; filter?: Filter; attribute?: string; matchType?: string } = filter;
  const parts = node.filters ?? node.filter;
  return parts ? [parts].flat().flatMap(attributesIn) : [node.attribute ?? node.matchType ?? ""].filter(Boolean);
}

/** Every account has it, so where the filter names it, an entry without it is one whose state is hidden. */
export function accountControlIn(filter: Filter): Filter[] {
  return attributesIn(filter)
    .filter((name) => name.toLowerCase() === "useraccountcontrol")
    .map(has);
}

async function isActiveDirectory(search: Search): Promise<boolean> {
  const root = await search(has("objectClass"), ["supportedCapabilities"], "").catch((error: unknown) => {
    // Active Directory shows its root entry to everyone. Another server may refuse to.
    if (error instanceof ProviderError && error.code === "Malformed") return [];
    throw error;
  });
  const values = root.flatMap((entry) => Object.values(entry).flat());
  return values.some((value) => CAPABILITIES.includes(String(value)));
}

/** The filter's attributes that Active Directory may be hiding. Other servers leave such a filter undefined. */
export async function unseenAttributes(search: Search, filter: Filter, people: Filter): Promise<string[]> {
  if (!(await isActiveDirectory(search))) return [];
  const unseen: string[] = [];
  for (const attribute of new Set(attributesIn(filter))) {
    const holders = await search(new AndFilter({ filters: [people, has(attribute)] }), ["1.1"]);
    if (holders.length === 0) unseen.push(attribute);
  }
  return unseen;
}

/** ldapts adds each name that was asked for and not answered, with no values. */
function rangesOf(entry: Entry): Range[] {
  return Object.entries(entry).flatMap(([name, given]) => {
    const [, attribute, start, end] = RANGE.exec(name) ?? [];
    if (attribute === undefined || given.length === 0) return [];
    return {
      attribute,
      start: Number(start),
      next: end === "*" ? null : Number(end) + 1,
      values: [given].flat().map(String),
    };
  });
}

/** Past 1,500 values an attribute comes in parts, as `memberOf;range=0-1499`. This puts them all under its plain name. */
export async function withAllValues(search: Search, entry: Entry): Promise<Entry> {
  let whole = entry;
  for (let { attribute, next, values } of rangesOf(entry)) {
    while (next !== null) {
      const [part] = (await search(has("objectClass"), [`${attribute};range=${next}-*`], entry.dn)).flatMap(rangesOf);
      if (part?.start !== next) {
        throw new ProviderError("Unreachable", `The LDAP server did not give the rest of an entry's ${attribute}.`);
      }
      values = values.concat(part.values);
      next = part.next;
    }
    const plain = Object.keys(entry).find((name) => name.toLowerCase() === attribute.toLowerCase());
    whole = { ...whole, [plain ?? attribute]: values };
  }
  return whole;
}

/** A SID ends in the number of its user or group within the domain. */
const ridOf = (sid: Buffer): number => sid.readUInt32LE(sid.length - 4);

/** The domain's SID, as text, from that of one of its users. */
function domainOf(sid: Buffer): string {
  const parts = Array.from({ length: sid.readUInt8(1) - 1 }, (_, at) => sid.readUInt32LE(8 + 4 * at));
  return ["S", sid[0], sid.readUIntBE(2, 6), ...parts].join("-");
}

/** A user's primary group is not among its `memberOf`, so this adds it. */
export async function withPrimaryGroups(search: Search, entries: readonly Entry[]): Promise<Entry[]> {
  const groups = new Map<string, string[]>();
  const whole: Entry[] = [];
  for (const entry of entries) {
    const { objectSid, primaryGroupID = [], memberOf = [] } = entry;
    const sid =
      Buffer.isBuffer(objectSid) && primaryGroupID.length > 0
        ? `${domainOf(objectSid)}-${Number(primaryGroupID)}`
        : null;
    if (sid && !groups.has(sid))
      groups.set(
        sid,
        (await search(has("objectClass"), ["1.1"], `<SID=${sid}>`)).map(({ dn }) => dn),
      );
    whole.push(sid ? { ...entry, memberOf: [...[memberOf].flat().map(String), ...(groups.get(sid) ?? [])] } : entry);
  }
  return whole;
}

/** Finds those whose primary group this is. */
export async function primaryGroupFilters(search: Search, groupDn: string): Promise<Filter[]> {
  return (await search(has("objectSid"), ["objectSid"], groupDn)).flatMap(({ objectSid }) =>
    Buffer.isBuffer(objectSid)
      ? new EqualityFilter({ attribute: "primaryGroupID", value: String(ridOf(objectSid)) })
      : [],
  );
}
