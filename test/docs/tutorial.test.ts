// Follows docs/tutorial.md as a reader would: in a shell, from an empty folder, copying each id from the output before.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { slow } from "../support/home.js";

/** What differs from one reader to the next, and is the same all through one reading. */
const PERSONAL = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|ihk_[\w-]+|127\.0\.0\.1:\d+/g;

/** Each block of commands, with the output that the page shows after it. */
function readSteps() {
  const blocks = readFileSync("docs/tutorial.md", "utf8").matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?/gms);
  return [...blocks].map(([, commands, shown = ""]) => ({ commands, shown }));
}

/** Without the times and the layout. `show` leaves out a time that repeats the line above. */
function plain(text) {
  return text
    .replace(/\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

class Reader {
  folder = mkdtempSync(join(inject("template").root, "tutorial-"));
  env = { PATH: process.env.PATH, HOME: this.folder, PORT: "0", npm_config_update_notifier: "false" };
  /** The reader's own value for each one in the page. */
  own = new Map();

  constructor() {
    for (const name of ["package.json", "dist", "examples"]) symlinkSync(resolve(name), join(this.folder, name));
  }

  withOwnValues(text) {
    return text.replace(PERSONAL, (sample) => this.own.get(sample) ?? sample);
  }

  /** The first terminal. `npm ci` is left to scripts/check-first-start.js. */
  start(commands) {
    const options = { cwd: this.folder, env: this.env, detached: true, stdio: ["ignore", "pipe", "ignore"] };
    const shell = spawn("bash", ["-c", commands.replace(/^npm ci && /, "")], options);
    const closed = once(shell, "close");
    onTestFinished(async () => {
      if (shell.exitCode === null) process.kill(-shell.pid, "SIGINT");
      await closed;
    });
    let output = "";
    return new Promise((started, failed) => {
      shell.stdout.on("data", (chunk) => {
        output += chunk;
        if (/console is at .*\n/.test(output)) started(output.replace(/^> .*/gm, ""));
      });
      closed.then(() => failed(new Error("The hub did not start.")));
    });
  }

  /** The second terminal, whose variables and functions last from one step to the next. */
  run(commands) {
    const script = `exec 2>&1; touch .shell; . ./.shell; set -ae
      ${this.withOwnValues(commands)}
      { export -p; declare -f; } > .shell`;
    return new Promise((done, failed) => {
      execFile("bash", ["-c", script], { cwd: this.folder, env: this.env }, (error, output) =>
        error ? failed(new Error(`${commands}\n${output}`)) : done(output),
      );
    });
  }

  compare(output, shown) {
    const samples = [];
    const pattern = plain(this.withOwnValues(shown))
      .split(new RegExp(`( ?… ?|${PERSONAL.source})`))
      .map((part, at) => {
        if (at % 2 === 0 || [...this.own.values()].includes(part)) return part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
        if (part.includes("…")) return ".*";
        if (samples.includes(part)) return `\\${samples.indexOf(part) + 1}`;
        samples.push(part);
        return `(${PERSONAL.source})`;
      });
    const expected = new RegExp(`^${pattern.join("")}$`);
    expect(plain(output)).toMatch(expected);
    for (const [at, value] of expected.exec(plain(output)).slice(1).entries()) this.own.set(samples[at], value);
  }
}

slow(
  "prints what the tutorial shows, at each of its steps",
  async () => {
    const reader = new Reader();
    const [first, ...steps] = readSteps();
    expect(first.commands).toBe("npm ci && npm start\n");
    expect(steps.length).toBeGreaterThan(10);
    reader.compare(await reader.start(first.commands), first.shown);

    for (const { commands, shown } of steps) reader.compare(await reader.run(commands), shown);
  },
  300_000,
);
