// The hub's rules, kept in memory in the plainest way. It shares no code with the hub. Records are known by number.

export const REALMS = { "village-a": "external", "village-b": "external", "village-c": "internal" };
export const BONDS = ["linked", "verified", "contracted", "internal"];
export const STATUSES = ["ACTIVE", "INACTIVE", "BLOCKED"];

class Refused extends Error {}

function refuse(code) {
  throw new Refused(code);
}

export const stricter = (a, b) => STATUSES[Math.max(STATUSES.indexOf(a), STATUSES.indexOf(b))];
const zoneOf = (record) => REALMS[record.realm];
const sees = (clearance, zone) => clearance === "internal" || zone === "external";
const rootOf = (record) => (record.parent ? rootOf(record.parent) : record);
const isUnder = (record, top) => record === top || (record.parent !== null && isUnder(record.parent, top));
const seesRecord = (clearance, record) => sees(clearance, zoneOf(record)) && sees(clearance, zoneOf(rootOf(record)));
const seesRow = (clearance, row) => sees(clearance, row.zone) && seesRecord(clearance, row.record);
const outcome = (record, changed, warnings = []) => ({ person: rootOf(record).n, changed, warnings: warnings.sort() });

export class Model {
  /** A merged record's `status` is the one that it had before. */
  records = [];
  links = [];
  bindings = [];
  marks = [];
  /** Each time that a link or binding was added, or a revoked binding granted again. */
  additions = [];

  /** The outcome of an operation by a caller of that clearance, or `{ refused }`. */
  apply(operation, clearance, input) {
    try {
      return this[operation](clearance, input);
    } catch (error) {
      if (error instanceof Refused) return { refused: error.message };
      throw error;
    }
  }

  groupOf(record) {
    return this.records.filter((other) => rootOf(other) === rootOf(record));
  }

  rowsOf(rows, record, clearance = "internal") {
    return rows.filter((row) => rootOf(row.record) === rootOf(record) && sees(clearance, row.zone));
  }

  find(clearance, n) {
    return seesRecord(clearance, this.records[n]) ? this.records[n] : refuse("NOT_FOUND");
  }

  changeable(clearance, ...numbers) {
    const records = numbers.map((n) => this.find(clearance, n));
    return records.some((record) => record.erased) ? refuse("PERSON_ERASED") : records;
  }

  addRow(rows, record, fields) {
    rows.push({ ...fields, record, zone: zoneOf(rootOf(record)) });
    this.noteAddition(rows.at(-1));
  }

  /** `along` is who has been one person with the row's record ever since. */
  noteAddition(row) {
    this.additions.push({ row, zone: zoneOf(rootOf(row.record)), along: this.groupOf(row.record) });
  }

  linkHolder(key) {
    return this.links.find((link) => link.key === key && link.live && link.verified);
  }

  accountHolder(key) {
    return this.bindings.find((binding) => binding.key === key && binding.status !== "REVOKED");
  }

  nameOf(clearance, record) {
    const visible = [rootOf(record), ...this.groupOf(record)].filter((one) => seesRecord(clearance, one));
    return visible.find((one) => one.name !== null)?.name ?? null;
  }

  attach(clearance, record, { key, verified }) {
    const same = this.rowsOf(this.links, record, clearance).filter((link) => link.live && link.key === key);
    if (same.some((link) => link.verified || !verified)) return false;
    for (const link of same) if (link.record === record) link.live = false;
    this.addRow(this.links, record, { key, verified, live: true });
    return true;
  }

  registerPerson(clearance, { realm, bond, name, links }) {
    if (!sees(clearance, REALMS[realm])) refuse("NOT_FOUND");
    if (bond === "internal" && REALMS[realm] === "external") refuse("ZONE_CONFLICT");
    const holders = links.flatMap((link) => (link.verified && this.linkHolder(link.key)) || []);
    if (holders.some((holder) => !seesRow(clearance, holder))) refuse("LINK_TAKEN");
    if (new Set(holders.map((holder) => rootOf(holder.record))).size > 1) refuse("AMBIGUOUS_MATCH");

    let record = holders[0]?.record;
    if (record && rootOf(record).status !== "ACTIVE") refuse("PERSON_NOT_ACTIVE");
    if (!record) {
      record = { n: this.records.length, origin: realm, realm, bond, name, status: "ACTIVE", parent: null };
      this.records.push(record);
    }
    const added = links.filter((link) => this.attach(clearance, record, link));
    const named = name !== null && this.nameOf(clearance, record) === null;
    if (named) rootOf(record).name = name;
    return outcome(record, holders.length === 0 || added.length > 0 || named);
  }

