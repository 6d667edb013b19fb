export { compact } from "./compact.js";
export { disclosePerson } from "./disclose.js";
export { erasePerson } from "./erase.js";
