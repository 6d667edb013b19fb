// Settles people in a draft: loads their inputs, makes the draft say what should be, and saves the rest of the difference.
import { randomUUID } from "node:crypto";
import { signInServices } from "../../core/feature.js";
import type { Acting } from "../../core/hub.js";
import type { SettableStatus } from "../../core/model.js";
import { getRealm } from "../../core/registry/registry.js";
import type { Draft } from "../../core/write/draft.js";
import type { LoadMore } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { lastDayOf, PostBook, type PostState } from "../organisation/index.js";
import { deleteChanges, insertChanges, type NewChange } from "../schedule/index.js";
import { type Coming, comingChanges, type ManagerFrom, managersFrom } from "./coming.js";
import { Giver } from "./give.js";
import type { Inputs } from "./jobs.js";
import { type LoadedInputs, loadInputs, type Options } from "./load.js";
import { type Decision, IMPORT, type Statement, saysOn } from "./model.js";
import { type KnownUnit, settlePosts } from "./posts.js";
import { type Attribute, daysToCome, type Held, type Settled, settle, timeline } from "./settle.js";
import * as store from "./store.js";

/** What settling did to one person, beside what the draft shows. */
export interface Outcome {
  readonly before: Held;
  readonly now: Settled;
  readonly posts: Readonly<Record<"ended" | "added", readonly PostState[]>>;
  /** The posts that no statement gave, and that have ended. */
  readonly lostPosts: readonly PostState[];
  readonly attributes: readonly { readonly key: string; readonly from: string | null; readonly to: string | null }[];
  readonly coming: {
    readonly dropped: readonly store.Listed[];
    readonly added: readonly (Coming & { readonly at: string })[];
  };
  /** If it has changed today: the earlier manager's record, and the new one as the source writes it. */
  readonly manager?: Readonly<Record<"from" | "to", string | null>> | undefined;
}

export function heldBy({ canonical: { status, realmKey, bondCode }, names }: PersonState): Held {
  return { status: status as SettableStatus, realmKey, bondCode, ...names };
}

export class Settler {
  readonly today: Day;
  readonly giver: Giver;
  readonly book = new PostBook();
  readonly units: ReadonlyMap<string, KnownUnit>;
  /** The people for whom it has something of its own to save. */
  readonly changed = new Set<PersonState>();
  readonly statements = new Map<string, store.ToSave>();
  private readonly decisions = { added: new Set<Decision>(), dropped: [] as Decision[] };
  private readonly attributes = new Map<string, Omit<Attribute, "value"> & { value: string | null }>();
  private readonly managers = new Map<PersonState, ManagerFrom[]>();
  private readonly listed = { added: [] as NewChange[], dropped: [] as store.Listed[] };

  private constructor(
    private readonly acting: Acting,
    readonly draft: Draft,
    private readonly loaded: LoadedInputs,
    private readonly options: Options & { readonly today: Day },
  ) {
    this.today = options.today;
    this.units = loaded.units;
    this.giver = new Giver(draft, signInServices(acting.hub.features), (person, linkId) =>
      this.rowsOf(person).statements.some(({ gave }) => Object.values(gave).some(({ id }) => id === linkId)),
    );
  }

  static async load(
    acting: Acting,
    sql: Sql,
    draft: Draft,
    loadMore: LoadMore,
    options: Options = {},
  ): Promise<Settler> {
    const today = options.today ?? acting.hub.clock.today();
    return new Settler(acting, draft, await loadInputs(sql, draft, loadMore, { ...options, today }), {
      ...options,
      today,
    });
  }

  rowsOf({ canonical }: PersonState): store.Stored {
    const rows = this.loaded.stored.get(canonical.id) ?? store.nothingStored();
    this.loaded.stored.set(canonical.id, rows);
    return rows;
  }

  /** Of one source's several rows, the newest comes first. */
  inputsOf(person: PersonState): Inputs {
    const { statements: all, decisions } = this.rowsOf(person);
    const live = person.links
      .flatMap(({ id, endedAt }) => (endedAt === null && all.find(({ linkId }) => linkId === id)) || [])
      .reverse();
    const { registry, directoryZone } = this.draft;
    return {
      statements: live,
      decisions,
      home: this.loaded.homes.get(person.canonical.id),
      sources: this.loaded.sources,
      registry,
      directoryZone,
    };
  }

