// Brings the links that an earlier release stored into today's normal form. A migration lists them.
import type { Acting } from "../../core/hub.js";
import { rowsOf } from "../../core/read/sql.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import type { Draft } from "../../core/write/draft.js";
import { write } from "../../core/write/engine.js";
import { type ChannelHandle, normalHandle } from "../../kernel/identifier.js";

interface Listed {
  readonly id: string;
  readonly recordId: string;
  readonly realmKey: string | null;
  /** Null where the link has ended, or needs no change. */
  readonly normal: ChannelHandle | null;
}

/** Two people whose links are now the same identifier. The first one's becomes unverified, so that the pair is suggested. */
export type Collision = readonly [personId: string, holderId: string];

interface Respelt {
  readonly replaced: [oldId: string, newId: string][];
  readonly collisions: Map<string, Collision>;
}

const REPLACED = "unnest($1::uuid[], $2::uuid[]) link (old_id, new_id)";
const FOLLOW_REPLACED = [
  `insert into identity.enrolled_link select new_id from ${REPLACED} join identity.enrolled_link on link_id = old_id`,
  `update identity.statement set says = says || jsonb_build_object('email', external_id),
     gave = gave || jsonb_build_object('email', jsonb_build_object('value', external_id, 'id', new_id))
   from ${REPLACED} join identity.identity_external_link l on l.link_id = new_id where gave -> 'email' ->> 'id' = old_id::text`,
];

function respell(draft: Draft, listed: readonly Listed[]): Respelt {
  const result: Respelt = { replaced: [], collisions: new Map() };
  for (const { id, recordId, normal } of listed) {
    const target = normal && draft.find(recordId);
    const link = target?.person.links.find((one) => one.id === id && one.endedAt === null);
    if (!normal || !target || !link) continue;
    const { person } = target;
    const holder = link.verified ? draft.linkHolder(normal) : null;
    const live = person.links.filter((one) => one.endedAt === null);
    const same = live.filter((one) => one.provider === normal.channel && one.externalId === normal.externalId);
    if (holder && holder.person !== person) {
      result.collisions.set(id, [person.canonical.id, holder.person.canonical.id]);
      draft.endLink(person, link);
      if (same.length === 0) draft.addLink(target, { ...normal, verified: false }, link.clearance);
    } else {
      draft.endLink(person, link);
      const own = same.find((one) => one.personId === target.record.id);
      if (holder || (own && !link.verified)) continue;
      if (own) draft.endLink(person, own);
      result.replaced.push([id, draft.addLink(target, { ...normal, verified: link.verified }, link.clearance).id]);
    }
  }
  return result;
}

type Stored = Omit<Listed, "normal"> & { readonly provider: string; readonly externalId: string | null };

/** The new links belong to the realm that the old ones did. */
async function respellInRealm(
  acting: Acting,
  realmKey: string | null,
  listed: readonly Listed[],
): Promise<Collision[]> {
  const due = listed.filter(({ normal }) => normal !== null);
  const { collisions } = await write<Respelt>(acting, {
    concerns: { ids: due.map((link) => link.recordId), links: due.flatMap((link) => link.normal ?? []) },
    reason: "The identifier's normal form changed.",
    decide(draft) {
      draft.realmKey = realmKey ?? undefined;
      return respell(draft, due);
    },
    async save(sql, { replaced }) {
      const columns = [0, 1].map((side) => replaced.map((pair) => pair[side]));
      for (const statement of FOLLOW_REPLACED) await sql.query(statement, columns);
      const done = listed.map(({ id }) => id);
      await sql.query("delete from identity.link_to_respell where link_id = any ($1)", [done]);
    },
  });
  return [...collisions.values()];
}

export async function respellLinks(acting: Acting): Promise<Collision[]> {
  const { database, settings } = acting.hub;
  const rows = await database.sql.query<Stored>(
    `select link.link_id as id, principal_id as "recordId", provider, case when ended_at is null then external_id end as "externalId",
       (select realm_key from identity.belonging own where (own.principal_id, item_id) = (link.principal_id, link.link_id)
        order by until desc, since limit 1) as "realmKey"
     from identity.link_to_respell listed, ${rowsOf(EVERYTHING, "identity_external_link", "link", "link.link_id = listed.link_id")}`,
  );
  const listed = rows.map(({ provider, externalId, ...link }): Listed => {
    const normal = externalId === null ? null : normalHandle(provider, externalId, settings.phoneRegion);
    return { ...link, normal: normal?.externalId === externalId ? null : normal };
  });
  const collisions: Collision[] = [];
  for (const realmKey of new Set(listed.map((link) => link.realmKey))) {
    collisions.push(
      ...(await respellInRealm(
        acting,
        realmKey,
        listed.filter((link) => link.realmKey === realmKey),
      )),
    );
  }
  return collisions;
}
