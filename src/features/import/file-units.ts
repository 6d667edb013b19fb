// The units that a file names. One with a code keeps its identity through any rename or move. Any other is known by its name and parent.
import type { Day } from "../../kernel/day.js";
import { limits } from "../../kernel/limits.js";
import { nameKey } from "../../kernel/name-key.js";
import { type Chart, isOpenOn, placingOn, type UnitState } from "../organisation/index.js";
import { problem } from "./problems.js";
import { rejected } from "./report.js";
import type { RowPost } from "./row-reader.js";

const keyOf = (path: readonly string[]): string => path.map(nameKey).join("\n");

export class FileUnits {
  private readonly byPath = new Map<string, UnitState>();
  private readonly byName = new Map<string, UnitState>();
  /** The first post that has each code, and each path that has a code. */
  private readonly ofCode = new Map<string, RowPost>();
  private readonly coded = new Map<string, RowPost>();
  private readonly placed = new Set<UnitState>();
  /** A file of bare names says nothing about parents. */
  private readonly hasPaths: boolean;

  /** A new unit opens on `opensOn`, which is null where the hub cannot know since when it has been there. */
  constructor(
    private readonly chart: Chart,
    private readonly day: Day,
    private readonly opensOn: Day | null,
    posts: readonly RowPost[],
  ) {
    this.hasPaths = posts.some(({ path }) => path.length > 1);
    for (const unit of chart.byCode.values()) {
      const { name, parentId } = placingOn(unit, day);
      if (!unit.isGroup && (unit.to ?? day) >= day)
        this.byName.set(`${this.hasPaths ? parentId : null} ${nameKey(name)}`, unit);
    }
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

  private withCode(code: string): UnitState {
    const { path = [] } = this.ofCode.get(code) ?? {};
    const known = this.chart.byCode.get(code);
    if (known && this.placed.has(known)) return known;
    const parentId = path.length > 1 ? this.atPath(path.slice(0, -1)).id : null;
    const unit = known ?? this.chart.add(code, { name: path.at(-1) ?? code, parentId }, this.opensOn);
    this.placed.add(this.opened(unit));
    if (path.length > 0)
      this.chart.place(unit, { name: path.at(-1), parentId: this.hasPaths ? parentId : undefined }, this.day);
    return unit;
  }

  private atPath(path: readonly string[]): UnitState {
    const key = keyOf(path);
    const code = this.coded.get(key)?.code;
    const unit = this.byPath.get(key) ?? (code ? this.withCode(code) : this.named(path));
    this.byPath.set(key, unit);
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
    return this.chart.add(code, { name, parentId }, this.opensOn);
  }

  /** A unit that an earlier list announced for a later day is there now. */
  private opened(unit: UnitState): UnitState {
    if (!isOpenOn({ from: unit.from, to: null }, this.day)) this.chart.setDays(unit, { from: this.day });
    return unit;
  }
}
