export { listAuditEntries } from "./entries.js";
