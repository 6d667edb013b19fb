import { operation } from "../../core/access/gate.js";
import { operator } from "../../core/access/operator.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import { getRealm, loadRegistry } from "../../core/registry/registry.js";
import { checkOwnRealm } from "../../core/rules/villages.js";
import type { Day } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { requiredText } from "../../kernel/text.js";
import { announceUnits } from "./announce.js";
import { Chart, lockOrganisation, type UnitState } from "./chart.js";
import { getUnitCode } from "./units.js";

/** A field that is left out stays. A null `parentCode` makes the unit a root, and a null `to` opens it again. */
export interface SaveOrgUnitInput {
  readonly realmKey: string;
  readonly code: string;
  readonly name?: string | null;
  readonly parentCode?: string | null;
  readonly from?: Day | null;
  readonly to?: Day | null;
}

function decide(chart: Chart, input: SaveOrgUnitInput, today: Day): UnitState {
  const code = getUnitCode(input.code, "code");
  const name = input.name == null ? undefined : requiredText(input.name, limits.nameLength, ["name"]);
  const parent = input.parentCode == null ? undefined : chart.byCode.get(getUnitCode(input.parentCode, "parentCode"));
  if (input.parentCode != null && !parent)
    throw new Refusal("NOT_FOUND", "The realm has no such unit.", ["parentCode"]);
  const parentId = input.parentCode === null ? null : parent?.id;
  const day = input.from ?? today;

  let unit = chart.byCode.get(code);
  // Either would keep its client from adding members, or from deleting it.
  if (parent?.isGroup) throw new Refusal("INVALID_INPUT", "A group has no units below it.", ["parentCode"]);
  if (unit?.isGroup && input.to !== undefined && input.to !== unit.to)
    throw new Refusal("INVALID_INPUT", "A group is closed only by the client that made it.", ["to"]);
  if (unit) {
    // An earlier day than its first opens it sooner.
    if (input.from && unit.from !== null && input.from < unit.from) chart.setDays(unit, { from: input.from });
    chart.place(unit, { name, parentId }, day);
  } else {
    if (name === undefined) throw new Refusal("INVALID_INPUT", "A new unit needs a name.", ["name"]);
    unit = chart.add(code, { name, parentId: parentId ?? null }, day);
  }
  chart.setDays(unit, { to: input.to });
  if (unit.from && unit.to && unit.to < unit.from)
    throw new Refusal("INVALID_INPUT", "to is before the unit's first day.", ["to"]);
  return unit;
}

export const saveOrgUnit = operation("identity:write", async (acting: Acting, input: SaveOrgUnitInput) => {
  const { hub, caller } = acting;
  checkOwnRealm(caller, input.realmKey);
  const saved = await hub.database.transaction(async ({ sql }): Promise<{ unitId: string; changed: boolean }> => {
    const { key: realmKey } = getRealm(await loadRegistry(sql, caller), input.realmKey, ["realmKey"]);
    await lockOrganisation(sql);
    const chart = await Chart.load(sql, realmKey);
    const { id: unitId } = decide(chart, input, hub.clock.today());
    await chart.save(sql);
    const changed = chart.changed.size > 0;
    if (changed) await recordAct(acting, "unit_save", { unitId, realmKey, from: input.from, to: input.to }, sql);
    return { unitId, changed };
  });
  // The change is committed. What cannot be told now is left to the server's job.
  await announceUnits({ hub, caller: operator("serve") }).catch(() => {});
  return saved;
});
