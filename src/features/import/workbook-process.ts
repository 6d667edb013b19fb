// The process of `readWorkbook`: a workbook on stdin becomes its worksheets, as JSON, on stdout.
import { buffer } from "node:stream/consumers";
import { type CellObject, read, SSF } from "@e965/xlsx";
import { unzipSync, zipSync } from "fflate";
import { holdsData, type Worksheet } from "./workbook.js";

function cellValue(cell: CellObject, date1904: boolean): string | number {
  // A formula with no saved result has no value, and must not pass for a cell that someone cleared.
  if (cell.t === "e" || (cell.f !== undefined && cell.v === undefined)) return cell.w ?? "#N/A";
  const date = cell.t === "n" && SSF.is_date(cell.z ?? "") && SSF.parse_date_code(cell.v, { date1904 });
  if (date) return [date.y, date.m, date.d].map((part) => String(part).padStart(2, "0")).join("-");
  return Number.isFinite(cell.v) ? Number(cell.v) : String(cell.v ?? "");
}

/** The items that an array really has: its length may be any number that the file names. */
function sparse<Item, Value>(items: readonly Item[], convert: (item: Item) => Value): Record<number, Value> {
  return Object.fromEntries(Object.entries(items).map(([at, item]) => [at, convert(item)]));
}

// Packed again, because SheetJS would unpack each part to any size, whatever the archive states.
const parts = zipSync(unzipSync(await buffer(process.stdin), { filter: holdsData }), { level: 0 });
const { Sheets, Workbook } = read(Buffer.from(parts.buffer), {
  dense: true,
  cellNF: true,
  cellHTML: false,
  UTC: true,
  WTF: true,
});
const valueIn = (cell: CellObject): string | number => cellValue(cell, Workbook?.WBProps?.date1904 === true);
const worksheets = Object.entries(Sheets).map(
  ([name, sheet]): Worksheet => ({ name, rows: sparse(sheet["!data"] ?? [], (cells) => sparse(cells, valueIn)) }),
);
process.stdout.write(JSON.stringify(worksheets));
