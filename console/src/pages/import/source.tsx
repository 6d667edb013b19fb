// Which source a file belongs to: a saved one, or for an admin a new one.
import type { ReactNode } from "react";
import type { ImportSourcesQuery } from "../../generated/graphql";
import { useParam, useSettled } from "../../lib/address";
import { listOf, t } from "../../lib/language";
import { type Option, useSession } from "../../lib/session";
import { bondName } from "../../lib/words";
import { Field } from "../../ui/Field";
import type { Target } from "./choices";

export type Sources = NonNullable<ImportSourcesQuery["importSources"]>;

/** No source's name has a space. */
const NEW = "new source";

/** The target is null until the fields name one. */
export function useSource(sources: Sources): [target: Target | null, fields: ReactNode] {
  const { may, registry, realmName, realmOptions, bondOptions } = useSession();
  const [asked, setSource] = useParam("source");
  const [typed, setName] = useParam("name");
  const [askedRealm, setRealm] = useParam("realm");
  const [askedBond, setBond] = useParam("bond");
  const options = sources.map(({ name }): Option => [name, name]);
  if (may("operator")) options.push([NEW, t("A new source…", "新しい取り込み元…")]);
  // Among several, none is chosen unasked: a list under the wrong source would make everyone a second time.
  const chosen = options.find(([one]) => one === asked)?.[0] ?? (sources.length > 1 ? "" : (options[0]?.[0] ?? ""));
  const saved = sources.find(({ name }) => name === chosen);

  const name = useSettled(typed).trim().toLowerCase();
  const isTaken = sources.some((source) => source.name === name);
  const realm =
    registry.realms.find(({ key }) => key === askedRealm) ??
    registry.realms.find(({ zone }) => zone === "INTERNAL") ??
    registry.realms[0];
  const bonds = bondOptions.filter(
    ([code]) => realm?.zone === "INTERNAL" || !registry.bondKinds.find((kind) => kind.code === code)?.internalOnly,
  );
  const [bond = ""] = bonds.find(([code]) => code === askedBond) ?? bonds.at(realm?.zone === "INTERNAL" ? -1 : 0) ?? [];
  const isReady = chosen === NEW && name !== "" && !isTaken;
  const target = saved ? { source: saved.name } : isReady ? { source: name, realm: realm?.key, bond } : null;

  const fields = (
    <div className="choices">
      {sources.length > 0 && (
        <Field
          name="source"
          label={t("Source", "取り込み元")}
          options={chosen ? options : [["", t("Choose…", "選択してください")], ...options]}
          hint={saved && listOf([realmName(saved.realmKey), bondName(saved.bondCode)])}
          value={chosen}
          set={setSource}
        />
      )}
      {chosen === NEW && (
        <>
          <Field
            name="name"
            required
            label={t("Name of the source", "取り込み元の名前")}
            hint={t("The system that the list comes from, such as hr.", "名簿の出力元のシステム名（例: hr）。")}
            error={
              isTaken &&
              t(
                "This source exists. Choose it from the list.",
                "この取り込み元は登録済みです。一覧から選んでください。",
              )
            }
            value={typed}
            set={setName}
          />
          <Field
            name="realm"
            label={t("Realm", "村")}
            hint={t("Where its people go.", "取り込んだ人が入る村。")}
            options={realmOptions}
            value={realm?.key ?? ""}
            set={setRealm}
          />
          <Field
            name="bond"
            label={t("Bond", "絆")}
            hint={t("The least that they get.", "取り込んだ人が最低限持つ絆。")}
            options={bonds}
            value={bond}
            set={setBond}
          />
        </>
      )}
    </div>
  );
  return [target, fields];
}
