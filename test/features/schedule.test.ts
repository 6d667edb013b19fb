import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { spawnServe } from "../support/cli.js";
import { client, codes, eventTypes, link } from "../support/client.js";
import { applyDue, overdue } from "../support/due.js";
import { audit } from "../support/history.js";
import { onServer, slow } from "../support/home.js";
import { startHub, useHub } from "../support/hub.js";
import { startIssuer } from "../support/issuer.js";

const DAY = 86_400_000;
const PAST = "2020-04-01T00:00:00Z";
const SCOPES = ["identity:write", "identity:list"];
const CHANGE = "id at status realmKey bondCode source failure { code message } person { id }";

let now = Date.parse("2090-01-01T00:00:00Z");
const issuer = await startIssuer();
const hub = useHub({ toml: issuer.toml, now: () => now });
afterAll(() => issuer.close());

const inDays = (days) => new Date(now + days * DAY).toISOString();
const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const trySchedule = (api, { id }, change) =>
  api.mutate("schedulePersonChange", { personId: id, at: inDays(1), ...change }, "changed");
const cancel = (api, { id }) => api.mutate("cancelPersonChange", { id }, "changed");
const changesOf = async ({ id }, api = hub) =>
  (await api.person(id, `scheduledChanges { ${CHANGE} }`)).scheduledChanges;
const failures = async (person) => (await changesOf(person)).map(({ failure }) => failure?.code);
const forbidden = (call) => expect(call).rejects.toMatchObject({ actual: [{ extensions: { code: "FORBIDDEN" } }] });
const move = ({ id }, realmKey) => hub.mutate("moveRealm", { personId: id, realmKey });

async function schedule(api, person, change) {
  expect(await trySchedule(api, person, change)).toEqual({ changed: true, userErrors: [] });
}

/** The server's own loop may hold a change, which `applyDue` then passes over. */
function settle({ inner }) {
  return eventually(() => applyDue(inner).then(() => overdue(inner))).toEqual([]);
}

function passDays(days) {
  now += days * DAY;
  return settle(hub);
}

async function standing({ id }, api = hub) {
  const { status, realm, bond } = await api.person(id, "status realm { key } bond { code }");
  return `${status} ${realm.key} ${bond.code}`;
}

async function events({ id }, type, api = hub) {
  const { lineage } = await api.person(id, "lineage { nodes { type actor reason payload } }");
  return lineage.nodes.filter((event) => event.type === type);
}

async function listed(api, ...people) {
  const { nodes } = await api.ask(`{ scheduledPersonChanges(first: 500) { nodes { ${CHANGE} } } }`);
  return nodes.filter(({ person }) => person === null || people.some(({ id }) => id === person.id));
}

