import { type ReactNode, useEffect, useState } from "react";
import { t } from "../lib/language";
import { Dialog } from "./Dialog";

interface Announced {
  readonly title: string;
  readonly content: ReactNode;
}

const announcements = new EventTarget();

/** Shows what must not be missed, such as a secret or a failure, whatever has become of the form that it is about. */
export function announce(title: string, content: ReactNode): void {
  announcements.dispatchEvent(new CustomEvent("announce", { detail: { title, content } }));
}

export function Announcement(): ReactNode {
  const [[first, ...rest], setWaiting] = useState<readonly Announced[]>([]);
  useEffect(() => {
    const listener = (event: Event): void => setWaiting((all) => [...all, (event as CustomEvent<Announced>).detail]);
    announcements.addEventListener("announce", listener);
    return () => announcements.removeEventListener("announce", listener);
  }, []);
  return (
    first && (
      <Dialog key={rest.length} title={first.title} onClose={() => setWaiting(rest)}>
        {first.content}
        <div className="actions">
          <button type="button" className="primary" onClick={() => setWaiting(rest)}>
            {t("Done", "完了")}
          </button>
        </div>
      </Dialog>
    )
  );
}
