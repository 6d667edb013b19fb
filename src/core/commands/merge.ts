import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { operation } from "../access/gate.js";
import type { Acting } from "../hub.js";
import type { SettableStatus } from "../model.js";
import { outranks, statusAfterMerge } from "../rules/merging.js";
import { checkMayMerge, checkMaySetStatus, marksBetween } from "../rules/villages.js";
import type { Draft } from "../write/draft.js";
import { type Command, write } from "../write/engine.js";
import { tooMany } from "../write/refusals.js";
import type { BindingState, PersonState } from "../write/state.js";
import type { IfVersion } from "../write/versions.js";
import type { Warning } from "./outcome.js";

export interface MergeInput extends IfVersion {
  readonly firstId: string;
  readonly secondId: string;
  readonly keepId?: string | null;
  readonly status?: SettableStatus | null;
  readonly force?: boolean;
  readonly reason?: string | null;
}

export interface MergeOutcome {
  readonly canonicalId: string;
  readonly mergedId: string;
  readonly changed: boolean;
  readonly warnings: readonly Warning[];
}

type Pair = readonly [kept: PersonState, merged: PersonState];

function accountsOf(person: PersonState): BindingState[] {
  return person.bindings.filter((binding) => binding.status !== "revoked");
}

function checkLimits(pair: Pair): void {
  const exceeds = (rows: (person: PersonState) => readonly unknown[]): boolean =>
    pair.flatMap(rows).length > limits.rowsPerPerson;
  if (exceeds((person) => person.records)) throw tooMany("records");
  if (exceeds((person) => person.links.filter((link) => link.endedAt === null))) throw tooMany("links");
  if (exceeds(accountsOf)) throw tooMany("service accounts");
}

function warningsFor(pair: Pair, status: SettableStatus): Warning[] {
  const [kept, merged] = pair;
  const servicesOf = (person: PersonState): Set<string> =>
    new Set(accountsOf(person).flatMap((account) => (account.visible ? account.service : [])));
  const theirs = servicesOf(merged);
  const shared = [...servicesOf(kept)].filter((service) => theirs.has(service)).sort();
  const warnings = shared.map((service) => ({
    code: "DUPLICATE_SERVICE",
    message: `Both have an account on ${service}. Both accounts are kept.`,
  }));
  for (const { canonical } of pair) {
    if (canonical.status === status) continue;
    const message = `${canonical.id} was ${canonical.status}, and the person is ${status} after the merge.`;
    warnings.push({ code: "STATUS_CHANGED", message });
  }
  if (kept.canonical.zone !== merged.canonical.zone) {
    const message = `${merged.canonical.id} becomes part of an internal person, whom external callers cannot see.`;
    warnings.push({ code: "ZONE_CHANGED", message });
  }
  return warnings;
}

function checkMergeable(draft: Draft, [first, second]: Pair, force: boolean | undefined): void {
  // The other's links would gain the directory's roles, which a caller who cannot see it may not hand on.
  if ((first.joined || second.joined) && !draft.seesDirectory) {
    throw new Refusal("ZONE_CONFLICT", "Merging these two needs internal clearance.");
  }
  if (!force && marksBetween(first, second).length > 0) {
    const message = "The two are marked as different people. Merging needs force.";
    throw new Refusal("MARKED_DISTINCT", message, ["force"], [first.canonical.id, second.canonical.id]);
  }
}

/** Links and bindings stay on their records and are read through the person, so nothing is moved or lost. */
function decideMerge(draft: Draft, input: MergeInput): MergeOutcome {
  const [first, second] = [draft.get(input.firstId, "firstId"), draft.get(input.secondId, "secondId")];
  const keep = input.keepId == null ? null : draft.get(input.keepId, "keepId").person;
  if (keep && keep !== first.person && keep !== second.person) {
    throw new Refusal("INVALID_INPUT", "keepId must be one of the two.", ["keepId"]);
  }
  if (first.record === second.record) {
    throw new Refusal("INVALID_INPUT", "A record cannot be merged with itself.", ["secondId"]);
  }
  if (first.person === second.person) {
    const { record } = second.record === second.person.canonical ? first : second;
    return { canonicalId: first.person.canonical.id, mergedId: record.id, changed: false, warnings: [] };
  }
  checkMayMerge(draft.caller, first.person, second.person);
  checkMergeable(draft, [first.person, second.person], input.force);

  const keepsFirst = keep
    ? keep === first.person
    : outranks(first.person.canonical, second.person.canonical, draft.registry);
  const pair: Pair = keepsFirst ? [first.person, second.person] : [second.person, first.person];
  const [kept, merged] = pair;
  // A merge must never expose an internal person.
  if (kept.canonical.zone === "external" && merged.canonical.zone === "internal") {
    throw new Refusal("ZONE_CONFLICT", "Across zones the internal record must be the one that is kept.", ["keepId"]);
  }
  const status = statusAfterMerge([kept.canonical, merged.canonical], input.status);
  if (merged.canonical.status !== status) checkMaySetStatus(draft.caller, merged);
  checkLimits(pair);
  const warnings = warningsFor(pair, status);
  draft.realmKey &&= kept.canonical.realmKey;
  draft.storeJoin(kept);
  draft.update(kept, { status });
  draft.update(merged, { status: "merged", mergedIntoId: kept.canonical.id });
  return { canonicalId: kept.canonical.id, mergedId: merged.canonical.id, changed: true, warnings };
}

function merging(input: MergeInput, dryRun: boolean): Command<MergeOutcome> {
  const ids = [input.firstId, input.secondId, input.keepId ?? []].flat();
  return {
    concerns: { ids },
    reason: input.reason,
    expected: input,
    dryRun,
    decide: (draft) => decideMerge(draft, input),
  };
}

export const mergePersons = operation("identity:merge", (acting: Acting, input: MergeInput) =>
  write(acting, merging(input, false)),
);

export const previewMerge = operation("identity:merge", (acting: Acting, input: MergeInput) =>
  write(acting, merging(input, true)),
);
