// A realm's units as a writer holds them: changed in memory, and saved together.
import { randomUUID } from "node:crypto";
import type { Sql, Statement } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";

export interface Placing {
  readonly name: string;
  readonly parentId: string | null;
}

/** It holds until the next one begins. The first has no `from`. */
interface Version extends Placing {
  readonly from: Day | null;
}

export interface UnitState {
  readonly id: string;
  readonly code: string;
  /** A group is no department, so no staff list finds it by its name. */
  readonly isGroup: boolean;
  from: Day | null;
  to: Day | null;
  versions: readonly Version[];
  /** The source that made it, and the name and parent that it last gave it. */
  source?: string | null;
  stated?: Placing | null;
}

const UNITS = `select unit_id as id, code, is_group as "isGroup", first_day::text as "from", last_day::text as "to", source, stated, (
    select json_agg(json_build_object('from', lower(days), 'name', name, 'parentId', parent_id) order by days)
    from identity.org_unit_version version where version.unit_id = unit.unit_id) as versions
  from identity.org_unit unit where realm_key = $1`;
const SOME_UNITS: Statement = {
  name: "some-units",
  text: `${UNITS} and unit_id = any (array(select unit_id from identity.org_unit where realm_key = $1 and code = any ($2)
    union select unit_id from identity.org_unit where stated ->> 'name' = any ($3)
    union select unit_id from identity.org_unit_version where name = any ($3))) order by code`,
};

const GIVEN = `json_to_recordset($1) given (id uuid, code text, "isGroup" boolean, "from" date, "to" date, versions json, source text, stated jsonb)`;

/** The versions go first and come back last, so that the rules are checked on the finished chart. */
const SAVE = [
  `delete from identity.org_unit_version where realm_key = $2 and unit_id = any (array(select id from ${GIVEN}))`,
  `insert into identity.org_unit select id, $2, code, "from", "to", "isGroup", source, stated, versions -> 0 ->> 'name', (versions -> 0 ->> 'parentId')::uuid from ${GIVEN}
   on conflict (unit_id) do update set (first_day, last_day, source, stated) = (excluded.first_day, excluded.last_day, excluded.source, excluded.stated)`,
  `insert into identity.org_unit_version
   select id, $2, daterange(version."from", lead(version."from") over (partition by id order by version."from" nulls first)), name, "parentId"
   from ${GIVEN}, json_to_recordset(versions) version ("from" date, name text, "parentId" uuid)`,
];

/** Turns the database's refusal of a chart or a post into the hub's. */
export function explainRule(error: unknown): never {
  const { constraint, message } = error as Error & { constraint?: string };
  if (constraint === "no_unit_cycle") throw new Refusal("INVALID_INPUT", message, ["parentCode"]);
  throw constraint === "unit_is_open" || constraint === "post_keeps_its_place"
    ? new Refusal("INVALID_INPUT", message)
    : error;
}

export async function lockOrganisation(sql: Sql): Promise<void> {
  await sql.query("select identity.lock_organisation()");
}

export function placingOn({ versions }: UnitState, day: Day): Placing {
  return versions.findLast(({ from }) => from === null || from <= day) as Version;
}

/** The names from the top down to the unit. Null for one that is not among `units`. */
export function pathOf(units: ReadonlyMap<string, UnitState>, id: string | null, day: Day): string | null {
  const line: UnitState[] = [];
  for (
    let unit = units.get(id ?? "");
    unit && !line.includes(unit);
    unit = units.get(placingOn(unit, day).parentId ?? "")
  )
    line.unshift(unit);
  return line.map((unit) => placingOn(unit, day).name).join("/") || null;
}

export function isOpenOn({ from, to }: Pick<UnitState, "from" | "to">, day: Day): boolean {
  return (from ?? day) <= day && day <= (to ?? day);
}

export class Chart {
  readonly changed = new Set<UnitState>();
  readonly byCode: Map<string, UnitState>;

  private constructor(
    readonly realmKey: string,
    units: readonly UnitState[],
  ) {
    this.byCode = new Map(units.map((unit) => [unit.code, unit]));
  }

  /** The caller holds the organisation's lock, unless it saves nothing. With `only`, it has the units that have or had one of those codes or names. */
  static async load(
    sql: Sql,
    realmKey: string,
    only?: Readonly<Record<"codes" | "names", readonly string[]>>,
  ): Promise<Chart> {
    const units = only
      ? sql.query<UnitState>(SOME_UNITS, [realmKey, only.codes, only.names])
      : sql.query<UnitState>(`${UNITS} order by code`, [realmKey]);
    return new Chart(realmKey, await units);
  }

  add(
    code: string,
    placing: Placing,
    from: Day | null,
    { id = randomUUID(), isGroup = false }: Partial<UnitState> = {},
  ): UnitState {
    const unit = { id, code, isGroup, from, to: null, versions: [{ ...placing, from: null }] };
    this.byCode.set(code, unit);
    this.changed.add(unit);
    return unit;
  }

  setDays(unit: UnitState, { from = unit.from, to = unit.to }: Partial<Pick<UnitState, "from" | "to">>): void {
    if (from !== unit.from || to !== unit.to) this.changed.add(Object.assign(unit, { from, to }));
  }

  /** Each value holds from that day until the next change of it that is already dated. */
  place(unit: UnitState, given: Partial<Placing>, day: Day): void {
    for (const field of ["name", "parentId"] as const) {
      const [held, value] = [placingOn(unit, day), given[field]];
      if (value === undefined || value === held[field]) continue;
      // A change on or before its first day is no change of history.
      const from = unit.from !== null && day <= unit.from ? null : day;
      const isEarlier = (version: Version): boolean => from !== null && (version.from ?? "") < from;
      const later = unit.versions.filter((version) => (version.from ?? "") > day);
      const until = later.find((version) => version[field] !== held[field])?.from;
      unit.versions = [
        ...unit.versions.filter(isEarlier),
        { ...held, from, [field]: value },
        ...later.map((version) => (until && (version.from ?? "") >= until ? version : { ...version, [field]: value })),
      ];
      this.changed.add(unit);
    }
  }

  /** Gives a unit back the names and parents that it had, and says which path it has before and after. */
  restore({ code, id, versions, source, stated }: UnitState, day: Day): (string | null)[] {
    const units = new Map([...this.byCode.values()].map((unit) => [unit.id, unit]));
    const before = pathOf(units, id, day);
    this.changed.add(Object.assign(this.byCode.get(code) as UnitState, { versions, source, stated }));
    return [before, pathOf(units, id, day)];
  }

  async save(sql: Sql): Promise<void> {
    const values = [JSON.stringify([...this.changed]), this.realmKey];
    for (const statement of this.changed.size > 0 ? SAVE : []) await sql.query(statement, values).catch(explainRule);
  }
}
