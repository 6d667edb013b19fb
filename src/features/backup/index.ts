export { backUp, backUpToFile } from "./backup.js";
export type { Counts } from "./format.js";
export { openBackup, restore } from "./restore.js";
