import { operation } from "../../core/access/gate.js";
import { attachLinks } from "../../core/commands/links.js";
import type { Acting } from "../../core/hub.js";
import { DIRECTORY_PROVIDER, mayBe, type RecordMatch } from "../../core/join.js";
import type { DirectoryRecord } from "../../core/ports/provider.js";
import type { WikiContents } from "../../core/ports/wiki.js";
import type { Place } from "../../core/registry/registry.js";
import { getPlace, loadRegistry } from "../../core/registry/registry.js";
import { filledNames } from "../../core/rules/names.js";
import { promoted } from "../../core/rules/promotion.js";
import { isTrusted } from "../../core/rules/trust.js";
import type { Draft } from "../../core/write/draft.js";
import { write } from "../../core/write/engine.js";
import type { Target } from "../../core/write/state.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { enrolledIds, markEnrolled } from "./enrolled-links.js";
import { viewOfContents } from "./view.js";

export interface EnrolInput {
  readonly realmKey: string;
  readonly bondCode: string;
  readonly dryRun: boolean;
}

export interface EnrolReport {
  created: number;
  /** People already in the hub, who were joined and promoted. */
  matched: number;
  unchanged: number;
  readonly warnings: string[];
}

interface Enrolled {
  readonly outcome: "created" | "matched";
  /** The links that the enrolment made, and the one to the record. */
  readonly linkIds: readonly string[];
}

/** The person who is joined to the record, promoted, or else a new one. */
function personFor(draft: Draft, record: DirectoryRecord, { joinedId, sharers }: RecordMatch, place: Place): Target {
  const displayName = record.displayName && [...record.displayName].slice(0, limits.nameLength).join("");
  const names = { displayName, nameReading: null };
  if (joinedId === null) {
    const inTheWay = sharers.filter(
      (one) => one.status === "blocked" || (isTrusted(one, draft.directoryZone) && mayBe(record, one)),
    );
    if (inTheWay.length === 0) return draft.create(place, { issuer: "directory", ref: null }, names);
    const ids = [...new Set(inTheWay.map((one) => one.canonicalId))].join(", ");
    throw new Refusal(
      "AMBIGUOUS_MATCH",
      `It shares a handle with ${ids} without being joined. See \`directory check\`.`,
    );
  }
  const target = draft.get(joinedId, "personId");
  const { person } = target;
  if (person.canonical.status !== "active")
    throw new Refusal("PERSON_NOT_ACTIVE", `It is ${joinedId}, who is not active.`);
  draft.storeJoin(person);
  draft.rename(person, filledNames(person.names, names));
  draft.update(person, promoted(person.canonical, place, draft.registry));
  return target;
}

function enrolOne(
  draft: Draft,
  wiki: WikiContents,
  record: DirectoryRecord,
  match: RecordMatch,
  place: Place,
): Enrolled {
  if (record.handles.some((handle) => (wiki.byHandle(handle)?.record ?? record) !== record)) {
    throw new Refusal("AMBIGUOUS_MATCH", "A mirrored record has one of its handles. See `directory check`.");
  }
  draft.realmKey = place.realm.key;
  const target = personFor(draft, record, match, place);
  const { person } = target;
  const join = { channel: DIRECTORY_PROVIDER, externalId: record.personId, verified: true };
  // A handle that is held by someone else in the hub, or claimed twice in the directory, is only a suggestion.
  const links = record.handles
    .filter((handle) => !draft.registry.reservedProviders.includes(handle.channel))
    .map((handle) => ({
      ...handle,
      verified: wiki.byHandle(handle)?.record === record && (draft.linkHolder(handle)?.person ?? person) === person,
    }));
  attachLinks(draft, target, [join, ...links]);
  const marked = [...draft.changes.newLinks.keys(), draft.linkHolder(join)?.link ?? []].flat();
  return { outcome: match.joinedId === null ? "created" : "matched", linkIds: marked.map((link) => link.id) };
}

/** Brings the directory's active people into the hub. Someone enrolled before is left as they are now. */
export const enrol = operation("operator", async (acting: Acting, input: EnrolInput): Promise<EnrolReport> => {
  const { database, directory } = acting.hub;
  const place = getPlace(await loadRegistry(database.sql, acting.caller), input);
  const listing = await directory.listUpstream();
  const wiki = listing ? directory.wiki.previewMirror(listing) : directory.wiki.index;
  const known = await enrolledIds(database.sql);

  const report: EnrolReport = { created: 0, matched: 0, unchanged: 0, warnings: [] };
  for (const record of wiki.records().filter(({ active }) => active)) {
    if (known.has(record.personId)) {
      report.unchanged++;
      continue;
    }
    try {
      const { outcome } = await write<Enrolled, RecordMatch>(acting, {
        concerns: { links: [{ channel: DIRECTORY_PROVIDER, externalId: record.personId }, ...record.handles] },
        directory: viewOfContents(wiki),
        dryRun: input.dryRun,
        facts: (_sql, _draft, join) => join.ofRecord(record),
        decide: (draft, match) => enrolOne(draft, wiki, record, match, place),
        save: (sql, { linkIds }) => markEnrolled(sql, linkIds),
      });
      report[outcome]++;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      report.warnings.push(`${record.personId} was not enrolled. ${error.message}`);
    }
  }
  return report;
});
