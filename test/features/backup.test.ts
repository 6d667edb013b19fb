import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openStorage } from "../../src/app.js";
import { createFirstKey } from "../../src/core/access/keys.js";
import { appliedMigrations, applyMigrations, migrationNames } from "../../src/db/migrate.js";
import { backUp, backUpToFile } from "../../src/features/backup/backup.js";
import { openBackup, restore } from "../../src/features/backup/restore.js";
import { loadSettings } from "../../src/settings.js";
import { main, runCli } from "../support/cli.js";
import { client, link } from "../support/client.js";
import { dumpOf } from "../support/dump.js";
import { audit, liveThrough } from "../support/history.js";
import { makeHome, onServer, slow } from "../support/home.js";
import { operating, startHub, useHub } from "../support/hub.js";

const kinds = onServer ? ["embedded", "server"] : ["embedded"];
const connect = async (place) =>
  (await openStorage(loadSettings(place.ownerEnv), pino({ level: "silent" }), { migrate: false })).database;
const dataOf = async (database) =>
  (await dumpOf(database))
    .replace(
      /^identity\.(migration |access_(cursor|state|todo) |duplicate_|recent_change |audit_entry .*,restore,).*\n/gm,
      "",
    )
    .split("\n")
    .sort();
const restoreText = async (database, text) => restore(operating(database), await openBackup([Buffer.from(text)]));
const feedAfter = (hub, after) =>
  hub.ask("query($after: String) { lineageFeed(first: 500, after: $after) { nodes { id } } }", { after });

async function backupText(database) {
  let text = "";
  await backUp(operating(database), async (piece) => {
    text += piece;
  });
  return text;
}

async function withTarget(options, work) {
  const place = await makeHome(options);
  const database = await connect(place);
  await work(database, place).finally(() => database.close());
}

describe.each(kinds)("a backup of the %s database", (from) => {
  const source = useHub({ embedded: from === "embedded" });
  const before = {};
  beforeAll(async () => {
    before.ids = await liveThrough(source);
    before.cursor = await source.ask("{ lineageFeedHead }");
    await source.register({ displayName: "line\u2028break\n'; --", links: [link("line")] });
    await source.mutate("issueInvitation", { realmKey: "village-a" }, "");
    await source.owner.sql.query(`insert into identity.municipality values ('z', 'Z', null), ('a', 'A', null);
      update identity.municipality set parent_id = 'a' where id = 'z'`);
    before.key = await source.key(["identity:read"]);
    before.checkpoint = (await audit(source.owner)).checkpoint;
    before.file = join(source.home, "hub.backup");
    expect(await source.cli("backup", before.file)).toMatchObject({ code: 0, stdout: "" });
    before.queuedCursor = await source.ask("{ lineageFeedHead }");
    before.data = await dataOf(source.owner);
  });

  it("is a file that only its owner can read, with no draft left beside it", () => {
    expect(statSync(before.file).mode & 0o777).toBe(0o600);
    expect(readdirSync(source.home).filter((name) => name.startsWith("hub.backup"))).toEqual(["hub.backup"]);
  });

  slow.each(kinds)("restores into a new %s database, which carries on from there", async (to) => {
    const place = await makeHome({ embedded: to === "embedded", empty: true });
    const { code, stderr } = await runCli(place.ownerEnv, "restore", before.file);
    expect(stderr).toContain("Records: 7.");
    expect(code).toBe(0);

    const target = await startHub({ place });
    try {
      expect(await feedAfter(target, before.queuedCursor)).toEqual({ nodes: [] });
      expect(await dataOf(target.owner)).toEqual(before.data);
      const { hired } = before.ids;
      expect(await client(target.url, before.key).person(hired)).toEqual(await source.person(hired));
      expect(await feedAfter(target, before.cursor)).toEqual(await feedAfter(source, before.cursor));
      await liveThrough(target);
      const reused = "select event_no from identity.lineage_event group by 1 having count(*) > 1";
      expect(await target.owner.sql.query(reused)).toEqual([]);
      expect((await audit(target.inner.database, before.checkpoint)).faults).toEqual([]);
    } finally {
      await target.close();
    }
  });
});

