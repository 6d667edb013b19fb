import { expect, test } from "vitest";
import { describeInBrowser, expectAccessible, settled, useConsole } from "../support/browser.js";

describeInBrowser("the import page", () => {
  const { hub, open } = useConsole();
  const drop = (page, ...lines) =>
    page
      .locator("[type=file]")
      .setInputFiles({ name: "list.csv", mimeType: "text/csv", buffer: Buffer.from(lines.join("\n")) });
  const row = (page, text) => page.getByRole("row").filter({ hasText: text });
  const find = (source, id) =>
    hub.ask(`{ personByLink(provider: "${source}", externalId: "${id}") { id displayName status } }`);

  test("an admin fills an empty hub, and a clerk sends the next list from a phone, in Japanese", async () => {
    const page = await open("/import");
    await expectAccessible(page, "import-empty");
    await page.locator("[type=file]").setInputFiles("examples/staff.csv");
    await page.getByLabel("Name of the source").fill("hr");
    expect(await page.getByLabel("氏名", { exact: true }).inputValue()).toBe("name");
    expect(await page.getByLabel("“D” in 削除フラグ").inputValue()).toBe("true");
    expect(await row(page, "Several rows share “info@example.jp”").count()).toBe(3);
    expect(await row(page, "aoi.morikawa@example.jp").innerText()).toContain("森川　葵");
    await expectAccessible(page, "import-preview");
    expect(await find("hr", "0001")).toBeNull();
    await page.getByRole("button", { name: "Import these changes" }).click();
    await page.getByText("The list is imported").waitFor();
    expect(await row(page, "env:admin").innerText()).toMatch(/hr\s+env:admin\s+staff\.csv\s+12\s/);
    await expectAccessible(page, "import-done");

    const key = await hub.key(["identity:provision"], "internal", { source: "hr", name: "clerk" });
    const phone = await open("/import", { key, language: "ja", width: 375 });
    await drop(phone, "番号,氏名,在籍状況", "0001,<b>森川</b>　あおい,在籍", "0002,髙木　蓮,卒業");
    await phone.getByText("「社員番号」の列が見つかりません").waitFor();
    await phone.getByLabel("番号", { exact: true }).selectOption("id");
    await phone.getByText("「卒業」が退職か在籍か分かりません").waitFor();
    await expectAccessible(phone, "import-errors-ja-phone");
    expect(await phone.locator("main").innerText()).not.toContain("--");
    await phone.getByLabel("在籍状況が「卒業」").selectOption({ label: "退職" });
    await phone.getByText("詳細設定", { exact: true }).click();
    await phone.getByLabel("このファイルは全員分の名簿です").check();
    await settled(phone);
    expect(await row(phone, "岩﨑　千尋").innerText()).toMatch(/有効 → 無効/);

    // What is imported is what was shown.
    const { id } = await find("hr", "0001");
    await hub.mutate("updateProfile", { personId: id, displayName: "森川　碧" });
    const apply = phone.getByRole("button", { name: "この内容で取り込む" });
    const tick = phone.getByLabel("変更内容を確認しました");
    await tick.check();
    await apply.click();
    await phone.getByText("取り込みませんでした").waitFor();
    await phone.getByRole("link", { name: "森川　碧" }).waitFor();
    await expectAccessible(phone, "import-brake-ja-phone");
    expect(await tick.isChecked()).toBe(false);
    await apply.click();
    expect(await find("hr", "0002")).toMatchObject({ status: "ACTIVE" });
    await tick.check();
    await apply.click();
    await phone.getByText("取り込みが完了しました").waitFor();
    await expectAccessible(phone, "import-done-ja-phone");
    expect([await find("hr", "0001"), await find("hr", "0002"), await find("hr", "0003")]).toMatchObject([
      { displayName: "<b>森川</b>　あおい", status: "ACTIVE" },
      { status: "INACTIVE" },
      { status: "INACTIVE" },
    ]);
  });

  test("a long dry run is paged, and the file and the choices outlast a fault and another page", async () => {
    const page = await open("/import?source=new+source&name=crm");
    await drop(
      page,
      "id,name,hire date",
      ...Array.from({ length: 60 }, (_, at) => `${at + 1},Person ${at + 1},03/04/2020`),
    );
    await page.getByText("could have the day or the month first").first().waitFor();
    await expectAccessible(page, "import-options");
    await page.route("**/hub/import?*", (route) => route.abort(), { times: 1 });
    await page.getByLabel("Order in dates").selectOption("dmy");
    await page.getByText("The hub does not answer").waitFor();
    await page.getByRole("link", { name: "Realms" }).click();
    await page.goBack();
    await page.getByText("1–25 of 60").waitFor();
    await page.getByRole("button", { name: "Next" }).click();
    expect([await row(page, "Person 25").count(), await row(page, "Person 26").count()]).toEqual([0, 1]);
  });
});
