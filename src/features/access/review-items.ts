// What a reviewer sees and decides. They need only to sign in.
import { denial, operation } from "../../core/access/gate.js";
import { actAs } from "../../core/access/writer.js";
import { personOfToken } from "../../core/read/own-person.js";
import type { Reader } from "../../core/read/reader.js";
import { writeIn } from "../../core/write/engine.js";
import type { Sql } from "../../db/sql.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { badCursor, checkPageSize, forwardPage, type PageRequest } from "../../kernel/paging.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText } from "../../kernel/text.js";
import { asHub } from "../statements/index.js";
import { excepting } from "./exceptions.js";
import { REVIEWER } from "./reviews.js";
import { refresh } from "./state.js";

export interface ReviewItem
  extends Readonly<Record<"personName" | "unit" | "account" | "why" | "reason", string | null>> {
  readonly id: string;
  readonly review: string;
  readonly service: string;
  readonly keep: boolean | null;
  readonly recordId: string;
  readonly isOpen: boolean;
}

/** `$1` is the caller's person, and `$2` says whether they are an admin. */
const OWN = `select item_id as id, review.name as review, person_name as "personName", unit, item.service, service_uid as account, why, keep, reason,
    principal_id as "recordId", closed_at is null as "isOpen"
  from identity.access_review_item item join identity.access_review review using (review_id)
  where ($2 or reviewer_id = any (array(select principal_id from identity.principal where canonical_id = $1)))
    and coalesce(${REVIEWER} = $1, $2 and ${REVIEWER} is null, false)
    and (select canonical_id from identity.principal where principal_id = item.principal_id) is distinct from $1`;

async function whoAsks(reader: Reader): Promise<[personId: string | null, isAdmin: boolean, name: string | null]> {
  const person = await personOfToken(reader);
  return [
    person?.canonicalId ?? reader.caller.personId ?? null,
    denial(reader.caller, "operator") === null,
    person?.displayName ?? null,
  ];
}

/** Those of the open reviews, unless one is named. An admin also has those of people with no manager. */
export const listReviewItems = operation(
  "signed-in",
  async (reader: Reader, request: PageRequest & { readonly review?: string | null }) => {
    if (request.after != null && !isUuid(request.after)) throw badCursor("after");
    const [personId, isAdmin] = await whoAsks(reader);
    const place = (of: string): string => `coalesce(${of}.person_name, ''), ${of}.item_id`;
    const items = await reader.hub.database.sql.query<ReviewItem>(
      `${OWN} and coalesce(review.name = $3, closed_at is null)
       and ($4::uuid is null or (${place("item")}) > (select ${place("last")} from identity.access_review_item last where item_id = $4))
     order by ${place("item")} limit $5`,
      [personId, isAdmin, request.review, request.after, checkPageSize(request.first, "first") + 1],
    );
    return forwardPage(items, request, ({ id }) => id);
  },
);

const DECIDE = `update identity.access_review_item set (keep, reason, decided_at, decided_by, decider_id, decider_name) =
  ($2, $3, clock_timestamp(), identity.writer('actor'), $4, $5) where item_id = $1`;

/** A grant that the denial replaced, at the same instant, stands again. */
const TAKE_BACK = `with ended as (
    update identity.access_exception set ended_at = clock_timestamp() where review_item_id = $1 and ended_at is null returning principal_id, service, at)
  update identity.access_exception x set ended_at = null from ended where (x.principal_id, x.service, x.ended_at) = (ended.principal_id, ended.service, ended.at)`;

/** "Revoke" is a denial, and "keep" takes back only the denial that the item itself made. */
export const decideReviewItem = operation(
  "signed-in",
  async (reader: Reader, input: { readonly id: string; readonly keep: boolean; readonly reason?: string | null }) => {
    const [{ id, keep }, reason] = [input, optionalText(input.reason, limits.reasonLength, ["reason"]) ?? null];
    const [personId, isAdmin, name] = await whoAsks(reader);
    async function getItem(sql: Sql): Promise<ReviewItem> {
      const [item] = await sql.query<ReviewItem>(`${OWN} and item_id = $3 for update of item`, [
        personId,
        isAdmin,
        isUuid(id) ? id : null,
      ]);
      return item ?? Promise.reject(new Refusal("NOT_FOUND", "You have no such item to review.", ["id"]));
    }
    return reader.hub.database.writes.transaction(async (transaction) => {
      const { sql } = transaction;
      const item = await getItem(sql);
      if (!item.isOpen) throw new Refusal("STATUS_CONFLICT", "The review is closed.", ["id"]);
      if (item.keep === keep && item.reason === reason) return { item, changed: false };
      await actAs(sql, reader);
      await sql.query(DECIDE, [id, keep, reason, personId, name]);
      if (keep) {
        await sql.query(TAKE_BACK, [id]);
        await refresh(sql, [item.recordId]);
      } else if (item.account !== null) {
        const denied = {
          personId: item.recordId,
          service: item.service,
          granted: false,
          reason: reason ?? `Revoked in the review ${item.review}`,
        };
        await writeIn(asHub(reader), transaction, excepting(asHub(reader), denied, id));
      }
      return { item: { ...item, keep, reason }, changed: true };
    }, []);
  },
);
