import { rowsByKey, type Sql } from "../../db/sql.js";
import type { Sight } from "../access/caller.js";
import type { TypedEvent } from "../events.js";
import type { ExternalLink, Instant, ServiceBinding, Status } from "../model.js";
import { BINDING_COLUMNS, BINDING_ORDER, LINK_COLUMNS, LINK_ORDER } from "./queries.js";
import { type ReplayedState, replay } from "./replay.js";
import { personOf, rowsOf } from "./sql.js";
import { belongings, perSight, realmsInSight, type Visible } from "./visibility.js";

export interface Moment {
  /** A record's id. */
  readonly id: string;
  readonly at: Instant;
}

export interface Snapshot {
  readonly canonicalId: string;
  /** The record's own. */
  readonly status: Status;
  readonly canonicalStatus: Status;
  readonly active: boolean;
  readonly realmKey: string;
  readonly bondCode: string;
  readonly links: readonly ExternalLink[];
  readonly services: readonly ServiceBinding[];
}

/** The records that were one person at a moment, with their events until then and their rows of today. */
interface Past {
  readonly n: number;
  readonly records: readonly { readonly id: string; readonly events: TypedEvent[] }[] | null;
  readonly links: readonly ExternalLink[];
  readonly bindings: readonly ServiceBinding[];
  /** The realms that the caller's clearance reaches, and those of them that are its own. */
  readonly realmKeys: readonly string[];
  readonly ownRealmKeys: readonly string[];
}

function wasVouchedFor(visible: Visible): string {
  if (!visible.realms) return "true";
  return `exists (select from ${belongings(visible, "l", "link_id")} and since <= key.at and coalesce(until > key.at, true))`;
}

// All of a record's events are played, because one that the caller may not see still made its state what it was.
const PAST = perSight(
  "past",
  (
    visible,
  ) => `select key.n::int, past.*, array(select key from identity.realm where ${visible("realm")}) as "realmKeys",
      array(select key from ${realmsInSight(visible)}) as "ownRealmKeys"
    from unnest($1::uuid[], $2::timestamptz[]) with ordinality key(id, at, n) cross join lateral (
      with recursive tied(id) as (
        select key.id
        union
        select next.id from tied cross join lateral (
          select identity.parent_at(tied.id, key.at) as id
          union all
          select e.principal_id from identity.lineage_event e
          where e.related_id = tied.id and identity.parent_at(e.principal_id, key.at) = tied.id
        ) next where next.id is not null
      ), seen as materialized (
        select array(select record.principal_id from tied, ${personOf(visible, "tied.id")}) as ids
      )
      select
        (select json_agg(json_build_object('id', id, 'events', array(
           select json_build_object('type', event_type, 'payload', payload) from identity.lineage_event e
           where e.principal_id = id and e.at <= key.at order by seq))) from unnest(seen.ids) id) as records,
        array_to_json(array(select to_json(link) from (select ${LINK_COLUMNS} 
           from ${rowsOf(visible, "identity_external_link", "l", "l.principal_id = any (seen.ids)")} where ${wasVouchedFor(visible)} order by ${LINK_ORDER}) link)) as links,
        array_to_json(array(select to_json(binding) from (select ${BINDING_COLUMNS} 
           from ${rowsOf(visible, "service_binding", "b", "b.principal_id = any (seen.ids)")} order by ${BINDING_ORDER}) binding)) as bindings
      from seen
    ) past`,
);

function snapshotOf(id: string, past: Past): Snapshot | null {
  const states = new Map<string, ReplayedState>();
  for (const record of past.records ?? []) {
    const state = replay(record.events);
    if (state && past.realmKeys.includes(state.realmKey)) states.set(record.id, state);
  }
  const own = states.get(id);
  const [canonicalId, canonical] = [...states].find(([, state]) => state.status !== "merged") ?? [];
  if (!own || !canonicalId || !canonical || !past.ownRealmKeys.includes(canonical.realmKey)) return null;
  return {
    canonicalId,
    status: own.status,
    canonicalStatus: canonical.status,
    active: canonical.status === "active",
    realmKey: canonical.realmKey,
    bondCode: canonical.bondCode,
    links: past.links
      .filter((link) => states.get(link.personId)?.links.get(link.id))
      .map((link) => ({ ...link, endedAt: null })),
    services: past.bindings.flatMap((binding) => {
      const status = states.get(binding.personId)?.bindings.get(binding.id) ?? "revoked";
      return status === "revoked" ? [] : { ...binding, status, revokedAt: null };
    }),
  };
}

export async function listSnapshots(sql: Sql, sight: Sight, moments: readonly Moment[]): Promise<(Snapshot | null)[]> {
  if (moments.length === 0) return [];
  const columns = [moments.map((moment) => moment.id), moments.map((moment) => moment.at)];
  const pasts = rowsByKey(moments.length, await sql.query<Past>(...PAST(sight, columns)));
  return moments.map(({ id }, index) => {
    const past = pasts[index]?.[0];
    return past ? snapshotOf(id, past) : null;
  });
}
