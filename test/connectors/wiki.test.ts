import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { WikiProvider } from "../../src/connectors/wiki/wiki-provider.js";
import { createLog } from "../../src/kernel/log.js";
import { codes, link } from "../support/client.js";
import { makeHome } from "../support/home.js";
import { startHub, useHub } from "../support/hub.js";

const hub = useHub({ samples: true });
/** Gives up before the periodic rescan, so that only the watcher can pass. */
const soon = (read) => expect.poll(read, { timeout: 15_000 });
const write = (name, fields, folder = hub.wiki) => writeFileSync(join(folder, name), `---\n${fields}\n---\n`);
async function listed(id, fields) {
  write(`${id}.md`, `person_id: ${id}\n${fields}`);
  await soon(() => hub.person(`dir:${id}`)).not.toBeNull();
}

describe("wiki files", () => {
  it("are read as people save them, with every digit", async () => {
    expect(await hub.resolve("discord", "175928847299117063")).toMatchObject({
      id: "dir:person_7c1",
      displayName: "佐藤 花",
      roles: ["engineer", "reviewer"],
      emails: ["hana.sato@example.jp"],
      enrolled: false,
      source: "wiki-cache",
    });
    expect(await hub.resolve("telegram", "5012345678")).toMatchObject({
      id: "dir:0042",
      displayName: "Kenji --- Ops",
      roles: ["operator"],
    });
    await listed("digits", "Roles: a, b\nChannel_Handles:\n  Phone: 09012345678");
    expect(await hub.resolve("phone", "+819012345678")).toMatchObject({ id: "dir:digits", roles: ["a", "b"] });
  });

  it.each([
    ["broken.md", null, /line \d is not valid YAML/],
    ["plain.md", "no fields here", /no front matter/],
    ["nameless.md", "---\nroles: a\n---\n", /no person_id/],
    ["sjis.md", Buffer.from([0x8d, 0xb2, 0x93, 0xa1]), /not UTF-8/],
    ["large.md", `---\nperson_id: large\n---\n${"x".repeat(2 ** 20)}`, /1 MB/],
    ["unsure.md", "---\nperson_id: unsure\nactive: perhaps\n---\n", /true or false/],
    ["vague.md", "---\nperson_id: vague\nstatus: moved on\n---\n", /status is not understood/],
    ["indented.md", "---\nperson_id: in\nchannel_handles:\n  line: Uin\n  active: no\n---\n", /active is indented/],
    ["README.md", "# Example\n```\n---\nperson_id: example\n---\n```\n", /code block or a comment/],
    ["hidden.md", "<!--\n---\nperson_id: hidden\n---\n-->\n", /code block or a comment/],
  ])("skips %s with a warning that names file and cause", async (file, content, cause) => {
    if (content) writeFileSync(join(hub.wiki, file), content);
    await soon(() => hub.logs.find((line) => line.file === file)?.cause).toMatch(cause);
  });

  it("reads handles with commas between them, or in an editor's curly quotes", async () => {
    await listed("typed", "roles: [“pm”]\nchannel_handles:\n  line: Uone, Utwo\n  discord: “77”\n  dn: cn=a, o=b");
    for (const [channel, id] of Object.entries({ line: "Utwo", discord: "77", dn: "cn=a, o=b" })) {
      expect(await hub.resolve(channel, id)).toMatchObject({ id: "dir:typed", roles: ["pm"] });
    }
  });

  it.each([
    ["spaces", "roles:\u00a0[admin]\nproject_ids:\n\u3000-\u00a0proj-alpha"],
    ["linked", 'roles: [admin]\nproject_ids: ["[[proj-alpha|Alpha]]"]'],
    ["returns", "roles: [admin]\rproject_ids: [proj-alpha]"],
    ["unquoted", "roles: [admin]\nproject_ids: [[proj-alpha]]"],
  ])("reads the odd spaces and wiki links of %s.md", async (id, fields) => {
    await listed(id, fields);
    expect(await hub.person(`dir:${id}`)).toMatchObject({ roles: ["admin"], projectIds: ["proj-alpha"] });
  });

  it.each([
    ["flat", "channel_handles:\ndiscord: 78", /discord is not read; indent it/],
    ["drafted", "active: true\nstatus: draft", /status is not understood/],
    ["singular", "email: one@example.jp", /email is not read; write emails/],
  ])("warns of a field in %s.md that was meant for the hub", async (id, fields, cause) => {
    await listed(id, fields);
    expect(hub.logs.find((line) => line.file === `${id}.md`)?.cause).toMatch(cause);
  });

  it.each([
    ...[
      "status: left",
      "Status: Resigned",
      "status: ex-employee",
      "status: 退職済み",
      "状態: 退社",
      "status: [left]",
    ].map((text) => [text, false]),
    ...["active: true\nstatus: left", "left: yes", "退職: はい", "enabled: false"].map((text) => [text, false]),
    ...["status: active", "status: 休職中", "status: 退職予定", "left: no", "status:"].map((text) => [text, true]),
  ])("reads %j as active: %s", async (fields, active) => {
    const id = randomUUID();
    await listed(id, `roles: [admin]\n${fields}`);
    expect(await hub.person(`dir:${id}`, "active roles")).toEqual({ active, roles: active ? ["admin"] : [] });
  });

  it("deactivates a leaver in the hub, with no setting and no sync, and takes them back", async () => {
    await listed("leaver", "channel_handles: { line: Uleaver }");
    const { id } = await hub.register({ realm: "village-c", links: [link("line", "Uleaver")] });
    for (const [word, status] of [
      ["left", "INACTIVE"],
      ["active", "ACTIVE"],
    ]) {
      write("leaver.md", `person_id: leaver\nchannel_handles: { line: Uleaver }\nstatus: ${word}`);
      await expect.poll(() => hub.person(id, "status"), { timeout: 30_000 }).toEqual({ status });
    }
  });

  it("notices a change that no watcher reports, such as a new checkout in the old one's place", async () => {
    const place = await makeHome();
    write("ann.md", "person_id: ann", place.wiki);
    const log = createLog("silent");
    const wiki = await WikiProvider.open({ folder: place.wiki, phoneRegion: "JP", log, rescanMs: 100 });
    onTestFinished(() => wiki.close());

    renameSync(join(place.home, "shared"), join(place.home, "old"));
    mkdirSync(place.wiki, { recursive: true });
    write("ann.md", "person_id: ann\nactive: false", place.wiki);
    await expect.poll(() => wiki.findById(["ann"]), { timeout: 5000 }).toMatchObject([{ active: false }]);
  });

  it("resolves a handle that two files claim to neither, until one gives it up", async () => {
    await listed("owner", "channel_handles: { slack: U1 }");
    await listed("rival", "channel_handles: { slack: U1 }");
    expect(await hub.resolve("slack", "U1")).toBeNull();
    expect(hub.logs.map((line) => line.files)).toContainEqual(["owner.md", "rival.md"]);

    rmSync(join(hub.wiki, "rival.md"));
    await soon(() => hub.resolve("slack", "U1", "id")).toEqual({ id: "dir:owner" });
  });

  it("follows quick edits and an editor's rename", async () => {
    await listed("edited", "roles: first");
    for (const role of ["second", "third"]) write("edited.md", `person_id: edited\nroles: ${role}`);
    await soon(() => hub.person("dir:edited", "roles")).toEqual({ roles: ["third"] });
    write(".draft", "person_id: edited\nroles: fourth\nactive: no");
    renameSync(join(hub.wiki, ".draft"), join(hub.wiki, "edited.md"));
    await soon(() => hub.person("dir:edited", "active roles")).toEqual({ active: false, roles: [] });
  });

  it("finds a folder that appears later, with no restart", async () => {
    const place = await makeHome();
    rmSync(join(place.home, "shared"), { recursive: true });
    const late = await startHub({ place });
    try {
      expect(await late.resolve("line", "Ulate")).toBeNull();
      mkdirSync(place.wiki, { recursive: true });
      write("late.md", "person_id: late\nchannel_handles: { line: Ulate }", place.wiki);
      await soon(() => late.resolve("line", "Ulate", "id")).toEqual({ id: "dir:late" });
    } finally {
      await late.close();
    }
  });
});

