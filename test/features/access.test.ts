// Rules, exceptions, reconciling and reviews, beside lists, merges and confined keys.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { catchUp } from "../../src/features/access/state.js";
import { client, codes } from "../support/client.js";
import { dumpOf } from "../support/dump.js";
import { audit } from "../support/history.js";
import { startIssuer } from "../support/issuer.js";
import { useLists } from "../support/lists.js";

const issuer = await startIssuer();
afterAll(() => issuer.close());
const { hub, own, row, idOf, address, load, goTo, unit, change } = useLists({ toml: issuer.toml });
const STAFF = [
  "id,name,email,login,unit,title,cc,left",
  "1,Aoi,aoi@,aoi,HQ/Dev,Lead,10,",
  "2,Ren,ren@,ren,HQ/Dev/Web,,20,",
  "3,Kai,kai@,kai,HQ/Accounts,,20,",
];
const [git, files] = [() => own("git"), () => own("files")];
const loadStaff = (lines = STAFF) =>
  load(
    "hr",
    lines.map((line) => line.replace(/@,(\w+)/, `@,$1${own("")}`)),
    { attribute: ["cc=cc"], headWhen: "title=Lead", force: true },
  );
const RULE = "changed gaining losing braked rule { id description }";
const saveRule = (input) => hub.mutate("saveAccessRule", { realmKey: own("firm"), service: git(), ...input }, RULE);
const bind = async (id, service = git(), status = "ACTIVE") =>
  change("bindService", { personId: await idOf("hr", id), service, serviceUid: `u${id}`, status });
const except = async (id, granted, more = {}, api = hub) =>
  api.mutate(
    "setAccessException",
    { personId: await idOf("hr", id), service: git(), granted, reason: "Asked", ...more },
    "changed",
  );
const upToDate = () => catchUp(hub.acting("serve"));

/** Such as "+git -files". */
async function pending(id) {
  const { servicesToGrant, servicesToRevoke } = await row("hr", id, "servicesToGrant servicesToRevoke { service }");
  return [...servicesToGrant.map((one) => `+${one}`), ...servicesToRevoke.map(({ service }) => `-${service}`)]
    .join(" ")
    .replace(/\d+/g, "");
}
async function heard(id) {
  const { nodes } = (await row("hr", id, "lineage { nodes { type payload } }")).lineage;
  return nodes.flatMap(({ type, payload }) =>
    type === "services_change" ? `+${payload.added} -${payload.removed}`.replace(/\d+/g, "") : [],
  );
}

beforeEach(async () => {
  await change("saveRealm", { key: own("firm"), services: [git(), files()] });
  await loadStaff();
});

describe("a rule", () => {
  test("is previewed, narrows what is due, and follows a mover", async () => {
    const unitIds = [(await unit("HQ/Dev")).id];
    for (const id of [1, 2]) await bind(id);
    expect(await saveRule({ unitIds, dryRun: true })).toMatchObject({ changed: false, gaining: 0, losing: 1 });
    expect(await pending(3)).toBe("+git +files");
    expect(await saveRule({ unitIds })).toMatchObject({ changed: true, losing: 1, rule: { description: "unit Dev" } });
    expect([await pending(2), await pending(3), await heard(3)]).toEqual(["+files", "+files", ["+ -git"]]);
    await loadStaff(STAFF.with(2, "2,Ren,ren@,ren,HQ/Accounts,,20,"));
    expect([await pending(2), await heard(2), await heard(1)]).toEqual(["+files -git", ["+ -git"], []]);
    expect((await hub.cli("audit")).stdout).toContain("rule_create");
  });

  test("needs all that it names, and any one rule is enough", async () => {
    await load("temps", ["id,name,cc", "T1,Rin,20"], { attribute: ["cc=cc"] });
    await saveRule({ bondCodes: ["internal"], attributes: [{ key: "CC", value: "20" }] });
    const { rule } = await saveRule({ titles: ["LEAD"] });
    expect([await pending(1), await pending(3), (await row("temps", "T1", "servicesToGrant")).servicesToGrant]).toEqual(
      ["+git +files", "+git +files", [files()]],
    );
    expect(await hub.mutate("deleteAccessRule", { id: rule.id }, RULE)).toMatchObject({ losing: 1, rule: null });
    for (const input of [{ titles: [] }, { service: "unlisted" }])
      expect(codes(await saveRule(input))).toEqual(["INVALID_INPUT"]);
  });

  test("follows a unit's move on its day", async () => {
    await saveRule({ unitIds: [(await unit("HQ/Dev")).id] });
    await change("saveOrgUnit", {
      realmKey: own("firm"),
      code: "HQ/Accounts",
      parentCode: "HQ/Dev",
      from: "2027-04-01",
    });
    await goTo("2027-04-01");
    await upToDate();
    expect([await pending(3), await heard(3)]).toEqual(["+git +files", ["+ -git", "+git -"]]);
  });

  test("that takes many accounts is braked", async () => {
    const ids = [4, 5, 6, 7];
    await loadStaff([...STAFF, ...ids.map((id) => `${id},P${id},,,HQ/Accounts,,,`)]);
    for (const id of ids) await bind(id);
    expect(await saveRule({ titles: ["Lead"], dryRun: true })).toMatchObject({ braked: true, losing: 6 });
    const add = (...more) =>
      hub.cli("access", "rule", "add", git(), "--realm", own("firm"), "--title", "Lead", ...more);
    expect(await add()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("4 of the 4 people who have it. If that is right, give --force"),
    });
    const id = (await add("--force")).stdout.trim();
    expect((await hub.cli("access", "rule", "list", "--realm", own("firm"))).stdout).toMatch(
      new RegExp(`${id}.*title Lead`),
    );
    expect((await hub.cli("access", "rule", "remove", id)).stderr).toContain("6 gain");
  });
});

