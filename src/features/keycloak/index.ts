export { exportUsers } from "./export.js";
export type { Selection } from "./people.js";
export { type MatchOptions, reportUsers } from "./report.js";
export { type SyncOptions, syncUsers } from "./sync.js";
