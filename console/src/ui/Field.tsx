import { type ReactElement, type ReactNode, useId } from "react";
import { faultText } from "../lib/faults";
import type { Option } from "../lib/session";
import { DateInput, UNFINISHED } from "./DateInput";

export interface Control {
  readonly id: string;
  readonly value: string;
  readonly "aria-describedby": string;
  readonly "aria-invalid": boolean;
  set(value: string): void;
}

export interface FieldSpec {
  /** The name of the API's input field, so that a refusal finds it. */
  readonly name: string;
  /** The input object whose refusals are this field's too. */
  readonly standsFor?: string;
  readonly label: string;
  /** `checks` is several boxes, whose value is the chosen options with commas between them. A ticked `check` is "on". */
  readonly kind?: "text" | "search" | "password" | "date" | "datetime-local" | "number" | "check" | "checks";
  /** With no `kind`, these make it a select. With `text`, they are suggestions. */
  readonly options?: readonly Option[];
  /** It also gets the values of its whole form. */
  readonly control?: (control: Control, values: Readonly<Record<string, string>>) => ReactNode;
  readonly initial?: string | null;
  readonly required?: boolean;
  readonly hint?: string;
  readonly placeholder?: string;
}

interface Props extends FieldSpec {
  readonly value: string;
  readonly values?: Readonly<Record<string, string>>;
  readonly error?: ReactNode;
  set(value: string): void;
}

export function chosenIn(value = ""): string[] {
  return value.split(",").filter(Boolean);
}

export function toggled(value: string, one: string): string {
  const chosen = chosenIn(value);
  return (chosen.includes(one) ? chosen.filter((other) => other !== one) : [...chosen, one]).join();
}

/** What is typed with commas between. A space is part of an item. */
export function typedList(text: string): string[] {
  return text
    .split(/[,、，]/)
    .map((item) => item.trim())
    .filter(Boolean);
}

export function orNull<Item>(list: Item[]): Item[] | null {
  return list.length > 0 ? list : null;
}

function Checks({ options = [], value, set }: Props): ReactNode {
  const chosen = chosenIn(value);
  return options.map(([one, label]) => (
    <label key={one} className="check">
      <input type="checkbox" checked={chosen.includes(one)} onChange={() => set(toggled(value, one))} />
      {label}
    </label>
  ));
}

function controlFor(
  { name, kind, options, control, required, placeholder, values = {} }: Props,
  { set, ...own }: Control,
): ReactNode {
  if (control) return control({ ...own, set }, values);
  if (kind?.startsWith("date")) return <DateInput {...own} name={name} type={kind} required={required} set={set} />;
  const shared = { ...own, name, required, onChange: ({ target }: { target: { value: string } }) => set(target.value) };
  const choices = options?.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
  if (choices && !kind) return <select {...shared}>{choices}</select>;
  const list = choices && `${own.id}-list`;
  return (
    <>
      <input {...shared} type={kind} list={list} placeholder={placeholder} autoComplete="off" />
      {choices && <datalist id={list}>{choices}</datalist>}
    </>
  );
}

export function Field(props: Props): ReactElement {
  const { label, kind, value, set, required, hint, error } = props;
  const id = useId();
  const described = { "aria-describedby": `${id}-notes`, "aria-invalid": Boolean(error) };
  const notes = (
    <div id={`${id}-notes`}>
      {hint && <p className="hint">{hint}</p>}
      {!error && value === UNFINISHED && kind?.startsWith("date") && (
        <p className="error unfinished">{faultText({ code: "UNFINISHED_DATE" })}</p>
      )}
      {error && (
        <div className="error" role="alert">
          {error}
        </div>
      )}
    </div>
  );
  if (kind === "checks") {
    return (
      <fieldset className="field" {...described}>
        <legend>{label}</legend>
        <Checks {...props} />
        {notes}
      </fieldset>
    );
  }
  return (
    <div className={`field ${kind ?? ""}`}>
      {kind === "check" ? (
        <label className="check">
          <input
            type="checkbox"
            {...described}
            required={required}
            checked={value !== ""}
            onChange={() => set(value ? "" : "on")}
          />
          {label}
        </label>
      ) : (
        <>
          <label htmlFor={id} className={required ? "required" : undefined}>
            {label}
          </label>
          {controlFor(props, { id, value, set, ...described })}
        </>
      )}
      {notes}
    </div>
  );
}