  /** What should be today. It changes nothing. */
  preview(person: PersonState): Settled {
    return settle(this.inputsOf(person), heldBy(person), this.today);
  }

  /** Adds a statement, or replaces the one of its link. */
  state(person: PersonState, statement: Statement, how: Pick<store.ToSave, "undo" | "isRestated"> = {}): void {
    const rows = this.rowsOf(person);
    if (this.inputsOf(person).statements.length === 0) this.keepDeactivation(person);
    const own = { ...statement, gave: { ...statement.gave }, ...how };
    rows.statements = [...rows.statements.filter(({ linkId }) => linkId !== own.linkId), own];
    this.statements.set(own.linkId, own);
    this.changed.add(person);
  }

  /** A deactivation by hand from before the person had a statement becomes a decision, so that no source lifts it. */
  keepDeactivation(person: PersonState, mergedId?: string): void {
    if (person.version === null || person.canonical.status !== "inactive") return;
    const byHand = person.records.some(
      (one) => (one.statusBeforeMerge ?? one.status) === "inactive" && one.statusVia !== IMPORT,
    );
    if (byHand && !this.preview(person).facts.get("status")?.decision)
      this.decide(person, { field: "status", value: "inactive", against: [], mergedId });
  }

  decide(person: PersonState, decision: Omit<Decision, "id" | "recordId"> & Partial<Decision>): void {
    const made = { id: randomUUID(), recordId: person.canonical.id, ...decision };
    this.rowsOf(person).decisions.push(made);
    this.decisions.added.add(made);
    this.changed.add(person);
  }

  /** Gives the decisions that it has dropped. */
  dropDecisions(person: PersonState, test: (decision: Decision) => boolean): Decision[] {
    const rows = this.rowsOf(person);
    const dropped = rows.decisions.filter(test);
    rows.decisions = rows.decisions.filter((one) => !dropped.includes(one));
    for (const one of dropped) if (!this.decisions.added.delete(one)) this.decisions.dropped.push(one);
    if (dropped.length > 0) this.changed.add(person);
    return dropped;
  }

  /** `lived` has the realm that someone has just left by another change. */
  settle(persons: Iterable<PersonState>, lived?: ReadonlyMap<PersonState, string>): Map<PersonState, Outcome> {
    const { draft, giver, options } = this;
    const outcomes = new Map<PersonState, Outcome>();
    const gave = new Map<Statement, string>();
    for (const person of persons) {
      if (person.canonical.erased || outcomes.has(person)) continue;
      const inputs = this.inputsOf(person);
      for (const statement of inputs.statements)
        if (!this.statements.has(statement.linkId)) gave.set(statement, JSON.stringify(statement));
      const before = heldBy(person);
      const steps = timeline(inputs, before, this.today);
      const [now] = steps;
      draft.grant(person, { status: now.status, realmKey: now.realmKey, bondCode: now.bondCode });
      draft.rename(person, { displayName: now.displayName, nameReading: now.nameReading });
      this.dropDecisions(person, (one) => now.lapsed.includes(one));
      giver.takeBack(person, now);
      outcomes.set(person, {
        before,
        now,
        ...this.followPosts(person, steps, { ...before, realmKey: lived?.get(person) ?? before.realmKey }),
        ...this.followRest(person, steps),
      });
    }
    // Leavers go last, so that a login id in two rows goes to the one who is still here.
    for (const isLeaver of [false, true])
      for (const [person, { now }] of outcomes)
        if ((now.work.status === "inactive") === isLeaver)
          giver.give(person, now, ({ source }) => source === options.source?.name);

    for (const [person, { now }] of outcomes) {
      for (const { statement } of now.rows) {
        statement.says = saysOn(statement, this.today);
        statement.later = statement.later.filter(({ from }) => from > this.today);
        statement.dueOn = daysToCome(statement, this.today)[0] ?? null;
        if (!gave.has(statement) || gave.get(statement) === JSON.stringify(statement)) continue;
        this.statements.set(statement.linkId, statement);
        this.changed.add(person);
      }
    }
    // This locks them, so that nothing is saved for someone who has just been merged or erased.
    for (const { canonical, version } of this.changed) if (version !== null) draft.changes.annotated.push(canonical.id);
    return outcomes;
  }

