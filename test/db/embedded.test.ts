import { spawn } from "node:child_process";
import { once } from "node:events";
import fs, { writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { openStorage } from "../../src/app.js";
import { loadSettings } from "../../src/settings.js";
import { main, runCli, spawnCli, spawnServe } from "../support/cli.js";
import { client, link } from "../support/client.js";
import { filesHolding, megabytesIn } from "../support/files.js";
import { adminKey, describeSlow, makeHome, onServer, slow } from "../support/home.js";
import { canMount, mountSmallDisk } from "../support/small-disk.js";

const newHome = (options) => makeHome({ embedded: true, ...options });

async function serve(env) {
  const server = await spawnServe(env);
  onTestFinished(() => server.stop("SIGKILL"));
  return { ...server, ...client(server.url, adminKey), ready: () => fetch(`${server.url}/readyz`) };
}

async function open(env) {
  return (await openStorage(loadSettings(env), pino({ level: "silent" }))).database;
}

function staffList(home, rows) {
  const lines = Array.from({ length: rows }, (_, n) => `${n + 1},Person ${n},user${n}@example.jp`);
  writeFileSync(join(home, "staff.csv"), ["id,name,email", ...lines].join("\n"));
  return ["import", join(home, "staff.csv"), "--source", "hr", "--realm", "village-c", "--bond", "internal"];
}

it("vacuums and checkpoints, so that rewriting the same rows night after night takes no more room", async () => {
  const { env, home } = await newHome();
  const sizes = [];
  for (let night = 0; night < 5; night++) {
    const database = await open(env);
    await database.sql.query(`create table if not exists nightly as
      select n, repeat('x', 1000) as text from generate_series(1, 10000) n`);
    await database.sql.query("update nightly set n = n + 1");
    await database.close();
    sizes.push(megabytesIn(join(home, "database/base")));
  }
  // Each night leaves 10 MB of dead rows.
  expect(sizes[4] - sizes[1]).toBeLessThan(2);
});

it("syncs its log for each commit", async () => {
  const database = await open((await newHome()).env);
  onTestFinished(() => database.close());
  const synced = [];
  const { fsyncSync } = fs;
  fs.fsyncSync = (descriptor) => {
    synced.push(fs.readlinkSync(`/proc/self/fd/${descriptor}`));
    fsyncSync(descriptor);
  };
  syncBuiltinESMExports();
  try {
    for (let n = 0; n < 10; n++)
      await database.sql.query("insert into identity.reserved_provider values ($1)", [`p${n}`]);
  } finally {
    fs.fsyncSync = fsyncSync;
    syncBuiltinESMExports();
  }
  expect(synced.filter((path) => path.includes("/pg_wal/")).length).toBeGreaterThanOrEqual(10);
});

slow("keeps its log short while it stays open", async () => {
  const { env, home } = await newHome();
  const database = await open(env);
  onTestFinished(() => database.close());
  await database.sql.query(
    "select pg_logical_emit_message(false, '', repeat('x', 1000000)) from generate_series(1, 100)",
  );
  await expect.poll(() => megabytesIn(join(home, "database/pg_wal"))).toBeLessThan(40);
});

describeSlow("commands beside each other", () => {
  it("runs 12 that start at once on a new home, whichever hosts and exits", async () => {
    const { env } = await newHome({ empty: true });
    const names = Array.from({ length: 12 }, (_, n) => `key-${n}`);
    const results = await Promise.all(names.map((name) => spawnCli(env, "key", "create", name, "--scope", "read")));
    expect(results.filter(({ code }) => code !== 0)).toEqual([]);
    expect((await runCli(env, "key", "list")).stdout.match(/key-\d+/g).sort()).toEqual(names.sort());
  });

  /** A backup that nobody reads. It has begun when this returns. */
  async function stalledBackup(env) {
    const child = spawn(process.execPath, [main, "backup"], { env });
    onTestFinished(() => child.kill("SIGKILL"));
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += chunk));
    await once(child.stdout, "readable");
    return async () => {
      child.stdout.resume();
      return { code: (await once(child, "close"))[0], stderr };
    };
  }

  it("lets a command pause for as long as nobody else waits", async () => {
    const database = await open((await newHome({ toml: "[database]\ntimeout_seconds = 0.2" })).env);
    onTestFinished(() => database.close());
    const acrossUpkeep = async ({ sql }) => setTimeout(11_000).then(() => sql.query("select 1 as one"));
    expect(await database.transaction(acrossUpkeep)).toEqual([{ one: 1 }]);
  });

  it("lets no stalled command block lookups or a stop, whether it is the guest or the host", async () => {
    const { env, home } = await newHome({ toml: "[database]\ntimeout_seconds = 2" });
    await runCli(env, ...staffList(home, 1000));
    const stalled = { code: 1, stderr: expect.stringContaining("This command stalled") };

    const resumeHost = await stalledBackup(env);
    const hub = await serve(env);
    expect(await hub.byLink("hr", "1", "displayName")).toEqual({ displayName: "Person 0" });
    expect(await resumeHost()).toMatchObject(stalled);
    await hub.register();

    const resumeGuest = await stalledBackup(env);
    expect(await hub.byLink("hr", "2", "displayName")).toEqual({ displayName: "Person 1" });
    expect(await resumeGuest()).toMatchObject(stalled);

    await stalledBackup(env);
    expect(await hub.stop()).toBe(0);
  });
});

