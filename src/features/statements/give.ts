// Addresses, logins and evidence. Each source gives its own once, and takes back only its own.
import { isTrusted } from "../../core/rules/trust.js";
import type { Draft } from "../../core/write/draft.js";
import type { Concerns, PersonState, Target } from "../../core/write/state.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import { splitName } from "../../kernel/name-parts.js";
import type { Row } from "./jobs.js";
import { type Given, IMPORT, type Says, type Statement } from "./model.js";
import type { Settled } from "./settle.js";

export const ADDRESSES = ["email", "phone"] as const;
const EVIDENCE = "evidence:";

/** Something that a source's run should tell of. */
export interface Note {
  readonly statement: Statement;
  readonly field: "email" | "phone" | "login";
  readonly code: "EMAIL_NOT_ENDED" | "EMAIL_TAKEN_OVER" | "EMAIL_HELD" | "EMAIL_CLAIMED" | "LOGIN_TAKEN";
  readonly values: { readonly text: string; readonly personId: string };
}

/** Whoever holds these must be loaded before they can be given. */
export function handlesIn(
  source: string,
  says: Pick<Says, "email" | "phone" | "login">,
): Required<Pick<Concerns, "links" | "accounts">> {
  return {
    links: ADDRESSES.flatMap((channel) => (says[channel] ? { channel, externalId: says[channel] } : [])),
    accounts: says.login ? [{ channel: source, externalId: says.login }] : [],
  };
}

function wanted({ work }: Settled, { says, is, overOn }: Row, fact: string): string | undefined {
  const signsIn = fact === "login" || fact === "email" || fact === "phone";
  // A leaver who goes back out stays active, so what let them in as staff has to go.
  if (signsIn && work.isReturned && overOn) return undefined;
  // An account of someone inactive would be listed among those to revoke.
  if (fact === "login" && is === "waiting") return undefined;
  return (says[fact as keyof Says] as string | null | undefined) ?? undefined;
}

export class Giver {
  readonly notes: Note[] = [];

  constructor(
    private readonly draft: Draft,
    private readonly signInServices: readonly string[],
    /** Whether a source gave this link of the person. */
    private readonly wasGiven: (person: PersonState, linkId: string) => boolean,
  ) {}

  /** Everyone goes through here before anything is given, so that two people can swap. */
  takeBack(person: PersonState, now: Settled): void {
    for (const row of now.rows) {
      const { statement } = row;
      for (const [fact, { value, id }] of Object.entries(statement.gave)) {
        if (wanted(now, row, fact) === value) continue;
        delete statement.gave[fact];
        const heir = now.rows.find((other) => other !== row && fact !== "login" && wanted(now, other, fact) === value);
        if (heir && id) heir.statement.gave[fact] = { value, id };
        else if (!heir) this.end(person, statement, fact, { value, id });
      }
    }
    this.followReturn(person, now);
  }

  /** Call it once all statuses are settled. `retries` says whose addresses that someone else held are tried again. */
  give(person: PersonState, now: Settled, retries: (statement: Statement) => boolean): void {
    for (const row of now.rows) {
      const { statement, says } = row;
      const target = { person, record: person.records.find(({ id }) => id === statement.recordId) } as Target;
      for (const fact in says) {
        const [value, given] = [wanted(now, row, fact), statement.gave[fact]];
        if (value === undefined || (given && !(given.pending && retries(statement)))) continue;
        if (fact === "login") statement.gave[fact] = this.bind(target, statement, value);
        else if (fact === "formerName") statement.gave[fact] = this.addFormerName(target, says, value);
        else if (fact.startsWith(EVIDENCE))
          statement.gave[fact] = this.addEvidence(target, { channel: fact.slice(EVIDENCE.length), externalId: value });
        else if ((fact === "email" || fact === "phone") && !says[`shared:${fact}`])
          statement.gave[fact] = this.link(target, row, fact, value);
      }
    }
  }

