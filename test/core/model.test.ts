import fc from "fast-check";
import { beforeAll, expect, onTestFinished } from "vitest";
import { slow } from "../support/home.js";
import { startHub, useHub } from "../support/hub.js";
import { BONDS, CALLERS, Model, REALMS, STATUSES } from "../support/model.js";
import { ACCOUNT_KEYS, clientsOf, Driver, LINK_KEYS, openTheVillages } from "../support/model-driver.js";

const hub = useHub();
const numRuns = Number(process.env.MODEL_RUNS ?? 10);
const seed = Number(process.env.MODEL_SEED ?? 1);

const oneOf = (values) => fc.constantFrom(...values);
const sometimes = (arbitrary) => fc.oneof({ weight: 2, arbitrary: fc.constant(null) }, { weight: 1, arbitrary });
const person = fc.nat(59);
const realm = oneOf(Object.keys(REALMS));
const bond = oneOf(BONDS);
const name = oneOf([null, "山田 花", "Ruby"]);
const status = oneOf([...STATUSES, "ACTIVE", "INACTIVE"]);
const link = fc.record({ key: oneOf(LINK_KEYS), verified: oneOf([true, true, false]) });
const links = fc.uniqueArray(link, { maxLength: 2, selector: ({ key }) => key });
const force = fc.boolean();
const merge = { first: person, second: person, keep: sometimes(person), status: fc.option(status, { freq: 2 }), force };

const sortedLinks = links.map((all) => all.sort((a, b) => a.key.localeCompare(b.key)));

const step = (operation, fields, caller) =>
  fc.tuple(fc.constant(operation), caller, fc.record(fields, { noNullPrototype: true }));

function sequenceOf(writers, more = []) {
  const steps = [
    [3, "registerPerson", { realm, bond, name, links: sortedLinks }],
    [2, "updateProfile", { person, name }],
    [5, "addLink", { person, link }],
    [3, "endLink", { person, key: oneOf(LINK_KEYS) }],
    [2, "changeBond", { person, bond }],
    [5, "moveRealm", { person, realm }],
    [4, "changeStatus", { person, status }],
    [6, "bindService", { person, key: oneOf(ACCOUNT_KEYS), status: oneOf([null, "ACTIVE", "SUSPENDED", "REVOKED"]) }],
    [10, "mergePersons", merge],
    [2, "mergePreview", merge],
    ...more,
    [7, "unmergePerson", { person }],
    [2, "markDistinct", { first: person, second: person }],
    [1, "erasePerson", { person, force }],
  ].map(([weight, operation, fields]) => ({ weight, arbitrary: step(operation, fields, oneOf(writers)) }));
  const founder = { realm, bond: oneOf(BONDS.slice(0, 3)), name, links: fc.constant([]) };
  return fc.tuple(
    fc.array(step("registerPerson", founder, fc.constant("internal")), { minLength: 4, maxLength: 4 }),
    fc.array(fc.oneof(...steps), { maxLength: 60, size: "max" }),
  );
}

const ZONES = {
  readers: ["internal", "external"],
  sequence: sequenceOf(["internal", "internal", "internal", "external"], [[4, "mergeAndUnmerge", merge]]),
};

/** `anywhere` lets a confined caller name a realm that is not its own. */
const place = {
  realm,
  bond: oneOf(["linked", "linked", "verified", ...BONDS]),
  anywhere: oneOf([true, ...Array(7).fill(false)]),
};
const VILLAGES = {
  readers: ["a", "b", "a, internal", "a and b", "c"],
  sequence: sequenceOf(
    [...Object.keys(CALLERS), "internal", "a", "b"],
    [
      [18, "registerPerson", { ...place, name, links: sortedLinks }],
      [5, "issueInvitation", { ...place, maxUses: oneOf([1, 3]) }],
      [10, "redeemInvitation", { invitation: person, name, links: sortedLinks }],
      [5, "addLink", { person, link }],
      [5, "endLink", { person, key: oneOf(LINK_KEYS), held: fc.constant(true) }],
    ],
  ),
};

/** What `asOf` owes for a record: what was read then, less what has since been erased or has passed out of sight. */
function snapshotOwed(then, today) {
  if (!then?.realm || !today(then.canonicalId)) return null;
  const still = (rows, field) =>
    rows
      .filter((row) => today(row.personId))
      .map((row) => (today(row.personId).erasedAt ? { ...row, [field]: null } : row));
  return {
    canonicalId: then.canonicalId,
    status: then.status,
    active: then.active,
    realmKey: then.realm.key,
    bondCode: then.bond.code,
    links: still(
      then.links.filter((one) => one.endedAt === null),
      "externalId",
    ),
    services: still(
      then.services.filter((one) => one.status !== "REVOKED"),
      "serviceUid",
    ),
  };
}

