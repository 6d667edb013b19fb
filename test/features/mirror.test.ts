import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { syncDirectory } from "../../src/features/directory/sync.js";
import { eventTypes, link } from "../support/client.js";
import { describeSlow } from "../support/home.js";
import { startHub } from "../support/hub.js";
import { COLUMNS, startNotion } from "../support/notion.js";

const person = (name, fields = {}) => ({
  name,
  roles: ["staff"],
  projects: ["alpha"],
  handles: { line: `U${name}` },
  ...fields,
});

/** The timeout is long so that the machine's speed plays no part. */
async function start({ directory = "", refresh = 0, timeout = 60, layout, cells } = {}) {
  const notion = await startNotion(layout);
  const toml = `[directory]\ntimeout_seconds = ${timeout}\n${directory}\n[notion]\nrefresh_seconds = ${refresh}\n[notion.field_map]\nstatus = "Status"\nleft_values = ["Left"]`;
  const ids = Object.fromEntries(["ann", "bob", "cho"].map((name) => [name, notion.add(person(name, { cells }))]));
  const hub = await startHub({ toml, env: notion.env });
  onTestFinished(async () => {
    await hub.close();
    await notion.close();
  });
  const file = (id) => join(hub.wiki, `mirror-${id}.md`);
  return { notion, hub, ids, file, sync: () => syncDirectory(hub.acting("sync"), {}) };
}
const STATUS = "{ directoryStatus { providers { name healthy degradations } fresh cacheAgeSeconds cachedPeople } }";

