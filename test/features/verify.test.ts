import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { runCli } from "../support/cli.js";
import { link } from "../support/client.js";
import { audit, liveThrough } from "../support/history.js";
import { makeHome, onServer, slow } from "../support/home.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
let ids: Record<string, string>;
let checkpoint: string;
beforeAll(async () => {
  ids = await liveThrough(hub);
  // The event of a mark is on the lower of its two ids.
  ids["a side"] = [ids.hired, ids.parted].sort()[0];
  await hub.ask("{ lineageFeedHead }");
  ({ checkpoint } = await audit(hub.inner.database));
});

/** In `statements`, @hired stands for that record's id. */
const asSuperuser = (statements) =>
  `set local session_replication_role = replica; ${statements.replace(/@(\w+)/g, (_, name) => `'${ids[name]}'`)}`;

/** Audits the hub as it would be after the statements, which are then rolled back. */
async function faultsAfter(statements, against) {
  const undo = new Error("undo");
  let faults = [];
  await expect(
    hub.owner.transaction(async ({ sql }) => {
      await sql.query("set transaction isolation level repeatable read");
      await sql.query(asSuperuser(statements));
      ({ faults } = await audit({ transaction: (work) => work({ sql }) }, against));
      throw undo;
    }),
  ).rejects.toBe(undo);
  return faults;
}

const fault = (name, problem) => ({ id: ids[name] ?? null, problem: expect.stringMatching(problem) });
const where = (name) => `where principal_id = @${name}`;
const setRecord = (name, change) => `update identity.identity_hub set ${change} ${where(name)}`;
const deleteFrom = (tables, condition) => tables.map((table) => `delete from identity.${table} ${condition};`).join("");
const rehash = (name) => `;
  update identity.lineage_event e set hash = fresh.hash from (
    select event_id, identity.chain('', 
      jsonb_build_array(event_id, principal_id, seq, zone, event_type, (extract(epoch from at) * 1000000)::bigint, actor, related_id, payload)::text) over (order by seq) as hash
    from identity.lineage_event ${where(name)}) fresh where fresh.event_id = e.event_id;
  update identity.principal set (chain_length, chain_head) =
    (select seq, hash from identity.lineage_event ${where(name)} order by seq desc limit 1) ${where(name)};`;
const RENUMBER_FEED = `update identity.feed set position = -position;
  update identity.feed f set position = n
  from (select event_id, row_number() over (order by position desc) n from identity.feed) r where r.event_id = f.event_id`;

