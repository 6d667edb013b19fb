// Brings a person's posts in line with their timeline. Each source gives its own, and any other post ends when its holder leaves.
import { addDays, type Day } from "../../kernel/day.js";
import { isCancelled, lastDayOf, type PostBook, type PostState } from "../organisation/index.js";
import type { Row } from "./jobs.js";
import { postsField, type Settled } from "./settle.js";

export interface KnownUnit {
  readonly realmKey: string;
  readonly name: string;
  readonly from: Day | null;
  readonly to: Day | null;
}

export interface PostContext {
  readonly book: PostBook;
  readonly units: ReadonlyMap<string, KnownUnit>;
  /** The day on which a change of posts takes effect. A list may be dated earlier than today. */
  readonly day: Day;
  /** The first day of someone's first posts. Null on a source's first list, where they began before the hub knew. */
  readonly since: Day | null;
  /** It gets the posts that are added. */
  readonly added: PostState[];
}

interface Wanted {
  readonly row: Row;
  readonly unitId: string;
  readonly realmKey: string;
  readonly title: string | null;
  readonly head: boolean | undefined;
  readonly primary: boolean;
  /** Null for a post that holds today. */
  readonly from: Day | null;
  to: Day | null;
}

const isOf = ({ statement }: Row, post: PostState): boolean =>
  post.source === statement.source && post.recordId === statement.recordId;
const isDecided = (step: Settled, row: Row): boolean => step.facts.get(postsField(row))?.decision !== undefined;

/** A leaving that is overruled after its day does not bring the posts back. One that is called off keeps them. */
function hasPosts(step: Settled, row: Row, held: readonly PostState[]): boolean {
  const { is, overOn, says, lastDay = "" } = row;
  const hasMovedOut = step.facts.get("realm")?.decision && says.place?.realmKey !== step.realmKey;
  const hasLostThem =
    is === "kept" && !held.some((post) => isOf(row, post) && !post.ended && lastDayOf(post) >= lastDay);
  return !overOn && is !== "waiting" && !hasMovedOut && !hasLostThem && !isDecided(step, row);
}

function wantedPosts(
  steps: readonly Settled[],
  held: readonly PostState[],
  byHand: readonly PostState[],
  { units }: PostContext,
): Wanted[] {
  const all: Wanted[] = [];
  let open = new Map<string, Wanted>();
  for (const [place, step] of steps.entries()) {
    const next = new Map<string, Wanted>();
    const primaries = new Set(
      byHand.flatMap((post) => (post.primary && lastDayOf(post) >= step.day ? post.recordId + post.realmKey : [])),
    );
    for (const row of step.rows) {
      for (const { unitId, title, head } of row.says.posts && hasPosts(step, row, held) ? row.says.posts : []) {
        const unit = units.get(unitId);
        if (!unit || (unit.to ?? step.day) < step.day) continue;
        const { realmKey } = unit;
        const primary = !primaries.has(row.statement.recordId + realmKey);
        primaries.add(row.statement.recordId + realmKey);
        const key = JSON.stringify([row.statement.linkId, unitId, title, head, primary]);
        const post = open.get(key) ?? {
          row,
          unitId,
          realmKey,
          title,
          head,
          primary,
          from: place > 0 ? step.day : null,
          to: unit.to,
        };
        if (!open.has(key) && !next.has(key)) all.push(post);
        next.set(key, post);
      }
    }
    for (const [key, post] of open)
      if (!next.has(key) && (post.to ?? step.day) >= step.day) post.to = addDays(step.day, -1);
    open = next;
  }
  return all;
}