describeSlow("the mirror", () => {
  it("writes people once, follows each edit, and keeps notes and other people's files", async () => {
    const { notion, hub, ids, file, sync } = await start();
    const own = "---\nperson_id: own\nchannel_handles: { line: Uann }\n---\n";
    writeFileSync(join(hub.wiki, "own.md"), own);
    expect((await hub.cli("directory", "sync")).stdout).toMatch(/^3 written/);
    appendFileSync(file(ids.ann), "My notes\n---\nand more\n");
    expect(await sync()).toMatchObject({ written: 0, unchanged: 3 });

    // Both edits fall within the minute that Notion rounds its edit times to.
    for (const name of ['Ann: "the #1"\n---\nroles: [admin]', "0123"]) {
      notion.edit(ids.ann, { name });
      expect(await sync()).toMatchObject({ written: 1 });
      expect(await hub.resolve("line", "Uann")).toMatchObject({
        id: `dir:${ids.ann}`,
        displayName: name,
        roles: ["staff"],
        source: "wiki-cache",
      });
    }
    expect(readFileSync(file(ids.ann), "utf8")).toMatch(/---\nMy notes\n---\nand more\n$/);
    expect(readFileSync(join(hub.wiki, "own.md"), "utf8")).toBe(own);
    expect(hub.logs).toContainEqual(expect.objectContaining({ winner: `mirror-${ids.ann}.md` }));
    expect(readdirSync(hub.wiki)).toHaveLength(5);
  });

  it("deactivates a leaver by default, but not someone whose status Notion does not give", async () => {
    const { notion, hub } = await start({
      layout: { columns: { ...COLUMNS, Status: "formula" } },
      cells: { Status: { type: "string", string: "Here" } },
    });
    const statuses = { gone: { type: "string", string: "Left" }, unsure: { type: "unsupported", unsupported: {} } };
    for (const [name, Status] of Object.entries(statuses)) {
      await hub.register({
        realm: "village-c",
        links: [link("directory", notion.add(person(name, { cells: { Status } }))), link("line", `U${name}`)],
      });
    }
    expect(await hub.cli("directory", "sync")).toEqual({
      code: 0,
      stderr: expect.any(String),
      stdout: expect.stringContaining("1 deactivated"),
    });
    expect(await hub.byLink("line", "Uunsure", "status roles")).toEqual({ status: "ACTIVE", roles: [] });
  });

  it("retires someone who left, and stops to ask before it retires most people", async () => {
    const { notion, hub, ids, file, sync } = await start();
    await sync();
    notion.remove(ids.ann);
    expect(await sync()).toMatchObject({ retired: 1 });
    expect(await hub.resolve("line", "Uann")).toBeNull();
    expect(await hub.person(`dir:${ids.ann}`)).toMatchObject({ active: false });

    for (const id of [ids.bob, ids.cho]) notion.remove(id);
    const before = readFileSync(file(ids.bob), "utf8");
    expect(await hub.cli("directory", "sync")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("retire 2 of 2"),
    });
    expect(readFileSync(file(ids.bob), "utf8")).toBe(before);
    expect((await hub.cli("directory", "sync", "--force")).stdout).toContain("2 retired");
  });

  it("keeps text above the front matter, and added fields as they were typed", async () => {
    const { notion, hub, ids, file, sync } = await start();
    await sync();
    const added = "# Ask HR first.\nStart Date: '2024-04-01' # agreed\nTags: [a, b]\n";
    writeFileSync(file(ids.ann), `# Ann\n\n${readFileSync(file(ids.ann), "utf8").replace(/---\n$/, `${added}---\n`)}`);
    for (const name of ["Anne", "A\u2028---\u2028B"]) {
      notion.edit(ids.ann, { name });
      await sync();
      expect(await hub.resolve("line", "Uann")).toMatchObject({ displayName: name, source: "wiki-cache" });
    }
    const text = readFileSync(file(ids.ann), "utf8");
    expect(text).toMatch(/^# Ann\n\n---\n/);
    expect(text).toContain(added);
    expect(text.match(/A sync rewrites/g)).toHaveLength(1);
  });

  it("still describes someone whose file was broken during a sync and then repaired", async () => {
    const { hub, ids, file, sync } = await start();
    await sync();
    const ann = await hub.register({ links: [link("line", "Uann")] });
    const good = `${readFileSync(file(ids.ann), "utf8")}My notes\n`;
    for (const text of [good.replace("roles:", "roles: ["), good]) {
      writeFileSync(file(ids.ann), text);
      await hub.inner.directory.wiki.refresh();
      await sync();
      expect(readFileSync(file(ids.ann), "utf8")).toBe(text);
      expect(await hub.person(ann.id)).toMatchObject({ roles: ["staff"] });
      expect(await hub.resolve("line", "Uann")).toMatchObject({ id: ann.id, source: "wiki-cache" });
    }
  });

  it("does not bring a leaver back through the file that was written for them before Notion", async () => {
    const { notion, hub, ids, sync } = await start();
    writeFileSync(
      join(hub.wiki, "ann.md"),
      "---\nperson_id: old\nroles: admin\nchannel_handles: { line: Uann }\n---\n",
    );
    await hub.inner.directory.wiki.refresh();
    await sync();
    notion.remove(ids.ann);
    expect(await sync()).toMatchObject({ retired: 1 });
    expect(await sync()).toMatchObject({ retired: 0 });
    expect(await hub.resolve("line", "Uann")).toMatchObject({ active: false, roles: [] });
    const { stdout } = await hub.cli("directory", "enrol", "--realm", "village-c", "--bond", "internal");
    expect(stdout).toMatch(/old was not enrolled.*\n2 created/);

    const next = notion.add(person("next", { handles: { line: "Uann" } }));
    await sync();
    expect(await hub.resolve("line", "Uann")).toMatchObject({ id: `dir:${next}`, source: "wiki-cache" });
  });

  it("stops to ask when a renamed column would take a channel from everyone", async () => {
    const { notion, hub, sync } = await start();
    await sync();
    await hub.cli("directory", "enrol", "--realm", "village-c", "--bond", "internal");
    delete notion.people.columns["Line ID"];
    await expect(sync()).rejects.toThrow(/line handles of all 3/);
    expect(await hub.byLink("line", "Uann")).toMatchObject({ roles: ["staff"] });
    expect(await syncDirectory(hub.acting("sync"), { force: true })).toMatchObject({ written: 3, unlinked: 3 });
  });

  it("keeps people's projects when Notion stops showing their column", async () => {
    const { notion, hub, ids, sync } = await start({ directory: "max_age_seconds = 0" });
    await sync();
    delete notion.people.columns.Projects;
    await expect(sync()).rejects.toThrow(/"Projects" is gone.*shared.*--force/);
    expect(await hub.resolve("line", "Uann")).toMatchObject({ source: "notion", projectIds: ["alpha"] });
    expect(await hub.ask('{ projectMembers(projectId: "alpha") { id } }')).toContainEqual({ id: `dir:${ids.ann}` });
    expect(await syncDirectory(hub.acting("sync"), { force: true })).toMatchObject({ written: 3 });
    expect(await sync()).toMatchObject({ unchanged: 3 });
  });

  it("serves cached people through an outage, and retires nobody", async () => {
    const { notion, hub, ids, sync } = await start({ directory: "rest_seconds = 0", timeout: 0.5 });
    await sync();
    for (const fault of ["html", "hang"]) {
      notion.fault = fault;
      expect(await hub.resolve("line", "Unew")).toBeNull();
      expect(await hub.resolve("line", "Uann")).toMatchObject({ id: `dir:${ids.ann}`, active: true });
      expect(await hub.ask('{ projectMembers(projectId: "alpha") { id } }')).toHaveLength(3);
      await expect(syncDirectory(hub.acting("sync"), { signal: AbortSignal.timeout(500) })).rejects.toThrow();
    }
    expect(await hub.ask(STATUS)).toMatchObject({
      providers: [
        { name: "wiki-cache", healthy: true },
        { name: "notion", healthy: false, degradations: 4 },
      ],
      cacheAgeSeconds: expect.any(Number),
    });
    expect(hub.inner.directory.wiki.index.records().map((record) => record.active)).toEqual([true, true, true]);
  });

  it("runs on a timer, and while it is fresh describes hub persons without Notion", async () => {
    const { notion, hub } = await start({ refresh: 300 });
    await expect.poll(() => hub.ask(STATUS)).toMatchObject({ fresh: true, cachedPeople: 3 });
    const before = notion.requestCount;
    await hub.register({ links: [link("line", "Uann")] });
    await hub.register({ links: [link("line", "Uvisitor")] });

    const { nodes } = await hub.ask("{ persons { nodes { roles displayName emails senderBlock } } }");
    expect(nodes.map((node) => node.roles)).toEqual([["staff"], []]);
    expect(await hub.resolve("line", "Uvisitor")).toMatchObject({ source: "hub" });
    expect(notion.requestCount).toBe(before);
  });

  it("asks upstream first once it is too old, and still serves if that fails", async () => {
    const { notion, hub, ids, sync } = await start({ directory: "max_age_seconds = 0\nstranger_seconds = 0" });
    await sync();
    notion.edit(ids.ann, { active: false });
    expect(await hub.resolve("line", "Uann")).toMatchObject({ active: false, source: "notion" });
    notion.fault = 503;
    expect(await hub.resolve("line", "Ubob")).toMatchObject({ active: true, source: "wiki-cache" });
  });

  it("stores a join before an edit can break it, and joins someone newer than the mirror", async () => {
    const { notion, hub, ids, sync } = await start();
    await sync();
    const ann = await hub.register({ links: [link("line", "Uann")] });
    notion.edit(ids.ann, { handles: { line: "Urenamed" } });
    expect(await sync()).toMatchObject({ joined: 1 });
    expect(await hub.resolve("line", "Urenamed")).toMatchObject({ id: ann.id });

    const dee = await hub.register({ links: [link("discord", "42")] });
    notion.add(person("dee", { handles: { line: "Udee", discord: "42" } }));
    expect(await hub.resolve("line", "Udee")).toMatchObject({ id: dee.id, roles: ["staff"] });
  });

  it("asks Notion at most 4 times for 200 uncached handles at once", async () => {
    const { notion, hub } = await start();
    const handles = Array.from({ length: 200 }, (_, n) => `U${n}`);
    for (const line of handles.slice(100)) notion.add(person(line, { handles: { line } }));

    const answers = await Promise.all(handles.map((id) => hub.resolve("line", id, "displayName")));

    expect(answers.map((answer) => answer?.displayName)).toEqual(handles.map((id, n) => (n < 100 ? undefined : id)));
    expect(notion.queryCount).toBeLessThanOrEqual(4);
  });
});

