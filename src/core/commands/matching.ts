// Who a registration's links say that someone is.
import { Refusal } from "../../kernel/errors.js";
import { isLiveVerified, type Names } from "../model.js";
import type { Named } from "../rules/name-conflict.js";
import { isAddress, isSamePerson } from "../rules/same-person.js";
import { hasAccessIn } from "../rules/villages.js";
import type { Draft } from "../write/draft.js";
import type { LinkHolder } from "../write/lookups.js";
import { isInZone, type LinkState, type NewLink, type PersonState, type Target } from "../write/state.js";
import { holderFor, isLiveForCaller, linksTo, linkTaken } from "./links.js";
import { notActive } from "./outcome.js";

/** What a registration says of someone, checked and in normal form. */
export interface Newcomer {
  readonly links: readonly NewLink[];
  readonly names: Names;
}

export function namedAs({ registry }: Draft, { allNames, links }: PersonState): Named {
  return { names: allNames, ofSource: links.some((link) => registry.reservedProviders.includes(link.provider)) };
}

/** Whether the newcomer is this person, with whom they have only an address in common. */
function fits(draft: Draft, person: PersonState, { links, names }: Newcomer, needsSameName = false): boolean {
  const providers = links.flatMap((link) => (link.verified && !isAddress(link.channel) ? link.channel : []));
  const hasOtherId = person.links.some(
    (one) => isLiveVerified(one) && isInZone(one) && providers.includes(one.provider),
  );
  return isSamePerson({ ...namedAs(draft, person), hasOtherId, needsSameName }, { names: [names] });
}

/** Whether the address is one that its holder only shares with the newcomer. */
function isShared(draft: Draft, address: NewLink, { person, link }: LinkHolder, newcomer: Newcomer): boolean {
  if (!isInZone(link) || !isInZone(person.canonical)) return false;
  const owners = newcomer.links.flatMap((one) => {
    const owner = one.verified && holderFor(draft, one)?.person;
    return owner && (owner !== person || !isAddress(one.channel)) ? owner : [];
  });
  if (owners.includes(person)) return false;
  // An earlier registration has parted the two already.
  if (owners.some((owner) => linksTo(owner, address).some((one) => one.endedAt === null))) return true;
  // A new name or id must not be a way around a block.
  return person.canonical.status !== "blocked" && !fits(draft, person, newcomer);
}

/** A shared address is stored unverified, so that the pair is suggested, and noted, so that its sharer is found again. */
export function asNewcomer(draft: Draft, newcomer: Newcomer, separateSharedAddress = true): Newcomer {
  const links = newcomer.links.map((link) => {
    const holder = separateSharedAddress && link.verified && isAddress(link.channel) && holderFor(draft, link);
    return holder && isShared(draft, link, holder, newcomer) ? { ...link, verified: false, localTo: [] } : link;
  });
  return { ...newcomer, links };
}

/** Those whom the verified links find. If there are none, whoever brought the same shared address and name before. */
export function holdersOf(draft: Draft, newcomer: Newcomer): LinkHolder[] {
  const holders = newcomer.links.flatMap((link) => (link.verified && holderFor(draft, link)) || []);
  if (holders.length > 0) return holders;
  return newcomer.links
    .flatMap((link) => (link.localTo ? draft.localHolders(link) : []))
    .filter(({ link, person }) => link.localTo?.length === 0 && isLiveForCaller(link) && person.canonical.visible)
    .filter(({ person }) => fits(draft, person, newcomer, true));
}

/** The one active person whom the links find, through the record whose link matched. */
export function matchPerson(draft: Draft, newcomer: Newcomer): Target | null {
  const holders = holdersOf(draft, newcomer);
  const [holder] = holders;
  if (holder === undefined) return null;
  if (!holders.every(({ link, person }) => isInZone(link) && isInZone(person.canonical)))
    throw linkTaken(["links"], []);
  // Another village's link matches too, but a refusal tells a confined caller only of its own.
  const own = holders.filter(({ link, person }) => isLiveForCaller(link) && person.canonical.visible);
  const personIds = [...new Set(own.map(({ person }) => person.canonical.id))];
  if (personIds.length > 1) {
    const message = "The links belong to several people. Merge them, or send one's links.";
    throw new Refusal("AMBIGUOUS_MATCH", message, ["links"], personIds);
  }
  if (holders.some(({ person }) => person !== holder.person)) throw linkTaken(["links"], []);
  if (holder.person.canonical.status !== "active") throw own.length > 0 ? notActive(holder) : linkTaken(["links"], []);
  // Whoever brings only another village's link must not gain the accounts that this one has given.
  const realmKey = draft.realmKey ?? "";
  const isOwnMatch = (link: LinkState): boolean =>
    (link.verified || link.local) &&
    link.endedAt === null &&
    link.realmKeys?.includes(realmKey) === true &&
    holders.some((one) => one.link.provider === link.provider && one.link.externalId === link.externalId);
  if (hasAccessIn(realmKey, holder.person) && !holder.person.links.some(isOwnMatch)) throw linkTaken(["links"], []);
  return own[0] ?? holder;
}
