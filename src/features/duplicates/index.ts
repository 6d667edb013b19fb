export { duplicateCandidates } from "./candidates.js";
