export { findKept } from "./kept.js";
export { finishMigration, pendingSteps } from "./steps.js";
