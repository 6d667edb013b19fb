import { AccessDenied, Refusal } from "../../kernel/errors.js";
import { type ChannelHandle, getHandle, handleKey } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { hasScope } from "../access/caller.js";
import { operation } from "../access/gate.js";
import type { Acting, Hub } from "../hub.js";
import { DIRECTORY_PROVIDER } from "../join.js";
import { isOwnRealm } from "../rules/villages.js";
import { letGo, vouch } from "../write/belonging.js";
import type { Draft } from "../write/draft.js";
import type { LinkHolder } from "../write/lookups.js";
import { tooMany } from "../write/refusals.js";
import { isInZone, type LinkState, type NewLink, type PersonState, type Target } from "../write/state.js";
import { type PersonInput, writePerson } from "./outcome.js";

export interface LinkInput {
  readonly provider: string;
  readonly externalId: string;
  readonly verified: boolean;
}

export function linkTaken(field: readonly string[], personIds: readonly string[]): Refusal {
  return new Refusal("LINK_TAKEN", "This identifier is linked to someone else.", field, personIds);
}

function getNewLink(
  { settings }: Hub,
  { provider, externalId, verified }: LinkInput,
  path: readonly string[],
): NewLink {
  return { ...getHandle(provider, externalId, settings.phoneRegion, path), verified };
}

/** In normal form, each once, and in one order however they were given. */
export function getNewLinks(hub: Hub, inputs: readonly LinkInput[]): NewLink[] {
  if (inputs.length > limits.rowsPerPerson) throw tooMany("links");
  const links = new Map<string, NewLink>();
  for (const [index, input] of inputs.entries()) {
    const link = getNewLink(hub, input, ["links", String(index)]);
    if (!links.get(handleKey(link))?.verified) links.set(handleKey(link), link);
  }
  return [...links].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, link]) => link);
}

export function checkProviders(draft: Draft, handles: readonly ChannelHandle[]): void {
  for (const { channel } of handles) {
    if (draft.registry.reservedProviders.includes(channel) && !hasScope(draft.caller, "identity:admin")) {
      throw new AccessDenied("FORBIDDEN", `Links of the provider ${channel} need the scope identity:admin.`);
    }
    if (channel === DIRECTORY_PROVIDER && !draft.seesDirectory) {
      throw new AccessDenied("FORBIDDEN", "Links of the provider directory need internal clearance.");
    }
  }
}

/** The person's links to a handle that the caller may see, ended ones too. */
export function linksTo(person: PersonState, { channel, externalId }: ChannelHandle): LinkState[] {
  return person.links.filter((link) => link.externalId === externalId && link.provider === channel && link.visible);
}

/** A link whose vouch a confined caller has withdrawn has ended, as far as that caller can tell. */
export function isLiveForCaller({ visible, endedAt, ownRealmKeys }: LinkState): boolean {
  return visible && endedAt === null && ownRealmKeys?.length !== 0;
}

/** Whom the identifier finds for this caller: by its own link, even a local one, before anyone else's. */
export function holderFor(draft: Draft, handle: ChannelHandle): LinkHolder | null {
  const holder = draft.linkHolder(handle);
  if (!draft.caller.realmKeys || (holder && isLiveForCaller(holder.link))) return holder;
  return draft.localHolders(handle).find(({ link }) => link.verified && isLiveForCaller(link)) ?? holder;
}

/** Gives the person the link if they lack it, and says whether they did. */
function attachLink(draft: Draft, target: Target, link: NewLink): boolean {
  const { caller, realmKey = "" } = draft;
  const { person, record } = target;
  // Someone joined to a directory that the caller may not see has roles that the caller may not hand on.
  const verified = link.verified && (!person.joined || draft.seesDirectory || draft.trustOf(link) === "confined");
  const holder = verified && caller.realmKeys ? draft.linkHolder(link) : null;
  // A village speaks only for itself about someone who lives elsewhere.
  const isLocal = verified && (!isOwnRealm(caller, person.canonical.realmKey) || (holder?.person ?? person) !== person);
  const held = linksTo(person, link).filter(isLiveForCaller);
  const standsIn = (one: LinkState): boolean =>
    isLocal ? one.verified && one.ownRealmKeys?.includes(realmKey) === true : !verified || (one.verified && !one.local);
  const vouches = holder !== null && !isLocal;
  if (vouches ? !vouch(draft, person, holder.link) : held.some(standsIn)) return false;
  // Only this record's own unverified link gives way: another record must leave with its own in an unmerge.
  for (const one of held)
    if (one.personId === record.id && !one.verified && !one.localTo?.length) letGo(draft, person, one);
  if (!vouches) draft.addLink(target, { ...link, verified, ...(isLocal && { localTo: caller.realmKeys }) });
  return true;
}

/** Gives the person those links that they lack, and says whether there were any. Nobody else may hold them. */
export function attachLinks(draft: Draft, target: Target, links: readonly NewLink[]): boolean {
  return links.filter((link) => attachLink(draft, target, link)).length > 0;
}

export const addLink = operation(
  "identity:write",
  (acting: Acting, input: PersonInput & { readonly link: LinkInput }) => {
    const link = getNewLink(acting.hub, input.link, ["link"]);
    function decide(draft: Draft): Target {
      checkProviders(draft, [link]);
      const target = draft.get(input.personId, "personId");
      const holder = link.verified ? holderFor(draft, link) : null;
      if (holder && (holder.person !== target.person || !isInZone(holder.link))) {
        const { canonical } = holder.person;
        throw linkTaken(["link"], isLiveForCaller(holder.link) && canonical.visible ? [canonical.id] : []);
      }
      attachLinks(draft, target, [link]);
      return target;
    }
    return writePerson(acting, input, decide, { links: [link] });
  },
);

export const endLink = operation(
  "identity:write",
  (acting: Acting, input: PersonInput & Omit<LinkInput, "verified"> & { readonly linkId?: string | null }) => {
    const handle = getHandle(input.provider, input.externalId, acting.hub.settings.phoneRegion, []);
    return writePerson(acting, input, (draft) => {
      checkProviders(draft, [handle]);
      const target = draft.get(input.personId, "personId");
      const links = linksTo(target.person, handle).filter(({ id }) => id === (input.linkId?.toLowerCase() ?? id));
      // Not "nothing to do": after a slip of the finger, the link that was meant would go on letting someone in.
      if (links.length === 0) throw new Refusal("NOT_FOUND", "This person never had that link.", ["externalId"]);
      for (const link of links) if (isLiveForCaller(link)) letGo(draft, target.person, link);
      return target;
    });
  },
);
