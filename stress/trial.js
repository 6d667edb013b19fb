// What the parts of a run share: its random numbers, its findings, and its end.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Every wait ends after this. It is long enough that only a hang fails a run, never a busy machine. */
export const PATIENCE_MS = 60_000;

export class Tally extends Map {
  add(name) {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  toString() {
    return [...this].map(([name, count]) => `${name} ${count}`).join(", ") || "none";
  }
}

export class Trial {
  /** Examples, by what broke. */
  problems = new Map();
  faults = new Tally();
  errors = new Tally();
  writes = [];
  aborted = false;

  constructor(seed) {
    this.seed = seed;
  }

  /** Gives a function that picks from a list. Each name has its own sequence, whatever the others draw. */
  picker(name) {
    let drawn = 0;
    return (items) => items[hash("sha256", `${this.seed}/${name}/${drawn++}`, "buffer").readUInt32BE() % items.length];
  }

  fail(what, example) {
    if (!this.problems.has(what)) this.problems.set(what, []);
    this.problems.get(what).push(example);
  }

  abort(why) {
    if (!this.aborted) this.fail("The run could not finish", why);
    this.aborted = true;
  }

  /** Waits for `probe` to give something. */
  async until(what, probe) {
    const deadline = performance.now() + PATIENCE_MS;
    while (!this.aborted && performance.now() < deadline) {
      const found = await probe();
      if (found) return found;
      await sleep(25);
    }
    throw new Error(`Waited in vain for ${what}.`);
  }
}