  updateProfile(clearance, { person, name }) {
    const [record] = this.changeable(clearance, person);
    const changed = name !== this.nameOf(clearance, record) && name !== rootOf(record).name;
    if (changed) rootOf(record).name = name;
    return outcome(record, changed);
  }

  addLink(clearance, { person, link }) {
    const [record] = this.changeable(clearance, person);
    const holder = link.verified && this.linkHolder(link.key);
    if (holder && (rootOf(holder.record) !== rootOf(record) || !seesRow(clearance, holder))) refuse("LINK_TAKEN");
    return outcome(record, this.attach(clearance, record, link));
  }

  endLink(clearance, { person, key }) {
    const [record] = this.changeable(clearance, person);
    const same = this.rowsOf(this.links, record).filter((link) => link.key === key && seesRow(clearance, link));
    if (same.length === 0) refuse("NOT_FOUND");
    const changed = same.some((link) => link.live);
    for (const link of same) link.live = false;
    return outcome(record, changed);
  }

  set(root, field, value) {
    if (root[field] === value) return outcome(root, false);
    if (root.erased) refuse("PERSON_ERASED");
    root[field] = value;
    if (field === "status") root.revivedBy = null;
    return outcome(root, true);
  }

  changeBond(clearance, { person, bond }) {
    const root = rootOf(this.find(clearance, person));
    if (bond === "internal" && zoneOf(root) === "external") refuse("ZONE_CONFLICT");
    return this.set(root, "bond", bond);
  }

  moveRealm(clearance, { person, realm }) {
    const root = rootOf(this.find(clearance, person));
    if (!sees(clearance, REALMS[realm])) refuse("NOT_FOUND");
    if (root.bond === "internal" && REALMS[realm] === "external") refuse("ZONE_CONFLICT");
    return this.set(root, "realm", realm);
  }

  changeStatus(clearance, { person, status }) {
    return this.set(rootOf(this.find(clearance, person)), "status", status);
  }

  bindService(clearance, { person, key, status }) {
    const [record] = this.changeable(clearance, person);
    const same = this.rowsOf(this.bindings, record).filter((one) => one.key === key && seesRow(clearance, one));
    const holder = this.accountHolder(key);
    const known = same.includes(holder) ? holder : (same.find((one) => one.record === record) ?? same[0]);
    if (known && (status === null || status === known.status)) return outcome(record, false);
    if (holder && holder !== known) refuse("ACCOUNT_TAKEN");
    if (known?.status === "REVOKED") this.noteAddition(known);
    if (known) known.status = status;
    else this.addRow(this.bindings, record, { key, status: status ?? "ACTIVE" });
    return outcome(record, true);
  }

  areMarked(a, b) {
    return this.marks.some((mark) => [a, b].every((root) => mark.map(rootOf).includes(root)));
  }

  markDistinct(clearance, { first, second }) {
    const records = this.changeable(clearance, first, second);
    const [a, b] = records.map(rootOf);
    if (a === b) refuse("INVALID_INPUT");
    const changed = !this.marks.some((mark) => records.every((record) => mark.includes(record)));
    if (changed) this.marks.push(records);
    return outcome(a, changed);
  }

  planMerge(clearance, { first, second, keep, status, force }) {
    const [a, b, wanted] = this.changeable(clearance, first, second, ...(keep === null ? [] : [keep])).map(rootOf);
    if (first === second || (wanted && wanted !== a && wanted !== b)) refuse("INVALID_INPUT");
    if (a === b) return { kept: a, warnings: [] };
    if (!force && this.areMarked(a, b)) refuse("MARKED_DISTINCT");

    const rank = (root) => (zoneOf(root) === "internal" ? BONDS.length : 0) + BONDS.indexOf(root.bond);
    const kept = wanted ?? [a, b].sort((x, y) => rank(y) - rank(x) || x.n - y.n)[0];
    const merged = kept === a ? b : a;
    if (zoneOf(kept) === "external" && zoneOf(merged) === "internal") refuse("ZONE_CONFLICT");

    const blocked = stricter(a.status, b.status) === "BLOCKED";
    if (blocked ? status && status !== "BLOCKED" : !status && a.status !== b.status) refuse("STATUS_CONFLICT");
    const result = blocked ? "BLOCKED" : (status ?? a.status);

    const [ours, theirs] = [a, b].map((root) =>
      this.rowsOf(this.bindings, root)
        .filter((one) => one.status !== "REVOKED" && seesRow(clearance, one))
        .map((one) => one.key.split(" ")[0]),
    );
    const warnings = [
      ...[...new Set(ours)].filter((service) => theirs.includes(service)).map(() => "DUPLICATE_SERVICE"),
      ...[a, b].filter((root) => root.status !== result).map(() => "STATUS_CHANGED"),
      ...(zoneOf(a) === zoneOf(b) ? [] : ["ZONE_CHANGED"]),
    ];
    return { kept, merged, result, warnings };
  }

