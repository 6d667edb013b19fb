import { Refusal } from "../../kernel/errors.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import { checkResident, forbidden, isOwnMark, MARKED_ELSEWHERE, marksBetween } from "../rules/villages.js";
import type { Draft } from "../write/draft.js";
import { write } from "../write/engine.js";
import type { Target } from "../write/state.js";
import type { IfVersion } from "../write/versions.js";
import type { Outcome } from "./outcome.js";

export interface MarkDistinctInput extends IfVersion {
  readonly firstId: string;
  readonly secondId: string;
  readonly reason?: string | null;
}

/** `change` says whether it changed anything. */
function writePair(
  acting: Acting,
  { firstId, secondId, reason, ...expected }: MarkDistinctInput,
  change: (draft: Draft, first: Target, second: Target) => boolean,
): Promise<Outcome> {
  return write(acting, {
    concerns: { ids: [firstId, secondId] },
    reason,
    expected,
    decide(draft): Outcome {
      const [first, second] = [draft.get(firstId, "firstId"), draft.get(secondId, "secondId")];
      if (first.person === second.person) {
        throw new Refusal("INVALID_INPUT", "The two are one person. Unmerge them first.", ["secondId"]);
      }
      for (const { person } of [first, second]) checkResident(draft.caller, person);
      return { personId: first.person.canonical.id, changed: change(draft, first, second) };
    },
  });
}

/** The mark is on the two records given, so it goes with them through merges and unmerges. */
export const markDistinct = operation("identity:merge", (acting: Acting, input: MarkDistinctInput) =>
  writePair(acting, input, (draft, first, second) => {
    // A mark on other records of the two does not stand in for this one: an unmerge could take it away.
    const own = first.person.marks.filter((mark) => isOwnMark(draft.caller, mark));
    if (own.some((mark) => mark.includes(first.record.id) && mark.includes(second.record.id))) return false;
    draft.markDistinct(first, second);
    return true;
  }),
);

/** Takes back the caller's marks on any records of the two, because each of them alone would keep the persons apart. */
export const unmarkDistinct = operation("identity:merge", (acting: Acting, input: MarkDistinctInput) =>
  writePair(acting, input, (draft, first, second) => {
    const marks = marksBetween(first.person, second.person);
    if (marks.length === 0) return false;
    const own = marks.filter((mark) => isOwnMark(draft.caller, mark));
    if (own.length === 0) throw forbidden(MARKED_ELSEWHERE);
    draft.unmarkDistinct([first.person, second.person], own);
    return true;
  }),
);
