export { describePosts } from "./coming.js";
export { getAttributeKey, normalAttributeKey, releasePersonFact, setPersonAttribute } from "./commands.js";
export { asHub, decideFact, decideStatus, OWN_FACTS, settling } from "./decisions.js";
export { findUnsettled, forAllStated } from "./due.js";
export { ADDRESSES, handlesIn } from "./give.js";
export {
  type Decision,
  differences,
  IMPORT,
  restated,
  type Says,
  type Statement,
  saysOn,
  withChanges,
} from "./model.js";
export type { KnownUnit } from "./posts.js";
export type { PersonAttribute } from "./read.js";
export { attributesOf, factsOf, hasReturned, type PersonFact, storedNameParts } from "./read.js";
export type { Held } from "./settle.js";
export { heldBy, type Outcome, Settler } from "./settler.js";
export { lastDayOf, nextStay, stayOn } from "./stay.js";
export { jobOf, type Listed, lockStatements, UNDOABLE_RUNS } from "./store.js";
