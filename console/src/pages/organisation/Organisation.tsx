// The tree of units on a day. A branch is read when it is opened.
import { type ReactElement, useState } from "react";
import { graphql } from "../../generated";
import type { BranchFragment } from "../../generated/graphql";
import { useParam } from "../../lib/address";
import { useData } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { dayOrNull, today } from "../../lib/time";
import { Field } from "../../ui/Field";
import { Loaded } from "../../ui/Loaded";
import { Card, Empty, Page } from "../../ui/parts";
import { Coming } from "./Coming";
import { AddUnit, UNIT, Unit } from "./Unit";

const MOST_SHOWN = 200;

graphql(`fragment Branch on OrgUnit { id realmKey name(on: $on) children(on: $on) { id } }`);
const TOP = graphql(`query Top($on: CalendarDate, $text: String, $topOnly: Boolean!, $first: Int) {
  orgUnits(on: $on, text: $text, topOnly: $topOnly, first: $first) { ...Branch }
}`);
const BELOW = graphql(
  `query Below($id: ID!, $on: CalendarDate) { orgUnitsByIds(ids: [$id]) { children(on: $on) { ...Branch } } }`,
);

interface Props {
  readonly unit: BranchFragment;
  readonly on: string;
  /** The chosen unit and those above it, which start open. */
  readonly line: readonly string[];
}

function Branch({ unit, on, line }: Props): ReactElement {
  const [chosen, choose] = useParam("unit", true);
  const [toggled, setOpen] = useState<boolean | null>(null);
  const isOpen = unit.children.length > 0 && (toggled ?? line.includes(unit.id));
  const below = useData(BELOW, { id: unit.id, on }, { enabled: isOpen, keep: true });
  return (
    <li>
      {unit.children.length > 0 && (
        <button
          type="button"
          className="toggle"
          aria-expanded={isOpen}
          aria-label={t(`Units in ${unit.name}`, `${unit.name} の下位組織`)}
          onClick={() => setOpen(!isOpen)}
        />
      )}
      <button type="button" className="unit" aria-current={chosen === unit.id} onClick={() => choose(unit.id)}>
        {unit.name}
      </button>
      {isOpen && (
        <Loaded from={below}>
          {({ orgUnitsByIds }) => (
            <ul>
              {orgUnitsByIds?.[0]?.children.map((child) => (
                <Branch key={child.id} unit={child} on={on} line={line} />
              ))}
            </ul>
          )}
        </Loaded>
      )}
    </li>
  );
}

export function Organisation(): ReactElement {
  const { realmName } = useSession();
  const [[typedDay, setDay], [text, setText], [id]] = [useParam("on"), useParam("q"), useParam("unit")];
  const on = dayOrNull(typedDay) ?? today();
  const top = useData(TOP, { on, text, topOnly: text === "", first: MOST_SHOWN }, { keep: true });
  const chosen = useData(UNIT, { id, on }, { enabled: id !== "", keep: true });
  const unit = chosen.data?.orgUnitsByIds?.[0];
  const units = top.data?.orgUnits ?? [];
  const line = [...(unit?.ancestors ?? []), ...(unit ? [unit] : []), ...(units.length < 4 ? units : [])].map(
    (one) => one.id,
  );
  return (
    <Page
      title={t("Organisation", "組織")}
      actions={
        <>
          <Field name="on" kind="date" label={t("As of", "基準日")} value={typedDay || on} set={setDay} />
          <AddUnit on={on} />
        </>
      }
    >
      <div className="columns list-first">
        <Card title={t("Units", "組織図")}>
          <Field name="q" kind="search" label={t("Find a unit", "組織を検索")} value={text} set={setText} />
          <Loaded from={top}>
            {() => (
              <>
                {units.length === 0 && (
                  <Empty>
                    {t(
                      "No unit. Add one, or import a staff list that has a department column.",
                      "組織がありません。追加するか、組織の列がある名簿を取り込んでください。",
                    )}
                  </Empty>
                )}
                {[...new Set(units.map(({ realmKey }) => realmKey))].map((key) => (
                  <div key={key} className="org-tree">
                    <h3>{realmName(key)}</h3>
                    <ul>
                      {units
                        .filter(({ realmKey }) => realmKey === key)
                        .map((one) => (
                          <Branch key={one.id} unit={one} on={on} line={line} />
                        ))}
                    </ul>
                  </div>
                ))}
                {units.length === MOST_SHOWN && (
                  <Empty>
                    {t("There are more. Search for them by name.", "他にもあります。名前で検索してください。")}
                  </Empty>
                )}
              </>
            )}
          </Loaded>
        </Card>
        {id === "" ? (
          <div>
            {units.length > 0 && (
              <Empty>{t("Choose a unit to see its members.", "組織を選ぶとメンバーが表示されます。")}</Empty>
            )}
            <Coming />
          </div>
        ) : (
          <div>
            <Loaded from={chosen}>{() => unit && <Unit unit={unit} on={on} />}</Loaded>
          </div>
        )}
      </div>
    </Page>
  );
}
