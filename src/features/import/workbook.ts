// Reads a workbook in a process of its own. A few bytes can make SheetJS fill any memory or work for hours, for example
// with a link over a billion cells. So that process gets memory and time in proportion to the workbook's size.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { type UnzipFileInfo, unzipSync } from "fflate";
import { limits } from "../../kernel/limits.js";
import { problem } from "./problems.js";
import { rejected } from "./report.js";

export interface Worksheet {
  readonly name: string;
  /** By row and then by column, both counted from 0. Empty rows and cells are left out. */
  readonly rows: Readonly<Record<number, Readonly<Record<number, string | number>>>>;
}

// The same file whether this one runs from src/ or from dist/.
const SCRIPT = fileURLToPath(new URL("../../../dist/features/import/workbook-process.js", import.meta.url));

/** An archive can claim billions of parts. This many fit in one without the extension for large files. */
const MAX_PARTS = 65_535;

/** Pictures and other attachments are never unpacked. */
export function holdsData({ name }: UnzipFileInfo): boolean {
  return /\.(xml|rels|bin)$/i.test(name);
}

/** As the archive states it. No part is unpacked beyond that. */
function unpackedBytes(bytes: Buffer): number {
  let total = 0;
  let parts = 0;
  function count(part: UnzipFileInfo): false {
    if (++parts > MAX_PARTS) throw new Error("The archive has too many parts.");
    if (holdsData(part)) total += Math.max(part.originalSize, part.size);
    return false;
  }
  try {
    unzipSync(bytes, { filter: count });
  } catch {
    throw rejected(problem("BAD_WORKBOOK"));
  }
  return total;
}

export async function readWorkbook(bytes: Buffer): Promise<Worksheet[]> {
  const size = unpackedBytes(bytes);
  if (size > limits.importUnpackedBytes) throw rejected(problem("WORKBOOK_TOO_LARGE"));
  const megabytes = Math.ceil(size / 2 ** 20);
  const heap = `--max-old-space-size=${128 + 10 * megabytes}`;
  const options = { timeout: (15 + 2 * megabytes) * 1000, maxBuffer: limits.importUnpackedBytes, env: {} };
  const json = await new Promise<string>((resolve, reject) => {
    const { stdin } = execFile(process.execPath, [heap, SCRIPT], options, (error, stdout) => {
      if (!error) resolve(stdout);
      // A process that could not be started says nothing about the file.
      else reject("syscall" in error ? error : rejected(problem("BAD_WORKBOOK")));
    });
    stdin?.on("error", () => {}).end(bytes);
  });
  const worksheets: Worksheet[] = JSON.parse(json);
  if (worksheets.length > limits.importSheets)
    throw rejected(problem("TOO_MANY_SHEETS", { limit: limits.importSheets }));
  return worksheets;
}
