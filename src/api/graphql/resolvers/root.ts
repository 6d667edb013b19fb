import { createKey, listKeys, revokeKey, rotateKey } from "../../../core/access/keys.js";
import { bindService } from "../../../core/commands/bindings.js";
import { markDistinct, unmarkDistinct } from "../../../core/commands/distinct.js";
import { addLink, endLink } from "../../../core/commands/links.js";
import { type MergeOutcome, mergePersons, previewMerge } from "../../../core/commands/merge.js";
import type { Outcome } from "../../../core/commands/outcome.js";
import { removeFormerName, updateProfile } from "../../../core/commands/profile.js";
import { registerPerson } from "../../../core/commands/register.js";
import { changeBond, changeStatus, moveRealm } from "../../../core/commands/standing.js";
import { unmergePerson } from "../../../core/commands/unmerge.js";
import type { Person } from "../../../core/model.js";
import { lineageFeed, lineageFeedHead } from "../../../core/read/feed.js";
import { findPeople } from "../../../core/read/find.js";
import * as lookup from "../../../core/read/lookup.js";
import { personOfToken } from "../../../core/read/own-person.js";
import type { Reader } from "../../../core/read/reader.js";
import { searchPersons } from "../../../core/read/search.js";
import { saveBondKind, saveMunicipality, saveRealm } from "../../../core/registry/admin.js";
import {
  claimSharedAccount,
  closeReview,
  decideReviewItem,
  deleteAccessRule,
  listReconciliations,
  listReviewItems,
  listReviews,
  listRules,
  saveAccessRule,
  setAccessException,
  startReview,
} from "../../../features/access/index.js";
import { listAuditEntries } from "../../../features/audit/index.js";
import { directoryStatus } from "../../../features/directory/index.js";
import { duplicateCandidates } from "../../../features/duplicates/index.js";
import { listRuns, listSources, undoRun } from "../../../features/import/index.js";
import {
  issueInvitation,
  listInvitations,
  redeemInvitation,
  revokeInvitation,
} from "../../../features/invitations/index.js";
import {
  assignOrgPost,
  endOrgPost,
  findUnit,
  findUnitById,
  listChangesToCome,
  listUnits,
  saveOrgUnit,
  unitsByIds,
} from "../../../features/organisation/index.js";
import { erasePerson } from "../../../features/privacy/index.js";
import { cancelPersonChange, listChanges, schedulePersonChange } from "../../../features/schedule/index.js";
import { releasePersonFact, setPersonAttribute } from "../../../features/statements/index.js";
import { listWebhooks } from "../../../features/webhooks/index.js";
import type { Resolvers } from "../generated.js";
import { reconcileUpload } from "./access.js";
import { personRefusals } from "./refusals.js";
import { payload, query } from "./root-field.js";

async function withPerson<Result extends Outcome>(
  result: Result,
  reader: Reader,
): Promise<Result & { person: Person | null }> {
  return { ...result, person: await reader.canonicalById(result.personId) };
}

async function withBoth(
  outcome: MergeOutcome,
  reader: Reader,
): Promise<MergeOutcome & Record<"canonical" | "merged", Person | null>> {
  const [canonical, merged] = await Promise.all([
    reader.canonicalById(outcome.canonicalId),
    reader.byId(outcome.mergedId),
  ]);
  return { ...outcome, canonical, merged };
}

/** GraphQL answers an error in a list with null, and reports it with its place. The generated types do not know that. */
function withErrorsInPlace(found: readonly (Person | Error | null)[]): readonly (Person | null)[] {
  return found as readonly (Person | null)[];
}

