import { afterAll, expect, it } from "vitest";
import { describeInBrowser, expectAccessible, save, settled, useConsole } from "../support/browser.js";
import { link } from "../support/client.js";
import { startIssuer } from "../support/issuer.js";

const LIST = [
  "id,name,email,department,grade,boss,cost,checked",
  "1,Mio Head,mio@example.jp,Firm/Sales,lead,,C1,2020-01-01",
  "2,Ren Seller,ren@example.jp,Firm/Sales,staff,,C1,2020-01-02",
  "3,Kai Coder,kai@example.jp,Firm/Dev,staff,1,C2,2020-01-03",
];

describeInBrowser("the say and access in the console", () => {
  let issuer = null;
  const { hub, open } = useConsole(async () => {
    issuer = await startIssuer();
    return { toml: issuer.toml };
  });
  afterAll(() => issuer?.close());
  const file = (lines, name = "list.csv") => ({ name, mimeType: "text/csv", buffer: Buffer.from(lines.join("\n")) });
  const row = (within, text) => within.getByRole("row").filter({ hasText: text });
  const card = (page, name) => page.getByRole("region", { name, exact: true });
  const staff = (id, fields = "id") => hub.byLink("hr", id, fields);
  const tile = (page, name) => page.locator(".tile", { hasText: name }).locator("strong").textContent();

  it("decides each column, shows the units, keeps nothing of one file for the next, and undoes a run", async () => {
    const page = await open("/import?source=new+source&name=hr");
    await page.locator("[type=file]").setInputFiles(file(LIST, "january.csv"));
    await page.getByText("It may say who is at work.").first().waitFor();
    await expectAccessible(page, "import-undecided");
    for (const [header, use] of Object.entries({ checked: "", boss: "manager", cost: "attribute" })) {
      await page.getByLabel(header, { exact: true }).selectOption(use);
      await settled(page);
    }
    await page.getByLabel("Key for cost").fill("cost_centre");
    await row(page, "Kai Coder").getByText("Attribute cost_centre").waitFor();
    await page.getByText("More options", { exact: true }).click();
    await page.getByLabel("The column that says who heads a unit").selectOption("grade");
    await page.getByLabel("Its words for a head").fill("lead");
    await row(page, "Mio Head").getByText("(head)").waitFor();
    await row(page, "Firm/Dev").or(row(page, "Firm / Dev")).or(row(page, "Firm > Dev")).first().waitFor();
    await expectAccessible(page, "import-mapped");
    await page.getByRole("button", { name: "Import these changes" }).click();
    await row(page, "january.csv").waitFor();
    expect(await staff("3", 'attribute(key: "cost_centre") manager { displayName }')).toEqual({
      attribute: "C2",
      manager: { displayName: "Mio Head" },
    });

    await page.locator("[type=file]").setInputFiles(file(LIST));
    await page.getByText("More options", { exact: true }).click();
    await page.getByLabel("This file lists everyone").check();
    await page.getByLabel("The list holds from").pressSequentially("040127");
    await page.getByText("is not a whole date").waitFor();
    expect(await page.getByRole("button", { name: "Import these changes" }).isDisabled()).toBe(true);
    await page.locator("[type=file]").setInputFiles(file([...LIST, "4,Wrong Row,,Firm/Dev,staff,,,"]));
    await row(page, "Wrong Row").waitFor();
    expect([
      await page.getByLabel("This file lists everyone").isChecked(),
      await page.getByLabel("The list holds from").inputValue(),
    ]).toEqual([false, ""]);
    await page.getByRole("button", { name: "Import these changes" }).click();
    await row(page, "list.csv").getByRole("button", { name: "Undo" }).click();
    await page.getByRole("dialog").getByRole("link", { name: "Wrong Row" }).waitFor();
    await expectAccessible(page, "import-undo");
    await save(page, null);
    expect(await staff("4")).toBeNull();
  });

  it("shows who has the say, gives it back, and dates a change of the organisation", async () => {
    const page = await open(`/people/${(await staff("3")).id}`);
    await save(page, "Change the name", { Name: "Kai Renamed" });
    await save(page, "Edit", { Value: "C9" }, card(page, "Attributes"));
    await expectAccessible(page, "person-say");
    await card(page, "Posts").getByRole("button", { name: "End" }).waitFor();
    const home = await open("/");
    expect(await tile(home, "decision against a list")).toBe("1");
    await save(page, "Give it back to the list", {}, row(card(page, "Who has the say"), "Kai Renamed"));
    await page.getByRole("heading", { name: "Kai Coder" }).waitFor();

    await card(page, "Posts").getByRole("link", { name: "Dev" }).click();
    await save(page, "Move to the top", { From: "2090-04-01" });
    await row(card(page, "Dated for later"), "Moves to the top").waitFor();
    await page.getByRole("button", { name: "Set the head" }).click();
    await page.getByRole("dialog").getByLabel("Head", { exact: true }).fill("kai");
    await page.getByRole("radio", { name: "Kai Coder" }).check();
    await save(page, null);
    expect(await staff("3", "posts { head primary }")).toEqual({ posts: [{ head: true, primary: true }] });
    await expectAccessible(page, "unit");
  });

  it("previews a rule, grants and denies, reconciles, and has a manager with no scope review on a phone", async () => {
    const page = await open("/access");
    await page.getByRole("button", { name: "Reconcile a user list" }).click();
    await page
      .locator("[type=file]")
      .setInputFiles(
        file(["user_id,email,enabled", "ren,ren@example.jp,true", "kai,kai@example.jp,true", "scanner,,true"]),
      );
    await save(page, null, { Service: "nextcloud", "Record the accounts whose owner is clear": true });
    await row(page, "nextcloud").getByRole("link").first().click();
    await row(page, "scanner").waitFor();

    await page.getByRole("button", { name: "Add a rule" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Service", { exact: true }).selectOption("village-c nextcloud");
    await dialog.getByLabel("Firm › Sales").check();
    await dialog.getByRole("link", { name: "Kai Coder" }).waitFor();
    await expectAccessible(page, "rule");
    await save(page, null);
    await row(card(page, "Rules"), "unit Sales").waitFor();
    await save(page, "Start a review", { Name: "q1" });
    await expectAccessible(page, "access");
    const home = await open("/");
    expect([await tile(home, "belong to nobody"), await tile(home, "Open reviews")]).toEqual(["1", "1"]);
    await expectAccessible(home, "home-tiles");

    await page.goto(`${hub.url}/console/people/${(await staff("3")).id}`);
    await save(page, "Grant", { Reason: "Shares files" }, row(card(page, "Access"), "nextcloud"));
    await card(page, "Access").getByText("Granted by env:admin").waitFor();
    await save(page, "Deny", { Reason: "No need" }, card(page, "Access").getByRole("row").last());
    await expectAccessible(page, "person-access");

    await hub.mutate("addLink", { personId: (await staff("1")).id, link: link("oidc", "mio") });
    const phone = await open("/", {
      key: await issuer.token({ sub: "mio", identity_clearance: "internal" }),
      language: "ja",
      width: 375,
    });
    await row(phone, "Kai Coder").getByRole("button", { name: "継続" }).click();
    await save(phone, "取り消す", { 理由: "不要" }, row(phone, "Ren Seller"));
    expect(await phone.getByRole("navigation").getByRole("link").allTextContents()).toEqual(["あなたの棚卸し"]);
    await expectAccessible(phone, "review-ja-phone");
    expect(await hub.ask("{ accessReviews { kept revoked undecided } }")).toEqual([
      { kept: 1, revoked: 1, undecided: 0 },
    ]);
  });
});
