import { limits } from "../../kernel/limits.js";
import { optionalText, requiredText } from "../../kernel/text.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import type { Names } from "../model.js";
import { isFormerName } from "../read/text-match.js";
import { visibleTo } from "../read/visibility.js";
import { checkResident } from "../rules/villages.js";
import { write } from "../write/engine.js";
import { type PersonInput, writePerson } from "./outcome.js";

export function getNames(input: Partial<Names>): Names {
  return {
    displayName: optionalText(input.displayName, limits.nameLength, ["displayName"]),
    nameReading: optionalText(input.nameReading, limits.nameLength, ["nameReading"]),
  };
}

interface ProfileInput extends PersonInput, Partial<Names> {
  readonly correction?: boolean;
}

/** A field that is left out stays; null or blank clears it. */
export const updateProfile = operation("identity:write", (acting: Acting, input: ProfileInput) => {
  const given = Object.entries(getNames(input)).filter(([field]) => input[field as keyof Names] !== undefined);
  return writePerson(acting, input, (draft) => {
    const target = draft.get(input.personId, "personId");
    const changed = draft.rename(target.person, { ...target.person.names, ...Object.fromEntries(given) });
    if (changed && input.correction) draft.changes.corrected.add(target.person.canonical.id);
    return target;
  });
});

/** The name is kept as one that was corrected is: it finds nobody, and is not shown. */
export const removeFormerName = operation(
  "identity:write",
  (acting: Acting, input: PersonInput & { readonly name: string }) => {
    const [name, visible] = [requiredText(input.name, limits.nameLength, ["name"]), visibleTo(acting.caller)];
    return write<{ personId: string; recordIds: string[]; changed: boolean }>(acting, {
      concerns: { ids: [input.personId] },
      reason: input.reason,
      expected: { ifVersion: input.ifVersion },
      decide(draft) {
        const { person } = draft.get(input.personId, "personId");
        checkResident(draft.caller, person);
        draft.changes.annotated.push(person.canonical.id);
        return { personId: person.canonical.id, recordIds: person.records.map(({ id }) => id), changed: false };
      },
      async save(sql, result) {
        const removed = await sql.query(
          `update identity.person_name x set former_at = null
         where principal_id = any ($1) and display_name = $2 and ${visible("x")} and ${isFormerName(visible)} returning 1`,
          [result.recordIds, name],
        );
        result.changed = removed.length > 0;
      },
    });
  },
);
