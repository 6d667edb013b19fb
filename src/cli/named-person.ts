import { Refusal } from "../errors.js";
import { normalHandle } from "../identifier/identifier.js";
import { findCanonical, resolveByChannel } from "../person/lookup.js";
import type { Person } from "../person/model.js";
import type { Reader } from "../person/reader.js";
import { tell } from "./run.js";

/** Everyone with such a link, though it be ended or unverified. */
async function idsLinkedTo(reader: Reader, provider: string, externalId: string): Promise<string[]> {
  const handle = normalHandle(provider, externalId, reader.hub.settings.phoneRegion);
  if (handle === null) return [];
  const rows = await reader.store.sql.query<{ id: string }>(
    `select distinct canonical_id as id from identity.identity_external_link join identity.principal using (principal_id)
     where provider = $1 and external_id = $2 order by 1`,
    [handle.channel, handle.externalId],
  );
  return rows.map((row) => row.id);
}

/** The person whom a command's arguments name: an id, or a provider and an external id. */
export async function getNamedPerson(reader: Reader, first: string, externalId: string | undefined): Promise<Person> {
  const person = await (externalId === undefined
    ? findCanonical(reader, first)
    : resolveByChannel(reader, first, externalId));
  const linked = externalId === undefined ? [] : await idsLinkedTo(reader, first, externalId);
  const others = linked.filter((id) => id !== person?.id);
  if (others.length > 0) tell(`This identifier does not resolve to, but is or was a link of: ${others.join(", ")}`);
  if (person === null) throw new Refusal("NOT_FOUND", "There is no such person.");
  return person;
}
