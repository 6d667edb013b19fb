import { z } from "zod";
import { queryOne } from "../../db/sql.js";
import { badCursor, checkPageSize, forwardPage, type Page } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { operation } from "../access/gate.js";
import type { HubPerson } from "../model.js";
import type { Reader } from "./reader.js";
import { conditionsFor, type PersonFilter } from "./search-filter.js";
import { personColumns, shownName } from "./sql.js";
import { type Visible, visibleTo } from "./visibility.js";

export interface PersonSearch {
  readonly filter?: PersonFilter | null;
  readonly orderBy: keyof typeof SORT_KEYS;
  readonly first: number;
  readonly after?: string | null;
}

export interface PersonPage extends Page<HubPerson> {
  count(): Promise<number>;
}

/** Each has an index, except a confined caller's names. The nameless sort last. */
const SORT_KEYS = {
  CREATED: (): string => "canonical.created_at",
  NAME(visible: Visible): string {
    const keys = (["reading_key", "name_key"] as const).map((key) =>
      visible.realms ? shownName(visible, key) : `canonical.${key}`,
    );
    return `coalesce(${keys}, U&'\\+10FFFF')`;
  },
};

function parseCursor(cursor: string, order: string): [sortKey: string, id: string] {
  const [cursorOrder, id = "", sortKey = ""] = Buffer.from(cursor, "base64url").toString().split("\n");
  const fits = order === "NAME" ? !sortKey.includes("\0") : isPostgresInstant(sortKey);
  if (cursorOrder !== order || !isUuid(id) || !fits) throw badCursor("after");
  return [sortKey, id];
}

const rfc3339 = z.iso.datetime({ offset: true });

function isPostgresInstant(text: string): boolean {
  return /^[12]\d{3}-\d\d-\d\dT[\d:.]{8,15}[+-](0\d|1[0-5]):\d\d$/.test(text) && rfc3339.safeParse(text).success;
}

export const searchPersons = operation("identity:list", (reader: Reader, search: PersonSearch) =>
  reader.search(async (sql): Promise<PersonPage> => {
    const size = checkPageSize(search.first, "first");
    const position = search.after == null ? [] : parseCursor(search.after, search.orderBy);
    const {
      forPage: [forPage, values],
      count,
    } = await conditionsFor(reader, sql, search.filter ?? {});
    const visible = visibleTo(reader.caller);
    const sortKey = SORT_KEYS[search.orderBy](visible);
    const pastCursor = `(${sortKey}, canonical.principal_id) > ($${values.length + 1}, $${values.length + 2})`;

    const rows = await sql.query<HubPerson & { sortKey: string }>(
      `select ${personColumns("canonical", visible)}, to_json(${sortKey}) as "sortKey"
       from identity.identity_hub canonical where ${forPage} and ${position.length > 0 ? pastCursor : "true"}
       order by ${sortKey}, canonical.principal_id limit ${size + 1}`,
      [...values, ...position],
    );
    let counted: Promise<{ count: number }> | undefined;
    return {
      ...forwardPage(rows, search, (row) =>
        Buffer.from([search.orderBy, row.id, row.sortKey].join("\n")).toString("base64url"),
      ),
      async count(): Promise<number> {
        counted ??= reader.search((later) => queryOne(later, ...count));
        return (await counted).count;
      },
    };
  }),
);
