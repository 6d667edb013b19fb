import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";

export const main = resolve("dist/cli/main.js");

export function runCli(env, ...args) {
  return new Promise((done) => {
    execFile(process.execPath, [main, ...args], { env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      done({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

/** `serve` in a process of its own. */
export async function spawnServe(env) {
  const child = spawn(process.execPath, [main, "serve"], { env });
  const output = { stdout: "", stderr: "" };
  const exited = once(child, "close");
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const url = await new Promise((ready, failed) => {
    child.stdout.on("data", (chunk) => {
      output.stdout += chunk;
      const address = /is at (http:\S+?)\/graphql/.exec(output.stdout);
      if (address) ready(address[1]);
    });
    exited.then(() => failed(new Error(output.stderr)));
  });
  async function stop(signal = "SIGTERM") {
    child.kill(signal);
    return (await exited)[0];
  }
  return { url, output, stop };
}