describe("the hub and the directory", () => {
  const members = async (id) =>
    (await hub.ask(`{ projectMembers(projectId: "${id}") { id } }`)).map((person) => person.id);

  it("writes nothing on a lookup, and refuses to change someone who is only listed", async () => {
    const before = await hub.eventCount();
    expect((await members("proj-beta")).sort()).toEqual(["dir:0042", "dir:person_2f9"]);
    expect(codes(await hub.mutate("changeBond", { personId: "dir:0042", bondCode: "verified" }))).toEqual([
      "NOT_ENROLLED",
    ]);
    expect(await hub.eventCount()).toBe(before);
  });

  it("joins by a shared handle, and then the hub's status wins on every channel", async () => {
    await listed("joined", "roles: pm\nproject_ids: p1\nchannel_handles: { discord: D1, line: L1 }");
    const { id } = await hub.register({ links: [link("discord", "D1")] });
    expect(await hub.resolve("line", "L1")).toMatchObject({ id, roles: ["pm"], ids: [id, "dir:joined"] });
    expect(await hub.person("dir:joined")).toMatchObject({ id: "dir:joined", canonicalId: id, enrolled: true });
    expect(await members("p1")).toEqual([id]);

    await hub.mutate("changeStatus", { personId: id, status: "BLOCKED" });
    await hub.mutate("endLink", { personId: id, provider: "discord", externalId: "D1" });
    expect(await hub.resolve("line", "L1")).toMatchObject({ id, active: false, roles: [] });
    expect(await members("p1")).toEqual([]);
  });

  it("joins nobody where two hub persons match, yet honours a block on either", async () => {
    await listed("split", "roles: pm\nchannel_handles: { discord: D2, line: L2 }");
    const first = await hub.register({ links: [link("discord", "D2")] });
    await hub.register({ links: [link("line", "L2")] });
    expect(await hub.resolve("line", "L2")).toMatchObject({ id: "dir:split", active: true });
    expect(await hub.person(first.id)).toMatchObject({ roles: [] });

    await hub.mutate("changeStatus", { personId: first.id, status: "BLOCKED" });
    expect(await hub.resolve("line", "L2")).toMatchObject({ id: "dir:split", active: false });
  });
});