describe("a scheduled change", () => {
  it("is applied once and not early, with its author and reason", async () => {
    const [person, at] = [await hub.register(), inDays(1)];
    const clerk = await hub.as(SCOPES, "internal", { name: "clerk" });
    await schedule(clerk, person, { status: "INACTIVE", reason: "Retires" });
    expect(await changesOf(person)).toMatchObject([{ at, status: "INACTIVE", realmKey: null, failure: null }]);

    now += DAY - 1;
    await applyDue(hub.inner);
    expect(await standing(person)).toBe("ACTIVE village-a linked");
    now += 1;
    await Promise.all([settle(hub), settle(hub)]);
    expect(await events(person, "status_change")).toMatchObject([
      { actor: "clerk", reason: "Retires", payload: { to: "inactive" } },
    ]);
    expect(await changesOf(person)).toEqual([]);
  });

  it("names a token's author as a direct change does, and does not store the subject", async () => {
    const user = client(hub.url, await issuer.token({ sub: "hanako-7", scope: "identity:write" }));
    const person = await hub.register();
    await user.mutate("changeBond", { personId: person.id, bondCode: "verified" });
    await schedule(user, person, { bondCode: "contracted" });
    expect(JSON.stringify(await hub.owner.sql.query("select * from identity.scheduled_change"))).not.toContain(
      "hanako",
    );
    await passDays(1);
    const [direct, scheduled] = await events(person, "bond_change");
    expect(direct.actor).toContain("hanako-7");
    expect(scheduled.actor).toBe(direct.actor);
  });

  it("keeps each author and reason of those that are due together", async () => {
    const people = [];
    for (const [name, clearance, realmKeys] of [
      ["one", "internal"],
      ["two", "external"],
      ["three", "external", ["village-a"]],
    ]) {
      people.push([name, await hub.register()]);
      await schedule(await hub.as(SCOPES, clearance, { name, realmKeys }), people.at(-1)[1], {
        status: "BLOCKED",
        reason: name,
      });
    }
    await passDays(1);
    for (const [name, person] of people) {
      expect(await events(person, "status_change")).toMatchObject([{ actor: name, reason: name }]);
    }
  });

  it("sets status, realm and bond together or not at all", async () => {
    const [joiner, staff] = [await hub.register(), await hub.register({ realm: "village-c", bond: "internal" })];
    const leaver = await hub.register({ realm: "village-c", bond: "internal" });
    await schedule(hub, joiner, { status: "INACTIVE", realmKey: "village-c", bondCode: "internal" });
    await schedule(hub, leaver, { status: "INACTIVE", realmKey: "village-b", bondCode: "verified" });
    await schedule(hub, staff, { status: "INACTIVE", realmKey: "village-b" });
    await passDays(1);
    expect(await standing(joiner)).toBe("INACTIVE village-c internal");
    expect(await standing(leaver)).toBe("INACTIVE village-b verified");
    expect(await standing(staff)).toBe("ACTIVE village-c internal");
    expect(await failures(staff)).toEqual(["ZONE_CONFLICT"]);
  });

  it.each(["ACTIVE", "INACTIVE"])(
    "never turns a block into %s, and stays failed until it is cleared",
    async (status) => {
      const person = await hub.register();
      await schedule(hub, person, { status, bondCode: "verified" });
      await schedule(hub, person, { at: inDays(2), realmKey: "village-b" });
      await hub.mutate("changeStatus", { personId: person.id, status: "BLOCKED" });
      await passDays(2);
      expect(await standing(person)).toBe("BLOCKED village-b linked");

      await hub.mutate("changeStatus", { personId: person.id, status: "ACTIVE" });
      await passDays(1);
      expect(await standing(person)).toBe("ACTIVE village-b linked");
      const [failed] = await listed(hub, person);
      expect(failed.failure.code).toBe("STATUS_CONFLICT");
      await cancel(hub, failed);
      expect(await changesOf(person)).toEqual([]);
    },
  );

  it("fails alone where the database refuses it", async () => {
    const people = await Promise.all([1, 2, 3, 4, 5].map(() => hub.register()));
    for (const person of people) await schedule(hub, person, { status: "INACTIVE" });
    const table = "alter table identity.identity_hub";
    await hub.owner.sql.query(
      `${table} add constraint stays check (status = 'active' or principal_id <> '${people[2].id}')`,
    );
    onTestFinished(() => hub.owner.sql.query(`${table} drop constraint stays`));
    await passDays(1);
    expect(await Promise.all(people.map(failures))).toEqual([[], [], ["INVALID_INPUT"], [], []]);
    expect(await standing(people[4])).toBe("INACTIVE village-a linked");
  });

  it("waits for the person's earlier ones, and at one instant for those scheduled before it", async () => {
    const person = await hub.register();
    await schedule(hub, person, { at: inDays(2), status: "BLOCKED" });
    for (const status of ["INACTIVE", "ACTIVE", "INACTIVE"]) await schedule(hub, person, { status });
    await passDays(2);
    const statuses = (await events(person, "status_change")).map(({ payload }) => payload.to);
    expect(statuses).toEqual(["inactive", "active", "inactive", "blocked"]);
  });

  it("is stored once however often it is sent, but not dropped for one of lesser rights", async () => {
    const person = await hub.register();
    const village = await hub.as(SCOPES, "external", { realmKeys: ["village-a"] });
    const answers = await Promise.all([1, 2, 3].map(() => trySchedule(village, person, { status: "BLOCKED" })));
    expect(answers.map(({ changed }) => changed).sort()).toEqual([false, false, true]);
    await schedule(hub, person, { status: "BLOCKED" });
    await move(person, "village-b");
    await passDays(1);
    expect(await standing(person)).toBe("BLOCKED village-b linked");
  });

  it.each([
    [{}, "INVALID_INPUT"],
    [{ realmKey: "nowhere" }, "NOT_FOUND"],
    [{ bondCode: "none" }, "NOT_FOUND"],
    [{ realmKey: "village-a", bondCode: "internal" }, "ZONE_CONFLICT"],
    [{ status: "ACTIVE", reason: "x".repeat(5_000) }, "LIMIT_EXCEEDED"],
    [{ status: "ACTIVE", personId: crypto.randomUUID() }, "NOT_FOUND"],
  ])("is refused at once where it can never hold (%#)", async (change, code) => {
    const person = await hub.register();
    expect(codes(await trySchedule(hub, person, change))).toEqual([code]);
    expect(await changesOf(person)).toEqual([]);
  });

  it("is cancelled once, which the audit log records", async () => {
    const person = await hub.register();
    await schedule(hub, person, { status: "INACTIVE" });
    const [change] = await changesOf(person);
    expect(await cancel(hub, change)).toEqual({ changed: true, userErrors: [] });
    for (const gone of [change, { id: "nonsense" }]) expect(codes(await cancel(hub, gone))).toEqual(["NOT_FOUND"]);
    await passDays(1);
    expect(await standing(person)).toBe("ACTIVE village-a linked");
    expect((await hub.ask("{ identityAuditLog(first: 500) { nodes { type payload } } }")).nodes).toContainEqual({
      type: "change_cancel",
      payload: { changeId: change.id, personIds: [person.id] },
    });
  });

  it("follows its record into a merge, in order with the other's, and out again", async () => {
    const [kept, merged] = [await hub.register(), await hub.register()];
    await schedule(hub, merged, { bondCode: "verified" });
    await schedule(hub, kept, { at: inDays(2), bondCode: "contracted" });
    await schedule(hub, merged, { at: inDays(3), status: "INACTIVE" });
    await hub.merge(kept.id, merged.id, { keepId: kept.id });
    expect((await changesOf(kept)).map(({ person }) => person.id)).toEqual([kept.id, kept.id, kept.id]);
    await passDays(2);
    expect((await events(kept, "bond_change")).map(({ payload }) => payload.to)).toEqual(["verified", "contracted"]);

    expect(codes(await hub.mutate("unmergePerson", { personId: merged.id }, ""))).toEqual([]);
    expect(await changesOf(kept)).toEqual([]);
    await passDays(1);
    expect(await standing(kept)).toBe("ACTIVE village-a contracted");
    expect(await standing(merged)).toBe("INACTIVE village-a linked");
  });

  it("is disclosed, and erased with any of the person's records", async () => {
    const [kept, merged] = [await hub.register(), await hub.register()];
    await schedule(hub, merged, { status: "INACTIVE", reason: "Moves to Sapporo" });
    await hub.merge(kept.id, merged.id, { keepId: kept.id });
    expect(JSON.parse((await hub.cli("disclose", kept.id)).stdout).scheduledChanges).toMatchObject([
      { personId: merged.id, at: inDays(1), status: "inactive", reason: "Moves to Sapporo" },
    ]);

    expect(codes(await hub.mutate("erasePerson", { personId: kept.id, force: true }))).toEqual([]);
    expect(
      await hub.owner.sql.query("select from identity.scheduled_change where principal_id = $1", [merged.id]),
    ).toEqual([]);
    expect(codes(await trySchedule(hub, kept, { status: "ACTIVE" }))).toEqual(["PERSON_ERASED"]);
  });

  it.runIf(onServer)("of a locked person holds up nobody else's", async () => {
    const [locked, free] = [await hub.register(), await hub.register()];
    for (const person of [locked, free]) await schedule(hub, person, { status: "INACTIVE" });
    await hub.owner.transaction(async ({ sql }) => {
      await sql.query("select identity.lock_persons($1)", [[locked.id]]);
      now += DAY;
      await applyDue(hub.inner);
      await eventually(() => standing(free)).toBe("INACTIVE village-a linked");
      expect(await failures(locked)).toEqual([undefined]);
    });
    await settle(hub);
    expect(await standing(locked)).toBe("INACTIVE village-a linked");
  });
});

