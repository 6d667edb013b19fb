import type { Acting } from "../../core/hub.js";
import type { Person } from "../../core/model.js";
import { findCanonical, idsKnownAs, resolveByChannel } from "../../core/read/lookup.js";
import { Reader } from "../../core/read/reader.js";
import { Refusal } from "../../kernel/errors.js";
import { tell } from "./run.js";

/** The person whom a command's arguments name: an id, or a provider and an external id, which may be written as `hr:0001`. */
export async function getNamedPerson({ hub, caller }: Acting, typed: string, second?: string): Promise<Person> {
  const [, first = typed, externalId = second] = (second === undefined && /^(?!dir:)([^:]+):(.+)$/.exec(typed)) || [];
  const reader = new Reader(hub, caller);
  const person = await (externalId === undefined
    ? findCanonical(reader, { id: first })
    : resolveByChannel(reader, { channel: first, externalId }));
  const linked = externalId === undefined ? [] : await idsKnownAs(reader, first, externalId);
  const others = linked.filter((id) => id !== person?.id);
  if (others.length > 0) tell(`This identifier is or was a link or an account of: ${others.join(", ")}`);
  if (person !== null) return person;
  throw new Refusal("NOT_FOUND", others.length > 0 ? "Name the person by id." : "There is no such person.");
}
