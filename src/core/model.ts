import type { DirectoryRecord } from "./ports/provider.js";

export type Zone = "internal" | "external";
/** How far a link's writer is trusted: its clearance, or `confined` for a confined caller who wrote for an external realm. */
export type Trust = Zone | "confined";
export type SettableStatus = "active" | "inactive" | "blocked";
export type Status = SettableStatus | "merged";
export type BindingStatus = "active" | "suspended" | "revoked";
/** RFC 3339, in UTC. */
export type Instant = string;

export interface Names {
  readonly displayName: string | null;
  readonly nameReading: string | null;
}

export interface Origin {
  readonly personId: string;
  readonly municipalityId: string;
  readonly realmKey: string;
  readonly issuer: string;
  readonly ref: string | null;
  readonly at: Instant;
}

/** One of a person's records. */
export interface RecordSummary {
  readonly id: string;
  readonly status: Status;
  /** Null where the caller may not see the realm. */
  readonly origin: Origin | null;
  readonly createdAt: Instant;
  readonly mergedIntoId: string | null;
  readonly mergedAt: Instant | null;
}

/** A person in the hub, seen through one record. The fields declared here describe the canonical person. */
export interface HubPerson extends RecordSummary, Names {
  readonly listing?: undefined;
  readonly canonicalId: string;
  readonly canonicalStatus: SettableStatus;
  /** These three are null for a confined caller while the person lives in another realm. */
  readonly realmKey: string | null;
  readonly bondCode: string | null;
  readonly bondAt: Instant | null;
  readonly erasedAt: Instant | null;
  /** Only from a brief lookup. */
  readonly liveLinks?: readonly ExternalLink[];
  /** Where a confined caller looked them up by a link. */
  readonly foundByLocalLink?: boolean | undefined;
}

/** Someone known only to the directory. */
export interface ListedPerson {
  readonly listing: DirectoryRecord;
  readonly id: string;
  readonly status: SettableStatus;
  readonly canonicalId: string;
  readonly canonicalStatus: SettableStatus;
}

export type Person = HubPerson | ListedPerson;

export interface ExternalLink {
  readonly id: string;
  readonly personId: string;
  readonly provider: string;
  /** Null once erased. */
  readonly externalId: string | null;
  /** For this caller. */
  readonly verified: boolean;
  /** Whether it is verified only for callers confined to its writer's realms. */
  readonly local: boolean;
  readonly clearance: Trust;
  readonly linkedAt: Instant;
  readonly endedAt: Instant | null;
}

export interface ServiceBinding {
  readonly id: string;
  readonly personId: string;
  readonly service: string;
  /** Null once erased. */
  readonly serviceUid: string | null;
  readonly status: BindingStatus;
  readonly boundAt: Instant;
  readonly revokedAt: Instant | null;
}

export function isActive(person: Person): boolean {
  return person.canonicalStatus === "active";
}

/** Only an ended link can be erased, so a live one has its identifier. */
export function isLiveVerified<Link extends Pick<ExternalLink, "verified" | "endedAt">>(
  link: Link,
): link is Link & { readonly externalId: string } {
  return link.verified && link.endedAt === null;
}

/** Without the local links that only repeat a link which is verified for everyone. */
export function withoutRepeats<Link extends ExternalLink>(links: readonly Link[]): readonly Link[] {
  const isRepeat = ({ local, endedAt, provider, externalId }: Link): boolean =>
    local &&
    !endedAt &&
    links.some(
      (one) => one.externalId === externalId && one.provider === provider && one.verified && !one.local && !one.endedAt,
    );
  return links.some(isRepeat) ? links.filter((link) => !isRepeat(link)) : links;
}