const byId = (a, b) => a.id.localeCompare(b.id);
const inOrder = (snapshot) =>
  snapshot && { ...snapshot, links: snapshot.links.toSorted(byId), services: snapshot.services.toSorted(byId) };

class Run {
  model = new Model();
  history = [];

  constructor(
    readonly driver,
    readonly outcomes,
    readonly readers,
  ) {}

  /** Turns drawn numbers into things that exist, and mostly into those that the caller can do something with. */
  aim(operation, caller, { anywhere, held, ...drawn }) {
    const { model } = this;
    const { realms } = CALLERS[caller];
    const pick = (number, all, isApt) => {
      const apt = all.filter(isApt);
      const among = apt.length > 0 && number < 54 ? apt : all;
      return among[number % among.length];
    };
    const isApt = ({ n, parent }) => (!realms || model.view(caller, n)) && (operation !== "unmergePerson" || parent);
    const input = { ...drawn };
    for (const field of ["person", "first", "second"]) {
      if (field in drawn) input[field] = pick(drawn[field], model.records, isApt).n;
    }
    if (drawn.keep != null) input.keep = [input.first, input.second, input.second, 0][drawn.keep % 4];
    if (anywhere === false && realms?.includes(drawn.realm) === false) input.realm = realms.at(-1);
    if (held) input.key = model.view(caller, input.person)?.links.at(-1)?.[1] ?? drawn.key;
    if ("invitation" in drawn) {
      const invitation = pick(drawn.invitation, model.invitations, (one) => realms?.includes(one.realm) ?? true);
      input.invitation = model.invitations.indexOf(invitation);
    }
    return input;
  }

  async step(operation, caller, input) {
    const outcome = await this.driver.apply(operation, caller, input);
    const what = `${operation} ${JSON.stringify(input)} by ${caller}`;
    expect(outcome, what).toEqual(this.model.apply(operation, caller, input));
    for (const code of outcome.warnings ?? [outcome.refused]) this.outcomes.add(code);
    if (outcome.changed) this.outcomes.add(CALLERS[caller].realms ? `confined ${operation}` : operation);

    const moment = { at: new Date().toISOString() };
    const observed = await Promise.all(this.readers.map((reader) => this.driver.observe(reader)));
    for (const [index, reader] of this.readers.entries()) {
      const { persons, holders } = observed[index];
      expect(
        persons.map((one) => this.driver.viewOf(one)),
        `reader ${reader} after ${what}`,
      ).toEqual(this.model.records.map(({ n }) => this.model.view(reader, n)));
      expect(holders, `lookups of ${reader} after ${what}`).toEqual([
        ...LINK_KEYS.map((key) => this.model.personByLink(reader, key)),
        ...ACCOUNT_KEYS.map((key) => this.model.personByService(reader, key)),
      ]);
      moment[reader] = persons;
    }
    this.history.push(moment);
    return outcome;
  }

  /** Compares the API with itself, timestamps and row ids included. */
  async mergeAndUnmerge(caller, input) {
    const before = this.history.at(-1);
    if (!(await this.step("mergePersons", caller, input)).changed) return;
    await this.step("unmergePerson", caller, { person: this.driver.lastMerged });
    const after = this.history.at(-1);
    for (const reader of this.readers) expect(after[reader]).toEqual(before[reader]);
  }

  async checkThePast() {
    const { ids } = this.driver;
    for (const reader of this.readers) {
      const today = (id) => this.history.at(-1)[reader][ids.indexOf(id)];
      for (const [n, id] of ids.entries()) {
        if (!today(id)) continue;
        const snapshots = await this.driver.snapshots(
          reader,
          id,
          this.history.map(({ at }) => at),
        );
        expect(snapshots.map(inOrder), `asOf of record ${n} for ${reader}`).toEqual(
          this.history.map((moment) => inOrder(snapshotOwed(moment[reader][n], today))),
        );
      }
    }
  }
}

/** Gives the outcomes that were reached. */
async function compare({ readers, sequence }, clients) {
  const outcomes = new Set();
  const property = fc.asyncProperty(sequence, async (steps) => {
    const run = new Run(new Driver(clients), outcomes, readers);
    for (const [operation, caller, drawn] of steps.flat()) {
      const input = run.aim(operation, caller, drawn);
      await (operation === "mergeAndUnmerge" ? run.mergeAndUnmerge(caller, input) : run.step(operation, caller, input));
    }
    await run.checkThePast();
  });
  await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: !process.env.MODEL_SHRINK });
  return [...outcomes];
}

const patience = { timeout: numRuns * 30_000 };
const clients = {};
beforeAll(async () => void Object.assign(clients, await clientsOf(hub)));

