import { exportPeople, type Listing, type Row } from "../../features/export/index.js";
import { BYTE_ORDER_MARK, csvLines } from "../../kernel/spreadsheet.js";
import { printable } from "../../kernel/text.js";
import { tell, withStorage } from "./run.js";
import { writeWholeFolder } from "./whole-folder.js";

export type ExportFormat = "csv" | "jsonl";

/** Excel would turn true and false into values of its own, in its own language. */
function cellOf(value: Row[string]): string | null {
  if (typeof value !== "boolean") return value;
  return value ? "yes" : "no";
}

const LINES: Record<ExportFormat, (rows: readonly Row[]) => string> = {
  csv: (rows) => csvLines(rows.map((row) => Object.values(row).map(cellOf))),
  jsonl: (rows) => rows.map((row) => `${printable(JSON.stringify(row))}\n`).join(""),
};

export async function writeExport(folder: string, format: ExportFormat): Promise<void> {
  const counts: string[] = [];
  async function* textOf({ name, columns, batches }: Listing): AsyncGenerator<string> {
    if (format === "csv") yield BYTE_ORDER_MARK + csvLines([columns]);
    let count = 0;
    for await (const rows of batches) {
      yield LINES[format](rows);
      count += rows.length;
    }
    counts.push(`${count} in ${name}.${format}`);
  }
  await withStorage(
    "export",
    (acting) =>
      writeWholeFolder(folder, (addFile) =>
        exportPeople(acting, (listing) => addFile(`${listing.name}.${format}`, textOf(listing))),
      ),
    { migrate: false, create: false },
  );
  tell(`Exported to ${folder}. Rows: ${counts.join(", ")}.`);
}
