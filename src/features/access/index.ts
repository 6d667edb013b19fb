export { isDue, isUnwanted, isWithheld, liveAccounts, toGrant, toRevoke } from "./due.js";
export { claimSharedAccount, setAccessException } from "./exceptions.js";
export { accountsToRevoke, servicesToGrant } from "./pending.js";
export { accountsFound, listReconciliations, reconcileAccounts, SITUATIONS } from "./reconcile.js";
export { decideReviewItem, listReviewItems } from "./review-items.js";
export { closeReview, listReviews, type ReviewStatus, reportReview, startReview } from "./reviews.js";
export { deleteAccessRule, listRules, type RuleOutcome, saveAccessRule } from "./rules.js";
export { readUserList } from "./user-list.js";
export { accessOf, CAUSE, unitOn } from "./why.js";
