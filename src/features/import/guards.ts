// Signs that a file is not what it seems, however well formed it is.
import { namedAs } from "../../core/commands/matching.js";
import { isSamePerson } from "../../core/rules/same-person.js";
import type { PersonState } from "../../core/write/state.js";
import { isMassChange } from "../../kernel/brake.js";
import type { Outcome, Says } from "../statements/index.js";
import { headerKey } from "./header-key.js";
import { isPassword } from "./headers.js";
import { namedInRow } from "./match.js";
import { problem } from "./problems.js";
import { type Finding, finding, Rejected } from "./report.js";
import type { Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";

const MAX_ERRORS = 100;

/** A column that the file lacks says nothing. */
const differs = (row: StaffRow, says: Says, field: "name" | "email" | "login"): boolean =>
  row[field] !== undefined && row[field] !== (says[field] ?? null);

/** Ids from another column would make everyone a second time. */
export function checkIdColumn({ survey }: Run, lastTime: string | undefined): Finding[] {
  const column = survey.list.headers.id ?? "";
  if (lastTime === undefined || headerKey(lastTime) === headerKey(column)) return [];
  return [finding(problem("ID_COLUMN_CHANGED", { header: column, lastTime }), null, column)];
}

/** People without a name can be neither found nor told apart, and a column that is not read may hold it. */
export function checkNames({ survey, matches }: Run, isLeftOut: boolean): Finding[] {
  const { headers, ignored = [] } = survey.list;
  const makesPeople = [...matches.values()].some(({ person }) => person.version === null);
  const unread = ignored.filter((one) => !isPassword(one));
  return headers.name || isLeftOut || !makesPeople || unread.length === 0
    ? []
    : [finding(problem("NAME_NOT_READ", { headers: unread }))];
}

/** A file that went through a spreadsheet says 1 for 0001, or 1,001 for 1001, and would make everyone a second time. */
export function checkLeadingZeros(run: Run): void {
  const { due, known, rows } = run.survey;
  const keyOf = (id: string, name: string | null | undefined): string =>
    `${id
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\.0+$|[,'\s-]/g, "")
      .replace(/^0+/, "")} ${name}`;
  const fresh = due.filter((row) => row.name && !run.known.has(row));
  if (fresh.length === 0 || known.size === 0) return;
  const listed = new Set(rows.map((row) => row.id));
  const absent = new Map([...known].flatMap(([id, { says }]) => (listed.has(id) ? [] : [[keyOf(id, says.name), id]])));
  for (const row of fresh) {
    const id = absent.get(keyOf(row.id, row.name));
    if (id !== undefined)
      throw new Rejected([run.finding(row, "id", problem("ZEROS_LOST", { id: row.id, otherId: id }))]);
  }
}

/**
 * A known id never turns into someone else, as it would if a row number were taken for the id. A new name with the
 * email or login id that went with it is an error. Another id's name or email alone is a warning.
 */
export function checkNobodyIsSwapped(run: Run): void {
  const { known } = run.survey;
  const changed = [...run.known].filter((row) => {
    const says = known.get(row.id)?.says ?? {};
    return row.name && says.name ? differs(row, says, "name") : says.email && differs(row, says, "email");
  });
  if (changed.length === 0) return;
  const unspaced = (name: string | null | undefined): string => name?.replace(/\s+/g, "") ?? "";
  const owners = new Map<string, string>();
  for (const [id, { says }] of known) {
    for (const other of says.name ? ["", says.email, says.login] : [])
      owners.set(`${unspaced(says.name)} ${other}`, id);
    if (says.email && !says["shared:email"]) owners.set(says.email, id);
  }
  const changedIds = new Set(changed.map((row) => row.id));
  const errors: Finding[] = [];
  for (const row of changed) {
    const otherOwner = (key: string | null | undefined): string | undefined =>
      [owners.get(key ?? "")].find((id) => id !== row.id);
    const [byEmail, byLogin, byName] = [row.email, row.login, ""].map((value) =>
      value == null ? undefined : otherOwner(`${unspaced(row.name)} ${value}`),
    );
    const byEmailAlone = otherOwner(row.email);
    const ids = (otherId: string): Record<"id" | "otherId", string> => ({ id: row.id, otherId });
    if (byEmail) errors.push(run.finding(row, "id", problem("SWAPPED_NAME_AND_EMAIL", ids(byEmail))));
    else if (byLogin) errors.push(run.finding(row, "id", problem("SWAPPED_NAME_AND_LOGIN", ids(byLogin))));
    else if (byName && changedIds.has(byName)) run.warn(row, "id", problem("SWAPPED_NAME", ids(byName)));
    else if (byEmailAlone && changedIds.has(byEmailAlone))
      run.warn(row, "id", problem("SWAPPED_EMAIL", ids(byEmailAlone)));
  }
  if (errors.length > 0) throw new Rejected(errors.slice(0, MAX_ERRORS));
}

/** A source may give a leaver's id to someone else. A known row may take a conflicting name only while it is at work, and keeps its address. */
export function checkIdsAreNotReused(run: Run): void {
  const { survey, draft } = run;
  const errors = [...run.matches].flatMap(([row, { person }]) => {
    const was = survey.known.get(row.id)?.says;
    if (!was || !row.name || !differs(row, was, "name") || survey.flags.samePerson?.includes(row.id)) return [];
    const isReaddressed = differs(row, was, row.email || was.email ? "email" : "login");
    if (!survey.hadLeft(row) && !isReaddressed) return [];
    const holder = { names: [...namedInRow(was).names, ...namedAs(draft, person).names], ofSource: Boolean(was.name) };
    if (isSamePerson(holder, namedInRow(row))) return [];
    return run.finding(
      row,
      "id",
      problem("ID_REUSED", { id: row.id, text: row.name, was: was.name ?? person.names.displayName ?? "" }),
    );
  });
  if (errors.length > 0) throw new Rejected(errors.slice(0, MAX_ERRORS));
}

/** Tells if the run deactivates, sends back or renames too many of the source's people, now or on a later day. */
export function brake(run: Run, outcomes: ReadonlyMap<PersonState, Outcome>): Finding[] {
  const { survey } = run;
  function isHit({ before, now, coming }: Outcome): boolean {
    const leavesSooner = coming.added.some(
      ({ status, at }) => status === "inactive" && !coming.dropped.some((was) => was.status === status && was.at <= at),
    );
    const hasGone =
      (before.status === "active" && now.status === "inactive") ||
      (now.work.isReturned && before.realmKey !== now.realmKey);
    return hasGone || leavesSooner || (before.displayName !== null && before.displayName !== now.displayName);
  }
  const persons = new Set([...run.known].flatMap((row) => run.matches.get(row)?.person ?? []));
  const people = [...persons].flatMap((person) => outcomes.get(person) ?? []).filter(isHit).length;
  if (!isMassChange(people, 0)) return [];
  const everyone =
    survey.source.realmKey === undefined ? survey.rows : [...survey.known.keys()].map((id) => ({ row: 0, id }));
  const size = everyone.filter((row) => !survey.hadLeft(row)).length;
  return isMassChange(people, size) ? [finding(problem("BRAKE", { people, size, source: run.source }))] : [];
}
