import { type InputHTMLAttributes, type ReactElement, useEffect, useRef } from "react";
import { dayOrNull } from "../lib/time";

/** The value of a date that is only partly typed, or whose year lacks digits. It is never taken for a blank. */
export const UNFINISHED = "unfinished";

interface Props extends InputHTMLAttributes<HTMLInputElement> {
  readonly value: string;
  set(value: string): void;
}

/** The browser holds what is typed, because a value that is written back would restart the typing. */
export function DateInput({ value, set, ...rest }: Props): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  const told = useRef(value);
  useEffect(() => {
    if (input.current && value !== told.current) input.current.value = value === UNFINISHED ? "" : value;
    told.current = value;
  }, [value]);
  function read({ currentTarget: { value: typed, validity } }: { currentTarget: HTMLInputElement }): void {
    const isWhole = typed === "" ? !validity.badInput : dayOrNull(typed.slice(0, 10)) !== null;
    const next = isWhole ? typed : UNFINISHED;
    if (next === told.current) return;
    told.current = next;
    set(next);
  }
  // With a `max`, a year takes four digits and no more.
  const max = rest.type === "date" ? "2999-12-31" : "2999-12-31T23:59";
  return (
    <input
      {...rest}
      ref={input}
      max={max}
      defaultValue={value === UNFINISHED ? "" : value}
      onChange={read}
      onKeyUp={read}
      onBlur={read}
    />
  );
}
