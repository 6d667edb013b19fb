import { beforeAll, expect, it } from "vitest";
import { describeInBrowser, expectAccessible, fillIn, save, settled, useConsole } from "../support/browser.js";
import { client, eventTypes, link } from "../support/client.js";

const MARKUP = "<img src=x onerror=alert(1)>";

describeInBrowser("a clerk's work in the console", () => {
  const { hub, open } = useConsole({ samples: true });
  const known = {};
  const card = (page, name) => page.getByRole("region", { name, exact: true });
  const pairOf = async (displayName, email) => [
    await hub.register({ displayName, links: [link("email", email)] }),
    await hub.register({ displayName, realm: "village-b", bond: "contracted", links: [link("email", email, false)] }),
  ];

  beforeAll(async () => {
    const saveUnit = async (code, name, parentCode) =>
      (
        await hub.mutate(
          "saveOrgUnit",
          { realmKey: "village-c", code, name, parentCode, from: "2020-04-01" },
          "unit { id }",
        )
      ).unit.id;
    await saveUnit("hq", "本社");
    known.unitId = await saveUnit("sales", "営業部", "hq");
    const staff = { realm: "village-c", bond: "internal", displayName: "髙橋 健", nameReading: "たかはし けん" };
    const { id: personId } = await hub.register({ ...staff, links: [link("email", "ken.takahashi@example.jp")] });
    await hub.merge(personId, (await hub.register({ displayName: "Ken", links: [link("line")] })).id, {
      reason: MARKUP,
    });
    await hub.mutate("assignOrgPost", {
      personId,
      unitId: known.unitId,
      title: "部長",
      head: true,
      from: "2021-04-01",
    });
    await hub.mutate("bindService", { personId, service: "nextcloud", serviceUid: "ken" });
    await hub.mutate("schedulePersonChange", { personId, at: "2099-03-31T15:00:00Z", status: "INACTIVE" });
    await hub.mutate("issueInvitation", { realmKey: "village-b" }, "code");
    await hub.register({ displayName: MARKUP });
    await hub.key(["identity:read"]);
    await pairOf("森川 葵", "aoi@example.jp");
    known.personId = personId;
  });

  it.each([["en", 1280], ["ja", 375], ...(process.env.SCREENSHOTS ? [["ja", 1280]] : [])])(
    "has every page pass axe, in %s at %i pixels, and show a name as text",
    async (language, width) => {
      const page = await open("/", { language, width });
      const views = {
        home: "/",
        person: `/people/${known.personId}`,
        organisation: `/organisation?unit=${known.unitId}`,
      };
      for (const name of [
        "people",
        "duplicates",
        "schedule",
        "accounts",
        "access",
        "review",
        "invitations",
        "realms",
        "keys",
        "audit",
      ])
        views[name] = `/${name}`;
      Object.assign(views, { post: `${views.person}?do=post`, key: "/keys?do=create" });
      for (const [name, path] of Object.entries(views)) {
        await page.evaluate((to) => history.pushState(null, "", to), `/console${path}`);
        if (name === "duplicates") await page.locator(".side-by-side").waitFor();
        await expectAccessible(page, `${name}-${language}-${width}`);
        expect(await page.locator("main img, [role=alert]").count(), name).toBe(0);
        if (["people", "person"].includes(name)) await page.getByText(MARKUP).waitFor();
      }
      expect(await page.getAttribute("html", "lang")).toBe(language);
    },
  );

  it("searches as one types, filters, and keeps both over a reload", async () => {
    const page = await open("/people");
    const names = () => page.locator("tbody a").allTextContents();
    await page.getByLabel("Search").pressSequentially("takahasi");
    await expect.poll(names).toEqual(["髙橋 健"]);
    await page.getByLabel("Search").fill("森川");
    await page.getByLabel("Realm").selectOption("village-b");
    await page.reload();
    await expect.poll(names).toEqual(["森川 葵"]);
  });

  it("makes every change to a person with its reason, and tells each in a sentence", async () => {
    const page = await open("/people");
    await page.route("**/graphql", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    const adding = await fillIn(page, "Add a person", { Name: "Pat Doe" });
    await adding.getByText("The hub does not answer").waitFor();
    await save(page, null);
    expect((await hub.ask('{ persons(filter: { text: "Pat Doe" }) { totalCount } }')).totalCount).toBe(1);
    await save(page, "Add an identifier", { Identifier: "pat@example.jp" });
    await page.getByRole("heading", { name: "Pat Doe" }).waitFor();
    await save(page, "Change the name", { Name: "Pat Roe", Reason: "Married" });
    await save(page, "Move", { Realm: "Village C (staff)" });
    await save(page, "Change bond", { Bond: "Internal" });
    await save(page, "Add an identifier", {
      Kind: "phone",
      Identifier: "090-1234-5678",
      "I have checked that it is theirs": true,
    });
    await save(page, "End", {}, page.getByRole("row", { name: "pat@example.jp" }));
    await save(page, "Record an account", { "Account name": "pat" });
    await save(page, "Change", { Status: "Suspended" });
    await page.getByRole("button", { name: "Assign a post" }).click();
    await save(page, null, { "本社 › 営業部": true, Title: "Buyer", "First day": "2022-04-01" });
    await card(page, "Standing").getByRole("link", { name: "髙橋 健" }).waitFor();
    await save(page, "End", { "Last day": "2023-03-31" }, card(page, "Posts"));
    await save(page, "Schedule a change", { When: "2099-04-01T09:00", Status: "Inactive" });
    const person = await hub.byLink("phone", "+819012345678", "id scheduledChanges { at }");
    expect(person.scheduledChanges).toEqual([{ at: "2099-04-01T00:00:00.000Z" }]);
    await card(page, "Changes to come").getByText("1 Apr 2099, 09:00").waitFor();
    await save(page, "Call off");
    await save(page, "Change status", { Status: "Blocked" });

    const history = card(page, "History");
    for (const text of [
      "The status changed from Active to Blocked.",
      "Ended a post in 営業部.",
      "pat became Suspended.",
      "Ended the identifier email pat@example.jp.",
      "The bond changed from Linked to Internal.",
      "Moved from Village A (visitors) to Village C (staff).",
      "Married",
    ])
      await history.getByText(text).waitFor();

    await page.getByLabel("As of").fill("2022-06-01");
    await card(page, "Posts").getByText("Buyer").waitFor();
    await page.getByText("On that day the hub did not know this person.").waitFor();
    await history.getByText("Nothing had happened yet.").waitFor();
  });

  it("puts a refusal beside its field in Japanese, and loses nothing typed to a fault or a reload", async () => {
    const { id } = await hub.register({ displayName: "Rae" });
    const page = await open(`/people/${id}`, { language: "ja" });
    const dialog = await fillIn(page, "識別子を追加", {
      識別子: "aoi@example.jp",
      本人のものであることを確認した: true,
      理由: "窓口",
    });
    await dialog.locator(".field:has([aria-invalid=true])").getByText("この識別子は別の人が使用しています").waitFor();
    await expectAccessible(page, "refusal-ja");
    await page.route("**/graphql", (route) => route.abort());
    await fillIn(page, null, { 識別子: "rae@example.jp" });
    await dialog.getByText("ハブに接続できません").waitFor();
    await page.unrouteAll();
    await page.reload();
    await save(page, null);
    expect((await hub.byLink("email", "rae@example.jp")).lineage.nodes.at(-1).reason).toBe("窓口");
  });

  it("notices someone else's edit, says what it was, and saves only when asked again", async () => {
    const { id } = await hub.register({ displayName: "Sam" });
    const page = await open(`/people/${id}`);
    await hub.mutate("changeStatus", { personId: id, status: "BLOCKED" });
    const dialog = await fillIn(page, "Change status", { Status: "Inactive" });
    await dialog.getByText("The status changed from Active to Blocked.").waitFor();
    expect((await hub.person(id)).status).toBe("BLOCKED");
    await save(page, null);
    expect((await hub.person(id)).status).toBe("INACTIVE");
    await page.getByText("The status changed from Blocked to Inactive.").waitFor();

    const kept = await hub.register({ displayName: "Sam Kept", realm: "village-b", bond: "contracted" });
    await hub.merge(id, kept.id, { status: "ACTIVE" });
    await fillIn(page, "Change status", { Status: "Blocked" });
    await page.getByText("Your change was not saved.").waitFor();
  });

  it("says what an erasure destroys, and asks twice", async () => {
    const { id } = await hub.register({ displayName: "Eve", links: [link("line")] });
    const page = await open(`/people/${id}`);
    const dialog = await fillIn(page, "Erase…");
    await dialog.getByText("Their identifiers (1 in use)").waitFor();
    await dialog.getByText("Erase Eve for good?").waitFor();
    await dialog.locator("[type=submit]").dblclick();
    expect((await hub.person(id)).displayName).toBe("Eve");
    await save(page, null, { "Yes, I am sure": true });
    await page.getByText("This person was erased").waitFor();
  });

  it("settles duplicates from the keyboard, and undoes it", async () => {
    const ids = (await pairOf("Quinn Ash", "quinn@example.jp")).map(({ id }) => id);
    const page = await open("/duplicates");
    const shown = page.locator(".side-by-side");
    const press = async (...keys) => {
      await settled(page);
      for (const key of keys) await page.keyboard.press(key);
    };
    await shown.waitFor();
    const first = page.url();
    await press("j");
    await expect.poll(() => page.url()).not.toBe(first);
    await press("k");
    await expect.poll(() => page.url()).toBe(first);
    if (!first.includes(ids[0])) await press("j");
    await shown.getByRole("link", { name: "Quinn Ash" }).first().waitFor();
    expect(await shown.locator(".differs th").allTextContents()).toEqual(expect.arrayContaining(["Realm ≠", "Bond ≠"]));
    await page.getByText("+ Same name").waitFor();
    // The two sides are in the order of their random ids.
    await page.getByText(`A merge keeps ${page.url().includes(`a=${ids[1]}`) ? "A" : "B"}`).waitFor();

    for (const [key, notice] of [
      ["m", "Merged: Quinn Ash"],
      ["d", "Marked as different: Quinn Ash"],
    ]) {
      await press(key);
      await page.getByRole("dialog").waitFor();
      await press("x", "Enter");
      await page.getByText(notice).waitFor();
      await shown.getByRole("link", { name: "森川 葵" }).first().waitFor();
      await press("u");
      await shown.getByRole("link", { name: "Quinn Ash" }).first().waitFor();
    }
    const types = (await Promise.all(ids.map((id) => hub.person(id)))).flatMap(eventTypes);
    expect(types).toEqual(expect.arrayContaining(["merge", "unmerge", "mark_distinct", "unmark_distinct"]));
  });

  it("merges any two from a person's page, draws the tree, and parts them again", async () => {
    const [kept, other] = [
      await hub.register({ displayName: "Tia Oak" }),
      await hub.register({ displayName: "Umar Elm" }),
    ];
    const page = await open(`/people/${kept.id}`);
    await (await fillIn(page, "Merge with…")).getByText("Fill this in, or choose one.").waitFor();
    await page.getByLabel("The other person").fill("umar");
    await page.getByRole("radio", { name: "Umar Elm" }).check();
    await save(page, null);
    await save(page, "Merge");
    await page.goto(`${hub.url}/console/people/${other.id}`);
    await page.locator(".merge-tree li li").getByText(other.id.slice(0, 8)).waitFor();
    await save(page, "Undo the merge");
    expect((await hub.person(other.id)).status).toBe("ACTIVE");
  });

  it("shows the organisation on any day, and changes a unit from a day on", async () => {
    const page = await open(`/organisation?unit=${known.unitId}`);
    await card(page, "Members").getByRole("link", { name: "髙橋 健" }).waitFor();
    await save(page, "Rename", { Name: "営業本部", From: "2090-04-01" });
    const dialog = await fillIn(page, "Add a unit below", { Name: "東日本", Code: "hq" });
    await dialog.getByText("This is in use already").waitFor();
    await save(page, null, { Code: "east" });
    const units = () => page.locator(".org-tree .unit").allTextContents();
    await expect.poll(units).toEqual(["本社", "営業部", "東日本"]);
    await page.getByLabel("As of").fill("2090-04-01");
    await expect.poll(units).toEqual(["本社", "営業本部", "東日本"]);
  });

  it("records accounts, and makes realms, invitations and keys, which the audit log then shows", async () => {
    const page = await open("/accounts?realm=village-b");
    await save(page, "salesforce", { "Account name": "sf-1" }, page.getByRole("row", { name: "森川 葵" }));
    expect((await hub.byService("salesforce", "sf-1")).displayName).toBe("森川 葵");

    const go = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
    const secretOf = async (dialog) => {
      const secret = await dialog.locator("code").textContent();
      await dialog.getByRole("button", { name: "Done" }).click();
      return secret;
    };
    await go("Realms");
    await save(page, "Add a realm", { Key: "village-d", Name: "Library", Services: "opac、wifi" });
    await go("Invitations");
    const invitation = await fillIn(page, "Make an invitation", { Realm: "Library" });
    await invitation.getByRole("img", { name: "QR code" }).waitFor();
    await expectAccessible(page, "invitation");
    const redeemed = await hub.mutate(
      "redeemInvitation",
      { code: await secretOf(invitation) },
      "person { servicesToGrant }",
    );
    expect(redeemed.person.servicesToGrant).toEqual(["opac", "wifi"]);

    await go("Keys");
    const key = await secretOf(
      await fillIn(page, "Make a key", { Name: "kiosk", "register: register people": true, Library: true }),
    );
    expect(await client(hub.url, key).ask("{ identityCaller { allows realmKeys } }")).toEqual({
      allows: ["identity:read", "identity:register"],
      realmKeys: ["village-d"],
    });
    await save(page, "Revoke", {}, page.getByRole("row", { name: "kiosk" }));
    await go("Audit log");
    await page.getByRole("row", { name: "Revoked a key" }).getByText("kiosk", { exact: true }).waitFor();
  });

  it("loads a long list a page at a time", async () => {
    await Promise.all(Array.from({ length: 60 }, () => hub.register()));
    const page = await open("/people");
    expect(await page.locator("tbody tr").count()).toBe(50);
    await page.getByRole("button", { name: "Show more" }).click();
    await expect
      .poll(() => page.locator("tbody tr").count())
      .toBe((await hub.ask("{ persons { totalCount } }")).totalCount);
  });
});
