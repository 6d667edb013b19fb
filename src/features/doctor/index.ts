export { diagnose } from "./doctor.js";
export { causeOf, type Finding, fault, ok, skipped, warning } from "./finding.js";
export { checkConnect } from "./privileges.js";
