// The hub's rules, kept in memory in the plainest way. It shares no code with the hub. Records are known by number.

export const REALMS = { "village-a": "external", "village-b": "external", "village-c": "internal" };
export const BONDS = ["linked", "verified", "contracted", "internal"];
export const STATUSES = ["ACTIVE", "INACTIVE", "BLOCKED"];
const MAX_BONDS = { "village-a": "verified", "village-b": "contracted", "village-c": "internal" };
const SERVICE_REALMS = { drupal: "village-a", salesforce: "village-b" };

export const CALLERS = {
  internal: { clearance: "internal" },
  external: { clearance: "external" },
  a: { clearance: "external", realms: ["village-a"] },
  b: { clearance: "external", realms: ["village-b"] },
  "a, internal": { clearance: "internal", realms: ["village-a"] },
  "a and b": { clearance: "external", realms: ["village-a", "village-b"] },
  "a and b, internal": { clearance: "internal", realms: ["village-a", "village-b"] },
  c: { clearance: "internal", realms: ["village-c"] },
};

class Refused extends Error {}

function refuse(code) {
  throw new Refused(code);
}

const stricter = (a, b) => STATUSES[Math.max(STATUSES.indexOf(a), STATUSES.indexOf(b))];
const zoneOf = (record) => REALMS[record.realm];
const sees = (caller, zone) => caller.clearance === "internal" || zone === "external";
const owns = (caller, realm) => caller.realms?.includes(realm) ?? true;
const outranks = (bond, other) => BONDS.indexOf(bond) > BONDS.indexOf(other);
const rootOf = (record) => (record.parent ? rootOf(record.parent) : record);
const isUnder = (record, top) => record === top || (record.parent !== null && isUnder(record.parent, top));
const reaches = (caller, record) => sees(caller, zoneOf(record)) && sees(caller, zoneOf(rootOf(record)));
const reachesRow = (caller, row) => sees(caller, row.zone) && reaches(caller, row.record);
const ownVouches = (caller, row) => row.vouches.filter(({ realm, zone }) => owns(caller, realm) && sees(caller, zone));
const seesRow = (caller, row) => reachesRow(caller, row) && (!caller.realms || ownVouches(caller, row).length > 0);
const realmsOf = (vouches) => vouches.filter((vouch) => vouch.live).map((vouch) => vouch.realm);
const isLiveFor = (caller, link) =>
  link.live && seesRow(caller, link) && (!caller.realms || realmsOf(ownVouches(caller, link)).length > 0);
/** A local link is verified for a caller who has no realm beyond its writer's. */
const isVerifiedFor = (caller, link) =>
  link.verified || Boolean(link.localTo && caller.realms?.every((realm) => link.localTo.includes(realm)));
const vouchOf = (realm, record) => ({ realm, zone: zoneOf(rootOf(record)), live: true });

function allow(isAllowed) {
  if (!isAllowed) refuse("FORBIDDEN");
}

const checkResident = (caller, record) => allow(owns(caller, rootOf(record).realm));
const checkMaxBond = (caller, realm, bond) => allow(!caller.realms || !outranks(bond, MAX_BONDS[realm]));
const outcome = (record, changed, warnings = []) => ({ person: rootOf(record).n, changed, warnings: warnings.sort() });

export class Model {
  /** A merged record's `status` is the one that it had before. */
  records = [];
  links = [];
  bindings = [];
  marks = [];
  invitations = [];
  /** The names that realms have for people who live elsewhere, oldest first. */
  keptNames = [];
  /** Each time that a link or binding was added, or a revoked binding granted again. */
  additions = [];

  /** The outcome of a caller's operation, or `{ refused }`. */
  apply(operation, caller, input) {
    try {
      const result = this[operation](CALLERS[caller], input);
      // After an unmerge, the caller may not know the record that has left.
      const isHidden = "person" in result && !this.seesRecord(CALLERS[caller], this.records[result.person]);
      return isHidden ? { ...result, person: null } : result;
    } catch (error) {
      if (error instanceof Refused) return { refused: error.message };
      throw error;
    }
  }

  groupOf(record) {
    return this.records.filter((other) => rootOf(other) === rootOf(record));
  }

  rowsOf(rows, record) {
    return rows.filter((row) => rootOf(row.record) === rootOf(record));
  }

