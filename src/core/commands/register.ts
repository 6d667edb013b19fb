import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { optionalText, requiredText } from "../../kernel/text.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import type { Names } from "../model.js";
import type { Place } from "../registry/registry.js";
import { checkBondFits, getBondKind, getRealm } from "../registry/registry.js";
import { checkMaxBond, checkOwnRealm } from "../rules/villages.js";
import { makeKnown, offerNames } from "../write/belonging.js";
import type { Draft } from "../write/draft.js";
import { write } from "../write/engine.js";
import type { NewLink, NewOrigin, Target } from "../write/state.js";
import { getIdempotency, registerOnce } from "./idempotency.js";
import { attachLinks, checkProviders, getNewLinks, type LinkInput } from "./links.js";
import { asNewcomer, matchPerson, type Newcomer } from "./matching.js";
import { type Registered, registered } from "./outcome.js";
import { getNames } from "./profile.js";

export interface RegisterPersonInput extends Partial<Names> {
  readonly origin: {
    readonly realmKey: string;
    readonly issuer: string;
    readonly ref?: string | null;
    readonly at?: string | null;
  };
  readonly links: readonly LinkInput[];
  readonly bondCode: string;
  readonly separateSharedAddress?: boolean;
  readonly idempotencyKey?: string | null;
  readonly reason?: string | null;
}

export function createPerson(draft: Draft, place: Place, origin: NewOrigin, { names, links }: Newcomer): Registered {
  const target = draft.create(place, origin, names);
  for (const link of links) draft.addLink(target, link);
  return { ...registered(target, true), created: true };
}

/** Adds the links and names that someone known lacks. Their origin, realm and bond stay. A confined caller's realm comes to know them. */
export function updateKnownPerson(
  draft: Draft,
  target: Target,
  { names, links }: Newcomer,
  joins = Boolean(draft.caller.realmKeys),
): Registered {
  const changes = [
    joins && makeKnown(draft, target),
    attachLinks(draft, target, links),
    offerNames(draft, target, names),
  ];
  return registered(target, changes.includes(true));
}

function getOrigin({ origin, links }: RegisterPersonInput, normal: readonly NewLink[]): NewOrigin {
  const issuer = requiredText(origin.issuer, limits.nameLength, ["origin", "issuer"]);
  const ref = optionalText(origin.ref, limits.nameLength, ["origin", "ref"]);
  if ([...links, ...normal].some((link) => link.externalId.trim() === ref?.trim())) {
    const message = "An origin cannot be erased, so its ref must not be an identifier.";
    throw new Refusal("INVALID_INPUT", message, ["origin", "ref"]);
  }
  return { issuer, ref, at: origin.at ?? null };
}

export const registerPerson = operation("identity:register", (acting: Acting, input: RegisterPersonInput) => {
  const links = getNewLinks(acting.hub, input.links);
  const given = { links, names: getNames(input), origin: getOrigin(input, links) };
  const once = getIdempotency(acting.caller, input.idempotencyKey);
  return write(acting, {
    concerns: { links, keys: once ? [once.digest] : [] },
    reason: input.reason,
    decide(draft): Registered {
      checkOwnRealm(draft.caller, input.origin.realmKey);
      const realm = getRealm(draft.registry, input.origin.realmKey, ["origin", "realmKey"]);
      const bond = getBondKind(draft.registry, input.bondCode, ["bondCode"]);
      checkBondFits(bond, realm.zone, ["bondCode"]);
      checkMaxBond(draft.caller, { realm, bond }, draft.registry);
      checkProviders(draft, links);
      draft.realmKey = realm.key;
      return registerOnce(draft, once, [realm.key, bond.code, given], () => {
        const newcomer = asNewcomer(draft, given, input.separateSharedAddress);
        const known = matchPerson(draft, newcomer);
        return known
          ? updateKnownPerson(draft, known, newcomer)
          : createPerson(draft, { realm, bond }, given.origin, newcomer);
      });
    },
  });
});
