// Settling a pair, and taking that back.
import type { ReactNode } from "react";
import { graphql } from "../../generated";
import type { UnmergePersonInput } from "../../generated/graphql";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { warningText } from "../../lib/words";
import { Notice } from "../../ui/parts";
import { say } from "../../ui/Toast";

export const MERGE = graphql(`mutation Merge($input: MergePersonsInput!) {
  result: mergePersons(input: $input) { changed canonical { id version } merged { id } userErrors { ...Refusal } }
}`);
export const MARK = graphql(
  `mutation Mark($input: MarkDistinctInput!) { result: markDistinct(input: $input) { ...Changed } }`,
);
export const UNMARK = graphql(
  `mutation Unmark($input: MarkDistinctInput!) { result: unmarkDistinct(input: $input) { ...Changed } }`,
);
const UNMERGE = graphql(`mutation Unmerge($input: UnmergePersonInput!) {
  result: unmergePerson(input: $input) { changed warnings { code } userErrors { ...Refusal } }
}`);

/** The last decision, which can be undone. It is kept in the browser, so it holds no name. */
export interface Decision {
  readonly ids: readonly [string, string];
  readonly merge?: UnmergePersonInput;
}

const textsOf = (warnings: readonly { readonly code: string }[]): string[] => [
  ...new Set(warnings.map(({ code }) => warningText(code))),
];

export function Warnings({ of }: { readonly of: readonly { readonly code: string }[] }): ReactNode {
  return textsOf(of).map((text) => (
    <Notice key={text} tone="warn">
      {text}
    </Notice>
  ));
}

/** Its warnings are said aloud, because the form has gone with the record. */
export async function unmerge(input: UnmergePersonInput): Promise<undefined> {
  const { warnings } = await change(UNMERGE, input);
  say([t("The merge is undone.", "統合を解除しました。"), ...textsOf(warnings)].join(" "), warnings.length > 0);
}
