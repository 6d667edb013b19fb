// What the caller may not do to a person. It rehearses the mutations themselves, so that no rule is written twice.
import { operation } from "../../../core/access/gate.js";
import { bindService } from "../../../core/commands/bindings.js";
import { endLink } from "../../../core/commands/links.js";
import { updateProfile } from "../../../core/commands/profile.js";
import { changeBond, changeStatus, moveRealm } from "../../../core/commands/standing.js";
import { unmergePerson } from "../../../core/commands/unmerge.js";
import { isActive } from "../../../core/model.js";
import { findCanonical } from "../../../core/read/lookup.js";
import type { Reader } from "../../../core/read/reader.js";
import { setAccessException } from "../../../features/access/index.js";
import { schedulePersonChange } from "../../../features/schedule/index.js";
import { AccessDenied, Refusal } from "../../../kernel/errors.js";
import type { PersonRefusal } from "../generated.js";

/** Of providers, of services and of merged records. */
const MOST_TRIED = 20;

type Attempt = readonly [mutation: string, subject: string | null, run: () => Promise<unknown>];

/** One item for each subject. */
function bySubject<Item>(items: readonly Item[], subjectOf: (item: Item) => string): [string, Item][] {
  return [...new Map(items.map((item) => [subjectOf(item), item]))].slice(0, MOST_TRIED);
}

export const personRefusals = operation(
  "identity:read",
  async (reader: Reader, asked: { readonly personId: string }): Promise<PersonRefusal[]> => {
    const person = await findCanonical(reader, { id: asked.personId });
    if (!person || person.listing) return [];
    const [acting, personId] = [{ hub: reader.hub, caller: reader.caller, rehearses: true }, person.canonicalId];
    const [links, bindings, records] = await Promise.all([
      reader.liveLinks(person),
      reader.bindings(person),
      reader.records(person),
    ]);
    const [realmKey, bondCode] = [person.realmKey ?? "", person.bondCode ?? ""];
    const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
    const attempts: Attempt[] = [
      ["updateProfile", null, () => updateProfile(acting, { personId })],
      [
        "changeStatus",
        null,
        () => changeStatus(acting, { personId, status: isActive(person) ? "inactive" : "active" }),
      ],
      ["moveRealm", null, () => moveRealm(acting, { personId, realmKey })],
      ["changeBond", null, () => changeBond(acting, { personId, bondCode })],
      ["schedulePersonChange", null, () => schedulePersonChange(acting, { personId, at: tomorrow, realmKey })],
      ...["grant", "deny"].map(
        (subject): Attempt => [
          "setAccessException",
          subject,
          () => setAccessException(acting, { personId, service: "any", granted: subject === "grant", reason: "any" }),
        ],
      ),
      ...bySubject(links, (link) => link.provider).map(
        ([provider, { externalId }]): Attempt => [
          "endLink",
          provider,
          () => endLink(acting, { personId, provider, externalId: externalId ?? "" }),
        ],
      ),
      ...bySubject(bindings, (binding) => binding.service).map(
        ([service, { serviceUid }]): Attempt => [
          "bindService",
          service,
          () => bindService(acting, { personId, service, serviceUid: serviceUid ?? "", status: "revoked" }),
        ],
      ),
      ...bySubject(
        records.filter(({ mergedAt }) => mergedAt),
        ({ id }) => id,
      ).map(([id]): Attempt => ["unmergePerson", id, () => unmergePerson(acting, { personId: id })]),
    ];
    const refusals: PersonRefusal[] = [];
    for (const [mutation, subject, run] of attempts) {
      await run().catch((error: unknown) => {
        if (error instanceof AccessDenied) refusals.push({ mutation, subject, message: error.message });
        else if (!(error instanceof Refusal)) throw error;
      });
    }
    return refusals;
  },
);