describe("villages and zones", () => {
  let [a, b, external] = [];
  beforeAll(async () => {
    a = await hub.as(SCOPES, "internal", { realmKeys: ["village-a"] });
    b = await hub.as(SCOPES, "external", { realmKeys: ["village-b"] });
    external = await hub.as(SCOPES, "external");
  });

  async function expectHidden(api, person) {
    const changes = await changesOf(person);
    expect(changes).not.toEqual([]);
    expect((await api.person(person.id, "scheduledChanges { id }"))?.scheduledChanges ?? []).toEqual([]);
    expect(await listed(api, person)).toEqual([]);
    for (const change of changes) expect(codes(await cancel(api, change))).toEqual(["NOT_FOUND"]);
  }

  async function knownToBoth() {
    const links = [link("line")];
    const person = await a.register({ links });
    await b.register({ realm: "village-b", links });
    await b.mutate("bindService", { personId: person.id, service: "wallet", serviceUid: person.id });
    return person;
  }

  it("refuses a confined author at once what it may not do today", async () => {
    const [own, shared] = [await a.register(), await knownToBoth()];
    await forbidden(trySchedule(a, own, { realmKey: "village-b" }));
    await forbidden(trySchedule(a, own, { bondCode: "contracted" }));
    await forbidden(trySchedule(a, shared, { status: "BLOCKED" }));
    await forbidden(trySchedule(b, shared, { bondCode: "verified" }));
    expect(codes(await trySchedule(b, own, { status: "BLOCKED" }))).toEqual(["NOT_FOUND"]);
  });

  it("holds an author's saved rights against the person as they then stand", async () => {
    const links = [link("line")];
    const [stays, moves, shared, hired] = [
      await a.register(),
      await a.register(),
      await a.register({ links }),
      await a.register(),
    ];
    for (const person of [stays, moves, shared])
      await schedule(a, person, { status: "INACTIVE", bondCode: "verified" });
    await schedule(external, hired, { status: "INACTIVE" });
    await move(moves, "village-b");
    await b.register({ realm: "village-b", links });
    await b.mutate("bindService", { personId: shared.id, service: "wallet", serviceUid: shared.id });
    await move(hired, "village-c");
    await passDays(1);

    expect(await Promise.all([stays, moves, shared, hired].map((person) => standing(person)))).toEqual([
      "INACTIVE village-a verified",
      "ACTIVE village-b linked",
      "ACTIVE village-a linked",
      "ACTIVE village-c linked",
    ]);
    expect(await Promise.all([moves, shared, hired].map(failures))).toEqual([
      ["FORBIDDEN"],
      ["FORBIDDEN"],
      ["NOT_FOUND"],
    ]);
    await expectHidden(external, hired);
    await expectHidden(b, moves);
    const failed = await listed(a, moves, shared);
    expect(failed).toHaveLength(2);
    expect(JSON.stringify(failed)).not.toContain("village-b");
    for (const change of failed) expect(codes(await cancel(a, change))).toEqual([]);
  });

  it("hides one village's change from another that knows the person, and its reason once applied", async () => {
    const person = await knownToBoth();
    await schedule(a, person, { bondCode: "verified", reason: "SECRET" });
    await expectHidden(b, person);
    await passDays(1);
    expect(JSON.stringify(await a.person(person.id))).toContain("SECRET");
    const feed = await b.ask("{ lineageFeed(first: 500) { nodes { reason } } }");
    expect(JSON.stringify([await b.person(person.id), feed])).not.toContain("SECRET");
  });

  it("hides a move to another realm or zone, and what is to follow it there", async () => {
    const person = await a.register();
    await schedule(hub, person, { realmKey: "village-c" });
    await schedule(hub, person, { at: inDays(2), bondCode: "contracted" });
    for (const api of [a, external]) await expectHidden(api, person);
  });

  it("hides an internal-only bond from external callers", async () => {
    const person = await a.register();
    await schedule(hub, person, { bondCode: "internal" });
    await expectHidden(external, person);
    expect(codes(await trySchedule(external, person, { bondCode: "internal" }))).toEqual(["ZONE_CONFLICT"]);
    expect(codes(await trySchedule(external, person, { realmKey: "village-c" }))).toEqual(["NOT_FOUND"]);
  });

  it("shows a village someone else's change only while the person lives there", async () => {
    const person = await a.register();
    await schedule(hub, person, { bondCode: "contracted" });
    expect(await changesOf(person, a)).toHaveLength(1);
    await move(person, "village-b");
    await expectHidden(a, person);
  });

  it("lets a village cancel someone else's status only where it could set one", async () => {
    const [own, shared] = [await a.register(), await knownToBoth()];
    for (const person of [own, shared]) await schedule(hub, person, { status: "BLOCKED" });
    expect(codes(await cancel(a, (await changesOf(own, a))[0]))).toEqual([]);
    await forbidden(cancel(a, (await changesOf(shared, a))[0]));
    await passDays(1);
    expect(await standing(shared)).toBe("BLOCKED village-a linked");
  });
});