describe("verify", () => {
  it("passes a sound hub, and prints the checkpoint alone on stdout", async () => {
    const { code, stdout, stderr } = await hub.cli("verify");
    expect(stderr).toContain(`Records: 6. Events: ${await hub.eventCount()}. No faults.`);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^identity-hub-checkpoint:1:\S+\n([0-9a-f-]{36}:\d+:\S{43}\n){6}seal:[0-9a-f]{64}\n$/);
  });

  // biome-ignore format: a table
  it.each([
    ["hired", /event 2 does not match its hash/, `update identity.lineage_event set actor = 'x' ${where("hired")} and seq = 2`],
    ["hired", /event 2 does not match/, `update identity.lineage_event set at = at + '1 microsecond' ${where("hired")} and seq = 2`],
    ["plain", /event 1 does not match/, `update identity.lineage_event set payload = 'null' ${where("plain")}`],
    ["hired", /event 3 where event 2 belongs/, `delete from identity.lineage_event ${where("hired")} and seq = 2`],
    ["plain", /has 1 events, and the id table says 2/, `delete from identity.lineage_event ${where("plain")} and seq = 2`],
    ["plain", /does not begin with an origin/, `delete from identity.lineage_event ${where("plain")}`],
    ["plain", /does not end at the head/, `update identity.principal set chain_head = 'x' ${where("plain")}`],
    ["parted", /status is active, and its lineage gives blocked/, setRecord("parted", "status = 'active'")],
    ["plain", /realm is village-b/, setRecord("plain", "current_realm_key = 'village-b'")],
    ["plain", /bond is contracted/, setRecord("plain", "bond_code = 'contracted'")],
    ["plain", /zone does not fit/, setRecord("plain", "current_realm_key = 'village-c'")],
    ["grandchild", /merge parent/, setRecord("grandchild", "merged_into_id = @hired")],
    ["child", /before its merge is blocked/, setRecord("child", "status_before_merge = 'blocked'")],
    ["child", /cycle/, setRecord("child", "merged_into_id = @grandchild")],
    ["erased", /erasure is none/, setRecord("erased", "erased_at = null")],
    ["grandchild", /canonical pointer/, `update identity.principal set canonical_id = @child ${where("grandchild")}`],
    ["plain", /canonical pointer/, `update identity.principal set canonical_id = @hired ${where("plain")}`],
    ["plain", /hides its links/, `update identity.principal set has_external_links = false ${where("plain")}`],
    ["plain", /another zone/, `update identity.principal set zone = 'internal' ${where("plain")}`],
    ["plain", /not in the id table/, `delete from identity.principal ${where("plain")}`],
    ["plain", /has no record/, `delete from identity.identity_hub ${where("plain")}`],
    ["plain", /link \S+ is ended/, `update identity.identity_external_link set ended_at = now() ${where("plain")}`],
    ["hired", /lineage gives live and unverified/, `update identity.identity_external_link set verified = true ${where("hired")}`],
    ["parted", /link \S+ has no event/, `update identity.identity_external_link set principal_id = @parted ${where("plain")}`],
    ["plain", /link \S+ is in its lineage, but is gone/, `delete from identity.identity_external_link ${where("plain")}`],
    ["hired", /binding \S+ is suspended/, `update identity.service_binding set status = 'suspended' ${where("hired")}`],
    ["plain", /has no claim/, `delete from identity.claim ${where("plain")}`],
    ["plain", /has no claim/, `update identity.identity_external_link set clearance = 'external' ${where("plain")}`],
    ["plain", /claims an identifier/, "insert into identity.claim values ('x', @plain, 'external', null)"],
    ["plain", /held more than once/, "update identity.identity_external_link set external_id = 'U1' where principal_id in (@plain, @parted)"],
    ["a side", /mark against \S+ is in its lineage, but is gone/, "delete from identity.distinct_pair"],
    ["a side", /mark against \S+ has no event/, "insert into identity.distinct_pair values (least(@hired, @parted)::uuid, 'ffffffff-ffff-4fff-8fff-ffffffffffff')"],
    ["erased", /service_binding holds its data/, `update identity.service_binding set service_uid = 'hana' ${where("erased")}`],
    ["erased", /holds the reason/, "insert into identity.lineage_reason values (@erased, 1, 'external', 'Hana')"],
    ["erased", /statement holds its data/, "insert into identity.statement (link_id, zone, principal_id, source, says) values (@erased, 'external', @erased, 'hr', '{}')"],
    ["plain", /event 1 is missing from the feed/, `delete from identity.feed ${where("plain")}`],
    ["plain", /event 1 is in the feed more than once/, `insert into identity.feed_queue select -position, event_id, principal_id, seq, zone from identity.feed ${where("plain")}`],
    ["the database", /positions in the feed have a gap/, "delete from identity.feed where position = 1"],
    ["the database", /append_only on identity_internal.lineage_event_internal is disabled/, "alter table identity_internal.lineage_event_internal disable trigger append_only"],
    ["the database", /never_deleted on identity_external.service_binding_external is missing/, "drop trigger never_deleted on identity_external.service_binding_external"],
  ])("names %s for %s", async (name, problem, statements) => {
    expect(await faultsAfter(statements)).toContainEqual(fault(name, problem));
  });

  it("does not trust the database's own hashing functions", async () => {
    const statements = `create or replace function identity.chain_step(previous bytea, head bytea, event text)
      returns bytea language sql as 'select sha256(head)' ${rehash("plain")}`;
    expect(await faultsAfter(statements)).toEqual([fault("plain", /event 1 does not match its hash/)]);
  });
});

