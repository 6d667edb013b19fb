import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished, vi } from "vitest";
import { executablePath } from "../support/chromium.js";
import { client } from "../support/client.js";
import { slow } from "../support/home.js";

/** The demo in a process of its own, with an empty folder for temporary files. */
function runDemo(env = {}) {
  const temp = mkdtempSync(join(tmpdir(), "demo-test-"));
  const child = spawn(process.execPath, ["examples/supergraph/demo.js"], { env: { TMPDIR: temp, PORT: "0", ...env } });
  const demo = { child, stdout: "", stderr: "", files: () => readdirSync(temp), exited: once(child, "close") };
  child.stderr.on("data", (chunk) => (demo.stderr += chunk));
  child.stdout.on("data", (chunk) => (demo.stdout += chunk));
  onTestFinished(async () => {
    child.kill();
    await demo.exited;
    rmSync(temp, { recursive: true, force: true });
  });
  return demo;
}

const until = (demo, condition) =>
  vi.waitUntil(() => {
    if (demo.child.exitCode !== null) throw new Error(demo.stderr);
    return condition();
  }, 100_000);

/** A loopback port that counts who connects to it. */
async function occupyPort() {
  const occupied = { connections: 0 };
  const server = createServer((socket) => {
    occupied.connections++;
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return Object.assign(occupied, { port: server.address().port });
}

async function expectSomethingToTry(consoleAddress) {
  const { origin, hash } = new URL(consoleAddress);
  const { data, errors } = await client(origin, hash.replace("#key=", "")).gql(`{
    persons { totalCount }
    pending: persons(filter: { servicesPending: true }) { totalCount }
    duplicateCandidates(minScore: 0.5) { nodes { score } }
    orgUnits { head { id } }
    scheduledPersonChanges { nodes { failure { code } } }
    directoryStatus { skippedFiles }
  }`);
  expect(errors).toBeUndefined();
  expect(data).toMatchObject({
    persons: { totalCount: 32 },
    pending: { totalCount: 3 },
    duplicateCandidates: { nodes: { length: 4 } },
    orgUnits: Array(7).fill({ head: { id: expect.any(String) } }),
    scheduledPersonChanges: { nodes: [{ failure: null }, { failure: null }] },
    directoryStatus: { skippedFiles: 0 },
  });
}

async function expectPlayground(gatewayAddress) {
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(gatewayAddress.replace("/graphql", "/"));
  const answer = page.locator(".result-window");
  await answer.locator(".CodeMirror").waitFor();
  for (const [name, text] of Object.entries({ Order: "Ruby Lin", Approver: "Mei Tanaka", Sender: "Green tea" })) {
    await page.getByRole("button", { name, exact: true }).click();
    await page.locator(".graphiql-execute-button").click();
    await answer.getByText(text).waitFor();
  }
  await page.getByText("Key accepted").waitFor();
  await page.getByRole("link", { name: "Console" }).click();
  await page.getByRole("link", { name: "Duplicates" }).waitFor();
}

slow(
  "prints links and a curl line that work as pasted, leaves the user's own services alone and cleans up on Ctrl-C",
  async () => {
    const own = await occupyPort();
    const demo = runDemo({
      DATABASE_URL: `postgres://127.0.0.1:${own.port}/real`,
      NOTION_BASE_URL: `http://127.0.0.1:${own.port}`,
      NOTION_TOKEN: "token",
      NOTION_DATABASE_ID: "0123456789abcdef0123456789abcdef",
    });
    await until(demo, () => demo.stdout.includes("Ctrl-C"));
    expect(demo.stdout).toContain("1001 Green tea, 1002 Support contract");
    expect(demo.stdout).toContain("Department  Sales on that day, Field Sales today");
    expect(demo.stdout).toContain("Approver    Mei Tanaka");
    expect(demo.stdout).toMatch(/former manager +Only the customer's manager.*\n +Her manager +Approved/);
    expect(demo.stdout).toContain("1001 Ruby Lin, 1002 Ruby Lin, 1003 佐藤 花");

    const { data, errors } = JSON.parse(
      execSync(/^curl .*/m.exec(demo.stdout)[0], { env: { PATH: process.env.PATH } }),
    );
    expect(errors).toBeUndefined();
    const { customer } = data.order;
    expect(customer).toMatchObject({
      status: "MERGED",
      canonical: {
        displayName: "Ruby Lin",
        origins: [{ realmKey: "village-a" }, { realmKey: "village-b" }],
        bond: { code: "contracted" },
        roles: ["customer-pm"],
        orders: [{ id: "1001" }, { id: "1002" }],
      },
    });
    expect(customer.canonical.id).not.toBe(customer.id);
    expect(customer.canonical.lineage.nodes).toContainEqual({ type: "merge" });
    await expectSomethingToTry(/^Console +(\S+)/m.exec(demo.stdout)[1]);
    // Without Chromium the playground's own tests are reported as skipped.
    if (executablePath) await expectPlayground(/^Gateway +(\S+)/m.exec(demo.stdout)[1]);
    expect(demo.files()).not.toEqual([]);

    demo.child.kill("SIGINT");
    expect(await demo.exited).toEqual([0, null]);
    expect(demo.files()).toEqual([]);
    expect(own.connections).toBe(0);
  },
);

slow("removes its home when it is stopped while still starting", async () => {
  const demo = runDemo();
  await until(demo, () => demo.files().length > 0);
  demo.child.kill("SIGTERM");
  expect(await demo.exited).toEqual([0, null]);
  expect(demo.files()).toEqual([]);
});

slow("says what to do when its port is taken", async () => {
  const { port } = await occupyPort();
  const demo = runDemo({ PORT: String(port) });
  expect(await demo.exited).toEqual([1, null]);
  expect(demo.stderr).toContain(`Cannot listen on port ${port} (EADDRINUSE). Choose another`);
  expect(demo.files()).toEqual([]);
});
