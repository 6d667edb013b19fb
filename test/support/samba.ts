import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Attribute, Change, Client } from "ldapts";
import { vi } from "vitest";

export const hasSamba = existsSync("/usr/sbin/samba") && process.getuid() === 0;
export const DOMAIN = "DC=example,DC=test";
export const ADMIN = `CN=Administrator,CN=Users,${DOMAIN}`;
export const PASSWORD = "The-test-passw0rd";

/** Debian's Samba as a domain controller that serves LDAP alone. Its port is fixed, so it takes a loopback address of its own. */
export async function startSamba() {
  const folder = mkdtempSync(join(tmpdir(), "samba-"));
  const host = `127.0.${1 + (process.pid % 250)}.${1 + Math.floor(Math.random() * 250)}`;
  const options = {
    interfaces: `${host}/8`,
    "bind interfaces only": "yes",
    "server services": "ldap",
    "vfs objects": "dfs_samba4 acl_xattr xattr_tdb",
    "xattr_tdb:file": join(folder, "xattr.tdb"),
    "pid directory": folder,
    "ncalrpc dir": join(folder, "ncalrpc"),
    "log file": join(folder, "log"),
  };
  await promisify(execFile)("samba-tool", [
    ...["domain", "provision", "--realm=EXAMPLE.TEST", "--domain=EXAMPLE", "--host-name=dc", "--dns-backend=NONE"],
    ...[`--adminpass=${PASSWORD}`, `--targetdir=${folder}`, `--host-ip=${host}`, "--configfile=/dev/null"],
    ...Object.entries(options).map((pair) => `--option=${pair.join("=")}`),
  ]);
  const flags = ["--option=tls enabled=no", "--option=ldap server require strong auth=no"];
  const child = spawn("/usr/sbin/samba", ["-i", "-M", "single", "-s", join(folder, "etc/smb.conf"), ...flags], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  const exited = once(child, "exit");
  const url = `ldap://${host}`;
  const admin = new Client({ url });
  await vi.waitFor(() => admin.bind(ADMIN, PASSWORD), { timeout: 60_000, interval: 200 });
  return {
    url,
    admin,
    set: (dn, type, value, operation = "replace") =>
      admin.modify(dn, new Change({ operation, modification: new Attribute({ type, values: [value] }) })),
    async close() {
      await admin.unbind();
      child.kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
