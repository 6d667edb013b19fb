import type { RecordChange } from "../feature.js";
import type { Names, Zone } from "../model.js";
import type { BindingState, LinkState, Mark, NewOrigin, PersonState, RecordState, Target, UsedKey } from "./state.js";

/** A link or a record, by `itemId`, and a realm. `zone` is that of its person. */
export interface Belonging {
  readonly recordId: string;
  readonly itemId: string;
  readonly realmKey: string;
  readonly zone: Zone;
}

/** What a draft has decided to write. New rows are kept with their person, whose final zone is theirs. */
export class Changes {
  readonly joins = new Map<LinkState, PersonState>();
  readonly newRecords: { readonly record: RecordState; readonly origin: NewOrigin }[] = [];
  /** Each changed record, with what it was when it was loaded. */
  readonly records = new Map<RecordState, RecordState>();
  readonly endedLinks: LinkState[] = [];
  readonly bindings = new Set<BindingState>();
  readonly newLinks = new Map<LinkState, PersonState>();
  readonly newBindings = new Map<BindingState, PersonState>();
  /** Names that a realm keeps of someone who lives elsewhere. */
  readonly realmNames: (Omit<Belonging, "itemId"> & Names)[] = [];
  /** Former names that a writer tells of. `inFull` has the given name too, where it gave only a family name. */
  readonly formerNames: (Target & Readonly<Record<"name" | "inFull", string>>)[] = [];
  /** Renamed records whose old name was a mistake, and is no former name. */
  readonly corrected = new Set<string>();
  /** Vouches for links, and records registered through a realm. */
  readonly belongings: Belonging[] = [];
  readonly withdrawals: Belonging[] = [];
  readonly marks: Mark[] = [];
  readonly unmarks: Mark[] = [];
  readonly keys: UsedKey[] = [];
  /** `reason` stands in for the command's own, which may name the person. */
  readonly erasures: { readonly id: string; readonly reason: string | null }[] = [];
  /** Records about which the command saves rows of its own. Naming one here has its person locked. */
  readonly annotated: string[] = [];
  /** What the command has decided, that a record's own columns do not show. It is for the features that follow the write. */
  readonly byHand: { readonly recordId: string; readonly fact: string; readonly of?: string }[] = [];

  get count(): number {
    return Object.values(this).reduce((sum, kind) => sum + (kind.size ?? kind.length), 0);
  }

  /** The merges, unmerges and erasures among the changes, each with its record's id. */
  ofRecords(): [RecordChange, string][] {
    const changes = this.erasures.map(({ id }): [RecordChange, string] => ["erase", id]);
    for (const [{ id, mergedIntoId }, before] of this.records) {
      if (mergedIntoId !== before.mergedIntoId) changes.push([mergedIntoId === null ? "unmerge" : "merge", id]);
    }
    return changes;
  }
}
