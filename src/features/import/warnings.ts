// Tells of the rows whose people are not as the row says.
import type { PersonState } from "../../core/write/state.js";
import { ADDRESSES, type Outcome } from "../statements/index.js";
import { problem } from "./problems.js";
import type { Run } from "./run.js";

export function warnOfOutcomes(run: Run, outcomes: ReadonlyMap<PersonState, Outcome>): void {
  const { matches, settler, draft, shared, survey } = run;
  const rowOf = new Map([...matches].map(([row, { linkId }]) => [linkId, row]));
  for (const { statement, field, code, values } of settler.giver.notes) {
    const row = rowOf.get(statement.linkId);
    if (row) run.warn(row, field, code === "EMAIL_NOT_ENDED" ? problem(code) : problem(code, values));
  }
  for (const [row, { person, linkId }] of matches) {
    for (const field of ADDRESSES) {
      const text = row[field];
      if (!text || !shared.has(text)) continue;
      const isKept = draft.linkHolder({ channel: field, externalId: text })?.person === person;
      run.warn(row, field, problem(isKept ? "SHARED_EMAIL_KEPT" : "SHARED_EMAIL", { text }));
    }
    const now = outcomes.get(person)?.now;
    const own = now?.rows.find(({ statement }) => statement.linkId === linkId);
    if (person.version === null || !now || !own) continue;
    const { id: personId, status } = person.canonical;
    const hadLeft = run.known.has(row) && survey.hadLeft(row);
    const isHeldBack = status === "blocked" || now.facts.get("status")?.decision?.value === "inactive";
    if (!run.known.has(row) && isHeldBack) run.warn(row, "id", problem("MATCH_NOT_ACTIVE", { personId, status }));
    else if (status === "blocked" && hadLeft !== (own.is === "ended"))
      run.warn(row, "left", problem("STAYS_BLOCKED", { personId }));
    else if (isHeldBack && hadLeft && own.is !== "ended")
      run.warn(row, "left", problem("STAYS_INACTIVE", { personId }));

    const saying = (state: string): string[] => [
      ...new Set(now.rows.flatMap(({ is, statement }) => (is === state ? statement.source : []))),
    ];
    const [left, stays] = [saying("ended"), saying("live")];
    // An old row that has left, beside a new one of the same source, is someone rehired.
    const isNews = left.join() !== stays.join() || (own.is === "ended" && !hadLeft);
    if (left.length > 0 && stays.length > 0 && isNews && !now.work.isReturned)
      run.warn(row, "left", problem("SOURCES_DISAGREE", { personId, status, left, stays }));
  }
}