describe("an exception", () => {
  test("denies for good, or grants until a day", async () => {
    await bind(3);
    await except(3, false);
    expect(await pending(3)).toBe("+files -git");
    await bind(3, git(), "REVOKED");
    expect([await pending(3), await heard(3)]).toEqual(["+files", ["+ -git"]]);

    await except(2, true, { service: own("vpn"), until: "2027-03-31" });
    expect(await pending(2)).toBe("+git +files +vpn");
    await bind(2, own("vpn"));
    await goTo("2027-04-01");
    await upToDate();
    expect([await pending(2), await heard(2)]).toEqual(["+git +files -vpn", ["+vpn -", "+ -vpn"]]);
  });

  test("is what an account is that was bound by hand against the rules, until it is revoked", async () => {
    await saveRule({ titles: ["Lead"] });
    await bind(3);
    const { access } = await row(
      "hr",
      3,
      "access { service due rule { id } exception { granted actor } accounts { serviceUid } }",
    );
    expect(access[0]).toMatchObject({
      service: git(),
      due: true,
      rule: null,
      exception: { granted: true },
      accounts: [{ serviceUid: "u3" }],
    });
    expect(await pending(3)).toBe("+files");
    await bind(3, git(), "REVOKED");
    expect(await pending(3)).toBe("+files");
    expect((await hub.cli("access", "why", own("hr"), "1")).stdout).toMatch(
      /git\d+ +due +no account +rule: title Lead/,
    );
  });

  test("that denies wins in a merge, and a leaver has nothing but a login id that is never pending", async () => {
    expect((await hub.cli("access", "deny", `${own("hr")}:2`, git(), "--reason", "Audit")).code).toBe(0);
    await except(1, true);
    const { merged } = await hub.merge(await idOf("hr", 1), await idOf("hr", 2));
    expect(await pending(1)).toBe("+files");
    await change("unmergePerson", { personId: merged.id });
    await loadStaff(STAFF.with(1, `${STAFF[1]}1`));
    expect([await pending(1), await pending(2)]).toEqual(["", "+files"]);
  });

  test("and the rules are their realm's alone", async () => {
    await saveRule({ titles: ["Lead"] });
    const shop = await hub.as(["identity:write"], "external", { realmKeys: [own("shop")] });
    const { id } = await shop.register({ realm: own("shop") });
    const grant = (service) =>
      shop.gql(
        `mutation { setAccessException(input: { personId: "${id}", service: "${service}", granted: true, reason: "r" }) { changed } }`,
      );
    expect([(await grant(git())).errors[0].extensions.code, await shop.ask("{ accessRules { id } }")]).toEqual([
      "FORBIDDEN",
      [],
    ]);
    await grant(own("forum"));
    await change("moveRealm", { personId: id, realmKey: "village-a" });
    expect([await hub.person(id, "servicesToGrant"), await shop.person(id, "access { service }")]).toEqual([
      { servicesToGrant: ["drupal", "line-bot"] },
      { access: [] },
    ]);
  });
});

