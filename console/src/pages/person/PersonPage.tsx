import { type ReactElement, useEffect } from "react";
import { Redirect } from "wouter";
import { personPath, useParam } from "../../lib/address";
import { useData } from "../../lib/api";
import { listOf, t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { dayOrNull, endOf, showDay, showTime, today } from "../../lib/time";
import { nameOf } from "../../lib/words";
import { Field } from "../../ui/Field";
import { Loaded, Needs } from "../../ui/Loaded";
import { Notice, Page, Status } from "../../ui/parts";
import { say } from "../../ui/Toast";
import { Access } from "./Access";
import { Erase } from "./Erase";
import { PersonAccounts, PersonLinks } from "./Identifiers";
import { Posts } from "./Posts";
import { PERSON, type Shown } from "./person";
import { Records } from "./Records";
import { Attributes, Say } from "./Say";
import { Scheduled } from "./Scheduled";
import { RemoveFormerName, Rename, Standing } from "./Standing";
import { Timeline } from "./Timeline";

function Notices({ person, day }: Shown): ReactElement {
  const [, setDay] = useParam("on");
  return (
    <>
      {day && (
        <Notice tone="warn">
          {day > today()
            ? t(
                `Posts are shown as they will be on ${showDay(day)}.`,
                `${showDay(day)} 時点の所属の予定を表示しています。`,
              )
            : t(
                `As things stood at the end of ${showDay(day)}. The name is today's.`,
                `${showDay(day)} の終わり時点の情報です。名前は現在のものです。`,
              )}
          <button type="button" onClick={() => setDay("")}>
            {t("Back to now", "現在に戻る")}
          </button>
        </Notice>
      )}
      {person.erasedAt && (
        <Notice>
          {t(
            `This person was erased on ${showTime(person.erasedAt)}.`,
            `この人は ${showTime(person.erasedAt)} に消去されました。`,
          )}
        </Notice>
      )}
      {!person.enrolled && (
        <Notice>
          {t(
            "This person is only in the directory, and is changed there.",
            "この人はディレクトリにのみ存在します。変更はディレクトリで行ってください。",
          )}
        </Notice>
      )}
    </>
  );
}

function Sheet(shown: Shown): ReactElement {
  const { person, day } = shown;
  const { may } = useSession();
  const [typedDay, setDay] = useParam("on");
  const inHub = may("identity:read") && person.enrolled;
  const former = person.formerNames.length > 0 && listOf(person.formerNames);
  return (
    <Page
      title={nameOf(person)}
      lead={
        <>
          {!day && <Status of={person.canonical.status} />} <bdi>{person.nameReading}</bdi>{" "}
          {former && <bdi>{t(`(formerly ${former})`, `（旧名: ${former}）`)}</bdi>}
        </>
      }
      actions={
        <>
          {inHub && <Field name="on" kind="date" label={t("As of", "基準日")} value={typedDay} set={setDay} />}
          {!day && <Rename person={person} />}
          {!day && former && <RemoveFormerName person={person} />}
        </>
      }
    >
      <Notices {...shown} />
      <div className="columns">
        <div>
          {may("identity:read") && <Standing {...shown} />}
          {person.enrolled && <Posts {...shown} />}
          {inHub && <PersonLinks {...shown} />}
          {inHub && <PersonAccounts {...shown} />}
          {inHub && !day && (
            <>
              <Access person={person} />
              <Attributes person={person} />
              <Say person={person} />
              <Scheduled person={person} />
            </>
          )}
        </div>
        {inHub && (
          <div>
            {!day && <Records person={person} />}
            <Timeline {...shown} />
            {!day && <Erase person={person} />}
          </div>
        )}
      </div>
      <Needs any={["identity:read"]} what={t("Seeing more than names and posts", "名前と所属以外の閲覧")}>
        <Needs any={["identity:write"]} what={t("Changing a person", "人の情報の変更")} />
      </Needs>
    </Page>
  );
}

/** A form that was open is not carried over: it was begun for the record that has been merged. */
function ToCanonical({ id }: { readonly id: string }): ReactElement {
  const [[form], [day]] = [useParam("do"), useParam("on")];
  useEffect(() => {
    if (form)
      say(
        t(
          "Someone merged this person into the one shown here. Your change was not saved.",
          "この人は、表示中の人に統合されました。変更は保存されていません。",
        ),
        true,
      );
  }, [form]);
  return <Redirect href={personPath(id) + (dayOrNull(day) ? `?on=${day}` : "")} replace />;
}

export function PersonPage({ id }: { readonly id: string }): ReactElement {
  const { may } = useSession();
  const day = dayOrNull(useParam("on")[0]);
  const variables = { id, on: day, at: endOf(day ?? today()), isDated: day !== null, reads: may("identity:read") };
  const asked = useData(
    PERSON,
    { ...variables, changes: may("identity:write", "identity:bind", "identity:merge") },
    { keep: true },
  );
  return (
    <Loaded from={asked}>
      {({ person, personRefusals: refusals }) => {
        if (!person)
          return (
            <Page
              title={t("Nobody is here", "該当する人はいません")}
              lead={t("There is no such person, or you may not see them.", "存在しないか、閲覧する権限がありません。")}
            />
          );
        if (person.canonicalId !== id) return <ToCanonical id={person.canonicalId} />;
        return <Sheet person={{ ...person, refusals }} day={day} />;
      }}
    </Loaded>
  );
}