  private end(person: PersonState, statement: Statement, fact: string, { value, id }: Given): void {
    const binding = person.bindings.find((one) => one.id === id && one.status !== "revoked");
    if (binding) this.draft.setBindingStatus(person, binding, "revoked");
    const link = person.links.find((one) => one.id === id && one.endedAt === null);
    const isAddress = fact === "email" || fact === "phone";
    // Freeing a blocked person's address would let them register afresh with it.
    if (isAddress && (id === null || person.canonical.status === "blocked"))
      this.notes.push({
        statement,
        field: fact,
        code: "EMAIL_NOT_ENDED",
        values: { text: value, personId: person.canonical.id },
      });
    else if (link) this.draft.endLink(person, link);
  }

  /** A returned leaver's staff accounts are suspended, so that they stop resolving and are still listed to revoke. Coming back undoes that. */
  private followReturn(person: PersonState, { work }: Settled): void {
    const { draft } = this;
    const { zone } = person.canonical;
    if ((draft.changes.records.get(person.canonical)?.zone ?? zone) === zone) return;
    for (const binding of person.bindings) {
      if (work.isReturned && binding.status === "active" && binding.zone === "internal")
        draft.setBindingStatus(person, binding, "suspended");
      // A user that signs people in has been disabled meanwhile, and its own sync enables it.
      const isOwnWork =
        binding.status === "suspended" &&
        binding.statusVia === IMPORT &&
        !this.signInServices.includes(binding.service);
      if (zone === "internal" && isOwnWork) draft.setBindingStatus(person, binding, "active");
    }
  }

  private bind(target: Target, statement: Statement, value: string): Given {
    const account = { channel: statement.source, externalId: value };
    const holder = this.draft.accountHolder(account)?.person;
    if (!holder) return { value, id: this.draft.bind(target, account, "active").id };
    if (holder === target.person) return { value, id: null };
    this.notes.push({
      statement,
      field: "login",
      code: "LOGIN_TAKEN",
      values: { text: value, personId: holder.canonical.id },
    });
    return { value, id: null, pending: true };
  }

  private link(target: Target, { statement, overOn }: Row, field: "email" | "phone", value: string): Given {
    const [{ draft }, { person }] = [this, target];
    const handle = { channel: field, externalId: value };
    const note = (code: Note["code"], { canonical }: PersonState): void =>
      void this.notes.push({ statement, field, code, values: { text: value, personId: canonical.id } });
    let holder = draft.linkHolder(handle);
    const unverified = person.links.find(({ id, endedAt }) => id === statement.gave[field]?.id && endedAt === null);
    if (holder?.person === person) return { value, id: unverified?.id ?? null };

    if (holder?.person.canonical.status === "inactive" && !overOn && this.wasGiven(holder.person, holder.link.id)) {
      // The leaver keeps it as evidence, so that the pair is suggested.
      note("EMAIL_TAKEN_OVER", holder.person);
      draft.endLink(holder.person, holder.link);
      draft.addLink(holder, { ...handle, verified: false });
      holder = null;
    }
    if (holder) {
      note(isTrusted(holder.link, "internal") ? "EMAIL_HELD" : "EMAIL_CLAIMED", holder.person);
      return { value, id: (unverified ?? draft.addLink(target, { ...handle, verified: false })).id, pending: true };
    }
    if (unverified) draft.endLink(person, unverified);
    return { value, id: draft.addLink(target, { ...handle, verified: true }).id };
  }

  /** Another record's link would leave with that record in an unmerge, so only the record's own stands in. */
  private addEvidence(target: Target, handle: ChannelHandle): Given {
    const { channel, externalId: value } = handle;
    const isHeld = target.person.links.some(
      (link) =>
        link.provider === channel &&
        link.externalId === value &&
        link.endedAt === null &&
        link.personId === target.record.id,
    );
    return { value, id: isHeld ? null : this.draft.addLink(target, { ...handle, verified: false }).id };
  }

  private addFormerName(target: Target, says: Says, name: string): Given {
    const given = says.givenName ?? splitName(says.name ?? "").givenName;
    const inFull = splitName(name).givenName === null ? `${name} ${given ?? ""}` : name;
    this.draft.changes.formerNames.push({ ...target, name, inFull });
    return { value: name, id: null };
  }
}
