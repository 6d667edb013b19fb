export { reportServices, type ServiceRow } from "./service-report.js";
