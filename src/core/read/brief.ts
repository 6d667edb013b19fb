// The lookups for a caller who wants only the commonest facts of a person. Spelling out times and the ids of links
// would be half of the work, for PostgreSQL and for the hub.
import type { Sql } from "../../db/sql.js";
import { batched, type Lookup } from "../../kernel/batching.js";
import type { ChannelHandle } from "../../kernel/identifier.js";
import type { Sight } from "../access/caller.js";
import type { HubPerson } from "../model.js";
import type { Recall } from "./memory.js";
import { columnsOf, LINK_ORDER } from "./queries.js";
import { personsByHandle, personsById } from "./shelves.js";
import { claimsOf, linksOf, localLinkColumn, ofResident, PERSON_KEYS, personOf, rowsOf, shownName } from "./sql.js";
import { type ForSight, isRealmInSight, perSight, type Visible } from "./visibility.js";

/** What a caller will go on to ask of the people whom it looks up. */
export interface Wanted {
  readonly links?: boolean;
  /** It promises to read nothing that a `BriefRow` lacks. */
  readonly brief?: boolean;
}

type SharedFact = "canonicalId" | "canonicalStatus" | "displayName" | "nameReading" | "realmKey" | "bondCode";

interface BriefRow extends Pick<HubPerson, SharedFact | "foundByLocalLink"> {
  readonly n: number;
  /** Null for the canonical record. */
  readonly id: string | null;
  readonly originRealmKey: string | null;
  readonly links?: [provider: string, externalId: string, verified: "true" | "false", local: "true" | "false"][];
}

export interface BriefLookups {
  readonly byLink: Lookup<ChannelHandle, HubPerson | null>;
  readonly byIds: Lookup<readonly string[], (HubPerson | null)[]>;
}

function columns(visible: Visible, id: string, originRealmKey: string, withLinks: boolean): string {
  const links = `array_to_json(array(select array[provider, external_id, verified::text, (local_to is not null)::text]
    from ${linksOf(visible, "record.canonical_id")} where ended_at is null order by ${LINK_ORDER})) as links`;
  return `key.n::int, ${id} as id, canonical.principal_id as "canonicalId", canonical.status as "canonicalStatus",
    ${shownName(visible, "display_name")} as "displayName", ${shownName(visible, "name_reading")} as "nameReading",
    ${ofResident(visible, "canonical.current_realm_key")} as "realmKey", ${ofResident(visible, "canonical.bond_code")} as "bondCode",
    ${originRealmKey} as "originRealmKey" ${withLinks ? `, ${links}` : ""}`;
}

function originRealm(visible: Visible, record: string): string {
  return `case when ${isRealmInSight(visible, `${record}.origin_realm_key`)} then ${record}.origin_realm_key end`;
}

function statements(withLinks: boolean): Record<keyof BriefLookups, ForSight> {
  return {
    byLink: perSight(
      `brief-by-link:${withLinks}`,
      (
        visible,
      ) => `select ${columns(visible, "null", originRealm(visible, "canonical"), withLinks)} ${localLinkColumn(visible)}
        from ${claimsOf(visible, "link")}`,
    ),
    byIds: perSight(`brief-by-id:${withLinks}`, (visible) => {
      const origin = `case when key.id = record.canonical_id then ${originRealm(visible, "canonical")} else (
        select ${originRealm(visible, "own")} from ${rowsOf(visible, "identity_hub", "own", "own.principal_id = key.id")}) end`;
      return `select ${columns(visible, "nullif(key.id, record.canonical_id)", origin, withLinks)}
        from ${PERSON_KEYS}, ${personOf(visible, "key.id")}`;
    }),
  };
}

const [WITH_LINKS, WITHOUT_LINKS] = [statements(true), statements(false)];

/** Typed as a whole person, though it has only the brief fields: a caller that sets `Wanted.brief` reads no other. */
function personOfRow(row: BriefRow): HubPerson {
  const { id, canonicalId, canonicalStatus, originRealmKey } = row;
  return {
    id: id ?? canonicalId,
    status: id === null ? canonicalStatus : "merged",
    origin: originRealmKey === null ? null : { realmKey: originRealmKey },
    canonicalId,
    canonicalStatus,
    displayName: row.displayName,
    nameReading: row.nameReading,
    realmKey: row.realmKey,
    bondCode: row.bondCode,
    foundByLocalLink: row.foundByLocalLink,
    liveLinks: row.links?.map((link) => ({
      provider: link[0],
      externalId: link[1],
      verified: link[2] === "true",
      local: link[3] === "true",
    })),
  } as unknown as HubPerson;
}

export function briefLookups(sql: Sql, sight: Sight, recall: Recall, withLinks: boolean): BriefLookups {
  const [handleShelf, idShelf] = [personsByHandle(), personsById()];
  const { byLink, byIds } = withLinks ? WITH_LINKS : WITHOUT_LINKS;
  async function find(
    statement: ForSight,
    count: number,
    keys: readonly (readonly string[])[],
  ): Promise<(HubPerson | null)[]> {
    const found = Array<HubPerson | null>(count).fill(null);
    for (const row of await sql.query<BriefRow>(...statement(sight, keys))) found[row.n - 1] = personOfRow(row);
    return found;
  }
  return {
    byLink: batched((handles) => recall(handleShelf, handles, (some) => find(byLink, some.length, columnsOf(some)))),
    byIds: batched(async (lists) => {
      const ids = ([] as string[]).concat(...lists);
      const found = await recall(idShelf, ids, (some) => find(byIds, some.length, [some]));
      return lists.map((list) => found.splice(0, list.length));
    }),
  };
}
