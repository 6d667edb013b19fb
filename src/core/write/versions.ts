// `ifVersion`: a change that holds only if the person is still as the caller read them.
import { oneAtATime, type Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import type { Acting } from "../hub.js";
import { Reader } from "../read/reader.js";
import { createStores } from "../read/store.js";
import { versionOf } from "../read/version.js";
import type { Draft } from "./draft.js";
import type { Concerns } from "./state.js";

const FIELDS = ["ifVersion", "ifSecondVersion"] as const;

export type IfVersion = { readonly [Field in (typeof FIELDS)[number]]?: string | null | undefined };

export function expectsVersion(expected: IfVersion | undefined): expected is IfVersion {
  return FIELDS.some((field) => expected?.[field] != null);
}

/** Call it with the people locked, and before anything is written. The command has found them, so the caller may see them. */
export async function checkVersions(
  { hub, caller }: Acting,
  sql: Sql,
  draft: Draft,
  { ids = [] }: Concerns,
  expected: IfVersion,
): Promise<void> {
  const reader = new Reader(hub, { ...caller, logsReads: false }, createStores(oneAtATime(sql)));
  for (const [place, field] of FIELDS.entries()) {
    if (expected[field] == null) continue;
    const { id } = draft.getEvenErased(ids[place] ?? "", field).person.canonical;
    const person = await reader.byId(id);
    if (person && (await versionOf(reader, person)) === expected[field]) continue;
    const message = "The person has changed since that version. Read them again.";
    throw new Refusal("VERSION_CONFLICT", message, [field], [id]);
  }
}