  realmsKnowing(record) {
    return Object.keys(REALMS).filter((realm) => this.groupOf(record).some((one) => one.knownTo.includes(realm)));
  }

  seesRecord(caller, record) {
    return reaches(caller, record) && this.realmsKnowing(record).some((realm) => owns(caller, realm));
  }

  /** The realm that a change to this person belongs to. */
  realmFor(caller, record) {
    const { realm } = rootOf(record);
    return owns(caller, realm) ? realm : caller.realms.find((one) => this.realmsKnowing(record).includes(one));
  }

  checkMaySetStatus(caller, record) {
    checkResident(caller, record);
    const live = [
      ...this.rowsOf(this.links, record).filter((link) => link.live && link.verified),
      ...this.rowsOf(this.bindings, record).filter((binding) => binding.status !== "REVOKED"),
    ];
    allow(live.flatMap((row) => realmsOf(row.vouches)).every((realm) => owns(caller, realm)));
  }

  find(caller, n) {
    return this.seesRecord(caller, this.records[n]) ? this.records[n] : refuse("NOT_FOUND");
  }

  changeable(caller, ...numbers) {
    return numbers.map((n) => (this.find(caller, n).erased ? refuse("PERSON_ERASED") : this.records[n]));
  }

  addRow(rows, record, realm, fields) {
    rows.push({ ...fields, record, zone: zoneOf(rootOf(record)), vouches: [vouchOf(realm, record)] });
    this.noteAddition(rows.at(-1));
  }

  /** `along` is who has been one person with the row's record ever since. */
  noteAddition(row) {
    const { realm } = row.vouches[0];
    this.additions.push({ row, realm, zone: zoneOf(rootOf(row.record)), along: this.groupOf(row.record) });
  }

  linkHolder(key) {
    return this.links.find((link) => link.key === key && link.live && link.verified);
  }

  /** A confined caller's own link comes before anyone else's. */
  holderFor(caller, key) {
    const holder = this.linkHolder(key);
    if (!caller.realms || (holder && isLiveFor(caller, holder))) return holder;
    return (
      this.links.find((link) => link.key === key && isVerifiedFor(caller, link) && isLiveFor(caller, link)) ?? holder
    );
  }

  accountHolder(key) {
    return this.bindings.find((binding) => binding.key === key && binding.status !== "REVOKED");
  }

  nameOf(caller, record) {
    const visible = [rootOf(record), ...this.groupOf(record)].filter((one) => reaches(caller, one));
    return visible.find((one) => one.name !== null)?.name ?? null;
  }

  keptName(caller, record) {
    const kept = this.rowsOf(this.keptNames, record).filter(
      (one) => owns(caller, one.realm) && reachesRow(caller, one),
    );
    return kept.at(-1)?.name ?? null;
  }

  keepName(record, realm, name) {
    this.keptNames.push({ record, realm, name, zone: zoneOf(rootOf(record)) });
  }

  /** The realm that a person leaves keeps the name that it knew. */
  leave(root, forRealm) {
    if (root.realm !== forRealm) this.keepName(root, root.realm, this.nameOf({ clearance: zoneOf(root) }, root));
  }

  /** A confined caller withdraws its vouches, and the link ends with the last. */
  letGo(caller, link) {
    for (const vouch of link.vouches) if (owns(caller, vouch.realm)) vouch.live = false;
    link.live = realmsOf(link.vouches).length > 0;
    if (caller.realms || !link.verified) return;
    for (const copy of this.rowsOf(this.links, link.record))
      if (copy.localTo && copy.key === link.key) copy.live = false;
  }

  attach(caller, record, realm, { key, verified }) {
    const same = this.rowsOf(this.links, record).filter((link) => link.key === key && isLiveFor(caller, link));
    const held = caller.realms && verified && this.linkHolder(key);
    const isLocal =
      verified && (!owns(caller, rootOf(record).realm) || (held && rootOf(held.record) !== rootOf(record)));
    const isOfRealm = (link) => realmsOf(ownVouches(caller, link)).includes(realm);
    const hasIt = isLocal
      ? same.some((link) => isVerifiedFor(caller, link) && isOfRealm(link))
      : held
        ? isOfRealm(held)
        : same.some((link) => link.verified || !verified);
    if (hasIt) return false;
    for (const link of same) if (link.record === record && !link.verified && !link.localTo) this.letGo(caller, link);
    if (isLocal) this.addRow(this.links, record, realm, { key, verified: false, localTo: caller.realms, live: true });
    else if (held) held.vouches.push(vouchOf(realm, record));
    else this.addRow(this.links, record, realm, { key, verified, live: true });
    return true;
  }

