export { checkDirectory, wikiProblems } from "./check.js";
export { enrol } from "./enrol.js";
export { directoryStatus } from "./status.js";
export { syncDirectory } from "./sync.js";
