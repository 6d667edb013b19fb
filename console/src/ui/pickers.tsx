// Fields that choose one of too many to list: type a part of the name, then pick from the matches.
import { type ReactElement, useState } from "react";
import { graphql } from "../generated";
import { useSettled } from "../lib/address";
import { useData } from "../lib/api";
import { listOf, t } from "../lib/language";
import { type Option, useSession } from "../lib/session";
import { dayOrNull } from "../lib/time";
import { nameOf, postName, statusName } from "../lib/words";
import { type Control, chosenIn, toggled } from "./Field";
import { Loaded } from "./Loaded";
import { Empty } from "./parts";

const AT_ONCE = 10;
const MOST = 500;

const PEOPLE = graphql(`query PickPerson($text: String!, $first: Int!, $reads: Boolean!, $on: CalendarDate) {
  findPeople(text: $text, first: $first, includeInactive: true) {
    ...Named active posts(on: $on) { title unit { name(on: $on) } } ... @include(if: $reads) { emails realm { name } }
  }
}`);
graphql(`fragment Picked on OrgUnit { id code realmKey name(on: $on) parent(on: $on) { name(on: $on) } }`);
const UNITS =
  graphql(`query PickUnit($text: String!, $realmKey: String, $on: CalendarDate, $first: Int!, $chosen: [ID!]!) {
  orgUnits(text: $text, realmKey: $realmKey, on: $on, first: $first) { ...Picked }
  chosen: orgUnitsByIds(ids: $chosen) { ...Picked }
}`);

interface MatchesProps {
  readonly options: readonly Option[];
  readonly control: Control;
  readonly many?: boolean;
}

function Matches({ options, control: { id, value, set }, many }: MatchesProps): ReactElement {
  if (options.length === 0) return <Empty>{t("No match.", "該当なし。")}</Empty>;
  return (
    <fieldset className="field matches" aria-label={t("Matches", "候補")}>
      {options.map(([one, label]) => (
        <label key={one} className="check">
          <input
            type={many ? "checkbox" : "radio"}
            name={id}
            checked={many ? chosenIn(value).includes(one) : one === value}
            onChange={() => set(many ? toggled(value, one) : one)}
          />
          <bdi>{label}</bdi>
        </label>
      ))}
    </fieldset>
  );
}

interface Search {
  readonly text: string;
  readonly box: ReactElement;
  readonly first: number;
  /** For `Loaded`, given how many were found. */
  moreThan(found: number | undefined): (() => void) | null;
}

/** Typing drops a single choice, so that none is made that is out of sight. */
function useSearch({ set, value: _, ...control }: Control, many = false): Search {
  const [[text, setText], [first, setFirst]] = [useState(""), useState(AT_ONCE)];
  const onChange = ({ target }: { target: { value: string } }): void => {
    setText(target.value);
    setFirst(AT_ONCE);
    if (!many) set("");
  };
  return {
    text: useSettled(text).trim(),
    box: (
      <input {...control} type="search" value={text} placeholder={t("Type a name", "名前を入力")} onChange={onChange} />
    ),
    first,
    moreThan: (found) => (found === first && first < MOST ? () => setFirst(Math.min(2 * first, MOST)) : null),
  };
}

interface PersonProps {
  readonly control: Control;
  readonly except?: string;
  readonly on?: string;
}

export function PersonPicker({ control, except, on = "" }: PersonProps): ReactElement {
  const { text, box, first, moreThan } = useSearch(control);
  const reads = useSession().may("identity:read");
  const found = useData(PEOPLE, { text, first, reads, on: dayOrNull(on) }, { enabled: text !== "", keep: true });
  const people = found.data?.findPeople ?? [];
  const options = people
    .filter(({ id }) => id !== except)
    .map((one): Option => {
      const post = one.posts.slice(0, 1).map(postName);
      const parts = [
        nameOf(one),
        post[0] ?? one.realm?.name,
        one.emails?.[0] ?? one.id.slice(0, 8),
        !one.active && statusName("INACTIVE"),
      ];
      return [one.id, listOf(parts.flatMap((part) => part || []))];
    });
  return (
    <>
      {box}
      {text && (
        <Loaded from={{ ...found, more: moreThan(people.length) }}>
          {() => <Matches control={control} options={options} />}
        </Loaded>
      )}
    </>
  );
}

interface UnitProps {
  readonly control: Control;
  /** Which of a unit's keys becomes the value. */
  readonly by: "id" | "code";
  readonly realmKey?: string;
  /** The day of its form. */
  readonly on?: string;
  /** Several, by id, with commas between them. */
  readonly many?: boolean;
}

export function UnitPicker({ control, by, realmKey, on = "", many }: UnitProps): ReactElement {
  const { realmName } = useSession();
  const { text, box, first, moreThan } = useSearch(control, many);
  const found = useData(
    UNITS,
    { text, realmKey, first, on: dayOrNull(on), chosen: many ? chosenIn(control.value) : [] },
    { keep: true },
  );
  const units = [...(found.data?.orgUnits ?? []), ...(found.data?.chosen ?? [])].filter((unit) => unit !== null);
  const options = new Map(
    units.map((unit) => [unit[by], `${unit.parent?.name ?? realmName(unit.realmKey)} › ${unit.name}`]),
  );
  return (
    <>
      {box}
      <Loaded from={{ ...found, more: moreThan(found.data?.orgUnits?.length) }}>
        {() => <Matches control={control} options={[...options]} many={many} />}
      </Loaded>
    </>
  );
}
