// Loads all that settling rests on, for everyone whom a command has loaded.
import type { Draft } from "../../core/write/draft.js";
import type { LoadMore } from "../../core/write/engine.js";
import type { PersonState } from "../../core/write/state.js";
import type { Sql } from "../../db/sql.js";
import type { Day } from "../../kernel/day.js";
import { handlesIn } from "./give.js";
import type { SourceFacts, Standing } from "./model.js";
import type { KnownUnit, PostContext } from "./posts.js";
import * as store from "./store.js";

export interface Options extends Partial<Pick<PostContext, "day" | "since">> {
  /** In place of today, to rehearse a later list. */
  readonly today?: Day;
  /** The source that is being written, whose addresses that others held are tried again. */
  readonly source?: { readonly name: string; readonly job: string; readonly returnLeavers: boolean } | undefined;
  /** Units that may not be stored yet. */
  readonly units?: ReadonlyMap<string, KnownUnit> | undefined;
  /** Stored units that no statement names yet. */
  readonly unitIds?: readonly string[];
}

export interface LoadedInputs {
  /** By the id of each record. */
  readonly stored: Map<string, store.Stored>;
  readonly sources: SourceFacts;
  readonly units: ReadonlyMap<string, KnownUnit>;
  /** By canonical id, where someone who may go back out last was in the external zone. */
  readonly homes: ReadonlyMap<string, Standing | undefined>;
}

/** It also loads whoever holds an address that one of them may be given. */
export async function loadInputs(
  sql: Sql,
  draft: Draft,
  loadMore: LoadMore,
  options: Options & { readonly today: Day },
): Promise<LoadedInputs> {
  const stored = new Map<string, store.Stored>();
  async function loadRows(): Promise<PersonState[]> {
    const persons = [...new Set(draft.loaded.persons.values())].filter(({ canonical }) => !stored.has(canonical.id));
    for (const entry of await store.loadStored(
      sql,
      persons.map(({ records }) => records.map(({ id }) => id)),
    ))
      stored.set(...entry);
    return persons;
  }
  const persons = await loadRows();
  const all = [...new Set(stored.values())];
  const lists = all.flatMap(({ statements }) =>
    statements.flatMap((one) => [one, ...one.later].map(({ says }) => ({ says, of: one }))),
  );
  const wanted = lists.map(({ says, of }) => {
    const ungiven = Object.entries(says).filter(([fact, value]) => of.gave[fact]?.value !== value);
    return handlesIn(of.source, Object.fromEntries(ungiven));
  });
  await loadMore({
    links: wanted.flatMap(({ links }) => links),
    accounts: wanted.flatMap(({ accounts }) => accounts),
  });
  await loadRows();

  const sources = new Map(await store.loadSources(sql));
  const { source } = options;
  if (source) sources.set(source.name, { job: source.job, age: sources.get(source.name)?.age ?? sources.size });
  const posts = [...lists.flatMap(({ says }) => says.posts ?? []), ...all.flatMap(({ posts }) => posts)];
  const unitIds = [...posts.map(({ unitId }) => unitId), ...(options.unitIds ?? [])];
  const units = new Map([...(await store.loadUnits(sql, unitIds, options.today)), ...(options.units ?? [])]);
  const mayReturn = persons.filter(
    ({ canonical }) =>
      source?.returnLeavers || stored.get(canonical.id)?.statements.some(({ says }) => says.place?.returns),
  );
  const homes = await store.loadHomes(sql, mayReturn, draft.registry);
  return {
    stored,
    sources,
    units,
    homes: new Map(mayReturn.map(({ canonical }, place) => [canonical.id, homes[place]])),
  };
}