  checkPlace(caller, realm, bond) {
    allow(owns(caller, realm));
    if (!sees(caller, REALMS[realm])) refuse("NOT_FOUND");
    if (bond === "internal" && REALMS[realm] === "external") refuse("ZONE_CONFLICT");
    checkMaxBond(caller, realm, bond);
  }

  /** The record that a registration through this realm is about, if there is one. */
  match(caller, realm, links) {
    const holders = links.flatMap((link) => (link.verified && this.holderFor(caller, link.key)) || []);
    if (holders.length === 0) return null;
    if (holders.some((holder) => !reachesRow(caller, holder))) refuse("LINK_TAKEN");
    const own = holders.filter((holder) => isLiveFor(caller, holder) && this.seesRecord(caller, holder.record));
    const peopleOf = (some) => new Set(some.map((holder) => rootOf(holder.record))).size;
    if (peopleOf(holders) > 1) refuse(peopleOf(own) > 1 ? "AMBIGUOUS_MATCH" : "LINK_TAKEN");

    const { record } = own[0] ?? holders[0];
    if (rootOf(record).status !== "ACTIVE") refuse(own.length > 0 ? "PERSON_NOT_ACTIVE" : "LINK_TAKEN");
    const isOfRealm = (row) => realmsOf(row.vouches).includes(realm);
    const ofRealm = this.rowsOf(this.links, record).filter((link) => link.live && isOfRealm(link));
    const hasLink = ofRealm.some((link) => isVerifiedFor(caller, link));
    const matches = (link) => (link.verified || link.localTo) && holders.some((holder) => holder.key === link.key);
    const hasAccount = this.rowsOf(this.bindings, record).some((one) => one.status !== "REVOKED" && isOfRealm(one));
    const hasAccess = hasLink || (hasAccount && this.realmsKnowing(record).includes(realm));
    if (caller.realms && hasAccess && !ofRealm.some(matches)) refuse("LINK_TAKEN");
    return record;
  }

  create(caller, { realm, bond }, { name, links }) {
    const n = this.records.length;
    const record = { n, origin: realm, realm, bond, name, status: "ACTIVE", parent: null, knownTo: [realm] };
    this.records.push(record);
    for (const link of links) this.attach(caller, record, realm, link);
    return record;
  }

  /** Gives someone known what they lack, and says whether there was anything. */
  complete(caller, record, realm, { name, links }, joins = Boolean(caller.realms)) {
    const joined = joins && !record.knownTo.includes(realm);
    if (joined) record.knownTo.push(realm);
    const added = links.filter((link) => this.attach(caller, record, realm, link));
    const isResident = owns(caller, rootOf(record).realm);
    const had = isResident ? this.nameOf(caller, record) : this.keptName({ ...caller, realms: [realm] }, record);
    const named = name !== null && had === null;
    if (named && isResident) rootOf(record).name = name;
    else if (named) this.keepName(record, realm, name);
    return joined || added.length > 0 || named;
  }

  registerPerson(caller, input) {
    this.checkPlace(caller, input.realm, input.bond);
    const record = this.match(caller, input.realm, input.links);
    if (!record) return outcome(this.create(caller, input, input), true);
    return outcome(record, this.complete(caller, record, input.realm, input));
  }

  issueInvitation(caller, { realm, bond, maxUses }) {
    this.checkPlace(caller, realm, bond);
    return {
      invitation: this.invitations.push({ realm, bond, maxUses, byVillage: Boolean(caller.realms), users: [] }) - 1,
    };
  }