describe("verify --against", () => {
  const everywhere = [
    "lineage_event",
    "feed",
    "claim",
    "identity_external_link",
    "belonging",
    "identity_hub",
    "principal",
  ];
  const RECOUNT = `delete from identity.head_count; insert into identity.head_count (zone, current_realm_key, bond_code, status, people)
    select zone, current_realm_key, bond_code, status, count(*) from identity.identity_hub group by 1, 2, 3, 4;`;
  // biome-ignore format: a table
  it.each([
    ["an old event changed", "hired", /rewritten/, `update identity.lineage_event set actor = 'x' ${where("hired")} and seq = 2 ${rehash("hired")}`],
    ["an origin changed", "plain", /rewritten/, setRecord("plain", "origin_issuer = 'forged'")],
    ["an origin's time changed", "plain", /rewritten/, setRecord("plain", "origin_at = origin_at - interval '1 microsecond'")],
    ["a record removed", "plain", /is gone/, deleteFrom(everywhere, where("plain")) + RECOUNT + RENUMBER_FEED],
    ["the last event removed", "plain", /cut: it had 2 events at the checkpoint, and has 1/,
      deleteFrom(["lineage_event", "feed"], `${where("plain")} and seq = 2`) +
      deleteFrom(["claim", "identity_external_link", "belonging"], where("plain")) + rehash("plain") + RENUMBER_FEED],
  ])("catches %s with every trace put right, which verify alone cannot", async (_, name, problem, statements) => {
    expect(await faultsAfter(statements)).toEqual([]);
    expect(await faultsAfter(statements, checkpoint)).toEqual([fault(name, problem)]);
  });

  it("takes the checkpoint as text, or as a file saved with a BOM and CRLF", async () => {
    const file = join(hub.home, "checkpoint.txt");
    writeFileSync(file, `\ufeff${checkpoint.replaceAll("\n", "\r\n")}\r\n`);
    for (const against of [checkpoint.trim(), file]) {
      const { code, stderr } = await hub.cli("verify", "--against", against);
      expect(stderr).toContain(`Compared with the checkpoint that ends in ${checkpoint.trim().split("\n").at(-1)}`);
      expect(code).toBe(0);
    }
  });

  it("refuses a checkpoint that is cut, altered, missing or something else", async () => {
    const lines = checkpoint.split("\n");
    for (const [against, message] of [
      [lines.slice(0, -2).join("\n"), /cut short or altered/],
      [lines.toSpliced(2, 1).join("\n"), /cut short or altered/],
      [checkpoint + checkpoint, /cut short or altered/],
      [checkpoint.replace(":1:", ":2:"), /newer release/],
      [join(hub.home, "missing"), /neither/],
      ["", /neither/],
      ["package.json", /holds no checkpoint/],
    ]) {
      await expect(audit(hub.inner.database, against)).rejects.toThrow(message);
    }
  });

  it("raises no alarm after later changes, nor while they are being made", async () => {
    let writing = true;
    const writes = Promise.all([liveThrough(hub), liveThrough(hub)]).finally(() => (writing = false));
    let latest = checkpoint;
    while (writing) {
      const next = await audit(hub.inner.database, latest);
      expect(next.faults).toEqual([]);
      latest = next.checkpoint;
      await hub.ask("{ lineageFeedHead }");
    }
    await writes;
    expect((await hub.mutate("erasePerson", { personId: ids.hired, force: true }, "changed")).changed).toBe(true);
    expect((await audit(hub.inner.database, checkpoint)).faults).toEqual([]);
  });

  it.runIf(onServer)("raises no alarm for a change that began before the checkpoint and committed after", async () => {
    const taken = await hub.owner.transaction(async ({ sql }) => {
      await sql.query("update identity.identity_hub set status = 'inactive' where principal_id = $1", [ids.plain]);
      await hub.register({ links: [link("line")] });
      return audit(hub.inner.database);
    });
    expect(taken.faults).toEqual([]);
    expect((await audit(hub.inner.database, taken.checkpoint)).faults).toEqual([]);
  });

  slow("reads past one batch, exits non-zero, and names the record but not the person", async () => {
    await hub.owner.sql.query(`insert into identity.identity_hub (principal_id, zone, origin_municipality_id,
        origin_realm_key, origin_issuer, current_municipality_id, current_realm_key, bond_code)
      select gen_random_uuid(), 'external', 'default', 'village-a', 'test', 'default', 'village-a', 'linked'
      from generate_series(1, 4100)`);
    const file = join(hub.home, "large.txt");
    writeFileSync(file, (await hub.cli("verify")).stdout);
    await hub.owner.transaction(({ sql }) => sql.query(asSuperuser(setRecord("plain", "origin_ref = 'Hana'"))));

    const { code, stderr } = await hub.cli("verify", "--against", file);
    expect(code).toBe(1);
    expect(stderr).toContain(`Record ${ids.plain}: its origin`);
    expect(stderr).toContain("Faults: 1.");
    expect(stderr).not.toContain("Hana");
  });
});

slow("does not pass a database that holds no hub", async () => {
  const place = await makeHome({ empty: true });
  expect(await runCli(place.ownerEnv, "verify")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("holds no hub"),
  });
});
