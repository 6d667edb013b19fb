// A server's syncs: one at its start, one soon after anyone has changed, and one a minute while something fails.
import type { Acting } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import type { Keycloak } from "../../core/ports/keycloak.js";
import { lineageFeedHead } from "../../core/read/feed.js";
import { logOutcome } from "../accounts/index.js";
import { KEYCLOAK } from "./people.js";
import { LEASE, syncAll } from "./sync.js";

const RETRY_MS = 60_000;

export function followJob(acting: Acting, admin: Keycloak, loginService: string | undefined): Job {
  const log = acting.hub.log.child({ service: KEYCLOAK.key });
  let [synced, retryAt] = ["", Infinity];
  return {
    name: LEASE,
    everyMs: 2_000,
    aloneWhen: async () => (await lineageFeedHead(acting)) !== synced || Date.now() > retryAt,
    async run(stop) {
      const head = await lineageFeedHead(acting);
      const outcome = await syncAll(acting, admin, { dryRun: false, loginService }, () => {}, stop);
      [synced, retryAt] = [head, outcome.failures.length > 0 ? Date.now() + RETRY_MS : Infinity];
      logOutcome(log, outcome);
    },
  };
}
