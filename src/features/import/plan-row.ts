// The second pass: each row finds or becomes a person, who gets what the row newly says.

import { namedAs } from "../../core/commands/matching.js";
import { isLiveVerified, type Names } from "../../core/model.js";
import type { Place } from "../../core/registry/registry.js";
import { getBondKind } from "../../core/registry/registry.js";
import { filledNames } from "../../core/rules/names.js";
import { promoted } from "../../core/rules/promotion.js";
import { isSamePerson } from "../../core/rules/same-person.js";
import { isTrusted } from "../../core/rules/trust.js";
import type { LinkState, Target } from "../../core/write/state.js";
import { splitName } from "../../kernel/name-parts.js";
import { isLeaver, type Votes, voteOf } from "./leavers.js";
import { problem } from "./problems.js";
import { namedInRow } from "./reused-ids.js";
import { blankState, differs, digestOf, namePartsOf } from "./row-state.js";
import type { Match, Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";

function namesOf(row: StaffRow): Names {
  return { displayName: row.name ?? null, nameReading: row.reading ?? null };
}

/**
 * The holder of a new row's email, where that is enough to say that they are the row's person. A leaver's
 * address may have passed to someone else, so a row that has left matches nobody.
 */
function matchByEmail(run: Run, row: StaffRow): Target | null {
  const { email, left, waits } = row;
  if (!email || (left && !waits) || run.sharedEmails.has(email)) return null;
  const holder = run.draft.linkHolder({ channel: "email", externalId: email });
  if (!holder || !isTrusted(holder.link, "internal")) return null;
  const { person } = holder;
  const isOtherId = (link: LinkState): boolean => isLiveVerified(link) || run.draft.changes.endedLinks.includes(link);
  const hasOtherId = person.links.some((link) => link.provider === run.source && isOtherId(link));
  const needsSameName = person.canonical.status !== "active";
  return isSamePerson({ ...namedAs(run.draft, person), hasOtherId, needsSameName }, namedInRow(row)) ? holder : null;
}

function admit(run: Run, row: StaffRow, place: Place): Match {
  const { draft, source } = run;
  const matched = matchByEmail(run, row);
  const target =
    matched ?? draft.create(place, { issuer: source, ref: null }, namesOf(row), row.left ? "inactive" : "active");
  if (!matched) run.created.set(row, target.person);
  else if (row.waits) run.watch(row, matched.person);
  else promote(run, row, matched, place);
  const externalId = row.takesRecordId ? target.record.id : row.id;
  const state = blankState(target, draft.addLink(target, { channel: source, externalId, verified: true }));
  // Someone already known is promoted on their first day, as a returned leaver is on being hired again.
  state.returned = matched !== null && row.waits === true;
  run.states.set(row, state);
  return { person: target.person, record: target.record, state };
}

/** For someone who was in the hub before their row was first imported. */
function promote(run: Run, row: StaffRow, { person }: Target, place: Place): void {
  const { id, status } = person.canonical;
  run.watch(row, person);
  if (status !== "active" && !row.left) run.warn(row, "id", problem("MATCH_NOT_ACTIVE", { personId: id, status }));
  run.draft.update(person, promoted(person.canonical, place, run.draft.registry));
}

/** --move: out of the internal zone too, where a bond that cannot be held gives way to the source's. */
export function moveRow(run: Run, row: StaffRow, place: Place, votes: Votes): void {
  const { draft } = run;
  const person = run.known.get(row)?.person;
  if (!person) return;
  if (isLeaver(person, votes)) {
    run.warn(row, "id", problem("LEAVER_NOT_MOVED", { personId: person.canonical.id }));
    return;
  }
  const { bondCode } = promoted(person.canonical, place, draft.registry);
  const fits = place.realm.zone === "internal" || !getBondKind(draft.registry, bondCode).internalOnly;
  draft.update(person, { realmKey: place.realm.key, bondCode: fits ? bondCode : place.bond.code });
}

/** A name that changed in the file replaces the hub's. One that the file gives for the first time only fills a gap. */
function planNames(run: Run, row: StaffRow, { person, record, state }: Match): void {
  const replaces = {
    displayName: state.nameDigest === null ? undefined : differs(row.name, state.nameDigest),
    nameReading: state.readingDigest === null ? undefined : differs(row.reading, state.readingDigest),
  };
  if (replaces.displayName && state.familyName && state.givenName && !row.familyName !== !row.givenName)
    run.warn(row, "name", problem("NAME_PART_BLANK", { text: row.name ?? "" }));
  Object.assign(state, namePartsOf(row, state));
  if (row.formerName && row.formerName !== state.formerName) {
    const given = state.givenName ?? splitName(row.name ?? "").givenName;
    const isFamilyNameAlone = splitName(row.formerName).givenName === null;
    const inFull = isFamilyNameAlone ? `${row.formerName} ${given ?? ""}` : row.formerName;
    run.draft.changes.formerNames.push({ person, record, name: row.formerName, inFull });
  }
  if (row.formerName !== undefined) state.formerName = row.formerName;
  if (row.name) Object.assign(state, { name: row.name, nameDigest: digestOf(row.name) });
  if (row.reading) Object.assign(state, { reading: row.reading, readingDigest: digestOf(row.reading) });
  run.draft.rename(person, filledNames(person.names, namesOf(row), replaces));
}

/** Call it once the statuses are settled. `given` holds the address links that sources gave, which a leaver gives up to a newcomer. */
export function planEmailLink(run: Run, row: StaffRow, match: Match, given: ReadonlySet<string>): void {
  const { draft } = run;
  const { person, state } = match;
  if (!row.email || state.returned) return;
  const handle = { channel: "email", externalId: row.email };
  let holder = draft.linkHolder(handle);
  if (run.sharedEmails.has(row.email)) {
    const code = holder?.person === person ? "SHARED_EMAIL_KEPT" : "SHARED_EMAIL";
    run.warn(row, "email", problem(code, { text: row.email }));
    return;
  }
  if (state.emailDigest !== null && !state.emailPending) return;
  state.emailDigest = digestOf(row.email);
  if (holder?.person === person) return;

  if (holder?.person.canonical.status === "inactive" && given.has(holder.link.id) && (row.waits || !state.hasLeft)) {
    // The leaver keeps it as evidence, so that the pair is suggested.
    run.warn(row, "email", problem("EMAIL_TAKEN_OVER", { text: row.email, personId: holder.person.canonical.id }));
    draft.endLink(holder.person, holder.link);
    draft.addLink(holder, { ...handle, verified: false });
    holder = null;
  }
  const unverified = person.links.find(({ id, endedAt }) => id === state.emailLinkId && endedAt === null);
  if (holder) {
    const code = isTrusted(holder.link, "internal") ? "EMAIL_HELD" : "EMAIL_CLAIMED";
    run.warn(row, "email", problem(code, { text: row.email, personId: holder.person.canonical.id }));
    if (unverified) return;
  }
  if (unverified) draft.endLink(person, unverified);
  state.emailLinkId = draft.addLink(match, { ...handle, verified: !holder }).id;
}

function planLogin(run: Run, row: StaffRow, match: Match): void {
  const { person, state } = match;
  if (!row.login || state.loginDigest !== null) return;
  const account = { channel: run.source, externalId: row.login };
  const holder = run.draft.accountHolder(account)?.person;
  if (holder && holder !== person) {
    run.warn(row, "login", problem("LOGIN_TAKEN", { text: row.login, personId: holder.canonical.id }));
    return;
  }
  state.loginDigest = digestOf(row.login);
  if (holder) return;
  state.bindingId = run.draft.bind(match, account, "active").id;
}

export function planRow(run: Run, row: StaffRow, place: Place): Match {
  const known = run.known.get(row);
  const isRehired = known?.state.returned && !voteOf(row, known.state, run.list).hasLeft;
  if (known && isRehired) Object.assign(known.state, { returned: false, emailDigest: null, loginDigest: null });
  if (known && (isRehired || known.state.linkId !== run.earlier.get(row.id)?.linkId)) promote(run, row, known, place);
  const match = known ?? admit(run, row, place);
  planNames(run, row, match);
  // An account of someone inactive would be listed among those to revoke.
  if (!row.waits && !match.state.returned) planLogin(run, row, match);
  return match;
}
