import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { startJobs } from "../../src/core/jobs.js";
import { withLease } from "../../src/db/lease.js";
import { retryAfterMs } from "../../src/kernel/retry-after.js";
import { useHub } from "../support/hub.js";

const hub = useHub();
const nothing = async () => {};

test("a lease outlasts its term while the work goes on, keeps out only its own name, and is free after a failure", async () => {
  const { sql } = hub.inner.database;
  async function work(signal) {
    await setTimeout(1_700);
    expect(await withLease(hub.owner.sql, "one", nothing)).toBe(false);
    expect(await withLease(hub.owner.sql, "other", nothing)).toBe(true);
    expect(signal.aborted).toBe(false);
    throw new Error("The work failed.");
  }
  await expect(withLease(sql, "one", work, { termMs: 1_500 })).rejects.toThrow("The work failed.");
  expect(await withLease(hub.owner.sql, "one", nothing)).toBe(true);
});

test("a holder that is cut off is told to stop before another takes over", async () => {
  let isCut = false;
  const sql = { query: (...query) => (isCut ? Promise.reject(new Error()) : hub.inner.database.sql.query(...query)) };
  const order = [];
  async function work(signal) {
    isCut = true;
    if (!signal.aborted) await once(signal, "abort");
    order.push("stopped");
  }
  const first = withLease(sql, "cut", work, { termMs: 500 });
  await vi.waitUntil(() => isCut);
  await vi.waitUntil(() => withLease(hub.owner.sql, "cut", async () => void order.push("taken")), 5_000);
  expect(await first).toBe(true);
  expect(order).toEqual(["stopped", "taken"]);
});

test("a job goes on after a fault, which is logged once, and its stop waits for its round", async () => {
  let [rounds, isWorking] = [0, false];
  async function run(stop) {
    if (++rounds <= 2) throw new Error("not yet");
    isWorking = true;
    await new Promise((stopped) => stop.addEventListener("abort", stopped));
    isWorking = false;
  }
  const stop = await startJobs(hub.inner, [{ name: "loop", everyMs: 1, aloneWhen: async () => true, run }]);
  await vi.waitUntil(() => isWorking, { timeout: 30_000 });
  expect(await withLease(hub.inner.database.sql, "loop", async () => {})).toBe(false);
  await stop();
  const logged = hub.logs.filter(({ job }) => job === "loop").length;
  expect({ logged, rounds, isWorking }).toEqual({ logged: 1, rounds: 3, isWorking: false });
});

test.each([
  ["120", 120_000],
  ["Fri, 01 Jan 2027 00:00:30 GMT", 30_000],
  ["Thu, 31 Dec 2026 00:00:00 GMT", 0],
  ["99999999", 3_600_000],
  ["-1", null],
  ["soon", null],
  [null, null],
])("Retry-After: %s is a pause of %s ms", (header, pause) => {
  expect(retryAfterMs(header, Date.parse("2027-01-01T00:00:00Z"))).toBe(pause);
});
