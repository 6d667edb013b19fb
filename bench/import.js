// Time and peak memory of `import`, each size in a new database that is dropped afterwards.
//   node bench/import.js postgres://postgres@127.0.0.1:5432/postgres [ROWS...]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pg from "pg";

const [serverUrl, ...sizes] = process.argv.slice(2);
if (!serverUrl) throw new Error("Give the URL of a PostgreSQL server on which you may create databases.");
const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

function staffList(rows, renamedEvery) {
  const lines = Array.from({ length: rows }, (_, index) => {
    const id = String(index + 1).padStart(7, "0");
    const surname = index % renamedEvery === 1 ? "森川" : "髙木";
    return `${id},,${surname}　葵${index},たかぎ　あおい,user${id},********,user${id}@example.jp,開発部`;
  });
  return `ID,削除フラグ,氏名,ふりがな,ログインID,パスワード,メールアドレス,組織\n${lines.join("\n")}\n`;
}

function hub(env, ...args) {
  const start = performance.now();
  const run = spawnSync(process.execPath, ["--import", REPORT_PEAK, main, ...args], { env, encoding: "utf8" });
  if (run.status !== 0) throw new Error(run.stderr);
  const megabytes = Math.round(Number(/peak (\d+)/.exec(run.stderr)[1]) / 1024);
  return `${((performance.now() - start) / 1000).toFixed(1)} s, ${megabytes} MB: ${run.stdout.trim()}`;
}

const admin = new pg.Client(serverUrl);
await admin.connect();
for (const rows of sizes.length > 0 ? sizes.map(Number) : [25_000, 50_000, 100_000]) {
  const name = `bench_import_${process.pid}`;
  const home = mkdtempSync(join(tmpdir(), "bench-import-"));
  const file = join(home, "staff.csv");
  const env = { IDENTITY_HUB_HOME: home, DATABASE_URL: Object.assign(new URL(serverUrl), { pathname: name }).href };
  await admin.query(`create database ${name} encoding 'UTF8' template template0`);
  try {
    hub(env, "migrate");
    for (const [label, renamedEvery] of Object.entries({ first: 1, again: 1, "a tenth renamed": 10 })) {
      writeFileSync(file, staffList(rows, renamedEvery));
      const result = hub(env, "import", file, "--source", "hr", "--realm", "village-c", "--bond", "internal");
      console.log(`${rows} rows, ${label}: ${result}`);
    }
  } finally {
    await admin.query(`drop database ${name} with (force)`);
    rmSync(home, { recursive: true });
  }
}
await admin.end();
