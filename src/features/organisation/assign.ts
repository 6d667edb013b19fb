import { operation } from "../../core/access/gate.js";
import type { Outcome, PersonInput } from "../../core/commands/outcome.js";
import type { Acting } from "../../core/hub.js";
import { personOf } from "../../core/read/sql.js";
import { visibleTo } from "../../core/read/visibility.js";
import type { Draft } from "../../core/write/draft.js";
import { type Command, write } from "../../core/write/engine.js";
import { noSuchPerson } from "../../core/write/refusals.js";
import type { Target } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { Refusal } from "../../kernel/errors.js";
import { limits } from "../../kernel/limits.js";
import { isUuid } from "../../kernel/person-id.js";
import { optionalText } from "../../kernel/text.js";
import { lockOrganisation } from "./chart.js";
import { isCancelled, lastDayOf, overlaps, POST_COLUMNS, PostBook, type PostState } from "./post-book.js";
import { inSight } from "./units.js";

export interface AssignOrgPostInput extends PersonInput {
  readonly unitId: string;
  readonly title?: string | null;
  readonly primary: boolean;
  readonly head: boolean;
  readonly from?: Day | null;
  readonly to?: Day | null;
}

export interface EndOrgPostInput extends Omit<PersonInput, "personId"> {
  readonly postId: string;
  readonly to: Day;
}

/** A unit or a post, if the caller may see its realm, and a post's holder too. */
async function getRow(
  sql: Sql,
  { caller }: Acting,
  kind: "unit" | "post",
  id: string,
): Promise<Record<string, string>> {
  const visible = visibleTo(caller);
  const holder = kind === "post" ? `, ${personOf(visible, "item.principal_id")}` : "";
  const [row] = await sql.query<Record<string, string>>(
    `select item.* from identity.org_${kind} item${holder} where ${kind}_id = $1 and ${inSight(visible, "item")}`,
    [isUuid(id) ? id : null],
  );
  if (row) return row;
  throw new Refusal("NOT_FOUND", `There is no such ${kind}.`, [`${kind}Id`]);
}

/** A command that changes the posts of one person. `change` gets those that the caller may see. */
function changingPosts(
  { hub }: Acting,
  { personId, reason, ifVersion }: PersonInput,
  change: (book: PostBook, posts: readonly PostState[], target: Target) => void,
): Command<Outcome & { readonly book: PostBook }, PostState[]> {
  const targetIn = (draft: Draft): Target => draft.get(personId, "personId");
  return {
    concerns: { ids: [personId] },
    reason,
    expected: { ifVersion },
    facts: (sql, draft) =>
      sql.query(
        `select ${POST_COLUMNS} from identity.org_post post where principal_id = any ($1) and realm_key = any ($2)`,
        [
          targetIn(draft).person.records.flatMap((record) => (record.visible ? record.id : [])),
          draft.registry.realms.map((realm) => realm.key),
        ],
      ),
    decide(draft, posts) {
      const [book, target] = [new PostBook(), targetIn(draft)];
      change(book, posts, target);
      const changed = book.added.size + book.updated.size > 0;
      // A source's post that is changed by hand stays so, and any post ends with its holder's job.
      const sources = [...book.updated].flatMap(({ source }) => (source ? source : []));
      for (const of of changed ? ["", ...sources] : [])
        draft.changes.byHand.push({ recordId: target.record.id, fact: "posts", of });
      return { personId: target.person.canonical.id, changed, book };
    },
    save: (sql, { book }) => book.save(sql, hub.clock.today()),
  };
}

export const assignOrgPost = operation("identity:write", (acting: Acting, input: AssignOrgPostInput) => {
  const { primary, head, to = null } = input;
  const title = optionalText(input.title, limits.nameLength, ["title"]);
  const from = input.from ?? acting.hub.clock.today();
  if (to !== null && to < from) throw new Refusal("INVALID_INPUT", "to is before from.", ["to"]);
  return write(acting, async (sql) => {
    await lockOrganisation(sql);
    const { unit_id: unitId = "", realm_key: realmKey = "" } = await getRow(sql, acting, "unit", input.unitId);
    return changingPosts(acting, input, (book, posts, { record }) => {
      const held = posts.filter((post) => !isCancelled(post) && lastDayOf(post) >= from);
      const same = held.find(
        (post) =>
          post.unitId === unitId &&
          post.title === title &&
          post.primary === primary &&
          post.head === head &&
          (post.from ?? "") <= from,
      );
      if (same) {
        // Asking again for a post that they hold on that day only sets its end, if one is given. Null takes it away.
        if (input.to !== undefined) book.update(same, { to });
        return book.makeWay(same, posts, from);
      }
      // Making someone head of their own unit marks their post, and adds none.
      const own =
        head &&
        to === null &&
        held.find(
          (post) =>
            post.unitId === unitId && !post.head && (post.from ?? "") <= from && [null, post.title].includes(title),
        );
      if (own) return book.update(own, { head, headFrom: from });
      if (held.length >= limits.rowsPerPerson)
        throw new Refusal("LIMIT_EXCEEDED", `A person is limited to ${limits.rowsPerPerson} posts.`);
      book.add({ recordId: record.id, unitId, realmKey, title, primary, head, from, to }, posts);
    });
  });
});

export const endOrgPost = operation("identity:write", (acting: Acting, { postId, to, ...rest }: EndOrgPostInput) =>
  write(acting, async (sql) => {
    await lockOrganisation(sql);
    const { principal_id: personId = "", post_id: id } = await getRow(sql, acting, "post", postId);
    return changingPosts(acting, { ...rest, personId }, (book, posts) => {
      const post = posts.find((one) => one.id === id);
      if (!post) throw noSuchPerson("postId");
      // Primary posts that a merge has brought together overlap already, and ending one leaves the others alone.
      const apart = posts.filter((other) => !overlaps(post, other));
      book.update(post, { to });
      book.makeWay(post, apart);
    });
  }),
);
