export { assignOrgPost, endOrgPost } from "./assign.js";
export { Chart, isOpenOn, lockOrganisation, type Placing, pathOf, placingOn, type UnitState } from "./chart.js";
export { listChangesToCome } from "./coming.js";
export { isCancelled, lastDayOf, POST_COLUMNS, PostBook, type PostState } from "./post-book.js";
export { loadPosts, managerIdOf, managerOf, postsOf, postsToCome, reportsOf } from "./posts.js";
export { saveOrgUnit } from "./save-unit.js";
export { listTree, type TreeUnit } from "./tree.js";
export {
  childrenOf,
  findUnit,
  findUnitById,
  headOf,
  lineOn,
  listMembers,
  listUnits,
  type UnitOnDay,
  unitNameOn,
  unitsBelow,
  unitsByIds,
} from "./units.js";
