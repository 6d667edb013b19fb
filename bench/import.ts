// Time and peak memory of `import`, each size in a new database.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Part } from "./race.js";
import { figure } from "./report.js";
import type { Stage } from "./stage.js";

export interface Cost {
  readonly seconds: number;
  readonly megabytes: number;
}

type Env = Record<string, string>;

const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

function staffList(rows: number, renamedEvery: number): string {
  const lines = Array.from({ length: rows }, (_, index) => {
    const id = String(index + 1).padStart(7, "0");
    const surname = index % renamedEvery === 1 ? "森川" : "髙木";
    return `${id},,${surname}　葵${index},たかぎ　あおい,user${id},********,user${id}@example.jp,開発部`;
  });
  return `ID,削除フラグ,氏名,ふりがな,ログインID,パスワード,メールアドレス,備考\n${lines.join("\n")}\n`;
}

/** Runs a command of that checkout, from the start of its process to its end. Its output must hold `expected`. */
export function timeCommand(checkout: string, env: Env, args: readonly string[], expected = ""): Cost {
  const start = performance.now();
  const command = ["--import", REPORT_PEAK, join(checkout, "dist/cli/main.js"), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, {
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (status !== 0 || !stdout.includes(expected)) throw new Error(`${args.join(" ")} failed.\n${stdout}${stderr}`);
  return { seconds: (performance.now() - start) / 1000, megabytes: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024 };
}

export function timeImports(
  stage: Stage,
  checkout: string,
  rows: number,
): Promise<Record<"first" | "again" | "renamed", Cost>> {
  return stage.scoped(async () => {
    const env = { IDENTITY_HUB_HOME: stage.folder(), DATABASE_URL: await stage.newDatabase() };
    const file = join(env.IDENTITY_HUB_HOME, "staff.csv");
    function run(renamedEvery: number, expected: string): Cost {
      writeFileSync(file, staffList(rows, renamedEvery));
      return timeCommand(
        checkout,
        env,
        ["import", file, "--source", "hr", "--realm", "village-c", "--bond", "internal"],
        expected,
      );
    }
    timeCommand(checkout, env, ["migrate"]);
    return {
      first: run(1, `${rows} created`),
      again: run(1, `${rows} unchanged`),
      renamed: run(10, `${rows / 10} updated`),
    };
  });
}

export async function imports(stage: Stage): Promise<Part> {
  const goals = [];
  for (const rows of [25_000, 100_000]) {
    const { first, again, renamed } = await timeImports(stage, stage.options.hub, rows);
    const times = [first, again, renamed].map(({ seconds }) => `${figure(seconds)} s`).join(", ");
    const peak = Math.max(first.megabytes, again.megabytes, renamed.megabytes);
    goals.push({
      label: `Import of ${figure(rows)} rows: first, again, with a tenth renamed; peak memory`,
      result: `${times}; ${figure(peak)} MB`,
      ...(rows === 100_000 && { target: "first within 60 s and 500 MB", met: first.seconds <= 60 && peak <= 500 }),
    });
  }
  return { title: "Import", rows: [], goals };
}
