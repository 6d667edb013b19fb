export { finishMigration, pendingSteps } from "./steps.js";
