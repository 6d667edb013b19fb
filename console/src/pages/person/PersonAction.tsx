import type { ReactNode } from "react";
import { faultText } from "../../lib/faults";
import { Action, type ActionProps, reasonField } from "../../ui/Action";
import { ChangesSince, markOf } from "./ChangesSince";
import type { Person } from "./person";

type Props<Name extends string> = Omit<ActionProps<Name>, "needs" | "submit"> &
  Partial<Pick<ActionProps<Name>, "needs">> & {
    readonly person: Person;
    /** What it does, as `personRefusals` names it. */
    readonly does?: readonly [mutation: string, subject?: string];
    submit(
      values: Record<NoInfer<Name>, string>,
      common: { readonly reason: string | null; readonly ifVersion?: string | null },
    ): ReturnType<ActionProps<Name>["submit"]>;
  };

/** A change to a person: it asks for a reason, and is refused if someone else has changed them since the page was read. */
export function PersonAction<const Name extends string>({
  person,
  does,
  fields,
  submit,
  ...rest
}: Props<Name>): ReactNode {
  if (!person.enrolled || person.erasedAt) return null;
  const refusal = person.refusals?.find(
    ({ mutation, subject }) => mutation === does?.[0] && subject === (does[1] ?? null),
  );
  return (
    <Action<Name | "reason">
      needs={["identity:write"]}
      {...rest}
      refused={refusal && faultText({ code: "FORBIDDEN", message: refusal.message })}
      fields={fields.some((field) => field && field.name === "reason") ? fields : [...fields, reasonField()]}
      version={`${person.version} ${markOf(person)}`}
      conflict={(seen) => <ChangesSince person={person} mark={seen} />}
      submit={(typed, seen) => {
        const { reason, ...values } = typed as Record<string, string>;
        return submit(values as Record<Name, string>, { reason: reason || null, ifVersion: seen?.split(" ")[0] });
      }}
    />
  );
}
