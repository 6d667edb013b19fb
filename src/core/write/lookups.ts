// Finds people among those that a command has loaded, and notes whom and what the decision has rested on.
import type { ChannelHandle } from "../../kernel/identifier.js";
import { isLiveVerified } from "../model.js";
import {
  type BindingState,
  claimKey,
  type LinkState,
  type Loaded,
  type PersonState,
  type RecordState,
  type Target,
  type UsedKey,
} from "./state.js";

export interface LinkHolder extends Target {
  readonly link: LinkState;
}

function copyOf(person: PersonState): PersonState {
  const records = person.records.map((record) => ({ ...record }));
  const canonical = records[person.records.indexOf(person.canonical)] as RecordState;
  const [links, bindings] = [person.links.map((link) => ({ ...link })), person.bindings.map((one) => ({ ...one }))];
  return { ...person, canonical, records, links, bindings };
}

export class Lookups {
  /** Everyone whom the decision has looked at, by the id of each record. They are locked if it changes anything. */
  readonly persons = new Map<string, PersonState>();
  /** Each identifier and idempotency key that it has looked at, with the record that holds it now. */
  readonly claims = new Map<string, string | null>();

  constructor(readonly loaded: Loaded) {}

  /** A loaded record, whatever the caller may see. */
  find(recordId: string | null | undefined): Target | null {
    const stored = this.loaded.persons.get(recordId ?? "");
    if (stored && !this.persons.has(stored.canonical.id)) {
      const copy = copyOf(stored);
      for (const { id } of copy.records) this.persons.set(id, copy);
    }
    const person = this.persons.get(recordId ?? "");
    const record = person?.records.find(({ id }) => id === recordId);
    return person && record ? { person, record } : null;
  }

  /** Who holds a link that is live, and verified for everyone. The command's concerns must name it, as they must an account or a key. */
  linkHolder({ channel, externalId }: ChannelHandle): LinkHolder | null {
    const target = this.holder(claimKey("link", channel, externalId));
    const link = target?.person.links.find(
      (one) => one.externalId === externalId && one.provider === channel && isLiveVerified(one) && !one.local,
    );
    return target && link ? { ...target, link } : null;
  }

  /** Everyone who had it as a live local link when they were loaded. */
  localHolders({ channel, externalId }: ChannelHandle): LinkHolder[] {
    const key = claimKey("link", channel, externalId);
    // Two commands that each add one must not share a commit.
    this.holder(key);
    return (this.loaded.localHolders.get(key) ?? []).flatMap((recordId) => {
      const target = this.find(recordId) as Target;
      const same = target.person.links.filter((one) => one.externalId === externalId && one.provider === channel);
      return same.flatMap((link) =>
        link.local && link.personId === recordId && !link.endedAt ? { ...target, link } : [],
      );
    });
  }

  accountHolder({ channel, externalId }: ChannelHandle): (Target & { readonly binding: BindingState }) | null {
    const target = this.holder(claimKey("account", channel, externalId));
    const binding = target?.person.bindings.find(
      (one) => one.serviceUid === externalId && one.service === channel && one.status !== "revoked",
    );
    return target && binding ? { ...target, binding } : null;
  }

  usedKey(digest: string): UsedKey | null {
    const used = this.loaded.keys.get(digest) ?? null;
    this.claims.set(digest, used?.recordId ?? null);
    return used;
  }

  private holder(key: string): Target | null {
    if (!this.claims.has(key)) this.claims.set(key, this.loaded.holders.get(key) ?? null);
    return this.find(this.claims.get(key));
  }
}