  /** Call it after the draft is written, and after any new units. */
  async save(sql: Sql): Promise<void> {
    const { acting, managers, listed, today } = this;
    await store.saveStatements(acting, sql, [...this.statements.values()]);
    await store.saveDecisions(sql, [...this.decisions.added], this.decisions.dropped);
    await store.saveAttributes(sql, [...this.attributes.values()]);
    const managed = [...managers.keys()].flatMap(({ records, version }) =>
      version === null ? [] : records.map(({ id }) => id),
    );
    await store.saveManagers(sql, managed, [...managers.values()].flat(), today);
    await this.book.save(sql, today);
    await deleteChanges(sql, listed.dropped);
    await insertChanges(sql, acting.caller, listed.added);
  }

  private followPosts(
    person: PersonState,
    steps: [Settled, ...Settled[]],
    before: Held,
  ): Pick<Outcome, "posts" | "lostPosts"> {
    const { book, units, today, options } = this;
    const { posts: held } = this.rowsOf(person);
    const added: PostState[] = [];
    const context = {
      book,
      units,
      day: options.day ?? today,
      since: options.since === undefined ? today : options.since,
      added,
    };
    const lostPosts = settlePosts(steps, held, before, context);
    const updated = held.filter((post) => book.updated.has(post));
    held.push(...added);
    if (added.length + updated.length > 0) this.changed.add(person);
    return {
      posts: {
        ended: updated.filter((post) => lastDayOf(post) < today),
        added: added.filter(({ from }) => (from ?? today) <= today),
      },
      lostPosts,
    };
  }

  private followRest(
    person: PersonState,
    steps: [Settled, ...Settled[]],
  ): Pick<Outcome, "attributes" | "coming" | "manager"> {
    const { clock } = this.acting.hub;
    const rows = this.rowsOf(person);
    const keyOf = ({ recordId, realmKey, key }: Attribute): string => `${recordId} ${realmKey} ${key}`;
    const attributes: Outcome["attributes"][number][] = [];
    for (const [key, one] of new Map([...rows.attributes, ...steps[0].attributes].map((each) => [keyOf(each), each]))) {
      const [was, is] = [rows.attributes, steps[0].attributes].map((list) => list.find((each) => keyOf(each) === key));
      if (was?.value === is?.value && was?.rank === is?.rank) continue;
      this.attributes.set(key, { ...one, value: is?.value ?? null });
      this.changed.add(person);
      if (was?.value !== is?.value) attributes.push({ key: one.key, from: was?.value ?? null, to: is?.value ?? null });
    }
    rows.attributes = [...steps[0].attributes];

    const managers = managersFrom(steps, rows.managers);
    if (managers) this.managers.set(person, managers);
    else this.managers.delete(person);

    const coming = comingChanges(steps, this.units);
    const isSame = (listed: store.Listed, { day, words, recordId }: Coming): boolean =>
      listed.at === clock.startOf(day) && listed.words === words && listed.recordId === recordId;
    // One that failed stays in the list, until its source states something new.
    const isRestated = steps[0].rows.some(({ statement }) => this.statements.get(statement.linkId)?.isRestated);
    const dropped = rows.listed.filter((listed) =>
      listed.hasFailed ? isRestated : !coming.some((one) => isSame(listed, one)),
    );
    const added = coming
      .filter((one) => !rows.listed.some((listed) => isSame(listed, one)))
      .map((one) => ({ ...one, at: clock.startOf(one.day) }));
    this.listed.dropped.push(...dropped);
    for (const change of added) {
      const zones = [person.canonical.zone, getRealm(this.draft.registry, change.belongsTo).zone];
      // A day's change keeps its id when what it does changes.
      const id = dropped.find(({ at }) => at === change.at)?.id;
      this.listed.added.push({ ...change, id, zone: zones.includes("internal") ? "internal" : "external" });
    }
    if (managers || dropped.length + added.length > 0) this.changed.add(person);
    const from =
      [
        ...new Map(
          rows.managers.filter(({ day }) => day <= this.today).map((one) => [one.recordId, one.managerId]),
        ).values(),
      ].find(Boolean) ?? null;
    const to = steps[0].managedBy?.says.managerId ?? null;
    return {
      attributes,
      coming: { dropped, added },
      manager: from === to ? undefined : { from, to: steps[0].managedBy?.says.manager ?? null },
    };
  }
}
