// The console never loses an edit, and never says that something happened which did not.
import { readdirSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { CAUSES } from "../../console/src/lib/causes.js";
import { describeInBrowser, expectAccessible, fillIn, save, settled, useConsole } from "../support/browser.js";
import { link } from "../support/client.js";

it("translates only causes that the hub still gives", () => {
  const files = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const source = files.map((name) => readFileSync(`src/${name}`, "utf8")).join();
  expect(CAUSES.filter(([part]) => !source.includes(part))).toEqual([]);
});

describeInBrowser("outcomes in the console", () => {
  const { hub, open } = useConsole({ samples: true });
  const row = (page, text) => page.getByRole("row").filter({ hasText: text });
  const button = (within, name) => within.getByRole("button", { name, exact: true });
  const realm = async (key) => (await hub.ask("{ realms { key name services } }")).find((one) => one.key === key);
  /** Holds back the next mutation until the function that it gives is called. */
  async function delay(page, name) {
    const gate = {};
    gate.promise = new Promise((resolve) => Object.assign(gate, { resolve }));
    await page.route("**/graphql", async (route) => {
      if (route.request().postData().includes(`mutation ${name}`)) await gate.promise;
      await route.continue();
    });
    return gate.resolve;
  }

  it("refuses to save a realm over a colleague's edit, and splits services at commas only", async () => {
    const page = await open("/realms");
    await hub.mutate("saveRealm", { key: "annex", name: "Annex", zone: "EXTERNAL" }, "changed");
    const adding = await fillIn(page, "Add a realm", { Key: "annex", Name: "Mine" });
    await adding.getByText("This is in use already").waitFor();
    await button(adding, "Cancel").click();
    await hub.mutate("saveRealm", { key: "annex", services: ["wifi"] }, "changed");
    const editing = await fillIn(page, "Edit", { Name: "Wing" }, row(page, "Annex"));
    await editing.getByText("Now: Annex, wifi").waitFor();
    await save(page, null);
    expect(await realm("annex")).toMatchObject({ name: "Wing", services: ["wifi"] });
    const spaced = await fillIn(page, "Edit", { Services: "Google Workspace, Microsoft 365" }, row(page, "Wing"));
    await spaced.locator("[aria-invalid=true]").waitFor();
    expect((await realm("annex")).services).toEqual(["wifi"]);
  });

  it("shows a failure or a secret after its form has gone", async () => {
    const { id } = await hub.register({ displayName: "Gone Soon", realm: "village-b" });
    const page = await open("/accounts?realm=village-b");
    await hub.mutate("changeStatus", { personId: id, status: "INACTIVE" });
    const told = await fillIn(page, "salesforce", { "Account name": "sf" }, row(page, "Gone Soon"));
    await told.getByText("Not saved.").waitFor();
    await button(told, "Done").click();

    await page.getByRole("link", { name: "Keys" }).click();
    for (const outcome of ["code", "[role=alert]"]) {
      const go = await delay(page, "CreateKey");
      const dialog = await fillIn(page, "Make a key", { Name: "slow", "read: look people up": true });
      await page.keyboard.press("Escape");
      await dialog.waitFor({ state: "detached" });
      go();
      await dialog.locator(outcome).waitFor();
      await button(dialog, "Done").click();
    }
    // The failed form has kept what was typed, and its error comes into view.
    const again = await fillIn(page, "Make a key");
    await again.getByText("This name is taken").waitFor();
    await expect.poll(async () => (await again.getByRole("alert").boundingBox()).y).toBeGreaterThan(0);
    await button(again, "Cancel").click();

    await button(await fillIn(page, "Rotate", {}, row(page, "slow")), "Done").click();
    await page.reload();
    await (await fillIn(page, "Rotate", {}, row(page, "slow"))).getByText("Rotating again stops it at once").waitFor();
  });

  it("ends only the row that was chosen, keeps a name, and removes a former one", async () => {
    const kept = await hub.register({ displayName: "Twin Typo", links: [link("email", "twin@example.jp")] });
    await hub.merge(kept.id, (await hub.register({ links: [link("email", "twin@example.jp", false)] })).id);
    const page = await open(`/people/${kept.id}`);
    await save(page, "End", {}, row(page, "Unverified"));
    expect(await hub.byLink("email", "twin@example.jp", "id")).toEqual({ id: kept.id });
    await (await fillIn(page, "Change the name", { Name: "" })).getByText("Fill this in").waitFor();
    await save(page, null, { Name: "Twin Right" });
    await save(page, "Remove a former name");
    expect([await hub.person(kept.id, "formerNames"), await hub.ask('{ findPeople(text: "Typo") { id } }')]).toEqual([
      { formerNames: [] },
      [],
    ]);
  });

  it("takes a typed date as it was meant, or asks", async () => {
    const { id } = await hub.register({ displayName: "Dated" });
    const page = await open(`/people/${id}`);
    const dialog = await fillIn(page, "Schedule a change", {
      When: "2020-04-01T09:00",
      Realm: "Village B (customers)",
    });
    await dialog.getByText("That time has passed").waitFor();
    await save(page, null, { When: "2099-04-01T09:00" });
    expect(await hub.person(id, "scheduledChanges { status realmKey }")).toEqual({
      scheduledChanges: [{ status: null, realmKey: "village-b" }],
    });
    await button(page, "Assign a post").click();
    await dialog.getByLabel("Last day").pressSequentially("0401");
    await dialog.getByLabel("Title").focus();
    await dialog.getByText("Give the whole date").waitFor();
    await page.goto(`${hub.url}/console/organisation`);
    await page.getByLabel("As of").pressSequentially("04012031");
    expect([await page.getByLabel("As of").inputValue(), page.url()]).toEqual([
      "2031-04-01",
      expect.stringContaining("on=2031-04-01"),
    ]);
  });

  it("disables what the hub would refuse, with the reason", async () => {
    const { id } = await hub.register({
      displayName: "Moved",
      realm: "village-b",
      links: [link("email", "moved@example.jp")],
    });
    await hub.mutate("moveRealm", { personId: id, realmKey: "village-a" });
    const key = await hub.key(["identity:write"], "external", { realmKeys: ["village-b"] });
    const page = await open(`/people/${id}`, { key, language: "ja" });
    for (const name of ["状態を変更", "名前を変更", "村を移動", "絆を変更", "変更を予約"])
      expect([await button(page, name).isDisabled(), await button(page, name).getAttribute("title")], name).toEqual([
        true,
        "この人は、担当外の村に所属しています。",
      ]);
    expect(await button(page, "解除").isDisabled()).toBe(false);
    await expectAccessible(page, "refused-ja");
  });

  it("tells everything that came before a conflict, and knows a retry of its own", async () => {
    const { id } = await hub.register({ displayName: "Busy" });
    await hub.mutate("bindService", { personId: id, service: "drupal", serviceUid: "busy" });
    const page = await open(`/people/${id}`);
    await hub.mutate("schedulePersonChange", { personId: id, at: "2099-01-01T00:00:00Z", bondCode: "verified" });
    await hub.mutate("changeStatus", { personId: id, status: "BLOCKED", reason: "Fraud" });
    await hub.mutate("bindService", { personId: id, service: "drupal", serviceUid: "busy", status: "SUSPENDED" });
    const dialog = await fillIn(page, "Change the name", { Name: "Idle" });
    await expect
      .poll(() => dialog.getByRole("listitem").allTextContents())
      .toEqual([
        expect.stringMatching(/Blocked\. Fraud/),
        expect.stringContaining("busy became Suspended"),
        expect.stringContaining("Bond becomes Verified"),
      ]);
    await expectAccessible(page, "conflict");
    await page.route("**/graphql", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await (await fillIn(page, null)).getByText("The hub does not answer").waitFor();
    await (await fillIn(page, null)).getByText("Your earlier try may have been saved").waitFor();
  });

  it("says whose an address is, pages namesakes, and forgets a decision that no longer stands", async () => {
    const all = await Promise.all(
      Array.from({ length: 12 }, (_, n) =>
        hub.register({ displayName: "Sato Ken", links: [link("email", `ken${n}@example.jp`)] }),
      ),
    );
    const page = await open("/people");
    const adding = await fillIn(page, "Add a person", { Name: "Son", "Email address": "ken0@example.jp" });
    await adding.getByRole("link", { name: "Sato Ken" }).click();
    await button(page, "Merge with…").click();
    await page.getByLabel("The other person").fill("sato ken");
    await button(page, "Show more").click();
    await expect.poll(() => page.getByRole("radio").count()).toBe(11);
    await page.getByRole("radio", { name: "ken11@example.jp" }).check();
    await expectAccessible(page, "picker");
    await save(page, null);
    await save(page, "Merge");
    await page.getByText("Merged: Sato Ken").waitFor();
    await hub.mutate("erasePerson", { personId: all[0].id });
    await page.reload();
    await settled(page);
    await page.getByText("Likeliest first").waitFor();
    expect([
      await page.getByText("Merged:").count(),
      await page.evaluate("JSON.stringify({ ...sessionStorage })"),
    ]).toEqual([0, expect.not.stringContaining("Sato")]);
    await page.goto(`${hub.url}/console/people/${all[0].id}`);
    await page.getByRole("heading", { name: "(erased)" }).waitFor();
  });

  it("makes a link of an invitation, names it in the log, and takes a key's link in an open tab", async () => {
    const page = await open("/invitations");
    const dialog = await fillIn(page, "Make an invitation", {
      "Address of your sign-up page": "https://example.jp/join",
    });
    expect(await dialog.locator("code").textContent()).toMatch(/^https:\/\/example\.jp\/join\?code=\S+$/);
    await button(dialog, "Done").click();
    const id = await page.locator("tbody code").first().textContent();
    await page.goto(`${hub.url}/console/audit?actor=V:ADM`);
    await row(page, "Made an invitation").getByText(`${id}, `).waitFor();
    await page.goto(`${page.url()}#key=${await hub.key(["identity:names"], "external", { name: "second" })}`);
    await page.locator(".account").getByText("second").waitFor();
  });

  it("goes back to the same place in a list", async () => {
    await Promise.all(Array.from({ length: 60 }, () => hub.register()));
    const page = await open("/people");
    await button(page, "Show more").click();
    await page.locator("tbody a").nth(65).scrollIntoViewIfNeeded();
    const top = await page.evaluate("scrollY");
    await page.locator("tbody a").nth(65).click();
    await page.getByRole("heading", { name: "Standing" }).waitFor();
    await page.goBack();
    await expect.poll(() => page.evaluate("scrollY")).toBe(top);
  });
});
