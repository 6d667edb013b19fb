// Scores pairs of people against a queue's census.
import type { Sight } from "../../core/access/caller.js";
import type { Sql } from "../../db/sql.js";
import { forEachYielding } from "../../kernel/yield-to-event-loop.js";
import { Census, withStrangers } from "./census.js";
import { compare } from "./compare.js";
import { type Finding, type Reason, scoreOf } from "./evidence.js";
import { loadFacts } from "./facts.js";
import type { Position } from "./shortlist.js";
import { type Subject, subjectOf } from "./subject.js";

/** The callers of one queue see the same, so no score rests on anything out of their sight. */
export interface Queue {
  readonly id: number;
  readonly sight: Sight & { readonly seesDirectory: boolean };
}

export interface ScoredPair extends Position {
  readonly ids: readonly [string, string];
  readonly reasons: readonly Reason[];
  /** Where the two live, as far as the caller may know. */
  readonly realmKeys: readonly (string | null)[];
}

export type Proposal = readonly [one: Subject | undefined, other: Subject | undefined, ties?: readonly Finding[]];

export async function loadSubjects(sql: Sql, { sight }: Queue, ids: Iterable<string>): Promise<Map<string, Subject>> {
  const asked = [...new Set(ids)];
  const facts = asked.length > 0 ? await loadFacts(sql, sight, asked) : [];
  return new Map(facts.map((one) => [one.id, subjectOf(one, sight.seesDirectory)]));
}

/** Those that are worth listing, each with the id of its proposal's first person. */
export async function scorePairs(
  sql: Sql,
  queue: Queue,
  proposals: readonly Proposal[],
): Promise<(ScoredPair & { readonly laterId: string })[]> {
  const census = new Census();
  const compared: { a: Subject; b: Subject; laterId: string; findings: Finding[] }[] = [];
  await forEachYielding(proposals, ([one, other, ties]) => {
    if (!one || !other) return;
    const [a, b] = one.rank < other.rank ? [one, other] : [other, one];
    const findings = compare(a, b, census, ties);
    if (findings) compared.push({ a, b, laterId: one.id, findings });
  });
  if (compared.length > 0) await census.load(sql, queue.id);
  return compared.map(({ a, b, laterId, findings }) => ({
    laterId,
    ids: [a.id, b.id],
    ranks: [a.rank, b.rank],
    realmKeys: [a.realmKey, b.realmKey],
    score: scoreOf(findings, withStrangers(census.records.count)),
    reasons: [...new Set(findings.map(({ reason }) => reason))],
  }));
}
