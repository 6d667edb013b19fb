// A button that opens a form. The open form is part of the address.
import type { ReactNode } from "react";
import { useParam } from "../lib/address";
import { t } from "../lib/language";
import { type Need, useSession } from "../lib/session";
import { Form, type FormProps } from "./Form";
import { say } from "./Toast";

export interface ActionProps<Name extends string> extends Omit<FormProps<Name>, "title"> {
  readonly label: string;
  readonly title?: string;
  /** Any of these. Without one there is no button. */
  readonly needs: readonly Need[];
  /** Why the hub would refuse it. The button then only says so. */
  readonly refused?: string;
  readonly shortcut?: string;
}

export function reasonField(): { name: "reason"; label: string; hint: string } {
  const hint = t("It is kept in the history.", "履歴に記録されます。");
  return { name: "reason", label: t("Reason", "理由"), hint };
}

export function Action<const Name extends string>(props: ActionProps<Name>): ReactNode {
  const { id, label, title, needs, look, shortcut, refused } = props;
  const [open, setOpen] = useParam("do");
  if (!useSession().may(...needs)) return null;
  return (
    <>
      <button
        type="button"
        className={look}
        title={refused ?? title}
        aria-keyshortcuts={shortcut}
        aria-disabled={refused !== undefined}
        onClick={() => (refused ? say(refused) : setOpen(id))}
      >
        {label}
        {shortcut && <kbd aria-hidden>{shortcut}</kbd>}
      </button>
      {open === id && !refused && <Form {...props} title={title ?? label} />}
    </>
  );
}
