// Writes an event when the directory changes an enrolled person's roles or projects.
import { operation } from "../../core/access/gate.js";
import type { Acting, Hub } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import type { Trust } from "../../core/model.js";
import type { DirectoryRecord } from "../../core/ports/provider.js";
import type { WikiFile } from "../../core/ports/wiki.js";
import { isTrusted } from "../../core/rules/trust.js";
import { write } from "../../core/write/engine.js";
import type { Sql } from "../../db/sql.js";
import { digestOf } from "../../kernel/digest.js";
import { storeJoins } from "./pairs.js";

const PEOPLE_AT_ONCE = 500;

/** Digests, because a role is the directory's text. */
type Grants = Readonly<Record<"roles" | "projects", string>>;

/** The wiki at one moment, by directory id. */
type Files = ReadonlyMap<string, WikiFile>;

interface Reading {
  readonly files: Files;
  readonly readAt: Date;
  readonly syncedAt: Date | null;
}

interface StoredJoin {
  readonly linkId: string;
  readonly recordId: string;
  readonly directoryId: string;
  readonly clearance: Trust;
  readonly noted: Grants | null;
}

interface Change extends StoredJoin, Grants {
  readonly asOf: Date;
  /** What to compare with where nothing was noted yet. */
  readonly first: Grants;
}

const JOINS = `select link_id as "linkId", l.principal_id as "recordId", external_id as "directoryId", clearance,
    case when roles is not null then json_build_object('roles', roles, 'projects', projects) end as noted
  from identity.identity_external_link l left join identity.directory_grant using (link_id)
  where provider = $1 and verified and ended_at is null`;

const CHANGES = `jsonb_to_recordset($1) c ("linkId" uuid, "recordId" uuid, roles text, projects text, "asOf" timestamptz, first jsonb)`;
const NOTE = `insert into identity.directory_grant
  select "linkId", "recordId", $2, first ->> 'roles', first ->> 'projects', "asOf" from ${CHANGES} on conflict do nothing`;
/** Of several servers that see one change, only the first finds a difference. */
const UPDATE = `update identity.directory_grant g set zone = $2, roles = c.roles, projects = c.projects, as_of = "asOf" from ${CHANGES}
  where link_id = "linkId" and (g.roles, g.projects) <> (c.roles, c.projects) and as_of <= "asOf"`;

/** As in the API, a record that is gone or has left grants nothing. */
function grantsOf(record: DirectoryRecord | undefined): Grants {
  const digest = (list: "roles" | "projectIds"): string =>
    digestOf(JSON.stringify([...new Set(record?.active ? record[list] : [])].sort()));
  return { roles: digest("roles"), projects: digest("projectIds") };
}

function areSame(one: Grants, other: Grants): boolean {
  return one.roles === other.roles && one.projects === other.projects;
}

function filesOf({ directory: { wiki } }: Hub): Files {
  return new Map(wiki.index.records().map(({ personId }) => [personId, wiki.index.byId(personId) as WikiFile]));
}

async function findChanges(
  hub: Hub,
  { files, readAt, syncedAt }: Reading,
  earlier: Files | undefined,
): Promise<Change[]> {
  const { upstream, zone } = hub.directory;
  const joins = await hub.database.sql.query<StoredJoin>(JOINS, [DIRECTORY_PROVIDER]);
  return joins.flatMap((join): Change[] => {
    const [file, former] = [files.get(join.directoryId), earlier?.get(join.directoryId)];
    const isUpstreams = file ? file.mirroredFrom !== null : upstream !== null;
    // A sync writes its files before its stamp.
    const mirroredAt = syncedAt && new Date(Math.max(syncedAt.getTime(), file?.record.fetchedAt.getTime() ?? 0));
    const asOf = isUpstreams ? mirroredAt : readAt;
    // Someone who has not been mirrored yet is unknown, which is not the same as having no role.
    if (asOf === null || !isTrusted(join, zone) || (isUpstreams && !(file || former || join.noted))) return [];
    const grants = grantsOf(file?.record);
    if (join.noted && areSame(join.noted, grants)) return [];
    return [{ ...join, ...grants, asOf, first: former ? grantsOf(former.record) : grants }];
  });
}

async function saveChanges(acting: Acting, changes: readonly Change[]): Promise<void> {
  const handleOf = ({ directoryId }: Change) => ({ channel: DIRECTORY_PROVIDER, externalId: directoryId });
  await write(acting, {
    concerns: { links: changes.map(handleOf) },
    decide(draft) {
      const stillJoined = changes.filter((change) => draft.linkHolder(handleOf(change))?.link.id === change.linkId);
      draft.changes.annotated.push(...stillJoined.map(({ recordId }) => recordId));
      return stillJoined;
    },
    async save(sql: Sql, stillJoined) {
      const values = [JSON.stringify(stillJoined), acting.hub.directory.zone];
      for (const statement of [NOTE, UPDATE]) await sql.query(statement, values);
    },
  });
}

/**
 * Compares the wiki with what was noted, and gives back the files that it compared. Someone who is met for the first time
 * gets no event, unless they differ from the `earlier` files.
 */
export const announceChanges = operation(
  "operator",
  async (acting: Acting, signal?: AbortSignal, earlier?: Files): Promise<Files | undefined> => {
    const { hub } = acting;
    await hub.directory.wiki.caughtUp();
    const files = filesOf(hub);
    const reading = { files, readAt: new Date(), syncedAt: hub.directory.wiki.syncedAt };
    // A folder that is unreadable or empty, as when a share is not mounted, says nothing about anyone.
    if (hub.directory.wiki.folderError !== null || files.size === 0) return earlier;
    const edited = [...files].flatMap(([id, { record }]) => {
      const former = earlier?.get(id)?.record ?? record;
      return former === record || areSame(grantsOf(former), grantsOf(record)) ? [] : [record];
    });
    await storeJoins(acting, signal, edited);
    const changes = await findChanges(hub, reading, earlier);
    for (let start = 0; start < changes.length; start += PEOPLE_AT_ONCE) {
      signal?.throwIfAborted();
      await saveChanges(acting, changes.slice(start, start + PEOPLE_AT_ONCE));
    }
    return files;
  },
);

/** Follows the wiki, and runs `afterwards` at the start and after each change. While no file changes, it asks the database nothing. */
export function announcingJob(acting: Acting, afterwards: () => Promise<unknown>): Job {
  const { wiki } = acting.hub.directory;
  let earlier: Files | undefined = filesOf(acting.hub);
  let seen: readonly unknown[] = [null];
  async function run(stop: AbortSignal): Promise<void> {
    const state = [wiki.syncedAt?.getTime() ?? null, ...wiki.index.files.values()];
    if (state.length === seen.length && state.every((part, index) => part === seen[index])) return;
    earlier = await announceChanges(acting, stop, earlier);
    await afterwards();
    seen = state;
  }
  return { name: "directory changes", everyMs: 2_000, run };
}