describe.runIf(onServer && canMount)("a full disk", () => {
  async function onSmallDisk() {
    const disk = mountSmallDisk();
    onTestFinished(disk.remove);
    return { disk, env: (await newHome({ env: { IDENTITY_HUB_HOME: join(disk.path, "home") } })).env };
  }

  it("refuses changes and goes unready, answers lookups, and recovers", async () => {
    const { disk, env } = await onSmallDisk();
    const hub = await serve(env);
    const { id } = await hub.register({ links: [link("line", "U1")] });
    disk.fill();

    const { errors } = await hub.gql(
      `mutation { changeBond(input: { personId: "${id}", bondCode: "verified" }) { changed } }`,
    );
    expect(errors).toMatchObject([{ message: expect.stringContaining("disk is full") }]);
    const ready = await hub.ready();
    expect([ready.status, await ready.text()]).toEqual([503, expect.stringContaining("disk is full")]);
    expect((await runCli(env, "doctor")).stdout).toContain("disk is full");
    expect(await hub.byLink("line", "U1", "bond { code }")).toEqual({ bond: { code: "linked" } });

    disk.free();
    expect((await hub.ready()).status).toBe(200);
    await hub.register();
    expect(await runCli(env, "verify")).toMatchObject({ code: 0, stderr: expect.stringContaining("Records: 2.") });
  });

  it("loses nothing when the log cannot be written in the middle of a statement", async () => {
    const { disk, env } = await onSmallDisk();
    const database = await open(env);
    onTestFinished(() => database.close());
    await database.sql.query("create table kept as select 'committed' as text");
    disk.fill(40);

    const flood = "select pg_logical_emit_message(true, '', repeat('x', 1000000)) from generate_series(1, 100)";
    await expect(database.sql.query(flood)).rejects.toThrow("disk is full");
    await expect(database.checkReady()).rejects.toThrow("disk is full");
    disk.free();
    expect(await database.sql.query("table kept")).toEqual([{ text: "committed" }]);
  });

  it("is named by a command that cannot start", async () => {
    const { disk, env } = await onSmallDisk();
    await runCli(env, "migrate");
    disk.fill();
    const refused = await runCli(env, "key", "create", "late", "--scope", "read");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("disk is full") });
    disk.free();
    expect(await runCli(env, "key", "create", "late", "--scope", "read")).toMatchObject({ code: 0 });
  });
});

slow("compact leaves an erased person in no file, while the server runs", async () => {
  const { env, home } = await newHome();
  const hub = await serve(env);
  const secrets = ["Zebediah Quux", "zebediahquux", "zeb@example.jp", "met at the fair"];
  const { id } = await hub.register({
    displayName: secrets[0],
    links: [link("email", secrets[2])],
    reason: secrets[3],
  });
  await runCli(env, ...staffList(home, 300));
  await hub.mutate("erasePerson", { personId: id }, "changed");
  const found = () => secrets.filter((secret) => filesHolding(join(home, "database"), secret).length > 0);
  expect(found()).toEqual(secrets);
  // What a compact that was interrupted leaves.
  writeFileSync(join(home, "database/base/5/999999"), secrets[0]);

  expect(await runCli(env, "compact")).toMatchObject({ code: 0, stderr: expect.not.stringContaining("identity-hub:") });
  expect(found()).toEqual([]);
  expect(await hub.byLink("hr", "1", "displayName")).toEqual({ displayName: "Person 0" });
  expect(await runCli(env, "verify")).toMatchObject({ code: 0 });
});