describe("on a hub of its own", () => {
  async function ownHub(options) {
    const own = await startHub(options);
    let closing = null;
    const close = () => (closing ??= own.close());
    onTestFinished(close);
    return { ...own, close };
  }

  it("pages soonest first, and goes on from a change that has been applied", async () => {
    const own = await ownHub({ now: () => now });
    const person = await own.register();
    for (const days of [3, 1, 2, 2, 2])
      await schedule(own, days === 2 ? await own.register() : person, { at: inDays(days), status: "INACTIVE" });
    const PAGE = `query($first: Int!, $after: String) {
      scheduledPersonChanges(first: $first, after: $after) { nodes { id at } pageInfo { hasNextPage endCursor } } }`;
    const all = (await own.ask(PAGE, { first: 5 })).nodes;
    expect(all.map(({ at }) => at)).toEqual([1, 2, 2, 2, 3].map(inDays));

    const first = await own.ask(PAGE, { first: 1 });
    now += DAY;
    await settle(own);
    const second = await own.ask(PAGE, { first: 2, after: first.pageInfo.endCursor });
    const third = await own.ask(PAGE, { first: 2, after: second.pageInfo.endCursor });
    expect([first, second, third].flatMap(({ nodes }) => nodes)).toEqual(all);
    expect([first, second, third].map(({ pageInfo }) => pageInfo.hasNextPage)).toEqual([true, true, false]);
    for (const after of ["", "1_2_3", `-${"9".repeat(18)}_1_${person.id}`]) {
      expect((await own.gql(PAGE, { first: 1, after })).errors[0].message).toContain("not a cursor");
    }
  });

  it("keeps to the days and the instants of a time zone with summer time", async () => {
    // Berlin's clocks go back from 03:00 to 02:00 on 27 October 2030, so that day has 25 hours.
    let time = Date.parse("2030-10-01T00:00:00Z");
    const own = await ownHub({ toml: 'time_zone = "Europe/Berlin"', now: () => time });
    const person = await own.register();
    const { unit } = await own.mutate("saveOrgUnit", { realmKey: "village-a", code: "u", name: "U" }, "unit { id }");
    await own.mutate("assignOrgPost", { personId: person.id, unitId: unit.id, from: "2030-10-27", to: "2030-10-27" });
    await schedule(own, person, { at: "2030-10-27T02:15:00+01:00", status: "INACTIVE" });
    await schedule(own, person, { at: "2030-10-27T02:30:00+02:00", bondCode: "verified" });

    const types = async () => eventTypes(await own.person(person.id));
    const expected = await types();
    for (const [instant, type] of [
      ["2030-10-26T22:00:00Z", "post_start"],
      ["2030-10-27T00:30:00Z", "bond_change"],
      ["2030-10-27T01:15:00Z", "status_change"],
      ["2030-10-27T23:00:00Z", "post_end"],
    ]) {
      time = Date.parse(instant) - 1;
      await settle(own);
      expect(await types()).toEqual(expected);
      time += 1;
      expected.push(type);
      await settle(own);
      await eventually(types).toEqual(expected);
    }
  });

  it("has applied what fell due while it was down before it answers", async () => {
    const before = await ownHub({ now: () => now });
    const person = await before.register();
    await schedule(before, person, { status: "INACTIVE" });
    await schedule(before, person, { at: inDays(2), bondCode: "verified" });
    await before.close();
    const after = await ownHub({ place: before.place, now: () => now + 3 * DAY });
    expect(await standing(person, after)).toBe("INACTIVE village-a verified");
  });

  /** A hub for which nothing is due, with people who each turn inactive and then get a bond, long ago by the real clock. */
  async function overdue(count) {
    const own = await ownHub({ now: () => 0 });
    await own.owner.sql.query(
      `insert into identity.identity_hub (principal_id, zone, origin_municipality_id, origin_realm_key, origin_issuer,
         current_municipality_id, current_realm_key, bond_code)
       select gen_random_uuid(), 'external', 'default', 'village-a', 'test', 'default', 'village-a', 'linked'
       from generate_series(1, ${count})`,
    );
    const makeDue = () =>
      own.owner.sql.query(
        `insert into identity.scheduled_change (principal_id, at, status, bond_code, author, zone, belongs_to)
         select principal_id, $1::timestamptz + days * interval '1 day', change.status, change.bond,
           '{"actor": "clerk", "scopes": ["identity:write"], "clearance": "internal"}', 'external', 'village-a'
         from identity.principal, (values (0, 'inactive', 'verified'), (1, null, 'contracted')) change (days, status, bond)`,
        [PAST],
      );
    const left = async () => (await own.owner.sql.query("select from identity.scheduled_change")).length;
    async function serve() {
      const server = await spawnServe(own.env);
      onTestFinished(() => server.stop());
      return server;
    }
    async function expectEachOnce() {
      const histories = await own.owner.sql.query(
        `select story, count(*)::int from (
           select string_agg(payload ->> 'to', ' ' order by event_type, seq) as story from identity.lineage_event
           where actor = 'clerk' group by principal_id) person group by 1`,
      );
      expect(histories).toEqual([{ story: "verified contracted inactive", count }]);
      expect((await audit(own.owner)).faults).toEqual([]);
    }
    return { own, makeDue, left, serve, expectEachOnce };
  }

  slow("applies each change once and in order under two servers", async () => {
    const { makeDue, left, serve, expectEachOnce } = await overdue(2_000);
    const servers = await Promise.all([serve(), serve()]);
    await makeDue();
    await eventually(left).toBe(0);
    await expectEachOnce();
    for (const { output } of servers)
      expect(output.stdout + output.stderr).not.toMatch(/cannot be applied|change failed/);
  });

  slow("loses and repeats nothing when a server is killed in the middle", async () => {
    const { own, makeDue, left, serve, expectEachOnce } = await overdue(600);
    // A batch that has written its events stops here, before it commits, once half of the changes are gone.
    await own.owner.sql.query(`create function identity.pause() returns trigger language plpgsql as $$ begin
        if (select count(*) < 600 from identity.scheduled_change) then perform pg_advisory_xact_lock(7); end if;
        return null;
      end $$;
      create trigger pause after delete on identity.scheduled_change execute function identity.pause()`);
    const server = await serve();
    await own.owner.transaction(async ({ sql }) => {
      await sql.query("select pg_advisory_xact_lock(7)");
      await makeDue();
      const waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
      await eventually(() => own.owner.sql.query(waiting)).toHaveLength(1);
      await server.stop("SIGKILL");
    });
    await own.owner.sql.query("drop function identity.pause cascade");
    expect(await left()).toBeGreaterThanOrEqual(600);
    expect(await left()).toBeLessThan(1_200);

    await serve();
    expect(await left()).toBe(0);
    await expectEachOnce();
  });
});
