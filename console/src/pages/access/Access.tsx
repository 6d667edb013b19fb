import type { ReactElement } from "react";
import { t } from "../../lib/language";
import { useSession } from "../../lib/session";
import { Needs } from "../../ui/Loaded";
import { Page } from "../../ui/parts";
import { Reconciliations } from "./Reconciliations";
import { Reviews } from "./Reviews";
import { Rules } from "./Rules";

export function Access(): ReactElement {
  const { may, caller } = useSession();
  const audits = may("identity:audit") && caller.clearance === "INTERNAL";
  return (
    <Page
      title={t("Access", "アクセス権")}
      lead={t(
        "Who should have what, who really has it, and who signed that off.",
        "誰が何を使えるべきか、実際に誰が使えるか、誰が承認したかを管理します。",
      )}
    >
      <Rules />
      {audits && <Reconciliations />}
      {audits && <Reviews />}
      <Needs any={["operator"]} what={t("Reconciling and starting a review", "照合と棚卸しの開始")} />
    </Page>
  );
}
