import { AccessDenied, Refusal } from "../../kernel/errors.js";
import { checkIdentifierLength, getNamespace, normalOpaqueId } from "../../kernel/identifier.js";
import { hasScope } from "../access/caller.js";
import { operation } from "../access/gate.js";
import { signInServices } from "../feature.js";
import type { Acting } from "../hub.js";
import type { BindingStatus } from "../model.js";
import type { Draft } from "../write/draft.js";
import type { Target } from "../write/state.js";
import { type PersonInput, writePerson } from "./outcome.js";

export interface BindServiceInput extends PersonInput {
  readonly service: string;
  readonly serviceUid: string;
  readonly status?: BindingStatus | null;
}

/** Whoever holds an account is let into its service, so only a caller who sees all realms may speak for every service. */
export function checkSpeaksFor({ caller, registry, loaded }: Draft, service: string): void {
  if (caller.clearance === "internal" && !caller.realmKeys) return;
  const isOthers =
    loaded.listedServices.includes(service) && !registry.realms.some((realm) => realm.services.includes(service));
  if (isOthers || registry.reservedProviders.includes(service)) {
    throw new AccessDenied(
      "FORBIDDEN",
      `This credential binds no account on ${service}, which is another realm's or a source's.`,
    );
  }
}

/** The normal name of a service, unless this caller has nothing to say on its accounts. */
export function getBindableService({ hub, caller }: Acting, typed: string): string {
  const service = getNamespace(typed, ["service"]);
  const signsIn = [...signInServices(hub.features), hub.settings.oidc?.service].includes(service);
  if (signsIn && !hasScope(caller, "identity:admin")) {
    throw new AccessDenied("FORBIDDEN", `Accounts of the service ${service} need the scope identity:admin.`);
  }
  if (caller.services && !caller.services.includes(service)) {
    throw new AccessDenied("FORBIDDEN", `This key binds accounts only on ${caller.services.join(", ")}.`);
  }
  return service;
}

/** `via` names the feature that asks, where it must know later that the status is its own work. */
export const bindService = operation(
  ["identity:write", "identity:bind"],
  (acting: Acting, input: BindServiceInput, via?: string) => {
    const service = getBindableService(acting, input.service);
    checkIdentifierLength(input.serviceUid, ["serviceUid"]);
    const uid = normalOpaqueId(input.serviceUid);
    if (uid === null) throw new Refusal("INVALID_IDENTIFIER", "The uid is blank or a placeholder.", ["serviceUid"]);
    const account = { channel: service, externalId: uid };

    function decide(draft: Draft): Target {
      const target = draft.get(input.personId, "personId");
      const same = target.person.bindings.filter(
        (one) => one.visible && one.service === service && one.serviceUid === uid,
      );
      const live = same.find((one) => one.status !== "revoked");
      const existing = live ?? same.find((one) => one.personId === target.record.id) ?? same[0];
      const status = input.status ?? existing?.status ?? "active";
      if (existing?.status === status) return target;
      if (!live || status === "active") checkSpeaksFor(draft, service);

      const holder = live ? null : draft.accountHolder(account);
      if (holder) {
        const personIds = holder.binding.visible && holder.person.canonical.visible ? [holder.person.canonical.id] : [];
        throw new Refusal("ACCOUNT_TAKEN", "This account is bound to someone else.", ["serviceUid"], personIds);
      }
      // The event belongs where the account does, which need not be where the person lives.
      const realmKeys = existing?.ownRealmKeys ?? [];
      if (!realmKeys.includes(draft.realmKey ?? "")) draft.realmKey = realmKeys[0] ?? draft.realmKey;
      if (existing) draft.setBindingStatus(target.person, existing, status);
      else draft.bind(target, account, status);
      return target;
    }
    return writePerson(acting, input, decide, { accounts: [account], via });
  },
);