test.each([1, 2, 3])("what is stored, and what a list gives, is the rule worked out afresh (seed %i)", async (seed) => {
  let state = seed;
  const pick = (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[(state >>> 16) % items.length];
  };
  const [ids, rules] = [await Promise.all([1, 2, 3].map((id) => idOf("hr", id))), []];
  const someone = (name, input) => hub.mutate(name, { personId: pick(ids), ...input }, "changed");
  const service = () => pick([git(), files()]);
  const steps = [
    async () =>
      rules.push(
        (
          await saveRule({
            service: service(),
            ...pick([
              { titles: ["Lead"] },
              { unitIds: [(await unit("HQ/Dev")).id] },
              { attributes: [{ key: "cc", value: "20" }] },
            ]),
          })
        ).rule?.id,
      ),
    () => hub.mutate("deleteAccessRule", { id: rules.pop() ?? "none" }, "changed"),
    () => someone("setAccessException", { service: service(), granted: pick([true, false, null]), reason: "r" }),
    () =>
      someone("bindService", {
        service: service(),
        serviceUid: pick(["a", "b", "c"]),
        status: pick(["ACTIVE", "REVOKED"]),
      }),
    () => someone("changeStatus", { status: pick(["ACTIVE", "INACTIVE"]) }),
    () => someone("setPersonAttribute", { key: "cc", value: pick(["10", "20"]) }),
    () => someone("unmergePerson"),
    () => hub.merge(pick(ids), pick(ids)),
    () => change("saveRealm", { key: own("firm"), services: pick([[git()], [git(), files()]]) }),
    () => change("saveOrgUnit", { realmKey: own("firm"), code: "HQ/Accounts", parentCode: pick(["HQ", "HQ/Dev"]) }),
  ];
  for (let step = 0; step < 20; step++) {
    await pick(steps)();
    await upToDate();
    const list = (more) =>
      hub.ask(
        `{ persons(filter: { realmKey: "${own("firm")}", ${more} }) { nodes { id servicesToGrant servicesToRevoke { service } } } }`,
      );
    const afresh = (await list("")).nodes.filter((one) => one.servicesToGrant.length + one.servicesToRevoke.length > 0);
    expect((await list("servicesPending: true")).nodes).toEqual(afresh);
    if (step % 5 === 4) expect((await audit(hub.owner)).faults).toEqual([]);
  }
  await hub.owner.sql.query(
    "insert into identity.access_state values ($1, 'x', '{x}', true, '{}', '{}') on conflict (principal_id) do update set (services, added, removed) = ('{x}', '{}', '{}')",
    [ids[0]],
  );
  expect(JSON.stringify((await audit(hub.owner)).faults)).toContain("stored as due");
  await hub.owner.sql.query("insert into identity.access_todo values ($1)", [ids[0]]);
});

describe("services reconcile", () => {
  async function reconcile(text, ...flags) {
    writeFileSync(
      join(hub.home, "users"),
      text.replace(/(\w+)@/g, (_, name) => address(name)),
    );
    const { code, stdout, stderr } = await hub.cli(
      "services",
      "reconcile",
      git(),
      join(hub.home, "users"),
      "--json",
      ...flags,
    );
    const lists = Object.entries(JSON.parse(stdout || JSON.stringify({ stderr }))).filter(
      ([key, list]) => (Array.isArray(list) && list.length > 0) || key === "stderr",
    );
    return {
      code,
      ...Object.fromEntries(
        lists.map(([situation, list]) => [situation, list.map?.(({ serviceUid }) => serviceUid).join() ?? list]),
      ),
    };
  }

  test("tells each situation, adopts, and makes nobody", async () => {
    await loadStaff([...STAFF, "4,Old,old@,old,,,,1"]);
    for (const id of [1, 2]) await bind(id);
    const list =
      "user_id,display_name,email,enabled\nu1,Aoi,,true\nk,Kai,kai@,true\no,Old,old@,true\nscanner,Scanner,,true\nx,,,false";
    expect(await reconcile(list)).toEqual({
      code: 1,
      matched: "u1",
      leaver: "o",
      unrecorded: "k",
      unowned: "scanner",
      gone: "u2",
    });
    await change("claimSharedAccount", { personId: await idOf("hr", 1), service: git(), serviceUid: "scanner" });
    expect(await reconcile(list.replace("old@,true", "old@,false"), "--adopt")).toEqual({
      code: 0,
      matched: "u1,scanner,k",
      gone: "u2",
    });
    expect([await hub.byService(git(), "k", "displayName"), await hub.byService(git(), "scanner", "id")]).toEqual([
      { displayName: "Kai" },
      null,
    ]);
    await loadStaff(STAFF.with(1, `${STAFF[1]}1`));
    expect(await reconcile(list)).toMatchObject({ leaver: "u1,o", unowned: "scanner" });
    const latest = await hub.ask(
      '{ accountReconciliations { service unowned accounts(situation: "unowned") { serviceUid person { displayName } } } }',
    );
    expect(latest).toContainEqual({
      service: git(),
      unowned: 1,
      accounts: [{ serviceUid: "scanner", person: { displayName: "Aoi" } }],
    });
  });

  test.each([
    [
      "Nextcloud's occ",
      '{"k":{"user_id":"k","email":"kai@","enabled":true,"groups":["a","b"]},"x":{"user_id":"x","email":null,"enabled":false}}',
    ],
    [
      "Rocket.Chat's API",
      '{"users":[{"_id":"k","username":"kk","emails":[{"address":"kai@"}],"active":true},{"_id":"x","username":"x","active":false}]}',
    ],
    [
      "Gitea's command",
      "ID   Username Email IsActive IsAdmin 2FA\n7    k  kai@ true false false\n8    x        false false false",
      "7",
    ],
    ["Salesforce", "Id,Username,Name,Email,IsActive,LastLoginDate\nk,k.sf,Kai,kai@,true,2026-12-01\nx,x,X,,false,"],
    [
      "any other, with --map",
      "Konto;Post;Gesperrt\nk;kai@;nein\nx;;ja",
      "k",
      ["--map", "id=Konto", "--map", "email=Post", "--left-when", "Gesperrt=ja", "--active-when", "Gesperrt=nein"],
    ],
  ])("reads %s", async (_, text, uid = "k", flags = []) =>
    expect(await reconcile(text, ...flags)).toEqual({ code: 0, unrecorded: uid }),
  );
});

