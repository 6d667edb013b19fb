// A form in a dialog. What is typed is kept until it is saved or cancelled, and every outcome is shown.
import { type FormEvent, type ReactElement, type ReactNode, useEffect, useRef, useState } from "react";
import { useKept, useParam } from "../lib/address";
import { Fault } from "../lib/api";
import { asFault } from "../lib/faults";
import { t } from "../lib/language";
import { announce } from "./Announcement";
import { UNFINISHED } from "./DateInput";
import { Dialog } from "./Dialog";
import { Field, type FieldSpec } from "./Field";
import { FaultText } from "./Loaded";
import { Notice } from "./parts";
import { say } from "./Toast";

export type Values<Name extends string> = Record<NoInfer<Name>, string>;

export interface FormProps<Name extends string> {
  /** Unique in its page. */
  readonly id: string;
  readonly title: string;
  /** The words on the button that saves. */
  readonly verb?: string;
  readonly look?: "primary" | "danger" | "quiet";
  readonly fields: readonly ((FieldSpec & { readonly name: Name }) | false)[];
  readonly children?: ReactNode;
  /** What the form is checked against: it keeps the one that it had when typing began, until a conflict has been shown. */
  readonly version?: string | null;
  /** Shown with a conflict: what has happened since that version. */
  conflict?(version: string): ReactNode;
  /** A second question, if these values need one. It is asked before anything is sent. */
  askAgain?(values: Values<Name>): string | false | null | undefined;
  /** It may answer with something to show, such as a secret. With no answer, nothing is said. */
  submit(values: Values<Name>, ifVersion?: string | null): Promise<{ changed?: boolean; show?: ReactNode } | undefined>;
}

interface Draft {
  readonly values: Record<string, string>;
  readonly version?: string | null;
}

interface Failure {
  readonly fault: Fault;
  readonly version?: string | null;
}

function checkField({ name, required, kind }: FieldSpec, value: string): Fault | null {
  if (value === UNFINISHED && kind?.startsWith("date")) return new Fault("UNFINISHED_DATE", "", [name]);
  if (required && value.trim() === "") return new Fault("MISSING", "", [name]);
  return kind === "number" && !/^-?\d{0,9}$/.test(value) ? new Fault("NOT_A_NUMBER", "", [name]) : null;
}

export function Form<Name extends string>(props: FormProps<Name>): ReactElement {
  const { id, title, look, children, conflict, askAgain, submit } = props;
  const [, setOpen] = useParam("do");
  const [draft, keep] = useKept<Draft>(`${location.pathname}${location.search}`);
  const [failure, setFailure] = useState<Failure | null>(null);
  const [[isSending, setSending], [asked, setAsked], [isSure, setSure]] = [useState(false), useState(""), useState("")];
  const form = useRef<HTMLFormElement>(null);
  const state = useRef({ isGone: false, wasAnswerLost: false, tellFailure: (): void => {} }).current;
  const fields = props.fields.filter((field) => field !== false);
  const initial = fields.map(({ name, kind, initial, options }) => [
    name,
    initial ?? (kind ? "" : options?.[0]?.[0]) ?? "",
  ]);
  const values = { ...Object.fromEntries(initial), ...draft?.values };
  const version = draft?.version ?? props.version;
  const fieldAt = (step: string) => fields.find(({ name, standsFor }) => name === step || standsFor === step);
  const refused = failure?.fault.field?.map(fieldAt).findLast(Boolean);
  const question = askAgain?.(values) || "";

  const isInAddress = (): boolean => new URLSearchParams(location.search).get("do") === id;
  const leave = (): void => void (isInAddress() && setOpen(""));
  useEffect(
    () => () => {
      state.isGone = true;
      // A refusal reads the page again, which can take the form away with its row.
      if (isInAddress()) state.tellFailure();
    },
    [],
  );
  useEffect(() => {
    if (failure || asked) form.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "center" });
    if (failure) form.current?.querySelector<HTMLElement>(":is(input, select)[aria-invalid=true]")?.focus();
  }, [failure, asked]);

  function cancel(): void {
    if (!isSending) keep(null);
    leave();
  }
  function fail(error: Fault): void {
    const isConflict = error.code === "VERSION_CONFLICT";
    const fault = isConflict && state.wasAnswerLost ? new Fault("EARLIER_TRY") : error;
    state.wasAnswerLost = error.code === "UNREACHABLE";
    if (isConflict) keep({ values: draft?.values ?? {} });
    state.tellFailure = () => {
      if (error.code === "UNAUTHENTICATED") return;
      leave();
      announce(
        title,
        <Notice tone="bad">
          <div>
            {!state.wasAnswerLost && <strong>{t("Not saved. ", "保存されていません。")}</strong>}
            <FaultText error={fault} />
          </div>
        </Notice>,
      );
    };
    if (state.isGone) state.tellFailure();
    setFailure({ fault, version: isConflict ? version : null });
    setSending(false);
  }
  async function send(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (isSending) return;
    const fault = fields.map((field) => checkField(field, values[field.name])).find(Boolean);
    setFailure(fault ? { fault } : null);
    state.tellFailure = () => {};
    if (fault) return;
    if (question !== asked) setSure("");
    if (question && !(question === asked && isSure)) return setAsked(question);
    setSending(true);
    try {
      const result = await submit(values, version);
      keep(null);
      leave();
      if (result?.show) announce(title, result.show);
      else if (result)
        say(
          result.changed === false
            ? t("Nothing needed to change.", "変更はありませんでした。")
            : t("Saved.", "保存しました。"),
        );
    } catch (error) {
      fail(asFault(error));
    }
  }

  return (
    <Dialog title={title} onClose={cancel}>
      <form ref={form} noValidate onSubmit={send}>
        {children}
        {fields.map((field) => (
          <Field
            key={field.name}
            {...field}
            values={values}
            value={values[field.name]}
            set={(value) => keep({ values: { ...draft?.values, [field.name]: value }, version })}
            error={field === refused && <FaultText error={failure?.fault} />}
          />
        ))}
        {failure && !refused && (
          <Notice tone="bad">
            <div>
              <FaultText error={failure.fault} />
              {failure.version && conflict?.(failure.version)}
            </div>
          </Notice>
        )}
        {question && question === asked && (
          <>
            <Notice tone="bad">{question}</Notice>
            {/* A box, so that a double click is not taken for two answers. */}
            <Field
              name="sure"
              kind="check"
              label={t("Yes, I am sure", "はい、実行します")}
              value={isSure}
              set={setSure}
            />
          </>
        )}
        <div className="actions">
          <button type="button" onClick={cancel}>
            {isSending ? t("Close", "閉じる") : t("Cancel", "キャンセル")}
          </button>
          <button type="submit" className={look === "danger" ? look : "primary"} aria-busy={isSending}>
            {props.verb ?? t("Save", "保存")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
