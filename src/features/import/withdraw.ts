// The first pass: who the rows already are, and what they no longer say.

import { isTrusted } from "../../core/rules/trust.js";
import type { LinkState } from "../../core/write/state.js";
import { problem } from "./problems.js";
import { Rejected } from "./report.js";
import { blankState, differs } from "./row-state.js";
import type { Match, Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";

/** The person whom the row's id is linked to already, if any. */
export function findKnown(run: Run, row: StaffRow, id = row.id): (Match & { readonly link: LinkState }) | null {
  const holder = run.draft.linkHolder({ channel: run.source, externalId: id });
  if (holder === null) return null;
  const earlier = run.earlier.get(row.id);
  const known = {
    ...holder,
    state: earlier?.linkId === holder.link.id ? { ...earlier } : blankState(holder, holder.link),
  };
  run.watch(row, holder.person);
  run.known.set(row, known);
  run.states.set(row, known.state);
  return known;
}

/**
 * Takes back the email and the login id that an import gave, where the row has since lost them.
 * The whole file goes through here before anything is given out, so that two rows can swap theirs.
 */
export function withdraw(run: Run, row: StaffRow, linkedId = row.id): void {
  const { draft } = run;
  const known = findKnown(run, row, linkedId);
  if (known === null) return;
  const { person, link, state } = known;
  if (!isTrusted(link, "internal")) {
    const claimed = problem("ID_CLAIMED", { id: linkedId, personId: person.canonical.id });
    throw new Rejected([run.finding(row, "id", claimed)]);
  }

  if (state.emailDigest !== null && differs(row.email, state.emailDigest)) {
    // Freeing a blocked person's address would let them register afresh with it.
    const email = person.links.find(({ id }) => id === state.emailLinkId && person.canonical.status !== "blocked");
    if (email?.endedAt === null) draft.endLink(person, email);
    if (!email) run.warn(row, "email", problem("EMAIL_NOT_ENDED"));
    Object.assign(state, { emailDigest: null, emailLinkId: null, emailPending: false });
  }
  if (state.loginDigest !== null && differs(row.login, state.loginDigest)) {
    const login = person.bindings.find(({ id }) => id === state.bindingId);
    if (login && login.status !== "revoked") draft.setBindingStatus(person, login, "revoked");
    Object.assign(state, { loginDigest: null, bindingId: null });
  }
}

/** The addresses that stand in more than one row. */
export function repeatedEmails(rows: readonly StaffRow[]): Set<string> {
  const [seen, repeated] = [new Set<string>(), new Set<string>()];
  for (const { email } of rows) if (email) (seen.has(email) ? repeated : seen).add(email);
  return repeated;
}

/** Two rows of one merged person may have the same address without sharing it. Nor does a leaver share theirs with someone at work. */
export function findSharedEmails(run: Run, rows: readonly StaffRow[]): void {
  const hasLeft = (row: StaffRow): boolean => !row.waits && (row.left ?? run.earlier.get(row.id)?.hasLeft) === true;
  const inUse = new Set(rows.flatMap((row) => (hasLeft(row) ? [] : row.email)));
  const owners = new Map<string, object>();
  for (const row of rows) {
    if (!row.email || (hasLeft(row) && inUse.has(row.email))) continue;
    const owner = run.known.get(row)?.person ?? row;
    if ((owners.get(row.email) ?? owner) !== owner) run.sharedEmails.add(row.email);
    owners.set(row.email, owner);
  }
}