/** The last day of a post that no statement gives: that of its holder's last job in its realm, or of their living there. */
function leavingDay(post: PostState, steps: readonly Settled[], lived: string): Day | null {
  for (const [place, step] of steps.entries()) {
    const before = steps[place - 1]?.realmKey ?? lived;
    if (before === post.realmKey && step.realmKey !== before) return addDays(step.day, -1);
    const own = step.rows.filter((row) => isOf(row, post));
    const isGone = step.work.status === "inactive" && step.realmKey === post.realmKey;
    const there =
      own.length > 0 ? own : step.rows.filter(({ says }) => isGone || says.place?.realmKey === post.realmKey);
    const lastDay = there
      .flatMap(({ overOn }) => overOn ?? [])
      .sort()
      .at(-1);
    const stays = there.some((row) => !row.overOn && (own.length > 0 || step.work.live.includes(row)));
    if (lastDay && !stays) return lastDay;
  }
  return null;
}

/** `before` is how the person stood before this change. Gives the posts that no statement gave, and that it has ended. */
export function settlePosts(
  steps: readonly [Settled, ...Settled[]],
  held: readonly PostState[],
  before: Pick<Settled, "realmKey" | "status">,
  context: PostContext,
): PostState[] {
  const [{ book, units, day }, [now]] = [context, steps];
  const current = held.filter((post) => !post.ended && !isCancelled(post) && lastDayOf(post) >= now.day);
  const byHand = current.filter(
    (post) => !post.source || now.rows.some((row) => isOf(row, post) && isDecided(now, row)),
  );
  const lost: PostState[] = [];
  for (const post of byHand) {
    const lastDay = leavingDay(post, steps, before.realmKey);
    const hasJustLeft = before.realmKey !== now.realmKey || before.status !== now.status;
    // A post that was given after the leaving was meant.
    const leavesOn =
      lastDay !== null && lastDay < now.day && (post.from ?? "") > lastDay && !hasJustLeft ? null : lastDay;
    if (leavesOn !== null && leavesOn < now.day) lost.push({ ...post });
    book.update(post, { leavesOn });
  }

  const own = current.filter((post) => !byHand.includes(post));
  const missing = wantedPosts(steps, held, byHand, context).filter((wanted) => {
    const start = wanted.from ?? [now.day, units.get(wanted.unitId)?.from ?? ""].sort()[1];
    const at = own.findIndex(
      (post) =>
        isOf(wanted.row, post) &&
        post.unitId === wanted.unitId &&
        post.title === wanted.title &&
        post.primary === wanted.primary &&
        post.head === (wanted.head ?? post.head) &&
        (start === now.day ? (post.from ?? "") <= start : post.from === start),
    );
    if (at >= 0) book.update(own.splice(at, 1)[0] as PostState, { to: wanted.to, leavesOn: null });
    return at < 0;
  });
  for (const post of own) {
    const lastDay = now.rows.find((row) => isOf(row, post))?.overOn;
    book.update(post, { to: lastDay && lastDay < day ? lastDay : addDays(day, -1) });
  }

  for (const { row, from: later, ...wanted } of missing) {
    const { recordId, source } = row.statement;
    const earlier = held.filter((post) => isOf(row, post) && post.started);
    const joined = row.says.stay?.joined;
    const isFirstOfStay = joined && joined <= now.day && earlier.every((post) => lastDayOf(post) < joined);
    const stated = row.says.posts?.find(({ unitId }) => unitId === wanted.unitId)?.from;
    const start =
      later ??
      (earlier.some((post) => post.unitId === wanted.unitId) ? undefined : stated) ??
      (isFirstOfStay ? joined : earlier.length > 0 ? day : context.since);
    const others = held.filter((post) => post.recordId === recordId && post.realmKey === wanted.realmKey);
    // It reaches back neither before its unit, nor into the days of an earlier primary post.
    const taken = others.filter(
      (post) => wanted.primary && post.primary && !isCancelled(post) && lastDayOf(post) < now.day,
    );
    const earliest = [start, units.get(wanted.unitId)?.from, ...taken.map((post) => addDays(lastDayOf(post), 1))];
    const from = earliest.filter(Boolean).sort().at(-1) ?? null;
    // A head who was marked by hand stays head for as long as they stay in the unit.
    const head = wanted.head ?? current.some((post) => isOf(row, post) && post.unitId === wanted.unitId && post.head);
    context.added.push(book.add({ ...wanted, recordId, source, head, from }, others));
  }
  return lost;
}
