// Compares the hub with the accounts that a service really has. It never creates a person.
import { operation } from "../../core/access/gate.js";
import { recordAct } from "../../core/audit.js";
import type { Acting } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import type { ServiceUser } from "../../core/ports/accounts.js";
import { nameOf, personOf, rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { write } from "../../core/write/engine.js";
import { inSnapshot } from "../../db/snapshot.js";
import { instant, type Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { checkPageSize } from "../../kernel/paging.js";
import { IMPORT } from "../statements/index.js";
import { isDue, isLogin, isUnwanted } from "./due.js";

export const SITUATIONS = ["matched", "leaver", "unrecorded", "unowned", "gone"] as const;
export type Situation = (typeof SITUATIONS)[number];

export interface FoundAccount {
  readonly serviceUid: string;
  readonly login: string | null;
  /** Its holder, or the owner of a shared one. */
  readonly personId: string | null;
  readonly name: string | null;
}

export type Reconciled = Record<Situation, FoundAccount[]> & { readonly service: string; adopted: number };

/** Someone's claim to an account, by a key in lower case. */
interface Claim extends Pick<FoundAccount, "name"> {
  readonly key: string;
  readonly personId: string;
  readonly serviceUid: string;
  /** Whether the account should be live. */
  readonly isWanted: boolean;
  readonly isRevoked?: boolean;
}

const WHO = `canonical.principal_id as "personId", ${nameOf("canonical", "display_name", EVERYTHING)} as name`;
const ACTIVE = `canonical.status = 'active' as "isWanted"`;

/** Of several with one uid, the live one comes last. */
const BOUND = `select lower(service_uid) as key, service_uid as "serviceUid", ${WHO}, b.status = 'revoked' as "isRevoked",
    case when b.status = 'revoked' then ${isDue("b.service")} else not ${isUnwanted(EVERYTHING)} end as "isWanted"
  from identity.service_binding b, ${personOf(EVERYTHING, "b.principal_id")} where service = $1 and service_uid is not null order by revoked_at nulls last`;
const SHARED = `select lower(service_uid) as key, ${WHO}, ${ACTIVE} from identity.shared_account s, ${personOf(EVERYTHING, "s.principal_id")} where service = $1`;
/** By an address or a login id that the hub trusts. A leaver's login id counts after it is revoked too, unless someone has it now. */
const ALIKE = `select key, ${WHO}, ${ACTIVE} from (
    select key, claim.principal_id from unnest($1::text[]) key, ${rowsOf(EVERYTHING, "claim", "claim", "digest = identity.claim_digest('link', 'email', key)")}
    where claim.clearance = 'internal'
    union all select key, principal_id from (
      select lower(service_uid) as key, principal_id, rank() over (partition by lower(service_uid) order by status = 'revoked') as place
      from identity.service_binding b where ${isLogin("b.service")} and (bound_via = '${IMPORT}' or zone = 'internal')
        and lower(service_uid) in (select unnest($1::text[]))) login where place = 1
  ) holder, ${personOf(EVERYTHING, "holder.principal_id")}`;

const keysOf = (...texts: readonly (string | null | undefined)[]): string[] =>
  texts.flatMap((text) => text?.toLowerCase() ?? []);

async function compare(sql: Sql, service: string, users: readonly ServiceUser[]): Promise<Reconciled> {
  const result: Reconciled = { service, matched: [], leaver: [], unrecorded: [], unowned: [], gone: [], adopted: 0 };
  const note = (situation: Situation, serviceUid: string, login: string | null, claim?: Claim): void =>
    void result[situation].push({ serviceUid, login, personId: claim?.personId ?? null, name: claim?.name ?? null });
  const bindings = await sql.query<Claim>(BOUND, [service]);
  const [bound, exact] = [
    new Map(bindings.map((one) => [one.key, one])),
    new Map(bindings.map((one) => [one.serviceUid, one])),
  ];
  const shared = new Map((await sql.query<Claim>(SHARED, [service])).map((one) => [one.key, one]));
  const [seen, unbound] = [new Set<Claim>(), [] as ServiceUser[]];
  let boundByLogin = 0;
  // A uid that is spelt exactly as an id is that user's, and no other's who has it as a name or in another case.
  const ids = new Set(users.map(({ id }) => id));
  for (const user of users.filter(({ enabled }) => enabled)) {
    const loose = keysOf(user.id, user.username, user.email)
      .flatMap((key) => bound.get(key) ?? [])
      .filter((one) => !ids.has(one.serviceUid));
    const claims = [exact.get(user.id) ?? [], loose].flat();
    const [live, owner] = [
      claims.find(({ isRevoked }) => !isRevoked),
      keysOf(user.id, user.username).flatMap((key) => shared.get(key) ?? [])[0],
    ];
    if (live && live.key !== user.id.toLowerCase()) boundByLogin++;
    if (live) note(seen.add(live) && live.isWanted ? "matched" : "leaver", live.serviceUid, user.username, live);
    else if (owner) note(owner.isWanted ? "matched" : "unowned", user.id, user.username, owner);
    else if (claims[0])
      note(claims[0].isWanted ? "unrecorded" : "leaver", claims[0].serviceUid, user.username, claims[0]);
    else unbound.push(user);
  }
  const alike = new Map<string, Claim[]>();
  for (const claim of unbound.length > 0
    ? await sql.query<Claim>(ALIKE, [unbound.flatMap(({ username, email }) => keysOf(username, email))])
    : [])
    alike.set(claim.key, [...(alike.get(claim.key) ?? []), claim]);
  for (const { id, username, email } of unbound) {
    const claims = keysOf(username, email).flatMap((key) => alike.get(key) ?? []);
    const only = claims.every(({ personId }) => personId === claims[0]?.personId) ? claims[0] : undefined;
    // An account is named as most of the service's bindings name theirs.
    note(
      only ? (only.isWanted ? "unrecorded" : "leaver") : "unowned",
      2 * boundByLogin > seen.size ? username : id,
      username,
      only,
    );
  }
  const disabled = new Set(users.flatMap(({ id, username, enabled }) => (enabled ? [] : keysOf(id, username))));
  for (const claim of bindings.filter((one) => !one.isRevoked && !seen.has(one)))
    note(disabled.has(claim.key) && claim.isWanted ? "matched" : "gone", claim.serviceUid, null, claim);
  return result;
}

/** Binds them all in one change. One that someone has bound meanwhile stays as it is. */
async function adopt(acting: Acting, result: Reconciled): Promise<void> {
  const accountOf = ({ serviceUid }: FoundAccount) => ({ channel: result.service, externalId: serviceUid });
  const { unrecorded } = result;
  const adopted = await write(acting, async () => ({
    concerns: { ids: unrecorded.flatMap(({ personId }) => personId ?? []), accounts: unrecorded.map(accountOf) },
    reason: "Found at the service",
    decide: (draft) =>
      new Set(
        unrecorded.filter((one) => {
          const target = draft.find(one.personId);
          if (target?.person.canonical.status !== "active" || draft.accountHolder(accountOf(one))) return false;
          const revoked = target.person.bindings.find(
            ({ service, serviceUid }) => service === result.service && serviceUid === one.serviceUid,
          );
          if (revoked) draft.setBindingStatus(target.person, revoked, "active");
          else draft.bind(target, accountOf(one), "active");
          return true;
        }),
      ),
  }));
  Object.assign(result, {
    adopted: adopted.size,
    matched: [...result.matched, ...adopted],
    unrecorded: unrecorded.filter((one) => !adopted.has(one)),
  });
}

export const reconcileAccounts = operation(
  "operator",
  async (acting: Acting, typed: string, users: readonly ServiceUser[], adopts: boolean): Promise<Reconciled> => {
    const [{ database }, service] = [acting.hub, getNamespace(typed, ["service"])];
    const known =
      "select where exists (select from identity.realm where $1 = any (services)) or exists (select from identity.service_binding where service = $1) or identity.signs_in($1)";
    if (adopts && (await database.sql.query(known, [service])).length === 0)
      throw new Refusal(
        "NOT_FOUND",
        `No realm lists ${service}, and nobody has an account there. Add it to a realm's services first.`,
        ["service"],
      );
    const result = await inSnapshot(database, (sql) => compare(sql, service, users));
    if (adopts) await adopt(acting, result);
    const counts = Object.fromEntries(SITUATIONS.map((situation) => [situation, result[situation].length]));
    const kept = SITUATIONS.slice(1).flatMap((situation) =>
      result[situation].map(({ name: _, ...account }) => ({ situation, ...account })),
    );
    await database.transaction(async ({ sql }) => {
      await sql.query(
        "insert into identity.reconciliation (service, counts) values ($1, $2) on conflict (service) do update set (at, counts) = (excluded.at, $2)",
        [service, counts],
      );
      await sql.query("delete from identity.found_account where service = $1", [service]);
      await sql.query(
        `insert into identity.found_account select $1, * from json_to_recordset($2) given (situation text, "personId" uuid, "serviceUid" text, login text)
         where "personId" is null or not identity.is_erased("personId")`,
        [service, JSON.stringify(kept)],
      );
      await recordAct(acting, "reconcile", { service, counts }, sql);
    });
    return result;
  },
);

export interface Reconciliation extends Readonly<Record<Situation, number>> {
  readonly service: string;
  readonly at: Instant;
}

/** The latest of each service. Its counts leave out the accounts that have been claimed since. */
export const listReconciliations = operation("auditor", ({ hub }: Acting) =>
  hub.database.sql.query<Reconciliation>(
    `select service, ${instant("at")} as at, (counts ->> 'matched')::int as matched, ${SITUATIONS.slice(1).map(
      (name) =>
        `(select count(*)::int from identity.found_account found where (found.service, situation) = (latest.service, '${name}')) as ${name}`,
    )} from identity.reconciliation latest order by service`,
  ),
);

export function accountsFound(
  { hub }: Acting,
  service: string,
  situation: string,
  first: number,
): Promise<Omit<FoundAccount, "name">[]> {
  return hub.database.sql.query(
    `select service_uid as "serviceUid", login, principal_id as "personId" from identity.found_account where (service, situation) = ($1, $2) order by service_uid limit $3`,
    [service, situation, checkPageSize(first, "first")],
  );
}
