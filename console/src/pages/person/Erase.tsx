import type { ReactNode } from "react";
import { graphql } from "../../generated";
import { change } from "../../lib/api";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { nameOf } from "../../lib/words";
import { Card } from "../../ui/parts";
import { PersonAction } from "./PersonAction";
import type { Person } from "./person";

const ERASE = graphql(
  `mutation Erase($input: ErasePersonInput!) { result: erasePerson(input: $input) { ...Changed } }`,
);

export function Erase({ person }: { readonly person: Person }): ReactNode {
  if (!useSession().may("identity:admin") || person.erasedAt) return null;
  const count = (list: readonly unknown[] = []): number => list.length;
  const destroyed = [
    t("Their name, its reading and their former names", "名前・ふりがな・旧名"),
    t(
      `Their identifiers (${count(person.links)} in use) and account names (${count(person.services)})`,
      `識別子（使用中 ${count(person.links)} 件）とアカウント名（${count(person.services)} 件）`,
    ),
    t(
      `Their posts (${count(person.posts)}) and scheduled changes (${count(person.scheduledChanges)})`,
      `所属（${count(person.posts)} 件）と予約された変更（${count(person.scheduledChanges)} 件）`,
    ),
    t("The reasons in their history", "履歴に記録された理由"),
  ];
  const erase = (
    <PersonAction
      person={person}
      id="erase"
      needs={["identity:admin"]}
      look="danger"
      label={t("Erase…", "消去…")}
      title={t(`Erase ${nameOf(person)}`, `${nameOf(person)} を消去`)}
      verb={t("Erase", "消去")}
      askAgain={() =>
        t(
          `Erase ${nameOf(person)} for good? This cannot be undone.`,
          `${nameOf(person)} を完全に消去しますか？ 元には戻せません。`,
        )
      }
      fields={[
        {
          name: "force",
          kind: "check",
          label: t(
            "Even if accounts or a directory entry remain",
            "アカウントやディレクトリの掲載が残っていても消去する",
          ),
        },
      ]}
      submit={({ force }, common) => change(ERASE, { ...common, personId: person.id, force: force !== "" })}
    >
      <p>
        {t("This destroys, on every record of the person:", "この人のすべてのレコードから、次の情報を消去します。")}
      </p>
      <ul>
        {destroyed.map((what) => (
          <li key={what}>{what}</li>
        ))}
      </ul>
      <p>
        {t(
          "Their ids, origins and the dates in their history stay. No account is closed in any service.",
          "ID・縁・履歴の日時は残ります。各サービスのアカウントは閉鎖されません。",
        )}
      </p>
    </PersonAction>
  );
  return (
    <Card title={t("Erasure", "個人情報の消去")} actions={erase}>
      <p className="hint">
        {t(
          "For a request to delete personal data. For someone who leaves, change the status.",
          "個人情報の削除請求に応じるための操作です。退職・退会の場合は状態を変更してください。",
        )}
      </p>
    </Card>
  );
}
