// Who matches a text, by a name or an identifier: the parts that the list of persons and the picker share.
import { normalHandle } from "../../kernel/identifier.js";
import type { NameQuery, Wording } from "../../kernel/name-query.js";
import { isUuid } from "../../kernel/person-id.js";
import { spellingsOf } from "../../kernel/spelling.js";
import type { DirectoryRecord } from "../ports/provider.js";
import type { Reader } from "./reader.js";
import { rowsOf, shownName } from "./sql.js";
import { inRealms, type ReadableTable, type Visible } from "./visibility.js";

/** Whether the row `x` of person_name has the name that the caller is shown for the row `canonical`. */
export function isShownName(visible: Visible): string {
  const shown = (["display_name", "name_reading"] as const).map((column) => shownName(visible, column));
  return `(x.display_name, x.name_reading) is not distinct from (${shown})`;
}

export function isFormerName(visible: Visible): string {
  return `x.former_at is not null and ${inRealms(visible, "array[x.realm_key]")}`;
}

/** Whether the caller may find the row `canonical` by the row `x`. A name that a realm keeps is only that realm's. */
export function isFoundBy(visible: Visible): string {
  return `(${isFormerName(visible)} or ${visible.realms ? isShownName(visible) : "x.realm_key is null"})`;
}

/** The two parameters of `holdsWords` and `hasLetters`. */
export function wordingValues({ needles, words }: Wording): [patterns: string[], letters: string] {
  return [needles.map((needle) => `%${needle.replace(/[\\%_]/g, "\\$&")}%`), words.join("/")];
}

export function holdsWords(patterns: string): string {
  return `identity.name_haystack(x.spellings) like all (${patterns}::text[])`;
}

/** It follows from `holdsWords`, and has an index. */
export function hasLetters(letters: string): string {
  return `identity.letter_groups(x.spellings) collate "C" @> identity.letter_groups(${letters}::text)`;
}

const FAMILIES = ["email", "phone", "whatsapp"];

export function identifierValues({ hub }: Reader, text: string): (string | null)[] {
  const inNormalForm = FAMILIES.map(
    (family) => normalHandle(family, text, hub.settings.phoneRegion)?.externalId ?? null,
  );
  return [text, isUuid(text) ? text : null, ...inNormalForm];
}

/** The canonical ids of those who hold a text as a whole identifier. The parameters are for `identifierValues`. */
export function identified(visible: Visible, [whole, uuid, ...inNormalForm]: readonly string[]): string {
  const holders = (table: ReadableTable<Visible>, key: string, test = "true"): string =>
    `select member.canonical_id from ${rowsOf(visible, table, "x", key)},
       ${rowsOf(visible, "principal", "member", "member.principal_id = x.principal_id")} where ${test}`;
  const normal = FAMILIES.map(
    (family, place) => `(x.external_id = ${inNormalForm[place]} and split_part(x.provider, ':', 1) = '${family}')`,
  );
  return [
    holders("identity_external_link", `(x.external_id = ${whole} or ${normal.join(" or ")})`, "x.ended_at is null"),
    holders("service_binding", `x.service_uid = ${whole}`, "x.status <> 'revoked'"),
    holders("principal", `x.principal_id = ${uuid}`),
  ].join(" union all ");
}

const spelt = new WeakMap<DirectoryRecord, string>();

export function spellingsOfListing(record: DirectoryRecord): string {
  if (!spelt.has(record)) spelt.set(record, spellingsOf(record.displayName, null));
  return spelt.get(record) as string;
}

/** The wiki's records of that name. It mirrors upstream, which is not asked. */
export function listingsNamed({ hub, seesDirectory }: Reader, query: NameQuery): DirectoryRecord[] {
  if (!seesDirectory) return [];
  return hub.directory.wiki.index.records().filter((record) => query.matches(spellingsOfListing(record)));
}
