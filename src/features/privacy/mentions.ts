// Whether free text names someone.
import type { TableName } from "../../core/personal-data.js";
import { ownedBy, personOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Sql } from "../../db/sql.js";
import { foldName } from "../../kernel/name-key.js";

/** The end of a phone number, which is the same with and without its country code. */
const PHONE_TAIL = /^\+\d*(\d{8})$/;

/** A name in kanji is often typed without a space, and most surnames are its first two. */
const LIKELY_SURNAME = /^\p{Script=Han}{2}/u;

function partsOf(name: string): string[] {
  const words = name.split(/[\s,・]+/).filter((word) => !/^\w\.?$/.test(word));
  return [name, ...words, ...(LIKELY_SURNAME.exec(name.trim()) ?? [])];
}

/** Digits come together, however a number was grouped. */
function fold(text: string): string {
  return foldName(text).replace(/(?<=\d)[\p{Dash}ー().]+(?=\d)/gu, "");
}

/** The names, parts of names and identifiers of the persons that these records belong to. */
export async function termsOf(sql: Sql, ids: readonly string[]): Promise<string[]> {
  const owned = (table: TableName): string => ownedBy(EVERYTHING, "record.canonical_id", table, "own");
  const rows = await sql.query<{ term: string; isName: boolean }>(
    `select distinct term, "isName" from unnest($1::uuid[]) asked, ${personOf(EVERYTHING, "asked")}, lateral (
       select unnest(array[display_name, name_reading]) as term, true as "isName" from ${owned("identity_hub")}
       union select unnest(array[display_name, name_reading]), true from ${owned("person_name")}
       union select external_id, false from ${owned("identity_external_link")}
       union select service_uid, false from ${owned("service_binding")}
     ) terms where term is not null`,
    [ids],
  );
  const terms = rows.flatMap(({ term, isName }) => (isName ? partsOf(term) : term.replace(PHONE_TAIL, "$1")));
  return terms.map(fold).filter((term) => term !== "");
}

export function mentions(text: string, terms: readonly string[]): boolean {
  const folded = fold(text);
  return terms.some((term) => folded.includes(term));
}