  redeemInvitation(caller, input) {
    const invitation = this.invitations[input.invitation];
    if (!invitation || !owns(caller, invitation.realm) || !sees(caller, REALMS[invitation.realm]))
      refuse("INVITATION_INVALID");
    const { realm, bond, users } = invitation;
    const record = this.match(caller, realm, input.links);
    if (record && users.some((user) => rootOf(user) === rootOf(record)))
      return outcome(record, this.complete(caller, record, realm, input));
    if (users.length === invitation.maxUses) refuse("INVITATION_INVALID");
    users.push(record ?? this.create(caller, invitation, input));
    if (!record) return outcome(users.at(-1), true);

    const root = rootOf(record);
    const ofVillage = invitation.byVillage || Boolean(caller.realms);
    const [raises, canMove] = [outranks(bond, root.bond), zoneOf(root) === "external" || REALMS[realm] === "internal"];
    const promotes = !ofVillage || (raises && canMove);
    const changes = [
      promotes && canMove && this.set(root, "realm", realm).changed,
      promotes && raises && this.set(root, "bond", bond).changed,
      this.complete(caller, record, realm, input, ofVillage),
    ];
    return outcome(record, changes.includes(true));
  }

  updateProfile(caller, { person, name }) {
    const [record] = this.changeable(caller, person);
    checkResident(caller, record);
    const changed = name !== this.nameOf(caller, record) && name !== rootOf(record).name;
    if (changed) rootOf(record).name = name;
    return outcome(record, changed);
  }

  addLink(caller, { person, link }) {
    const [record] = this.changeable(caller, person);
    const holder = link.verified && this.holderFor(caller, link.key);
    if (holder && (rootOf(holder.record) !== rootOf(record) || !reachesRow(caller, holder))) refuse("LINK_TAKEN");
    return outcome(record, this.attach(caller, record, this.realmFor(caller, record), link));
  }

  endLink(caller, { person, key }) {
    const [record] = this.changeable(caller, person);
    const same = this.rowsOf(this.links, record).filter((link) => link.key === key && seesRow(caller, link));
    if (same.length === 0) refuse("NOT_FOUND");
    const live = same.filter((link) => isLiveFor(caller, link));
    for (const link of live) this.letGo(caller, link);
    return outcome(record, live.length > 0);
  }

  /** Notes the change, with its `cause`: a merge or a decision. */
  setStatus(record, status, cause = {}) {
    if (status !== record.status)
      record.statuses = [...(record.statuses ?? []), { from: record.status, at: this.tick(), ...cause }];
    record.status = status;
  }

  tick() {
    this.time = (this.time ?? 0) + 1;
    return this.time;
  }

  /** Its status without the latest changes that only an undone merge made. */
  ownStatus({ status, statuses = [] }) {
    return statuses[statuses.findLastIndex(({ merge }) => !merge?.isUndone) + 1]?.from ?? status;
  }

  set(root, field, value) {
    if (root[field] === value) return outcome(root, false);
    if (root.erased) refuse("PERSON_ERASED");
    if (field === "realm") {
      this.leave(root, value);
      root.knownTo.push(value);
    }
    if (field === "status") this.setStatus(root, value, { byHand: true });
    else root[field] = value;
    return outcome(root, true);
  }

  changeBond(caller, { person, bond }) {
    const root = rootOf(this.find(caller, person));
    checkResident(caller, root);
    if (bond === "internal" && zoneOf(root) === "external") refuse("ZONE_CONFLICT");
    if (bond !== root.bond) checkMaxBond(caller, root.realm, bond);
    return this.set(root, "bond", bond);
  }

  moveRealm(caller, { person, realm }) {
    const root = rootOf(this.find(caller, person));
    checkResident(caller, root);
    allow(owns(caller, realm));
    if (!sees(caller, REALMS[realm])) refuse("NOT_FOUND");
    if (root.bond === "internal" && REALMS[realm] === "external") refuse("ZONE_CONFLICT");
    return this.set(root, "realm", realm);
  }

  changeStatus(caller, { person, status }) {
    const root = rootOf(this.find(caller, person));
    if (status !== root.status) this.checkMaySetStatus(caller, root);
    return this.set(root, "status", status);
  }

  bindService(caller, { person, key, status }) {
    const [record] = this.changeable(caller, person);
    const same = this.rowsOf(this.bindings, record).filter((one) => one.key === key && seesRow(caller, one));
    const holder = this.accountHolder(key);
    const known = same.includes(holder) ? holder : (same.find((one) => one.record === record) ?? same[0]);
    if (known && (status === null || status === known.status)) return outcome(record, false);
    const listedIn = SERVICE_REALMS[key.split(" ")[0]];
    const letsIn = !known || known !== holder || status === "ACTIVE";
    if (letsIn && listedIn) allow(owns(caller, listedIn));
    if (holder && holder !== known) refuse("ACCOUNT_TAKEN");
    if (known?.status === "REVOKED") this.noteAddition(known);
    const realm = (!caller.realms && listedIn) || this.realmFor(caller, record);
    if (known) known.status = status;
    else this.addRow(this.bindings, record, realm, { key, status: status ?? "ACTIVE" });
    return outcome(record, true);
  }

