// Who is in which group. A member holds a post in the group's unit for as long as their user is active.
import type { Sql } from "../../db/sql.js";
import { addDays, type Day } from "../../kernel/day.js";
import { lastDayOf, POST_COLUMNS, PostBook, type PostState } from "../organisation/index.js";

export interface Member {
  readonly groupId: string;
  readonly userId: string;
  readonly realmKey: string;
  readonly recordId: string;
  readonly post?: PostState | null;
}

const GIVEN = `json_to_recordset($1) given ("groupId" uuid, "userId" uuid, "recordId" uuid, "postId" uuid)`;

/** `which` is a condition on the row `m`. */
export function loadMembers(sql: Sql, which: string, values: readonly unknown[]): Promise<Member[]> {
  return sql.query(
    `select group_id as "groupId", user_id as "userId", m.principal_id as "recordId",
       (select realm_key from identity.org_unit where unit_id = group_id) as "realmKey",
       (select to_json(held) from (select ${POST_COLUMNS} from identity.org_post post where post.post_id = m.post_id) held) as post
     from identity.scim_member m where ${which}`,
    values,
  );
}

/** Changed in memory, and saved together. The caller holds the organisation's lock. */
export class Memberships {
  private readonly book = new PostBook();
  private readonly kept: object[] = [];
  private readonly removed: Pick<Member, "groupId" | "userId">[] = [];

  constructor(private readonly today: Day) {}

  /** Adds a member, or starts their place afresh because their user has changed. */
  set({ groupId, userId, realmKey, recordId, post }: Member, active: boolean): void {
    if (post) this.end(post);
    const fresh = {
      recordId,
      unitId: groupId,
      realmKey,
      title: null,
      primary: false,
      head: false,
      from: this.today,
      to: null,
    };
    this.kept.push({ groupId, userId, recordId, postId: active ? this.book.add(fresh, []).id : null });
  }

  remove({ groupId, userId, post }: Member): void {
    if (post) this.end(post);
    this.removed.push({ groupId, userId });
  }

  /** Both ends of a period count, so a post that must stop now ends yesterday. */
  end(post: PostState): void {
    if (lastDayOf(post) >= this.today) this.book.update(post, { to: addDays(this.today, -1) });
  }

  async save(sql: Sql): Promise<void> {
    await this.book.save(sql, this.today);
    if (this.kept.length > 0) {
      await sql.query(
        `insert into identity.scim_member select * from ${GIVEN}
         on conflict (group_id, user_id) do update set principal_id = excluded.principal_id, post_id = excluded.post_id`,
        [JSON.stringify(this.kept)],
      );
    }
    if (this.removed.length > 0) {
      // They are one group's or one user's, so the two lists name exactly these pairs.
      const distinct = (field: "groupId" | "userId"): string[] => [...new Set(this.removed.map((one) => one[field]))];
      await sql.query("delete from identity.scim_member where group_id = any ($1) and user_id = any ($2)", [
        distinct("groupId"),
        distinct("userId"),
      ]);
    }
  }
}
