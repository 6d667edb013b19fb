// A review takes the live accounts as they are, and asks each holder's manager whether they should stay.
import { createHash, randomUUID } from "node:crypto";
import { operation } from "../../core/access/gate.js";
import { changeAs } from "../../core/access/writer.js";
import type { Acting } from "../../core/hub.js";
import type { Instant } from "../../core/model.js";
import { Reader } from "../../core/read/reader.js";
import { nameOf, personOf } from "../../core/read/sql.js";
import { createStores } from "../../core/read/store.js";
import { EVERYTHING } from "../../core/read/visibility.js";
import { getRealm, loadRegistry } from "../../core/registry/registry.js";
import { BULK_SETTINGS, batchesOf, inSnapshot } from "../../db/snapshot.js";
import { instant, type Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { getNamespace } from "../../kernel/identifier.js";
import { limits } from "../../kernel/limits.js";
import { BYTE_ORDER_MARK, csvLines } from "../../kernel/spreadsheet.js";
import { requiredText } from "../../kernel/text.js";
import { managerIdOf } from "../organisation/index.js";
import { isLogin } from "./due.js";
import { actorOf, CAUSE, unitOn } from "./why.js";

export interface Review {
  readonly id: string;
  readonly name: string;
  readonly realmKey: string | null;
  readonly service: string | null;
  readonly closedAt: Date | null;
  readonly reportDigest: string | null;
}

export interface ReviewStatus
  extends Omit<Review, "closedAt">,
    Readonly<Record<"items" | "kept" | "revoked" | "undecided", number>> {
  readonly startedAt: Instant;
  readonly closedAt: Instant | null;
  /** Who has yet to decide, with the most items first. Null stands for the admins. */
  readonly waitingFor: readonly {
    readonly personId: string | null;
    readonly name: string | null;
    readonly items: number;
  }[];
}

/** SQL for the person who has the row `item` now. Null for the admins, also where the reviewer has left, or has been merged with the holder. */
export const REVIEWER = `(select canonical.principal_id from ${personOf(EVERYTHING, "item.reviewer_id")} where canonical.status = 'active'
  and canonical.principal_id <> (select canonical_id from identity.principal where principal_id = item.principal_id))`;

const STATUS = `select review_id as id, name, realm_key as "realmKey", service, ${instant("started_at")} as "startedAt", ${instant("closed_at")} as "closedAt",
    report_digest as "reportDigest", counted.*, array_to_json(array(
      select json_build_object('personId', id, 'items', items,
        'name', (select ${nameOf("canonical", "display_name", EVERYTHING)} from identity.identity_hub canonical where principal_id = id))
      from (select ${REVIEWER} as id, count(*) as items from identity.access_review_item item
            where review_id = review.review_id and keep is null and closed_at is null group by 1) waiting order by items desc, id limit 500)) as "waitingFor"
  from identity.access_review review, lateral (
    select count(*)::int as items, count(*) filter (where keep)::int as kept, count(*) filter (where not keep)::int as revoked,
      count(*) filter (where keep is null)::int as undecided from identity.access_review_item where review_id = review.review_id) counted
  where $1::text is null or name = $1 order by started_at desc`;

const noSuchReview = (): Refusal => new Refusal("NOT_FOUND", "There is no review of that name.", ["name"]);

async function getStatus(sql: Sql, name: string): Promise<ReviewStatus> {
  return (await sql.query<ReviewStatus>(STATUS, [name.trim()]))[0] ?? Promise.reject(noSuchReview());
}

/** Newest first. */
export const listReviews = operation(
  "auditor",
  async ({ hub: { database } }: Acting, { name }: { readonly name?: string | null }) =>
    name == null ? database.sql.query<ReviewStatus>(STATUS, [null]) : [await getStatus(database.sql, name)],
);

const TAKE = `insert into identity.access_review_item (review_id, principal_id, person_name, unit, service, service_uid, why, granted_by)
  select $1, b.principal_id, ${nameOf("canonical", "display_name", EVERYTHING)}, ${unitOn("$4::date")}, b.service, b.service_uid, cause.*
  from identity.service_binding b, ${personOf(EVERYTHING, "b.principal_id")}, ${CAUSE}
  where b.status <> 'revoked' and not ${isLogin("b.service")} and not (identity.signs_in(b.service) and b.status = 'suspended')
    and canonical.current_realm_key = coalesce($2, canonical.current_realm_key) and b.service = coalesce($3, b.service)
  returning principal_id as id, (select canonical_id from identity.principal record where record.principal_id = access_review_item.principal_id) as "canonicalId"`;

interface StartInput extends Partial<Pick<Review, "realmKey" | "service">> {
  readonly name: string;
}

export const startReview = operation("operator", async (acting: Acting, input: StartInput): Promise<ReviewStatus> => {
  const { hub, caller } = acting;
  const [id, name] = [randomUUID(), requiredText(input.name, limits.nameLength, ["name"]).trim()];
  const realmKey =
    input.realmKey == null
      ? null
      : getRealm(await loadRegistry(hub.database.sql, caller), input.realmKey, ["realmKey"]).key;
  const service = input.service == null ? null : getNamespace(input.service, ["service"]);
  await changeAs(acting, async ({ em, sql }) => {
    await sql.query(`${BULK_SETTINGS}; select pg_advisory_xact_lock(hashtext('identity.access_review'))`);
    if ((await em.count<Review>("AccessReview", { name })) > 0)
      throw new Refusal("INVALID_INPUT", "A review has that name already.", ["name"]);
    await em.insert<Review>("AccessReview", { id, name, realmKey, service });
    const taken = await sql.query<Record<"id" | "canonicalId", string>>(TAKE, [
      id,
      realmKey,
      service,
      hub.clock.today(),
    ]);
    if (taken.length === 0)
      throw new Refusal(
        "NOT_FOUND",
        "There is no account to review. Record them first, as with `services reconcile --adopt`.",
      );
    const holders = [...new Map(taken.map((one) => [one.id, one.canonicalId]))];
    for (let start = 0; start < holders.length; start += 5_000) {
      const [reader, some] = [
        new Reader({ ...hub, stores: createStores(sql), replicaStores: createStores(sql) }, caller),
        holders.slice(start, start + 5_000),
      ];
      const managers = await Promise.all(some.map(([, canonicalId]) => managerIdOf(reader, canonicalId, {})));
      await sql.query(
        `update identity.access_review_item set reviewer_id = given.manager from unnest($2::uuid[], $3::uuid[]) given (id, manager)
         where review_id = $1 and principal_id = given.id and principal_id = any ($2)`,
        [id, some.map(([recordId]) => recordId), managers],
      );
    }
  });
  return getStatus(hub.database.sql, name);
});

const COLUMNS = {
  person_id: "principal_id::text",
  name: "person_name",
  unit: "unit",
  service: "service",
  account: "service_uid",
  why: "why",
  granted_by: "granted_by",
  decision: "case when keep then 'keep' when not keep then 'revoke' else 'undecided' end",
  reason: "reason",
  decided_by: actorOf("decided_by"),
  decided_by_name: "decider_name",
  decided_at: instant("decided_at"),
};

/** It holds only what the review has stored, so that a closed one's stays the same to the byte, until someone in it is erased. */
async function* reportOf(sql: Sql, { id }: ReviewStatus): AsyncGenerator<string> {
  yield BYTE_ORDER_MARK + csvLines([Object.keys(COLUMNS)]);
  const rows = `select array[${Object.values(COLUMNS)}] as cells from identity.access_review_item item where review_id = '${id}'
    order by service collate "C", service_uid collate "C", item_id`;
  for await (const batch of batchesOf<{ cells: (string | null)[] }>(sql, rows))
    yield csvLines(batch.map(({ cells }) => cells));
}

export const reportReview = operation(
  "auditor",
  ({ hub }: Acting, name: string, take: (csv: AsyncIterable<string>) => Promise<void>) =>
    inSnapshot(hub.database, async (sql) => take(reportOf(sql, await getStatus(sql, name)))),
);

/** What is undecided stays so in the report. */
export const closeReview = operation("operator", async (acting: Acting, { name }: { readonly name: string }) => {
  const changed = await changeAs(acting, async ({ em, sql }) => {
    await sql.query("select from identity.access_review where name = $1 for update", [name.trim()]);
    const status = await getStatus(sql, name);
    if (status.closedAt) return false;
    const digest = createHash("sha256");
    for await (const text of reportOf(sql, status)) digest.update(text);
    await em.nativeUpdate<Review>(
      "AccessReview",
      { id: status.id },
      { closedAt: new Date(), reportDigest: digest.digest("hex") },
    );
    return true;
  });
  return { changed, review: await getStatus(acting.hub.database.sql, name) };
});
