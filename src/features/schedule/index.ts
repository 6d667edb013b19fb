export { cancelPersonChange, schedulePersonChange } from "./changes.js";
export { changesOf, countChangesBy, listChanges } from "./read.js";
export { deleteChanges, insertChanges, inWords, type NewChange, type ScheduledChange, statusOn } from "./store.js";
