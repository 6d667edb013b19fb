// Every type of event, with its payload. The triggers in sql/ write them, and a test holds them to this table.
import { z } from "zod";

const id = z.uuid();
const status = z.enum(["active", "inactive", "blocked"]);
const bindingStatus = z.enum(["active", "suspended", "revoked"]);
const vouch = z.strictObject({ linkId: id, provider: z.string(), realmKey: z.string() });
const nothing = z.strictObject({});

/** A payload holds ids and codes only, because it is hashed and can never be erased. */
export const EVENT_PAYLOADS = {
  origin: z.strictObject({ realmKey: z.string(), bondCode: z.string(), status }),
  realm_move: z.strictObject({ from: z.string(), to: z.string() }),
  bond_change: z.strictObject({ from: z.string(), to: z.string() }),
  status_change: z.strictObject({ from: status, to: status }),
  profile_change: nothing,
  link_add: z.strictObject({ linkId: id, provider: z.string(), verified: z.boolean() }),
  realm_join: z.strictObject({ realmKey: z.string() }),
  link_vouch: vouch,
  link_unvouch: vouch,
  services_change: z.strictObject({ realmKey: z.string(), added: z.array(z.string()), removed: z.array(z.string()) }),
  link_end: z.strictObject({ linkId: id, provider: z.string() }),
  service_bind: z.strictObject({
    bindingId: id,
    service: z.string(),
    from: bindingStatus.nullable(),
    to: bindingStatus,
  }),
  merge: z.strictObject({ canonicalId: id, mergedId: id }),
  unmerge: z.strictObject({ canonicalId: id, mergedId: id, status }),
  mark_distinct: z.strictObject({ firstId: id, secondId: id }),
  unmark_distinct: z.strictObject({ firstId: id, secondId: id }),
  departed: nothing,
  arrived: nothing,
  erase: nothing,
};

type EventType = keyof typeof EVENT_PAYLOADS;

/** An event's type with the payload of that type. */
export type TypedEvent = {
  [Type in EventType]: { readonly type: Type; readonly payload: z.output<(typeof EVENT_PAYLOADS)[Type]> };
}[EventType];

/** Those of the core and of the features. */
export function eventPayloads(features: readonly { readonly events?: object }[]): Record<string, z.ZodType> {
  return Object.assign({}, EVENT_PAYLOADS, ...features.map(({ events }) => events));
}
