import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { RuleFragment } from "../../generated/graphql";
import { t } from "../../lib/language";
import { bondName } from "../../lib/words";

graphql(
  `fragment Rule on AccessRule { id realmKey service bondCodes units { id name } titles attributes { key value } }`,
);

export function RuleText({
  rule: { bondCodes, units, titles, attributes },
}: {
  readonly rule: RuleFragment;
}): ReactElement {
  const anyOf = (label: string, items?: readonly string[] | null): string[] =>
    items ? [`${label} ${items.join(t(" or ", " または "))}`] : [];
  const parts = [
    ...anyOf(t("bond", "絆"), bondCodes?.map(bondName)),
    ...anyOf(
      t("unit", "組織"),
      units?.map(({ name }) => name),
    ),
    ...anyOf(t("title", "役職"), titles),
    ...(attributes ?? []).map(({ key, value }) => `${key} = ${value}`),
  ];
  return <bdi>{parts.join(t("; ", "、")) || t("everyone", "全員")}</bdi>;
}