test("a review goes to the managers, a revocation is a denial, and a closed one never changes", async () => {
  for (const id of [1, 2, 3]) await bind(id);
  await change("updateProfile", { personId: await idOf("hr", 3), displayName: "=Kai()" });
  const name = own("Q");
  await change("bindService", { personId: await idOf("hr", 1), service: "keycloak", serviceUid: own("aoi") });
  expect((await hub.cli("review", "start", name, "--realm", own("firm"), "--service", git())).stdout).toContain(
    "3 accounts",
  );
  const [aoi, aoiAsAdmin] = await Promise.all(
    ["openid", "identity:admin"].map(async (scope) =>
      client(hub.url, await issuer.token({ sub: own("aoi"), scope, identity_clearance: "internal" })),
    ),
  );
  const itemsOf = async (api) =>
    (await api.ask(`{ accessReviewItems(review: "${name}") { nodes { id personName } } }`)).nodes;
  const decide = (api, { id }, keep) => api.mutate("decideAccessReviewItem", { id, keep }, "changed");
  const [[ren, ...more], admins] = [await itemsOf(aoi), await itemsOf(hub)];
  expect([
    ren.personName,
    more,
    admins.map(({ personName }) => personName).sort(),
    (await itemsOf(aoiAsAdmin)).length,
  ]).toEqual(["Ren", [], ["=Kai()", "Aoi"], 2]);
  expect(
    codes(
      await decide(
        aoiAsAdmin,
        admins.find(({ personName }) => personName === "Aoi"),
        true,
      ),
    ),
  ).toEqual(["NOT_FOUND"]);
  await decide(aoi, ren, false);
  await decide(aoi, ren, true);
  expect(await pending(2)).toBe("+files");
  await decide(aoi, ren, false);
  expect(await pending(2)).toBe("+files -git");

  await hub.cli("review", "close", name);
  expect(codes(await decide(aoi, ren, true))).toEqual(["STATUS_CONFLICT"]);
  await expect(hub.owner.sql.query("update identity.access_review_item set keep = true")).rejects.toThrow("closed");
  const { stdout: report } = await hub.cli("review", "report", name);
  expect(report).toMatch(
    new RegExp(`Ren,Web,${git()},u2,Everyone in the realm,[^,]+,revoke,,${own("aoi")},Aoi,.*\r\n.*'=Kai`),
  );
  expect((await hub.cli("audit")).stdout).toContain(createHash("sha256").update(report).digest("hex"));
  expect((await hub.cli("services", "report", "--at", new Date().toISOString(), "--service", git())).stdout).toContain(
    "Denied: Revoked in the review",
  );
  await change("erasePerson", { personId: await idOf("hr", 3), force: true });
  await change("erasePerson", { personId: await idOf("hr", 1), force: true });
  expect(await dumpOf(hub.owner)).not.toContain("=Kai()");
  expect((await hub.cli("review", "report", name)).stdout).not.toContain("Aoi");
});
