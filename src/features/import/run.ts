import type { Draft } from "../../core/write/draft.js";
import type { PersonState, Target } from "../../core/write/state.js";
import { describePosts, type Outcome, type Settler } from "../statements/index.js";
import type { Field } from "./headers.js";
import type { Problem } from "./problems.js";
import type { Change, Finding } from "./report.js";
import type { StaffRow } from "./staff-list.js";
import type { Survey } from "./survey.js";

/** A row's person, and the link (source, id) by which the row is theirs. */
export interface Match extends Target {
  readonly linkId: string;
}

type Values = Readonly<Record<string, string | null | readonly string[]>>;
type Difference = Pick<Change, "field" | "from" | "to">;

function valuesOf({ canonical, names, links, bindings }: PersonState, source: string): Values {
  const linked = (provider: string): string[] =>
    links.flatMap((link) =>
      link.provider === provider && link.endedAt === null
        ? `${link.externalId}${link.verified ? "" : " (unverified)"}`
        : [],
    );
  const others = links.flatMap(({ provider, verified }) =>
    verified || [source, "email", "phone"].includes(provider) ? [] : provider,
  );
  return {
    ...Object.fromEntries(others.map((provider) => [`evidence ${provider}`, linked(provider)])),
    id: linked(source),
    name: names.displayName,
    reading: names.nameReading,
    email: linked("email"),
    phone: linked("phone"),
    login: bindings.flatMap((one) => (one.service === source && one.status !== "revoked" ? one.serviceUid : [])),
    realm: canonical.realmKey,
    bond: canonical.bondCode,
    status: canonical.status,
  };
}

function differences(before: Values, after: Values): Difference[] {
  const lacking = (values: Values, others: Values, field: string): string | null =>
    [values[field] ?? []]
      .flat()
      .filter((value) => ![others[field]].flat().includes(value))
      .join(", ") || null;
  return Object.keys(after).flatMap((field) => {
    const [from, to] = [lacking(before, after, field), lacking(after, before, field)];
    return from === to ? [] : { field, from, to };
  });
}

/** Notes people before they change, and then says what differs. */
export class Watch {
  private readonly before = new Map<PersonState, { readonly row: number | null; readonly values: Values }>();

  constructor(
    private readonly settler: Settler,
    private readonly source: string,
    private readonly dayOf: (at: string) => string,
  ) {}

  /** Someone's changes count as their first row's. */
  add(person: PersonState, row: number | null): void {
    if (!this.before.has(person))
      this.before.set(person, { row, values: person.version === null ? {} : valuesOf(person, this.source) });
  }

  /** A new person has no id until the import is real. */
  changes(outcomes: ReadonlyMap<PersonState, Outcome>, withNewPeople: boolean): Change[] {
    return [...this.before].flatMap(([person, { row, values }]) => {
      if (person.version === null && !withNewPeople) return [];
      const all = [...differences(values, valuesOf(person, this.source)), ...this.beside(outcomes.get(person))];
      return all.map((change) => ({ row, personId: person.version === null ? null : person.canonical.id, ...change }));
    });
  }

  private beside(outcome: Outcome | undefined): Difference[] {
    if (!outcome) return [];
    const { posts, attributes, coming, manager } = outcome;
    const [from, to] = [describePosts(posts.ended, this.settler.units), describePosts(posts.added, this.settler.units)];
    const spell = (status: string | null, words: string, day: string): string => `${status ?? words} from ${day}`;
    return [
      ...(from === null && to === null ? [] : [{ field: "posts", from, to }]),
      ...(manager ? [{ field: "manager", ...manager }] : []),
      ...attributes.map(({ key, ...change }) => ({ field: `attribute ${key}`, ...change })),
      ...coming.dropped.flatMap(({ status, words, at }) =>
        this.dayOf(at) > this.settler.today
          ? { field: "scheduled", from: spell(status, words, this.dayOf(at)), to: null }
          : [],
      ),
      ...coming.added.map(({ status, words, day }) => ({
        field: "scheduled",
        from: null,
        to: spell(status, words, day),
      })),
    ];
  }
}

/** One attempt at an import: what its steps share, and what they have found so far. */
export class Run {
  readonly warnings: Finding[];
  /** Doubts that stop the import, once all of them are known. */
  readonly errors: Finding[] = [];
  readonly matches = new Map<StaffRow, Match>();
  /** The rows whose id was linked before this import. */
  readonly known = new Set<StaffRow>();
  /** The addresses that the file gives to more than one person. */
  readonly shared = new Set<string>();
  readonly draft: Draft;
  readonly source: string;

  constructor(
    readonly survey: Survey,
    readonly settler: Settler,
    readonly watch: Watch,
  ) {
    this.warnings = [...survey.list.warnings];
    this.draft = settler.draft;
    this.source = survey.source.name;
  }

  finding({ row }: StaffRow, field: Field, problem: Problem): Finding {
    return { row: row || null, column: (row && this.survey.list.headers[field]) || null, ...problem };
  }

  warn(row: StaffRow, field: Field, problem: Problem): void {
    this.warnings.push(this.finding(row, field, problem));
  }
}
