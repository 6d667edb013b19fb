import { operation } from "../../core/access/gate.js";
import type { Outcome, PersonInput } from "../../core/commands/outcome.js";
import type { Acting, Hub } from "../../core/hub.js";
import { DIRECTORY_PROVIDER, handleOf, Join } from "../../core/join.js";
import { checkNotOwnStatus } from "../../core/rules/own-status.js";
import type { Draft } from "../../core/write/draft.js";
import { write } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import { Refusal } from "../../kernel/errors.js";
import { readPersonId } from "../../kernel/person-id.js";
import { mentions, termsOf } from "./mentions.js";

export interface EraseInput extends PersonInput {
  readonly force: boolean;
}

/** Asks upstream about the person, which the transaction must not wait for. It then finds the answer remembered. */
async function askDirectory({ stores, directory }: Hub, personId: string): Promise<void> {
  const id = readPersonId(personId);
  if (id === null) return;
  const join = new Join(stores.internal, directory.forEnrolled(), directory.zone);
  const canonicalId = await ("uuid" in id
    ? (await stores.internal.byId(id.uuid))?.canonicalId
    : join.ofDirectoryId(id.directoryId));
  if (canonicalId) await join.ofPerson(canonicalId);
}

/** Whether any of the person's links leads to a directory record, be it joined to them or not. */
async function isListed({ directory: { local } }: Hub, join: Join, person: PersonState): Promise<boolean> {
  const links = await join.trustedLinks(person.canonical.id);
  const records = await Promise.all(
    links.map((link) =>
      link.provider === DIRECTORY_PROVIDER ? local.byId(link.externalId) : local.byHandle(handleOf(link)),
    ),
  );
  return records.some((record) => record !== null);
}

function refuseIfInUse(draft: Draft, { canonical, bindings }: PersonState, listed: boolean): void {
  const accounts = bindings.filter((binding) => binding.status !== "revoked");
  if (accounts.length === 0 && !listed) return;
  const services = [...new Set(accounts.filter((one) => one.visible).map((one) => one.service))].sort();
  const causes = [
    ...(services.length > 0 ? [`Accounts on ${services.join(", ")} are not revoked.`] : []),
    ...(listed && draft.seesDirectory ? ["The directory still lists the person."] : []),
  ];
  const message = `${causes.join(" ") || "The person is still in use."} See to that first, or erase with force.`;
  throw new Refusal("STILL_IN_USE", message, ["force"], [canonical.id]);
}

/** Erases every record of the person, in both zones, whatever the caller may see of them. */
export const erasePerson = operation(
  "identity:admin",
  async (acting: Acting, { personId, reason, force, ifVersion }: EraseInput) => {
    if (!force) await askDirectory(acting.hub, personId);
    return write<Outcome, { terms: string[]; listed: boolean }>(acting, {
      concerns: { ids: [personId] },
      reason,
      expected: { ifVersion },
      async facts(sql, draft, join) {
        const { person } = draft.getEvenErased(personId, "personId");
        return { terms: await termsOf(sql, [person.canonical.id]), listed: await isListed(acting.hub, join, person) };
      },
      decide(draft, { terms, listed }) {
        const { person } = draft.getEvenErased(personId, "personId");
        const { id, erased } = person.canonical;
        if (erased) return { personId: id, changed: false };
        checkNotOwnStatus(draft.caller, person);
        if (!force) refuseIfInUse(draft, person, listed);
        draft.changes.erasures.push({ id, reason: reason?.trim() && !mentions(reason, terms) ? reason : null });
        return { personId: id, changed: true };
      },
    });
  },
);
