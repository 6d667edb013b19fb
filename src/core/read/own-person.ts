// The person behind the caller's token.
import { operation } from "../access/gate.js";
import type { HubPerson, Person } from "../model.js";
import type { Reader } from "./reader.js";

/** The account comes first, because only an admin binds one. An internal token trusts only a link from an internal writer. */
export const personOfToken = operation("signed-in", async (reader: Reader): Promise<HubPerson | null> => {
  const { oidc } = reader.hub.settings;
  const externalId = reader.caller.subject;
  if (oidc === null || externalId === undefined) return null;
  const bound = await reader.store.byAccount({ channel: oidc.service, externalId });
  if (bound) return bound;
  const handle = { channel: oidc.provider, externalId };
  const [linked, holder] = await Promise.all([reader.store.byLink(handle), reader.store.holder(handle)]);
  const isVouchedFor = holder?.clearance === "internal" && holder.canonicalId === linked?.canonicalId;
  return reader.caller.clearance === "external" || isVouchedFor ? linked : null;
});

export async function isOwnPerson(reader: Reader, person: Person): Promise<boolean> {
  return reader.caller.subject !== undefined && (await reader.own(personOfToken))?.canonicalId === person.canonicalId;
}
