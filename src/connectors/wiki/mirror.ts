import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { DirectoryRecord } from "../../core/ports/provider.js";
import type { Listing, MirrorCounts, WikiFile } from "../../core/ports/wiki.js";
import { isMassChange } from "../../kernel/brake.js";
import { SetupError } from "../../kernel/errors.js";
import { handleKey } from "../../kernel/identifier.js";
import { mirrorStem, renderMirror, saysTheSame, writeAtomically } from "./mirror-file.js";
import { readPage } from "./wiki-file.js";
import { WikiIndex } from "./wiki-index.js";

/** Holds the time of the last complete sync, so that unchanged files need no rewriting to stay fresh. */
export const SYNC_STAMP = ".synced";

/** A channel that vanishes for at least this many people at once suggests a broken column, so the sync stops. */
const MANY_ON_A_CHANNEL = 3;

/**
 * What is left of someone missing from the listing. The file stays for its notes and its id. Its handles are free, as
 * they are upstream, except those that an outranked file would take over, bringing the leaver back with its roles.
 */
function retiring(index: WikiIndex, listing: Listing): (record: DirectoryRecord) => DirectoryRecord {
  const listed = new Set(listing.records.flatMap((record) => record.handles.map(handleKey)));
  return (record) => {
    const handles = record.handles.filter((handle) => index.isWrittenByHand(handle) && !listed.has(handleKey(handle)));
    return { ...record, active: false, roles: [], projectIds: [], handles };
  };
}

export function indexWith(wiki: WikiIndex, listing: Listing): WikiIndex {
  const index = new WikiIndex();
  const listed = new Set(listing.records.map((record) => record.personId));
  const retired = retiring(wiki, listing);
  for (const file of wiki.files.values()) {
    if (file.mirroredFrom === null) index.set(file.name, file);
    else if (!listed.has(file.record.personId)) index.set(file.name, { ...file, record: retired(file.record) });
  }
  for (const record of listing.records) {
    const name = `${listing.source}/${record.personId}`;
    index.set(name, { name, record, mirroredFrom: listing.source, faults: [] });
  }
  return index;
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
  if (gone < all ? !isMassChange(gone, all) : all === 0) return;
  throw new SetupError(
    `This listing would retire ${gone} of ${all} people, so nothing was written. Check that the right database is ` +
      "shared. If they really have left, run `identity-hub directory sync --force`.",
  );
}

/** A renamed column reads as empty, and the sync would go on to end the links that an enrolment made from it. */
function checkChannels(staying: readonly WikiFile[], listing: Listing): void {
  const channelsOf = (record: DirectoryRecord): string[] => [...new Set(record.handles.map(({ channel }) => channel))];
  const listed = new Set(listing.records.flatMap(channelsOf));
  const lost = staying.flatMap(({ record }) => channelsOf(record)).filter((channel) => !listed.has(channel));
  for (const channel of new Set(lost)) {
    const count = lost.filter((other) => other === channel).length;
    if (count < MANY_ON_A_CHANNEL) continue;
    throw new SetupError(
      `This listing would drop the ${channel} handles of all ${count} people who have one, so nothing was written. ` +
        "Run `identity-hub directory check` for a renamed column, or `identity-hub directory sync --force` to go on.",
    );
  }
}

/** A column that the upstream no longer shows, or shows as empty for everyone, is a fault and not everyone's resignation. */
function checkLists(staying: readonly WikiFile[], { records, unseen }: Listing): void {
  for (const [field, what] of [
    ["roles", "roles"],
    ["projectIds", "projects"],
  ] as const) {
    const count = staying.filter(({ record }) => record[field].length > 0).length;
    const column = unseen.find((one) => one.field === field)?.column;
    if (count < (column ? 1 : MANY_ON_A_CHANNEL) || records.some((record) => record[field].length > 0)) continue;
    throw new SetupError(
      `This listing would empty the ${what} of all ${count} people who have any, so nothing was written. ` +
        `${column ? `The column "${column}" is gone` : "Check their column"}: a relation shows only while its database is ` +
        "shared with the integration too. Restore the sharing, or run `identity-hub directory sync --force` to go on.",
    );
  }
}

/** Makes the mirrored files say what a complete listing says. Rows are compared whole, as edit times are too coarse. */
export async function writeMirror(
  wiki: { readonly index: WikiIndex; refresh(names: readonly string[]): Promise<void> },
  folder: string,
  listing: Listing,
  force: boolean,
): Promise<MirrorCounts> {
  const mirrored = [...wiki.index.files.values()].filter((file) => file.mirroredFrom !== null);
  const listed = new Map(listing.records.map((record) => [record.personId, record]));
  const leaving = mirrored.filter((file) => !listed.has(file.record.personId));
  if (!force) {
    checkRetirements(leaving, mirrored);
    const staying = mirrored.filter((file) => listed.has(file.record.personId));
    checkChannels(staying, listing);
    checkLists(staying, listing);
  }
  const retired = retiring(wiki.index, listing);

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
      if (!saysTheSame(file.record, wanted)) {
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