  marksOn(a, b) {
    return this.marks.filter(({ records }) => [a, b].every((root) => records.map(rootOf).includes(root)));
  }

  markDistinct(caller, { first, second }) {
    const records = this.changeable(caller, first, second);
    const [a, b] = records.map(rootOf);
    if (a === b) refuse("INVALID_INPUT");
    for (const root of [a, b]) checkResident(caller, root);
    const own = this.marks.filter((mark) => owns(caller, mark.realm));
    const changed = !own.some((mark) => records.every((record) => mark.records.includes(record)));
    if (changed) this.marks.push({ records, realm: a.realm });
    return outcome(a, changed);
  }

  planMerge(caller, { first, second, keep, status, force }) {
    const [a, b, wanted] = this.changeable(caller, first, second, ...(keep === null ? [] : [keep])).map(rootOf);
    if (first === second || (wanted && wanted !== a && wanted !== b)) refuse("INVALID_INPUT");
    if (a === b) return { kept: a, warnings: [] };
    for (const root of [a, b]) checkResident(caller, root);
    allow(this.realmsKnowing(a).every((realm) => owns(caller, realm) || !this.realmsKnowing(b).includes(realm)));
    allow(this.marksOn(a, b).every((mark) => owns(caller, mark.realm)));
    if (!force && this.marksOn(a, b).length > 0) refuse("MARKED_DISTINCT");

    const rank = (root) => (zoneOf(root) === "internal" ? BONDS.length : 0) + BONDS.indexOf(root.bond);
    const kept = wanted ?? [a, b].sort((x, y) => rank(y) - rank(x) || x.n - y.n)[0];
    const merged = kept === a ? b : a;
    if (zoneOf(kept) === "external" && zoneOf(merged) === "internal") refuse("ZONE_CONFLICT");

    const blocked = stricter(a.status, b.status) === "BLOCKED";
    if (blocked ? status && status !== "BLOCKED" : !status && a.status !== b.status) refuse("STATUS_CONFLICT");
    const result = blocked ? "BLOCKED" : (status ?? a.status);
    for (const root of [a, b]) if (root.status !== result) this.checkMaySetStatus(caller, root);

    const [ours, theirs] = [a, b].map((root) =>
      this.rowsOf(this.bindings, root)
        .filter((one) => one.status !== "REVOKED" && seesRow(caller, one))
        .map((one) => one.key.split(" ")[0]),
    );
    const warnings = [
      ...[...new Set(ours)].filter((service) => theirs.includes(service)).map(() => "DUPLICATE_SERVICE"),
      ...[a, b].filter((root) => root.status !== result).map(() => "STATUS_CHANGED"),
      ...(zoneOf(a) === zoneOf(b) ? [] : ["ZONE_CHANGED"]),
    ];
    return { kept, merged, result, warnings };
  }

  mergePreview(caller, input) {
    const { kept, warnings } = this.planMerge(caller, input);
    return outcome(kept, false, warnings);
  }

  mergePersons(caller, input) {
    const { kept, merged, result, warnings } = this.planMerge(caller, input);
    if (!merged) return outcome(kept, false);
    merged.merge = { realm: kept.realm, zone: zoneOf(kept), at: this.tick() };
    this.setStatus(kept, result, { merge: merged.merge });
    this.leave(merged, kept.realm);
    merged.parent = kept;
    return outcome(kept, true, warnings);
  }