slow("the API agrees with the model at every step, and asOf with what was read then", patience, async () => {
  // The sequences must reach the hard cases, or their agreement says little.
  expect(await compare(ZONES, clients)).toEqual(
    expect.arrayContaining([
      ...["mergePersons", "unmergePerson", "markDistinct", "erasePerson", "moveRealm", "endLink"],
      ...["NOT_FOUND", "LINK_TAKEN", "ACCOUNT_TAKEN", "PERSON_ERASED", "STATUS_CONFLICT", "ZONE_CONFLICT"],
      ...["MARKED_DISTINCT", "ZONE_CHANGED", "LINK_ADDED", "BINDING_ADDED"],
    ]),
  );
});

slow("so it does with confined callers, as writers and as readers", patience, async () => {
  expect(await compare(VILLAGES, clients)).toEqual(
    expect.arrayContaining([
      ...[
        "registerPerson",
        "redeemInvitation",
        "addLink",
        "endLink",
        "bindService",
        "mergePersons",
        "unmergePerson",
      ].map((operation) => `confined ${operation}`),
      ...["FORBIDDEN", "NOT_FOUND", "LINK_TAKEN", "INVITATION_INVALID"],
    ]),
  );
});

slow("it does not once the rule that confines them is taken out", patience, async () => {
  const open = await startHub();
  onTestFinished(() => open.close());
  await openTheVillages(open);
  await expect(compare(VILLAGES, await clientsOf(open))).rejects.toMatchObject({
    cause: { message: expect.stringMatching(/^reader [abc]\b/) },
  });
});

/** Who each link and each listed service's account finds for an unconfined caller, and where everyone lives. */
async function answersOf(driver) {
  const { persons, holders } = await driver.observe("internal");
  return { holders, realms: persons.map((one) => one.realm.key) };
}

/** Needs no model: whatever a confined caller writes, an identifier comes to find only someone who lives in its realms. */
async function findGains(clients) {
  const gains = [];
  let attempts = 0;
  const listedIn = { drupal: "village-a", salesforce: "village-b" };
  const writes = [
    step("registerPerson", { ...place, name, links: sortedLinks }, oneOf(["a", "b", "a, internal", "c"])),
    step("registerPerson", { ...place, name, links: sortedLinks }, oneOf(Object.keys(CALLERS))),
    step("addLink", { person, link }, oneOf(Object.keys(CALLERS))),
    step("bindService", { person, key: oneOf(ACCOUNT_KEYS), status: fc.constant(null) }, oneOf(["a", "b"])),
    step("moveRealm", { person, realm }, fc.constant("internal")),
  ];
  for (const steps of fc.sample(fc.array(fc.oneof(...writes), { minLength: 40, maxLength: 40 }), { seed, numRuns })) {
    const driver = new Driver(clients);
    let before = await answersOf(driver);
    for (const [operation, caller, drawn] of steps) {
      if ("person" in drawn && driver.ids.length === 0) continue;
      const { realms } = CALLERS[caller];
      const input = { ...drawn, person: drawn.person % driver.ids.length };
      if (drawn.anywhere === false && realms) input.realm = realms.at(-1);
      const outcome = await driver.apply(operation, caller, input);
      const after = await answersOf(driver);
      if (realms && outcome.changed && !realms.includes(after.realms[outcome.person])) attempts++;
      for (const [n, key] of [...LINK_KEYS, ...ACCOUNT_KEYS].entries()) {
        const holder = after.holders[n];
        if (!realms || holder === null || holder === before.holders[n]) continue;
        const speaksFor = n < LINK_KEYS.length ? after.realms[holder] : listedIn[key.split(" ")[0]];
        if (speaksFor && !realms.includes(speaksFor)) gains.push(`${caller} made ${key} find someone, by ${operation}`);
      }
      before = after;
    }
  }
  return { gains, attempts };
}

slow("no confined caller makes an unconfined lookup find someone of another realm", patience, async () => {
  const { gains, attempts } = await findGains(clients);
  expect(gains).toEqual([]);
  expect(attempts).toBeGreaterThan(5);
});

slow("one does once local links count for everyone", patience, async () => {
  const open = await startHub();
  onTestFinished(() => open.close());
  await open.owner.sql.query(`create or replace function identity.insert_links(new_links jsonb, writer jsonb) returns void language sql as $$
    insert into identity.identity_external_link (link_id, zone, principal_id, provider, external_id, verified, clearance, by_admin, linked_at)
    select link_id, zone, principal_id, provider, external_id, verified or local_to is not null and not exists (
        select from identity.claim where digest = identity.claim_digest('link', provider, external_id)), clearance, false, identity.now()
    from jsonb_populate_recordset(null::identity.identity_external_link, new_links) $$`);
  expect((await findGains(await clientsOf(open))).gains).not.toEqual([]);
});
