export { createGroup, deleteGroup, editGroup, type GroupEdit } from "./groups.js";
export { listNotes } from "./notes.js";
export {
  type Addressed,
  type Document,
  foldCase,
  getResource,
  type Key,
  type Kind,
  listResources,
  type Stored,
} from "./store.js";
export { ENTERPRISE, type User, withNamesInStep } from "./user-row.js";
export { createUser, deleteUser, editUser } from "./users.js";
