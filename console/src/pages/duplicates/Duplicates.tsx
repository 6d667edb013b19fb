// The queue of pairs. The pair in the address is shown, and otherwise the first.
import { type ReactElement, useEffect } from "react";
import { Link, useLocation } from "wouter";
import { graphql } from "../../generated";
import { useKept, useParam } from "../../lib/address";
import { change, useData, usePages } from "../../lib/api";
import { asFault, faultText } from "../../lib/faults";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { nameOf } from "../../lib/words";
import { Field } from "../../ui/Field";
import { Loaded, Needs } from "../../ui/Loaded";
import { Card, Empty, Notice, Page } from "../../ui/parts";
import { say } from "../../ui/Toast";
import { Comparison } from "./Comparison";
import { type Decision, UNMARK, unmerge } from "./decisions";
import { REVIEW_SCORE } from "./reasons";

const QUEUE = graphql(`query Queue($realmKey: String, $minScore: Float, $cursor: String) {
  duplicateCandidates(realmKey: $realmKey, minScore: $minScore, first: 20, after: $cursor) {
    nodes { score reasons persons { ...Named } } pageInfo { ...Next }
  }
}`);

const DECIDED = graphql(`query Decided($a: ID!, $b: ID!) {
  a: canonical(id: $a) { ...Named } b: canonical(id: $b) { ...Named }
  mergePreview(input: { firstId: $a, secondId: $b }) { userErrors { code } }
}`);

/** The names of those whom a decision is about, for as long as it stands. */
function useNames(decision: Decision | null): string | null {
  const [a = "", b = ""] = decision?.ids ?? [];
  const { data } = useData(DECIDED, { a, b }, { enabled: decision !== null });
  if (!data?.a || !data.b || data.a.erasedAt || data.b.erasedAt) return null;
  if (decision?.merge) return data.a.id === data.b.id ? nameOf(data.a) : null;
  return data.mergePreview.userErrors[0]?.code === "MARKED_DISTINCT" ? `${nameOf(data.a)} / ${nameOf(data.b)}` : null;
}

type Ids = readonly [string, string];

/** A key presses the control that names it, unless the clerk is typing or a form is open. */
function useShortcuts(): void {
  useEffect(() => {
    function press(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat || !/^[a-z]$/.test(event.key))
        return;
      event.preventDefault();
      document.querySelector<HTMLElement>(`[aria-keyshortcuts="${event.key}"]`)?.click();
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);
}

function pathTo(ids: Ids | undefined): string {
  const params = new URLSearchParams(location.search);
  for (const name of ["a", "b", "do"]) params.delete(name);
  return `/duplicates?${new URLSearchParams([...params, ...(ids ? Object.entries({ a: ids[0], b: ids[1] }) : [])])}`;
}

export function Duplicates(): ReactElement {
  const { may, realmOptions } = useSession();
  const [, go] = useLocation();
  const [[a], [b], [realmKey, setRealm], [weak, setWeak]] = [
    useParam("a"),
    useParam("b"),
    useParam("realm"),
    useParam("weak"),
  ];
  const [last, setLast] = useKept<Decision>("last decision");
  const names = useNames(last);
  const filter = { realmKey: realmKey || null, minScore: weak ? null : REVIEW_SCORE };
  const queue = usePages(QUEUE, filter, (result) => result.duplicateCandidates, { enabled: may("identity:list") });
  const pairs = queue.data?.map((pair) => ({ ...pair, ids: pair.persons.map(({ id }) => id) as unknown as Ids })) ?? [];
  const ids = a && b ? ([a, b] as const) : undefined;
  const place = pairs.findIndex((pair) => pair.ids.every((id) => ids?.includes(id)));
  useShortcuts();
  // A form in the address must mean one pair, whatever the queue holds by then.
  const first = a || b ? undefined : pairs[0]?.ids;
  useEffect(() => {
    if (first && !queue.isFetching) go(pathTo(first), { replace: true });
  });

  function onDecided(decision: Decision): void {
    setLast(decision);
    const untouched = pairs.slice(place + 1).find((pair) => !pair.ids.some((id) => decision.ids.includes(id)));
    go(pathTo(untouched?.ids), { replace: true });
  }
  async function undo({ ids: [firstId, secondId], merge }: Decision): Promise<void> {
    await (merge ? unmerge(merge) : change(UNMARK, { firstId, secondId }));
    setLast(null);
    go(pathTo([firstId, secondId]));
  }

  return (
    <Page
      title={t("Duplicates", "重複")}
      lead={t(
        "Keys: J next, K previous, M merge, D different people, U undo.",
        "キー操作: J 次へ、K 前へ、M 統合、D 別人、U 元に戻す",
      )}
    >
      {last && names && (
        <Notice tone="good">
          <span>
            {last.merge
              ? t(`Merged: ${names}`, `統合しました: ${names}`)
              : t(`Marked as different: ${names}`, `別人と記録しました: ${names}`)}
          </span>
          <button
            type="button"
            aria-keyshortcuts="u"
            onClick={() => undo(last).catch((error) => say(faultText(asFault(error)), true))}
          >
            {t("Undo", "元に戻す")}
            <kbd aria-hidden>u</kbd>
          </button>
        </Notice>
      )}
      <div className="columns list-first">
        <Needs any={["identity:list"]} what={t("The queue", "候補の一覧")}>
          <Card title={t("Likeliest first", "可能性の高い順")}>
            <Field
              name="realm"
              label={t("Realm", "村")}
              options={[["", t("Any", "すべて")], ...realmOptions]}
              value={realmKey}
              set={setRealm}
            />
            <Field
              name="weak"
              kind="check"
              label={t("Show weak matches too", "可能性の低い候補も表示")}
              value={weak}
              set={setWeak}
            />
            <Loaded from={queue}>
              {() => (
                <>
                  {pairs.length === 0 && <Empty>{t("No pair is waiting.", "確認待ちの候補はありません。")}</Empty>}
                  <ol className="queue">
                    {pairs.map(({ ids, persons, score }, at) => (
                      <li key={ids.join()}>
                        <Link
                          href={pathTo(ids)}
                          aria-current={at === place}
                          aria-keyshortcuts={{ [place + 1]: "j", [place - 1]: "k" }[at]}
                        >
                          {persons.map((person) => (
                            <bdi key={person.id}>{nameOf(person)}</bdi>
                          ))}
                          <small>{Math.floor(score * 100)}</small>
                        </Link>
                      </li>
                    ))}
                  </ol>
                </>
              )}
            </Loaded>
          </Card>
        </Needs>
        {ids && <Comparison key={ids.join()} ids={ids} reasons={pairs[place]?.reasons ?? []} onDecided={onDecided} />}
      </div>
    </Page>
  );
}
