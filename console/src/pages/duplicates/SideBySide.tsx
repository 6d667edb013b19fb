import type { ReactElement } from "react";
import { graphql } from "../../generated";
import type { ComparedFragment } from "../../generated/graphql";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { showTime } from "../../lib/time";
import { bondName, postName, statusName } from "../../lib/words";
import { PersonLink } from "../../ui/parts";

graphql(`fragment Compared on Person {
  ...Listed version formerNames realm { name } bond { code } origins { realmKey at }
  links { provider externalId verified } services { service serviceUid }
}`);

export type Pair = readonly [ComparedFragment, ComparedFragment];
type Line = readonly [label: string, valuesOf: (person: ComparedFragment) => readonly (string | null | undefined)[]];

export function SideBySide({ pair }: { readonly pair: Pair }): ReactElement {
  const { realmName } = useSession();
  const providers = new Set(pair.flatMap(({ links }) => links.map(({ provider }) => provider)));
  const lines: Line[] = [
    [t("Name", "名前"), ({ displayName }) => [displayName]],
    [t("Reading", "ふりがな"), ({ nameReading }) => [nameReading]],
    [t("Former names", "旧名"), ({ formerNames }) => formerNames],
    [t("Status", "状態"), ({ canonical }) => [statusName(canonical.status)]],
    [t("Realm", "村"), ({ realm }) => [realm?.name]],
    [t("Bond", "絆"), ({ bond }) => [bond && bondName(bond.code)]],
    [t("Posts", "所属"), ({ posts }) => posts.map(postName)],
    ...[...providers].map(
      (kind): Line => [
        kind,
        ({ links }) =>
          links
            .filter(({ provider }) => provider === kind)
            .map(({ externalId, verified }) =>
              verified ? externalId : t(`${externalId} (unverified)`, `${externalId}（未確認）`),
            ),
      ],
    ),
    [
      t("Accounts", "アカウント"),
      ({ services }) => services.map(({ service, serviceUid }) => `${service} ${serviceUid}`),
    ],
    [t("Origin", "縁"), ({ origins }) => origins.map(({ realmKey, at }) => `${realmName(realmKey)} ${showTime(at)}`)],
  ];
  const rows = lines.map(([label, valuesOf]) => ({
    label,
    sides: pair.map((person) => valuesOf(person).filter(Boolean).join("\n")),
  }));
  return (
    <table className="side-by-side">
      <thead>
        <tr>
          <td />
          {pair.map((person, side) => (
            <th key={person.id} scope="col">
              {"AB"[side]} · <PersonLink person={person} />
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows
          .filter(({ sides }) => sides.some(Boolean))
          .map(({ label, sides: [a, b] }) => {
            const differs = Boolean(a && b && a !== b);
            return (
              <tr key={label} className={differs ? "differs" : undefined}>
                <th scope="row">
                  {label}{" "}
                  {differs && (
                    <span role="img" aria-label={t("differs", "相違あり")}>
                      ≠
                    </span>
                  )}
                </th>
                <td>{a || "—"}</td>
                <td>{b || "—"}</td>
              </tr>
            );
          })}
      </tbody>
    </table>
  );
}