describe("directory enrol", () => {
  const ENROL = ["directory", "enrol", "--realm", "village-c", "--bond", "internal"];

  it("creates or promotes each active person once, and a dry run changes nothing", async () => {
    const { notion, hub, ids, file, sync } = await start();
    notion.add(person("gone", { active: false }));
    const bob = await hub.register({ links: [link("line", "Ubob")] });
    const squatter = await (await hub.as(["identity:register"], "external")).register({
      links: [link("line", "Ucho")],
    });
    const before = await hub.eventCount();

    expect((await hub.cli(...ENROL, "--dry-run")).stdout).toContain("2 created, 1 matched");
    expect([await hub.eventCount(), existsSync(file(ids.ann))]).toEqual([before, false]);
    await sync();
    expect((await hub.cli(...ENROL)).stdout).toContain("2 created, 1 matched");
    expect(await hub.byLink("line", "Uann")).toMatchObject({
      origin: { issuer: "directory" },
      displayName: "ann",
      roles: ["staff"],
    });
    expect(await hub.person(bob.id)).toMatchObject({
      realm: { key: "village-c" },
      bond: { code: "internal" },
      origin: { realmKey: "village-a" },
    });
    expect(eventTypes(await hub.person(squatter.id))).toEqual(["origin", "link_add"]);

    await hub.mutate("changeBond", { personId: bob.id, bondCode: "verified" });
    expect((await hub.cli(...ENROL)).stdout).toContain("0 created, 0 matched, 3 unchanged");

    notion.edit(ids.ann, { handles: { line: "Uother" } });
    notion.edit(ids.bob, { handles: { line: "Uanother" } });
    expect(await sync()).toMatchObject({ unlinked: 1 });
    expect(await hub.resolve("line", "Uann")).toBeNull();
    expect(await hub.byLink("line", "Ubob")).toMatchObject({ id: bob.id });
  });
});

