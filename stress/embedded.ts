// The embedded database's own troubles, one after another, while clients register people and look them up.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { main, spawnCli, spawnServe } from "../test/support/cli.js";
import { megabytesIn } from "../test/support/files.js";
import { canMount, mountSmallDisk } from "../test/support/small-disk.js";
import { HOLDER, request } from "./request.js";
import type { Trial } from "./trial.js";

const REGISTER = `mutation ($id: String!) { registerPerson(input: { origin: { realmKey: "village-a", issuer: "stress" },
  links: [{ provider: "stress", externalId: $id, verified: true }] }) { person { id } } }`;
const NIGHTS = 3;
const STAFF = 1_500;
const MAX_LOG_MEGABYTES = 48;

class EmbeddedRun {
  readonly acknowledged = new Map<string, string>();
  readonly keys = { internal: randomBytes(24).toString("hex") };
  readonly env: Record<string, string>;
  server: Awaited<ReturnType<typeof spawnServe>>;

  constructor(
    readonly trial: Trial,
    readonly home: string,
  ) {
    this.env = { IDENTITY_HUB_HOME: home, IDENTITY_HUB_ADMIN_KEY: this.keys.internal, PORT: "0" };
  }

  async command(...args: string[]): Promise<void> {
    const { code, stderr } = await spawnCli(this.env, ...args);
    if (code !== 0) this.trial.fail(`A command failed on the embedded database: ${args[0]}`, stderr);
  }

  async lookUp(id: string): Promise<void> {
    const { answer, codes } = await request(this, this.server, HOLDER, { id });
    if (answer?.id === this.acknowledged.get(id)) return;
    this.trial.fail("The embedded database did not find someone acknowledged", `${id} ${codes}`);
  }

  async client(going: () => boolean): Promise<void> {
    for (let last = ""; going(); await sleep(100)) {
      const id = randomBytes(8).toString("hex");
      const { answer } = await request(this, this.server, REGISTER, { id });
      if (answer) {
        last = id;
        this.acknowledged.set(id, answer.person.id);
      }
      if (last) await this.lookUp(last);
    }
  }

  async progress(after: string): Promise<void> {
    const goal = this.acknowledged.size + 5;
    await this.trial.until(`changes after the ${after}`, () => this.acknowledged.size >= goal);
    this.trial.faults.add(after);
  }

  async importNightly(): Promise<void> {
    const file = join(this.home, "staff.csv");
    for (let night = 0; night < NIGHTS; night++) {
      writeFileSync(
        file,
        ["id,name", ...Array.from({ length: STAFF }, (_, n) => `${n + 1},Name ${n} ${night}`)].join("\n"),
      );
      await this.command("import", file, "--source", "hr", "--realm", "village-c", "--bond", "internal", "--force");
    }
    await this.trial.until(
      "the log to be cut",
      () => megabytesIn(join(this.home, "database/pg_wal")) <= MAX_LOG_MEGABYTES,
    );
    await this.progress("nightly imports");
  }

  async stallCommand(): Promise<void> {
    const backup = spawn(process.execPath, [main, "backup"], { env: this.env });
    try {
      await once(backup.stdout, "readable");
      await this.progress("stalled command");
    } finally {
      backup.kill("SIGKILL");
    }
  }

  async fill(disk: ReturnType<typeof mountSmallDisk>): Promise<void> {
    const readiness = async (): Promise<string> => (await fetch(`${this.server.url}/readyz`)).text();
    disk.fill(8);
    await this.trial.until("/readyz to say that the disk is full", async () =>
      (await readiness()).includes("disk is full"),
    );
    await sleep(500);
    disk.free();
    await this.progress("full disk");
  }
}

export async function stressEmbedded(trial: Trial): Promise<void> {
  const disk = canMount ? mountSmallDisk(600) : null;
  if (!disk) console.log("Left out: the full disk, which needs root.");
  const run = new EmbeddedRun(trial, mkdtempSync(join(disk?.path ?? tmpdir(), "hub-")));
  let going = true;
  try {
    await Promise.all(
      Array.from({ length: 12 }, (_, n) => run.command("key", "create", `key-${n}`, "--scope", "read")),
    );
    run.server = await spawnServe(run.env);
    const clients = Promise.all([1, 2].map(() => run.client(() => going)));
    await run.progress("12 commands at once");
    await run.importNightly();
    await run.stallCommand();
    if (disk) await run.fill(disk);
    going = false;
    await clients;
    await run.server.stop("SIGKILL");
    run.server = await spawnServe(run.env);
    for (const id of run.acknowledged.keys()) await run.lookUp(id);
    await run.command("verify");
  } finally {
    going = false;
    await run.server?.stop("SIGKILL");
    rmSync(run.home, { recursive: true });
    disk?.remove();
  }
}
