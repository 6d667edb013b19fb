import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SetupError } from "../../errors.js";
import type { DirectoryRecord } from "../provider.js";
import { readPage, type WikiFile } from "../wiki/wiki-file.js";
import { SYNC_STAMP, type WikiProvider } from "../wiki/wiki-provider.js";
import { fieldsOf, mirrorStem, renderMirror, writeAtomically } from "./mirror-file.js";

export interface MirrorCounts {
  written: number;
  retired: number;
  unchanged: number;
}

export interface Listing {
  readonly source: string;
  readonly records: readonly DirectoryRecord[];
  /** When it began. Edits after that may be missing from it. */
  readonly at: Date;
}

/** The file stays for its notes and its id. Its handles are free, as they are upstream. */
function retired(record: DirectoryRecord): DirectoryRecord {
  return { ...record, active: false, roles: [], projectIds: [], handles: [] };
}

function holds(file: WikiFile, record: DirectoryRecord): boolean {
  return JSON.stringify(fieldsOf(file.record)) === JSON.stringify(fieldsOf(record));
}

function freeName(folder: string, personId: string): string {
  for (let attempt = 1; ; attempt++) {
    const name = `${mirrorStem(personId)}${attempt > 1 ? `${attempt}.` : ""}md`;
    if (!existsSync(join(folder, name))) return name;
  }
}

function checkRetirements(leaving: readonly WikiFile[], mirrored: readonly WikiFile[]): void {
  const [gone, all] = [leaving, mirrored].map((files) => files.filter((file) => file.record.active).length) as [
    number,
    number,
  ];
  if (2 * gone <= all) return;
  throw new SetupError(
    `This listing would retire ${gone} of ${all} people, so nothing was written. Check that the right database is ` +
      "shared. If they really have left, run `identity-hub directory sync --force`.",
  );
}

/** Makes the mirrored files say what a complete listing says. Rows are compared whole, as edit times are too coarse. */
export async function writeMirror(
  wiki: WikiProvider,
  folder: string,
  listing: Listing,
  force: boolean,
): Promise<MirrorCounts> {
  const mirrored = [...wiki.index.files.values()].filter((file) => file.mirroredFrom !== null);
  const listed = new Map(listing.records.map((record) => [record.personId, record]));
  const leaving = mirrored.filter((file) => !listed.has(file.record.personId));
  if (!force) checkRetirements(leaving, mirrored);

  await mkdir(folder, { recursive: true });
  const counts = { written: 0, retired: 0, unchanged: 0 };
  const touched: string[] = [];
  async function put(record: DirectoryRecord, file: WikiFile | null): Promise<void> {
    const name = file?.name ?? freeName(folder, record.personId);
    const earlier = file && (await readPage(join(folder, name))).page;
    await writeAtomically(folder, name, renderMirror(record, listing.source, earlier));
    touched.push(name);
  }

  try {
    for (const file of mirrored) {
      const record = listed.get(file.record.personId);
      const wanted = record ?? retired(file.record);
      if (!holds(file, wanted)) {
        await put(wanted, file);
        counts[record ? "written" : "retired"]++;
      } else if (record) counts.unchanged++;
    }
    for (const file of mirrored) listed.delete(file.record.personId);
    for (const record of listed.values()) await put(record, null);
    counts.written += listed.size;
    await writeAtomically(folder, SYNC_STAMP, `${listing.at.toISOString()}\n`);
    touched.push(SYNC_STAMP);
  } finally {
    await wiki.refresh(touched);
  }
  return counts;
}
