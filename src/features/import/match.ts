// Whose each row is: the holder of its id, someone with its address, or a new person.
import { namedAs } from "../../core/commands/matching.js";
import { isLiveVerified } from "../../core/model.js";
import { getPlace } from "../../core/registry/registry.js";
import type { Named } from "../../core/rules/name-conflict.js";
import { isSamePerson } from "../../core/rules/same-person.js";
import { isTrusted } from "../../core/rules/trust.js";
import type { LinkState, Target } from "../../core/write/state.js";
import { ADDRESSES, stayOn } from "../statements/index.js";
import { problem } from "./problems.js";
import { Rejected } from "./report.js";
import type { Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";

export function namedInRow({ name = null, reading = null }: Pick<StaffRow, "name" | "reading">): Named {
  return { names: [{ displayName: name, nameReading: reading }], ofSource: true };
}

export function matchKnown(run: Run, row: StaffRow): void {
  const holder = run.draft.linkHolder({ channel: run.source, externalId: row.id });
  if (holder === null) return;
  const { person, record, link } = holder;
  if (!isTrusted(link, "internal"))
    throw new Rejected([run.finding(row, "id", problem("ID_CLAIMED", { id: row.id, personId: person.canonical.id }))]);
  run.watch.add(person, row.row || null);
  run.known.add(row);
  run.matches.set(row, { person, record, linkId: link.id });
}

/** Two rows of one merged person may have the same address without sharing it. Nor does a leaver share theirs with someone at work. */
export function findShared(run: Run, repeated: ReadonlySet<string>): void {
  for (const field of ADDRESSES) {
    const rows = run.survey.due.filter((row) => repeated.has(row[field] ?? ""));
    const inUse = new Set(rows.flatMap((row) => (run.survey.hasLeft(row) ? [] : row[field])));
    const owners = new Map<string, object>();
    for (const row of rows) {
      const address = row[field] ?? "";
      if (inUse.has(address) && run.survey.hasLeft(row)) continue;
      const owner = run.matches.get(row)?.person ?? row;
      if ((owners.get(address) ?? owner) !== owner) run.shared.add(address);
      owners.set(address, owner);
    }
  }
}

/** The holder of a new row's address, where that is enough to say that they are the row's person. */
function matchByAddress({ draft, shared, source }: Run, row: StaffRow, realmKey: string): Target | null {
  // A village's word for an address is good enough for its own list, while the person lives there.
  const isOwn = ({ link, person }: Target & { link: LinkState }): boolean =>
    person.canonical.realmKey === realmKey && link.vouchedBy?.includes(realmKey) === true;
  const isOtherId = (link: LinkState): boolean =>
    link.provider === source && (isLiveVerified(link) || draft.changes.endedLinks.includes(link));
  for (const channel of ADDRESSES) {
    const externalId = row[channel];
    const holder = externalId && !shared.has(externalId) ? draft.linkHolder({ channel, externalId }) : null;
    if (!holder || !(isTrusted(holder.link, "internal") || isOwn(holder))) continue;
    const { person } = holder;
    const known = {
      ...namedAs(draft, person),
      hasOtherId: person.links.some(isOtherId),
      needsSameName: person.canonical.status !== "active",
    };
    if (isSamePerson(known, namedInRow(row))) return holder;
  }
  return null;
}

/** A leaver's address may have passed to someone else, so a row that has left matches nobody. */
export function matchNew(run: Run, row: StaffRow, isLater: boolean): void {
  const { draft, survey } = run;
  const { source } = survey;
  if (source.realmKey === undefined) return;
  const { is } = stayOn(survey.stayOf(row, undefined), survey.day);
  const names = { displayName: row.name ?? null, nameReading: row.reading ?? null };
  const status = is === "ended" || is === "waiting" || isLater ? "inactive" : "active";
  const { person, record } =
    (is !== "ended" && matchByAddress(run, row, source.realmKey)) ||
    draft.create(getPlace(draft.registry, source), { issuer: source.name, ref: null }, names, status);
  run.watch.add(person, row.row);
  const link = draft.addLink(
    { person, record },
    { channel: source.name, externalId: row.takesRecordId ? record.id : row.id, verified: true },
  );
  run.matches.set(row, { person, record, linkId: link.id });
}

/** The record that each row's manager is, by their id in this source or their address. A circle is an error. */
export function findManagers(run: Run): Map<StaffRow, string | null> {
  const { draft, survey, matches } = run;
  const rows = [...matches.keys()].filter(({ manager }) => manager !== undefined);
  const found = new Map<StaffRow, string | null>();
  if (rows.length === 0) return found;
  const byEmail = new Map(
    [...matches].flatMap(([{ email }, { record }]) => (email && !run.shared.has(email) ? [[email, record.id]] : [])),
  );
  for (const row of rows) {
    const text = row.manager;
    const [byId, byAddress] = [run.source, "email"].map((channel) =>
      text ? draft.linkHolder({ channel, externalId: channel === "email" ? text.toLowerCase() : text }) : null,
    );
    const id =
      byId?.record.id ??
      byEmail.get(text?.toLowerCase() ?? "") ??
      (byAddress && isTrusted(byAddress.link, "internal") ? byAddress.record.id : null);
    // The person at the top is often given as their own manager.
    found.set(row, id === matches.get(row)?.record.id ? null : id);
    if (text && id === null && !survey.hasLeft(row)) run.warn(row, "manager", problem("UNKNOWN_MANAGER", { text }));
  }

  const above = new Map([...survey.known.values()].map((one) => [one.recordId, survey.heldBy(one).managerId]));
  for (const [row, id] of found) above.set(matches.get(row)?.record.id ?? "", survey.hasLeft(row) ? null : id);
  const reachesTop = new Set<string>();
  for (const row of rows) {
    const line = new Set<string>();
    for (
      let id: string | null | undefined = matches.get(row)?.record.id;
      id && !reachesTop.has(id);
      id = above.get(id)
    ) {
      if (line.has(id)) throw new Rejected([run.finding(row, "manager", problem("MANAGER_CYCLE", { id: row.id }))]);
      line.add(id);
    }
    for (const id of line) reachesTop.add(id);
  }
  return found;
}
