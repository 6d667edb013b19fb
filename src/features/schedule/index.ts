export { cancelPersonChange, schedulePersonChange } from "./changes.js";
export { authorOf, type Claim, type DueChange, drain, dueSources } from "./due.js";
export { changesOf, countChangesBy, listChanges } from "./read.js";
export {
  CHANGE_COLUMNS,
  type DeferredRow,
  deleteChanges,
  insertChanges,
  type NewChange,
  ROW_COLUMNS,
  type ScheduledChange,
} from "./store.js";
