import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { instant } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { badCursor, checkPageSize, forwardPage, type Page, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText } from "../../kernel/text.js";

export interface AuditEntry {
  readonly id: string;
  readonly type: string;
  readonly at: Instant;
  readonly actor: string;
  readonly actingUser: string | null;
  readonly payload: object;
}

export interface AuditSearch extends PageRequest {
  /** Any of the person's ids. */
  readonly personId?: string | null;
  /** A key's name, a role, a token's subject or an acting user. */
  readonly actor?: string | null;
  /** A part of one of those. */
  readonly actorText?: string | null;
  readonly from?: Instant | null;
  readonly to?: Instant | null;
}

const subjectOf = (column: string): string =>
  `coalesce((select subject from identity.token_actor t where t.actor = entry.${column}), entry.${column})`;

const ENTRIES = `select entry_id as id, type, ${instant("at")} as at, ${subjectOf("actor")} as actor,
    ${subjectOf("acting_user")} as "actingUser", payload
  from identity.audit_entry entry
  where ($1::text[] is null or payload -> 'personIds' ?| $1) and ($2::text[] is null or actor = any ($2) or acting_user = any ($2))
    and ($3::timestamptz is null or at >= $3) and ($4::timestamptz is null or at <= $4) and ($5::bigint is null or seq < $5)
    and ($7::text is null or strpos(identity.text_key(concat(${subjectOf("actor")}, chr(10), ${subjectOf("acting_user")})), identity.text_key($7)) > 0)
  order by seq desc limit $6`;

const RECORD_IDS = `select principal_id as value from identity.principal
  where canonical_id = (select canonical_id from identity.principal where principal_id = $1)`;
const ACTORS = "select actor as value from identity.token_actor where subject = $1 union select $1";
const POSITION = "select seq as value from identity.audit_entry where entry_id = $1";

/** Newest first. */
export const listAuditEntries = operation(
  "auditor",
  ({ hub: { database }, whenGone }: Acting<Storage>, search: AuditSearch) =>
    database.search(whenGone?.(), async (gone): Promise<Page<AuditEntry>> => {
      const { personId, after, from, to } = search;
      if (personId != null && !isUuid(personId))
        throw new Refusal("INVALID_INPUT", "personId must be an id of the hub.", ["personId"]);
      if (after != null && !isUuid(after)) throw badCursor("after");
      const lookUp = async (query: string, key: string | null | undefined): Promise<string[] | null> =>
        key == null ? null : (await database.sql.query<{ value: string }>(query, [key])).map(({ value }) => value);

      const position = await lookUp(POSITION, after);
      if (position?.length === 0) throw badCursor("after");
      const actors = await lookUp(ACTORS, optionalText(search.actor, limits.identifierLength, ["actor"]));
      const values = [
        await lookUp(RECORD_IDS, personId),
        actors,
        from,
        to,
        position?.[0],
        checkPageSize(search.first, "first") + 1,
        optionalText(search.actorText, limits.identifierLength, ["actorText"])?.trim(),
      ];
      return forwardPage(await database.sql.query<AuditEntry>(ENTRIES, values, gone), search, (entry) => entry.id);
    }),
);
