// Packs an empty, migrated embedded database into dist/, for `identity-hub/testing`. It keeps one that is up to date.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { create } from "tar";
import { PREPARED_DATABASE } from "../dist/api/testing/prepared-database.js";

const sources = ["migrations", "sql"].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).flatMap((file) => (file.endsWith(".sql") ? join(folder, file) : [])),
);
const hash = createHash("sha256");
for (const file of [...sources, "node_modules/@electric-sql/pglite/package.json", import.meta.filename]) {
  hash.update(basename(file)).update(readFileSync(file));
}
const [stamp, stampFile] = [hash.digest("hex"), `${PREPARED_DATABASE}.stamp`];
/** The files of template0 and template1 are half of all, and only `create database` would read them. */
const filter = (path) => !/^database\/base\/[14]\/\d/.test(path);

if (![PREPARED_DATABASE, stampFile].every(existsSync) || readFileSync(stampFile, "utf8") !== stamp) {
  const home = mkdtempSync(join(tmpdir(), "hub-prepared-"));
  try {
    execFileSync(process.execPath, ["dist/cli/main.js", "migrate"], {
      env: { IDENTITY_HUB_HOME: home },
      stdio: "pipe",
    });
    create({ file: `${PREPARED_DATABASE}.new`, cwd: home, gzip: true, portable: true, sync: true, filter }, [
      "database",
    ]);
    renameSync(`${PREPARED_DATABASE}.new`, PREPARED_DATABASE);
    writeFileSync(stampFile, stamp);
  } finally {
    rmSync(home, { recursive: true });
  }
}