describe("restore", () => {
  const source = useHub();
  let text = "";
  let target = null;
  beforeAll(async () => {
    await liveThrough(source);
    text = await backupText(source.inner.database);
    target = await connect(await makeHome());
  });
  afterAll(() => target.close());

  it.each([
    ["cut between lines", (whole) => whole.replace(/\{"end".*\n/, ""), /cut short/],
    ["cut within a line", (whole) => whole.slice(0, whole.length / 2), /damaged/],
    ["with a letter changed", (whole) => whole.replace("Hana", "Hanb"), /digest/],
    ["with a row removed", (whole) => whole.replace(/^\[.*\n/m, ""), /digest/],
    ["with a row twice", (whole) => whole.replace(/^\[.*Hana.*\n/m, "$&$&"), /digest/],
    ["with an unknown table", (whole) => whole.replace("identity.claim", "pg_authid"), /table on line/],
    ["with more after its end", (whole) => whole + whole, /after its end/],
    ["of a newer format", (whole) => whole.replace('"version":1', '"version":2'), /newer release/],
    ["with newer migrations", (whole) => whole.replace('"]}', '","9999-later"]}'), /newer release/],
    ["that is empty", () => "", /not a backup/],
  ])("refuses a file %s, and leaves the target as it was", async (_, spoil, message) => {
    const state = async () => [await dumpOf(target), await target.sql.query("table identity.event_no")];
    const earlier = await state();
    await expect(restoreText(target, spoil(text))).rejects.toThrow(message);
    expect(await state()).toEqual(earlier);
    expect((await audit(target)).faults).toEqual([]);
  });

  slow("leaves not even a schema in a new database when it fails", () =>
    withTarget({ empty: true }, async (database) => {
      await expect(restoreText(database, text.slice(0, -20))).rejects.toThrow(/damaged/);
      expect(await database.sql.query("select from pg_namespace where nspname like 'identity%'")).toEqual([]);
    }),
  );

  it("refuses a target with people, a changed registry or an invitation", async () => {
    await expect(restoreText(source.owner, text)).rejects.toThrow(/not empty: it holds people/);
    await withTarget({}, async (database) => {
      await database.sql.query("update identity.bond_kind set strength = 11 where code = 'linked'");
      await expect(restoreText(database, text)).rejects.toThrow(/not empty.* in identity.bond_kind\./);
      await database.sql.query(`insert into identity.invitation (digest, realm_key, bond_code, expires_at, max_uses)
        values ('x', 'village-a', 'linked', now(), 1)`);
      await expect(restoreText(database, text)).rejects.toThrow(/not empty.*identity.invitation/);
    });
  });

  slow("reads stdout's backup from stdin into a running hub, and says that its first key is gone", async () => {
    const started = await startHub();
    try {
      const firstKey = await createFirstKey(operating(started.owner));
      const { stdout } = await source.cli("backup");
      const stderr = await new Promise((done, failed) => {
        const options = { env: started.ownerEnv };
        execFile(process.execPath, [main, "restore", "-"], options, (error, _, told) =>
          error ? failed(error) : done(told),
        ).stdin.end(stdout);
      });
      expect(stderr).toContain("no longer work: admin.");
      await source.ask("{ lineageFeedHead }");
      expect(await dataOf(started.owner)).toEqual(await dataOf(source.owner));
      const { errors } = await started.gql("{ lineageFeedHead }", {}, firstKey);
      expect(errors[0].extensions.code).toBe("UNAUTHENTICATED");
      await started.register();
    } finally {
      await started.close();
    }
  });

  slow("loads an older release's backup, taken without migrating, at its own level, and migrates on", async () => {
    const names = await migrationNames();
    let old = "";
    await withTarget({ empty: true }, async (database, place) => {
      await database.transaction(({ sql }) => applyMigrations(sql, names.slice(0, -1)));
      await database.sql.query("insert into identity.municipality values ('old', 'Old', null)");
      old = (await runCli(place.ownerEnv, "backup")).stdout;
      expect(await appliedMigrations(database.sql)).toEqual(names.slice(0, -1));
    });
    await withTarget({}, async (database) => {
      await restoreText(database, old);
      expect(await appliedMigrations(database.sql)).toEqual(names);
      expect(await dumpOf(database)).toContain("identity.municipality (old,Old,)");
    });
  });

  slow("restores a consistent hub from a backup taken during writes", async () => {
    const writes = Promise.all([liveThrough(source), liveThrough(source)]);
    let busy = "";
    await backUp(operating(source.inner.database), async (piece) => {
      busy += piece;
      // The embedded database makes writers wait for the backup.
      if (onServer) await source.register({ links: [link("line")] });
    });
    await writes;
    await withTarget({}, async (database) => {
      await restoreText(database, busy);
      expect((await audit(database)).faults).toEqual([]);
    });
  });

  it.runIf(onServer)("is refused to the app role, and open to an owner who is no superuser", async () => {
    const file = join(source.home, "hub.backup");
    writeFileSync(file, text);
    const place = await makeHome({ empty: true });
    for (const { env } of [place, await makeHome()]) {
      expect(await runCli(env, "restore", file)).toMatchObject({ code: 1, stderr: expect.stringContaining("owner") });
    }

    const { pathname, username } = new URL(place.env.DATABASE_URL);
    await source.owner.sql.query(`alter database ${pathname.slice(1)} owner to ${username}`);
    expect(await runCli(place.env, "migrate")).toMatchObject({ code: 0 });
    expect(await runCli(place.env, "restore", file)).toMatchObject({ code: 0 });
    expect(await runCli(place.env, "verify")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("Records: 6."),
    });
  });
});

slow("keeps the earlier file when the database holds no hub, and refuses a path that is no file", async () => {
  const place = await makeHome({ empty: true });
  const file = join(place.wiki, "hub.backup");
  writeFileSync(file, "earlier");
  expect(await runCli(place.ownerEnv, "backup", file)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds no hub"),
  });
  const database = await connect(place);
  await expect(backUpToFile(operating(database), place.wiki)).rejects.toThrow(/Name a file/);
  await expect(backUpToFile(operating(database), join(place.wiki, "missing/file"))).rejects.toThrow(
    /No file can be written/,
  );
  await database.close();
  expect(readdirSync(place.wiki)).toEqual(["hub.backup"]);
  expect(readFileSync(file, "utf8")).toBe("earlier");
});