  mergePreview(clearance, input) {
    const { kept, warnings } = this.planMerge(clearance, input);
    return outcome(kept, false, warnings);
  }

  mergePersons(clearance, input) {
    const { kept, merged, result, warnings } = this.planMerge(clearance, input);
    if (!merged) return outcome(kept, false);
    if (kept.status !== result) kept.revivedBy = result === "ACTIVE" ? merged : null;
    kept.status = result;
    merged.parent = kept;
    return outcome(kept, true, warnings);
  }

  unmergePerson(clearance, { person }) {
    const [record] = this.changeable(clearance, person);
    const { parent } = record;
    if (!parent) return outcome(record, false);
    const root = rootOf(record);
    const whileOne = this.additions.filter(
      ({ zone, along }) => along.includes(record) && along.includes(parent) && sees(clearance, zone),
    );
    const addedWhileOne = (rows) =>
      rows.filter((row) => whileOne.some((addition) => addition.row === row) && seesRow(clearance, row));
    const warnings = [
      ...addedWhileOne(this.links).map(() => "LINK_ADDED"),
      ...addedWhileOne(this.bindings).map(() => "BINDING_ADDED"),
      ...(zoneOf(record) === zoneOf(root) ? [] : ["ZONE_CHANGED"]),
    ];
    for (const addition of this.additions) {
      const leaves = isUnder(addition.row.record, record);
      addition.along = addition.along.filter((other) => isUnder(other, record) === leaves);
    }
    record.parent = null;
    record.status = stricter(record.status, root.status);
    if (parent.revivedBy === record) {
      parent.status = stricter(parent.status, "INACTIVE");
      parent.revivedBy = null;
    }
    return outcome(record, true, warnings);
  }

  erasePerson(clearance, { person, force }) {
    const record = this.find(clearance, person);
    if (record.erased) return outcome(record, false);
    const bindings = this.rowsOf(this.bindings, record);
    if (!force && bindings.some((one) => one.status !== "REVOKED")) refuse("STILL_IN_USE");
    for (const binding of bindings) Object.assign(binding, { key: null, status: "REVOKED" });
    for (const link of this.rowsOf(this.links, record)) Object.assign(link, { key: null, live: false });
    for (const member of this.groupOf(record)) {
      Object.assign(member, { name: null, erased: true, status: stricter(member.status, "INACTIVE") });
    }
    return outcome(record, true);
  }

  /** What a reader of that clearance is told about a record. */
  view(clearance, n) {
    const record = this.records[n];
    if (!seesRecord(clearance, record)) return null;
    const root = rootOf(record);
    const group = this.groupOf(record).filter((one) => seesRecord(clearance, one));
    const rows = (all) => this.rowsOf(all, record).filter((row) => seesRow(clearance, row));
    return {
      status: record.parent ? "MERGED" : record.status,
      canonical: root.n,
      canonicalStatus: root.status,
      active: root.status === "ACTIVE",
      mergedInto: record.parent && (seesRecord(clearance, record.parent) ? record.parent : root).n,
      ids: [root, ...group.filter((one) => one !== root)].map((one) => one.n),
      origins: group.filter((one) => sees(clearance, REALMS[one.origin])).map((one) => [one.n, one.origin]),
      name: this.nameOf(clearance, record),
      realm: root.realm,
      bond: root.bond,
      erased: Boolean(record.erased),
      links: rows(this.links)
        .map((link) => [link.record.n, link.key, link.verified, link.live])
        .sort(),
      services: rows(this.bindings)
        .map((binding) => [binding.record.n, binding.key, binding.status])
        .sort(),
    };
  }

  personByLink(clearance, key) {
    const holder = this.linkHolder(key);
    return holder && seesRow(clearance, holder) ? rootOf(holder.record).n : null;
  }

  personByService(clearance, key) {
    const holder = this.accountHolder(key);
    return holder?.status === "ACTIVE" && seesRow(clearance, holder) ? rootOf(holder.record).n : null;
  }
}