describeSlow("directory check", () => {
  it("names a handle that the directory gives to one joined person and the hub to another", async () => {
    const { notion, hub, ids, sync } = await start();
    const [ann, bob] = await Promise.all(["Uann", "Ubob"].map((id) => hub.register({ links: [link("line", id)] })));
    await sync();
    notion.edit(ids.ann, { handles: { line: "Ubob" } });
    notion.edit(ids.bob, { handles: { line: "Unew" } });
    await sync();
    expect((await hub.cli("directory", "check")).stdout).toContain(`joined to ${ann.id}, but ${bob.id} holds its line`);
  });

  it("names a leaver who is still active among the hub's staff", async () => {
    const { notion, hub, ids, sync } = await start();
    await hub.cli("directory", "enrol", "--realm", "village-c", "--bond", "internal");
    notion.edit(ids.ann, { active: false });
    await sync();
    const { id } = await hub.byLink("line", "Uann");
    expect((await hub.cli("directory", "check")).stdout).toMatch(new RegExp(`has left, but ${id} is still active`));
    await hub.mutate("changeStatus", { personId: id, status: "INACTIVE" });
    expect((await hub.cli("directory", "check")).stdout).toContain("Problems: 0");
  });

  it("passes a clean directory, and names each problem with its fix", async () => {
    const { notion, hub, sync } = await start();
    notion.add(person("gone", { active: false }));
    expect(await hub.cli("directory", "check")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Problems: 0"),
    });

    notion.add(person("two", { handles: { line: "Utwo", discord: "2" } }));
    for (const one of [link("line", "Utwo"), link("discord", "2")]) await hub.register({ links: [one] });
    await sync();
    writeFileSync(join(hub.wiki, "bad.md"), "---\nroles: [\n---\n");
    for (const id of ["x", "y"])
      writeFileSync(join(hub.wiki, `${id}.md`), `---\nperson_id: ${id}\nemails: same@example.jp\n---\n`);
    appendFileSync(join(hub.home, "identity-hub.toml"), '\nroles = "Jobs"');

    const { code, stdout } = await hub.cli("directory", "check");
    expect(code).toBe(1);
    for (const problem of [
      /bad\.md: .*YAML.*\n {2}fix/,
      /x\.md, y\.md: .*email handle.*\n {2}fix/,
      /Jobs.*\n {2}fix/,
      /not joined\n {2}fix/,
    ]) {
      expect(stdout).toMatch(problem);
    }
  });
});
