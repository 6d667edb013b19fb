export { exportPeople, type Listing, type Row } from "./export.js";