export const rootFields: Resolvers = {
  Query: {
    resolveByChannel: query(lookup.resolveByChannel),
    personByLink: query(lookup.personByLink, { primary: true }),
    personByService: query(lookup.personByService, { primary: true }),
    me: query(personOfToken, { primary: true }),
    person: query(lookup.findPerson),
    canonical: query(lookup.findCanonical),
    personsByIds: query(lookup.personsByIds, { present: withErrorsInPlace }),
    resolveByChannels: query(lookup.resolveByChannels, { present: withErrorsInPlace }),
    projectMembers: query(lookup.projectMembers, { present: (members, context) => context.counted(members) }),
    persons: query(searchPersons),
    findPeople: query(findPeople),
    realms: query(lookup.readRegistry, { present: (registry) => registry.realms }),
    bondKinds: query(lookup.readRegistry, { present: (registry) => registry.bondKinds }),
    municipalities: query(lookup.readRegistry, { present: (registry) => registry.municipalities }),
    lineageFeed: query(lineageFeed, { primary: true }),
    lineageFeedHead: query(lineageFeedHead),
    personRefusals: query(personRefusals, { primary: true }),
    mergePreview: payload(previewMerge, withBoth),
    directoryStatus: query(directoryStatus),
    duplicateCandidates: query(duplicateCandidates, { primary: true }),
    invitations: query(listInvitations),
    identityCaller: query(lookup.describeCaller),
    identityAuditLog: query(listAuditEntries),
    orgUnits: query(listUnits, { present: (units, context) => context.counted(units) }),
    orgUnit: query(findUnit),
    orgUnitsByIds: query(unitsByIds),
    orgChangesToCome: query(listChangesToCome),
    importSources: query(listSources),
    importRuns: query(listRuns),
    identityKeys: query(listKeys),
    identityWebhooks: query(listWebhooks),
    scheduledPersonChanges: query(listChanges),
    accessRules: query(listRules),
    accessReviewItems: query(listReviewItems, { primary: true }),
    accessReviews: query(listReviews),
    accountReconciliations: query(listReconciliations),
  },
  Mutation: {
    registerPerson: payload(registerPerson, withPerson),
    updateProfile: payload(updateProfile, withPerson),
    removeFormerName: payload(removeFormerName, withPerson),
    addLink: payload(addLink, withPerson),
    endLink: payload(endLink, withPerson),
    changeBond: payload(changeBond, withPerson),
    moveRealm: payload(moveRealm, withPerson),
    changeStatus: payload(changeStatus, withPerson),
    bindService: payload(bindService, withPerson),
    mergePersons: payload(mergePersons, withBoth),
    unmergePerson: payload(unmergePerson, async (outcome, reader) => ({
      ...(await withPerson(outcome, reader)),
      formerCanonical: outcome.formerId === null ? null : await reader.canonicalById(outcome.formerId),
    })),
    markDistinct: payload(markDistinct, withPerson),
    unmarkDistinct: payload(unmarkDistinct, withPerson),
    erasePerson: payload(erasePerson, withPerson),
    saveMunicipality: payload(saveMunicipality, ({ row, changed }) => ({ municipality: row, changed })),
    saveRealm: payload(saveRealm, ({ row, changed }) => ({ realm: row, changed })),
    saveBondKind: payload(saveBondKind, ({ row, changed }) => ({ bondKind: row, changed })),
    issueInvitation: payload(issueInvitation, (outcome) => outcome),
    revokeInvitation: payload(revokeInvitation, (outcome) => outcome),
    redeemInvitation: payload(redeemInvitation, withPerson),
    createIdentityKey: payload(createKey, (secret) => ({ secret })),
    rotateIdentityKey: payload(rotateKey, (secret) => ({ secret })),
    revokeIdentityKey: payload(revokeKey, () => ({ secret: null })),
    saveOrgUnit: payload(saveOrgUnit, async ({ unitId, changed }, reader) => ({
      unit: await findUnitById(reader, unitId),
      changed,
    })),
    assignOrgPost: payload(assignOrgPost, withPerson),
    endOrgPost: payload(endOrgPost, withPerson),
    schedulePersonChange: payload(schedulePersonChange, withPerson),
    setPersonAttribute: payload(setPersonAttribute, withPerson),
    releasePersonFact: payload(releasePersonFact, withPerson),
    undoImportRun: payload(undoRun, (undone) => undone),
    saveAccessRule: payload(saveAccessRule, (outcome) => outcome),
    deleteAccessRule: payload(deleteAccessRule, (outcome) => outcome),
    setAccessException: payload(setAccessException, withPerson),
    claimSharedAccount: payload(claimSharedAccount, withPerson),
    reconcileServiceAccounts: payload(reconcileUpload, () => ({ changed: true })),
    startAccessReview: payload(startReview, (review) => ({ review, changed: true })),
    closeAccessReview: payload(closeReview, (outcome) => outcome),
    decideAccessReviewItem: payload(decideReviewItem, (outcome) => outcome),
    cancelPersonChange: payload(cancelPersonChange, withPerson),
  },
};
