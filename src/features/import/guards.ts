// Signs that a file is not what it seems, however well formed it is.
import { isMassChange } from "../../kernel/brake.js";
import { headerKey } from "./header-key.js";
import { problem } from "./problems.js";
import { type Change, type Finding, finding, Rejected } from "./report.js";
import { differs, digestOf } from "./row-state.js";
import type { Run } from "./run.js";
import type { StaffRow } from "./staff-list.js";

const MAX_ERRORS = 100;

/** Ids from another column would make everyone a second time. */
export function checkIdColumn({ list }: Run, lastTime: string | undefined): Finding[] {
  const column = list.headers.id ?? "";
  if (lastTime === undefined || headerKey(lastTime) === headerKey(column)) return [];
  return [finding(problem("ID_COLUMN_CHANGED", { header: column, lastTime }), null, column)];
}

/** A file that went through a spreadsheet says 1 for 0001, and would make everyone a second time. */
export function checkLeadingZeros(run: Run, rows: readonly StaffRow[]): void {
  const keyOf = (id: string, digest: string | null): string => `${id.replace(/^0+/, "")} ${digest}`;
  const fresh = rows.filter((row) => row.name && !run.known.has(row) && /^\d+$/.test(row.id));
  if (fresh.length === 0 || run.earlier.size === 0) return;
  const listed = new Set(run.list.rows.map((row) => row.id));
  const absent = new Map(
    [...run.earlier].flatMap(([id, state]) => (listed.has(id) ? [] : [[keyOf(id, state.nameDigest), id]])),
  );
  for (const row of fresh) {
    const id = absent.get(keyOf(row.id, digestOf(row.name ?? "")));
    if (id === undefined) continue;
    throw new Rejected([run.finding(row, "id", problem("ZEROS_LOST", { id: row.id, otherId: id }))]);
  }
}

/** The digests of a name under each way of spacing it. */
function spacings(name: string): string[] {
  return [name, ...[" ", "\u3000", ""].map((space) => name.replace(/\s+/g, space))].map(digestOf);
}

/**
 * A known id never turns into someone else, as it would if a row number were taken for the id. A new name with the
 * email or login id that went with it is an error. Another id's name or email alone is a warning.
 */
export function checkNobodyIsSwapped(run: Run, rows: readonly StaffRow[]): void {
  const changed = rows.filter(({ id, name, email }) => {
    const { nameDigest = null, emailDigest = null } = run.earlier.get(id) ?? {};
    return name && nameDigest ? differs(name, nameDigest) : emailDigest && differs(email, emailDigest);
  });
  if (changed.length === 0) return;
  const owners = new Map<string, string>();
  for (const [id, { nameDigest, emailDigest, loginDigest }] of run.earlier) {
    for (const other of ["", emailDigest, loginDigest]) owners.set(`${nameDigest} ${other}`, id);
    if (emailDigest) owners.set(emailDigest, id);
  }
  const changedIds = new Set(changed.map((row) => row.id));
  const errors: Finding[] = [];
  for (const row of changed) {
    const otherOwner = (keys: readonly string[]): string | undefined =>
      keys.map((key) => owners.get(key)).find((id) => id !== undefined && id !== row.id);
    const names = row.name ? spacings(row.name) : [];
    const [byEmail, byLogin, byName] = [row.email, row.login, ""].map((value) =>
      value == null ? undefined : otherOwner(names.map((name) => `${name} ${value && digestOf(value)}`)),
    );
    const byEmailAlone = otherOwner(row.email ? [digestOf(row.email)] : []);
    const ids = (otherId: string): Record<"id" | "otherId", string> => ({ id: row.id, otherId });
    if (byEmail) errors.push(run.finding(row, "id", problem("SWAPPED_NAME_AND_EMAIL", ids(byEmail))));
    else if (byLogin) errors.push(run.finding(row, "id", problem("SWAPPED_NAME_AND_LOGIN", ids(byLogin))));
    else if (byName && changedIds.has(byName)) run.warn(row, "id", problem("SWAPPED_NAME", ids(byName)));
    else if (byEmailAlone && changedIds.has(byEmailAlone))
      run.warn(row, "id", problem("SWAPPED_EMAIL", ids(byEmailAlone)));
  }
  if (errors.length > 0) throw new Rejected(errors.slice(0, MAX_ERRORS));
}

/** Tells if the run deactivates or renames too many of the `size` people whom the source had. */
export function brake(
  run: Run,
  updates: readonly Change[],
  size: number,
  comingLeavers: readonly string[] = [],
): Finding[] {
  const returned = [...run.known].filter(([{ id }, { state }]) => state.returned && !run.earlier.get(id)?.returned);
  const hit = updates.filter(
    ({ field, from, to }) => (field === "status" && to === "inactive") || (field === "name" && from !== null),
  );
  const count = new Set([
    ...hit.map((change) => change.personId),
    ...returned.map(([, { person }]) => person.canonical.id),
    ...comingLeavers,
  ]).size;
  if (!isMassChange(count, size)) return [];
  return [finding(problem("BRAKE", { people: count, size, source: run.source }))];
}
