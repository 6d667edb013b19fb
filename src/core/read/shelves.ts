// What each of the core's lookups depends on. A change to a record is noted under it and under its canonical record.
import type { ChannelHandle } from "../../kernel/identifier.js";
import type { HubPerson } from "../model.js";
import type { Shelf } from "./memory.js";

/** A link that is verified for one village alone gives way to another person's, with no change to this one. */
function ownersOf(person: HubPerson | null): string[] | null {
  if (person === null || person.foundByLocalLink) return null;
  return person.id === person.canonicalId ? [person.id] : [person.id, person.canonicalId];
}

export const personsById = (): Shelf<string, HubPerson | null> => ({ keyOf: (id) => id, ownersOf });

export const personsByHandle = <Found extends HubPerson>(): Shelf<ChannelHandle, Found | null> => ({
  keyOf: ({ channel, externalId }) => `${channel}\n${externalId}`,
  ownersOf,
});

/** By canonical id. */
export const listsByPerson = <Item>(): Shelf<string, Item[]> => ({
  keyOf: (id) => id,
  ownersOf: (_, id) => [id.toLowerCase()],
});
