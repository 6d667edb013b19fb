// The posts of a file's rows. They are read after the last row, because a whole column shows what its slashes and dates mean.
import { NO, wordKey, YES } from "../../kernel/status-words.js";
import type { CellReader } from "./cell-reader.js";
import { readCode, readName, readPath } from "./cells.js";
import { problem } from "./problems.js";
import type { ReadOptions } from "./read-options.js";
import type { RowPost, StaffRow } from "./staff-row.js";

/** The columns of one post of each row. */
interface Slot {
  readonly levels: readonly number[];
  readonly code?: number;
  readonly title?: number;
  readonly from?: number;
  readonly to?: number;
}

/** A slot's cells. One is undefined where it says nothing. */
interface Cells extends Partial<Record<"code" | "title" | "from" | "to", string | undefined>> {
  readonly levels: readonly string[];
}

const BETWEEN_POSTS = /[;；]/;
const SLASH = /[/／]/;
const HONORIFIC = /^((mr|mrs|ms|miss|mx|dr|sir|madam|herr|frau|mme|mlle)\.?|様|さん|殿)$/i;
const SECONDARY = /兼|副|secondary|concurrent|additional/;

/** A cell whose slash may be part of a name, unless the column shows that its slashes part levels. */
function doubtfulIn(texts: ReadonlySet<string>): string | undefined {
  const paths = [...texts].map((text) => text.split(SLASH).map((name) => name.trim()));
  const slashed = paths.filter((path) => path.length > 1);
  const tops = paths.map(([top]) => top);
  const showsLevels =
    slashed.some((path) => path.length > 2 || path[0] === "" || /[^ -~]/.test(path.join())) ||
    slashed.some(([top]) => tops.indexOf(top) !== tops.lastIndexOf(top)) ||
    (slashed.length === paths.length && slashed.every(([top = ""]) => top.length > 1));
  return showsLevels ? undefined : slashed[0]?.join("/");
}

export class PostReader {
  /** Whether slashes have been read as parting levels. */
  hasPaths = false;
  private readonly slots: readonly Slot[];
  private readonly rows: { staff: StaffRow; slots: Cells[]; head: boolean | undefined; isOther: boolean }[] = [];

  constructor(
    private readonly reader: CellReader,
    private readonly options: ReadOptions,
  ) {
    const { columns } = reader.layout;
    const [[code], [title], [from], [to]] = [columns.unit_code, columns.title, columns.post_from, columns.post_to];
    const others = columns.other_unit.map((at, n) => ({
      levels: [at],
      title: columns.other_title[n],
      from: columns.other_from[n],
      to: columns.other_to[n],
    }));
    this.slots =
      columns.unit.length > 0 || code !== undefined ? [{ levels: columns.unit, code, title, from, to }, ...others] : [];
  }

  see(staff: StaffRow): void {
    const { reader } = this;
    const textAt = (at: number | undefined): string | undefined => (at === undefined ? undefined : reader.text(at));
    const slots = this.slots.map(({ levels, code, title, from, to }) => ({
      levels: levels.map(textAt),
      code: code === undefined ? "" : textAt(code),
      title: textAt(title),
      from: textAt(from),
      to: textAt(to),
    }));
    // Where a cell says nothing, the posts stay.
    if (slots.length === 0 || slots.some(({ levels, code }) => code === undefined || levels.includes(undefined)))
      return;
    const head = this.options.headWhen?.words.includes(wordKey(reader.cells[reader.layout.headColumn ?? -1] ?? ""));
    this.rows.push({ staff, slots: slots as Cells[], head, isOther: this.saysOther() });
  }

  /** Gives the rows their posts. Call it after the last row. */
  finish(): void {
    const { reader, rows } = this;
    const all = rows.flatMap(({ slots }) => slots);
    const texts = new Set(
      [...new Set(all.flatMap(({ levels }) => levels))].flatMap((text) => text.split(BETWEEN_POSTS)).filter(Boolean),
    );
    const doubtful = this.options.unitPaths === undefined ? doubtfulIn(texts) : undefined;
    if (doubtful !== undefined) {
      reader.row = reader.layout.row;
      reader.errors.push(reader.finding(this.slots[0]?.levels[0] ?? 0, problem("SLASH_IN_UNIT", { text: doubtful })));
    }
    this.hasPaths = this.options.unitPaths ?? [...texts].some((text) => SLASH.test(text));
    const paths = new Map<string, string[]>();
    const pathOf = (text: string): string[] =>
      (paths.has(text) ? paths : paths.set(text, readPath(text, this.hasPaths))).get(text) ?? [];
    const dayOf = reader.datesLike(all.flatMap(({ from, to }) => [from || [], to || []].flat()));

    for (const { staff, slots, head, isOther } of rows.splice(0)) {
      reader.row = staff.row;
      staff.posts = slots.flatMap((cells, n) =>
        this.postsIn(cells, this.slots[n] as Slot, pathOf, dayOf).map((post, place) => {
          const isFirst = n === 0 && place === 0;
          return {
            ...post,
            head: isFirst || head === undefined ? head : false,
            ...((isOther || !isFirst) && { isOther: true }),
          };
        }),
      );
    }
  }

  /** One cell may list several posts. Their codes and titles then stand in the same order. */
  private postsIn(
    cells: Cells,
    slot: Slot,
    pathOf: (text: string) => string[],
    dayOf: (text: string) => string | null,
  ): RowPost[] {
    const { reader } = this;
    const read = <Value>(
      at: number | undefined,
      text: string | undefined,
      parse: (text: string) => Value,
    ): Value | undefined => (text === undefined ? undefined : reader.checked(at ?? 0, text, parse));
    const count = Math.max(...[...cells.levels, cells.code ?? ""].map((text) => text.split(BETWEEN_POSTS).length));
    const [from, to] = [read(slot.from, cells.from, dayOf), read(slot.to, cells.to, dayOf)];
    return Array.from({ length: count }, (_, n) => {
      const nth = (text: string | undefined): string | undefined =>
        count === 1 || text === undefined ? text : (text.split(BETWEEN_POSTS)[n]?.trim() ?? "");
      const path = cells.levels.flatMap((text, level) => read(slot.levels[level], nth(text), pathOf) ?? []);
      const title = read(slot.title, nth(cells.title)?.replace(HONORIFIC, ""), readName);
      const code = (cells.code && read(slot.code, nth(cells.code), readCode)) || null;
      return { row: reader.row, path, code, title, ...(from && { from }), ...(to && { to }) };
    }).filter(({ path, code }) => path.length > 0 || code !== null);
  }

  private saysOther(): boolean {
    const { layout, cells } = this.reader;
    const [at] = layout.columns.primary;
    if (at === undefined) return false;
    const [word, header] = [wordKey(cells[at] ?? ""), layout.headers[at] ?? ""];
    const asksIfOther = SECONDARY.test(header) && !/主|本/.test(header);
    return SECONDARY.test(word) || (asksIfOther ? YES.test(word) : NO.test(word) || word === "" || word === "2");
  }
}
