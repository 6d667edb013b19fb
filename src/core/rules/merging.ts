import { Refusal } from "../../kernel/errors.js";
import type { SettableStatus } from "../model.js";
import { getBondKind, type Registry } from "../registry/registry.js";
import type { RecordState } from "../write/state.js";

type Contender = Pick<RecordState, "id" | "zone" | "bondCode" | "createdAt">;

/** Whether `a` stays canonical when nobody says: the internal record, else the stronger bond, else the older record. */
export function outranks(a: Contender, b: Contender, registry: Registry): boolean {
  if (a.zone !== b.zone) return a.zone === "internal";
  const lead = getBondKind(registry, a.bondCode).strength - getBondKind(registry, b.bondCode).strength;
  if (lead !== 0) return lead > 0;
  return a.createdAt === b.createdAt ? a.id < b.id : a.createdAt < b.createdAt;
}

export function statusAfterMerge(
  pair: readonly Pick<RecordState, "id" | "status">[],
  named: SettableStatus | null | undefined,
): SettableStatus {
  const statuses = new Set(pair.map((record) => record.status));
  const ids = pair.map((record) => record.id);
  if (statuses.has("blocked")) {
    if (!named || named === "blocked") return "blocked";
    throw new Refusal(
      "STATUS_CONFLICT",
      "One of the two is blocked, and a merge cannot lift a block.",
      ["status"],
      ids,
    );
  }
  if (named) return named;
  if (statuses.size === 1) return statuses.has("active") ? "active" : "inactive";
  const message = "One is active and the other inactive. Name the status that results.";
  throw new Refusal("STATUS_CONFLICT", message, ["status"], ids);
}
