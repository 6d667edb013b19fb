import type { Database } from "../../db/database.js";
import type { Sql } from "../../db/sql.js";
import type { Work } from "../../db/writes.js";
import { type Caller, hasScope } from "./caller.js";
import type { OidcSettings } from "./oidc.js";

/** An operator's command may have opened the database alone. */
export interface Writing {
  readonly hub: { readonly database: Database; readonly settings?: { readonly oidc: OidcSettings | null } };
  readonly caller: Caller;
}

/** The argument of `identity.act_as`, which tells the triggers who writes. */
export function writerOf({ hub, caller }: Writing): object {
  const { actor, clearance } = caller;
  const { service, provider } = hub.settings?.oidc ?? {};
  const person = (subject: string | undefined): object | undefined =>
    subject === undefined ? undefined : { subject, clearance, service, provider };
  return {
    actor,
    token: person(caller.subject),
    actingUser: person(caller.actingUser),
    admin: hasScope(caller, "identity:admin"),
    confined: caller.realmKeys && true,
  };
}

/** For the rest of an open transaction. */
export async function actAs(sql: Sql, acting: Writing, more: object = {}): Promise<void> {
  await sql.query("select identity.act_as($1)", [JSON.stringify({ ...writerOf(acting), ...more })]);
}

/** Changes entities of audited tables, in the caller's name. */
export function changeAs<Result>(acting: Writing, change: Work<Result>): Promise<Result> {
  return acting.hub.database.transaction(async (transaction) => {
    await actAs(transaction.sql, acting);
    return change(transaction);
  });
}
