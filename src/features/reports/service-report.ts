// Who had which service in a period.
import pg from "pg";
import { operation } from "../../core/access/gate.js";
import type { Acting, Storage } from "../../core/hub.js";
import type { BindingStatus, Instant, Status } from "../../core/model.js";
import { listSnapshots } from "../../core/read/as-of.js";
import { findPersons } from "../../core/read/queries.js";
import { nameOf, personOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { batchesOf, inSnapshot } from "../../db/snapshot.js";
import { instant, type Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import type { Period } from "../../kernel/period.js";
import { CAUSE, unitOn } from "../access/index.js";

interface HeldAccount {
  readonly bindingId: string;
  readonly recordId: string;
  readonly service: string;
  /** Null once erased. */
  readonly serviceUid: string | null;
  /** Active if it was so at any moment of the period. */
  readonly status: BindingStatus;
  /** The last moment of the period at which it had that status. */
  readonly at: Instant;
  readonly finalStatus: BindingStatus;
  /** The holder's primary unit on the period's last day. */
  readonly unit: string | null;
  /** As of today, and for an account that is revoked by now, the reason that it was bound with. */
  readonly why: string | null;
  readonly grantedBy: string | null;
  /** The holder of today, where they stood just so at `at`. */
  readonly unchanged: Holder | null;
}

interface Holder {
  readonly personId: string;
  readonly name: string | null;
  readonly personStatus: Status;
  readonly realmKey: string;
  readonly bondCode: string;
}

/** The person is the one who held the account at `at`. Only the name is today's. */
export type ServiceRow = HeldAccount & Holder;

/** Most holders are unmerged, and have not changed since, so that their history need not be played. */
const UNCHANGED = `case when record.principal_id = record.canonical_id and not exists (
    select from identity.lineage_event e where e.principal_id = record.principal_id and e.at > held_at
      and event_type in ('realm_move', 'bond_change', 'status_change', 'merge', 'unmerge') offset 0)
  then json_build_object('personId', canonical.principal_id, 'name', ${nameOf("canonical", "display_name", EVERYTHING)},
    'personStatus', canonical.status, 'realmKey', canonical.current_realm_key, 'bondCode', canonical.bond_code) end`;

/** They are sorted before the rest is read, so that the first rows come at once. */
const ORDER = `b.service collate "C", b.service_uid collate "C", b.bound_at, b.binding_id`;

function accountsHeld(period: Period, lastDay: string, service: string | null): string {
  const [first, last] = [period.first, period.last].map((at) => `${pg.escapeLiteral(at)}::timestamptz`);
  return `with spell as (
      select (payload ->> 'bindingId')::uuid as id, seq, payload ->> 'to' as status, at as since, lead(at) over account as until,
        last_value(payload ->> 'to') over (account rows between current row and unbounded following) as final
      from identity.lineage_event
      where event_type = 'service_bind' and at <= ${last}
        ${service === null ? "" : `and payload ->> 'service' = ${pg.escapeLiteral(service)}`}
      window account as (partition by (payload ->> 'bindingId')::uuid order by seq)
    ), held as (
      select distinct on (id) *, coalesce(until - interval '1 ms', ${last}) as held_at from spell
      where status <> 'revoked' and (until is null or until > greatest(since, ${first}))
      order by id, status = 'active' desc, seq desc
    )
    select b.binding_id as "bindingId", b.principal_id as "recordId", b.service, b.service_uid as "serviceUid",
      held_status as status, final as "finalStatus", ${instant("held_at")} as at, ${UNCHANGED} as unchanged,
      ${unitOn(`${pg.escapeLiteral(lastDay)}::date`)} as unit, cause.why, cause.granted_by as "grantedBy"
    from (select b.*, held.status as held_status, final, held_at from held join identity.service_binding b on b.binding_id = held.id order by ${ORDER} offset 0) b,
      ${personOf(EVERYTHING, "b.principal_id")}, ${CAUSE} order by ${ORDER}`;
}

/** A misspelt service must not read as one that nobody had. */
async function getKnownService(sql: Sql, typed: string): Promise<string> {
  const service = getNamespace(typed, ["service"]);
  const rows = await sql.query<{ service: string }>(
    "select service from identity.service_binding union select unnest(services) from identity.realm order by 1",
  );
  const known = rows.map((row) => row.service);
  if (known.includes(service)) return service;
  throw new Refusal("NOT_FOUND", `There is no service "${service}". The services are: ${known.join(", ")}.`);
}

async function withHolders(sql: Sql, accounts: readonly HeldAccount[]): Promise<ServiceRow[]> {
  const keyOf = ({ recordId, at }: HeldAccount): string => recordId + at;
  const moments = new Map(
    accounts
      .filter(({ unchanged }) => !unchanged)
      .map((account) => [keyOf(account), { id: account.recordId, at: account.at }]),
  );
  const snapshots = await listSnapshots(sql, { clearance: "internal" }, [...moments.values()]);
  const ids = snapshots.flatMap((snapshot) => snapshot?.canonicalId ?? []);
  const names = new Map(
    (await findPersons(sql, { clearance: "internal" }, ids)).map((person) => [person?.id, person?.displayName]),
  );
  const byKey = new Map([...moments.keys()].map((key, index) => [key, snapshots[index]]));
  return accounts.map((account) => {
    if (account.unchanged) return { ...account, ...account.unchanged };
    const then = byKey.get(keyOf(account));
    if (!then) throw new Error(`The lineage of ${account.recordId} does not say who held its account. Run verify.`);
    const { canonicalId: personId, canonicalStatus: personStatus, realmKey, bondCode } = then;
    return { ...account, personId, name: names.get(personId) ?? null, personStatus, realmKey, bondCode };
  });
}

async function* serviceRows(sql: Sql, query: string): AsyncGenerator<ServiceRow[]> {
  for await (const accounts of batchesOf<HeldAccount>(sql, query)) {
    yield await withHolders(sql, accounts);
  }
}

/** Hands `take` the accounts held in the period, by service and account, a batch at a time. */
export const reportServices = operation(
  "operator",
  (
    { hub }: Acting<Storage>,
    period: Period,
    lastDay: string,
    service: string | undefined,
    take: (batches: AsyncIterable<ServiceRow[]>) => Promise<void>,
  ): Promise<void> =>
    inSnapshot(hub.database, async (sql) =>
      take(
        serviceRows(
          sql,
          accountsHeld(period, lastDay, service === undefined ? null : await getKnownService(sql, service)),
        ),
      ),
    ),
);
