// A server's provisioning. Each target is a job of its own, so that one that is down delays no other.
import type { Acting } from "../../core/hub.js";
import type { Job } from "../../core/jobs.js";
import type { ScimTarget } from "../../core/ports/scim.js";
import { logOutcome, type Outcome } from "../accounts/index.js";
import type { Brake } from "./brake.js";
import { Tasks } from "./tasks.js";
import { leaseOf, workOff } from "./work.js";

export function provisioningJob(acting: Acting, target: ScimTarget): Job {
  const log = acting.hub.log.child({ service: target.service });
  let isBraked = false;

  const onPerson = (outcome: Outcome): void => logOutcome(log, outcome);
  function onBrake(brake: Brake | null): void {
    if (brake && !isBraked) log.error({ people: brake.people, size: brake.size }, "the brake holds deactivations");
    isBraked = brake !== null;
  }
  return {
    name: leaseOf(target),
    everyMs: 1_000,
    aloneWhen: () => new Tasks(acting, target.service).hasWork(),
    run: (stop) => workOff(acting, target, { everyone: false, onPerson, onBrake }, stop),
  };
}
