// The dry run, a line for each row that changes something.
import { type ReactElement, type ReactNode, useMemo, useState } from "react";
import { t, wordsFor } from "../../lib/language";
import { useSession } from "../../lib/session";
import { nameOf } from "../../lib/words";
import { Field } from "../../ui/Field";
import { Badge } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { fieldName, showCount, valueName } from "./fields";
import { usePaged, usePersonLinks } from "./paging";
import type { Change } from "./upload";

const PER_PAGE = 25;
const TONES = { leaves: "warn", changed: "plain", new: "good" } as const;
const kindName = wordsFor({ new: ["New", "新規"], changed: ["Changed", "変更"], leaves: ["Leaves", "退職"] });

interface Line {
  readonly key: string;
  readonly row: number | null;
  readonly personId: string | null;
  readonly kind: keyof typeof TONES;
  readonly changes: readonly Change[];
}

function linesOf(all: readonly Change[]): Line[] {
  const byRow = new Map<string, Change[]>();
  for (const change of all) {
    const key = String(change.row ?? change.personId);
    byRow.get(key)?.push(change) ?? byRow.set(key, [change]);
  }
  return [...byRow].map(([key, changes]) => {
    const personId = changes.find((change) => change.personId)?.personId ?? null;
    const leaves = changes.some(({ field, to }) => field === "status" && to === "inactive");
    const kind = personId === null ? "new" : leaves ? "leaves" : "changed";
    return { key, row: changes[0]?.row ?? null, personId, kind, changes };
  });
}

/** Every new person has the source's realm and bond, and most are active. */
function goesWithoutSaying({ field, to }: Change): boolean {
  return ["name", "realm", "bond"].includes(field) || (field === "status" && to === "active");
}

function Differences({ line: { kind, changes } }: { readonly line: Line }): ReactElement {
  const { realmName } = useSession();
  const valueText = (field: string, value: string | null): string => valueName(field, value, realmName);
  return (
    <ul className={`differences ${kind}`}>
      {changes
        .filter((change) => kind !== "new" || !goesWithoutSaying(change))
        .toSorted((a, b) => Number(b.field === "id") - Number(a.field === "id"))
        .map(({ field, from, to }) => (
          <li key={`${field} ${from} ${to}`}>
            <small>{fieldName(field)}</small>{" "}
            {kind !== "new" && (
              <>
                <bdi className="before">{valueText(field, from)}</bdi> →{" "}
              </>
            )}
            <bdi>{valueText(field, to)}</bdi>
          </li>
        ))}
    </ul>
  );
}

const isOfUnit = ({ row, personId, field }: Change): boolean => row === null && personId === null && field === "unit";

function Units({ changes }: { readonly changes: readonly Change[] }): ReactNode {
  const [shown, pager] = usePaged(
    useMemo(() => changes.filter(isOfUnit), [changes]),
    PER_PAGE,
  );
  return (
    shown.length > 0 && (
      <>
        <Table
          rows={shown}
          keyOf={({ from, to }) => `${from} ${to}`}
          empty=""
          columns={[
            [
              t("Unit", "組織"),
              ({ from, to }) => (
                <>
                  {from ? (
                    <>
                      <bdi>{from}</bdi> →
                    </>
                  ) : (
                    <Badge tone="good">{kindName("new")}</Badge>
                  )}{" "}
                  <bdi>{to ?? "—"}</bdi>
                </>
              ),
            ],
          ]}
        />
        {pager}
      </>
    )
  );
}

export function Changes({ changes }: { readonly changes: readonly Change[] }): ReactElement {
  const [chosen, setKind] = useState("");
  const all = useMemo(() => linesOf(changes.filter((one) => !isOfUnit(one))), [changes]);
  const kinds = useMemo(
    () =>
      Object.keys(TONES)
        .map((kind) => [kind, all.filter((line) => line.kind === kind)] as const)
        .filter(([, lines]) => lines.length > 0),
    [all],
  );
  const [kind, lines] = kinds.find(([one]) => one === chosen) ?? ["", all];
  const [shown, pager] = usePaged(lines, PER_PAGE);
  const linkTo = usePersonLinks(shown.flatMap(({ personId }) => personId ?? []));
  const who = ({ personId, changes }: Line): ReactNode =>
    personId ? (
      linkTo(personId)
    ) : (
      <bdi>{nameOf({ displayName: changes.find(({ field }) => field === "name")?.to })}</bdi>
    );
  return (
    <div className="by-row">
      <Units changes={changes} />
      {kinds.length > 1 && (
        <Field
          name="kind"
          label={t("Show", "表示")}
          options={[
            ["", t("Every change", "すべての変更")],
            ...kinds.map(([one, { length }]) => [one, `${kindName(one)} (${showCount(length)})`] as const),
          ]}
          value={kind}
          set={setKind}
        />
      )}
      <Table
        rows={shown}
        keyOf={({ key }) => key}
        empty={t("Nobody changes.", "変更される人はいません。")}
        columns={[
          [t("Row", "行"), ({ row }) => row ?? t("None", "なし")],
          [
            t("Person", "人"),
            (line) => (
              <>
                {who(line)} <Badge tone={TONES[line.kind]}>{kindName(line.kind)}</Badge>
              </>
            ),
          ],
          [t("Change", "変更内容"), (line) => <Differences line={line} />],
        ]}
      />
      {pager}
    </div>
  );
}
