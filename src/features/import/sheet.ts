// A file as rows of text, whether it is delimited text or a workbook.
import { open } from "node:fs/promises";
import { getBOMEncoding, normalizeEncoding } from "@exodus/bytes/encoding.js";
import Encoding from "encoding-japanese";
import { limits } from "../../kernel/limits.js";
import { problem } from "./problems.js";
import { Rejected, rejected } from "./report.js";
import { delimitedRows, type Rows, TOP_ROWS, worksheetRows } from "./rows.js";
import { readWorkbook } from "./workbook.js";

/** One way to read the file: a worksheet, or the text under one separator. */
export interface Sheet {
  readonly name: string | null;
  /** The encoding of a text file, where it was only guessed and is not Unicode. */
  readonly guessedEncoding?: string;
  /** The first rows, among which the header should be. */
  readonly top: readonly (readonly string[])[];
  readonly forEach: Rows;
}

const SEPARATORS = [",", "\t", ";", "|"];

/** What the detector can say, in the order in which it tries them, with the WHATWG label of each. Any bytes pass for the last. */
const DETECTED = {
  UTF16LE: "utf-16le",
  UTF16BE: "utf-16be",
  ASCII: "utf-8",
  JIS: "iso-2022-jp",
  UTF8: "utf-8",
  EUCJP: "euc-jp",
  SJIS: "shift_jis",
  UNICODE: "windows-1252",
} as const;

/** Names that `--encoding` takes beside the WHATWG labels, without their punctuation. */
const OTHER_LABELS = new Map([
  ...["cp932", "shiftjis", "windows31j"].map((name) => [name, "shift_jis"] as const),
  ...["latin1", "iso88591"].map((name) => [name, "windows-1252"] as const),
  ...["utf-8", "utf-16le", "utf-16be", "euc-jp"].map((label) => [label.replace("-", ""), label] as const),
]);

export async function readBytes(path: string): Promise<Buffer> {
  const file = await open(path).catch((error: NodeJS.ErrnoException) => {
    throw rejected(
      error.code === "ENOENT"
        ? problem("NO_FILE", { path })
        : problem("CANNOT_OPEN", { path, cause: String(error.code) }),
    );
  });
  try {
    const facts = await file.stat();
    if (facts.isDirectory()) throw rejected(problem("FOLDER", { path }));
    if (facts.size > limits.importFileBytes) {
      throw rejected(problem("FILE_TOO_LARGE"));
    }
    return await file.readFile();
  } finally {
    await file.close();
  }
}

/** The label that `--encoding` means, or null if the encoding is left to the detector, as the byte order of UTF-16 is. */
export function getEncoding(name = "auto"): string | null {
  const bare = name.toLowerCase().replace(/[-_ ]/g, "");
  if (bare === "auto" || bare === "utf16") return null;
  const label = OTHER_LABELS.get(bare) ?? normalizeEncoding(name);
  if (label !== null && label !== "replacement") return label;
  throw rejected(problem("BAD_ENCODING", { text: name }));
}

/** A fault among the first rows only ends them, because the list may be on another worksheet or under another separator. */
async function withTops(sheets: readonly Omit<Sheet, "top">[]): Promise<Sheet[]> {
  const faults: Rejected[] = [];
  const read: Sheet[] = [];
  for (const sheet of sheets) {
    const top: (readonly string[])[] = [];
    try {
      await sheet.forEach((cells, row) => {
        top[row - 1] = cells;
      }, TOP_ROWS);
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      faults.push(error);
    }
    read.push({ ...sheet, top: Array.from(top, (cells) => cells ?? []) });
  }
  if (faults[0] && read.every(({ top }) => top.length === 0)) throw faults[0];
  return read;
}

export async function readSheets(bytes: Buffer, encoding: string | undefined, wasSaved = false): Promise<Sheet[]> {
  const given = getEncoding(encoding);
  if (bytes.length === 0) throw rejected(problem("EMPTY_FILE"));
  const signature = bytes.toString("hex", 0, 4);
  if (signature === "504b0304") {
    return withTops((await readWorkbook(bytes)).map((sheet) => ({ name: sheet.name, forEach: worksheetRows(sheet) })));
  }
  if (signature === "d0cf11e0") {
    throw rejected(problem("OLD_WORKBOOK"));
  }
  const detected = Encoding.detect(bytes, Object.keys(DETECTED) as Encoding.Encoding[]) as keyof typeof DETECTED;
  const label = given ?? DETECTED[detected];
  // A byte order mark overrides the label.
  if (wasSaved && detected === "UTF8" && label !== "utf-8" && !signature.startsWith("efbbbf")) {
    throw rejected(problem("ENCODING_CHANGED", { encoding: label }));
  }
  const guessedEncoding = given === null && !label.startsWith("utf") ? label : undefined;
  const rowsUnder = (separator: string): Rows => delimitedRows(bytes, getBOMEncoding(bytes) ?? label, separator);
  return withTops(SEPARATORS.map((separator) => ({ name: null, guessedEncoding, forEach: rowsUnder(separator) })));
}
