export { type Adoption, type AdoptionKey, type Match, type Matching, matchUsers } from "./match.js";
export { namePartsOf, namingHandle, profileOf, usernameOf, vetNewcomers } from "./newcomers.js";
export {
  ACTIONS,
  type Action,
  attempt,
  type Conflict,
  type ConflictCode,
  conflict,
  type Entry,
  emptyOutcome,
  entryOf,
  logOutcome,
  type Outcome,
} from "./outcome.js";
export { type Account, type KnownPerson, listPeople, owned, sourcesOf } from "./people.js";
export { IS_OUTDATED } from "./profile.js";
export { KEYCLOAK_SERVICE, type Service } from "./service.js";
export { AccountWriter } from "./writer.js";
