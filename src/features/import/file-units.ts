// The units that a file names. One with a code keeps its identity through any rename or move. Any other is known by its name and parent.
// The source that made a unit has the say on both, and a clerk's change holds until the source's own value changes.
import type { Day } from "../../kernel/day.js";
import { limits } from "../../kernel/limits.js";
import { nameKey } from "../../kernel/name-key.js";
import { type Chart, isOpenOn, type Placing, pathOf, placingOn, type UnitState } from "../organisation/index.js";
import type { KnownUnit } from "../statements/index.js";
import { problem } from "./problems.js";
import { type Change, rejected } from "./report.js";
import type { RowPost } from "./staff-row.js";

const keyOf = (path: readonly string[]): string => path.map(nameKey).join("\n");

/** The units that a run changed, as they were. */
export interface UnitsBefore {
  readonly realmKey: string;
  readonly units: readonly UnitState[];
}

interface Days {
  readonly day: Day;
  /** The day on which a new unit opens. Null where the hub cannot know since when it has been there. */
  readonly opensOn: Day | null;
  readonly isLater: boolean;
}

export class FileUnits {
  private readonly day: Day;
  private readonly stored: ReadonlyMap<string, UnitState>;
  /** By each path as it was typed, and as it is folded. */
  private readonly byPath = new Map<string, UnitState>();
  private readonly byName = new Map<string, UnitState>();
  /** The first post that has each code, and each path that has a code. */
  private readonly ofCode = new Map<string, RowPost>();
  private readonly coded = new Map<string, RowPost>();
  private readonly placed = new Set<UnitState>();
  /** A file of bare names says nothing about parents. */
  private readonly hasPaths: boolean;

  constructor(
    readonly chart: Chart,
    private readonly source: string,
    private readonly days: Days,
    posts: readonly RowPost[],
  ) {
    const { day } = days;
    this.day = day;
    this.stored = new Map([...chart.byCode.values()].map((unit) => [unit.id, { ...unit }]));
    this.hasPaths = posts.some(({ path }) => path.length > 1);
    const open = [...chart.byCode.values()].filter((unit) => !unit.isGroup && (unit.to ?? day) >= day);
    const know = (unit: UnitState, { name, parentId }: Placing): unknown =>
      this.byName.set(`${this.hasPaths ? parentId : null} ${nameKey(name)}`, unit);
    for (const unit of open) know(unit, placingOn(unit, day));
    // A unit that a clerk has renamed or moved is still the unit of its path.
    for (const unit of open) if (unit.stated) know(unit, unit.stated);
    for (const post of posts) {
      if (post.code === null || post.path.length === 0) continue;
      const first = this.ofCode.get(post.code) ?? post;
      if (first.path !== post.path && keyOf(first.path) !== keyOf(post.path)) {
        throw rejected(
          problem("UNIT_DIFFERS", { unit: post.code, text: first.path.join("/"), otherRow: first.row }),
          post.row,
        );
      }
      this.ofCode.set(post.code, first);
      if (!this.coded.has(keyOf(post.path))) this.coded.set(keyOf(post.path), post);
    }
  }

  unitOf({ path, code, row }: RowPost): UnitState {
    const unit = code === null ? this.atPath(path) : this.withCode(code);
    if (unit.to !== null && unit.to < this.day)
      throw rejected(problem("UNIT_CLOSED", { unit: unit.code, day: unit.to }), row);
    return unit;
  }

  /** Every unit of the realm, as it will be. */
  known(): Map<string, KnownUnit> {
    const { byCode, realmKey } = this.chart;
    return new Map(
      [...byCode.values()].map((unit) => [unit.id, { ...unit, realmKey, name: placingOn(unit, this.day).name }]),
    );
  }

  before(): UnitsBefore | undefined {
    const units = [...this.chart.changed].flatMap(({ id }) => this.stored.get(id) ?? []);
    return units.length > 0 ? { realmKey: this.chart.realmKey, units } : undefined;
  }

  /** Each unit that is made, renamed or moved, by its path. */
  changes(): Change[] {
    const now = new Map([...this.chart.byCode.values()].map((unit) => [unit.id, unit]));
    return [...this.chart.changed].flatMap(({ id }) => {
      const [from, to] = [pathOf(this.stored, id, this.day), pathOf(now, id, this.day)];
      return from === to ? [] : { row: null, personId: null, field: "unit", from, to };
    });
  }

  private withCode(code: string): UnitState {
    const { path = [], row } = this.ofCode.get(code) ?? {};
    const known = this.chart.byCode.get(code);
    if (known && this.placed.has(known)) return known;
    const name = path.at(-1);
    const isOthers = known?.source != null && known.source !== this.source;
    if (
      known &&
      isOthers &&
      name &&
      ![known.stated?.name, placingOn(known, this.day).name].map((one) => nameKey(one ?? "")).includes(nameKey(name))
    )
      throw rejected(
        problem("UNIT_OF_OTHER_SOURCE", {
          unit: code,
          source: known.source ?? "",
          text: placingOn(known, this.day).name,
        }),
        row,
      );
    const parentId = path.length > 1 && !isOthers ? this.atPath(path.slice(0, -1)).id : null;
    const unit = known ?? this.add(code, { name: name ?? code, parentId });
    this.placed.add(this.opened(unit));
    if (name && !isOthers)
      this.restate(unit, {
        name,
        parentId: this.hasPaths ? parentId : (unit.stated ?? placingOn(unit, this.day)).parentId,
      });
    return unit;
  }

  private restate(unit: UnitState, stated: Placing): void {
    // A list for a later day takes the place of an earlier one for that day.
    const said = (this.days.isLater && unit.versions.find(({ from }) => from === this.day)) || unit.stated;
    const news = (["name", "parentId"] as const).filter((field) => !said || said[field] !== stated[field]);
    if (news.length === 0) return;
    this.chart.place(unit, Object.fromEntries(news.map((field) => [field, stated[field]])), this.day);
    // Tonight's list still has the old name, which must not count as a change back.
    if (!this.days.isLater) this.chart.changed.add(Object.assign(unit, { source: this.source, stated }));
  }

  private add(code: string, stated: Placing): UnitState {
    return Object.assign(this.chart.add(code, stated, this.days.opensOn), { source: this.source, stated });
  }

  private atPath(path: readonly string[]): UnitState {
    const typed = path.join("\n");
    const seen = this.byPath.get(typed);
    if (seen) return seen;
    const key = keyOf(path);
    const code = this.coded.get(key)?.code;
    const unit = this.byPath.get(key) ?? (code ? this.withCode(code) : this.named(path));
    this.byPath.set(key, unit).set(typed, unit);
    return unit;
  }

  private named(path: readonly string[]): UnitState {
    const parentId = path.length > 1 ? this.atPath(path.slice(0, -1)).id : null;
    const name = path.at(-1) ?? "";
    const known = this.byName.get(`${parentId} ${nameKey(name)}`);
    // Unless the file says that the unit of that name is now another.
    if (known && !this.ofCode.has(known.code)) return this.opened(known);
    const stem = [...path.join("/")].slice(-(limits.identifierLength - 10)).join("");
    let code = stem;
    for (let count = 2; this.chart.byCode.has(code) || this.ofCode.has(code); count++) code = `${stem} (${count})`;
    return this.add(code, { name, parentId });
  }

  /** A unit that an earlier list announced for a later day is there now. */
  private opened(unit: UnitState): UnitState {
    if (!isOpenOn({ from: unit.from, to: null }, this.day)) this.chart.setDays(unit, { from: this.day });
    return unit;
  }
}
