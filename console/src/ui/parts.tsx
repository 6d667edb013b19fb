// The pieces that pages are made of.
import { type ReactElement, type ReactNode, useEffect, useId } from "react";
import { Link } from "wouter";
import { personPath } from "../lib/address";
import { nameOf, statusName } from "../lib/words";

interface Titled {
  readonly title: string;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Page({ title, lead, actions, children }: Titled & { readonly lead?: ReactNode }): ReactElement {
  useEffect(() => {
    document.title = `${title} · Identity Hub`;
  }, [title]);
  return (
    <>
      <div className="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <p className="lead">{lead}</p>}
        </div>
        <div className="actions">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Titled): ReactElement {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <div className="card-head">
        <h2 id={id}>{title}</h2>
        <div className="actions">{actions}</div>
      </div>
      {children}
    </section>
  );
}

export type Tone = "good" | "bad" | "warn" | "plain";

export function Badge({
  tone = "plain",
  children,
}: {
  readonly tone?: Tone;
  readonly children: ReactNode;
}): ReactElement {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const TONES: Readonly<Record<string, Tone>> = { ACTIVE: "good", BLOCKED: "bad", SUSPENDED: "warn" };

export function Status({ of }: { readonly of: string }): ReactElement {
  return <Badge tone={TONES[of]}>{statusName(of)}</Badge>;
}

export function Notice({
  tone = "plain",
  children,
}: {
  readonly tone?: Tone;
  readonly children: ReactNode;
}): ReactElement {
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

export function Empty({ children }: { readonly children: ReactNode }): ReactElement {
  return <p className="empty">{children}</p>;
}

/** Isolated, so that a name written from right to left cannot reorder the words around it. */
export function PersonLink({
  person,
}: {
  readonly person?: { id: string; displayName?: string | null; erasedAt?: string | null } | null;
}): ReactNode {
  return person ? (
    <Link href={personPath(person.id)}>
      <bdi>{nameOf(person)}</bdi>
    </Link>
  ) : (
    "—"
  );
}

/** Labels with their values. One with no value is left out. */
export function Facts({ of }: { readonly of: readonly (readonly [label: string, value: ReactNode])[] }): ReactElement {
  return (
    <dl className="facts">
      {of
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
