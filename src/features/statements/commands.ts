// What a clerk can ask about facts: to set an attribute, and to give a fact back to the sources.
import { operation } from "../../core/access/gate.js";
import type { Outcome, PersonInput } from "../../core/commands/outcome.js";
import type { Acting } from "../../core/hub.js";
import { getBondKind, getRealm } from "../../core/registry/registry.js";
import { checkNotOwnStatus } from "../../core/rules/own-status.js";
import { checkMaySetStatus, checkResident } from "../../core/rules/villages.js";
import type { Draft } from "../../core/write/draft.js";
import { write, writeIn } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { optionalText } from "../../kernel/text.js";
import { asHub, settling } from "./decisions.js";
import { digestOf } from "./model.js";
import { ATTRIBUTE, factKey } from "./settle.js";
import type { Settler } from "./settler.js";

/** In lower case, or null if it cannot be a key. */
export function normalAttributeKey(text: string): string | null {
  const key = text.normalize("NFKC").trim().toLowerCase();
  return /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(key) ? key : null;
}

export function getAttributeKey(text: string, field: readonly string[]): string {
  const key = normalAttributeKey(text);
  if (key !== null) return key;
  throw new Refusal("INVALID_INPUT", "A key has up to 64 letters, digits, dots, dashes or underscores.", field);
}

/** Checks the caller's rights in their own sight, and then changes the person's decisions and settles them in the hub's. */
async function deciding(
  acting: Acting,
  { personId, reason, ifVersion }: PersonInput,
  check: (draft: Draft, person: PersonState) => void,
  change: (settler: Settler, person: PersonState, own: Draft) => void,
): Promise<Outcome> {
  const { id, changed } = await write<{ id: string; own: Draft; changed: boolean }>(acting, {
    concerns: { ids: [personId] },
    reason,
    expected: { ifVersion },
    decide(draft) {
      const { person } = draft.get(personId, "personId");
      check(draft, person);
      draft.changes.annotated.push(person.canonical.id);
      return { id: person.canonical.id, own: draft, changed: false };
    },
    async save(_, result, transaction) {
      const command = settling(
        acting,
        [result.id],
        (settler, [person]) => void (person && change(settler, person, result.own)),
      );
      result.changed = (await writeIn(asHub(acting), transaction, { ...command, reason })).changed.size > 0;
    },
  });
  return { personId: id, changed };
}

const isInSight = ({ registry }: Draft, realmKey: string): boolean =>
  registry.realms.some(({ key }) => key === realmKey);

export const setPersonAttribute = operation(
  "identity:write",
  (acting: Acting, input: PersonInput & { readonly key: string; readonly value?: string | null }) => {
    const key = getAttributeKey(input.key, ["key"]);
    const [field, value] = [
      ATTRIBUTE + key,
      optionalText(input.value, limits.identifierLength, ["value"])?.trim() || null,
    ];
    return deciding(
      acting,
      input,
      () => {},
      (settler, person, own) => {
        const { attributes, facts } = settler.preview(person);
        // It belongs to the realm whose value the caller reads, or else to the one that they write for.
        const realms = [
          ...attributes.flatMap((one) => (one.key === key ? one.realmKey : [])),
          ...[...facts.keys()].flatMap((one) => one.split(`${field}\n`)[1] ?? []),
        ];
        const realmKey = realms.find((one) => isInSight(own, one)) ?? own.realmKey ?? person.canonical.realmKey;
        const { stated, decision } = facts.get(factKey({ field, realmKey })) ?? {};
        if (value === (decision ? decision.value : (stated ?? null))) return;
        if (attributes.length >= limits.rowsPerPerson)
          throw new Refusal("LIMIT_EXCEEDED", `A person is limited to ${limits.rowsPerPerson} attributes.`);
        settler.dropDecisions(person, (one) => one.field === field && one.realmKey === realmKey);
        if (value !== (stated ?? null))
          settler.decide(person, { field, value, realmKey, against: stated ? [digestOf(stated)] : [] });
      },
    );
  },
);

export const releasePersonFact = operation(
  "identity:write",
  (acting: Acting, input: PersonInput & { readonly field: string }) => {
    const { field } = input;
    if (!/^(status|realm|bond|name|reading|posts(:.+)?|attribute:.+)$/.test(field))
      throw new Refusal(
        "INVALID_INPUT",
        "The field is one of those in Person.facts, such as status or attribute:cost_centre.",
        ["field"],
      );
    function check({ caller }: Draft, person: PersonState): void {
      if (!field.startsWith(ATTRIBUTE)) checkResident(caller, person);
      if (field !== "status") return;
      checkNotOwnStatus(caller, person);
      checkMaySetStatus(caller, person);
    }
    return deciding(acting, input, check, (settler, person, own) => {
      const { facts } = settler.preview(person);
      const dropped = settler.dropDecisions(person, (one) => {
        const realmKey = one.realmKey ?? facts.get(one.field)?.by?.says.place?.realmKey;
        return (one.field === field || one.field.startsWith(`${field}:`)) && (!realmKey || isInSight(own, realmKey));
      });
      // Settling only ever raises a bond, so one that was raised by hand is given back here.
      const bondCode = field === "bond" && dropped.length > 0 && facts.get("bond")?.stated;
      const { registry } = settler.draft;
      if (
        bondCode &&
        (getRealm(registry, person.canonical.realmKey).zone === "internal" ||
          !getBondKind(registry, bondCode).internalOnly)
      )
        settler.draft.grant(person, { bondCode });
    });
  },
);