  unmergePerson(caller, { person }) {
    const [record] = this.changeable(caller, person);
    const { parent } = record;
    if (!parent) return outcome(record, false);
    const root = rootOf(record);
    allow(!caller.realms || (owns(caller, record.merge.realm) && sees(caller, record.merge.zone)));
    const since = (one) => (one.parent ? Math.max(one.merge.at, since(one.parent)) : 0);
    const decided = root.statuses?.findLast(({ byHand, at }) => byHand && at > since(record));
    const own = decided
      ? (root.statuses[root.statuses.indexOf(decided) + 1]?.from ?? root.status)
      : this.ownStatus(record);
    const blockedByOthers = this.groupOf(root).some(
      (one) => one !== root && one.status === "BLOCKED" && !isUnder(one, record),
    );
    const undone = root.statuses?.map((one) =>
      one.merge === record.merge ? { ...one, merge: { isUndone: true } } : one,
    );
    const kept =
      root.status === "BLOCKED" && blockedByOthers ? "BLOCKED" : this.ownStatus({ ...root, statuses: undone });
    if (own !== root.status || kept !== root.status) this.checkMaySetStatus(caller, root);
    const whileOne = this.additions.filter(
      ({ realm, zone, along }) =>
        along.includes(record) && along.includes(parent) && sees(caller, zone) && owns(caller, realm),
    );
    const addedWhileOne = (rows) =>
      rows.filter((row) => whileOne.some((addition) => addition.row === row) && seesRow(caller, row));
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
    record.merge.isUndone = true;
    this.setStatus(record, own);
    this.setStatus(root, kept);
    return outcome(record, true, warnings);
  }

  erasePerson(caller, { person, force }) {
    allow(!caller.realms);
    const record = this.find(caller, person);
    if (record.erased) return outcome(record, false);
    const bindings = this.rowsOf(this.bindings, record);
    if (!force && bindings.some((one) => one.status !== "REVOKED")) refuse("STILL_IN_USE");
    for (const binding of bindings) Object.assign(binding, { key: null, status: "REVOKED" });
    for (const link of this.rowsOf(this.links, record)) Object.assign(link, { key: null, live: false });
    for (const kept of this.rowsOf(this.keptNames, record)) kept.name = null;
    for (const member of this.groupOf(record)) {
      Object.assign(member, { name: null, erased: true, status: stricter(member.status, "INACTIVE") });
    }
    return outcome(record, true);
  }

  /** What a reader is told about a record. */
  view(reader, n) {
    const [caller, record] = [CALLERS[reader], this.records[n]];
    if (!this.seesRecord(caller, record)) return null;
    const isInSight = (realm) => owns(caller, realm) && sees(caller, REALMS[realm]);
    const root = rootOf(record);
    const group = this.groupOf(record).filter((one) => reaches(caller, one));
    const isResident = owns(caller, root.realm);
    const rows = (all) => this.rowsOf(all, record).filter((row) => seesRow(caller, row));
    const live = rows(this.links).filter((link) => isLiveFor(caller, link));
    const isRepeat = (link) =>
      link.localTo && live.includes(link) && live.some((one) => one.verified && one.key === link.key);
    return {
      status: record.parent ? "MERGED" : record.status,
      canonical: root.n,
      canonicalStatus: root.status,
      active: root.status === "ACTIVE",
      mergedInto: record.parent && (reaches(caller, record.parent) ? record.parent : root).n,
      ids: [root, ...group.filter((one) => one !== root)].map((one) => one.n),
      origins: group.filter((one) => isInSight(one.origin)).map((one) => [one.n, one.origin]),
      name: isResident ? this.nameOf(caller, record) : this.keptName(caller, record),
      realm: isResident ? root.realm : null,
      bond: isResident ? root.bond : null,
      knownTo: this.realmsKnowing(record).filter(isInSight),
      erased: Boolean(record.erased),
      links: rows(this.links)
        .filter((link) => !isRepeat(link))
        .map((link) => [link.record.n, link.key, isVerifiedFor(caller, link), isLiveFor(caller, link)])
        .sort(),
      services: rows(this.bindings)
        .map((binding) => [binding.record.n, binding.key, binding.status])
        .sort(),
    };
  }

  personByLink(reader, key) {
    const holder = this.holderFor(CALLERS[reader], key);
    return holder && isLiveFor(CALLERS[reader], holder)
      ? (this.view(reader, holder.record.n)?.canonical ?? null)
      : null;
  }

  personByService(reader, key) {
    const holder = this.accountHolder(key);
    return holder?.status === "ACTIVE" && seesRow(CALLERS[reader], holder)
      ? (this.view(reader, holder.record.n)?.canonical ?? null)
      : null;
  }
}
