// What stands in for a part of a page that is on its way, has failed, or is beyond the credential.
import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import { personPath } from "../lib/address";
import { asFault, faultText, isExplained } from "../lib/faults";
import { t } from "../lib/language";
import { type Need, useSession } from "../lib/session";
import { Notice } from "./parts";

export function FaultText({ error }: { readonly error: unknown }): ReactElement {
  const fault = asFault(error);
  return (
    <>
      {faultText(fault)}{" "}
      {/_(TAKEN|HELD)$/.test(fault.code) &&
        fault.personIds.map((id) => (
          <Link key={id} href={personPath(id)}>
            {fault.code === "ADDRESS_HELD" ? <bdi>{fault.message}</bdi> : t("See who", "その人を見る")}
          </Link>
        ))}
      {!isExplained(fault) && <span lang="en">{fault.message}</span>}
    </>
  );
}

interface Props<Data> {
  readonly from: {
    readonly data: Data | undefined;
    readonly error: unknown;
    readonly isFetching: boolean;
    readonly more?: (() => void) | null;
    refetch(): unknown;
  };
  readonly children: (data: Data) => ReactNode;
}

/** What was loaded stays on the screen under a later fault, and with it whatever was being typed. */
export function Loaded<Data>({
  from: { data, error, isFetching, more, refetch },
  children,
}: Props<Data>): ReactElement {
  return (
    <>
      {error != null && (
        <Notice tone="bad">
          <div>
            <FaultText error={error} />
          </div>
          <button type="button" onClick={() => refetch()}>
            {t("Try again", "再試行")}
          </button>
        </Notice>
      )}
      {data !== undefined && children(data)}
      {data === undefined && error == null && (
        <p className="empty" aria-busy>
          {t("Loading…", "読み込み中…")}
        </p>
      )}
      {more && (
        <button type="button" className="more" aria-busy={isFetching} onClick={() => isFetching || more()}>
          {t("Show more", "さらに表示")}
        </button>
      )}
    </>
  );
}

interface Needed {
  readonly any: readonly Need[];
  /** What is out of reach, as the subject of a sentence. */
  readonly what?: string;
  readonly children?: ReactNode;
}

/** Shows its children, or says which scope is lacking. */
export function Needs({ any, what = t("This page", "このページ"), children }: Needed): ReactNode {
  if (useSession().may(...any)) return children;
  const operator = t("identity:admin with internal clearance", "identity:admin（内部クリアランス）");
  const scopes = any.map((need) => (need === "operator" ? operator : need)).join(t(" or ", " または "));
  return (
    <Notice>
      {t(
        `${what} needs the scope ${scopes}. Ask an administrator for it.`,
        `${what}にはスコープ ${scopes} が必要です。管理者に依頼してください。`,
      )}
    </Notice>
  );
}
